"""The floats of a distribution, made last, each from exact integers."""

import hashlib
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, compress
from math import fsum, inf, isqrt, log, log1p, log2
from operator import mul
from typing import TypeVar

from diceatlas.maths.digits import all_to_digits
from diceatlas.maths.distribution import Distribution

T = TypeVar("T")

_FULL_PRECISION_FROM = 1e-300


def surprisal(ways: int, total: int) -> float:
    """-log2(ways / total): accurate where the quotient underflows or is near 1, and infinite only for no ways."""
    probability = ways / total
    if probability > 0.5:
        return abs(log1p(-((total - ways) / total)) / log(2))
    if probability < _FULL_PRECISION_FROM:
        return log2(total) - log2(ways) if ways else inf
    return -log2(probability)


def _chances(counts: Sequence[int], total: int) -> tuple[list[float], list[float]]:
    probabilities = [ways / total for ways in counts]
    surprisals = [
        -log2(p) if _FULL_PRECISION_FROM < p <= 0.5 else surprisal(ways, total)
        for p, ways in zip(probabilities, counts, strict=True)
    ]
    return probabilities, surprisals


def _mean_surprisal(probabilities: Sequence[float], surprisals: Sequence[float]) -> float:
    # An impossible outcome adds nothing, though its surprisal is infinite.
    terms = list(compress(map(mul, probabilities, surprisals), probabilities))
    # fsum slows with the range of sizes, and terms this small cannot reach the last bit.
    negligible = max(terms) * 1e-30
    return fsum([term for term in terms if term > negligible])


def entropy(roll: Distribution) -> float:
    return _mean_surprisal(*_chances(roll.ways, roll.total))


def equivalent_die(entropy_bits: float) -> float:
    """Sides of the fair die that is as unpredictable; whole where the roll is itself a fair die."""
    sides = 2.0**entropy_bits
    return float(round(sides)) if log2(round(sides)) == entropy_bits else sides


def at_most_column(roll: Distribution) -> list[float]:
    total, through = roll.total, list(accumulate(roll.ways))
    # Past this point the quotient rounds to 1, and long divisions are the dearest step of a row.
    short_of_one = bisect_left(through, total - (total >> 55))
    return [ways / total for ways in through[:short_of_one]] + [1.0] * (len(roll) - short_of_one)


def at_least_column(roll: Distribution) -> list[float]:
    total = roll.total
    return [(total - below) / total for below in accumulate(roll.ways[:-1], initial=0)]


@dataclass(frozen=True, slots=True)
class Columns:
    """The common columns of an outcome table, for one roll."""

    outcome: Sequence[int]
    ways: list[str]
    probability: list[float]
    at_least: list[float]
    at_most: list[float]
    surprisal_bits: list[float]

    def in_order(self) -> list[Sequence[object]]:
        return [getattr(self, name) for name in COLUMN_NAMES]

    @property
    def entropy_bits(self) -> float:
        return _mean_surprisal(self.probability, self.surprisal_bits)


COLUMN_NAMES = ("outcome", "ways", "probability", "at_least", "at_most", "surprisal_bits")


def columns(roll: Distribution) -> Columns:
    """A roll's columns. For a symmetric one, half are worked out and half mirrored."""
    if roll.is_symmetric and not roll.tail:
        return _mirrored_columns(roll)
    return unmirrored_columns(roll)


def unmirrored_columns(roll: Distribution) -> Columns:
    probabilities, surprisals = _chances(roll.ways, roll.total)
    digits = all_to_digits(roll.ways, roll.total)
    return Columns(roll.outcomes, digits, probabilities, at_least_column(roll), at_most_column(roll), surprisals)


def _mirrored_columns(roll: Distribution) -> Columns:
    def unfold(half: list[T]) -> list[T]:
        return half + half[: len(roll) // 2][::-1]

    half = roll.ways[: (len(roll) + 1) // 2]
    probabilities, surprisals = _chances(half, roll.total)
    digits, at_most = unfold(all_to_digits(half, roll.total)), at_most_column(roll)
    return Columns(roll.outcomes, digits, unfold(probabilities), at_most[::-1], at_most, unfold(surprisals))


@dataclass(frozen=True, slots=True)
class Moments:
    """A distribution's mean, standard deviation and skewness."""

    mean: Fraction
    stdev: float
    skewness: float | None


def _root(top: int, bottom: int) -> float:
    """sqrt(top / bottom), even where the quotient is beyond a float."""
    shift = 80 + max(bottom.bit_length() - top.bit_length(), 0)
    return isqrt((top << 2 * shift) // bottom) / (1 << shift)


def mean_and_stdev(roll: Distribution) -> tuple[Fraction, float]:
    """Those of `moments`, without the third power that the skewness needs."""
    weighted, mass = list(map(mul, roll.ways, roll.outcomes)), sum(roll.ways)
    first, second = sum(weighted), sum(map(mul, weighted, roll.outcomes))
    return Fraction(first, mass), _root(second * mass - first**2, mass**2)


def moments(roll: Distribution) -> Moments:
    """Mean, spread and skewness of the listed rows."""
    mass = roll.total - roll.tail
    if roll.is_symmetric:
        ends = roll.lowest + roll.highest
        squares = [(ends - 2 * outcome) ** 2 for outcome in roll.outcomes[: len(roll) // 2]]
        stdev = _root(sum(map(mul, squares, roll.ways)), 2 * mass)
        return Moments(Fraction(ends, 2), stdev, 0.0 if len(roll) > 1 else None)
    weighted, sums = list(roll.ways), []
    for _ in range(3):
        weighted = list(map(mul, weighted, roll.outcomes))
        sums.append(sum(weighted))
    first, second, third = sums
    spread = second * mass - first**2
    lean = (third * mass - 3 * first * second) * mass + 2 * first**3
    try:
        skewness = _root(lean**2, spread**3) * (-1 if lean < 0 else 1)
    except OverflowError:
        skewness = None
    return Moments(Fraction(first, mass), _root(spread, mass**2), skewness)


def median(roll: Distribution, doubt: int = 0) -> int:
    """The lowest outcome with at least half the ways at or below it, give or take `doubt` ways."""
    if roll.is_symmetric and not roll.tail:
        return roll.outcomes[(len(roll) - 1) // 2]
    return roll.outcomes[bisect_left(list(accumulate(roll.ways)), (roll.total + 1) // 2 - doubt)]


def mode(roll: Distribution, doubt: int = 0) -> int:
    """The lowest of the likeliest outcomes, give or take `doubt` ways."""
    most = max(roll.ways)
    if not doubt:
        return roll.outcomes[roll.ways.index(most)]
    return next(outcome for outcome, ways in roll if ways + doubt >= most)


def is_nearly_symmetric(roll: Distribution, mean: Fraction) -> bool:
    """Whether the tail could account for every difference between the two sides."""
    ends = round(2 * mean)
    return all(abs(roll.ways_exactly(ends - outcome) - ways) <= roll.tail for outcome, ways in roll)


def shape(roll: Distribution, digits: Sequence[str]) -> str:
    """A hash that two rolls share when they differ by an added constant. `digits` spell `roll.ways`."""
    reduced = roll.reduced()
    if reduced is not roll:
        digits = all_to_digits(reduced.ways, reduced.total)
    offsets = ",".join(str(outcome - roll.lowest) for outcome in roll.outcomes) if roll.has_gaps else ""
    return hashlib.sha256(f"{offsets};{','.join(digits)}".encode()).hexdigest()[:20]
