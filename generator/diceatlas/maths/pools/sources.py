"""How many of the dice still in hand show the face that is being visited."""

from collections.abc import Sequence
from itertools import accumulate
from math import prod
from typing import Any, NamedTuple

from diceatlas.budget import check
from diceatlas.maths.pools.graph import Handful
from diceatlas.maths.sums import binomial

Left = tuple[int, ...]


class AtFace(NamedTuple):
    """For each kind of die: its ways here, its ways on later faces, and the first kind that is alike from here on."""

    ways: tuple[int, ...]
    later: tuple[int, ...]
    alike: tuple[int, ...]


class Hand:
    """Dice that no reading tells apart but by their faces. Past the first `enough` of them, none matters."""

    def __init__(self, dice: Handful, faces: Sequence[Any], enough: int | None) -> None:
        self.start: Left = tuple(count for count, _ in dice)
        self._enough = enough if enough is not None and enough < sum(self.start) else None
        lookups = [dict(die.faces) for _, die in dice]
        columns = [[lookup.get(face, 0) for face in faces] for lookup in lookups]
        onward = [list(accumulate(reversed(column), initial=0))[::-1] for column in columns]
        # A d8 that has not shown 7 or 8 is a d6, so from there on the two are dealt as one kind.
        alike, backwards = [0] * len(dice), []
        for index in reversed(range(len(faces))):
            firsts: dict[tuple[int, int], int] = {}
            ways = tuple(column[index] for column in columns)
            alike = [firsts.setdefault(mark, kind) for kind, mark in enumerate(zip(alike, ways, strict=True))]
            later = tuple(rest[index + 1] for rest in onward)
            backwards.append(AtFace(ways, later if self._enough is not None else tuple(map(bool, later)), tuple(alike)))
            check()
        self.at_faces = backwards[::-1]
        self._dealt: dict[tuple[AtFace, Left], list[tuple[int, Left, int]]] = {}

    def deal(self, face: AtFace, left: Left) -> list[tuple[int, Left, int]]:
        """Each choice as how many dice show this face, what is then left, and its ways."""
        if (face, left) not in self._dealt:
            self._dealt[face, left] = self._deal(face, left)
        return self._dealt[face, left]

    def _deal(self, face: AtFace, left: Left) -> list[tuple[int, Left, int]]:
        merged = [0] * len(left)
        for kind, count in zip(face.alike, left, strict=True):
            merged[kind] += count
        in_hand = sum(merged)
        needed = None if self._enough is None or not in_hand else self._enough - (sum(self.start) - in_hand)
        choices: list[tuple[int, Left, int]] = [(0, (), 1)]
        for count, ways, later in zip(merged, face.ways, face.later, strict=True):
            shares = list(enumerate(binomial(count, ways, int(bool(later)))))
            choices = [
                (shown + here, (*rest, count - here), so_far * share)
                for shown, rest, so_far in choices
                for here, share in (shares if needed is None else shares[: needed - shown])
                if share and (needed is None or shown + here < needed)
            ]
            check()
        if needed is not None:
            every = prod(
                (ways + later) ** count for count, ways, later in zip(merged, face.ways, face.later, strict=True)
            )
            unfinished = sum(ways * prod(map(pow, face.later, rest)) for _, rest, ways in choices)
            choices += [(needed, (0,) * len(left), every - unfinished)] if every > unfinished else []
        return choices
