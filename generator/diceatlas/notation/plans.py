"""The two things known of a roll before it is counted: where it can land, and what counting it takes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf
from typing import Self

from diceatlas.maths import costs
from diceatlas.maths.costs import Size
from diceatlas.maths.distribution import Distribution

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


@dataclass(frozen=True, slots=True)
class Plan:
    """`run` counts the roll. `memory` and `extent` are the worst of any stage: bytes, and size of outcome."""

    size: Size
    work: float
    run: Callable[[], Distribution]
    memory: float
    extent: int

    @classmethod
    def of(cls, size: Size, work: float, run: Callable[[], Distribution], *inputs: "Plan") -> Self:
        return cls(
            size,
            work + 10_000 + sum(plan.work for plan in inputs),
            run,
            max([costs.memory(size), *(plan.memory for plan in inputs)]),
            max([-size.low, size.high, *(plan.extent for plan in inputs)]),
        )

    def capped(self, horizon: int) -> "Plan":
        size = capped_size(self.size, horizon)
        return replace(self, size=size, run=lambda: self.run().capped(horizon))


def capped_size(size: Size, horizon: int) -> Size:
    return Size.between(min(size.low, horizon), min(size.high, horizon), size.count + 1, size.bits)
