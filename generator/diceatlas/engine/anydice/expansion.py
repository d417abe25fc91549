"""The expansion of a call: its body is run for each total, or each sorted throw, of the dice that it is given."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, product
from math import prod
from typing import Any, NamedTuple

from diceatlas.budget import check, expect, foresee
from diceatlas.engine.anydice import cuts
from diceatlas.engine.anydice.machine import Code, Function, Machine
from diceatlas.engine.anydice.pools import pool_of
from diceatlas.engine.anydice.readings import Places, Readings, readings_of
from diceatlas.engine.anydice.throws import Pool, Reading, all_throws, faces_of, grouped_throws, most_groups
from diceatlas.engine.anydice.values import EMPTY, ROLLED_EMPTY, Dice, Value, as_dice
from diceatlas.maths.costs import multisets

# The sweep takes about this many times as long for a group as a run of the body does for a throw.
_COST_OF_A_GROUP = 2
_STEPS_TO_FOLLOW = 50_000
_LEAST_GAIN = 3
_RUNS_BETWEEN_CHECKS = 200
_LEAST_SECONDS_A_RUN = 3e-7


class Column(NamedTuple):
    """The values that the parameters at some places take together, and their ways. It can be read only once."""

    places: Places
    # For each parameter, its value in each row.
    values: Sequence[Iterable[Any]]
    ways: Sequence[int]

    def rows(self) -> list[tuple[tuple[Any, ...], int]]:
        return list(zip(zip(*self.values, strict=True), self.ways, strict=True))


def _in_chunks(column: Column) -> Iterator[list[tuple[Any, int]]]:
    """One parameter's values and their ways, in as many at a time as may run between two checks of the budget."""
    rows = zip(column.values[0], column.ways, strict=True)
    while chunk := list(islice(rows, _RUNS_BETWEEN_CHECKS)):
        yield chunk


def _cost_of_following(pools: Mapping[int, Pool]) -> float:
    """How many runs of a body take as long as finding its readings. That works out much of it for each face."""
    return 50 + 2 * sum(len(pool.die) for pool in pools.values())


