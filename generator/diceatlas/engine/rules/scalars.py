"""Every function of plain values. A word is a tuple of one string, and a symbol face a tuple of several."""

import operator
from collections.abc import Callable
from fractions import Fraction
from math import ceil, floor
from typing import Any, NamedTuple

from diceatlas.engine.rules.beyond import AtLeast, Symbolic, UndecidedError, low_of
from diceatlas.engine.rules.progressions import Progression
from diceatlas.language.limits import MAX_DICE, MAX_OUTCOME
from diceatlas.language.normal_form import Pick, kept_ranks
from diceatlas.maths.sums import divide_toward_zero

PAST_THE_LIMIT = "This can go past the limit of ±2^53 on outcomes. Use smaller numbers."


class RefusalError(Exception):
    """A fault that some throw meets. Whoever knows the place turns it into a NotationError."""


class Function(NamedTuple):
    """One that `is_watch` gives its argument back, and is there to see which values reach that place."""

    call: Callable[..., Any]
    may_fail: bool = False
    is_watch: bool = False


def _dividing(quotient: Callable[[Any, Any], Any]) -> Function:
    def divide(dividend: Any, divisor: Any) -> Any:
        if type(dividend) is Progression or type(divisor) is Progression:
            raise UndecidedError
        if type(divisor) is AtLeast:
            if quotient is divide_toward_zero and divisor > abs(dividend):
                return 0
            raise UndecidedError
        if not divisor:
            raise RefusalError("This divisor can be zero. Divide by a value that cannot, or test it first with if.")
        if type(dividend) is not AtLeast:
            return quotient(dividend, divisor)
        if divisor < 0:
            raise UndecidedError
        return AtLeast(quotient(dividend.low, divisor))

    return Function(divide, may_fail=True)


def _multiply(left: Any, right: Any) -> Any:
    product = left * right
    if abs(low_of(product)) > MAX_OUTCOME:
        raise RefusalError(PAST_THE_LIMIT)
    return product


def _equal(left: Any, right: Any) -> Any:
    if type(left) is type(right) is int:
        return left == right
    if isinstance(left, Symbolic):
        return left.equals(right)
    return right.equals(left) if isinstance(right, Symbolic) else left == right


def _greater(left: Any, right: Any) -> Any:
    if type(left) is AtLeast or type(right) is AtLeast:
        return AtLeast(max(low_of(left), low_of(right)))
    return left if left > right else right


def _lesser(left: Any, right: Any) -> Any:
    if type(left) is not AtLeast:
        return left if left <= right else right
    return AtLeast(min(left.low, right.low)) if type(right) is AtLeast else _lesser(right, left)


def _lesser_of_endless(precision: Any, left: Any, right: Any) -> Any:
    """However far two exploding rolls are followed, one may be known to be higher than the other's bound."""
    if precision.is_loose and (type(left) is AtLeast or type(right) is AtLeast):
        return min(left, right, key=lambda value: (low_of(value), type(value) is AtLeast))
    return _lesser(left, right)


def kept_total(kinds: tuple[Any, ...], precision: Any, *values: Any) -> Any:
    """The values are the picks' counts, then the members. A kept total rises with every member."""
    picks, members = tuple(map(Pick, kinds, values)), values[len(kinds) :]
    first, stop = kept_ranks(picks, len(members))
    ranked = sorted(members, key=lambda member: (low_of(member), type(member) is AtLeast), reverse=True)
    total = sum(map(low_of, ranked[first:stop]))
    if first == stop or AtLeast not in map(type, ranked[first:]):
        return total
    lows = [member.low for member in members if type(member) is AtLeast]
    if len(lows) <= first and not precision.is_loose:
        # Every bound is dropped once it is high enough.
        raise UndecidedError(low_of(ranked[0]) - min(lows) + 1)
    return AtLeast(total)


def _matches(face: Any, test: Any) -> int:
    return int(face.count(test[0]) if type(test) is tuple else bool(test))


def _amount(what: str, least: int, most: int | None = None) -> Function:
    def checked(value: Any) -> int:
        amount = operator.index(value)
        if amount < least:
            raise RefusalError(f"{what} can be {amount}, and must be {least} or more. Guard it, as in max(n, {least}).")
        if most and amount > most:
            raise RefusalError(f"{what} can be {amount:,}, and the limit is {most:,}. Use a smaller number.")
        return int(amount)

    return Function(checked, may_fail=True)


COMPARISONS = {
    ">=": Function(operator.ge), ">": Function(operator.gt), "<=": Function(operator.le), "<": Function(operator.lt),
    "=": Function(_equal), "!=": Function(lambda left, right: not _equal(left, right)),
}  # fmt: skip
FUNCTIONS = {
    **COMPARISONS,
    "*": Function(_multiply, may_fail=True),
    "/": _dividing(divide_toward_zero),
    "exact /": _dividing(Fraction),
    "floor /": _dividing(operator.floordiv),
    "not": Function(operator.not_),
    "truth": Function(bool),
    "abs": Function(abs),
    "min": Function(_lesser),
    "min of endless": Function(_lesser_of_endless),
    "max": Function(_greater),
    "floor": Function(floor),
    "ceil": Function(ceil),
    "round": Function(lambda value: floor(value + Fraction(1, 2))),
    "matches": Function(_matches),
    "together": Function(lambda *values: values),
    "dice": _amount("The number of dice", 0, MAX_DICE),
    "kept": _amount("The number of dice to keep or drop", 0),
    "place": _amount("The place", 1),
    "set size": _amount("The size of a set", 1),
    "passes": _amount("The number of passes", 0),
}
