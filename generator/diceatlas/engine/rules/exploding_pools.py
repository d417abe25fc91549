"""Readings of a pool whose dice explode, in the throws that go further than they are followed.

Such a throw is known in part. A die that grows has a face of "this much or more", and a pool that grows has "this
many or more" of some dice. Each reading is then exact or a lower bound, or else this raises UndecidedError.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from math import inf
from operator import eq
from typing import Any, NamedTuple

from diceatlas.engine.rules.beyond import AtLeast, UndecidedError, low_of
from diceatlas.language.normal_form import Pick
from diceatlas.maths.pools import operators
from diceatlas.maths.pools.graph import FaceScore, PoolInput, PoolNode, Reading, ScoreReading
from diceatlas.maths.pools.sources import DiceCounts, DiceGroup, WeightedDie
from diceatlas.maths.pools.sweep import read_pools
from diceatlas.maths.ways import Ways, mixture


def holds_bounds(handfuls: Sequence[DiceCounts]) -> bool:
    return any(_is_bound(count) or _is_bound(die.faces[0][0]) for handful in handfuls for count, die in handful)


def known_part(handfuls: Sequence[DiceCounts]) -> list[DiceCounts] | None:
    """The throws that are known in full, so that some dice fall short of their total. None if there are none."""
    if any(_is_bound(count) for handful in handfuls for count, _ in handful):
        return None
    return _without_bounded_faces(handfuls)


def _without_bounded_faces(handfuls: Sequence[DiceCounts]) -> list[DiceCounts] | None:
    return _with_faces(handfuls, lambda face: None if _is_bound(face) else face)


def _with_faces(handfuls: Sequence[DiceCounts], becomes: Callable[[Any], Any]) -> list[DiceCounts] | None:
    def changed(die: WeightedDie) -> WeightedDie:
        faces: Counter[Any] = Counter()
        for face, ways in die.faces:
            faces[becomes(face)] += ways
        return WeightedDie(tuple((face, ways) for face, ways in faces.items() if face is not None), die.total)

    found = [tuple((count, changed(die)) for count, die in handful) for handful in handfuls]
    return found if all(die.faces for handful in found for _, die in handful) else None


def read_with_bounds(handfuls: Sequence[DiceCounts], readings: Sequence[Reading]) -> Ways:
    """As `read_pools`, for handfuls with a count or a face that is known only by a bound."""
    faces = [face for handful in handfuls for _, die in handful for face, _ in die.faces]
    if not (lows := [face.low for face in faces if _is_bound(face)]):
        return _read(handfuls, readings, None)
    # The faces need an order, so all from the lowest bound up become one.
    top = AtLeast(min(lows))

    def lumped(some: Sequence[DiceCounts]) -> Ways:
        return _read(_with_faces(some, lambda face: top if low_of(face) >= top.low else face) or (), readings, top)

    known = _without_bounded_faces(handfuls)
    if known is None or all(_is_bound(face) or face < top.low for face in faces):
        return lumped(handfuls)
    # That blurs high faces which are known. So the throws in which all are known are counted again as they are.
    counts, total = mixture([(1, lumped(handfuls)), (-1, lumped(known)), (1, _read(known, readings, None))])
    return Ways({values: ways for values, ways in counts.items() if ways}, total)


class _Group(NamedTuple):
    """Dice in a pool: at least `least`, each with one of these faces. If it `is_open`, there may be any more.

    If it `grows`, then following the explosions further makes `least` higher.
    """

    least: int
    faces: tuple[Any, ...]
    is_open: bool = False
    grows: bool = False


def _read(handfuls: Sequence[DiceCounts], readings: Sequence[Reading], top: AtLeast | None) -> Ways:
    """Sweeps the dice that are surely there. A further reading tells if a die at the `top` has made a score a bound."""
    swept, always_bounds, flags = list(readings), set(), {}
    for place, reading in enumerate(readings):
        if not isinstance(reading, ScoreReading):
            _require_known(_groups_in(reading.node, handfuls))
            continue
        if _rises_with_more_dice(
            [(group, score) for node, score in reading.terms for group in _groups_in(node, handfuls)]
        ):
            always_bounds.add(place)
        swept[place] = ScoreReading(tuple((node, partial(_least_score, score)) for node, score in reading.terms))
        if at_top := [
            (node, partial(eq, top)) for node, score in reading.terms if top is not None and _is_bound(score(top))
        ]:
            flags[place] = len(swept)
            swept.append(ScoreReading(tuple(at_top)))
    counts, total = read_pools(
        [DiceGroup(tuple((low_of(n), die) for n, die in handful)) for handful in handfuls], swept
    )
    found: defaultdict[tuple[Any, ...], int] = defaultdict(int)
    for values, ways in counts.items():
        bounds = always_bounds.union(place for place, flag in flags.items() if values[flag])
        found[tuple(AtLeast(values[at]) if at in bounds else values[at] for at in range(len(readings)))] += ways
    return Ways(found, total)


def _is_bound(value: object) -> bool:
    return type(value) is AtLeast


def _least_score(score: FaceScore, face: Any) -> Any:
    return low_of(score(face))


def _require_known(groups: Iterable[_Group]) -> None:
    if any(group.is_open or any(map(_is_bound, group.faces)) for group in groups):
        raise UndecidedError


def _groups_in(node: PoolNode, handfuls: Sequence[DiceCounts]) -> list[_Group]:
    """What a pool may hold, leaving out any dice that were known before the throw."""
    if isinstance(node, PoolInput):
        kinds = (kind for place in node.sources for kind in handfuls[place])
        return [
            _Group(low_of(count), tuple(dict(die.faces)), _is_bound(count), _is_bound(count) and low_of(count) > 0)
            for count, die in kinds
        ]
    groups = [group for earlier in node.inputs for group in _groups_in(earlier, handfuls)]
    if node.operator is operators.UNION:
        return groups
    if node.operator is operators.ONLY:
        passing = ((group, tuple(filter(node.argument, group.faces))) for group in groups)
        return [group if faces == group.faces else _Group(0, faces, group.is_open) for group, faces in passing if faces]
    if node.operator is operators.KEEP:
        return reduce(_picked, node.argument.picks, groups)
    # The other functions tell equal dice from unequal ones, or go by how many there are.
    _require_known(groups)
    return [group._replace(least=0) for group in groups]


def _picked(groups: list[_Group], pick: Pick) -> list[_Group]:
    """A keep or drop is settled if enough sure dice rank before any that may be added."""
    if further := [face for group in groups if group.is_open for face in group.faces]:
        is_from_top = pick.kind[1] == "h"
        ahead = [
            group
            for group in groups
            if (min(group.faces) >= max(further) if is_from_top else max(group.faces) <= min(further))
        ]
        if (lacking := pick.count - sum(group.least for group in ahead)) > 0:
            raise UndecidedError(lacking if any(group.grows for group in ahead) else inf)
    if pick.kind[0] == "k":
        return [_Group(0, group.faces) for group in groups]
    return [group._replace(least=max(group.least - pick.count, 0)) for group in groups]


def _rises_with_more_dice(scored: Sequence[tuple[_Group, FaceScore]]) -> bool:
    """False if more dice cannot change a score. If they can, its bound must rise as explosions are followed further."""
    gains = [(group, list(map(score, group.faces))) for group, score in scored if group.is_open]
    if all(gain == 0 for _, some in gains for gain in some):
        return False
    least = [(group, min(map(low_of, some))) for group, some in gains]
    if any(gain < 0 for _, gain in least) or not any(gain > 0 and group.grows for group, gain in least):
        raise UndecidedError
    return True
