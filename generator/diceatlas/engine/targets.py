"""What a question asks of an outcome."""

from dataclasses import dataclass
from fractions import Fraction

from diceatlas.language.english import COMPARISON_WORDS
from diceatlas.language.normal_form import Comparison
from diceatlas.maths.distribution import Distribution


@dataclass(frozen=True, slots=True)
class Target:
    comparison: Comparison
    value: int

    def __str__(self) -> str:
        return f"{COMPARISON_WORDS[self.comparison]} {self.value}"

    def holds(self, outcome: int) -> bool:
        return ("=" if outcome == self.value else ">" if outcome > self.value else "<") in self.comparison

    def chance(self, rows: Distribution, *, tail_is_above: bool = True) -> Fraction:
        below, at = rows.ways_at_most(self.value - 1), rows.ways_exactly(self.value)
        above = (rows.total if tail_is_above else sum(rows.ways)) - below - at
        parts = zip("<=>", (below, at, above), strict=True)
        return Fraction(sum(ways for sign, ways in parts if sign in self.comparison), rows.total)

    def is_past(self, rows: Distribution) -> bool:
        return self.value > rows.highest and bool(rows.tail)
