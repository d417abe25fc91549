"""The core of a roll whose parts are separate throws. Each form knows its reach, and how it is counted."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple

from diceatlas.engine.closed_form import bounds
from diceatlas.engine.closed_form.bounds import FAR, Cut, Reach
from diceatlas.language.errors import NotationError
from diceatlas.maths import costs, sums
from diceatlas.maths.costs import Size
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.groups import kept_of_group


class Forecast(NamedTuple):
    """What is known before counting: the result's size, the largest number on the way, and the least seconds."""

    size: Size
    extent: int
    seconds: float

    @classmethod
    def of(cls, size: Size, seconds: float = 0, parts: Sequence["Forecast"] = ()) -> "Forecast":
        extent = max([-size.low, size.high, *(part.extent for part in parts)])
        return cls(size, extent, seconds + sum(part.seconds for part in parts))

    @property
    def ends(self) -> Reach:
        return Reach(self.size.low, self.size.high)

    def capped(self, horizon: int | None) -> "Forecast":
        if horizon is None:
            return self
        size = self.size
        return self._replace(
            size=Size.between(min(size.low, horizon), min(size.high, horizon), size.count + 1, size.bits)
        )


class Form(ABC):
    @property
    @abstractmethod
    def reach(self) -> Reach: ...

    @abstractmethod
    def _forecast(self, cut: Cut) -> Forecast: ...

    @abstractmethod
    def _count(self, cut: Cut) -> Distribution: ...

    def _own(self, cut: Cut) -> tuple[Cut, int | None]:
        """The cut that this form is counted with, and the horizon on which its higher outcomes are then lumped."""
        if self.reach.is_bounded:
            return cut.at(self.reach.high + 1), None
        if cut.horizon is None:
            return cut, None
        cut = cut.at(max(cut.horizon, self.reach.low + 1))
        return cut, cut.horizon

    def forecast(self, cut: Cut) -> Forecast:
        cut, cap = self._own(cut)
        return self._forecast(cut).capped(cap)

    def count(self, cut: Cut) -> Distribution:
        cut, cap = self._own(cut)
        return self._count(cut) if cap is None else self._count(cut).capped(cap)


def _sized(ends: Reach, count: int, parts: Sequence[Forecast]) -> Forecast:
    bits = sum(part.size.bits for part in parts)
    return Forecast.of(Size.between(int(ends.low), int(ends.high), count, bits), 0, parts)


@dataclass(frozen=True)
class Constant(Form):
    value: int

    @property
    def reach(self) -> Reach:
        return Reach(self.value, self.value)

    def _forecast(self, cut: Cut) -> Forecast:
        return Forecast.of(Size(self.value, self.value, 1, 0))

    def _count(self, cut: Cut) -> Distribution:
        return Distribution.certain(self.value)


@dataclass(frozen=True)
class Absolute(Form):
    of: Form

    @cached_property
    def reach(self) -> Reach:
        return bounds.of_absolute(self.of.reach)

    def _forecast(self, cut: Cut) -> Forecast:
        inner = self.of.forecast(cut)
        return _sized(bounds.of_absolute(inner.ends), inner.size.count, [inner])

    def _count(self, cut: Cut) -> Distribution:
        inner = self.of.count(cut)
        return sums.gather(((abs(outcome), ways) for outcome, ways in inner), inner.total)


@dataclass(frozen=True)
class Kept(Form):
    """The total of some of the members, by rank from the highest."""

    members: tuple[Form, ...]
    first: int
    stop: int

    @cached_property
    def reach(self) -> Reach:
        return bounds.of_kept([member.reach for member in self.members], self.first, self.stop)

    def _member_cut(self, cut: Cut) -> Cut:
        if cut.horizon is None:
            return cut
        # One kept member this high takes the total to the horizon, however low the others are.
        return cut.at(cut.horizon - (self.stop - self.first - 1) * min(member.reach.low for member in self.members))

    def _forecast(self, cut: Cut) -> Forecast:
        cut = self._member_cut(cut)
        members = [member.forecast(cut) for member in self.members]
        count = (sum if self.stop - self.first == 1 else prod)(member.size.count for member in members)
        return _sized(bounds.of_kept([member.ends for member in members], self.first, self.stop), count, members)

    def _count(self, cut: Cut) -> Distribution:
        cut = self._member_cut(cut)
        counted = {member: member.count(cut) for member in dict.fromkeys(self.members)}
        return kept_of_group([counted[member] for member in self.members], self.first, self.stop)


