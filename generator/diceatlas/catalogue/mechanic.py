"""What a mechanic's file declares."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log2

from diceatlas.catalogue.parameters import Parameter
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.listing import Listing
from diceatlas.recount.counts import Counts, Recount


@dataclass(frozen=True)
class ExtraColumn:
    """A column beyond the common ones, stored as text or, if `is_chance`, divided by the total.

    Both counters take (outcome, ways of at least that outcome, *parameters); `recount` is for verify.
    """

    name: str
    description: str
    count: Callable[..., int]
    recount: Callable[..., int]
    is_chance: bool


@dataclass(frozen=True, eq=False)
class Mechanic:
    """One outcome table. Every function takes the parameters' stored values, in order.

    count:   the fast counter.
    rows:    how many outcomes it will list, without counting them.
    thrown:  the dice of one throw, as (how many, their faces).
    score:   the plain rule: the outcome of one throw, which comes before the parameters.
    recount: the ways by a second formula that shares no code with `count`; without one, verify
             interprets the label.
    """

    name: str
    title: str
    description: str
    order: int
    label: str
    parameters: tuple[Parameter, ...]
    count: Callable[..., Distribution | Listing]
    rows: Callable[..., int]
    thrown: Callable[..., Sequence[tuple[int, Sequence[int]]]]
    score: Callable[..., int | None]
    recount: Callable[..., Counts | Recount] | None = None
    is_common: Callable[..., bool] = lambda *_: False
    common_rule: str = ""
    extra_columns: tuple[ExtraColumn, ...] = ()
    is_unbounded: bool = False

    def label_of(self, values: Sequence[int | str]) -> str:
        spelt = zip(self.parameters, values, strict=True)
        return self.label.format(**{p.name: p.choices[v] if isinstance(v, str) else v for p, v in spelt})

    def bits(self, values: Sequence[int | str]) -> float:
        """The bits in the number of throws."""
        return sum(count * log2(len(faces)) for count, faces in self.thrown(*values))

    @cached_property
    def _label_pattern(self) -> re.Pattern[str]:
        pattern = re.escape(self.label)
        for parameter in self.parameters:
            spellings = "|".join(map(re.escape, parameter.choices.values())) or "[0-9]+"
            pattern = pattern.replace(re.escape(f"{{{parameter.name}}}"), f"(?P<{parameter.name}>{spellings})")
        return re.compile(pattern)

    def point_of(self, label: str) -> tuple[int, ...] | None:
        """The parameters, as numbers, of a label that belongs in this table."""
        if not (found := self._label_pattern.fullmatch(label)):
            return None
        point: list[int] = []
        for parameter in self.parameters:
            text = found[parameter.name]
            value = list(parameter.choices.values()).index(text) if parameter.choices else int(text)
            if value not in parameter.given(point):
                return None
            point.append(value)
        return tuple(point)


def like_dice(dice: int, sides: int, *_: object) -> list[tuple[int, range]]:
    return [(dice, range(1, sides + 1))]


def two_dice(smaller: int, larger: int) -> list[tuple[int, range]]:
    return [(1, range(1, smaller + 1)), (1, range(1, larger + 1))]
