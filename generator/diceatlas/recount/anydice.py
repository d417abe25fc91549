"""The recount of an AnyDice program: each construct read literally, with no shortcut.

Dice are added one at a time, every throw of every call is listed, and nothing is remembered or rounded.
"""

import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import reduce
from itertools import combinations_with_replacement, product
from math import factorial, prod
from typing import Any, NamedTuple

from diceatlas.budget import check, expect
from diceatlas.language.anydice import ast

Chances = dict[int, Fraction]


class Dice(NamedTuple):
    """So many dice, each with these chances. The empty die has none."""

    size: int
    die: Chances


EMPTY = Dice(0, {})
_COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
_ARITHMETIC: dict[str, Callable[[int, int], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda x, y: Fraction(x, y) if y else 0,
    "^": lambda x, y: Fraction(x) ** y if x or y >= 0 else -(2**63),
    "&": lambda x, y: bool(x and y),
    "|": lambda x, y: bool(x or y),
    **_COMPARISONS,
}


def _gathered(pairs: Iterable[tuple[int, Fraction]]) -> Chances:
    """The chance of each outcome, scaled so that they add up to 1."""
    chances: defaultdict[int, Fraction] = defaultdict(Fraction)
    for outcome, chance in pairs:
        expect(chance.denominator.bit_length() ** 2 * 1e-11)
        chances[outcome] += chance
    whole = sum(chances.values())
    return {outcome: chances[outcome] / whole for outcome in sorted(chances)}


def _pairwise(sign: str, left: Chances, right: Chances) -> Chances:
    return _gathered((int(_ARITHMETIC[sign](x, y)), p * q) for x, p in left.items() for y, q in right.items())


def _number(value: Any) -> Any:
    return sum(value) if isinstance(value, list) else value


def _total(value: Any) -> Chances:
    if not isinstance(value, Dice):
        return {_number(value): Fraction(1)}
    return reduce(lambda so_far, _: _pairwise("+", so_far, value.die), range(value.size - 1), value.die)


def _faces(numbers: Iterable[int]) -> Chances:
    return _gathered((number, Fraction(1)) for number in numbers)


def _die(chances: Chances) -> Dice:
    return Dice(1, chances) if chances else EMPTY


def _mixed(parts: Iterable[tuple[Any, Fraction]]) -> Dice:
    """The die of some values, each with its chance. An empty one has no outcome to add."""
    return _die(_gathered((outcome, p * q) for value, p in parts for outcome, q in _total(value).items()))


def _throws(dice: Dice, *, highest_first: bool) -> list[tuple[list[int], Fraction]]:
    throws = []
    faces = sorted(dice.die, reverse=highest_first and dice.size > 1)
    for throw in combinations_with_replacement(faces, dice.size) if faces else ():
        expect(len(throw) * 3e-6)
        orders = factorial(dice.size) // prod(map(factorial, Counter(throw).values()))
        throws.append((list(throw), orders * prod((dice.die[face] for face in throw), start=Fraction(1))))
    return throws


def _read(dice: Dice, reading: Callable[[list[int]], int], *, highest_first: bool = True) -> Dice:
    return _mixed((reading(throw), chance) for throw, chance in _throws(dice, highest_first=highest_first))


def _negated(value: Any) -> Any:
    if isinstance(value, Dice):
        return Dice(value.size, _gathered((-face, chance) for face, chance in value.die.items()))
    return -_number(value)


def _dice(size: Any, sides: Any) -> Dice:
    if isinstance(sides, int):
        sides = list(range(1, sides + 1) if sides > 0 else range(sides, 0) or [0])
    sides = _die(_faces(sides)) if isinstance(sides, list) else sides
    if isinstance(size := _number(size), Dice):
        return Dice(1, _mixed((_dice(count, sides), chance) for count, chance in _total(size).items()).die)
    if not sides.die:
        return EMPTY
    if size in (0, 1):
        return sides if size else Dice(1, {0: Fraction(1)})
    return Dice(abs(size), _total(sides if size > 0 else _negated(sides)))


def _binary(sign: str, left: Any, right: Any) -> Any:
    if not isinstance(left, Dice) and not isinstance(right, Dice):
        if sign in _COMPARISONS and isinstance(left, list) != isinstance(right, list):
            pairs = product(*(side if isinstance(side, list) else [side] for side in (left, right)))
            return sum(_COMPARISONS[sign](x, y) for x, y in pairs)
        return int(_ARITHMETIC[sign](*((left, right) if sign in _COMPARISONS else map(_number, (left, right)))))
    present = [_number(side) for side in (left, right) if not isinstance(side, Dice) or side.die]
    if len(present) == 1 and sign in ("+", "-", "|"):
        if sign == "|" and isinstance(present[0], int):
            return int(present[0] != 0)
        return _negated(present[0]) if sign == "-" and isinstance(left, Dice) and not left.die else present[0]
    return _die(_pairwise(sign, _total(left), _total(right)))


def _explode(dice: Dice, depth: int) -> Dice:
    once = chances = _total(dice)
    for _ in range(depth if once else 0):
        again = _binary("+", max(once), Dice(1, chances))
        chances = _mixed((again if total == max(once) else total, p) for total, p in once.items()).die
    return _die(chances)


def _middle(keep: int, throw: list[int]) -> int:
    while len(throw) > max(keep, 0):
        throw = throw[:-1] if (len(throw) - keep) % 2 else throw[1:]
    return sum(throw)


class ProgramRecount:
    """One run of a program, with these values for its constants."""

    def __init__(self, program: ast.Program, constants: Mapping[str, int]) -> None:
        self._constants = constants
        self._options: dict[str, Any] = {
            ast.POSITION_ORDER: ast.HIGHEST_FIRST,
            ast.EXPLODE_DEPTH: 2,
            ast.FUNCTION_DEPTH: 10,
        }
        # The variables of each call that is running, the outermost first.
        self._scopes: list[dict[str, Any]] = [{}]
        self._functions: dict[ast.Signature, tuple[str, Any]] = self._builtins()
        self.outputs: list[Chances] = []
        self._run(program.body)

    @property
    def _highest_first(self) -> bool:
        return bool(self._options[ast.POSITION_ORDER] == ast.HIGHEST_FIRST)

    def _builtins(self) -> dict[ast.Signature, tuple[str, Any]]:
        def best(keep: int, dice: Dice, highest_first: bool) -> Dice:
            return (
                _read(dice, lambda throw: sum(throw[:keep]), highest_first=highest_first) if keep > 0 else _dice(0, 1)
            )

        def best_of(is_highest: bool) -> Callable[..., int]:
            return lambda keep, *lists: sum(sorted(reduce(operator.add, lists), reverse=is_highest)[: max(keep, 0)])

        return {
            ("absolute", None): ("n", abs),
            (None, "contains", None): ("sn", lambda sequence, number: int(number in sequence)),
            ("count", None, "in", None): ("ss", lambda wanted, found: sum(x == y for x in wanted for y in found)),
            ("explode", None): ("d", lambda dice: _explode(dice, self._options[ast.EXPLODE_DEPTH])),
            ("highest", None, "of", None): ("nd", lambda keep, dice: best(keep, dice, True)),
            ("lowest", None, "of", None): ("nd", lambda keep, dice: best(keep, dice, False)),
            ("middle", None, "of", None): ("nd", lambda keep, dice: _read(dice, lambda throw: _middle(keep, throw))),
            ("highest", "of", None, "and", None): ("nn", max),
            ("lowest", "of", None, "and", None): ("nn", min),
            ("highest", None, "of", None, "and", None): ("nss", best_of(True)),
            ("lowest", None, "of", None, "and", None): ("nss", best_of(False)),
            ("highest", None, "of", None, "and", None, "and", None): ("nsss", best_of(True)),
            ("lowest", None, "of", None, "and", None, "and", None): ("nsss", best_of(False)),
            ("maximum", "of", None): ("d", lambda dice: max(_total(dice), default=0)),
            ("reverse", None): ("s", lambda sequence: sequence[::-1]),
            ("sort", None): ("s", lambda sequence: sorted(sequence, reverse=self._highest_first)),
        }

    def _run(self, statements: ast.Block) -> Any:
        """Runs some statements, and gives the first result that they come to, if any."""
        for node in statements:
            check()
            result = None
            match node:
                case ast.Assignment():
                    is_constant = len(self._scopes) == 1 and node.name in self._constants
                    self._scopes[-1][node.name] = self._constants[node.name] if is_constant else self._value(node.value)
                case ast.Output():
                    value = self._value(node.value)
                    self.outputs.append(_faces(value) if isinstance(value, list) else _total(value))
                case ast.Set():
                    is_text = isinstance(node.value, str)
                    self._options[node.option] = node.value if is_text else _number(self._value(node.value))
                case ast.Function():
                    self._functions[node.signature] = ("".join(one.kind for one in node.parameters), node)
                case ast.Result():
                    result = self._value(node.value)
                case ast.If():
                    result = self._run(self._chosen(node))
                case ast.Loop():
                    result = self._loop(node)
            if result is not None:
                return result
        return None

    def _chosen(self, node: ast.If) -> ast.Block:
        for condition, block in node.branches:
            if operator.index(self._value(condition)):
                return block
        return node.otherwise

    def _loop(self, node: ast.Loop) -> Any:
        if not isinstance(numbers := self._value(node.over), list):
            raise TypeError("a loop goes over a sequence")
        for number in numbers:
            self._scopes[-1][node.name] = number
            if (result := self._run(node.body)) is not None:
                return result
        return None

    def _value(self, node: Any) -> Any:
        match node:
            case ast.Number():
                return node.value
            case ast.Variable():
                return [scope[node.name] for scope in self._scopes if node.name in scope][-1]
            case ast.Prefix():
                return self._prefix(node.sign, self._value(node.operand))
            case ast.Binary():
                left, right = self._value(node.left), self._value(node.right)
                if node.sign in ("d", "@"):
                    return _dice(left, right) if node.sign == "d" else self._at(left, right)
                return _binary(node.sign, left, right)
            case ast.Braces():
                return [number for element in node.elements for number in self._element(element)]
        return self._call(node)

    def _prefix(self, sign: str, value: Any) -> Any:
        if sign == "#":
            return value.size if isinstance(value, Dice) else len(str(abs(value)) if isinstance(value, int) else value)
        if sign == "+" or (isinstance(value, Dice) and not value.die):
            return value
        return _negated(value) if sign == "-" else _binary("=", _number(value), 0)

    def _at(self, positions: Any, of: Any) -> Any:
        wanted = positions if isinstance(positions, list) else [operator.index(positions)]

        def picked(items: list[int]) -> int:
            return sum(items[position - 1] for position in wanted if 1 <= position <= len(items))

        if isinstance(of, int):
            digits = [int(digit) * (-1 if of < 0 else 1) for digit in str(abs(of))]
            return picked(digits if self._highest_first else digits[::-1])
        if isinstance(of, list):
            return picked(of)
        if of.size and not of.die and 1 not in wanted:
            return _dice(0, 1)
        return _read(of, picked, highest_first=self._highest_first)

    def _element(self, element: ast.Element) -> list[int]:
        value = self._value(element.first)
        if element.last:
            value = list(range(_number(value), _number(self._value(element.last)) + 1))
        numbers = value if isinstance(value, list) else list(_total(value))
        expect(len(numbers) * 1e-7)
        return numbers * (operator.index(_number(self._value(element.repeats))) if element.repeats else 1)

    def _call(self, node: ast.Call) -> Any:
        kinds, function = self._functions[node.signature]
        arguments = [self._value(argument) for argument in node.arguments]
        if len(self._scopes) > self._options[ast.FUNCTION_DEPTH]:
            return EMPTY
        choices = [self._choices(kind, argument) for kind, argument in zip(kinds, arguments, strict=True)]
        # One scope serves all the throws, so what one of them assigns is still there for the next.
        self._scopes.append({})
        results = []
        for chosen in product(*choices[::-1]):
            values, chance = [value for value, _ in chosen[::-1]], prod((p for _, p in chosen), start=Fraction(1))
            results.append((self._result(function, values), chance))
        self._scopes.pop()
        has_throws = any(kind in "ns" and isinstance(one, Dice) for kind, one in zip(kinds, arguments, strict=True))
        return _mixed(results) if has_throws else results[0][0]

    def _choices(self, kind: str, value: Any) -> list[tuple[Any, Fraction]]:
        """Each value that a parameter takes for an argument, with its chance."""
        if kind == "n":
            return list(_total(value).items())
        if kind == "s" and isinstance(value, Dice):
            return _throws(value, highest_first=self._highest_first)
        if kind == "d" and not isinstance(value, Dice):
            value = Dice(1, _total(value))
        return [([value] if kind == "s" and isinstance(value, int) else value, Fraction(1))]

    def _result(self, function: Any, values: list[Any]) -> Any:
        check()
        if not isinstance(function, ast.Function):
            return function(*values)
        for parameter, value in reversed(list(zip(function.parameters, values, strict=True))):
            self._scopes[-1][parameter.name] = value
        return EMPTY if (result := self._run(function.body)) is None else result
