"""Searching a summary for the settings whose chance or mean is nearest to what is wanted."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from heapq import nsmallest
from typing import Literal, NamedTuple

from diceatlas.answers.summary import SummaryRow, SummaryTable, TargetValue, target_in
from diceatlas.engine.model import Output, any_gives_numbers
from diceatlas.language.errors import NotationError
from diceatlas.user_text import excerpt, plain_numerals

USUAL_ROWS = 10
_NUMBER = re.compile(r"([-+]?(?:[0-9]{1,30}\.?[0-9]{0,30}|\.[0-9]{1,30})) *(%?)")


class Goal(NamedTuple):
    """What a search wants: the chance or the mean to be near a value, or its highest or lowest.

    `target` is what the chance is of, and `notes` say what the search does that was not asked.
    """

    figure: Literal["chance", "mean"]
    value: Fraction | Literal["highest", "lowest"]
    target: TargetValue | None
    notes: list[str]

    def distance(self, row: SummaryRow) -> Fraction:
        figure = getattr(row, self.figure)
        # A float is taken by its digits, so that 4.1 and 4.3 are as near to 4.2 as each other.
        exact = figure if isinstance(figure, Fraction) else Fraction(repr(figure))
        if isinstance(self.value, Fraction):
            return abs(exact - self.value)
        return -exact if self.value == "highest" else exact


def read_goal(text: str, outputs: Sequence[Output], target: TargetValue | None) -> Goal:
    """A goal such as `55%`, `7.5` or `highest`, for these outputs. Refuses one that none of them can be ranked by."""
    plain = plain_numerals(text).strip().lower()
    with_chance = [output for output in outputs if output.success or target_in(output, target)]
    with_mean = [output for output in outputs if not output.result_names]
    value: Fraction | Literal["highest", "lowest"]
    if plain in ("highest", "lowest"):
        value = "highest" if plain == "highest" else "lowest"
        is_chance = target is not None or not any_gives_numbers(outputs)
    elif number := _NUMBER.fullmatch(plain):
        is_chance = bool(number[2])
        value = Fraction(number[1]) / (100 if is_chance else 1)
        _refuse_if_out_of_reach(value, is_chance, with_mean)
    else:
        example = "a chance such as 55%, a mean such as 7.5, highest or lowest"
        raise NotationError(f"'{excerpt(text)}' is nothing to search for. Give {example}.")
    notes = ["A number with no % is a mean, so the rows are ranked by that."] * (target is not None and not is_chance)
    if is_chance and not with_chance:
        if not all(output.result_names for output in outputs):
            raise NotationError("This gives numbers, so a chance needs a target. Give one, such as 10 for 10 or more.")
        target = outputs[0].result_names[-1]
        with_chance = [output for output in outputs if target_in(output, target)]
        notes.append(
            f"No result counts as a success, so the chance is that of the best, {target}. A target names another."
        )
    figure: Literal["chance", "mean"] = "chance" if is_chance else "mean"
    if left_out := [
        one.name or one.question or "a roll" for one in outputs if one not in (with_chance if is_chance else with_mean)
    ]:
        notes.append(f"The rows are ranked by {figure}, so what has none is left out: {', '.join(left_out)}.")
    return Goal(figure, value, target, notes)


def _refuse_if_out_of_reach(value: Fraction, is_chance: bool, with_mean: Sequence[Output]) -> None:
    if is_chance and not 0 <= value <= 1:
        raise NotationError("A chance is from 0% to 100%. Give one in that range.")
    # The mean of a question is its chance.
    if not is_chance and not (any_gives_numbers(with_mean) or (with_mean and 0 <= value <= 1)):
        percent = f"{float(value if value > 1 else 100 * abs(value)):g}%"
        raise NotationError(f"A number with no % is a mean, and this gives no numbers. For a chance, write {percent}.")


def nearest(summary: SummaryTable, goal: Goal, most: int = USUAL_ROWS) -> SummaryTable:
    """The rows nearest to the goal, nearest first. Ties keep the table's order."""
    rows = (row for row in summary.rows if getattr(row, goal.figure) is not None)
    return replace(summary, rows=nsmallest(most, rows, key=goal.distance))
