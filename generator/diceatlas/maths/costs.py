"""What each counter will cost, known before it runs.

Work is in steps of about a nanosecond on the machine in docs/performance.md. `make bench` sets these
estimates against the clock.
"""

from dataclasses import dataclass
from math import comb, log2
from typing import Self

from diceatlas.maths.distribution import Distribution

_FLINT_CALL = 1500


@dataclass(frozen=True, slots=True)
class Size:
    """Upper bounds on a distribution: its ends, its number of outcomes and the bits of its total."""

    low: int
    high: int
    count: int
    bits: float

    @classmethod
    def of(cls, roll: Distribution) -> Self:
        return cls(roll.lowest, roll.highest, len(roll), log2(roll.total))

    @classmethod
    def between(cls, low: int, high: int, count: int, bits: float) -> Self:
        return cls(low, high, max(min(count, high - low + 1), 1), bits)

    @property
    def span(self) -> int:
        return self.high - self.low + 1


def multiplication(left_bits: float, right_bits: float) -> float:
    short, long = sorted((left_bits / 30 + 1, right_bits / 30 + 1))
    return 40 + 1.2 * long * (short if short < 70 else 70 * float((short / 70) ** 0.6))


def _polynomial_product(length: float, bits: float) -> float:
    size = length * (bits + 24)
    return _FLINT_CALL + size * max(log2(size + 1) - 10, 3) / 12


def _polynomial_sum(length: float, bits: float) -> float:
    return _FLINT_CALL + length * (8 if bits < 62 else 40 + bits / 25)


def _conversion(length: float, bits: float) -> float:
    return length * (500 + 1.5 * bits)


def multisets(faces: int, dice: int) -> int:
    """How many different totals there can be at most. Past any budget, the exact figure is of no use."""
    return comb(faces + dice - 1, dice) if min(faces - 1, dice) < 30 else 2**60


def pairwise(left: Size, right: Size, pairs: int | None = None) -> float:
    each = 220 + multiplication(left.bits, right.bits) + (left.bits + right.bits) / 15
    return (left.count * right.count if pairs is None else pairs) * each


def dense_sum(left: Size, right: Size, step: int = 1) -> float:
    length, bits = (left.span + right.span) / step, left.bits + right.bits
    return 100_000 + _polynomial_product(length, bits) + _conversion(length, bits)


def addition(left: Size, right: Size) -> float:
    return min(pairwise(left, right), dense_sum(left, right)) + 80 * (left.count + right.count)


def dense_power(die: Size, dice: int, step: int) -> float:
    length, bits = dice * die.span / step, dice * die.bits
    return 2 * _polynomial_product(length, bits) + _conversion(length, bits)


def sparse_power(die: Size, dice: int) -> float:
    totals = min(multisets(die.count, dice), dice * die.span)
    return dice * pairwise(Size(0, 0, totals, dice * die.bits), die) / 2


def power(die: Size, dice: int, step: int = 1, *, plain: bool = False) -> float:
    if dice == 1 or die.count <= 2 or plain:
        return 400 * die.count + dice * die.count * (200 + dice * die.bits / 5)
    return 400 * die.count + min(dense_power(die, dice, step), sparse_power(die, dice))


def kept(die: Size, dice: int, first: int, stop: int, horizon: int | None = None) -> float:
    """The work of `ranks.kept_total`."""
    first, stop = max(first, 0), min(stop, dice)
    keep, bits, from_top = stop - first, dice * die.bits, first <= dice - stop
    if keep <= 0 or die.count == 1:
        return 5000 + 50 * die.count + multiplication(bits, bits)
    if keep == dice:
        return power(die, dice)
    first = min(first, dice - stop)
    setup = die.count * (1500 + multiplication(bits / 2, bits / 2))
    if keep == 1:
        return setup + die.count * (first + 1) * (150 + 3 * multiplication(bits / 2, die.bits + first / 3))
    length, faces = keep * die.span, die.count
    if first:
        steps = faces * ((first + keep) ** 2 - first**2 / 2) / 2
        return setup + 3 * steps * _polynomial_sum(length / 4, bits / 2) + _conversion(length, bits)
    typical = length * (die.count - 1) / (2 * die.count + 4)
    if horizon is not None:
        typical = min(typical, max(horizon - keep * die.low, 1))
        faces = min(faces, max(horizon // keep - die.low, 1)) if from_top else faces
    each = keep * (_polynomial_product(typical, bits) + 3 * _FLINT_CALL) + 3 * _polynomial_sum(length, bits)
    return setup + faces * each + _conversion(length, bits)


def group(members: list[Size], first: int, stop: int) -> float:
    """The work of `groups.kept_of_group` when some member is dropped."""
    size, keep, bits = len(members), stop - first, sum(member.bits for member in members)
    span = max(member.high for member in members) - min(member.low for member in members) + 1
    values = min(sum(member.count for member in members), span)
    near, far = sorted((first, size - stop))
    if keep == 1:
        return values * size * (1200 + 2 * (near + 1) * multiplication(bits / 2, bits / size))
    ranges = 2 * values * (values if near else 1)
    products = 2 * (near + 1) * (far + 1) * _polynomial_product(size * span / (6 if near else 4), bits / 2)
    return ranges * size * (products + 6 * _polynomial_sum(span / 2, bits / size))


def series(exploding_faces: int, length: int, bits: float) -> float:
    """The work of `explosions.exploding_sum`, beyond the sum of the stopped dice."""
    recurrence = length * (600 + exploding_faces * (120 + bits / 12) + bits / 8)
    return recurrence + 2 * _polynomial_product(length, bits) + _conversion(length, bits)


def matches(dice: int, bits: float, kinds: int) -> float:
    return kinds * (dice**3 / 9 + dice**2 * 3) * (130 + multiplication(dice / 2, bits / 2))


def listing(roll: Size) -> float:
    """The work of turning a distribution into digits, floats and summary figures, and printing them."""
    return roll.count * (4500 + 7 * roll.bits + 2 * multiplication(roll.bits, roll.bits) / 5)


def memory(roll: Size) -> float:
    """Bytes held while a distribution is listed."""
    return roll.count * (320 + 0.7 * roll.bits)
