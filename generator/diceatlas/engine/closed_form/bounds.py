"""Bounds on a roll's outcomes, and how they follow from those of its parts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Self

from diceatlas.maths.sums import divide_toward_zero

# Far past any outcome that is allowed, yet small enough that estimates made from it fit a float.
FAR = 2**200


@dataclass(frozen=True, slots=True)
class Bounds:
    """The least and most that a roll can be. It `is_monotone` if no explosion can lower it.

    A monotone roll's low outcomes can be counted exactly, as no throw that is left out can land on them.
    """

    low: float
    high: float
    is_monotone: bool = True

    @property
    def is_bounded(self) -> bool:
        return self.is_monotone and self.high < inf

    @property
    def is_unbounded_above(self) -> bool:
        return self.is_monotone and not self.is_bounded


@dataclass(frozen=True, slots=True)
class Cutoff:
    """Where to stop counting an unbounded roll.

    With a `limit`, outcomes below it are exact and all else is lumped on it; the roll must be monotone. Without, each
    exploding pool leaves out throws rarer than about 2^-depth, as a tail.
    """

    depth: int
    limit: int | None = None

    def at(self, limit: float) -> Self:
        return replace(self, limit=int(max(min(limit, FAR), -FAR)))


def of_sum(left: Bounds, right: Bounds) -> Bounds:
    return Bounds(left.low + right.low, left.high + right.high, left.is_monotone and right.is_monotone)


def of_difference(left: Bounds, right: Bounds) -> Bounds:
    return Bounds(left.low - right.high, left.high - right.low, left.is_monotone and right.is_bounded)


def of_product(left: Bounds, right: Bounds) -> Bounds:
    corners = [_times(x, y) for x in (left.low, left.high) for y in (right.low, right.high)]
    return Bounds(
        min(corners), max(corners), _is_monotone_when_scaled(left, right) and _is_monotone_when_scaled(right, left)
    )


def of_quotient(left: Bounds, right: Bounds) -> Bounds:
    divisors = [y for y in (right.low, right.high, -1, 1) if y and right.low <= y <= right.high] or [1]
    corners = [_over(x, y) for x in (left.low, left.high) for y in divisors]
    return Bounds(min(corners), max(corners), _is_monotone_when_scaled(left, right) and right.is_bounded)


def of_absolute(inner: Bounds) -> Bounds:
    is_monotone = inner.is_bounded or (inner.is_monotone and inner.low >= 0)
    return Bounds(max(inner.low, -inner.high, 0), max(-inner.low, inner.high), is_monotone)


def of_kept(members: Sequence[Bounds], first: int, stop: int) -> Bounds:
    lows = sorted((member.low for member in members), reverse=True)
    highs = sorted((member.high for member in members), reverse=True)
    return Bounds(sum(lows[first:stop]), sum(highs[first:stop]), all(member.is_monotone for member in members))


def _is_monotone_when_scaled(roll: Bounds, scale: Bounds) -> bool:
    return roll.is_bounded or (roll.is_monotone and scale.low >= 0)


def _times(x: float, y: float) -> float:
    product = x * y if x and y else 0
    return product if abs(product) == inf else max(min(product, FAR), -FAR)


def _over(x: float, y: float) -> float:
    if abs(y) == inf:
        return 0
    return x / y if abs(x) == inf else divide_toward_zero(int(x), int(y))
