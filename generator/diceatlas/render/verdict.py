"""The answer to a question in words, the same in the terminal and on the site."""

from fractions import Fraction
from typing import NamedTuple

from diceatlas.answers.answer import Answer
from diceatlas.maths.digits import fraction_text
from diceatlas.maths.listing import LISTED_UNTIL_ONE_IN
from diceatlas.render.numbers import one_in, percent, percent_of

NEXT_TO_NOTHING = "below 2e-10%"


class Verdict(NamedTuple):
    """A question's chance in words: its exact fraction if it has one, its percentage, and an aside such as "1 in 6"."""

    fraction: str | None
    percent: str
    aside: str


def approximate_percent(chance: Fraction) -> str:
    """The percentage of a chance that is known only to within 1e-12."""
    if chance * LISTED_UNTIL_ONE_IN < 1:
        return NEXT_TO_NOTHING
    return percent_of(min(chance, 1 - Fraction(1, LISTED_UNTIL_ONE_IN)))


def verdict(answer: Answer) -> Verdict | None:
    if not answer.chance:
        return None
    chance, is_exact = answer.chance
    if not is_exact:
        return Verdict(None, approximate_percent(chance), " (no exact fraction)")
    aside = f" (1 in {one_in(chance.numerator, chance.denominator)})" if 0 < chance < 1 else ""
    return Verdict(fraction_text(chance), percent_of(chance), aside)


def at_least_percent(ways: int, total: int, has_floor: bool) -> str:
    """The percentage for an outcome or more. Where a roll has no lowest outcome, none is certain."""
    return percent(ways, total) if has_floor or ways < total else percent(LISTED_UNTIL_ONE_IN - 1, LISTED_UNTIL_ONE_IN)


def at_most_percent(ways: int, total: int, is_top: bool) -> str:
    """The percentage for an outcome or less. The highest outcome also covers any tail below the rows."""
    return percent(total if is_top else ways, total)
