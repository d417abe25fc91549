"""The joint distribution of two outputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from diceatlas.maths.ways import Ways


@dataclass(frozen=True)
class JointListing:
    """The `ways` of each possible pair of outcomes, in rising order, out of `total`.

    As in a Listing, they are the true ways if it `is_exact`, and otherwise short by at most the tail.
    """

    ways: Mapping[tuple[int, int], int]
    total: int
    is_exact: bool

    @classmethod
    def of(cls, ways: Mapping[tuple[int, int], int], total: int, is_exact: bool) -> Self:
        """The listing of these pairs, on their least common denominator."""
        reduced = Ways({pair: ways[pair] for pair in sorted(ways) if ways[pair]}, total).reduced()
        return cls(reduced.counts, reduced.total, is_exact)

    @property
    def tail(self) -> int:
        """The ways that no pair lists."""
        return self.total - sum(self.ways.values())
