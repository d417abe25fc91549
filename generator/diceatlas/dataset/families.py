"""What a grid can ask for: each kind of block, its parameters, and how big one of its entries is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import log2

from diceatlas.games import GAMES
from diceatlas.mechanics import MECHANICS
from diceatlas.mechanics._base import DICE, LARGER, SIDES, SMALLER, Mechanic, Parameter

Point = tuple[int, ...]
Values = Sequence[int | str]


@dataclass(frozen=True)
class Family:
    """`measure` gives an entry's rows, and the bits of the exact counts in one of them."""

    name: str
    parameters: tuple[Parameter, ...]
    measure: Callable[..., tuple[int, float]]

    def stored(self, point: Point) -> Values:
        return [parameter.stored(value) for parameter, value in zip(self.parameters, point, strict=True)]


def _measure(mechanic: Mechanic, *values: int | str) -> tuple[int, float]:
    return mechanic.rows(*values), mechanic.bits(values)


_PERCENT = Parameter("percent", "Chance of passing.", range(101), optional=True)
_GAME = Parameter("game", "The game.", range(len(GAMES)), optional=True, choices={key: key for key in GAMES})

FAMILIES = {
    family.name: family
    for family in (
        *(Family(m.name, m.parameters, partial(_measure, m)) for m in MECHANICS.values()),
        Family("doubles", (SMALLER, LARGER), lambda *_: (1, 0)),
        Family("pools", (DICE, SIDES), lambda dice, sides: (1, 2 * dice * log2(sides))),
        Family("checks", (_PERCENT,), lambda _: (1, 0)),
        # These dice are never listed face by face, so they may run to 2^20.
        Family("entropy", (replace(SIDES, limits=range(1, 2**20 + 1)),), lambda _: (1, 0)),
        Family("games", (_GAME,), lambda game: (GAMES[game].row_count, 130)),
    )
}
