"""Dice that are rolled again on some faces.

A pool of n such dice always ends with n dice on faces that stop, plus k on faces that explode;
those can come in C(n + k - 1, k) orders.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from heapq import heappop, heappush
from math import comb, lgamma, log

from diceatlas.budget import check
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.ranks import RankedFaces, kept_total, weight
from diceatlas.maths.sums import add, gather, repeated


@dataclass(frozen=True)
class ExplodingDie:
    """A die's faces from best to worst: those above the exploding ones, those that explode, and those below."""

    above: RankedFaces
    exploding: RankedFaces
    below: RankedFaces

    @property
    def stopping(self) -> RankedFaces:
        return [*self.above, *self.below]


def explosions_within(dice: int, chance: float, bits: int) -> int:
    """A number of explosions that the pool exceeds less than once in 2^bits. Only ever sizes the work."""

    def enough(count: int) -> bool:
        ratio = chance * (dice + count) / (count + 1)
        if ratio >= 1:
            return False
        orders = lgamma(dice + count) - lgamma(count + 1) - lgamma(dice)
        term = orders + count * log(chance) + dice * log(1 - chance)
        return term + log(ratio / (1 - ratio)) < -bits * log(2)

    limit = 1
    while limit < 2**50 and not enough(limit):
        limit *= 2
    return bisect_left(range(limit), True, key=enough)


def exploding_sum(die: ExplodingDie, dice: int, limit: int) -> Distribution:
    """The true ways of every total score below `limit`, with no limit on explosions."""
    stopped = repeated(gather(die.stopping), dice)
    # An exploding face that scores nothing is merely a reroll.
    scoring = list(gather(face for face in die.exploding if face[0]))
    if not scoring:
        return stopped
    faces = weight(die.stopping) + weight(scoring)
    room = max(limit - stopped.lowest, 1)
    most = (room - 1) // scoring[0][0]
    # The series of (1 - E(x) / faces)^-dice, by the recurrence that its derivative gives, at the amounts that can be.
    added, coming = {0: faces**most}, [score for score, _ in scoring if score < room]
    queued = set(coming)
    while coming:
        amount = heappop(coming)
        terms = (ways * (amount + (dice - 1) * score) * added.get(amount - score, 0) for score, ways in scoring)
        added[amount] = sum(terms) // (faces * amount)
        for score, _ in scoring:
            if (later := amount + score) < room and later not in queued:
                queued.add(later)
                heappush(coming, later)
        check()
    totals = add(stopped, Distribution(list(added), list(added.values()), faces**most), stopped.lowest + room)
    return Distribution(totals.outcomes, totals.ways, faces ** (dice + most))


def _splits(die: ExplodingDie, dice: int) -> Iterator[tuple[int, int]]:
    """How many stopped dice can outrank the exploding ones, with the ways to choose them."""
    for count in range(0 if die.below else dice, (dice if die.above else 0) + 1):
        yield count, comb(dice, count)


def best_of_growing_pool(die: ExplodingDie, dice: int, first: int, stop: int) -> Distribution:
    """The exact total of ranks counted from the top. Explosions beyond `stop` on one face change nothing."""
    parts = []
    for high, choices in _splits(die, dice):
        top = kept_total(die.above, high, first, stop)
        for exploded, middle in _best_exploded(die, dice, first - high, max(stop - high, 0)).items():
            ahead = high + exploded
            bottom = kept_total(die.below, dice - high, first - ahead, stop - ahead)
            parts += [(score, ways * choices) for score, ways in add(add(top, middle), bottom)]
    return gather(parts).reduced()


def _best_exploded(die: ExplodingDie, dice: int, first: int, stop: int) -> dict[int, Distribution]:
    """The kept score among the exploded dice, by their number; `stop` stands for that many or more."""
    states = {0: Distribution.certain(0)}
    seen = weight(die.stopping)
    for score, ways in die.exploding:
        # Seen from this face, worse exploding faces are rerolls and better ones are further stops.
        scale = (seen + ways) ** (2 * dice)
        following: dict[int, list[tuple[int, int]]] = {}
        for before, totals in states.items():
            left = scale
            for after in range(before, stop + 1):
                new, stops = after - before, dice + before
                share = left
                if after < stop:
                    share = scale // (seen + ways) ** (stops + new)
                    share *= comb(stops + new - 1, new) * seen**stops * ways**new
                left -= share
                gain = score * max(after - max(before, first), 0)
                following.setdefault(after, []).extend((x + gain, w * share) for x, w in totals)
                check()
        states = {count: gather(totals) for count, totals in following.items()}
        seen += ways
    return states


def kept_of_growing_pool(
    die: ExplodingDie, dice: int, ranks: Callable[[int], tuple[int, int]], most: int
) -> Distribution:
    """The kept total in throws of at most `most` explosions. `ranks` gives the ranks for a pool's final size."""
    faces = weight(die.stopping) + weight(die.exploding)

    @cache
    def stopped(high: int, top: tuple[int, int], bottom: tuple[int, int]) -> Distribution:
        return add(kept_total(die.above, high, *top), kept_total(die.below, dice - high, *bottom))

    def parts() -> Iterator[tuple[int, int]]:
        for count in range(most + 1):
            first, stop = ranks(dice + count)
            orders = comb(dice + count - 1, count) * faces ** (most - count)
            for high, choices in _splits(die, dice):
                ahead = high + count
                ends = stopped(high, (min(first, high), min(stop, high)), (max(first - ahead, 0), max(stop - ahead, 0)))
                middle = kept_total(die.exploding, count, first - high, stop - high)
                factor = orders * choices
                yield from ((score, ways * factor) for score, ways in add(ends, middle))

    return gather(parts(), faces ** (dice + most))
