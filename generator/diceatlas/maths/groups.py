"""Keeping some of a group of unlike rolls. Ranks `first` to `stop - 1` are kept; rank 0 is the highest."""

from collections.abc import Sequence
from functools import reduce
from itertools import product
from math import log2, prod

from diceatlas.budget import check, foresee
from diceatlas.maths import costs
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.polynomials import Polynomial, Ring, from_polynomial, ring_for, to_polynomial
from diceatlas.maths.sums import add


def kept_of_group(members: Sequence[Distribution], first: int, stop: int) -> Distribution:
    size, keep = len(members), stop - first
    if keep == size:
        return reduce(add, members)
    if first > size - stop:
        return kept_of_group([member.mirrored() for member in members], size - stop, size - first).mirrored()
    values = sorted({outcome for member in members for outcome in member.outcomes})
    total = prod(member.total for member in members)
    if keep == 1:
        return Distribution.from_counts(_one_rank(members, values, first), total)
    ring = ring_for(len(values), values[-1] - values[0] + 1, keep, log2(total))
    sizes = list(map(costs.Size.of, members))
    by_bounds, by_placing = costs.group_by_bounds(sizes, first, stop), costs.group_by_placing(sizes, keep)
    foresee(costs.seconds(min(by_bounds, by_placing)))
    route = _by_placing if by_placing < by_bounds else _between_bounds
    return from_polynomial(route(members, values, first, stop, ring), keep * values[0], total)


def _by_placing(
    members: Sequence[Distribution], values: Sequence[int], first: int, stop: int, ring: Ring
) -> Polynomial:
    """The kept total, giving the members their values from the top. A state is the set of those placed, as bits."""
    lookups = [dict(member) for member in members]
    states = {0: ring([1])}
    for value in reversed(values):
        for index, lookup in enumerate(lookups):
            if value not in lookup:
                continue
            for placed, totals in [state for state in states.items() if not state[0] >> index & 1]:
                gain = value - values[0] if first <= placed.bit_count() < stop else 0
                dealt, now_placed = (totals * lookup[value]).left_shift(gain), placed | 1 << index
                states[now_placed] = states[now_placed] + dealt if now_placed in states else dealt
                check()
    return states[2 ** len(members) - 1]


def _one_rank(members: Sequence[Distribution], values: Sequence[int], rank: int) -> dict[int, int]:
    """The ways of the roll at one rank. It is at most a value when at most `rank` rolls exceed it."""
    lookups = [dict(member) for member in members]
    above, not_above = [sum(member.ways) for member in members], [0] * len(members)
    counts, previous = {}, 0
    for value in values:
        exceeding = [1] + [0] * rank
        for index, lookup in enumerate(lookups):
            above[index] -= lookup.get(value, 0)
            not_above[index] += lookup.get(value, 0)
            exceeding = [
                same * not_above[index] + fewer * above[index]
                for same, fewer in zip(exceeding, [0, *exceeding], strict=False)
            ]
        counts[value], previous = sum(exceeding) - previous, sum(exceeding)
        check()
    return counts


def _between_bounds(
    members: Sequence[Distribution], values: Sequence[int], first: int, stop: int, ring: Ring
) -> Polynomial:
    """Condition on the lowest kept value, and on the highest if any roll is dropped from the top.

    Clamped between the two, every dropped roll adds a known amount, so the kept total is a plain sum
    less a constant. "The lowest kept value is v" is "few enough are under v" less "few enough are at
    or under v", and likewise at the top.
    """
    floor, dropped_low = values[0], len(members) - stop
    counts = [to_polynomial(member, floor, ring=ring) for member in members]
    result = ring(())
    for index, low in enumerate(value - floor for value in values):
        for high in (value - floor for value in (values[index:] if first else values[-1:])):
            totals = ring(())
            edges = product((0, 1) if high > low else (0,), (0, 1) if first and high > low else (0,))
            for at_low, at_high in edges:
                parts = [_clamped(member, low, high, at_low, at_high, ring) for member in counts]
                totals += _few_outside(parts, dropped_low, first, ring) * (-1) ** (at_low + at_high)
            result += totals.right_shift(first * (high - low)).left_shift((stop - first) * low)
    return result


def _clamped(
    counts: Polynomial, low: int, high: int, at_low: int, at_high: int, ring: Ring
) -> tuple[Polynomial, Polynomial, Polynomial]:
    """A roll's ways under, inside and over the range, measured from `low`. `at_` puts an end outside."""
    start, end = low + at_low, high + 1 - at_high
    return (
        ring([int(counts.truncate(start)(1))]),
        counts.truncate(end).right_shift(start).left_shift(at_low),
        ring([int(counts.right_shift(end)(1))]).left_shift(high - low),
    )


def _few_outside(
    parts: Sequence[tuple[Polynomial, Polynomial, Polynomial]], most_under: int, most_over: int, ring: Ring
) -> Polynomial:
    states = {(0, 0): ring([1])}
    for under, inside, over in parts:
        following: dict[tuple[int, int], Polynomial] = {}
        for (low, high), totals in states.items():
            for state, part in (((low + 1, high), under), ((low, high), inside), ((low, high + 1), over)):
                if part and state[0] <= most_under and state[1] <= most_over:
                    following[state] = totals * part + following[state] if state in following else totals * part
        check()
        states = following
    return sum(states.values(), ring(()))
