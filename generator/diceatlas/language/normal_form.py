"""The normal form of a plain roll: what it means, whatever its spelling. Its canonical spelling keys the tables."""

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
    """A test of a face, such as 5 or higher."""

    sign: Literal[">=", "<=", "="]
    value: int

    @classmethod
    def of(cls, sign: str, value: int) -> "Condition":
        """The condition for any sign. `>` and `<` are strict."""
        if sign == "=":
            return cls("=", value)
        return cls(">=", value + (sign == ">")) if sign[0] == ">" else cls("<=", value - (sign == "<"))

    def holds(self, face: int) -> bool:
        return face == self.value or self.sign == (">=" if face > self.value else "<=")


@dataclass(frozen=True, slots=True)
class Reroll:
    """A reroll of the faces that meet a condition: `once`, or until none does."""

    on: Condition
    once: bool


@dataclass(frozen=True, slots=True)
class Explode:
    """An explosion on the faces that meet a condition. If it `compounds`, the new throw adds to the same die."""

    on: Condition
    compounds: bool


@dataclass(frozen=True, slots=True)
class Pick:
    """A keep or a drop of the highest or lowest few."""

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
    """A whole number."""

    value: int


@dataclass(frozen=True, slots=True)
class Pool:
    """Like dice with their modifiers. With a `count`, its value is how many meet that, and not their total."""

    dice: int
    die: Die
    reroll: Reroll | None = None
    explode: Explode | None = None
    picks: tuple[Pick, ...] = ()
    count: Condition | None = None

    @property
    def is_bare(self) -> bool:
        """Whether it has no modifier."""
        return not (self.reroll or self.explode or self.picks or self.count)

    @property
    def fault(self) -> str | None:
        """Why these dice cannot be thrown, if they cannot."""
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
        """Whether its explosions add dice to it."""
        return self.explode is not None and not self.explode.compounds


@dataclass(frozen=True, slots=True)
class Group:
    """Rolls in braces, of whose totals some are kept."""

    members: tuple["Roll", ...]
    picks: tuple[Pick, ...]


@dataclass(frozen=True, slots=True)
class Middle:
    """The middle one of three like dice."""

    die: Die


@dataclass(frozen=True, slots=True)
class Nth:
    """One die or member, picked by its rank from the highest."""

    rank: int
    of: Pool | Group


@dataclass(frozen=True, slots=True)
class LargestMatch:
    """The size of the largest set of equal dice."""

    pool: Pool


@dataclass(frozen=True, slots=True)
class Extreme:
    """The lowest or highest of some rolls."""

    name: Literal["min", "max"]
    members: tuple["Roll", ...]


@dataclass(frozen=True, slots=True)
class Absolute:
    """A roll without its minus sign."""

    of: "Roll"


@dataclass(frozen=True, slots=True)
class Negation:
    """A roll with its sign flipped."""

    of: "Roll"


@dataclass(frozen=True, slots=True)
class Operation:
    """One sign and its right-hand operand."""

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
    """A comparison of two rolls."""

    left: Roll
    comparison: Comparison
    right: Roll


def pools_in(roll: Roll) -> Iterator[Pool]:
    """Every pool of dice that the roll throws."""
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
