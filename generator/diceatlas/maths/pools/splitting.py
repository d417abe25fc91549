"""Splits dice by what they score. If three of 8d10 have missed, they are three dice that miss and five that hit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from math import comb, prod
from typing import NamedTuple

from diceatlas.budget import check
from diceatlas.maths.pools.graph import Direction, Reading, direction_for, topological_order
from diceatlas.maths.pools.operators import Face
from diceatlas.maths.pools.plan import Effects, faces_of, is_die_by_die
from diceatlas.maths.pools.sources import DiceCounts, DiceGroup, WeightedDie
from diceatlas.maths.pools.totals import LOW_BITS, Readout, Totals

_MOST_SPLITS = 3000
# With more splits than this for each value, one sweep of the whole is quicker than one for each.
_MOST_SPLITS_A_VALUE = 3


class Split(NamedTuple):
    """The dice of each source in one case, and its chance."""

    chance: Fraction
    dice: tuple[DiceCounts, ...]


class _Share(NamedTuple):
    """One way that some like dice fall into classes: its ways, what they gain, and the dice of each class."""

    ways: int
    gain: int
    dice: DiceCounts


def split_by_readings(sources: Sequence[DiceGroup], readings: Sequence[Reading]) -> dict[Readout, list[Split]] | None:
    """The cases that give each combination of the readings' values.

    None unless the readings score each die alone, and in few enough ways.
    """
    nodes = topological_order(readings)
    if not is_die_by_die(nodes, readings):
        return None
    direction = direction_for(nodes, [source.size for source in sources], {})
    assert isinstance(direction, Direction)
    faces = faces_of(sources, nodes, direction)
    totals = Totals(readings, faces, direction, width=0)
    effects = Effects(nodes, len(sources), faces, totals)
    kinds = []
    for place, (source, by_face) in enumerate(zip(sources, effects.of_sources, strict=True)):
        gains = {face: effect.gain for face, effect in zip(faces, by_face, strict=True)}
        kinds += [(place, count, _classes(die, gains)) for count, die in source.dice]
    if prod(comb(count + len(classes) - 1, count) for _, count, classes in kinds) > _MOST_SPLITS:
        return None
    known, total = sum(effect.gain for effect in effects.of_known), prod(source.denominator for source in sources)
    splits: defaultdict[int, list[Split]] = defaultdict(list)
    for shares in product(*(list(_shares(count, classes)) for _, count, classes in kinds)):
        dice: list[DiceCounts] = [()] * len(sources)
        for (place, _, _), share in zip(kinds, shares, strict=True):
            dice[place] += share.dice
        gain = known + sum(share.gain for share in shares)
        splits[gain >> LOW_BITS].append(Split(Fraction(prod(share.ways for share in shares), total), tuple(dice)))
        check()
    if sum(map(len, splits.values())) > _MOST_SPLITS_A_VALUE * len(splits):
        return None
    return dict(zip(totals.readouts(list(splits), (), {}), splits.values(), strict=True))


def _classes(die: WeightedDie, gains: dict[Face, int]) -> list[tuple[int, WeightedDie]]:
    """Each gain that a die can have, with the die that shows only the faces which have it."""
    faces: defaultdict[int, list[tuple[Face, int]]] = defaultdict(list)
    for face, ways in die.faces:
        faces[gains[face]].append((face, ways))
    return [(gain, WeightedDie(tuple(some), sum(ways for _, ways in some))) for gain, some in faces.items()]


def _shares(dice: int, classes: Sequence[tuple[int, WeightedDie]]) -> Iterator[_Share]:
    partial = [(dice, _Share(1, 0, ()))]
    for place, (gain, die) in enumerate(classes, 1):
        partial = [
            (
                left - here,
                _Share(
                    share.ways * comb(left, here) * die.total**here,
                    share.gain + here * gain,
                    (*share.dice, (here, die)) if here else share.dice,
                ),
            )
            for left, share in partial
            for here in range(left if place == len(classes) else 0, left + 1)
        ]
        check()
    return (share for _, share in partial)
