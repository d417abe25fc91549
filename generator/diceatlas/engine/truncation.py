"""Truncation: how something with no end, such as an exploding die, is counted in finite work.

It is followed to some `Precision`. What lies further is the tail. A tail that is known to lie above the rest is carried
on as an `AtLeast`, which goes through arithmetic like any number: so `1d6! >= 9` is exact. Any other is left out, and
the ways then fall short of their total. `is_deep_enough` says when the tail no longer matters.
"""

from __future__ import annotations

from fractions import Fraction
from math import ceil, floor, inf
from typing import NamedTuple, TypeAlias

from diceatlas.maths import figures
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.listing import DEPTH_BITS, LISTED_UNTIL_ONE_IN

# Past this depth, what is left out is below the smallest float even after a square root.
DEEPEST_BITS = 2400


class Precision(NamedTuple):
    """How far to follow what has no end: until about 2^-depth is left, and then for `further` outcomes or passes.

    An AtLeast stands for a number with no top. If the count `is_loose`, it may also stand for one that has a top.
    """

    depth: int
    further: int = 0
    is_loose: bool = False


def is_deep_enough(rows: Distribution, depth: int, *, distance: int, deepest: int) -> bool:
    """The stopping rule: whether the tail is far below 1e-12, and can no longer move the mean or the spread.

    `distance` is about how far from the rows the tail may lie. Past the depth `deepest`, only its size is tested.
    """
    if depth < DEPTH_BITS or not rows or rows.tail * LISTED_UNTIL_ONE_IN * 100 >= rows.total:
        return False
    if depth > deepest:
        return True
    return Fraction(rows.tail * distance**2 * 10**11, rows.total) <= Fraction(figures.moments(rows).stdev) ** 2


class UndecidedError(Exception):
    """A symbolic number does not settle a step. `shortfall` is how much higher its bound must be, perhaps inf."""

    def __init__(self, shortfall: float = inf) -> None:
        super().__init__(shortfall)
        self.shortfall = shortfall


class Symbolic:
    """A value that stands for many numbers at once. Whatever it cannot do for them all raises UndecidedError.

    `==` compares two of these, as dictionaries need. A rule's own `=` is `equals`.
    """

    __slots__ = ()

    def equals(self, other: Number) -> bool:
        raise UndecidedError

    def __gt__(self, other: Number) -> bool:
        raise UndecidedError

    def __ge__(self, other: Number) -> bool:
        raise UndecidedError

    def __lt__(self, other: Number) -> bool:
        return not self >= other

    def __le__(self, other: Number) -> bool:
        return not self > other

    def __add__(self, other: Number) -> Number:
        raise UndecidedError

    def __radd__(self, other: Number) -> Number:
        return self + other

    def __mul__(self, other: Number) -> Number:
        raise UndecidedError

    def __rmul__(self, other: Number) -> Number:
        return self * other

    def __neg__(self) -> Number:
        return self * -1

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other

    def __abs__(self) -> Number:
        raise UndecidedError

    def __floor__(self) -> Number:
        raise UndecidedError

    def __ceil__(self) -> Number:
        raise UndecidedError


# A fraction arises only inside floor, ceil and round.
Number: TypeAlias = int | Fraction | Symbolic


class AtLeast(Symbolic):
    """Some number of `low` or more."""

    __slots__ = ("low",)

    def __init__(self, low: Number) -> None:
        if isinstance(low, Symbolic):
            raise UndecidedError
        self.low = low

    def __hash__(self) -> int:
        return hash((AtLeast, self.low))

    def __eq__(self, other: object) -> bool:
        return type(other) is AtLeast and self.low == other.low

    def _require_above(self, other: Number, *, or_equal: bool = False) -> bool:
        """Gives True if it surely lies above, and otherwise raises. It can never be known not to."""
        if isinstance(other, Symbolic):
            raise UndecidedError
        if self.low > other or (or_equal and self.low == other):
            return True
        raise UndecidedError(ceil(other - self.low + 1))

    def __gt__(self, other: Number) -> bool:
        return self._require_above(other)

    def __ge__(self, other: Number) -> bool:
        return self._require_above(other, or_equal=True)

    def equals(self, other: Number) -> bool:
        return not self._require_above(other)

    def __bool__(self) -> bool:
        return self._require_above(0)

    def __abs__(self) -> AtLeast:
        self._require_above(0, or_equal=True)
        return self

    def __add__(self, other: Number) -> AtLeast:
        return AtLeast(self.low + lower_bound(other))

    def __mul__(self, other: Number) -> Number:
        if isinstance(other, AtLeast):
            return AtLeast(abs(self).low * abs(other).low)
        if other < 0:
            raise UndecidedError
        return AtLeast(self.low * other) if other else 0

    def __floor__(self) -> AtLeast:
        return AtLeast(floor(self.low))

    def __ceil__(self) -> AtLeast:
        return AtLeast(ceil(self.low))


def lower_bound(value: Number) -> Number:
    """The least that it can be."""
    return value.low if type(value) is AtLeast else value


def whole(value: Number) -> int:
    """A value as one whole number, for where nothing else will do, such as the sides of a die."""
    if isinstance(value, Symbolic):
        raise UndecidedError
    return int(value)
