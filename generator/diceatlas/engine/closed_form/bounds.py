"""Where a roll can land, and how that follows from its parts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Self

from diceatlas.maths.sums import divide_toward_zero

# Far past any outcome that is allowed, yet small enough that estimates made from it fit a float.
FAR = 2**200


@dataclass(frozen=True, slots=True)
class Reach:
    """Bounds on every outcome. `rises`: no explosion can lower the result, so low outcomes count exactly."""

    low: float
    high: float
    rises: bool = True

    @property
    def is_bounded(self) -> bool:
        return self.rises and self.high < inf

    @property
    def is_open_topped(self) -> bool:
        return self.rises and not self.is_bounded


@dataclass(frozen=True, slots=True)
class Cut:
    """Where to stop counting an unbounded roll.

    With a `horizon`, outcomes below it are exact and all else is lumped on it; the roll must rise.
    Without, each exploding pool leaves out throws rarer than about 2^-depth, as a tail.
    """

    depth: int
    horizon: int | None = None

    def at(self, horizon: float) -> Self:
        return replace(self, horizon=int(max(min(horizon, FAR), -FAR)))


def of_sum(left: Reach, right: Reach) -> Reach:
    return Reach(left.low + right.low, left.high + right.high, left.rises and right.rises)


def of_difference(left: Reach, right: Reach) -> Reach:
    return Reach(left.low - right.high, left.high - right.low, left.rises and right.is_bounded)


def of_product(left: Reach, right: Reach) -> Reach:
    corners = [_times(x, y) for x in (left.low, left.high) for y in (right.low, right.high)]
    return Reach(min(corners), max(corners), _rises_when_scaled(left, right) and _rises_when_scaled(right, left))


def of_quotient(left: Reach, right: Reach) -> Reach:
    divisors = [y for y in (right.low, right.high, -1, 1) if y and right.low <= y <= right.high] or [1]
    corners = [_over(x, y) for x in (left.low, left.high) for y in divisors]
    return Reach(min(corners), max(corners), _rises_when_scaled(left, right) and right.is_bounded)


def of_absolute(inner: Reach) -> Reach:
    rises = inner.is_bounded or (inner.rises and inner.low >= 0)
    return Reach(max(inner.low, -inner.high, 0), max(-inner.low, inner.high), rises)


def of_kept(members: Sequence[Reach], first: int, stop: int) -> Reach:
    lows = sorted((member.low for member in members), reverse=True)
    highs = sorted((member.high for member in members), reverse=True)
    return Reach(sum(lows[first:stop]), sum(highs[first:stop]), all(member.rises for member in members))


def _rises_when_scaled(roll: Reach, scale: Reach) -> bool:
    return roll.is_bounded or (roll.rises and scale.low >= 0)


def _times(x: float, y: float) -> float:
    product = x * y if x and y else 0
    return product if abs(product) == inf else max(min(product, FAR), -FAR)


def _over(x: float, y: float) -> float:
    if abs(y) == inf:
        return 0
    return x / y if abs(x) == inf else divide_toward_zero(int(x), int(y))
