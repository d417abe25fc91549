"""What AnyDice's built-in functions read of a pool, and explosions. None of it lists the pool's throws."""

from collections import Counter
from collections.abc import Mapping, Sequence

from diceatlas.budget import expect, foresee
from diceatlas.engine.anydice.algebra import Algebra
from diceatlas.engine.anydice.rounding import ROUNDED_BITS, rounded
from diceatlas.engine.anydice.throws import Pool, Reading, faces_of, grouped_throws
from diceatlas.engine.anydice.values import Dice
from diceatlas.language.anydice.errors import RunError
from diceatlas.language.limits import MAX_SEQUENCE
from diceatlas.maths import costs, ranks
from diceatlas.maths.costs import Size
from diceatlas.maths.distribution import Distribution


def pool_of(algebra: Algebra, dice: Dice) -> tuple[Pool, float]:
    """Some dice as a pool to be read die by die, and the error in the chances of its throws."""
    die = algebra.counted(dice.one)
    if dice.size > 1 and (short := rounded(die)) is not die:
        length, bits = len(die.odds) * dice.size, dice.size * die.odds.total.bit_length()
        work = length * dice.size * costs.multiplication(bits, bits) + costs.gcd(bits, bits)
        die = die if not die.error and algebra.allowance.covers(Size(0, length, length, bits), work) else short
    if (bits := dice.size * die.odds.total.bit_length()) > 100_000:
        foresee(costs.seconds(len(die.odds) * costs.multiplication(bits, bits)))
    return Pool(die.odds, dice.size), dice.size * die.error


def counted_in(algebra: Algebra, scores: Mapping[int, int], dice: Dice) -> Dice:
    """The sum of the scores of the faces that a pool shows."""
    return algebra.pool(dice.size, algebra.mapped(dice.one, lambda face: scores.get(face, 0))).summed


def kept(algebra: Algebra, dice: Dice, first: int, stop: int) -> Dice:
    """The total of the dice from rank `first` up to `stop`, where the highest has rank 0."""
    first, stop = max(first, 0), min(stop, dice.size)
    if stop <= first or stop - first == dice.size:
        return dice.summed if stop > first else Dice(1, ())
    (die, size), error = pool_of(algebra, dice)
    if size * len(die) > 1000:
        dense = Size(0, min(die.highest - die.lowest, 10**9), len(die), die.total.bit_length())
        foresee(costs.seconds(costs.kept(dense, size, first, stop)))
    return algebra.die(ranks.kept_total(list(die)[::-1], size, first, stop), error)


def at_ranks(algebra: Algebra, dice: Dice, chosen: Sequence[int]) -> Dice:
    """The total of the dice at these ranks. A rank counts as often as it is given."""
    inside = sorted(rank for rank in chosen if 0 <= rank < dice.size)
    if not inside:
        return Dice(1, ())
    if inside == list(range(inside[0], inside[-1] + 1)):
        return kept(algebra, dice, inside[0], inside[-1] + 1)
    return weighted_total(algebra, [dice], Counter(inside))


def weighted_total(algebra: Algebra, mixed: Sequence[Dice], weights: Mapping[int, int]) -> Dice:
    """The total of several pools' dice, sorted together, with each times the weight of its rank."""
    pools, errors = zip(*(pool_of(algebra, dice) for dice in mixed), strict=True)
    size = sum(pool.size for pool in pools)
    reading = Reading(tuple(faces_of(pools)), tuple(weights.get(rank, 0) for rank in range(size)))
    counts: Counter[int] = Counter()
    for throws, ways in zip(*grouped_throws(pools, [reading], highest_first=True), strict=True):
        together = sorted((face for throw in throws for face in throw), reverse=True)
        counts[sum(face * weights.get(rank, 0) for rank, face in enumerate(together))] += ways
    return algebra.die(Distribution.from_counts(counts), sum(errors))


def exploded(algebra: Algebra, dice: Dice, depth: int) -> Dice:
    """The total of some dice, thrown again and added on their highest total, up to `depth` more times."""
    die = algebra.counted(dice)
    if (length := len(die.odds) * (depth + 1)) > MAX_SEQUENCE:
        raise RunError(f"This explosion has over {MAX_SEQUENCE:,} outcomes, which is the limit. Set a lower depth.")
    bits = (depth + 1) * die.odds.total.bit_length()
    is_exact = not die.error and algebra.allowance.covers(Size(0, length, length, bits), length * bits / 10)
    die = die if is_exact else rounded(die)
    odds, counts = die.odds, Counter[int]()
    # The ways of getting this far, times those of the throws that are not made after it.
    reach = odds.total**depth if is_exact else 1 << 2 * ROUNDED_BITS
    for explosions in range(depth + 1):
        expect(len(odds) * 3e-7)
        for face, ways in odds if explosions == depth else odds.rows(0, -1):
            counts[explosions * odds.highest + face] += reach * ways
        reach = reach * odds.ways[-1] // odds.total or 1
    error = 0 if is_exact else (depth + 1) * die.error + (depth + 1) ** 2 * 2.0**-ROUNDED_BITS
    return algebra.die(Distribution.from_counts(counts), error)
