"""Closed forms: the parts of a plain roll, which are independent throws. Each knows its bounds, cost and count."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple

from diceatlas.engine.closed_form import bounds
from diceatlas.engine.closed_form.bounds import FAR, Bounds, Cutoff
from diceatlas.language.errors import NotationError
from diceatlas.maths import costs, sums
from diceatlas.maths.costs import Size
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.groups import kept_of_group


class Estimate(NamedTuple):
    """What is known before counting: the result's size, the largest number on the way, and the least seconds."""

    size: Size
    extent: int
    seconds: float

    @classmethod
    def of(cls, size: Size, seconds: float = 0, parts: Sequence["Estimate"] = ()) -> "Estimate":
        extent = max([-size.low, size.high, *(part.extent for part in parts)])
        return cls(size, extent, seconds + sum(part.seconds for part in parts))

    @property
    def ends(self) -> Bounds:
        return Bounds(self.size.low, self.size.high)

    def capped(self, limit: int | None) -> "Estimate":
        if limit is None:
            return self
        size = self.size
        return self._replace(size=Size.between(min(size.low, limit), min(size.high, limit), size.count + 1, size.bits))


class Form(ABC):
    """A roll, or a part of one, that can be counted by a formula."""

    @property
    @abstractmethod
    def bounds(self) -> Bounds: ...

    @abstractmethod
    def _estimate(self, cutoff: Cutoff) -> Estimate: ...

    @abstractmethod
    def _count(self, cutoff: Cutoff) -> Distribution: ...

    def _own(self, cutoff: Cutoff) -> tuple[Cutoff, int | None]:
        """The cutoff that this form is counted with, and the limit on which its higher outcomes are then lumped."""
        if self.bounds.is_bounded:
            return cutoff.at(self.bounds.high + 1), None
        if cutoff.limit is None:
            return cutoff, None
        cutoff = cutoff.at(max(cutoff.limit, self.bounds.low + 1))
        return cutoff, cutoff.limit

    def estimate(self, cutoff: Cutoff) -> Estimate:
        cutoff, cap = self._own(cutoff)
        return self._estimate(cutoff).capped(cap)

    def count(self, cutoff: Cutoff) -> Distribution:
        cutoff, cap = self._own(cutoff)
        return self._count(cutoff) if cap is None else self._count(cutoff).capped(cap)


def _sized(ends: Bounds, count: int, parts: Sequence[Estimate]) -> Estimate:
    bits = sum(part.size.bits for part in parts)
    return Estimate.of(Size.between(int(ends.low), int(ends.high), count, bits), 0, parts)


@dataclass(frozen=True)
class Constant(Form):
    """A number."""

    value: int

    @property
    def bounds(self) -> Bounds:
        return Bounds(self.value, self.value)

    def _estimate(self, cutoff: Cutoff) -> Estimate:
        return Estimate.of(Size(self.value, self.value, 1, 0))

    def _count(self, cutoff: Cutoff) -> Distribution:
        return Distribution.certain(self.value)


@dataclass(frozen=True)
class Absolute(Form):
    """A roll without its minus sign."""

    of: Form

    @cached_property
    def bounds(self) -> Bounds:
        return bounds.of_absolute(self.of.bounds)

    def _estimate(self, cutoff: Cutoff) -> Estimate:
        inner = self.of.estimate(cutoff)
        return _sized(bounds.of_absolute(inner.ends), inner.size.count, [inner])

    def _count(self, cutoff: Cutoff) -> Distribution:
        inner = self.of.count(cutoff)
        return sums.gather(((abs(outcome), ways) for outcome, ways in inner), inner.total)


@dataclass(frozen=True)
class Kept(Form):
    """The total of some members of a group: the ranks from `first` to `stop - 1`, where 0 is the highest."""

    members: tuple[Form, ...]
    first: int
    stop: int

    @cached_property
    def bounds(self) -> Bounds:
        return bounds.of_kept([member.bounds for member in self.members], self.first, self.stop)

    def _member_cutoff(self, cutoff: Cutoff) -> Cutoff:
        if cutoff.limit is None:
            return cutoff
        # One kept member this high takes the total to the limit, however low the others are.
        return cutoff.at(
            cutoff.limit - (self.stop - self.first - 1) * min(member.bounds.low for member in self.members)
        )

    def _estimate(self, cutoff: Cutoff) -> Estimate:
        cutoff = self._member_cutoff(cutoff)
        members = [member.estimate(cutoff) for member in self.members]
        count = (sum if self.stop - self.first == 1 else prod)(member.size.count for member in members)
        return _sized(bounds.of_kept([member.ends for member in members], self.first, self.stop), count, members)

    def _count(self, cutoff: Cutoff) -> Distribution:
        cutoff = self._member_cutoff(cutoff)
        counted = {member: member.count(cutoff) for member in dict.fromkeys(self.members)}
        return kept_of_group([counted[member] for member in self.members], self.first, self.stop)


