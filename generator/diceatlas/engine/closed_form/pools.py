"""The forms of one pool of like dice: reroll, explode, keep or drop, count."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property, partial
from math import inf, log2
from typing import NamedTuple

from diceatlas.engine.closed_form.bounds import Bounds, Cutoff
from diceatlas.engine.closed_form.faces import FaceRuns
from diceatlas.engine.closed_form.forms import Estimate, Form
from diceatlas.language.normal_form import Pool, kept_ranks
from diceatlas.maths import costs, explosions
from diceatlas.maths.costs import Size
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.matches import largest_match
from diceatlas.maths.ranks import kept_total


class Plan(NamedTuple):
    """How a pool will be counted: the result's size, the `work` in the units of `maths.costs`, and the count itself."""

    size: Size
    work: float
    run: Callable[[], Distribution]


def form_of(pool: Pool) -> "SummedPool":
    faces = FaceRuns.of(pool)
    if not pool.explode or not faces.split(pool.explode.on)[1]:
        return SummedPool(pool, faces)
    if pool.explode.compounds and (pool.picks or pool.count):
        return CompoundPool(pool, faces)
    return GrowingPool(pool, faces) if pool.picks else ExplodingSum(pool, faces)


class _Planned(Form):
    """The form of one pool, whose estimate and count both come from its plan."""

    def __init__(self, pool: Pool) -> None:
        self.pool, self.dice = pool, pool.dice

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.pool == self.pool

    def __hash__(self) -> int:
        return hash(self.pool)

    def plan(self, cutoff: Cutoff) -> Plan:
        raise NotImplementedError

    def _estimate(self, cutoff: Cutoff) -> Estimate:
        plan = self.plan(cutoff)
        return Estimate.of(plan.size, costs.seconds(plan.work))

    def _count(self, cutoff: Cutoff) -> Distribution:
        return self.plan(cutoff).run()


class LargestMatch(_Planned):
    """The size of the largest set of equal dice."""

    @property
    def bounds(self) -> Bounds:
        return Bounds(1, self.dice)

    def plan(self, cutoff: Cutoff) -> Plan:
        faces, kinds = FaceRuns.of(self.pool), Counter[int]()
        for run, ways in faces.runs:
            kinds[ways] += len(run)
        size = Size(1, self.dice, self.dice, self.dice * faces.size.bits)
        return Plan(size, costs.matches(self.dice, size.bits, len(kinds)), lambda: largest_match(kinds, self.dice))


def _sum_work(scores: FaceRuns, dice: int) -> float:
    return costs.power(scores.size, dice, scores.step, plain=scores.weight == scores.size.span == scores.size.count)


