"""A distribution over whole numbers, in exact ways. It is what every count of a roll gives."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from diceatlas.maths.ways import common_factor


@dataclass(frozen=True)
class Distribution:
    """Possible outcomes in rising order, each with its ways out of `total`.

    The ways may add up to less than the total. What is missing is the tail of an unbounded roll.
    """

    outcomes: Sequence[int]
    ways: Sequence[int]
    total: int

    @classmethod
    def certain(cls, outcome: int, ways: int = 1) -> Self:
        return cls((outcome,), (ways,), ways)

    @classmethod
    def from_counts(cls, counts: Mapping[int, int], total: int | None = None) -> Self:
        outcomes = sorted(outcome for outcome, ways in counts.items() if ways)
        ways = [counts[outcome] for outcome in outcomes]
        return cls(outcomes, ways, sum(ways) if total is None else total)

    @classmethod
    def from_run(cls, lowest: int, ways: Sequence[int], total: int, step: int = 1) -> Self:
        """A distribution from the ways of evenly spaced outcomes, some of which may be impossible."""
        outcomes = range(lowest, lowest + len(ways) * step, step)
        if all(ways):
            return cls(outcomes, ways, total)
        possible = [outcome for outcome, count in zip(outcomes, ways, strict=True) if count]
        return cls(possible, [count for count in ways if count], total)

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return zip(self.outcomes, self.ways, strict=True)

    def __len__(self) -> int:
        return len(self.ways)

    @property
    def lowest(self) -> int:
        return self.outcomes[0]

    @property
    def highest(self) -> int:
        return self.outcomes[-1]

    @cached_property
    def tail(self) -> int:
        """The ways that no row lists."""
        return self.total - sum(self.ways)

    @property
    def has_gaps(self) -> bool:
        return self.highest - self.lowest + 1 != len(self)

    @cached_property
    def is_symmetric(self) -> bool:
        """Whether the listed rows read the same from either end."""
        if self.ways != self.ways[::-1]:
            return False
        ends = self.lowest + self.highest
        mirrored = zip(self.outcomes, reversed(self.outcomes), strict=True)
        return not self.has_gaps or all(low + high == ends for low, high in mirrored)

    def ways_at_most(self, target: int) -> int:
        return sum(self.ways[: bisect_right(self.outcomes, target)])

    def ways_exactly(self, target: int) -> int:
        index = bisect_left(self.outcomes, target)
        return self.ways[index] if index < len(self) and self.outcomes[index] == target else 0

    def rows(self, start: int, stop: int) -> "Distribution":
        """The distribution with only these rows; the others join the tail."""
        return Distribution(self.outcomes[start:stop], self.ways[start:stop], self.total)

    def below(self, limit: int) -> "Distribution":
        return self.rows(0, bisect_left(self.outcomes, limit))

    def capped(self, limit: int) -> "Distribution":
        """The lesser of this roll and `limit`, given that its tail lies at or above that."""
        near = self.below(limit)
        if rest := near.tail:
            return Distribution([*near.outcomes, limit], [*near.ways, rest], self.total)
        return self

    def mirrored(self, ends: int = 0) -> "Distribution":
        """The distribution of `ends` less this roll."""
        return Distribution([ends - x for x in reversed(self.outcomes)], self.ways[::-1], self.total)

    def reduced(self) -> "Distribution":
        """The same probabilities on their least common denominator."""
        factor = common_factor(self.total, self.ways)
        if factor == 1:
            return self
        return Distribution(self.outcomes, [ways // factor for ways in self.ways], self.total // factor)
