"""AnyDice's operators, on numbers, sequences and dice."""

import operator
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import repeat
from typing import Any

from diceatlas.budget import check
from diceatlas.engine.anydice import pools
from diceatlas.engine.anydice.algebra import Algebra, bytes_of
from diceatlas.engine.anydice.values import (
    EMPTY,
    LONG_SEQUENCE,
    NUMBER_LIMIT,
    ROLLED_EMPTY,
    TOO_LARGE,
    Dice,
    Sequence,
    Value,
    as_dice,
    is_empty,
    number_or_dice,
)
from diceatlas.language.anydice.errors import RunError
from diceatlas.maths import sums
from diceatlas.maths.distribution import Distribution

# What AnyDice gives for 0 to a negative power: infinity, forced into a 64-bit integer.
_ZERO_TO_A_NEGATIVE_POWER = -(2**63)


def _times(left: int, right: int) -> int:
    if not -NUMBER_LIMIT < (product := left * right) < NUMBER_LIMIT:
        raise RunError(TOO_LARGE)
    return product


def _divided(left: int, right: int) -> int:
    """The quotient, rounded towards zero. Division by zero gives 0."""
    return sums.divide_toward_zero(left, right) if right else 0


def _power(base: int, exponent: int) -> int:
    if abs(base) == 1:
        return base if exponent % 2 else 1
    if exponent < 0:
        return 0 if base else _ZERO_TO_A_NEGATIVE_POWER
    if (abs(base).bit_length() - 1) * exponent > NUMBER_LIMIT.bit_length():
        raise RunError(TOO_LARGE)
    return _times(base**exponent, 1)


