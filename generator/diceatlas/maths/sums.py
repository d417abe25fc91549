"""Sums of dice, and arithmetic between independent rolls."""

import operator
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from math import gcd

from diceatlas.maths import costs
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.polynomials import from_polynomial, to_polynomial


def mirror(first_half: Sequence[int], length: int) -> list[int]:
    """A symmetric run from its first half, the middle included."""
    return [*first_half, *reversed(first_half[: length // 2])]


def lowest_sums(dice: int, sides: int, length: int) -> list[int]:
    """Ways of the `length` lowest totals of plain dice.

    Differentiating ((1 - x^s) / (1 - x))^n ties each count to three earlier ones, so a roll
    costs one step an outcome and needs no other roll.
    """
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
    half = lowest_sums(dice, sides, (length + 1) // 2)
    return Distribution.from_run(dice * lowest_face, mirror(half, length), sides**dice)


def binomial(dice: int, hits: int, misses: int) -> list[int]:
    """Ways that exactly 0, 1, ... `dice` dice hit, when `hits` faces hit and `misses` do not."""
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
    if costs.dense_power(size, dice, step) <= costs.sparse_power(size, dice):
        return from_polynomial(to_polynomial(die, die.lowest, step) ** dice, lowest, total, step)
    result = die
    for _ in range(dice - 1):
        result = combine(result, die, operator.add)
    return result


def add(left: Distribution, right: Distribution) -> Distribution:
    step = spacing(left, right)
    sizes = costs.Size.of(left), costs.Size.of(right)
    if costs.pairwise(*sizes) <= costs.dense_sum(*sizes, step):
        return combine(left, right, operator.add)
    product = to_polynomial(left, left.lowest, step) * to_polynomial(right, right.lowest, step)
    return from_polynomial(product, left.lowest + right.lowest, left.total * right.total, step)


def combine(left: Distribution, right: Distribution, operation: Callable[[int, int], int]) -> Distribution:
    pairs = ((operation(x, y), x_ways * y_ways) for y, y_ways in right for x, x_ways in left)
    return gather(pairs, left.total * right.total)


def multiply_capped(left: Distribution, right: Distribution, horizon: int) -> Distribution:
    """The product, capped at `horizon`, without visiting the pairs that reach it."""

    def partners(x: int) -> Distribution:
        return right.rows(0, bisect_left(right.outcomes, -(-horizon // x))) if x > 0 else right

    pairs = ((x * y, x_ways * y_ways) for x, x_ways in left for y, y_ways in partners(x))
    return gather(pairs, left.total * right.total).capped(horizon)


def gather(counts: Iterable[tuple[int, int]], total: int | None = None) -> Distribution:
    """Add up the ways of equal outcomes."""
    merged: defaultdict[int, int] = defaultdict(int)
    for outcome, ways in counts:
        merged[outcome] += ways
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
