"""Each pool function as one step: what it does at a face, given how many dice of each of its pools show that face.

A step takes its memory, its argument and those counts. It gives its new memory, and how many dice it passes on.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

# Each face with how many dice show it, highest first.
Multiset = tuple[tuple[Any, int], ...]


class Step(NamedTuple):
    """`answer` reads a number from the last memory. A step that `needs_order` must meet the faces highest first."""

    at_face: Callable[..., tuple[Any, int]]
    start: Any = 0
    answer: Callable[[Any], int] | None = None
    needs_order: bool = False
    minds_gaps: bool = False


def _keep(seen: int, window: tuple[int, int], count: int) -> tuple[int, int]:
    through = min(seen + count, window[1])
    return through, max(through - max(seen, window[0]), 0)


def _block(blockers: int, _: None, count: int, more: int) -> tuple[int, int]:
    removed = min(blockers + more, count)
    return blockers + more - removed, count - removed


def _wins(lead: int, _: None, ours: int, theirs: int) -> tuple[int, int]:
    """Our dice that wait unpaired are higher than these of theirs."""
    return lead + ours - theirs, min(max(lead, 0), theirs)


def _straight(runs: tuple[int, int], _: None, count: int) -> tuple[tuple[int, int], int]:
    run = runs[0] + 1 if count else 0
    return (run, max(run, runs[1])), 0


STEPS = {
    "pool": Step(lambda memory, _, *counts: (memory, sum(counts))),
    "only": Step(lambda memory, qualifies, count: (memory, count if qualifies else 0)),
    "keep": Step(_keep),
    "repeated": Step(lambda memory, least, count: (memory, int(count >= max(least, 1)))),
    "cancel": Step(lambda memory, _, ours, theirs: (memory, max(ours - theirs, 0))),
    "block": Step(_block, needs_order=True),
    "wins": Step(_wins, needs_order=True),
    "match": Step(lambda largest, _, count: (max(largest, count), 0), answer=int),
    "straight": Step(_straight, (0, 0), lambda runs: runs[1], minds_gaps=True),
}


def size_of(pool: Multiset) -> int:
    return sum(count for _, count in pool)


def with_gaps(faces: Sequence[int]) -> list[int | None]:
    """None stands between faces that are not consecutive."""
    spaced: list[int | None] = []
    for index, face in enumerate(faces):
        spaced += [None, face] if index and abs(face - faces[index - 1]) > 1 else [face]
    return spaced


def apply(step: Step, argument: Any, pools: Sequence[Multiset]) -> Any:
    """On dice that lie on the table: the pool that the step passes on, or its answer. `argument` may vary by face."""
    lookups = [dict(pool) for pool in pools]
    faces: Sequence[Any] = sorted(set().union(*lookups), reverse=True) if pools[1:] else list(lookups[0])
    memory, passed = step.start, []
    for face in with_gaps(faces) if step.minds_gaps else faces:
        counts = [lookup.get(face, 0) for lookup in lookups]
        memory, count = step.at_face(memory, argument(face) if callable(argument) else argument, *counts)
        if count:
            passed.append((face, count))
    return step.answer(memory) if step.answer else tuple(passed)
