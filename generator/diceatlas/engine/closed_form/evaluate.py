"""Counts a roll's form to its listed rows, exactly where that can be done."""

from math import log2

from diceatlas.budget import expect, foresee
from diceatlas.engine.closed_form.bounds import Cutoff
from diceatlas.engine.closed_form.forms import Estimate, Form
from diceatlas.engine.closed_form.pools import SummedPool
from diceatlas.engine.truncation import DEEPEST_BITS, is_deep_enough
from diceatlas.language.errors import NotationError
from diceatlas.language.limits import MAX_OUTCOME, MAX_SIDES
from diceatlas.maths import costs
from diceatlas.maths.costs import Size
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.listing import DEPTH_BITS, Listing, rows_to_list

# True rows whose counts come to more bits than this would not fit in memory, let alone be of use to anyone.
_MOST_BITS_LISTED = 1.2e9
_MOST_SECONDS_FOR_TRUE_ROWS = 12


def checked_estimate(form: Form, cutoff: Cutoff) -> Estimate:
    """A roll's estimate. Refuses one that is plainly past a limit."""
    estimate = form.estimate(cutoff)
    if estimate.extent > MAX_OUTCOME:
        raise NotationError("This roll can go past the limit of ±2^53 on outcomes. Use smaller numbers.")
    foresee(estimate.seconds)
    return estimate


def counted(form: Form, cutoff: Cutoff) -> Distribution:
    checked_estimate(form, cutoff)
    return form.count(cutoff)


def exact_below(form: Form, limit: int) -> Distribution:
    """A monotone roll's exact ways below `limit`, with the rest lumped on it."""
    return counted(form, Cutoff(DEPTH_BITS, limit))


def expect_listing(size: Size) -> None:
    """Stop now if printing so many rows would pass the budget."""
    if size.bits <= log2(size.count or 1) + 1 and size.count <= MAX_SIDES:
        # One plain die: its rows are all alike, and cost next to nothing.
        return
    expect(costs.seconds(costs.listing(size)) / 2, costs.memory(size))


def refuse_if_plainly_too_big(form: Form) -> Estimate:
    estimate = checked_estimate(form, Cutoff(DEPTH_BITS))
    # Only for a lone pool that lands on every total is the number of rows more than an upper bound.
    if isinstance(form, SummedPool) and estimate.size.count == estimate.size.span and not form.pool.die.faces:
        expect_listing(estimate.size)
    return estimate


def evaluate(form: Form, *, explodes: bool) -> Listing:
    """A roll's listing. One with no top is counted twice: deep, for its figures, and then exactly, for its rows."""
    refuse_if_plainly_too_big(form)
    bounds = form.bounds
    if bounds.is_bounded:
        rows = form.count(Cutoff(DEPTH_BITS))
        # Exploding dice have no natural number of throws.
        return Listing.bounded(rows.reduced() if explodes else rows)
    deep = _deep_count(form)
    if bounds.is_monotone and isinstance(form, SummedPool):
        return Listing.unbounded_above(deep, deep)
    # The deep count shows where the rows will end, and a second count makes them exact.
    limit = deep.outcomes[rows_to_list(deep) - 1] + 1
    if not bounds.is_monotone or is_too_long_to_list_exactly(form, limit):
        return Listing.approximate(deep, bounds.low, bounds.high)
    return Listing.unbounded_above(exact_below(form, limit).below(limit), deep)


def is_too_long_to_list_exactly(form: Form, limit: int) -> bool:
    """Whether exact rows up to this limit would be too big. It goes by estimate, so every machine agrees."""
    size, _, seconds = form.estimate(Cutoff(DEPTH_BITS, limit))
    return size.count * size.bits > _MOST_BITS_LISTED or seconds > _MOST_SECONDS_FOR_TRUE_ROWS


def _deep_count(form: Form) -> Distribution:
    """The count that the summary figures come from: ever deeper, until the stopping rule is met."""
    depth = DEPTH_BITS
    while True:
        deep = counted(form, Cutoff(depth))
        # A bounded roll that shows one outcome has no spread to weigh its tail against.
        is_constant = len(deep) == 1 and form.bounds.high - form.bounds.low < MAX_OUTCOME
        distance = form.estimate(Cutoff(2 * depth)).size.span
        if is_deep_enough(deep, depth, distance=distance, deepest=DEPTH_BITS if is_constant else DEEPEST_BITS):
            return deep
        depth *= 2
