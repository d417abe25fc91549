"""Ways of any values, in no order: what the parts of a rule give."""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from math import gcd, lcm
from typing import Any, NamedTuple

from diceatlas.budget import expect

# What a dictionary needs beyond itself while it regrows, for each entry.
BYTES_TO_REGROW = 60


class Ways(NamedTuple):
    """The counts may add up to less than the total. The rest could not be followed."""

    counts: dict[Any, int]
    total: int

    def reduced(self) -> "Ways":
        factor = gcd(self.total, *self.counts.values())
        if factor == 1:
            return self
        return Ways({value: ways // factor for value, ways in self.counts.items()}, self.total // factor)


def certain(value: Any) -> Ways:
    return Ways({value: 1}, 1)


def mixture(parts: Iterable[tuple[Fraction | int, Ways]]) -> Ways:
    """Each part with its chance."""
    parts = list(parts)
    if len(parts) == 1 and parts[0][0] == 1:
        return parts[0][1]
    total = lcm(*(chance.denominator * part.total for chance, part in parts))
    counts: defaultdict[Any, int] = defaultdict(int)
    for chance, part in parts:
        scale = chance.numerator * (total // (chance.denominator * part.total))
        for value, ways in part.counts.items():
            counts[value] += ways * scale
        expect(0, BYTES_TO_REGROW * len(counts))
    return Ways(counts, total)
