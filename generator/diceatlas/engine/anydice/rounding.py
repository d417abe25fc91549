"""Rounding the ways of dice that are too long to keep exact, with a bound on the error.

No outcome is ever rounded away. A program can ask which outcomes a die has, and must not take another path for that.
"""

from diceatlas.engine.anydice.values import Die
from diceatlas.language.anydice.errors import RunError
from diceatlas.maths import costs
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.listing import LISTED_UNTIL_ONE_IN, Listing

ROUNDED_BITS = 400
# Ways this short are never rounded, since that would save little.
SHORT_BITS = 1024
# These go by estimates and not by the clock, so that every machine rounds the same dice.
_SECONDS_IN_ALL = 3
_SECONDS_FOR_ONE_DIE = 10
_BYTES_FOR_ONE_DIE = 400e6
_MOST_ERROR = 1e-6 / LISTED_UNTIL_ONE_IN


class Allowance:
    """The work that a run may still spend on long exact ways."""

    def __init__(self) -> None:
        self._seconds = 0.0

    def covers(self, size: costs.Size, work: float) -> bool:
        """Whether a die of this size, which takes this work, is to be counted exactly. If so, the work is charged."""
        if size.bits <= SHORT_BITS:
            return True
        is_too_big = (
            costs.seconds(work + costs.listing(size)) > _SECONDS_FOR_ONE_DIE or costs.memory(size) > _BYTES_FOR_ONE_DIE
        )
        if is_too_big or self._seconds > _SECONDS_IN_ALL:
            return False
        self._seconds += costs.seconds(work)
        return True


def rounded(die: Die) -> Die:
    """A die with nearly the same chances, and short ways."""
    odds = die.odds
    # Rounding off just a few bits would add error and save little.
    if (extra := odds.total.bit_length() - ROUNDED_BITS) <= 30:
        return die
    ways = [count >> extra or 1 for count in odds.ways]
    return Die(Distribution(odds.outcomes, ways, sum(ways)), die.error + len(ways) * 2.0 ** (3 - ROUNDED_BITS))


def listing_of(die: Die) -> Listing:
    """A die's rows. Rounded ways are lowered by their error, so that they fall short by at most the tail."""
    odds = die.odds
    if not die.error:
        return Listing.bounded(odds)
    if not die.error * len(odds) < _MOST_ERROR:
        raise RunError(
            "The exact fractions here are too long to count, and this leaves out so many throws that rounded ones "
            "would not be within 1e-12. Use fewer dice, or a lower depth."
        )
    total = 1 << ROUNDED_BITS
    doubt = int(die.error * total) + 1
    least = {outcome: max((ways << ROUNDED_BITS) // odds.total - doubt, 0) for outcome, ways in odds}
    return Listing.approximate(Distribution.from_counts(least, total), odds.lowest, odds.highest)
