"""What a roll means, with its spelling taken away."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

Comparison: TypeAlias = Literal[">=", ">", "<=", "<", "="]
PickKind: TypeAlias = Literal["kh", "kl", "dh", "dl"]
PICK_KINDS: dict[str, PickKind] = {"kh": "kh", "kl": "kl", "dh": "dh", "dl": "dl"}
COMPARISONS: tuple[Comparison, ...] = (">=", ">", "<=", "<", "=")


@dataclass(frozen=True, slots=True)
class Die:
    """A plain die of `sides` faces, or one with the listed `faces`."""

    sides: int
    faces: tuple[int, ...] = ()
    is_fudge: bool = False

    @property
    def values(self) -> tuple[int, ...] | range:
        return self.faces or range(1, self.sides + 1)


FUDGE = Die(3, (-1, 0, 1), is_fudge=True)


@dataclass(frozen=True, slots=True)
class Condition:
    sign: Literal[">=", "<=", "="]
    value: int

    @classmethod
    def of(cls, sign: str, value: int) -> "Condition":
        """`>` and `<` are strict."""
        if sign == "=":
            return cls("=", value)
        return cls(">=", value + (sign == ">")) if sign[0] == ">" else cls("<=", value - (sign == "<"))

    def holds(self, face: int) -> bool:
        return face == self.value or self.sign == (">=" if face > self.value else "<=")


@dataclass(frozen=True, slots=True)
class Reroll:
    on: Condition
    once: bool


@dataclass(frozen=True, slots=True)
class Explode:
    on: Condition
    compounds: bool


@dataclass(frozen=True, slots=True)
class Pick:
    """Keep or drop the highest or lowest few."""

    kind: PickKind
    count: int


def kept_ranks(picks: tuple[Pick, ...], size: int) -> tuple[int, int]:
    """The first kept rank and the one past the last, counting from the highest of `size`. They may be equal."""
    first, stop = 0, size
    for pick in picks:
        match pick.kind:
            case "kh":
                stop = min(first + pick.count, stop)
            case "kl":
                first = max(stop - pick.count, first)
            case "dh":
                first = min(first + pick.count, stop)
            case "dl":
                stop = max(stop - pick.count, first)
    return first, stop


@dataclass(frozen=True, slots=True)
class Number:
    value: int


@dataclass(frozen=True, slots=True)
class Pool:
    dice: int
    die: Die
    reroll: Reroll | None = None
    explode: Explode | None = None
    picks: tuple[Pick, ...] = ()
    count: Condition | None = None

    @property
    def is_bare(self) -> bool:
        return not (self.reroll or self.explode or self.picks or self.count)

    @property
    def fault(self) -> str | None:
        """Why these dice could not be thrown."""
        faces, reroll, explode = self.die.values, self.reroll, self.explode
        if reroll and not reroll.once and reroll.on.holds(faces[0]) and reroll.on.holds(faces[-1]):
            return "Every face is rerolled, so the die never settles. Leave a face to stand."
        if explode and all(map(explode.on.holds, self._standing_ends)):
            return "Every face explodes, so the roll never ends. Leave a face that stops."
        if explode and max(faces[0], faces[0] if explode.on.sign == "<=" else explode.on.value) < 1:  # noqa: SIM102
            if explode.on.holds(faces[0]) or explode.on.value in faces or explode.on.holds(faces[-1]):
                return "Only faces of 1 or more can explode. Name a higher face."
        return None

    @property
    def _standing_ends(self) -> tuple[int, int]:
        """The lowest and highest faces that a die can come to rest on."""
        faces, reroll = self.die.values, self.reroll
        if not reroll or reroll.once:
            return faces[0], faces[-1]
        start = 0 if reroll.on.sign == "<=" else bisect_left(faces, reroll.on.value)
        stop = len(faces) if reroll.on.sign == ">=" else bisect_right(faces, reroll.on.value)
        return faces[0 if start else stop], faces[-1 if stop < len(faces) else start - 1]

    @property
    def grows(self) -> bool:
        return self.explode is not None and not self.explode.compounds


@dataclass(frozen=True, slots=True)
class Group:
    members: tuple["Roll", ...]
    picks: tuple[Pick, ...]


@dataclass(frozen=True, slots=True)
class Middle:
    die: Die


@dataclass(frozen=True, slots=True)
class Nth:
    rank: int
    of: Pool | Group


@dataclass(frozen=True, slots=True)
class LargestMatch:
    pool: Pool


@dataclass(frozen=True, slots=True)
class Extreme:
    name: Literal["min", "max"]
    members: tuple["Roll", ...]


@dataclass(frozen=True, slots=True)
class Absolute:
    of: "Roll"


@dataclass(frozen=True, slots=True)
class Negation:
    of: "Roll"


@dataclass(frozen=True, slots=True)
class Operation:
    sign: str
    operand: "Roll"
    position: int = field(default=0, compare=False)


@dataclass(frozen=True, slots=True)
class Arithmetic:
    """Additions and subtractions, or multiplications and divisions, from left to right."""

    first: "Roll"
    steps: tuple[Operation, ...]

    @property
    def is_sum(self) -> bool:
        return self.steps[0].sign in "+-"


Roll: TypeAlias = Number | Pool | Group | Middle | Nth | LargestMatch | Extreme | Absolute | Negation | Arithmetic


@dataclass(frozen=True, slots=True)
class Question:
    left: Roll
    comparison: Comparison
    right: Roll


def pools_in(roll: Roll) -> Iterator[Pool]:
    """Every handful of dice that the roll throws."""
    match roll:
        case Pool():
            yield roll
        case Middle(die):
            yield Pool(3, die)
        case Nth(of=inner) | LargestMatch(inner) | Absolute(inner) | Negation(inner):
            yield from pools_in(inner)
        case Group(members) | Extreme(members=members):
            for member in members:
                yield from pools_in(member)
        case Arithmetic(first, steps):
            for operand in (first, *(step.operand for step in steps)):
                yield from pools_in(operand)
