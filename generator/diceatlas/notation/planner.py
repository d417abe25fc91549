"""Tree to plan: how a roll will be counted, and at what cost."""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import log, prod

from diceatlas.maths import costs, sums
from diceatlas.maths.costs import Size
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.groups import kept_of_group
from diceatlas.notation import reach, tree
from diceatlas.notation.errors import NotationError
from diceatlas.notation.plans import FAR, Cut, Plan, Reach, capped_size
from diceatlas.notation.pools import plan_match, pool_planner
from diceatlas.notation.reach import reach_of
from diceatlas.notation.tree import Chain, Group, Pool, Roll, Step

Operation = Callable[[Distribution, Distribution], Distribution]


def plan_roll(roll: Roll, cut: Cut) -> Plan:
    bounds = reach_of(roll)
    if bounds.is_bounded:
        return _plan(roll, cut.at(bounds.high + 1))
    if cut.horizon is None:
        return _plan(roll, cut)
    horizon = int(max(cut.horizon, bounds.low + 1))
    return _plan(roll, cut.at(horizon)).capped(horizon)


def _plan(roll: Roll, cut: Cut) -> Plan:
    match roll:
        case tree.Number(value):
            return Plan.of(Size(value, value, 1, 0), 0, lambda: Distribution.certain(value))
        case Pool():
            return pool_planner(roll).plan(cut)
        case tree.Middle() | tree.Nth() | tree.Extreme():
            return _plan(reach.as_picks(roll), cut)
        case tree.Match(pool):
            return plan_match(pool)
        case tree.Negation(of):
            return _chain(Chain(tree.Number(0), (Step("-", of),)), cut)
        case tree.Absolute(of):
            inner = plan_roll(of, cut)
            size = _sized(reach.absolute(_ends(inner.size)), inner.size.count, inner.size.bits)
            return Plan.of(size, 500 * inner.size.count, lambda: _absolute(inner.run()), inner)
        case Group():
            return _group(roll, cut)
        case Chain():
            return _chain(roll, cut)


def _ends(size: Size) -> Reach:
    return Reach(size.low, size.high)


def _sized(ends: Reach, count: int, bits: float) -> Size:
    return Size.between(int(ends.low), int(ends.high), count, bits)


def _absolute(roll: Distribution) -> Distribution:
    return sums.gather(((abs(outcome), ways) for outcome, ways in roll), roll.total)


def _group(group: Group, cut: Cut) -> Plan:
    first, stop = tree.kept_ranks(group.picks, len(group.members))
    if stop - first == len(group.members) > 1:
        return _chain(Chain(group.members[0], tuple(Step("+", member) for member in group.members[1:])), cut)
    if cut.horizon is not None:
        # One kept member this high takes the total to the horizon, however low the others are.
        cut = cut.at(cut.horizon - (stop - first - 1) * min(reach_of(member).low for member in group.members))
    members = [plan_roll(member, cut) for member in group.members]
    sizes = [member.size for member in members]
    count = sum(size.count for size in sizes) if stop - first == 1 else prod(size.count for size in sizes)
    size = _sized(reach.kept(list(map(_ends, sizes)), first, stop), count, sum(size.bits for size in sizes))

    def run() -> Distribution:
        return kept_of_group([member.run() for member in members], first, stop)

    return Plan.of(size, costs.group(sizes, first, stop), run, *members)


def _horizons(chain: Chain, cut: Cut) -> tuple[list[Cut], list[int | None]]:
    """Working back from the result: the cut of each operand, and the cap on each running result."""
    if cut.horizon is None:
        return [cut] * (len(chain.steps) + 1), [None] * len(chain.steps)
    running = reach.running_reach(chain)
    cuts: list[Cut] = []
    caps: list[int | None] = []
    horizon = cut.horizon
    for step, before, after in zip(chain.steps[::-1], running[-2::-1], running[:0:-1], strict=True):
        operand = reach_of(step.operand)
        horizon = int(after.high + 1 if after.is_bounded else min(horizon, FAR))
        caps.append(None if after.is_bounded else horizon)
        if step.sign in "+-":
            cuts.append(cut.at(horizon - before.low))
            horizon = int(horizon - operand.low if step.sign == "+" else horizon + operand.high)
        else:
            horizon = max(horizon, 1)
            cuts.append(cut.at(-(-horizon // max(before.low, 1))))
            horizon = int(-(-horizon // max(operand.low, 1)) if step.sign == "*" else horizon * operand.high)
    return [cut.at(horizon), *cuts[::-1]], caps[::-1]


def _chain(chain: Chain, cut: Cut) -> Plan:
    cuts, caps = _horizons(chain, cut)
    first = so_far = plan_roll(chain.first, cuts[0])
    stages = []
    for step, operand_cut, cap in zip(chain.steps, cuts[1:], caps, strict=True):
        operand = _divisor(step, operand_cut) if step.sign == "/" else plan_roll(step.operand, operand_cut)
        left, right = so_far.size, operand.size
        ends = reach.joined(_ends(left), step.sign, _ends(right))
        size = _sized(ends, left.count * right.count, left.bits + right.bits)
        operation, work = _operation(step.sign, left, right, cap)
        if cap is not None:
            size = capped_size(size, cap)
        so_far = Plan.of(size, work + 400 * size.count, first.run, so_far, operand)
        stages.append((operation, operand, cap))

    # A loop, as a long chain of nested calls would exhaust the stack.
    def run() -> Distribution:
        result = first.run()
        for operation, operand, cap in stages:
            result = operation(result, operand.run())
            result = result if cap is None else result.capped(cap)
        return result

    return replace(so_far, run=run)


def _operation(sign: str, left: Size, right: Size, cap: int | None) -> tuple[Operation, float]:
    if sign == "+":
        return sums.add, costs.addition(left, right)
    if sign == "-":
        return lambda x, y: sums.add(x, y.mirrored()), costs.addition(left, right)
    if sign == "*" and cap is not None and cap > 0 and min(left.low, right.low) >= 0:
        pairs = min(left.count * right.count, int(cap * (log(cap) + 1)) + left.count + right.count)
        return partial(sums.multiply_capped, horizon=cap), costs.pairwise(left, right, pairs) + 2000 * left.count
    operation = operator.mul if sign == "*" else sums.divide_toward_zero
    return partial(sums.combine, operation=operation), costs.pairwise(left, right)


def _divisor(step: Step, cut: Cut) -> Plan:
    divisor, bounds = plan_roll(step.operand, cut), reach_of(step.operand)
    if not bounds.low <= 0 <= bounds.high:
        return divisor
    refusal = NotationError("This divisor can be zero. Divide by a roll that cannot.", "", step.position)
    if not bounds.rises or bounds.low == bounds.high:
        raise refusal
    # The zero of an unbounded divisor may lie in the tail, so count exactly as far as that.
    up_to_zero = plan_roll(step.operand, cut.at(1))

    def run() -> Distribution:
        if up_to_zero.run().ways_exactly(0):
            raise refusal
        return divisor.run()

    return Plan.of(divisor.size, 0, run, divisor, up_to_zero)
