"""A listing: the rows of a distribution that are shown and stored, and what is known of its tail."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate
from math import log2, nan
from operator import mul
from typing import Self

from diceatlas.maths import figures
from diceatlas.maths.distribution import Distribution

LISTED_UNTIL_ONE_IN = 10**12
# An unbounded roll is first counted until about 2^-DEPTH_BITS is left; its summary figures come from that.
DEPTH_BITS = 76


@dataclass(frozen=True, slots=True)
class Summary:
    """A distribution's summary figures. An end that lies in the tail is None."""

    min_outcome: int | None
    max_outcome: int | None
    mean: Fraction | float
    stdev: float
    skewness: float | None
    median: int
    mode: int
    is_symmetric: bool
    entropy_bits: float


@dataclass(frozen=True, slots=True)
class Listing:
    """The listed rows of a distribution. They are its true ways if it `is_exact`, or else short by at most the tail.

    With a tail, `deep` is a count that goes much further than the rows, and the summary figures come from that.
    """

    rows: Distribution
    is_exact: bool
    min_outcome: int | None
    max_outcome: int | None
    deep: Distribution | None = None

    @classmethod
    def bounded(cls, rows: Distribution) -> Self:
        """The listing of a distribution with no tail."""
        return cls(rows, True, rows.lowest, rows.highest)

    @classmethod
    def empty(cls) -> Self:
        """The listing of a die with no outcomes, which an AnyDice program can make. It has no figures."""
        return cls(Distribution((), (), 0), True, None, None)

    @classmethod
    def unbounded_above(cls, exact: Distribution, deep: Distribution) -> Self:
        """The listing of a roll with no top, from exact ways that reach at least to where its rows end."""
        if not exact.tail:
            return cls.bounded(exact.reduced())
        return cls(exact.rows(0, rows_to_list(exact)).reduced(), True, exact.lowest, None, deep)

    @classmethod
    def approximate(cls, deep: Distribution, low: float, high: float) -> Self:
        """The listing of the throws with few enough explosions. `low` and `high` bound all throws."""
        allowance = (deep.total // LISTED_UNTIL_ONE_IN - deep.tail) // 2
        has_bottom, has_top = deep.lowest == low, deep.highest == high
        start = 0 if has_bottom else sum(ways < allowance for ways in accumulate(deep.ways))
        cut = 0 if has_top else sum(ways < allowance for ways in accumulate(reversed(deep.ways)))
        rows = deep.rows(start, len(deep) - cut).reduced()
        return cls(rows, False, deep.lowest if has_bottom else None, deep.highest if has_top else None, deep)

    def mean(self) -> Fraction | float:
        """Its mean alone, which for a short table is much quicker than its summary."""
        if self.deep:
            return self._settled(*figures.mean_and_stdev(self.deep))
        return Fraction(sum(map(mul, self.rows.outcomes, self.rows.ways)), self.rows.total - self.rows.tail)

    def mean_stdev_and_median(self) -> tuple[Fraction | float, float, int]:
        """Those figures alone, which are all that a row of a summary table needs."""
        mean, stdev = figures.mean_and_stdev(self.deep or self.rows)
        return self._settled(mean, stdev), stdev, figures.median(*self._ranked())

    def _settled(self, mean: Fraction, stdev: float) -> Fraction | float:
        """The mean, as a float if there is a tail."""
        if not self.deep:
            return mean
        # Where the two sides cancel, the tail's pull on a mean of zero is noise, not a figure.
        cancels = self.deep.lowest < 0 < self.deep.highest and abs(mean) < stdev * 1e-15
        return 0.0 if cancels else float(mean)

    def _ranked(self) -> tuple[Distribution, int]:
        """The rows that give the median and the mode, and by how many ways each may be short."""
        whole = self.deep or self.rows
        return (self.rows, 0) if self.is_exact else (whole, whole.tail)

    def summary(self, columns: figures.Columns | None = None) -> Summary:
        """Its summary figures. Pass the `columns` of the rows, if they are at hand, to save their logarithms."""
        if not (whole := self.deep or self.rows):
            return Summary(None, None, nan, nan, None, 0, 0, False, nan)
        moments, (ranked, doubt) = figures.moments(whole), self._ranked()
        return Summary(
            self.min_outcome,
            self.max_outcome,
            self._settled(moments.mean, moments.stdev),
            moments.stdev,
            moments.skewness,
            figures.median(ranked, doubt),
            figures.mode(ranked, doubt),
            not self.deep and whole.is_symmetric if self.is_exact else figures.is_nearly_symmetric(whole, moments.mean),
            self._entropy(columns),
        )

    def _entropy(self, columns: figures.Columns | None) -> float:
        if self.deep:
            return figures.entropy(self.deep)
        if self.rows.ways[0] * len(self.rows) == self.rows.total and len(set(self.rows.ways)) == 1:
            return log2(len(self.rows))
        return columns.entropy_bits if columns else figures.entropy(self.rows)


def rows_to_list(roll: Distribution) -> int:
    """How many rows leave less than 1e-12 unlisted."""
    left = (roll.total - ways for ways in accumulate(roll.ways))
    return next(count for count, rest in enumerate(left, 1) if rest * LISTED_UNTIL_ONE_IN < roll.total)
