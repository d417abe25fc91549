"""Compiles a program's expressions, and the statements that a function may hold, into Python closures.

No text is made or evaluated: each node becomes a function that calls those of the nodes inside it.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from diceatlas.budget import check, expect
from diceatlas.engine.anydice.calls import Caller, caller_of
from diceatlas.engine.anydice.machine import Code, Machine
from diceatlas.engine.anydice.operators import COMPARISONS, ON_NUMBERS
from diceatlas.engine.anydice.values import LONG_SEQUENCE, Dice, Value, kind_of, number_or_dice
from diceatlas.language.anydice import ast
from diceatlas.language.anydice.errors import DiceInTestError, RunError, UnsetError
from diceatlas.language.limits import MAX_SEQUENCE
from diceatlas.user_text import excerpt

_TOO_LONG = f"This sequence has more than {MAX_SEQUENCE:,} numbers, which is the limit. Use a shorter one."


def placed(error: RunError, node: ast.Node) -> RunError:
    """An error with a position: its own, or else that of this node."""
    if error.position is None:
        error.position = node.start
    return error


class Compiler:
    """Compiles for one Machine. Its subclass adds the statements that stand only outside functions."""

    def __init__(self, machine: Machine) -> None:
        self.machine, self.values = machine, machine.values
        self.callers: dict[ast.Signature, Caller] = {}

    # Statements

    def block(self, statements: ast.Block) -> Code:
        if len(statements) == 1:
            return self.statement(statements[0])
        if len(statements) == 2:
            first, second = self.statement(statements[0]), self.statement(statements[1])
            return lambda: second() if (result := first()) is None else result
        steps = [self.statement(statement) for statement in statements]

        def run() -> Any:
            for step in steps:
                if (result := step()) is not None:
                    return result
            return None

        return run

    def statement(self, node: ast.Node) -> Code:
        match node:
            case ast.Assignment():
                return self.assignment(node)
            case ast.If():
                return self.conditional(node)
            case ast.Loop():
                return self.loop(node)
        assert isinstance(node, ast.Result)
        return self.expression(node.value)

    def assignment(self, node: ast.Assignment) -> Code:
        values, slot, value = self.values, self.machine.slot(node.name), self.expression(node.value)

        def assign() -> None:
            values[slot] = value()

        return assign

    def conditional(self, node: ast.If) -> Code:
        code = self.block(node.otherwise) if node.otherwise else None
        for condition, block in reversed(node.branches):
            code = self._branch(condition, self.block(block), code)
        assert code
        return code

    def _branch(self, node: ast.Node, then: Code, otherwise: Code | None) -> Code:
        condition = self.expression(node)

        def branch() -> Any:
            if type(value := condition()) is not int:
                raise self._not_a_test(node, value)
            return then() if value else otherwise() if otherwise else None

        return branch

    def _not_a_test(self, node: ast.Node, value: Value) -> RunError:
        if not isinstance(value, Dice):
            return RunError(
                "An if needs a number, and this is a sequence. Compare it, as in S = 6 or #S > 0.", "", node.start
            )
        error = DiceInTestError(
            "An if needs a number, and this is dice, which have not been thrown yet. "
            "Pass them to a function's parameter that is marked :n, and test that.",
            position=node.start,
        )
        names = sorted({part.name for part in ast.walk([node]) if isinstance(part, ast.Variable)})
        error.names = tuple(name for name in names if isinstance(self.values[self.machine.slot(name)], Dice))
        return error

    def loop(self, node: ast.Loop) -> Code:
        values, slot = self.values, self.machine.slot(node.name)
        over, body = self.expression(node.over), self.block(node.body)

        def loop() -> Any:
            if type(numbers := over()) is not tuple:
                message = (
                    f"A loop goes over a sequence, and this is {kind_of(numbers)}. Write one in braces, as in {{1..6}}."
                )
                raise RunError(message, "", node.over.start)
            check()
            for values[slot] in numbers if len(numbers) < LONG_SEQUENCE else _metered(numbers):
                if (result := body()) is not None:
                    return result
            return None

        return loop

    # Expressions

    def expression(self, node: ast.Node) -> Code:
        match node:
            case ast.Number(value=value):
                return lambda: value
            case ast.Variable():
                values, slot = self.values, self.machine.slot(node.name)
                return lambda: self._unset(node) if (value := values[slot]) is None else value
            case ast.Prefix():
                return self.prefix(node)
            case ast.Binary(sign="d", right=ast.Braces()):
                return self.custom_dice(node)
            case ast.Binary():
                return self.binary(node)
            case ast.Braces():
                return self.braces(node)
        assert isinstance(node, ast.Call)
        return self.call(node)

    def _unset(self, node: ast.Node) -> Value:
        assert isinstance(node, ast.Variable)
        name = excerpt(node.name)
        raise UnsetError(f"{name} has no value here. Give it one first, as in {name}: 3.", "", node.start)

    def _slot(self, node: ast.Node) -> int | None:
        """The slot of a variable or a number."""
        if isinstance(node, ast.Number):
            return self.machine.slot(node.value)
        return self.machine.slot(node.name) if isinstance(node, ast.Variable) else None

    def prefix(self, node: ast.Prefix) -> Code:
        sign, operand, apply = node.sign, self.expression(node.operand), self.machine.prefix

        def prefix() -> Value:
            value = operand()
            if sign == "#" and type(value) is tuple:
                return len(value)
            try:
                return apply(sign, value)
            except RunError as error:
                raise placed(error, node) from None

        return prefix

    def binary(self, node: ast.Binary) -> Code:
        """An operator. Two numbers take the shortest way, and a variable or a number is read in place."""
        sign, values, apply = node.sign, self.values, self.machine.binary

        compared = self.machine.compared if sign in COMPARISONS else None

        def in_general(left: Any, right: Any) -> Value:
            if compared and type(left) is tuple and type(right) is int:
                return compared(sign, left, right)
            if left is None or right is None:
                self._unset(node.left if left is None else node.right)
            try:
                return apply(sign, left, right)
            except RunError as error:
                raise placed(error, node) from None

        first, second = self.expression(node.left), self.expression(node.right)
        if sign == "d":
            return lambda: in_general(first(), second())
        left_slot, right_slot = self._slot(node.left), self._slot(node.right)
        if sign == "@":

            def at() -> Value:
                place = first() if left_slot is None else values[left_slot]
                of = second() if right_slot is None else values[right_slot]
                if type(place) is int and type(of) is tuple:
                    return of[place - 1] if 0 < place <= len(of) else 0
                return in_general(place, of)

            return at
        on_numbers = ON_NUMBERS[sign]

        def of_two_slots() -> Value:
            left, right = values[left_slot], values[right_slot]  # type: ignore[index]
            return +on_numbers(left, right) if type(left) is int is type(right) else in_general(left, right)

        def of_one_slot() -> Value:
            left, right = first(), values[right_slot]  # type: ignore[index]
            return +on_numbers(left, right) if type(left) is int is type(right) else in_general(left, right)

        def of_any() -> Value:
            left, right = first(), second()
            return +on_numbers(left, right) if type(left) is int is type(right) else in_general(left, right)

        return of_any if right_slot is None else of_one_slot if left_slot is None else of_two_slots

    def _element(self, element: ast.Element) -> Callable[[], tuple[Any, int]]:
        """One part of a sequence, as its numbers and how often they are repeated."""
        first = self._whole_number(element.first) if element.last else self.expression(element.first)
        last, repeats = (self._whole_number(node) if node else None for node in element[1:])
        elements = self.machine.elements

        def part() -> tuple[Any, int]:
            numbers = range(first(), last() + 1) if last else elements(first())
            if last and numbers[MAX_SEQUENCE:]:
                raise RunError(_TOO_LONG, "", element.first.start)
            return numbers, max(repeats(), 0) if repeats else 1

        return part

    def _whole_number(self, node: ast.Node) -> Code:
        value = self.expression(node)

        def number() -> int:
            if type(found := value()) is not int and isinstance(found := number_or_dice(found), Dice):
                message = "The end of a range, or a number of repeats, cannot be dice."
                raise RunError(
                    f"{message} Pass them to a function's parameter that is marked :n first.", "", node.start
                )
            return found

        return number

    def braces(self, node: ast.Braces) -> Code:
        elements = self.machine.elements
        # A part is its own code if it is a plain value.
        parts = [
            (True, self._element(element))
            if element.last or element.repeats
            else (False, self.expression(element.first))
            for element in node.elements
        ]

        def sequence() -> tuple[int, ...]:
            numbers: list[int] = []
            for has_length, part in parts:
                if has_length:
                    own, times = part()
                    if len(own) * times > MAX_SEQUENCE:
                        raise RunError(_TOO_LONG, "", node.start)
                    numbers += own if times == 1 or not own else list(own) * times
                elif type(value := part()) is int:
                    numbers.append(value)
                else:
                    numbers += value if type(value) is tuple else elements(value)
                if len(numbers) > LONG_SEQUENCE:
                    if len(numbers) > MAX_SEQUENCE:
                        raise RunError(_TOO_LONG, "", node.start)
                    expect(0, 8 * len(numbers))
            return tuple(numbers)

        return self._once(sequence, node)

    def custom_dice(self, node: ast.Binary) -> Code:
        """`Nd{...}`. The faces are counted and not listed, so that `d{0:999999999, 1}` is as quick as `d{0, 1}`."""
        assert isinstance(node.right, ast.Braces)
        machine, size, parts = self.machine, self.expression(node.left), list(map(self._element, node.right.elements))

        def die() -> Dice:
            counts: Counter[int] = Counter()
            for part in parts:
                faces, times = part()
                expect(len(faces) * 2e-7)
                for face in faces if times else ():
                    counts[face] += times
            return machine.algebra.with_faces(counts)

        sides = self._once(die, node.right)

        def dice() -> Value:
            try:
                return machine.dice(size(), sides())
            except RunError as error:
                raise placed(error, node) from None

        return dice

    def _once(self, code: Code, node: ast.Braces) -> Code:
        """The same code, run only once if its sequence is written out in numbers."""
        unsigned = (part.operand if isinstance(part, ast.Prefix) else part for part in ast.children(node))
        return cache(code) if all(isinstance(part, ast.Number) for part in unsigned) else code

    def call(self, node: ast.Call) -> Code:
        signature, callers = node.signature, self.callers
        arguments = [self.expression(argument) for argument in node.arguments]

        def call() -> Value:
            try:
                if not (caller := callers.get(signature)):
                    caller = callers[signature] = caller_of(self.machine, signature)
                return caller([argument() for argument in arguments])
            except RunError as error:
                raise placed(error, node) from None

        return call


def _metered(numbers: tuple[int, ...]) -> Iterator[int]:
    for start in range(0, len(numbers), LONG_SEQUENCE):
        check()
        yield from numbers[start : start + LONG_SEQUENCE]
