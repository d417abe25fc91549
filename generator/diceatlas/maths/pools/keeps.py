"""The score of what is kept of a pool, by a closed form. Where one applies, it is several times as fast as a sweep."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from diceatlas.maths.distribution import Distribution
from diceatlas.maths.pools.direction import choices_at_a_face
from diceatlas.maths.pools.graph import FaceScore, PoolInput, PoolNode, PoolSize, PoolStep
from diceatlas.maths.pools.operators import ONLY, UNION, Face
from diceatlas.maths.pools.sources import DiceGroup
from diceatlas.maths.ranks import best_of_mixed, is_quick, kept_total, seconds_for_mixed

# Rough costs, which only choose the method. A sweep's is overestimated when there are few dice of each kind.
_LEAST_SWEEP_SECONDS, _MOST_SECONDS, _CHOICES_A_SECOND = 0.002, 3, 500_000


class _Kind(NamedTuple):
    """So many like dice: the ways of each face with which one is in the pool, and the ways that it is filtered out."""

    dice: int
    faces: dict[Face, int]
    absent: int = 0


def kept_score(sources: Sequence[DiceGroup], keep: PoolStep, score: FaceScore) -> Distribution | None:
    """The total score of the dice that a keep passes on. None unless a closed form is the quicker way to count it."""
    places = _places(keep.inputs[0])
    if places is None or sorted(places) != list(range(len(sources))):
        return None
    kinds = _kinds(keep.inputs[0], sources)
    size = PoolSize(sum(kind.dice for kind in kinds), not any(kind.absent for kind in kinds))
    windows = {way: window for way in (True, False) if (window := keep.argument(size, way))}
    for is_descending, (first, stop) in windows.items() if kinds else ():
        if kinds[1:] and not first == 0 < stop < size.most:
            continue
        faces = sorted(set[Face]().union(*(kind.faces for kind in kinds)), reverse=is_descending)
        scores = list(map(score, faces))
        dice = [(kind.dice, [kind.faces.get(face, 0) for face in faces]) for kind in kinds]
        if not size.is_exact:
            # A die that is filtered out is as good as one that ranks last and scores nothing.
            scores.append(0)
            dice = [(count, [*ways, kind.absent]) for (count, ways), kind in zip(dice, kinds, strict=True)]
        if kinds[1:]:
            is_quicker = _beats_a_sweep(seconds_for_mixed(scores, dice, stop), sources, len(faces), windows)
            return best_of_mixed(scores, dice, stop) if is_quicker else None
        ranked = list(zip(scores, dice[0][1], strict=True))
        return kept_total(ranked, size.most, first, stop) if is_quick(ranked, size.most, first, stop) else None
    return None


def _beats_a_sweep(
    seconds: float, sources: Sequence[DiceGroup], faces: int, windows: Mapping[bool, tuple[int, int]]
) -> bool:
    """Whether so many seconds are less than a sweep would take, given the ranks that it keeps in each direction."""
    dice = [die for source in sources for _, die in source.dice]
    sweeps = (faces * choices_at_a_face(dice, stop, is_descending=way) for way, (_, stop) in windows.items())
    return seconds <= _LEAST_SWEEP_SECONDS or (seconds <= _MOST_SECONDS and seconds * _CHOICES_A_SECOND <= min(sweeps))


def _places(pool: PoolNode) -> list[int] | None:
    """The places of a pool's sources, as often as it uses each. None unless it only joins and filters their dice."""
    if isinstance(pool, PoolInput):
        return list(pool.sources)
    if pool.operator is not UNION and pool.operator is not ONLY:
        return None
    places = []
    for part in map(_places, pool.inputs):
        if part is None:
            return None
        places += part
    return places


def _kinds(pool: PoolNode, sources: Sequence[DiceGroup]) -> list[_Kind]:
    """The dice of such a pool."""
    if isinstance(pool, PoolInput):
        thrown = [_Kind(count, {face: 1}) for face, count in pool.known]
        return thrown + [_Kind(count, dict(die.faces)) for place in pool.sources for count, die in sources[place].dice]
    kinds = [kind for part in pool.inputs for kind in _kinds(part, sources)]
    return kinds if pool.operator is UNION else [_filtered(kind, pool) for kind in kinds]


def _filtered(kind: _Kind, only: PoolStep) -> _Kind:
    faces = {face: ways for face, ways in kind.faces.items() if only.argument(face)}
    return _Kind(kind.dice, faces, kind.absent + sum(kind.faces.values()) - sum(faces.values()))
