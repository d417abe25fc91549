"""The sorted throws of pools: all of them, or one for each group that some readings cannot tell apart."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, combinations_with_replacement, groupby
from math import comb, prod
from typing import Any, NamedTuple

from diceatlas.budget import check, expect, foresee
from diceatlas.maths import costs
from diceatlas.maths.distribution import Distribution

# Faces and the number of dice that show each, as a linked list: the earlier ones, a pool's place, a face, a number.
_Placed = tuple[Any, int, int, int] | None
_SECONDS_A_THROW = 1e-6


class Pool(NamedTuple):
    """So many throws of one die."""

    die: Distribution
    size: int

    @property
    def throws(self) -> int:
        """How many sorted throws it has, or a huge number if that is past any budget."""
        return costs.multisets(len(self.die), self.size)


class Reading(NamedTuple):
    """A figure of a sorted throw: the sum of its dice's scores, each times the weight of its position.

    `scores` has one for each face of the pools, lowest first. With no `weights`, each position has a weight of 1.
    """

    scores: tuple[int, ...]
    weights: tuple[int, ...] | None = None


def faces_of(pools: Iterable[Pool]) -> list[int]:
    return sorted({face for pool in pools for face in pool.die.outcomes})


def all_throws(pool: Pool, *, highest_first: bool) -> tuple[Iterable[tuple[int, ...]], list[int]]:
    """Every sorted throw, in the order in which AnyDice goes through them, and the ways of each."""
    die, size = pool
    if size == 1:
        return [(face,) for face in die.outcomes], list(die.ways)
    foresee(pool.throws * _SECONDS_A_THROW)
    expect(0, pool.throws * (80 + size * die.total.bit_length() / 4))
    step = -1 if highest_first else 1
    faces, face_ways = die.outcomes[::step], die.ways[::step]
    if len(faces) == 1:
        return [(faces[0],) * size], [1]
    # For each number of dice: the ways of its throws, and where those start whose first die is past each face.
    ways: list[list[int]] = [[1]]
    past: list[list[int]] = [[0] * len(faces)]
    for dice in range(1, size + 1):
        own: list[int] = []
        past.append([])
        for place, weight in enumerate(face_ways):
            for rest in range(dice if place < len(faces) - 1 else 1):
                factor = comb(dice, rest) * weight ** (dice - rest)
                own += [factor * later for later in ways[rest][past[rest][place] :]]
                check()
            past[dice].append(len(own))
        ways.append(own)
    return combinations_with_replacement(faces, size), ways[size]


def most_groups(pools: Sequence[Pool], readings: Sequence[Reading]) -> int:
    """An upper bound on the number of groups of throws that the readings tell apart."""
    size = sum(pool.size for pool in pools)
    kinds = len(set(zip(*(reading.scores for reading in readings), strict=True))) or 1
    if all(reading.weights is None for reading in readings):
        alike = costs.multisets(kinds, size)
    else:
        runs = len(list(groupby(zip(*(reading.scores for reading in readings), strict=True))))
        weights = (reading.weights or (1,) * size for reading in readings)
        alike = costs.multisets(runs, sum(map(any, zip(*weights, strict=True))))
    spans = ((max(scores) - min(scores)) * (sum(weights) if weights else size) + 1 for scores, weights in readings)
    return min(alike, prod(spans))


def grouped_throws(
    pools: Sequence[Pool], readings: Sequence[Reading], *, highest_first: bool
) -> tuple[list[tuple[tuple[int, ...], ...]], list[int]]:
    """One throw of each pool for each value that the readings can have together, and the ways of that value.

    The readings are of all the dice, sorted together. It lists no throws: it goes through the faces in order, asks how
    many dice show each, and keeps one example of each value so far.
    """
    size = sum(pool.size for pool in pools)
    weights = [reading.weights or (1,) * size for reading in readings]
    read = [position for position in range(size) if any(own[position] for own in weights)]
    # It starts from the end that is nearer to the positions that are read, and stops once past them.
    is_reversed = bool(read) and size - read[0] < read[-1] + 1
    horizon = 0 if not read else size - read[0] if is_reversed else read[-1] + 1
    # All the readings are packed into one integer, so that one addition updates them.
    base = 1 + 2 * max(
        [sum(own) * max(map(abs, one.scores)) for one, own in zip(readings, weights, strict=True)] or [0]
    )
    through = [
        list(accumulate((weight * base**place for weight in own[:: -1 if is_reversed else 1]), initial=0))
        for place, own in enumerate(weights)
    ]
    steps = _steps(pools, readings, descending=highest_first != is_reversed)
    unplaced = [pool.die.total for pool in pools]
    last_faces = {place: face for place, face, _, _ in steps}
    states: dict[tuple[int, ...], dict[int, list[Any]]] = {tuple(pool.size for pool in pools): {0: [1, None]}}
    finished: dict[int, list[Any]] = {}
    for place, face, ways, scores in steps:
        unplaced[place] -= ways
        gains = [
            sum([score * own[position] for score, own in zip(scores, through, strict=True)])
            for position in range(size + 1)
        ]
        following: defaultdict[tuple[int, ...], dict[int, list[Any]]] = defaultdict(dict)
        for left, values in states.items():
            placed, own = size - sum(left), left[place]
            for count in range(0 if unplaced[place] else own, own + 1):
                factor, after = comb(own, count) * ways**count, (*left[:place], own - count, *left[place + 1 :])
                if is_over := placed + count >= horizon:
                    factor *= prod(map(pow, unplaced, after))
                merged, gain = finished if is_over else following[after], gains[placed + count] - gains[placed]
                for value, (so_far, example) in values.items():
                    if found := merged.get(value + gain):
                        found[0] += so_far * factor
                    else:
                        merged[value + gain] = [so_far * factor, (example, place, face, count) if count else example]
                expect(len(values) * 3e-7)
        states = following
    examples = [_example(placed, pools, last_faces, highest_first) for _, placed in finished.values()]
    return examples, [ways for ways, _ in finished.values()]


def _steps(
    pools: Sequence[Pool], readings: Sequence[Reading], *, descending: bool
) -> list[tuple[int, int, int, tuple[int, ...]]]:
    """Each pool's faces in turn, with their ways and scores. One face stands for all that are read alike."""
    faces = faces_of(pools)
    scores = dict(
        zip(faces, zip(*(one.scores for one in readings), strict=True) if readings else [()] * len(faces), strict=True)
    )
    # Where no reading minds positions, faces need not be neighbours to be alike.
    minds_positions = any(reading.weights for reading in readings)
    ordered = faces[:: -1 if descending else 1] if minds_positions else sorted(faces, key=scores.__getitem__)
    dice, steps = [dict(pool.die) for pool in pools], []
    for score, run in groupby(ordered, key=scores.__getitem__):
        alike = list(run)
        for place, die in enumerate(dice):
            if own := [face for face in alike if face in die]:
                steps.append((place, own[0], sum([die[face] for face in own]), score))
    return steps


def _example(
    placed: _Placed, pools: Sequence[Pool], last_faces: dict[int, int], highest_first: bool
) -> tuple[tuple[int, ...], ...]:
    """A throw of each pool. The dice that no reading reached show the last face."""
    throws: list[list[int]] = [[] for _ in pools]
    while placed:
        placed, place, face, count = placed
        throws[place] += [face] * count
    check()
    return tuple(
        tuple(sorted(throw + [last_faces[place]] * (pool.size - len(throw)), reverse=highest_first))
        for place, (pool, throw) in enumerate(zip(pools, throws, strict=True))
    )
