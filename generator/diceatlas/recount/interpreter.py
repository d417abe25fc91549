"""Any roll, counted the slow way. Explosions are followed until less than about 2^-bits is left."""

from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from math import comb, prod

from diceatlas.budget import check
from diceatlas.language import normal_form
from diceatlas.language.normal_form import Group, Pick, Pool, Roll
from diceatlas.recount.counts import Counts, Recount, added, collect, every_pair, summed
from diceatlas.recount.dealing import kept_of_kinds, largest_set


def recount(roll: Roll, bits: int) -> Recount:
    match roll:
        case normal_form.Number(value):
            return Recount({value: 1}, 1)
        case Pool():
            return _pool(roll, roll.picks, bits)
        case Group(members, picks):
            return _group(members, picks, bits)
        case normal_form.Middle(die):
            return _pool(Pool(3, die), (Pick("dh", 1), Pick("dl", 1)), bits)
        case normal_form.Nth(rank, of):
            picks = (*of.picks, Pick("dh", rank - 1), Pick("kh", 1))
            return _pool(of, picks, bits) if isinstance(of, Pool) else _group(of.members, picks, bits)
        case normal_form.Extreme(name, members):
            return _group(members, (Pick("kh" if name == "max" else "kl", 1),), bits)
        case normal_form.LargestMatch(pool):
            faces = _die(pool)
            return Recount(largest_set(Counter(faces.values()), pool.dice), sum(faces.values()) ** pool.dice)
        case normal_form.Absolute(of):
            return _mapped(recount(of, bits), abs)
        case normal_form.Negation(of):
            return _mapped(recount(of, bits), int.__neg__)
        case normal_form.Arithmetic(first, steps):
            return reduce(lambda left, s: _step(left, s.sign, recount(s.operand, bits)), steps, recount(first, bits))


def _mapped(roll: Recount, function: Callable[[int], int]) -> Recount:
    return Recount(collect((function(x), ways) for x, ways in roll.counts.items()), roll.total)


def _step(left: Recount, sign: str, right: Recount) -> Recount:
    if sign in "+-":
        counts = added(left.counts, (right if sign == "+" else _mapped(right, int.__neg__)).counts)
    elif sign == "*":
        counts = every_pair(left.counts, right.counts, int.__mul__)
    else:
        counts = every_pair(left.counts, right.counts, lambda x, y: int(Fraction(x, y)))
    return Recount(counts, left.total * right.total)


def _group(members: Sequence[Roll], picks: tuple[Pick, ...], bits: int) -> Recount:
    kinds = [(recount(member, bits), count) for member, count in Counter(members).items()]
    first, stop = normal_form.kept_ranks(picks, len(members))
    counts = kept_of_kinds([(kind.counts, count) for kind, count in kinds], first, stop, int)
    return Recount(counts, prod(kind.total**count for kind, count in kinds))


def _die(pool: Pool) -> Counts:
    faces, reroll = Counter(pool.die.values), pool.reroll
    if not reroll:
        return faces
    standing = {face: ways for face, ways in faces.items() if not reroll.on.holds(face)}
    if not reroll.once:
        return standing
    again = faces.total() - sum(standing.values())
    return {face: standing.get(face, 0) * faces.total() + again * ways for face, ways in faces.items()}


def _pool(pool: Pool, picks: tuple[Pick, ...], bits: int) -> Recount:
    def score(face: int) -> int:
        return int(pool.count.holds(face)) if pool.count else face

    def read(*kinds: tuple[Counts, int]) -> Counts:
        if picks:
            return kept_of_kinds(kinds, *normal_form.kept_ranks(picks, sum(count for _, count in kinds)), score)
        return reduce(added, (summed(collect((score(f), w) for f, w in die.items()), n) for die, n in kinds))

    die = _die(pool)
    sides = sum(die.values())
    exploding = {face: ways for face, ways in die.items() if pool.explode and pool.explode.on.holds(face)}
    if not exploding:
        return Recount(read((die, pool.dice)), sides**pool.dice)
    stopping = {face: ways for face, ways in die.items() if face not in exploding}
    if pool.grows and picks:
        return _over_explosions(lambda k: read((stopping, pool.dice), (exploding, k)), pool.dice, sides, bits)
    if pool.grows or not (picks or pool.count):
        stopped = read((stopping, pool.dice))
        return _over_explosions(lambda k: added(stopped, read((exploding, k))), pool.dice, sides, bits)
    one = _over_explosions(lambda k: added(stopping, summed(exploding, k)), 1, sides, bits)
    return Recount(read((one.counts, pool.dice)), one.total**pool.dice)


def _over_explosions(with_explosions: Callable[[int], Counts], dice: int, sides: int, bits: int) -> Recount:
    """Add the throws with no explosion, with one, with two, until next to nothing is missing."""
    layers: list[tuple[Counts, int]] = []
    total, counted = sides ** (dice - 1), 0
    while (total - counted) << bits > total:
        check()
        count = len(layers)
        counts, orders = with_explosions(count), comb(dice + count - 1, count)
        layers.append((counts, orders))
        total, counted = total * sides, counted * sides + orders * sum(counts.values())
    scaled = ((counts, orders * sides**later) for later, (counts, orders) in enumerate(reversed(layers)))
    return Recount(collect((x, ways * scale) for counts, scale in scaled for x, ways in counts.items()), total)
