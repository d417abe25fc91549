"""Sums of dice, and arithmetic between independent rolls."""

import operator
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import gcd, inf, log2, prod

from diceatlas.budget import check, expect, foresee
from diceatlas.maths import costs
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.polynomials import (
    MOST_PACKED_BITS,
    from_polynomial,
    slot_bytes,
    to_packed,
    to_polynomial,
    unpacked,
)

# Below this, even choosing a route costs more than visiting every pair.
_FEW_PAIRS = 300
# A die's faces times the bits of a count. Past this, shifting and adding is slower than a list of counts.
_MOST_BITS_A_PACKED_STEP = 8000
_PAIRS_BETWEEN_CHECKS = 2000
_BYTES_A_PRODUCT = 160e6
_BYTES_TO_REGROW_AND_SORT = 70


def mirror(first_half: Sequence[int], length: int) -> list[int]:
    """A symmetric run from its first half, the middle included."""
    return [*first_half, *reversed(first_half[: length // 2])]


def lowest_sums(dice: int, sides: int, length: int) -> list[int]:
    """Ways of the `length` lowest totals of plain dice.

    Differentiating ((1 - x^s) / (1 - x))^n ties each count to three earlier ones, so a roll
    costs one step an outcome and needs no other roll.
    """
    expect(length * (300 + dice * log2(sides) / 3) / 1e9, length * (44 + dice * log2(sides) / 8))
    ways = [0] * sides + [1]
    last = 1
    full = dice * sides
    for above in range(1, length):
        last = (
            (above + dice - 1) * last
            + (above - sides - full) * ways[above]
            + (full - dice + sides + 1 - above) * ways[above - 1]
        ) // above
        ways.append(last)
    return ways[sides:]


def dice_sum(dice: int, sides: int, lowest_face: int = 1) -> Distribution:
    """The total of dice with consecutive faces: half is counted, half mirrored."""
    length = dice * (sides - 1) + 1
    if dice == 1:
        return Distribution(range(lowest_face, lowest_face + sides), [1] * sides, sides)
    half = lowest_sums(dice, sides, (length + 1) // 2)
    return Distribution.from_run(dice * lowest_face, mirror(half, length), sides**dice)


def binomial(dice: int, hits: int, misses: int) -> list[int]:
    """Ways that exactly 0, 1, ... `dice` dice hit, when `hits` faces hit and `misses` do not."""
    if (bits := dice * (hits + misses).bit_length()) > 100_000:
        expect(costs.seconds(dice * costs.multiplication(bits, bits / dice)), dice * bits / 7.5)
    if not misses:
        return [0] * dice + [hits**dice]
    ways = [misses**dice]
    for count in range(dice):
        ways.append(ways[-1] * ((dice - count) * hits) // ((count + 1) * misses))
    return ways


def spacing(*rolls: Distribution) -> int:
    """The largest step on which the outcomes of each roll lie."""
    return gcd(*(outcome - roll.lowest for roll in rolls for outcome in roll.outcomes)) or 1


def repeated(die: Distribution, dice: int) -> Distribution:
    """The total of `dice` throws of any die."""
    if dice == 1:
        return die
    total, lowest, step = die.total**dice, die.lowest * dice, spacing(die)
    if len(die) == 1:
        return Distribution((lowest,), (die.ways[0] ** dice,), total)
    if len(die) == 2:
        return Distribution.from_run(lowest, binomial(dice, die.ways[1], die.ways[0]), total, step)
    if not die.has_gaps and die.total == len(die):
        return dice_sum(dice, len(die), die.lowest)
    size = costs.Size.of(die)
    length, bits = dice * size.span // step, dice * size.bits
    if length * bits <= MOST_PACKED_BITS and not costs.is_sparse(size.count, size.span // step, dice):
        return _packed_sum([(die, dice)], step)
    is_dense = not costs.is_sparse(size.count, size.span // step, dice)
    if is_dense and costs.dense_power(size, dice, step) <= costs.sparse_power(size, dice):
        if costs.dense_bytes(length, bits) > _BYTES_A_PRODUCT:
            return add(repeated(die, dice // 2), repeated(die, dice - dice // 2))
        expect(costs.seconds(costs.dense_power(size, dice, step)), costs.dense_bytes(length, bits))
        return from_polynomial(to_polynomial(die, die.lowest, step) ** dice, lowest, total, step)
    result = die
    for _ in range(dice - 1):
        result = add(result, die)
    return result


def rolled_number_of(die: Distribution, numbers: Mapping[int, int]) -> Distribution | None:
    """The total of some throws of a die, given the ways of each number of throws. None if it is too long to pack.

    It is a polynomial of the die's, which Horner's rule gives without counting each number of throws apart.
    """
    most, scale = max(numbers), 1
    low, high = min(die.lowest, 0), max(die.highest, 0)
    bits = most * log2(die.total) + sum(numbers.values()).bit_length()
    if len(die) * bits > _MOST_BITS_A_PACKED_STEP or most * (high - low) * bits > 4 * MOST_PACKED_BITS:
        return None
    total = sum(numbers.values()) * die.total**most
    width, packed = slot_bytes(total), 0
    shifts = [(8 * width * (face - low), ways) for face, ways in die]
    for throws in range(most, -1, -1):
        # Slots count up from the least that the dice so far can come to.
        start = numbers.get(throws, 0) * scale << 8 * width * -low * (most - throws)
        packed = sum((packed << shift if ways == 1 else packed * ways << shift for shift, ways in shifts), start)
        scale *= die.total
        check()
    return Distribution.from_run(low * most, unpacked(packed, width), total)


def add(left: Distribution, right: Distribution, limit: int | None = None) -> Distribution:
    """The total of two independent rolls. Totals from `limit` up may be left out."""
    if limit is not None:
        left, right = left.below(limit - right.lowest), right.below(limit - left.lowest)
    if not left or not right:
        return Distribution((), (), left.total * right.total)
    if len(left) * len(right) > _FEW_PAIRS:
        step, sizes = spacing(left, right), (costs.Size.of(left), costs.Size.of(right))
        if costs.dense_sum(*sizes, step) < costs.pairwise(*sizes):
            return _dense_sum(left, right, step, limit)
    short, long = sorted((left, right), key=len)
    return _pairs(short, long, operator.add, None if limit is None else lambda x: limit - x)


def _packed_sum(rolls: Sequence[tuple[Distribution, int]], step: int) -> Distribution:
    """The total of so many throws of each roll, as a product of packed polynomials."""
    # By the ways and not the totals: those of an exploding die's series add up to more than its total.
    width = slot_bytes(prod(sum(roll.ways) ** throws for roll, throws in rolls))
    product = prod(to_packed(roll, step, width) ** throws for roll, throws in rolls)
    lowest = sum(roll.lowest * throws for roll, throws in rolls)
    total = prod(roll.total**throws for roll, throws in rolls)
    return Distribution.from_run(lowest, unpacked(product, width), total, step)


def _dense_sum(left: Distribution, right: Distribution, step: int, limit: int | None) -> Distribution:
    """The total, as a product of polynomials. Long ones go in slices, so that no step takes much memory or time."""
    sizes, total = (costs.Size.of(left), costs.Size.of(right)), left.total * right.total
    lowest, bits = left.lowest + right.lowest, log2(total)
    top = left.highest + right.highest if limit is None else min(left.highest + right.highest, limit - 1)
    length = (top - lowest) // step + 1
    if (sizes[0].span + sizes[1].span) // step * bits <= MOST_PACKED_BITS:
        return _packed_sum([(left, 1), (right, 1)], step).below(top + 1)
    foresee(costs.seconds(costs.dense_sum(*sizes, step)))
    expect(0, length * (44 + bits / 7.5) + min(costs.dense_bytes(length, bits), _BYTES_A_PRODUCT))
    width = step * max(int(_BYTES_A_PRODUCT / costs.dense_bytes(2, bits)), 1)
    ways = [0] * length
    for left_slice in _slices(left, width):
        factor = to_polynomial(left_slice, left_slice.lowest, step)
        for right_slice in _slices(right, width):
            start = (left_slice.lowest + right_slice.lowest - lowest) // step
            if start < length:
                product = factor.mul_low(to_polynomial(right_slice, right_slice.lowest, step), length - start).coeffs()
                stop = start + len(product)
                ways[start:stop] = map(operator.add, ways[start:stop], map(int, product))
                check()
    return Distribution.from_run(lowest, ways, total, step)


def _slices(roll: Distribution, width: int) -> Iterator[Distribution]:
    start = 0
    while start < len(roll):
        stop = bisect_left(roll.outcomes, roll.outcomes[start] + width)
        yield roll.rows(start, stop)
        start = stop


def _pairs(
    left: Distribution,
    right: Distribution,
    operation: Callable[[int, int], int],
    bound: Callable[[int], float] | None = None,
) -> Distribution:
    """An operation on each outcome on the left, with those on the right that lie below its `bound`."""
    stops = [bisect_left(right.outcomes, bound(x)) if bound else len(right) for x in left.outcomes]
    if (pairs := sum(stops)) > _FEW_PAIRS:
        foresee(costs.seconds(costs.pairwise(costs.Size.of(left), costs.Size.of(right), pairs)))
    merged: defaultdict[int, int] = defaultdict(int)
    for (x, x_ways), stop in zip(left, stops, strict=True):
        for start in range(0, stop, _PAIRS_BETWEEN_CHECKS):
            end = min(start + _PAIRS_BETWEEN_CHECKS, stop)
            for y, y_ways in zip(right.outcomes[start:end], right.ways[start:end], strict=True):
                merged[operation(x, y)] += x_ways * y_ways
            expect(0, _BYTES_TO_REGROW_AND_SORT * len(merged))
    return Distribution.from_counts(merged, left.total * right.total)


def combine(left: Distribution, right: Distribution, operation: Callable[[int, int], int]) -> Distribution:
    """Any operation on two independent rolls."""
    return (
        _pairs(right, left, lambda y, x: operation(x, y)) if len(right) < len(left) else _pairs(left, right, operation)
    )


def multiply(left: Distribution, right: Distribution, limit: int | None = None) -> Distribution:
    """The product of two independent rolls. Products from `limit` up may be left out."""
    short, long = sorted((left, right), key=len)
    if limit is None or min(left.lowest, right.lowest) < 0:
        return _pairs(short, long, operator.mul)
    return _pairs(short, long, operator.mul, lambda x: -(-limit // x) if x else inf)


def gather(counts: Iterable[tuple[int, int]], total: int | None = None) -> Distribution:
    """Add up the ways of equal outcomes."""
    merged: defaultdict[int, int] = defaultdict(int)
    for index, (outcome, ways) in enumerate(counts):
        merged[outcome] += ways
        if not index % _PAIRS_BETWEEN_CHECKS:
            check()
    return Distribution.from_counts(merged, total)


def divide_toward_zero(dividend: int, divisor: int) -> int:
    quotient = abs(dividend) // abs(divisor)
    return quotient if (dividend < 0) == (divisor < 0) else -quotient


def contest(first: Distribution, second: Distribution) -> tuple[int, int, int]:
    """Ways that the listed rows of `first` beat, tie and lose to those of `second`."""
    win = tie = beaten = index = 0
    for outcome, ways in first:
        while index < len(second) and second.outcomes[index] < outcome:
            beaten += second.ways[index]
            index += 1
        win += ways * beaten
        if index < len(second) and second.outcomes[index] == outcome:
            tie += ways * second.ways[index]
    return win, tie, sum(first.ways) * sum(second.ways) - win - tie
