"""Readings of pools, counted without listing throws: visit the faces in order, and choose how many dice show each.

After Liu, "Icepool: Efficient Computation of Dice Pool Probabilities" (2022). Totals that only add up are kept out
of the state where they can be: each is a shift of one long integer that holds the ways of them all.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from math import prod
from typing import Any

from diceatlas.budget import check, expect
from diceatlas.maths import sums
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.pools.graph import (
    Dealt,
    Digits,
    Handful,
    Listed,
    Node,
    Reading,
    Remembered,
    Score,
    Scored,
    Stepped,
    in_order,
    pools_read,
    sizes_of,
)
from diceatlas.maths.pools.operators import STEPS, with_gaps
from diceatlas.maths.pools.sources import AtFace, Hand, Left
from diceatlas.maths.ways import BYTES_TO_REGROW, Ways

_MEMORY_BITS = 32
_MEMORY_MASK = 2**_MEMORY_BITS - 1
_MOST_PACKED_TOTALS = 5000
_MOST_PACKED_BITS = 2**20
_DIE_BY_DIE = (STEPS["pool"], STEPS["only"])


class UnsweepableError(Exception):
    """No one order of faces suits every step."""


def read_pools(handfuls: Sequence[Handful], readings: Sequence[Reading]) -> Ways:
    """The ways of each tuple of readings."""
    sweep = _Sweep(handfuls, readings)
    total = prod(die.total**count for handful in handfuls for count, die in handful)
    return Ways(sweep.added_up() if sweep.is_order_free else sweep.face_by_face(total), total)


class _Moves(dict[int, tuple[int, int]]):
    """For one face and one choice of counts: from a memory, what is added to the state, and the shift of its ways."""

    def __init__(self, move: Callable[[int], tuple[int, int]]) -> None:
        self._move = move

    def __missing__(self, memory: int) -> tuple[int, int]:
        self[memory] = move = self._move(memory)
        return move


class _Sweep:
    def __init__(self, handfuls: Sequence[Handful], readings: Sequence[Reading]) -> None:
        self.handfuls, self.readings, self.nodes = handfuls, readings, in_order(readings)
        self.place = {node: index for index, node in enumerate(self.nodes)}
        self.sizes = sizes_of(self.nodes, handfuls)
        self.dealt = [node for node in self.nodes if isinstance(node, Dealt)]
        self.stepped = [node for node in self.nodes if isinstance(node, Stepped)]
        self.is_order_free = all(isinstance(reading, Scored) for reading in readings) and all(
            node.step in _DIE_BY_DIE for node in self.stepped
        )
        self.is_descending, self.windows = self._direction()
        faces = {face for handful in handfuls for _, die in handful for face, _ in die.faces}
        self.faces = sorted(faces.union(*(dict(node.known) for node in self.dealt)), reverse=self.is_descending)
        self.known = {node: dict(node.known) for node in self.dealt}
        self._inputs = [[self.place[earlier] for earlier in node.inputs] for node in self.stepped]
        self._memories: list[tuple[Any, ...]] = [tuple(node.step.start for node in self.stepped)]
        self._memory_ids = {self._memories[0]: 0}
        self._steps: dict[tuple[Any, ...], tuple[int, list[int]]] = {}
        # Handfuls that feed the same pools are dealt as one hand.
        hands: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
        for place in range(len(handfuls)):
            hands[tuple(node.handfuls.count(place) for node in self.dealt)].append(place)
        self.feeds, self.hands = (
            list(hands),
            [[kind for place in places for kind in handfuls[place]] for places in hands.values()],
        )

    def _direction(self) -> tuple[bool, dict[Node, tuple[int, int]]]:
        """Of the directions that work, the one in which the keeps are over soonest."""
        keeps = [node for node in self.stepped if node.step is STEPS["keep"]]
        options = []
        for descending in (True,) if any(node.step.needs_order for node in self.stepped) else (True, False):
            windows = {node: node.argument(self.sizes[node.inputs[0]], descending) for node in keeps}
            if None not in windows.values():
                options.append((descending, windows))
        if not options:
            raise UnsweepableError
        return min(options, key=lambda option: sum(stop for _, stop in option[1].values()))  # type: ignore[return-value]

    def _arguments(self, face: Any) -> tuple[Any, ...]:
        """All that the steps see of a face. Faces that agree in this share their moves."""
        known = [self.known[node].get(face, 0) for node in self.dealt]
        given = [
            self.windows[node] if node in self.windows else face is not None and bool(node.argument(face))
            if callable(node.argument) else node.argument
            for node in self.stepped
        ]  # fmt: skip
        return tuple(known), tuple(given)

    def _step(self, arguments: tuple[Any, ...], counts: tuple[int, ...], memory: int) -> tuple[int, list[int]]:
        """The next memory, and how many dice reach each node."""
        if found := self._steps.get((arguments, counts, memory)):
            return found
        passing, after = [0] * len(self.nodes), []
        for index, known in enumerate(arguments[0]):
            passing[self._dealt_places[index]] = known + sum(
                [feed[index] * n for feed, n in zip(self.feeds, counts, strict=True)]
            )
        for (at_face, place, inputs), before, argument in zip(
            self._program, self._memories[memory], arguments[1], strict=True
        ):
            now, passing[place] = at_face(before, argument, *[passing[earlier] for earlier in inputs])
            after.append(now)
        following = self._memory_ids.setdefault(tuple(after), len(self._memories))
        if following == len(self._memories):
            self._memories.append(tuple(after))
        self._steps[arguments, counts, memory] = following, passing
        return following, passing

    def _lay_out(self, width: int) -> None:
        """Gives each total a digit: of the shift if `width` allows, and otherwise of the state."""
        self._dealt_places = [self.place[node] for node in self.dealt]
        self._program = [
            (node.step.at_face, self.place[node], inputs)
            for node, inputs in zip(self.stepped, self._inputs, strict=True)
        ]
        self.in_state, self.in_shift = Digits(), Digits()
        # For each face and each node: what one die there adds to the state, and to the shift.
        self.gains = {face: [[0, 0] for _ in self.nodes] for face in (*self.faces, None)}
        self.homes: list[tuple[bool, int]] = []
        digits = [0, 0]
        for reading in self.readings:
            terms = [(node, list(map(score, self.faces))) for node, score in self._terms(reading)]
            low = sum(self.sizes[node].most * min([0, *scores]) for node, scores in terms)
            high = sum(self.sizes[node].most * max([0, *scores]) for node, scores in terms)
            capacity = self.in_shift.capacity * (high + 1)
            is_shift = isinstance(reading, Scored) and low == 0 and capacity <= _MOST_PACKED_TOTALS
            is_shift = is_shift and 0 < capacity * width <= _MOST_PACKED_BITS
            worth = (self.in_shift if is_shift else self.in_state).add_digit(low, high)
            self.homes.append((is_shift, digits[is_shift]))
            digits[is_shift] += 1
            for node, scores in terms:
                for face, score in zip(self.faces, scores, strict=True):
                    self.gains[face][self.place[node]][is_shift] += score * worth
            check()

    def _terms(self, reading: Reading) -> Sequence[tuple[Node, Score]]:
        if isinstance(reading, Listed):
            # A listing is a total too, with a digit for each face.
            base = self.sizes[reading.node].most + 1
            expect(0, len(self.faces) ** 2 * base.bit_length() / 4)
            return [(reading.node, {face: base**index for index, face in enumerate(self.faces)}.__getitem__)]
        return reading.terms if isinstance(reading, Scored) else ()

    def _values(self, memory: int, in_state: int, in_shift: int) -> tuple[Any, ...]:
        totals = self.in_state.read(in_state), self.in_shift.read(in_shift)
        values: list[Any] = [totals[is_shift][digit] for is_shift, digit in self.homes]
        for index, reading in enumerate(self.readings):
            if isinstance(reading, Remembered):
                assert reading.node.step.answer
                values[index] = reading.node.step.answer(self._memories[memory][self.stepped.index(reading.node)])
            elif isinstance(reading, Listed):
                values[index] = self._listing(values[index], self.sizes[reading.node].most + 1)
        return tuple(values)

    def _listing(self, packed: int, base: int) -> tuple[tuple[Any, int], ...]:
        pool = []
        for face in self.faces:
            if not packed:
                break
            packed, count = divmod(packed, base)
            if count:
                pool.append((face, count))
        return tuple(pool if self.is_descending else pool[::-1])

    def added_up(self) -> dict[tuple[Any, ...], int]:
        """Where each die scores alone, the readings are one plain sum of dice, in digits."""
        self._lay_out(width=0)

        def gain(face: Any, hand: int | None) -> int:
            known, given = self._arguments(face)
            counts = tuple(int(index == hand) for index in range(len(self.hands)))
            _, passing = self._step((known if hand is None else (0,) * len(known), given), counts, 0)
            return sum(count * gains[0] for count, gains in zip(passing, self.gains[face], strict=True))

        known_faces = {face for lookup in self.known.values() for face in lookup}
        parts = [Distribution.certain(sum(gain(face, None) for face in known_faces))]
        for hand, kinds in enumerate(self.hands):
            for count, die in kinds:
                parts.append(sums.repeated(sums.gather((gain(face, hand), ways) for face, ways in die.faces), count))
        totals = reduce(sums.add, sorted(parts, key=len))
        expect(len(totals) * 1e-6, len(totals) * 200)
        read = self.in_state.read
        return {tuple(read(packed)): ways for packed, ways in totals}

    def _enough(self, feed: tuple[int, ...]) -> int | None:
        """If a hand's dice are only ever kept from, how many of them the keeps can reach."""
        fed = {node for node, share in zip(self.dealt, feed, strict=True) if share}
        readers = [node for node in self.stepped if fed.intersection(node.inputs)]
        if any(fed.intersection(pools_read(reading)) for reading in self.readings):
            return None
        return (
            max((self.windows[node][1] for node in readers), default=0) if set(readers) <= set(self.windows) else None
        )

    def face_by_face(self, total: int) -> dict[tuple[Any, ...], int]:
        width = (total.bit_length() // 8 + 1) * 8
        self._lay_out(width)
        faces = with_gaps(self.faces) if any(node.step.minds_gaps for node in self.stepped) else self.faces
        hands = [
            Hand(tuple(kinds), faces, self._enough(feed)) for kinds, feed in zip(self.hands, self.feeds, strict=True)
        ]
        # By the dice left in each hand, then by memory and the state's digits together in one integer.
        states: dict[tuple[Left, ...], dict[int, int]] = {tuple(hand.start for hand in hands): {0: 1}}
        empty = tuple((0,) * len(hand.start) for hand in hands)
        can_retire = not any(self.known.values())
        finished: list[dict[int, int]] = []
        moves_by_face: dict[tuple[Any, ...], dict[tuple[int, ...], _Moves]] = {}
        for index, face in enumerate(faces):
            if can_retire and empty in states:
                finished.append(states.pop(empty))
            arguments, gains = self._arguments(face), tuple(map(tuple, self.gains[face]))
            moves = moves_by_face.setdefault((arguments, gains), {})
            following: defaultdict[tuple[Left, ...], defaultdict[int, int]] = defaultdict(lambda: defaultdict(int))
            at_faces = [hand.at_faces[index] for hand in hands]
            for left, group in states.items():
                items = group.items()
                for counts, rest, ways in _deals(hands, at_faces, left):
                    if (row := moves.get(counts)) is None:
                        row = moves[counts] = self._moves(arguments, gains, counts, width)
                    target = following[rest]
                    for state, weight in items:
                        change, shift = row[state & _MEMORY_MASK]
                        target[state + change] += weight * ways << shift
                    if len(group) > 100:
                        expect(0, BYTES_TO_REGROW * len(target))
                check()
            states = following  # type: ignore[assignment]
        return self._results([*finished, states.get(empty, {})], width // 8)

    def _moves(self, arguments: Any, gains: Sequence[Sequence[int]], counts: tuple[int, ...], width: int) -> _Moves:
        scoring = [(place, gain[0] << _MEMORY_BITS, gain[1] * width) for place, gain in enumerate(gains) if any(gain)]

        def move(memory: int) -> tuple[int, int]:
            following, passing = self._step(arguments, counts, memory)
            change, shift = following - memory, 0
            for place, to_state, to_shift in scoring:
                change += passing[place] * to_state
                shift += passing[place] * to_shift
            return change, shift

        return _Moves(move)

    def _results(self, groups: Sequence[dict[int, int]], width: int) -> dict[tuple[Any, ...], int]:
        results: defaultdict[tuple[Any, ...], int] = defaultdict(int)
        for group in groups:
            for state, packed in group.items():
                for in_shift, ways in _unpacked(packed, width):
                    results[self._values(state & _MEMORY_MASK, state >> _MEMORY_BITS, in_shift)] += ways
                expect(0, BYTES_TO_REGROW * len(results))
        return results


def _deals(hands: Sequence[Hand], faces: Sequence[AtFace], left: tuple[Left, ...]) -> list[Any]:
    deals: list[Any] = [((), (), 1)]
    for hand, face, in_hand in zip(hands, faces, left, strict=True):
        choices = hand.deal(face, in_hand)
        if len(deals) > 1000:
            expect(len(deals) * len(choices) * 1e-6, len(deals) * len(choices) * 250)
        deals = [
            ((*counts, count), (*rest, kept), ways * share)
            for counts, rest, ways in deals
            for count, kept, share in choices
        ]
    return deals


def _unpacked(packed: int, width: int) -> Iterator[tuple[int, int]]:
    raw = packed.to_bytes(packed.bit_length() // 8 + 1, "little")
    for place, start in enumerate(range(0, len(raw), width)):
        if ways := int.from_bytes(raw[start : start + width], "little"):
            yield place, ways