def _totals(scores: FaceRuns, kept: int) -> int:
    """How many different totals so many dice can have at most."""
    die = scores.size
    return min(costs.multisets(die.count, kept), kept * (die.span - 1) // scores.step + 1)


class SummedPool(_Planned):
    """The total, or count of successes, of a pool's kept dice. Its subclasses are the pools that explode."""

    def __init__(self, pool: Pool, faces: FaceRuns) -> None:
        super().__init__(pool)
        self.faces = faces
        self.first, self.stop = kept_ranks(pool.picks, pool.dice)
        self.keep = self.stop - self.first

    @cached_property
    def bounds(self) -> Bounds:
        scores = self.faces.scored(self.pool.count)
        return Bounds(self.keep * scores.low, self.keep * scores.high)

    def plan(self, cutoff: Cutoff) -> Plan:
        scores = self.faces.scored(self.pool.count)
        die = scores.size
        size = Size.between(self.keep * die.low, self.keep * die.high, _totals(scores, self.keep), self.dice * die.bits)
        if self.dice == self.keep == 1 and scores.weight == die.span == die.count:
            return Plan(size, die.count, lambda: Distribution.from_run(die.low, [1] * die.count, die.count))
        if self.keep == self.dice:
            work = _sum_work(scores, self.dice)
        else:
            work = costs.kept(die, self.dice, self.first, self.stop)
        return Plan(size, work, lambda: kept_total(scores.ranked(), self.dice, self.first, self.stop))


class ExplodingSum(SummedPool):
    """An exploding pool in which every die is added or counted, the extra ones too."""

    def __init__(self, pool: Pool, faces: FaceRuns) -> None:
        super().__init__(pool, faces)
        assert pool.explode
        # A compounded die is scored only once it has stopped growing.
        count = None if pool.explode.compounds else pool.count
        self.below, self.exploding, self.above = (part.scored(count) for part in faces.split(pool.explode.on))
        self.stopping = self.below + self.above

    @cached_property
    def bounds(self) -> Bounds:
        return Bounds(self.dice * self.stopping.low, inf if self.exploding.high else self.dice * self.stopping.high)

    def plan(self, cutoff: Cutoff) -> Plan:
        if cutoff.limit is not None:
            return self._exact_below(cutoff.limit)
        limit = self._stopped_high() + self._explosions(cutoff) * self.exploding.high + 1
        exact = self._exact_below(limit)
        return exact._replace(run=lambda: exact.run().below(limit))

    def _stopped_high(self) -> int:
        return self.keep * self.stopping.high

    def _explosions(self, cutoff: Cutoff) -> int:
        return explosions.explosions_within(self.dice, self.exploding.weight / self.faces.weight, cutoff.depth)

    def _die(self) -> explosions.ExplodingDie:
        return explosions.ExplodingDie(self.above.ranked(), self.exploding.ranked(), self.below.ranked())

    def _exact_below(self, limit: int) -> Plan:
        return self._series(self.dice, limit)

    def _series(self, dice: int, limit: int) -> Plan:
        low = dice * self.stopping.low
        room = max(limit - low, 1)
        most = room // max(self.exploding.low, 1)
        bits = (dice + most) * log2(self.faces.weight)
        amounts = min(room, costs.multisets(self.exploding.size.count + 1, most))
        size = Size(low, low + room, min(room, amounts * _totals(self.stopping, dice)) + 1, bits)
        work = _sum_work(self.stopping, dice) + costs.series(self.exploding.size.count, amounts, size)
        return Plan(size, work, lambda: explosions.exploding_sum(self._die(), dice, limit))


class CompoundPool(ExplodingSum):
    """A pool with `!!` and a keep or count: each die grows on its own, and then they are ordinary dice."""

    @cached_property
    def bounds(self) -> Bounds:
        return Bounds(0, self.keep) if self.pool.count else Bounds(self.keep * self.stopping.low, inf)

    def _exact_below(self, limit: int) -> Plan:
        count, low = self.pool.count, self.stopping.low
        cap = count.value + 1 if count else limit - (self.keep - 1) * low
        one = self._series(1, cap)
        die = Size(0, 1, 3, one.size.bits) if count else Estimate.of(one.size).capped(cap).size

        def run() -> Distribution:
            faces = [(int(count.holds(value)) if count else value, ways) for value, ways in one.run().capped(cap)]
            return kept_total(faces[::-1], self.dice, self.first, self.stop, limit)

        totals = min(self.keep * die.span, costs.multisets(die.count, self.keep))
        size = Size.between(self.keep * die.low, limit, totals, self.dice * die.bits)
        return Plan(size, one.work + costs.kept(die, self.dice, self.first, self.stop, limit), run)


class GrowingPool(ExplodingSum):
    """A pool with `!` and a keep or drop: the ranks are taken among all the dice that end up on the table."""

    def __init__(self, pool: Pool, faces: FaceRuns) -> None:
        super().__init__(pool, faces)
        first, stop = kept_ranks(pool.picks, pool.dice + 1)
        self.from_top = stop == self.stop
        self.keeps_more = stop - first > self.keep
        self.scores = self.stopping + self.exploding
        self.splits = self.dice + 1 if self.above and self.below else 1

    @cached_property
    def bounds(self) -> Bounds:
        low, high = self.scores.low, self.scores.high
        if self.keeps_more:
            lowest = min(self.keep * low, self.dice * low)
            return Bounds(lowest, inf if self.exploding.high else self.dice * high, self.exploding.low > 0)
        if not self.from_top and not self.pool.count:
            high = self.stopping.high
        return Bounds(self.keep * low, self.keep * high, self.from_top)

    def plan(self, cutoff: Cutoff) -> Plan:
        if self.from_top:
            return self._best()
        return super().plan(cutoff) if self.bounds.is_monotone else self._up_to(self._explosions(cutoff))

    def _stopped_high(self) -> int:
        return self.dice * max(self.stopping.high, 0)

    def _exact_below(self, limit: int) -> Plan:
        # With more explosions than this, the kept exploded dice alone reach the limit.
        needed = max(limit - self.dice * min(self.stopping.low, 0), 0) // self.exploding.low
        return self._up_to(needed + self.dice - self.keep)

    def _stopped_work(self) -> float:
        stopped = self.stopping.size
        halfway = costs.kept(stopped, self.dice, 0, (self.stop + 1) // 2)
        return max(costs.kept(stopped, self.dice, self.first, self.stop), halfway)

    def _best(self) -> Plan:
        """The plan where ranks count from the top, which is exact however many dice explode."""
        exploding = self.exploding.size
        bits = self.dice * (2 * exploding.count + 1) * log2(self.faces.weight)
        size = Size.between(int(self.bounds.low), int(self.bounds.high), _totals(self.scores, self.keep), bits)
        exploded_totals = _totals(self.exploding, self.keep)
        dealing = costs.pairwise(
            size, Size(0, 0, 1, bits / exploding.count), exploding.count * self.stop**2 * (exploded_totals // 3 + 4)
        )
        joining = self._stopped_work() + 2 * costs.addition(size, Size(0, 0, exploded_totals, bits))
        run = partial(explosions.best_of_growing_pool, dice=self.dice, first=self.first, stop=self.stop)
        return Plan(size, self.splits * (dealing + (self.stop + 1) * joining), lambda: run(self._die()))

    def _up_to(self, most: int) -> Plan:
        """The plan for the throws with at most so many explosions."""
        ranks = partial(kept_ranks, self.pool.picks)
        first, stop = ranks(self.dice + most)
        low, high = int(self.bounds.low), max(self.keep * self.scores.high, (stop - first) * self.scores.high)
        totals = (most + 1) * _totals(self.stopping, self.dice) * _totals(self.exploding, stop - first)
        size = Size.between(low, high, totals, (self.dice + most) * log2(self.faces.weight))
        stopped = Size(0, self.dice * self.stopping.size.span, _totals(self.stopping, self.dice), size.bits / 2)
        length = _totals(self.exploding, stop - first) // 2 + 1
        typical = most * 2 // 3
        each = (
            costs.kept(self.exploding.size, typical + 1, *ranks(self.dice + typical))
            + costs.addition(stopped, Size(0, length, length, size.bits / 2))
            + costs.pairwise(stopped, stopped, stopped.count + length)
        )
        work = self.splits * ((most + 1) * each + (self.dice - self.keep + 1) * self._stopped_work())
        return Plan(size, work, lambda: explosions.kept_of_growing_pool(self._die(), self.dice, ranks, most))
