"""Counts a roll, once its plan is known to fit the budget."""

from fractions import Fraction

from diceatlas.maths import costs, figures
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.tally import DEPTH_BITS, Tally, rows_to_list
from diceatlas.notation.errors import NotationError, OverBudgetError
from diceatlas.notation.limits import FULL_BUDGET, MAX_OUTCOME, Budget
from diceatlas.notation.planner import plan_roll
from diceatlas.notation.plans import Cut, Plan
from diceatlas.notation.reach import reach_of
from diceatlas.notation.tree import Pool, Roll, pools_in

# Past this depth, what is left out is below the smallest float even after a square root.
_DEEPEST_BITS = 2400
# An open-topped roll is counted twice. The first count sizes the second, so it must be over quickly.
_FIRST_COUNT_SHARE = 16


def work_of(plan: Plan) -> float:
    return plan.work + costs.listing(plan.size)


def _afforded(plan: Plan, budget: Budget, weight: int = 1) -> Plan:
    if plan.extent > MAX_OUTCOME:
        raise NotationError("This roll can go past the limit of ±2^53 on outcomes. Use smaller numbers.")
    mend = "Use fewer or smaller dice, or a nearer target."
    if (work := max(work_of(plan), plan.work * weight)) > budget.steps:
        raise OverBudgetError(
            f"This roll needs about {work:.2g} steps of work, and the limit is {budget.steps:.2g}. {mend}"
        )
    if plan.memory > budget.memory_bytes:
        needed, limit = plan.memory / 1e6, budget.memory_bytes / 1e6
        raise OverBudgetError(
            f"This roll needs about {needed:,.0f} MB of memory, and the limit is {limit:,.0f} MB. {mend}"
        )
    return plan


def _counted_twice(roll: Roll) -> bool:
    return reach_of(roll).is_open_topped and not isinstance(roll, Pool)


def first_plan(roll: Roll, budget: Budget = FULL_BUDGET, depth: int = DEPTH_BITS) -> Plan:
    """The plan of a roll, or the error that names the limit it is past."""
    return _afforded(plan_roll(roll, Cut(depth)), budget, _FIRST_COUNT_SHARE if _counted_twice(roll) else 1)


def exact_plan(roll: Roll, horizon: int, budget: Budget = FULL_BUDGET) -> Plan:
    """The plan of a rising roll's true ways below `horizon`, with the rest lumped on it."""
    return _afforded(plan_roll(roll, Cut(DEPTH_BITS, horizon)), budget)


def evaluate(roll: Roll, budget: Budget = FULL_BUDGET) -> Tally:
    bounds = reach_of(roll)
    if bounds.is_bounded:
        rows = first_plan(roll, budget).run()
        # Exploding dice have no natural number of throws.
        return Tally.bounded(rows.reduced() if any(pool.explode for pool in pools_in(roll)) else rows)
    deep = _deep_count(roll, budget)
    if not bounds.rises:
        return Tally.approximate(deep, bounds.low, bounds.high)
    if not _counted_twice(roll):
        return Tally.open_topped(deep, deep)
    horizon = deep.outcomes[rows_to_list(deep) - 1] + 1
    return Tally.open_topped(exact_plan(roll, horizon, budget).run().below(horizon), deep)


def _deep_count(roll: Roll, budget: Budget) -> Distribution:
    """Count until what is left out can no longer move the mean, spread or entropy."""
    depth = DEPTH_BITS
    while True:
        deep = first_plan(roll, budget, depth).run()
        further = plan_roll(roll, Cut(2 * depth)).size.span
        variance = Fraction(figures.moments(deep).stdev) ** 2
        if Fraction(deep.tail * further**2 * 10**11, deep.total) <= variance or depth > _DEEPEST_BITS:
            return deep
        if len(deep) == 1 and reach_of(roll).high - reach_of(roll).low < MAX_OUTCOME and depth > DEPTH_BITS:
            return deep
        depth *= 2
