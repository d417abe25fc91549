"""The parameters of a table, such as dice and sides, whose values a grid's blocks choose among."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from diceatlas.catalogue.relations import Column
from diceatlas.language.limits import MAX_DICE, MAX_SIDES

POLYHEDRAL = (4, 6, 8, 10, 12, 20)
# One value of each parameter, as stored. In a Point, a name is its place among the choices.
Values = Sequence[int | str]
Point = tuple[int, ...]


@dataclass(frozen=True)
class Parameter:
    """A whole number within `limits`, or the place of a name among `choices` (name: spelling in a label).

    `possible`, given the parameters before it, narrows the limits, and `rule` says how in words. An
    `optional` one that a grid leaves out takes every possible value.
    """

    name: str
    description: str
    limits: range
    possible: Callable[..., range] | None = None
    rule: str = ""
    optional: bool = False
    choices: Mapping[str, str] = field(default_factory=dict)

    @property
    def column(self) -> Column:
        return Column(self.name, str if self.choices else int, self.description)

    def given(self, earlier: Sequence[int]) -> range:
        """Its possible values, given those of the parameters before it."""
        return self.possible(*earlier) if self.possible else self.limits

    def stored(self, value: int) -> int | str:
        return list(self.choices)[value] if self.choices else value


def values_at(point: Point, parameters: Sequence[Parameter]) -> Values:
    return tuple(parameter.stored(value) for parameter, value in zip(parameters, point, strict=True))


DICE = Parameter("dice", "How many dice are thrown.", range(1, MAX_DICE + 1))
SIDES = Parameter("sides", "Sides on each die.", range(1, MAX_SIDES + 1))
SMALLER = Parameter("smaller", "Sides on the smaller die.", SIDES.limits)
LARGER = Parameter(
    "larger",
    "Sides on the larger die.",
    SIDES.limits,
    lambda low: range(low, MAX_SIDES + 1),
    "no less than smaller",
)
KEEP = Parameter(
    "keep",
    "How many dice are kept.",
    DICE.limits,
    lambda dice, _: range(1, dice),
    "below dice",
    optional=True,
)
