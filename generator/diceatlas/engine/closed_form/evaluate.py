"""Counts a roll's form to its listed rows, exactly where that can be done."""

from fractions import Fraction
from math import log2

from diceatlas.budget import expect, foresee
from diceatlas.engine.closed_form.bounds import Cut
from diceatlas.engine.closed_form.forms import Forecast, Form
from diceatlas.engine.closed_form.pools import PlainPool
from diceatlas.language.errors import NotationError
from diceatlas.language.limits import MAX_OUTCOME, MAX_SIDES
from diceatlas.maths import costs, figures
from diceatlas.maths.costs import Size
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.tally import DEEPEST_BITS, DEPTH_BITS, Tally, rows_to_list

# True rows whose counts come to more bits than this would not fit in memory, let alone be of use to anyone.
_MOST_BITS_LISTED = 1.2e9
_MOST_SECONDS_FOR_TRUE_ROWS = 12


def checked_forecast(form: Form, cut: Cut) -> Forecast:
    """Refuses a roll that is plainly past a limit."""
    forecast = form.forecast(cut)
    if forecast.extent > MAX_OUTCOME:
        raise NotationError("This roll can go past the limit of ±2^53 on outcomes. Use smaller numbers.")
    foresee(forecast.seconds)
    return forecast


def counted(form: Form, cut: Cut) -> Distribution:
    checked_forecast(form, cut)
    return form.count(cut)


def exact_below(form: Form, horizon: int) -> Distribution:
    """A rising roll's true ways below `horizon`, with the rest lumped on it."""
    return counted(form, Cut(DEPTH_BITS, horizon))


def expect_listing(size: Size) -> None:
    if size.bits <= log2(size.count or 1) + 1 and size.count <= MAX_SIDES:
        # One plain die: its rows are all alike, and cost next to nothing.
        return
    expect(costs.seconds(costs.listing(size)) / 2, costs.memory(size))


def refuse_if_plainly_too_big(form: Form) -> Forecast:
    forecast = checked_forecast(form, Cut(DEPTH_BITS))
    # Only for a lone pool that lands on every total is the number of rows more than an upper bound.
    if isinstance(form, PlainPool) and forecast.size.count == forecast.size.span and not form.pool.die.faces:
        expect_listing(forecast.size)
    return forecast


def evaluate(form: Form, *, explodes: bool) -> Tally:
    refuse_if_plainly_too_big(form)
    bounds = form.reach
    if bounds.is_bounded:
        rows = form.count(Cut(DEPTH_BITS))
        # Exploding dice have no natural number of throws.
        return Tally.bounded(rows.reduced() if explodes else rows)
    deep = _deep_count(form)
    if bounds.rises and isinstance(form, PlainPool):
        return Tally.open_topped(deep, deep)
    # The deep count shows where the rows will end, and a second count makes them exact.
    horizon = deep.outcomes[rows_to_list(deep) - 1] + 1
    if not bounds.rises or is_too_long_to_list_exactly(form, horizon):
        return Tally.approximate(deep, bounds.low, bounds.high)
    return Tally.open_topped(exact_below(form, horizon).below(horizon), deep)


def is_too_long_to_list_exactly(form: Form, horizon: int) -> bool:
    """By estimate and not by the clock, so that a roll is exact on every machine or on none."""
    size, _, seconds = form.forecast(Cut(DEPTH_BITS, horizon))
    return size.count * size.bits > _MOST_BITS_LISTED or seconds > _MOST_SECONDS_FOR_TRUE_ROWS


def _deep_count(form: Form) -> Distribution:
    """Count until what is left out can no longer move the mean, spread or entropy."""
    depth = DEPTH_BITS
    while True:
        deep = counted(form, Cut(depth))
        further = form.forecast(Cut(2 * depth)).size.span
        variance = Fraction(figures.moments(deep).stdev) ** 2
        if Fraction(deep.tail * further**2 * 10**11, deep.total) <= variance or depth > DEEPEST_BITS:
            return deep
        if len(deep) == 1 and form.reach.high - form.reach.low < MAX_OUTCOME and depth > DEPTH_BITS:
            return deep
        depth *= 2
