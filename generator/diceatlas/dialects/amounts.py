"""Arithmetic in our notation, kept exact where a roller's division gives fractions."""

from fractions import Fraction
from math import lcm
from typing import NamedTuple


class UnreadableError(Exception):
    """The roller would not take this."""


class CannotCountError(UnreadableError):
    """The roller would take this, and we cannot count what it does."""


class Amount(NamedTuple):
    """A value in our notation: `text` over `divisor`, which is a positive number or else text with dice in it."""

    text: str
    divisor: int | str = 1
    constant: Fraction | None = None

    @classmethod
    def of(cls, value: Fraction) -> "Amount":
        return cls(str(value.numerator) if value >= 0 else f"({value.numerator})", value.denominator, value)

    @property
    def is_whole(self) -> bool:
        return self.divisor == 1

    @property
    def quotient(self) -> str:
        return self.text if self.is_whole else f"({self.text})/({self.divisor})"

    def whole(self, use: str) -> str:
        if not self.is_whole:
            raise UnreadableError(f"{use} must be a whole number. Round it with floor or ceil.")
        return self.text

    def over(self, divisor: int) -> str:
        factor = divisor // self.number_below()
        if self.constant is not None:
            return Amount.of(self.constant * divisor).text
        return self.text if factor == 1 else f"({self.text})*{factor}"

    def number_below(self) -> int:
        if isinstance(self.divisor, str):
            raise UnreadableError("A division by dice can be counted only if it is rounded at once. Round it first.")
        return self.divisor


def over_one_divisor(*amounts: Amount) -> tuple[list[str], int]:
    divisor = lcm(*(amount.number_below() for amount in amounts))
    return [amount.over(divisor) for amount in amounts], divisor


def combined(left: Amount, sign: str, right: Amount) -> Amount:
    if sign in "+-":
        (first, second), divisor = over_one_divisor(left, right)
        is_bare = right.constant is not None or not any(mark in second for mark in "+-<>=")
        return Amount(f"{first}{sign}{second}" if is_bare else f"{first}{sign}({second})", divisor)
    if sign == "*":
        return Amount(f"({left.text})*({right.text})", left.number_below() * right.number_below())
    if right.constant == 0:
        raise UnreadableError("This divides by zero. Change the divisor.")
    if right.constant is None:
        (first, second), _ = over_one_divisor(left, right)
        return Amount(first, second)
    if left.constant is not None:
        return Amount.of(left.constant / right.constant)
    inverse = 1 / right.constant
    text = left.text if inverse.numerator == 1 else f"({left.text})*({inverse.numerator})"
    return Amount(text, left.number_below() * inverse.denominator)


def rounded(how: str, amount: Amount) -> Amount:
    return amount if amount.is_whole else Amount(f"{how}({amount.quotient})")