COMPARISONS: dict[str, Callable[[Any, Any], int]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
# Each operator on two numbers. Some give a bool, which a `+` before the call makes a number.
ON_NUMBERS: dict[str, Callable[[int, int], int]] = {
    **COMPARISONS,
    "+": operator.add,
    "-": operator.sub,
    "*": _times,
    "/": _divided,
    "^": _power,
    "&": lambda left, right: left != 0 and right != 0,
    "|": lambda left, right: left != 0 or right != 0,
}


def _digits(number: int) -> list[int]:
    """A number's digits, each with the number's sign."""
    if abs(number) >= NUMBER_LIMIT:
        raise RunError(TOO_LARGE)
    return [int(digit) if number > 0 else -int(digit) for digit in str(abs(number))]


def _compared(sign: str, left: Distribution, right: Distribution) -> Distribution:
    holds = COMPARISONS[sign]
    yes = sum(ways for ways, lead in zip(sums.contest(left, right), (1, 0, -1), strict=True) if holds(lead, 0))
    return Distribution.from_counts({0: left.total * right.total - yes, 1: yes})


class Operators:
    """The operators of one run. `highest_first` is its position order."""

    def __init__(self) -> None:
        self.algebra, self.highest_first = Algebra(), True

    def prefix(self, sign: str, value: Value) -> Value:
        if sign == "#":
            if isinstance(value, Dice):
                return 1 if value == ROLLED_EMPTY else value.size
            return len(_digits(value) if isinstance(value, int) else value)
        if sign == "+" or is_empty(value):
            return value
        value = number_or_dice(value)
        if sign == "!":
            return self.binary("=", value, 0)
        return -value if isinstance(value, int) else self.algebra.negated(value)

    def binary(self, sign: str, left: Value, right: Value) -> Value:
        if sign == "@":
            return self.at(left, right)
        if sign == "d":
            return self.dice(left, right)
        if not isinstance(left, Dice) and not isinstance(right, Dice):
            if sign in COMPARISONS:
                return self.compared(sign, left, right)
            return +ON_NUMBERS[sign](number_or_dice(left), number_or_dice(right))  # type: ignore[arg-type]
        if is_empty(left) or is_empty(right):
            return self._with_the_empty_die(sign, number_or_dice(left), number_or_dice(right))
        left, right = as_dice(left), as_dice(right)
        if sign in ("+", "-"):
            return self.algebra.add(left, right if sign == "+" else self.algebra.negated(right))
        return self.remembered((sign, left, right), self._on_dice, sign, left, right)

    def remembered(self, key: tuple[object, ...], count: Callable[..., Dice], *arguments: object) -> Dice:
        """What `count` gives for these arguments. The same key gives the same dice, so that calls on them match too."""
        if not (found := self.algebra.cache.get(key)):
            check()
            self.algebra.cache.keep(key, found := count(*arguments), bytes_of(found))
        return found

    def compared(self, sign: str, left: int | Sequence, right: int | Sequence) -> int:
        """Two sequences compare as words do. Against a number, a sequence gives how many of its own pass."""
        holds = COMPARISONS[sign]
        if isinstance(left, int):
            if isinstance(right, int):
                return +holds(left, right)
            if len(right) > LONG_SEQUENCE:
                check()
            return right.count(left) if sign == "=" else sum(map(holds, repeat(left), right))
        if len(left) > LONG_SEQUENCE:
            check()
        if isinstance(right, int):
            return left.count(right) if sign == "=" else sum(map(holds, left, repeat(right)))
        return +holds(left, right)

    def _with_the_empty_die(self, sign: str, left: int | Dice, right: int | Dice) -> Value:
        """`+`, `-` and `|` leave the empty die out. Any other operator gives it back."""
        other = right if is_empty(left) else left
        if sign not in ("+", "-", "|") or is_empty(other):
            return EMPTY
        if sign == "|" and isinstance(other, int):
            return +(other != 0)
        return self.prefix("-", other) if sign == "-" and is_empty(left) else other

    def _on_dice(self, sign: str, left: Dice, right: Dice) -> Dice:
        on_numbers, algebra = ON_NUMBERS[sign], self.algebra
        if sign in COMPARISONS:
            return algebra.combined(left, right, partial(_compared, sign))
        if sign in ("&", "|"):
            left, right = (self._on_dice("!=", side, Dice(1, ())) for side in (left, right))
        if not right.terms:
            constant = right.summed.shift
            return algebra.mapped(left, lambda outcome: +on_numbers(outcome, constant))
        return algebra.combined(left, right, partial(sums.combine, operation=lambda x, y: +on_numbers(x, y)))

    def dice(self, size: Value, sides: Value) -> Dice:
        """`size d sides`."""
        if isinstance(sides, int):
            sides = self.algebra.with_sides(sides)
        elif not isinstance(sides, Dice):
            sides = self.die_of(sides)
        size = number_or_dice(size)
        if is_empty(sides) or is_empty(size):
            return EMPTY if isinstance(size, int) else ROLLED_EMPTY
        if isinstance(size, int):
            return self.algebra.pool(size, sides)
        return self.remembered(("d", size, sides), self.algebra.rolled_number_of, size, sides)

    def die_of(self, faces: Sequence) -> Dice:
        return self.remembered(("faces", faces), lambda: self.algebra.with_faces(Counter(faces)))

    def at(self, positions: Value, of: Value) -> Value:
        """The sum of the digits, elements or sorted dice at some positions. A position that is not there gives 0."""
        if isinstance(positions, Dice):
            raise RunError("The position before an @ cannot be dice. Pass the dice to a parameter marked :n first.")
        wanted = (positions,) if isinstance(positions, int) else positions
        if len(wanted) > LONG_SEQUENCE:
            check()
        if is_empty(of):
            return Dice(1, ()) if of == ROLLED_EMPTY and 1 not in wanted else EMPTY
        if isinstance(of, Dice):
            ranks = tuple([place - 1 if self.highest_first else of.size - place for place in wanted])
            return self.remembered(("@", ranks, of), pools.at_ranks, self.algebra, of, ranks)
        items = _digits(of)[:: 1 if self.highest_first else -1] if isinstance(of, int) else of
        length = len(items)
        return sum([items[place - 1] for place in wanted if 0 < place <= length])

    def elements(self, value: Value) -> Sequence:
        """What a value adds to a sequence. Dice add each total that they can come to, once."""
        if isinstance(value, Dice):
            return () if is_empty(value) else tuple(self.algebra.counted(value).odds.outcomes)
        return (value,) if isinstance(value, int) else value
