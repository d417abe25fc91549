"""Ways: the weights of values of any kind, in no order. The parts of a rule are counted as these."""

from collections import defaultdict
from collections.abc import Iterable, Reversible
from fractions import Fraction
from itertools import islice
from math import gcd, lcm
from typing import Generic, NamedTuple, TypeVar

from diceatlas.budget import expect

V = TypeVar("V")
# What a dictionary needs beyond itself while it regrows, for each entry.
BYTES_TO_REGROW = 60


class Ways(NamedTuple, Generic[V]):
    """The ways of each value, out of a total. They may add up to less: the rest could not be followed."""

    counts: dict[V, int]
    total: int

    @property
    def is_whole(self) -> bool:
        return sum(self.counts.values()) == self.total

    def reduced(self) -> "Ways[V]":
        factor = common_factor(self.total, self.counts.values())
        if factor == 1:
            return self
        return Ways({value: ways // factor for value, ways in self.counts.items()}, self.total // factor)


def common_factor(total: int, counts: Reversible[int]) -> int:
    """The greatest common divisor of a total and its ways."""
    # In a long listing, the rows at one end share little with the total. Once the factor is short, each step is quick.
    return gcd(total, *islice(reversed(counts), 1), *counts)


def certain(value: V) -> Ways[V]:
    return Ways({value: 1}, 1)


def mixture(parts: Iterable[tuple[Fraction | int, Ways[V]]]) -> Ways[V]:
    """The ways when each part is taken with its chance."""
    parts = list(parts)
    if len(parts) == 1 and parts[0][0] == 1:
        return parts[0][1]
    total = lcm(*(chance.denominator * part.total for chance, part in parts))
    counts: defaultdict[V, int] = defaultdict(int)
    for chance, part in parts:
        scale = chance.numerator * (total // (chance.denominator * part.total))
        for value, ways in part.counts.items():
            counts[value] += ways * scale
        expect(0, BYTES_TO_REGROW * len(counts))
    return Ways(counts, total)
