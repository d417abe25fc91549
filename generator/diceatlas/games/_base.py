"""What a game's file declares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Setting(NamedTuple):
    variant: str
    rating: int
    difficulty: int


class Kinds(NamedTuple):
    """A pool that is read as a tuple: how many dice show each kind of face. Other faces count for nothing."""

    dice: int
    sides: int
    kinds: tuple[tuple[int, ...], ...]


class Axis(NamedTuple):
    meaning: str
    values: range
    typical: int


Part = str | Kinds
NO_DIFFICULTY = Axis("None: always 0", range(1), 0)


@dataclass(frozen=True, eq=False)
class Game:
    """One entry of `games`.

    dice:      for a variant and a rating, the independent parts of the throw, each in notation or as Kinds.
    result:    the rule: from the setting and a reading of each part, one of `results`.
    results:   worst first. Those from `first_success` on are successes; None where nothing is.
    variants:  each with its name in the game's own words.
    """

    key: str
    name: str
    rule: str
    rating: Axis
    results: tuple[str, ...]
    first_success: str | None
    dice: Callable[[str, int], Sequence[Part]]
    result: Callable[..., str]
    difficulty: Axis = NO_DIFFICULTY
    variants: Mapping[str, str] = field(default_factory=lambda: {"standard": "Standard"})
    variant_meaning: str = "Variant"
    aliases: tuple[str, ...] = ()
    wording: Mapping[str, str] = field(default_factory=dict)

    @property
    def has_difficulty(self) -> bool:
        return self.difficulty is not NO_DIFFICULTY

    @property
    def has_several_successes(self) -> bool:
        return self.first_success not in (None, self.results[-1])

    @property
    def about(self) -> dict[str, str]:
        """Its row of the `games` table."""
        meanings = {"rating_meaning": self.rating.meaning, "difficulty_meaning": self.difficulty.meaning}
        return {"game": self.key, "name": self.name, "rule": self.rule, **meanings}

    @property
    def row_count(self) -> int:
        return len(self.variants) * len(self.rating.values) * len(self.difficulty.values) * len(self.results)

    def is_success(self, result: str) -> bool | None:
        if self.first_success is None:
            return None
        return self.results.index(result) >= self.results.index(self.first_success)

    def words_for(self, result: str) -> str:
        return self.wording.get(result, result.replace("_", " ").capitalize())
