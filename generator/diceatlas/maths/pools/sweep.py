"""The sweep: counts readings of pools without listing throws, by visiting the faces in order.

At each face, every source says how many of its dice may show it, and those counts go through the graph's operators.
After Liu, "Icepool: Efficient Computation of Dice Pool Probabilities" (2022).

For speed, the rest of a state is one integer: its low bits number the operators' states, and its high bits hold the
running totals. A total that is never negative is kept out of the state where it can be. The ways of all its values
are then packed side by side in one long integer, and adding to the total is a shift of that integer.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import reduce
from math import prod
from typing import Any, NamedTuple

from diceatlas.budget import check, expect
from diceatlas.maths import sums
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.pools.graph import (
    FaceScore,
    PoolInput,
    PoolNode,
    PoolReading,
    PoolStep,
    Reading,
    ScoreReading,
    StateReading,
    pools_read,
    sizes_of,
    topological_order,
)
from diceatlas.maths.pools.operators import KEEP, Face, Multiset, with_gaps
from diceatlas.maths.pools.sources import DiceGroup, FaceSource
from diceatlas.maths.ways import BYTES_TO_REGROW, Ways

_OPERATOR_BITS = 32
_OPERATOR_MASK = 2**_OPERATOR_BITS - 1
_MOST_PACKED_TOTALS = 5000
_MOST_PACKED_BITS = 2**20
# The value of each reading.
Readout = tuple[int | Multiset, ...]
# One number for each source.
_Counts = tuple[int, ...]
_SourceStates = tuple[Hashable, ...]


class UnsweepableError(Exception):
    """No one order of faces suits every operator."""


def read_pools(sources: Sequence[FaceSource[Any]], readings: Sequence[Reading]) -> Ways[Readout]:
    """The ways of each combination of the readings' values."""
    sweep, total = _Sweep(sources, readings), prod(source.denominator for source in sources)
    return Ways(sweep.added_up() if sweep.is_a_plain_sum else sweep.face_by_face(total), total)


class _MixedRadix:
    """Several totals as the digits of one integer, so that adding the integers adds every total."""

    def __init__(self) -> None:
        self.capacity, self._offset = 1, 0
        self._ranges: list[tuple[int, int]] = []

    def add_digit(self, low: int, high: int) -> int:
        """Makes room for one more total, and gives what one of it is worth."""
        worth = self.capacity
        self._ranges.append((low, high - low + 1))
        self._offset += low * worth
        self.capacity *= high - low + 1
        return worth

    def read(self, packed: int) -> list[int]:
        totals, packed = [], packed - self._offset
        for low, length in self._ranges:
            packed, digit = divmod(packed, length)
            totals.append(low + digit)
        return totals


class _FaceView(NamedTuple):
    """All that the graph sees of a face: each input's known dice there, and each step's argument."""

    known: tuple[int, ...]
    arguments: tuple[object, ...]


class _Transitions(dict[int, tuple[int, int]]):
    """The transitions at one face and one choice of counts. By state id: what the state gains, and the shift."""

    def __init__(self, transition: Callable[[int], tuple[int, int]]) -> None:
        self._transition = transition

    def __missing__(self, state_id: int) -> tuple[int, int]:
        self[state_id] = transition = self._transition(state_id)
        return transition