class Expansion:
    """One call with dice for numbers or sequences. `slots` are where its body reads each argument, and a spare."""

    def __init__(self, machine: Machine, kinds: str, arguments: Sequence[Value], slots: Sequence[int]) -> None:
        self.machine, self.kinds, self.arguments, self.slots = machine, kinds, list(arguments), slots
        self.pools: dict[int, Pool] = {}
        self.error = 0.0
        self.results: dict[Value | None, int] = {}
        for place, (kind, argument) in enumerate(zip(kinds, arguments, strict=True)):
            if kind in "ns" and isinstance(argument, Dice):
                self.pools[place], error = pool_of(machine.algebra, argument.summed if kind == "n" else argument)
                self.error += error

    def in_order(self, body: Code) -> Dice:
        """Runs a body for every throw, in AnyDice's order: the first argument changes fastest."""
        foresee(min(prod(pool.throws for pool in self.pools.values()), 10**30) * _LEAST_SECONDS_A_RUN)
        self._run(body, [self._every_throw(place) for place in self.pools], 1)
        return self._mixture()

    def in_groups(self, function: Function, body: Code) -> Dice:
        """Runs a function's body once for each group of throws that it cannot tell apart."""
        self._run_groups(function, body, self.pools, 1)
        return self._mixture()

    def _run_groups(self, function: Function, body: Code, pools: Mapping[int, Pool], ways: int) -> None:
        readings = self._readings(function, pools)
        if places := self._worth_fixing(function, pools, readings):
            rest = {place: pool for place, pool in pools.items() if place not in places}
            for row, own in self._column(places, readings[places]).rows():
                self._fix(places, row)
                self._run_groups(function, body, rest, ways * own)
        else:
            foresee(min(self._runs(readings), 10**30) * _LEAST_SECONDS_A_RUN / 10)
            columns = [self._column(places, own) for places, own in readings.items()]
            self._run(body, sorted(columns, key=lambda column: -len(column.ways)), ways)

    def _readings(self, function: Function, pools: Mapping[int, Pool]) -> Readings:
        throws = prod(pool.throws for pool in pools.values())
        if throws < _cost_of_following(pools):
            return {(place,): None for place in pools}
        return readings_of(self.machine, function, self.arguments, pools, min(throws * 5, _STEPS_TO_FOLLOW))

    def _worth_fixing(self, function: Function, pools: Mapping[int, Pool], readings: Readings) -> Places:
        """The parameters, if any, whose values are best taken one by one, since the other dice then fall into groups.

        In `ROLL >= TARGET`, the throws of ROLL are all told apart until TARGET is known.
        """
        if len(readings) < 2:
            return ()
        best: Places = ()
        fewest = self._runs(readings) / _LEAST_GAIN
        for places, own in readings.items():
            check()
            others = {place: pool for place, pool in pools.items() if place not in places}
            if (count := self._runs({places: own})) * _cost_of_following(others) < fewest:
                rows = self._column(places, own).rows()
                self._fix(places, rows[len(rows) // 2][0])
                runs = count * (self._runs(self._readings(function, others)) + _cost_of_following(others))
                if runs < fewest:
                    best, fewest = places, runs
        return best

    def _runs(self, readings: Readings) -> int:
        """At most how many runs these readings take."""
        return min(
            prod(min(self._throws(places), self._groups(places, own)) for places, own in readings.items()), 10**60
        )

    def _throws(self, places: Places) -> int:
        return prod(self.pools[place].throws for place in places)

    def _groups(self, places: Places, readings: Sequence[Reading] | None) -> int:
        pools = [self.pools[place] for place in places]
        if readings is not None:
            return most_groups(pools, readings)
        return multisets(len(faces_of(pools)), sum(pool.size for pool in pools))

    def _fix(self, places: Places, row: Sequence[Any]) -> None:
        for place, value in zip(places, row, strict=True):
            self.arguments[place] = self.machine.values[self.slots[place]] = value

    def _every_throw(self, place: int) -> Column:
        pool = self.pools[place]
        if self.kinds[place] == "n":
            return Column((place,), [pool.die.outcomes], pool.die.ways)
        throws, ways = all_throws(pool, highest_first=self.machine.highest_first)
        return Column((place,), [throws], ways)

    def _column(self, places: Places, readings: Sequence[Reading] | None) -> Column:
        pools = [self.pools[place] for place in places]
        is_dear = pools[0].size > 1 and self._groups(places, readings) * _COST_OF_A_GROUP > self._throws(places)
        if len(places) == 1 and (readings is None or is_dear):
            return self._every_throw(places[0])
        if readings is None:
            faces = faces_of(pools)
            readings = [Reading(tuple([+(face == one) for face in faces])) for one in faces]
        key = (self.machine.highest_first, *((tuple(die.outcomes), tuple(die.ways), size) for die, size in pools))
        key += tuple(readings or ())
        if not (found := self.machine.algebra.cache.get(key)):
            found = grouped_throws(pools, readings or (), highest_first=self.machine.highest_first)
            self.machine.algebra.cache.keep(key, found, len(found[1]) * (200 + 8 * sum(pool.size for pool in pools)))
        examples, ways = found
        values = [
            [throws[index][0] if self.kinds[place] == "n" else throws[index] for throws in examples]
            for index, place in enumerate(places)
        ]
        return Column(places, values, ways)

    def _run(self, body: Code, columns: Sequence[Column], ways: int) -> None:
        """Runs a body for each combination of the columns' rows. The first column changes fastest."""
        foresee(prod(len(column.ways) for column in columns) * _LEAST_SECONDS_A_RUN)
        if len(columns[0].places) > 1:
            # The innermost loop sets one slot, so it gets a column of one row for the spare slot.
            columns = [Column((-1,), [[None]], [1]), *columns]
        values, results, outer = self.machine.values, self.results, columns[:0:-1]
        get, slot = results.get, self.slots[columns[0].places[0]]
        # A lone column may have millions of throws, and they are not all held at once.
        chunks = list(_in_chunks(columns[0])) if outer else _in_chunks(columns[0])
        slots = [[self.slots[place] for place in column.places] for column in outer]
        for rows in product(*[column.rows() for column in outer]):
            scale = ways
            for own_slots, (row, own) in zip(slots, rows, strict=True):
                scale *= own
                for outer_slot, value in zip(own_slots, row, strict=True):
                    values[outer_slot] = value
            for chunk in chunks:
                expect(len(chunk) * 1e-6)
                for values[slot], own in chunk:
                    result = body()
                    results[result] = get(result, 0) + own * scale

    def _mixture(self) -> Dice:
        """The die of all the results. A sequence is added up, and the empty die is left out."""
        check()
        everything, algebra = sum(self.results.values()), self.machine.algebra
        error = self.error
        if dropped := sum([self.results.pop(nothing, 0) for nothing in (None, EMPTY, ROLLED_EMPTY)]):
            self.machine.cuts |= cuts.DROPPED
            if not self.results:
                return EMPTY
            error *= 2 * min(everything // (everything - dropped) + 1, 10**200)
        parts: dict[Dice, int] = {}
        for result, ways in self.results.items():
            dice = as_dice(result or 0)
            parts[dice] = parts.get(dice, 0) + ways
        return algebra.mixture(parts, error)