class Operator(NamedTuple):
    """How to count one arithmetic sign.

    `limits` takes the result's limit and the operands' bounds, and gives the limit of each operand.
    """

    bounds: Callable[[Bounds, Bounds], Bounds]
    join: Callable[[Distribution, Distribution, int | None], Distribution]
    limits: Callable[[int, Bounds, Bounds], tuple[float, float]]


def _share(limit: int, other: Bounds) -> float:
    return -(-max(limit, 1) // max(other.low, 1))


OPERATORS = {
    "+": Operator(bounds.of_sum, sums.add, lambda limit, left, right: (limit - right.low, limit - left.low)),
    "-": Operator(
        bounds.of_difference,
        lambda left, right, limit: sums.add(left, right.mirrored(), limit),
        lambda limit, left, right: (limit + right.high, limit - left.low),
    ),
    "*": Operator(
        bounds.of_product, sums.multiply, lambda limit, left, right: (_share(limit, right), _share(limit, left))
    ),
    "/": Operator(
        bounds.of_quotient,
        lambda left, right, limit: sums.combine(left, right, sums.divide_toward_zero),
        lambda limit, left, right: (max(limit, 1) * right.high, _share(limit, left)),
    ),
}


class ArithmeticStep(NamedTuple):
    """One sign and its right-hand operand, at a position in the text."""

    sign: str
    operand: Form
    position: int


@dataclass(frozen=True)
class Arithmetic(Form):
    """Arithmetic from left to right. Its steps are a list, as thousands of nested forms would exhaust the stack."""

    first: Form
    steps: tuple[ArithmeticStep, ...]

    @cached_property
    def _running_bounds(self) -> list[Bounds]:
        running = [self.first.bounds]
        for step in self.steps:
            running.append(OPERATORS[step.sign].bounds(running[-1], step.operand.bounds))
        return running

    @property
    def bounds(self) -> Bounds:
        return self._running_bounds[-1]

    def _stages(self, cutoff: Cutoff) -> tuple[Cutoff, list[tuple[ArithmeticStep, Cutoff, int | None]]]:
        """The first operand's cutoff; and each step, with its operand's cutoff and the cap on its result."""
        if cutoff.limit is None:
            return cutoff, [(step, cutoff, None) for step in self.steps]
        stages = []
        limit: float = cutoff.limit
        for index in reversed(range(len(self.steps))):
            step, before, after = self.steps[index], self._running_bounds[index], self._running_bounds[index + 1]
            cap = int(after.high + 1 if after.is_bounded else min(limit, FAR))
            limit, own = OPERATORS[step.sign].limits(cap, before, step.operand.bounds)
            stages.append((step, cutoff.at(own), None if after.is_bounded else cap))
        return cutoff.at(limit), stages[::-1]

    def _estimate(self, cutoff: Cutoff) -> Estimate:
        cutoff, stages = self._stages(cutoff)
        so_far = self.first.estimate(cutoff)
        for step, cutoff, cap in stages:
            operand = step.operand.estimate(cutoff)
            ends = OPERATORS[step.sign].bounds(so_far.ends, operand.ends)
            joined = _sized(ends, so_far.size.count * operand.size.count, [so_far, operand]).capped(cap)
            seconds = costs.seconds(costs.capped_product(so_far.size, operand.size, cap)) if step.sign == "*" else 0
            so_far = Estimate.of(joined.size, seconds, [so_far, operand])
        return so_far

    def _count(self, cutoff: Cutoff) -> Distribution:
        cutoff, stages = self._stages(cutoff)
        result = self.first.count(cutoff)
        for step, cutoff, cap in stages:
            operand = _divisor(step, cutoff) if step.sign == "/" else step.operand.count(cutoff)
            result = OPERATORS[step.sign].join(result, operand, cap)
            result = result if cap is None else result.capped(cap)
        return result


def _divisor(step: ArithmeticStep, cutoff: Cutoff) -> Distribution:
    """A divisor's distribution. Refuses one that can be zero."""
    own = step.operand.bounds
    refusal = NotationError("This divisor can be zero. Divide by a roll that cannot.", "", step.position)
    # The zero of an unbounded divisor may lie in the tail, so it is counted exactly as far as that.
    may_hide_zero = own.low <= 0 <= own.high and not own.is_bounded
    if may_hide_zero and (not own.is_monotone or step.operand.count(cutoff.at(1)).ways_exactly(0)):
        raise refusal
    divisor = step.operand.count(cutoff)
    if divisor.ways_exactly(0):
        raise refusal
    return divisor