class _Sweep:
    """One count of some readings. A `state_id` is the number given to one combination of the operators' states."""

    def __init__(self, sources: Sequence[FaceSource[Any]], readings: Sequence[Reading]) -> None:
        self.readings, self.nodes = readings, topological_order(readings)
        self.place = {node: index for index, node in enumerate(self.nodes)}
        self.sizes = sizes_of(self.nodes, [source.size for source in sources])
        self.inputs = [node for node in self.nodes if isinstance(node, PoolInput)]
        self.steps = [node for node in self.nodes if isinstance(node, PoolStep)]
        self.is_descending, self.windows = self._direction()
        self.known = {node: dict(node.known) for node in self.inputs}
        faces = set[Face]().union(*(source.faces for source in sources), *self.known.values())
        self.faces = sorted(faces, reverse=self.is_descending)
        self.feeds, self.sources = self._merged(sources)
        self.is_a_plain_sum = (
            all(isinstance(source, DiceGroup) for source in sources)
            and all(isinstance(reading, ScoreReading) for reading in readings)
            and all(node.operator.is_die_by_die for node in self.steps)
        )
        self._input_places = [self.place[node] for node in self.inputs]
        self._program = [
            (node.operator.at_face, self.place[node], [self.place[earlier] for earlier in node.inputs])
            for node in self.steps
        ]
        self._operator_states = [tuple(node.operator.start for node in self.steps)]
        self._state_ids = {self._operator_states[0]: 0}
        self._visits: dict[tuple[_FaceView, _Counts, int], tuple[int, list[int]]] = {}

    def _merged(self, sources: Sequence[FaceSource[Any]]) -> tuple[list[tuple[int, ...]], list[FaceSource[Any]]]:
        """How many times each source feeds each input, and the sources. Independent dice that feed alike are joined."""
        merged: dict[tuple[tuple[int, ...], int | None], FaceSource[Any]] = {}
        for place, source in enumerate(sources):
            feed = tuple(node.sources.count(place) for node in self.inputs)
            if not isinstance(source, DiceGroup):
                merged[feed, place] = source
            elif isinstance(earlier := merged.get((feed, None)), DiceGroup):
                merged[feed, None] = DiceGroup(earlier.dice + source.dice)
            else:
                merged[feed, None] = source
        return [feed for feed, _ in merged], list(merged.values())

    def _direction(self) -> tuple[bool, dict[PoolStep, tuple[int, int]]]:
        """Whether the faces come highest first, and the ranks of each keep. The keeps should be over soonest."""
        keeps = [node for node in self.steps if node.operator is KEEP]
        options = []
        for descending in (True,) if any(node.operator.needs_order for node in self.steps) else (True, False):
            windows = {node: node.argument(self.sizes[node.inputs[0]], descending) for node in keeps}
            if None not in windows.values():
                options.append((descending, windows))
        if not options:
            raise UnsweepableError
        return min(options, key=lambda option: sum(stop for _, stop in option[1].values()))

    def _view(self, face: Face) -> _FaceView:
        def argument(node: PoolStep) -> object:
            if node in self.windows:
                return self.windows[node]
            return face is not None and bool(node.argument(face)) if callable(node.argument) else node.argument

        return _FaceView(tuple(self.known[node].get(face, 0) for node in self.inputs), tuple(map(argument, self.steps)))

    def _visit(self, view: _FaceView, counts: _Counts, state_id: int) -> tuple[int, list[int]]:
        """Runs the graph at one face. Gives the next state id, and how many dice reach each node."""
        if found := self._visits.get((view, counts, state_id)):
            return found
        passing, after = [0] * len(self.nodes), []
        for index, known in enumerate(view.known):
            thrown = sum([feed[index] * count for feed, count in zip(self.feeds, counts, strict=True)])
            passing[self._input_places[index]] = known + thrown
        for (at_face, place, inputs), before, argument in zip(
            self._program, self._operator_states[state_id], view.arguments, strict=True
        ):
            now, passing[place] = at_face(before, argument, *[passing[earlier] for earlier in inputs])
            after.append(now)
        following = self._state_ids.setdefault(tuple(after), len(self._operator_states))
        if following == len(self._operator_states):
            self._operator_states.append(tuple(after))
        self._visits[view, counts, state_id] = following, passing
        return following, passing

    def _lay_out(self, width: int) -> None:
        """Gives each reading's total a digit: of the shift if ways of `width` bits allow, or else of the state."""
        self.in_state, self.in_shift = _MixedRadix(), _MixedRadix()
        # For each face and each node: what one die there adds to the state, and to the shift.
        self.gains = {face: [[0, 0] for _ in self.nodes] for face in (*self.faces, None)}
        # For each reading: whether its total is in the shift, and which digit it is.
        self.digits: list[tuple[bool, int]] = []
        used = [0, 0]
        for reading in self.readings:
            terms = [(node, list(map(score, self.faces))) for node, score in self._terms(reading)]
            low = sum(self.sizes[node].most * min([0, *scores]) for node, scores in terms)
            high = sum(self.sizes[node].most * max([0, *scores]) for node, scores in terms)
            capacity = self.in_shift.capacity * (high + 1)
            is_shift = isinstance(reading, ScoreReading) and low == 0 and capacity <= _MOST_PACKED_TOTALS
            is_shift = is_shift and 0 < capacity * width <= _MOST_PACKED_BITS
            worth = (self.in_shift if is_shift else self.in_state).add_digit(low, high)
            self.digits.append((is_shift, used[is_shift]))
            used[is_shift] += 1
            for node, scores in terms:
                for face, score in zip(self.faces, scores, strict=True):
                    self.gains[face][self.place[node]][is_shift] += score * worth
            check()

    def _terms(self, reading: Reading) -> Sequence[tuple[PoolNode, FaceScore]]:
        """The scores that a reading adds up."""
        if isinstance(reading, PoolReading):
            # A pool's dice are a total too, with a digit for each face.
            base = self.sizes[reading.node].most + 1
            expect(0, len(self.faces) ** 2 * base.bit_length() / 4)
            return [(reading.node, {face: base**index for index, face in enumerate(self.faces)}.__getitem__)]
        return reading.terms if isinstance(reading, ScoreReading) else ()

    def _readout(self, state_id: int, in_state: int, in_shift: int) -> Readout:
        totals = self.in_state.read(in_state), self.in_shift.read(in_shift)
        values: list[int | Multiset] = []
        for reading, (is_shift, digit) in zip(self.readings, self.digits, strict=True):
            if isinstance(reading, ScoreReading):
                values.append(totals[is_shift][digit])
            elif isinstance(reading, StateReading):
                assert reading.node.operator.answer
                state = self._operator_states[state_id][self.steps.index(reading.node)]
                values.append(reading.node.operator.answer(state))
            else:
                values.append(self._multiset(totals[is_shift][digit], self.sizes[reading.node].most + 1))
        return tuple(values)

    def _multiset(self, packed: int, base: int) -> Multiset:
        pool = []
        for face in self.faces:
            if not packed:
                break
            packed, count = divmod(packed, base)
            if count:
                pool.append((face, count))
        return Multiset(pool if self.is_descending else pool[::-1])

    def added_up(self) -> dict[Readout, int]:
        """The count where independent dice each score alone. The readings are then one plain sum, in mixed radix."""
        self._lay_out(width=0)

        def gain(face: Face, source: int | None) -> int:
            """What one die of a source adds at this face; for no source, what the known dice add."""
            view = self._view(face)
            view = view if source is None else view._replace(known=(0,) * len(view.known))
            _, passing = self._visit(view, tuple(int(index == source) for index in range(len(self.sources))), 0)
            return sum(count * gains[0] for count, gains in zip(passing, self.gains[face], strict=True))

        known_faces = {face for lookup in self.known.values() for face in lookup}
        parts = [Distribution.certain(sum(gain(face, None) for face in known_faces))]
        for place, source in enumerate(self.sources):
            assert isinstance(source, DiceGroup)
            for count, die in source.dice:
                parts.append(sums.repeated(sums.gather((gain(face, place), ways) for face, ways in die.faces), count))
        totals = reduce(sums.add, sorted(parts, key=len))
        expect(len(totals) * 1e-6, len(totals) * 200)
        read = self.in_state.read
        return {tuple(read(packed)): ways for packed, ways in totals}

    def _enough(self, feed: tuple[int, ...]) -> int | None:
        """How many of a source's dice can matter, if they are only ever kept from."""
        fed = {node for node, share in zip(self.inputs, feed, strict=True) if share}
        readers = [node for node in self.steps if fed.intersection(node.inputs)]
        if any(fed.intersection(pools_read(reading)) for reading in self.readings):
            return None
        return (
            max((self.windows[node][1] for node in readers), default=0) if set(readers) <= set(self.windows) else None
        )

    def face_by_face(self, total: int) -> dict[Readout, int]:
        """Counts any readings, by taking every state through the faces in order."""
        width = (total.bit_length() // 8 + 1) * 8
        self._lay_out(width)
        faces = with_gaps(self.faces) if any(node.operator.minds_gaps for node in self.steps) else self.faces
        ends = [source.begin(faces, self._enough(feed)) for source, feed in zip(self.sources, self.feeds, strict=True)]
        exhausted = tuple(last for _, last in ends)
        # By the sources' states, and then by the rest of the state.
        states: dict[_SourceStates, dict[int, int]] = {tuple(first for first, _ in ends): {0: 1}}
        can_finish_early = not any(self.known.values())
        finished: list[dict[int, int]] = []
        by_face: dict[tuple[object, ...], dict[_Counts, _Transitions]] = {}
        for place, face in enumerate(faces):
            if can_finish_early and exhausted in states:
                finished.append(states.pop(exhausted))
            view, gains = self._view(face), tuple(map(tuple, self.gains[face]))
            # Faces that the graph cannot tell apart share their transitions.
            by_counts = by_face.setdefault((view, gains), {})
            following: defaultdict[_SourceStates, dict[int, int]] = defaultdict(lambda: defaultdict(int))
            for source_states, group in states.items():
                items = group.items()
                for counts, rest, ways in _pop_all(self.sources, source_states, place):
                    if (transitions := by_counts.get(counts)) is None:
                        transitions = by_counts[counts] = self._transitions(view, gains, counts, width)
                    target = following[rest]
                    for state, weight in items:
                        change, shift = transitions[state & _OPERATOR_MASK]
                        target[state + change] += weight * ways << shift
                    if len(group) > 100:
                        expect(0, BYTES_TO_REGROW * len(target))
                check()
            states = following
        return self._results([*finished, states.get(exhausted, {})], width // 8)

    def _transitions(
        self, view: _FaceView, gains: Sequence[Sequence[int]], counts: _Counts, width: int
    ) -> _Transitions:
        scoring = [(place, gain[0] << _OPERATOR_BITS, gain[1] * width) for place, gain in enumerate(gains) if any(gain)]

        def transition(state_id: int) -> tuple[int, int]:
            following, passing = self._visit(view, counts, state_id)
            change, shift = following - state_id, 0
            for place, to_state, to_shift in scoring:
                change += passing[place] * to_state
                shift += passing[place] * to_shift
            return change, shift

        return _Transitions(transition)

    def _results(self, groups: Sequence[dict[int, int]], width: int) -> dict[Readout, int]:
        results: defaultdict[Readout, int] = defaultdict(int)
        for group in groups:
            for state, packed in group.items():
                for in_shift, ways in _unpacked(packed, width):
                    results[self._readout(state & _OPERATOR_MASK, state >> _OPERATOR_BITS, in_shift)] += ways
                expect(0, BYTES_TO_REGROW * len(results))
        return results


def _pop_all(
    sources: Sequence[FaceSource[Any]], states: _SourceStates, place: int
) -> list[tuple[_Counts, _SourceStates, int]]:
    """Every combination of the sources' choices at one face: their counts, their next states, and its ways."""
    combined: list[tuple[_Counts, _SourceStates, int]] = [((), (), 1)]
    for source, state in zip(sources, states, strict=True):
        choices = source.pop(state, place)
        if len(combined) > 1000:
            expect(len(combined) * len(choices) * 1e-6, len(combined) * len(choices) * 250)
        combined = [
            ((*counts, count), (*rest, following), ways * share)
            for counts, rest, ways in combined
            for count, following, share in choices
        ]
    return combined


def _unpacked(packed: int, width: int) -> Iterator[tuple[int, int]]:
    """Each value of the shifted totals with its ways, which take `width` bytes each."""
    raw = packed.to_bytes(packed.bit_length() // 8 + 1, "little")
    for place, start in enumerate(range(0, len(raw), width)):
        if ways := int.from_bytes(raw[start : start + width], "little"):
            yield place, ways
