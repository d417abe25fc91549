"""The values of an AnyDice program: numbers, sequences and dice."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from diceatlas.budget import expect
from diceatlas.language.limits import MAX_PROGRAM_DIGITS
from diceatlas.maths.distribution import Distribution

# Work on a sequence this long is worth a look at the budget.
LONG_SEQUENCE = 200
NUMBER_LIMIT = 10**MAX_PROGRAM_DIGITS
TOO_LARGE = f"This makes a number of more than {MAX_PROGRAM_DIGITS} digits, which is the limit. Use smaller ones."


@dataclass(eq=False, slots=True)
class Die:
    """One die whose outcomes are counted. It equals only itself, so it is quick to look up.

    If its ways were rounded, `error` bounds the sum of the errors in its chances. It still has every outcome.
    """

    odds: Distribution
    error: float = 0.0


# A sum of independent throws: so many of each die.
Terms: TypeAlias = tuple[tuple[Die, int], ...]


class Dice(NamedTuple):
    """A pool of `size` like dice. Each is a sum of `terms` and a `shift`, which is counted only once it is needed."""

    size: int
    terms: Terms
    shift: int = 0

    @property
    def one(self) -> "Dice":
        """One of its dice."""
        return self if self.size == 1 else Dice(1, self.terms, self.shift)

    @property
    def summed(self) -> "Dice":
        """Its total, as one die."""
        if (size := self.size) <= 1:
            return self
        return Dice(1, tuple([(die, throws * size) for die, throws in self.terms]), self.shift * size)


Sequence: TypeAlias = tuple[int, ...]
Value: TypeAlias = int | Dice | Sequence

# The die with no faces. A rolled number of empty dice has none either, but `#` and `@` take it for one die.
EMPTY, ROLLED_EMPTY = Dice(0, ()), Dice(0, (), 1)


def is_empty(value: Value) -> bool:
    """Whether a value is the empty die."""
    return type(value) is Dice and not value.size


def total_of(sequence: Sequence) -> int:
    if len(sequence) > LONG_SEQUENCE:
        expect(len(sequence) * 1e-8)
    return sum(sequence)


def number_or_dice(value: Value) -> int | Dice:
    """A value as arithmetic takes it, to which a sequence is its total."""
    return value if isinstance(value, int | Dice) else total_of(value)


def as_dice(value: Value) -> Dice:
    """A value as a parameter marked `:d` takes it: a number, or the total of a sequence, is a die with one face."""
    return value if isinstance(value, Dice) else Dice(1, (), value if isinstance(value, int) else total_of(value))


def kind_of(value: Value) -> str:
    """What a message calls a value."""
    return "a number" if isinstance(value, int) else "dice" if isinstance(value, Dice) else "a sequence"
