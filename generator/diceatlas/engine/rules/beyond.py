"""A number of which only a lower bound is known: the far end of an exploding roll, or of `rounds`.

It goes through arithmetic like any other. So `1d6! >= 9` is exact, since all that lies beyond is known to be true.
"""

from collections.abc import Callable
from math import ceil, floor, inf
from typing import Any, NoReturn


class UndecidedError(Exception):
    """The bound does not settle this. `shortfall` is how much higher it would have to be: inf if none would do."""

    def __init__(self, shortfall: float = inf) -> None:
        super().__init__(shortfall)
        self.shortfall = shortfall


class Symbolic:
    """Stands for many numbers at once. `==` compares two of these, as dictionaries need; `equals` is a rule's `=`."""

    __slots__ = ()

    def equals(self, other: Any) -> bool:
        raise NotImplementedError


def low_of(value: Any) -> Any:
    return value.low if type(value) is AtLeast else value


class AtLeast(Symbolic):
    """Some number of `low` or more."""

    __slots__ = ("low",)

    def __init__(self, low: Any) -> None:
        if isinstance(low, Symbolic):
            raise UndecidedError
        self.low = low

    def __hash__(self) -> int:
        return hash((AtLeast, self.low))

    def __eq__(self, other: object) -> bool:
        return type(other) is AtLeast and self.low == other.low

    def exceeds(self, other: Any, *, or_equals: bool = False) -> bool:
        """True, or undecided."""
        if isinstance(other, Symbolic):
            raise UndecidedError
        if self.low > other or (or_equals and self.low == other):
            return True
        raise UndecidedError(other - self.low + 1)

    def __gt__(self, other: Any) -> bool:
        return self.exceeds(other)

    def __ge__(self, other: Any) -> bool:
        return self.exceeds(other, or_equals=True)

    def __lt__(self, other: Any) -> bool:
        return not self.exceeds(other, or_equals=True)

    def __le__(self, other: Any) -> bool:
        return not self.exceeds(other)

    def equals(self, other: Any) -> bool:
        return not self.exceeds(other)

    def __bool__(self) -> bool:
        return self.exceeds(0)

    def __abs__(self) -> "AtLeast":
        self.exceeds(0, or_equals=True)
        return self

    def __add__(self, other: Any) -> "AtLeast":
        return AtLeast(self.low + low_of(other))

    def __sub__(self, other: Any) -> "AtLeast":
        return self + -other  # type: ignore[no-any-return]

    def __mul__(self, other: Any) -> Any:
        if type(other) is AtLeast:
            return AtLeast(abs(self).low * abs(other).low)
        if other < 0:
            raise UndecidedError
        return AtLeast(self.low * other) if other else 0

    __radd__ = __add__
    __rmul__ = __mul__

    def _unbounded_below(self, *_: object) -> NoReturn:
        raise UndecidedError

    __neg__ = __rsub__ = __index__ = _unbounded_below

    def through(self, rising: Callable[[Any], Any]) -> "AtLeast":
        return AtLeast(rising(self.low))

    def __floor__(self) -> "AtLeast":
        return self.through(floor)

    def __ceil__(self) -> "AtLeast":
        return self.through(ceil)
