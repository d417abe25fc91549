"""Keeping some of a group of unlike rolls. Ranks `first` to `stop - 1` are kept; rank 0 is the highest."""

from collections.abc import Sequence
from functools import reduce
from itertools import product
from math import prod
from typing import TYPE_CHECKING

from diceatlas.maths.distribution import Distribution
from diceatlas.maths.polynomials import from_polynomial, polynomial, to_polynomial
from diceatlas.maths.sums import add

if TYPE_CHECKING:
    from flint import fmpz_poly


def kept_of_group(members: Sequence[Distribution], first: int, stop: int) -> Distribution:
    size = len(members)
    if stop - first == size:
        return reduce(add, members)
    if first > size - stop:
        return kept_of_group([member.mirrored() for member in members], size - stop, size - first).mirrored()
    values = sorted({outcome for member in members for outcome in member.outcomes})
    total = prod(member.total for member in members)
    if stop - first == 1:
        return Distribution.from_counts(_one_rank(members, values, first), total)
    return from_polynomial(_several_ranks(members, values, first, stop), (stop - first) * values[0], total)


def _one_rank(members: Sequence[Distribution], values: Sequence[int], rank: int) -> dict[int, int]:
    """The roll at `rank` is at most a value when at most `rank` rolls exceed it."""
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
    return counts


def _several_ranks(members: Sequence[Distribution], values: Sequence[int], first: int, stop: int) -> "fmpz_poly":
    """Condition on the lowest kept value, and on the highest if any roll is dropped from the top.

    Clamped between the two, every dropped roll adds a known amount, so the kept total is a plain sum
    less a constant. "The lowest kept value is v" is "few enough are under v" less "few enough are at
    or under v", and likewise at the top.
    """
    floor, dropped_low = values[0], len(members) - stop
    counts = [to_polynomial(member, floor) for member in members]
    result = polynomial()
    for index, low in enumerate(value - floor for value in values):
        for high in (value - floor for value in (values[index:] if first else values[-1:])):
            totals = polynomial()
            edges = product((0, 1) if high > low else (0,), (0, 1) if first and high > low else (0,))
            for at_low, at_high in edges:
                parts = [_clamped(member, low, high, at_low, at_high) for member in counts]
                totals += _few_outside(parts, dropped_low, first) * (-1) ** (at_low + at_high)
            result += totals.right_shift(first * (high - low)).left_shift((stop - first) * low)
    return result


def _clamped(
    counts: "fmpz_poly", low: int, high: int, at_low: int, at_high: int
) -> tuple["fmpz_poly", "fmpz_poly", "fmpz_poly"]:
    """A roll's ways under, inside and over the range, measured from `low`. `at_` puts an end outside."""
    start, end = low + at_low, high + 1 - at_high
    return (
        polynomial([int(counts.truncate(start)(1))]),
        counts.truncate(end).right_shift(start).left_shift(at_low),
        polynomial([int(counts.right_shift(end)(1))]).left_shift(high - low),
    )


def _few_outside(
    parts: Sequence[tuple["fmpz_poly", "fmpz_poly", "fmpz_poly"]], most_under: int, most_over: int
) -> "fmpz_poly":
    states = {(0, 0): polynomial([1])}
    for under, inside, over in parts:
        following: dict[tuple[int, int], fmpz_poly] = {}
        for (low, high), totals in states.items():
            for state, part in (((low + 1, high), under), ((low, high), inside), ((low, high + 1), over)):
                if part and state[0] <= most_under and state[1] <= most_over:
                    following[state] = totals * part + following.get(state, 0)
        states = following
    return sum(states.values(), polynomial())