class Operator(NamedTuple):
    """`horizons` takes the result's horizon and the operands' reaches, and gives the horizon of each operand."""

    reach: Callable[[Reach, Reach], Reach]
    join: Callable[[Distribution, Distribution, int | None], Distribution]
    horizons: Callable[[int, Reach, Reach], tuple[float, float]]


def _share(horizon: int, other: Reach) -> float:
    return -(-max(horizon, 1) // max(other.low, 1))


OPERATORS = {
    "+": Operator(bounds.of_sum, sums.add, lambda horizon, left, right: (horizon - right.low, horizon - left.low)),
    "-": Operator(
        bounds.of_difference,
        lambda left, right, horizon: sums.add(left, right.mirrored(), horizon),
        lambda horizon, left, right: (horizon + right.high, horizon - left.low),
    ),
    "*": Operator(
        bounds.of_product, sums.multiply, lambda horizon, left, right: (_share(horizon, right), _share(horizon, left))
    ),
    "/": Operator(
        bounds.of_quotient,
        lambda left, right, horizon: sums.combine(left, right, sums.divide_toward_zero),
        lambda horizon, left, right: (max(horizon, 1) * right.high, _share(horizon, left)),
    ),
}


class Step(NamedTuple):
    sign: str
    operand: Form
    position: int


@dataclass(frozen=True)
class Arithmetic(Form):
    """Steps from left to right. They are a list, as thousands of nested forms would exhaust the stack."""

    first: Form
    steps: tuple[Step, ...]

    @cached_property
    def _running_reach(self) -> list[Reach]:
        reaches = [self.first.reach]
        for step in self.steps:
            reaches.append(OPERATORS[step.sign].reach(reaches[-1], step.operand.reach))
        return reaches

    @property
    def reach(self) -> Reach:
        return self._running_reach[-1]

    def _stages(self, cut: Cut) -> tuple[Cut, list[tuple[Step, Cut, int | None]]]:
        """Working back from the result: the first operand's cut, and each step's own cut and the cap on its result."""
        if cut.horizon is None:
            return cut, [(step, cut, None) for step in self.steps]
        stages = []
        horizon: float = cut.horizon
        for index in reversed(range(len(self.steps))):
            step, before, after = self.steps[index], self._running_reach[index], self._running_reach[index + 1]
            cap = int(after.high + 1 if after.is_bounded else min(horizon, FAR))
            horizon, own = OPERATORS[step.sign].horizons(cap, before, step.operand.reach)
            stages.append((step, cut.at(own), None if after.is_bounded else cap))
        return cut.at(horizon), stages[::-1]

    def _forecast(self, cut: Cut) -> Forecast:
        cut, stages = self._stages(cut)
        so_far = self.first.forecast(cut)
        for step, cut, cap in stages:
            operand = step.operand.forecast(cut)
            ends = OPERATORS[step.sign].reach(so_far.ends, operand.ends)
            joined = _sized(ends, so_far.size.count * operand.size.count, [so_far, operand]).capped(cap)
            seconds = costs.seconds(costs.capped_product(so_far.size, operand.size, cap)) if step.sign == "*" else 0
            so_far = Forecast.of(joined.size, seconds, [so_far, operand])
        return so_far

    def _count(self, cut: Cut) -> Distribution:
        cut, stages = self._stages(cut)
        result = self.first.count(cut)
        for step, cut, cap in stages:
            operand = _divisor(step, cut) if step.sign == "/" else step.operand.count(cut)
            result = OPERATORS[step.sign].join(result, operand, cap)
            result = result if cap is None else result.capped(cap)
        return result


def _divisor(step: Step, cut: Cut) -> Distribution:
    bounds = step.operand.reach
    refusal = NotationError("This divisor can be zero. Divide by a roll that cannot.", "", step.position)
    # The zero of an unbounded divisor may lie in the tail, so it is counted exactly as far as that.
    may_hide_zero = bounds.low <= 0 <= bounds.high and not bounds.is_bounded
    if may_hide_zero and (not bounds.rises or step.operand.count(cut.at(1)).ways_exactly(0)):
        raise refusal
    divisor = step.operand.count(cut)
    if divisor.ways_exactly(0):
        raise refusal
    return divisor
