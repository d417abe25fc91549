"""What each counter will cost, roughly: enough to choose between routes, and to refuse what is plainly too big.

Work is in nanoseconds. The constants were fitted to timings of each counter on the machine in docs/performance.md,
where `make bench` sets them against the clock. What they miss, `diceatlas.budget` meters as the work runs.
"""

from dataclasses import dataclass
from math import comb, log, log2
from typing import Self

from diceatlas.maths.distribution import Distribution

_FLINT_CALL = 1500
# A term of a sparse polynomial costs as much as this many places of a dense one.
_SPARSE_TERM = 40
_LONGEST_DENSE = 2_000_000


def seconds(work: float) -> float:
    return work / 1e9


def is_sparse(faces: int, span: int, kept: int) -> bool:
    """Whether the totals of `kept` values lie so far apart that listing them beats a run over their span."""
    length = kept * span
    return span > _SPARSE_TERM * faces and (_SPARSE_TERM * multisets(faces, kept) < length or length > _LONGEST_DENSE)


def dense_bytes(length: float, bits: float) -> float:
    """The peak memory while FLINT makes a product of this size and it is read back."""
    return length * (64 + bits)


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
    """The work of multiplying two integers."""
    short, long = sorted((left_bits / 30 + 1, right_bits / 30 + 1))
    return 40 + 1.2 * long * (short if short < 70 else 70 * float((short / 70) ** 0.6))


def gcd(left_bits: float, right_bits: float) -> float:
    """The work of finding the greatest common divisor of two integers."""
    return left_bits * right_bits / 400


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
    """The work of combining two distributions pair by pair."""
    each = 220 + multiplication(left.bits, right.bits) + (left.bits + right.bits) / 15
    return (left.count * right.count if pairs is None else pairs) * each


def capped_product(left: Size, right: Size, cap: int | None) -> float:
    """The work of multiplying two rolls up to a cap. Without one, the sizes are too loose to go by."""
    if cap is None or cap <= 0:
        return 0
    return pairwise(left, right, min(left.count * right.count, int(cap * (log(cap) + 1))))


def dense_sum(left: Size, right: Size, step: int = 1) -> float:
    """The work of adding two rolls as polynomials."""
    length, bits = (left.span + right.span) / step, left.bits + right.bits
    return 100_000 + _polynomial_product(length, bits) + _conversion(length, bits)


def addition(left: Size, right: Size) -> float:
    """The work of `sums.add`."""
    return min(pairwise(left, right), dense_sum(left, right)) + 80 * (left.count + right.count)


def dense_power(die: Size, dice: int, step: int) -> float:
    length, bits = dice * die.span / step, dice * die.bits
    return 2 * _polynomial_product(length, bits) + _conversion(length, bits)


def sparse_power(die: Size, dice: int) -> float:
    """The most work that adding so many dice one at a time can be. It is less where totals coincide."""
    totals = min(multisets(die.count, dice), dice * die.span)
    return dice * pairwise(Size(0, 0, totals, dice * die.bits), die) / 2


def power(die: Size, dice: int, step: int = 1, *, plain: bool = False) -> float:
    """The work of `sums.repeated`."""
    if dice == 1 or die.count <= 2 or plain:
        return 400 * die.count + dice * die.count * (200 + dice * die.bits / 5)
    if is_sparse(die.count, die.span // step, dice):
        return 100 * (dice * die.count) ** 2
    return 400 * die.count + min(dense_power(die, dice, step), sparse_power(die, dice))


def kept(die: Size, dice: int, first: int, stop: int, limit: int | None = None) -> float:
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
    if is_sparse(die.count, die.span, keep):
        # How many of the totals coincide is not known, so this is the least that it can be.
        return setup + 100 * (keep * faces) ** 2
    if first:
        steps = faces * ((first + keep) ** 2 - first**2 / 2) / 2
        return setup + 3 * steps * _polynomial_sum(length / 4, bits / 2) + _conversion(length, bits)
    typical = length * (die.count - 1) / (2 * die.count + 4)
    if limit is not None:
        typical = min(typical, max(limit - keep * die.low, 1))
        faces = min(faces, max(limit // keep - die.low, 1)) if from_top else faces
    each = keep * (_polynomial_product(typical, bits) + 3 * _FLINT_CALL) + 3 * _polynomial_sum(length, bits)
    return setup + faces * each + _conversion(length, bits)


def group_by_bounds(members: list[Size], first: int, stop: int) -> float:
    """The work of keeping several of a group by conditioning on the ends of what is kept."""
    size, bits = len(members), sum(member.bits for member in members)
    values = _values_in(members)
    near, far = sorted((first, size - stop))
    ranges = 2 * values * (values if near else 1)
    products = 2 * (near + 1) * (far + 1) * _polynomial_product(size * values / (6 if near else 4), bits / 2)
    return ranges * size * (products + 6 * _polynomial_sum(values / 2, bits / size))


def group_by_placing(members: list[Size], keep: int) -> float:
    """The work of keeping several of a group by giving its members their values in turn."""
    size, values = len(members), _values_in(members)
    return values * size * 2.0 ** min(size, 60) * _polynomial_sum(keep * values / 2, sum(one.bits for one in members))


def _values_in(members: list[Size]) -> int:
    span = max(member.high for member in members) - min(member.low for member in members) + 1
    return min(sum(member.count for member in members), span)


def series(exploding_faces: int, amounts: int, result: Size) -> float:
    """The work of `explosions.exploding_sum`, beyond the sum of the stopped dice."""
    recurrence = amounts * (600 + exploding_faces * (120 + result.bits / 12) + result.bits / 8)
    return recurrence + result.count * (500 + result.bits / 4)


def matches(dice: int, bits: float, kinds: int) -> float:
    """The work of `matches.largest_match`."""
    return kinds * (dice**3 / 9 + dice**2 * 3) * (130 + multiplication(dice / 2, bits / 2))


def listing(roll: Size) -> float:
    """The work of turning a distribution into digits, floats and summary figures, and printing them."""
    return roll.count * (4500 + 7 * roll.bits + 2 * multiplication(roll.bits, roll.bits) / 5)


def memory(roll: Size) -> float:
    """Further bytes held while a distribution is listed."""
    return roll.count * (260 + 0.5 * roll.bits)
