"""Plans for one pool of like dice: reroll, explode, keep or drop, count."""

from collections import Counter
from functools import partial
from math import inf, log2

from diceatlas.maths import costs, explosions
from diceatlas.maths.costs import Size
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.matches import largest_match
from diceatlas.maths.ranks import kept_total
from diceatlas.notation.faces import Faces
from diceatlas.notation.plans import Cut, Plan, Reach
from diceatlas.notation.tree import Pool, kept_ranks


def pool_planner(pool: Pool) -> "PlainPool":
    faces = Faces.of(pool)
    if not pool.explode or not faces.split(pool.explode.on)[1]:
        return PlainPool(pool, faces)
    if pool.explode.compounds and (pool.picks or pool.count):
        return CompoundPool(pool, faces)
    return GrowingPool(pool, faces) if pool.picks else ExplodingSum(pool, faces)


def plan_match(pool: Pool) -> Plan:
    faces = Faces.of(pool)
    kinds: Counter[int] = Counter()
    for run, ways in faces.runs:
        kinds[ways] += len(run)
    size = Size(1, pool.dice, pool.dice, pool.dice * faces.size.bits)
    return Plan.of(size, costs.matches(pool.dice, size.bits, len(kinds)), lambda: largest_match(kinds, pool.dice))


class PlainPool:
    """Nothing explodes."""

    def __init__(self, pool: Pool, faces: Faces) -> None:
        self.pool, self.faces, self.dice = pool, faces, pool.dice
        self.first, self.stop = kept_ranks(pool.picks, pool.dice)
        self.keep = self.stop - self.first

    def reach(self) -> Reach:
        scores = self.faces.scored(self.pool.count)
        return Reach(self.keep * scores.low, self.keep * scores.high)

    def plan(self, cut: Cut) -> Plan:
        scores = self.faces.scored(self.pool.count)
        die = scores.size
        count = min(costs.multisets(die.count, self.keep), self.keep * (die.span - 1) // scores.step + 1)
        size = Size.between(self.keep * die.low, self.keep * die.high, count, self.dice * die.bits)
        if self.keep == self.dice:
            work = _sum_work(scores, self.dice)
        else:
            work = costs.kept(die, self.dice, self.first, self.stop)
        return Plan.of(size, work, lambda: kept_total(scores.ranked(), self.dice, self.first, self.stop))


def _sum_work(scores: Faces, dice: int) -> float:
    return costs.power(scores.size, dice, scores.step, plain=scores.weight == scores.size.span == scores.size.count)


class ExplodingSum(PlainPool):
    """Every die is added or counted, the extra ones too."""

    def __init__(self, pool: Pool, faces: Faces) -> None:
        super().__init__(pool, faces)
        assert pool.explode
        # A compounded die is scored only once it has stopped growing.
        count = None if pool.explode.compounds else pool.count
        self.below, self.exploding, self.above = (part.scored(count) for part in faces.split(pool.explode.on))
        self.stopping = self.below + self.above

    def reach(self) -> Reach:
        return Reach(self.dice * self.stopping.low, inf if self.exploding.high else self.dice * self.stopping.high)

    def plan(self, cut: Cut) -> Plan:
        if cut.horizon is not None:
            return self._exact_below(cut.horizon)
        horizon = self._stopped_high() + self._explosions(cut) * self.exploding.high + 1
        exact = self._exact_below(horizon)
        return Plan.of(exact.size, 0, lambda: exact.run().below(horizon), exact)

    def _stopped_high(self) -> int:
        return self.keep * self.stopping.high

    def _explosions(self, cut: Cut) -> int:
        return explosions.explosions_within(self.dice, self.exploding.weight / self.faces.weight, cut.depth)

    def _die(self) -> explosions.ExplodingDie:
        return explosions.ExplodingDie(self.above.ranked(), self.exploding.ranked(), self.below.ranked())

    def _exact_below(self, horizon: int) -> Plan:
        return self._series(self.dice, horizon)

    def _series(self, dice: int, horizon: int) -> Plan:
        low = dice * self.stopping.low
        room = max(horizon - low, 1)
        bits = (dice + room // max(self.exploding.low, 1)) * log2(self.faces.weight)
        length = room + dice * self.stopping.size.span
        work = _sum_work(self.stopping, dice) + costs.series(self.exploding.size.count, length, bits)
        size = Size(low, low + room, room + 1, bits)
        return Plan.of(size, work, lambda: explosions.exploding_sum(self._die(), dice, horizon))


class CompoundPool(ExplodingSum):
    """`!!` under keep or count: each die grows on its own, and then they are ordinary dice."""

    def reach(self) -> Reach:
        return Reach(0, self.keep) if self.pool.count else Reach(self.keep * self.stopping.low, inf)

    def _exact_below(self, horizon: int) -> Plan:
        count, low = self.pool.count, self.stopping.low
        cap = count.value + 1 if count else horizon - (self.keep - 1) * low
        one = self._series(1, cap).capped(cap)
        die = Size(0, 1, 3, one.size.bits) if count else one.size

        def run() -> Distribution:
            faces = [(int(count.holds(value)) if count else value, ways) for value, ways in one.run()]
            return kept_total(faces[::-1], self.dice, self.first, self.stop, horizon)

        size = Size.between(self.keep * die.low, horizon, self.keep * die.span, self.dice * die.bits)
        return Plan.of(size, costs.kept(die, self.dice, self.first, self.stop, horizon), run, one)


class GrowingPool(ExplodingSum):
    """`!` under keep or drop: the ranks are taken among all the dice that end up on the table."""

    def __init__(self, pool: Pool, faces: Faces) -> None:
        super().__init__(pool, faces)
        first, stop = kept_ranks(pool.picks, pool.dice + 1)
        self.from_top = stop == self.stop
        self.keeps_more = stop - first > self.keep
        self.scores = self.stopping + self.exploding
        self.splits = self.dice + 1 if self.above and self.below else 1

    def reach(self) -> Reach:
        low, high = self.scores.low, self.scores.high
        if self.keeps_more:
            lowest = min(self.keep * low, self.dice * low)
            return Reach(lowest, inf if self.exploding.high else self.dice * high, self.exploding.low > 0)
        if not self.from_top and not self.pool.count:
            high = self.stopping.high
        return Reach(self.keep * low, self.keep * high, self.from_top)

    def plan(self, cut: Cut) -> Plan:
        if self.from_top:
            return self._best()
        return super().plan(cut) if self.reach().rises else self._up_to(self._explosions(cut))

    def _stopped_high(self) -> int:
        return self.dice * max(self.stopping.high, 0)

    def _exact_below(self, horizon: int) -> Plan:
        # With more explosions than this, the kept exploded dice alone reach the horizon.
        needed = max(horizon - self.dice * min(self.stopping.low, 0), 0) // self.exploding.low
        return self._up_to(needed + self.dice - self.keep)

    def _stopped_work(self) -> float:
        stopped = self.stopping.size
        halfway = costs.kept(stopped, self.dice, 0, (self.stop + 1) // 2)
        return max(costs.kept(stopped, self.dice, self.first, self.stop), halfway)

    def _best(self) -> Plan:
        reach, exploding = self.reach(), self.exploding.size
        bits = self.dice * (2 * exploding.count + 1) * log2(self.faces.weight)
        size = Size.between(int(reach.low), int(reach.high), self.keep * self.scores.size.span, bits)
        pairs = exploding.count * self.stop**2 * (self.keep * (exploding.span - 1) // 3 + 4)
        work = costs.pairwise(size, Size(0, 0, 1, bits / exploding.count), pairs) + (self.stop + 1) * (
            self._stopped_work() + 2 * costs.addition(size, Size(0, 0, self.keep * exploding.span, bits))
        )
        return Plan.of(
            size,
            self.splits * work,
            lambda: explosions.best_of_growing_pool(self._die(), self.dice, self.first, self.stop),
        )

    def _up_to(self, most: int) -> Plan:
        ranks = partial(kept_ranks, self.pool.picks)
        first, stop = ranks(self.dice + most)
        low, high = (
            int(self.reach().low),
            max(self.keep * self.scores.high, (stop - first) * self.scores.high),
        )
        size = Size(low, high, high - low + 1, (self.dice + most) * log2(self.faces.weight))
        stopped = Size(0, self.dice * self.stopping.size.span, self.dice * self.stopping.size.span, size.bits / 2)
        length = (stop - first) * (self.exploding.size.span - 1) // 2 + 1
        each = (
            costs.kept(self.exploding.size, most * 2 // 3 + 1, *ranks(self.dice + most * 2 // 3))
            + costs.addition(stopped, Size(0, length, length, size.bits / 2))
            + costs.pairwise(stopped, stopped, stopped.count + length)
        )
        work = self.splits * ((most + 1) * each + (self.dice - self.keep + 1) * self._stopped_work())
        return Plan.of(size, work, lambda: explosions.kept_of_growing_pool(self._die(), self.dice, ranks, most))
