"""Runs a whole program: the statements that stand outside functions, and the outputs that they make."""

import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from threading import Lock
from typing import NamedTuple

from diceatlas.budget import BudgetSpentError, check, expect
from diceatlas.engine.anydice import cuts, variables
from diceatlas.engine.anydice.compiler import Compiler, placed
from diceatlas.engine.anydice.machine import Code, Function, Machine
from diceatlas.engine.anydice.rounding import listing_of
from diceatlas.engine.anydice.values import (
    NUMBER_LIMIT,
    TOO_LARGE,
    Dice,
    Value,
    is_empty,
    number_or_dice,
)
from diceatlas.engine.metering import SpentAtError
from diceatlas.language.anydice import ast
from diceatlas.language.anydice.errors import NoOutputError, RunError
from diceatlas.language.limits import MAX_CALL_DEPTH, MAX_PROGRAM_OUTPUTS
from diceatlas.maths import costs
from diceatlas.maths.costs import Size
from diceatlas.maths.listing import Listing
from diceatlas.user_text import excerpt

# Python's frames for one call of a program's function, with room for a body that nests.
_FRAMES_A_CALL = 40


class Counted(NamedTuple):
    """What one `output` gave. `notes` say what was cut.

    Its `pattern` is its label with the constants still in brackets, which is the same at all their values.
    """

    label: str
    pattern: str
    listing: Listing
    notes: tuple[str, ...]


def run_program(program: ast.Program, constants: Mapping[str, int]) -> list[Counted]:
    """Each output of a program, with these values in place of those that it gives its constants."""
    with _deep_stack():
        interpreter = _Interpreter(constants)
        for statement in program.body:
            interpreter.statement(statement)()
    if not interpreter.outputs:
        message = "This program makes no output. Add one, as in: output 3d6."
        raise NoOutputError(message, "", program.body[-1].start if program.body else 0)
    # The rows are printed after the run, and that must fit the budget too.
    sizes = [Size.of(rows) for output in interpreter.outputs if (rows := output.listing.rows)]
    expect(costs.seconds(sum(map(costs.listing, sizes))) / 2, max(map(costs.memory, sizes), default=0))
    return interpreter.outputs


_STACK_LOCK, _STACK_LIMITS = Lock(), list[int]()


@contextmanager
def _deep_stack() -> Iterator[None]:
    """A context in which Python allows deep recursion. That is safe, as closures call each other without C's stack."""
    with _STACK_LOCK:
        _STACK_LIMITS.append(sys.getrecursionlimit())
        sys.setrecursionlimit(max(_STACK_LIMITS[-1], MAX_CALL_DEPTH * _FRAMES_A_CALL))
    try:
        yield
    finally:
        with _STACK_LOCK:
            sys.setrecursionlimit(_STACK_LIMITS.pop())


def _without_blocks(statement: ast.Node) -> list[ast.Node]:
    """The conditions of an `if`, the sequence of a loop, or any other statement whole."""
    if isinstance(statement, ast.If):
        return [condition for condition, _ in statement.branches]
    return [statement.over if isinstance(statement, ast.Loop) else statement]


class _Interpreter(Compiler):
    """Compiles the statements outside functions. It follows each cut through variables to the outputs."""

    def __init__(self, constants: Mapping[str, int]) -> None:
        super().__init__(Machine())
        self.constants = constants
        self.outputs: list[Counted] = []
        self.cuts_in: dict[str, cuts.Cuts] = {}
        self.in_functions = Compiler(self.machine)
        self.in_functions.callers = self.callers

    def statement(self, node: ast.Node) -> Code:
        match node:
            case ast.Function():
                return self.definition(node)
            case ast.Output():
                code = self.output(node)
            case ast.Set():
                code = self.option(node)
            case ast.Assignment():
                code = self.traced_assignment(node)
            case _:
                code = super().statement(node)
        machine = self.machine
        # What an `if` or a loop itself reads counts for all that is inside it.
        uses = variables.uses_of(_without_blocks(node))

        def run() -> None:
            outer = machine.cuts
            if self.cuts_in:
                machine.cuts = outer.union(*[self.cuts_in.get(name, ()) for name in machine.all_reads(uses)])
            try:
                code()
            except RunError as error:
                raise placed(error, node) from None
            except SpentAtError:
                raise
            except BudgetSpentError as spent:
                raise SpentAtError(str(spent), node.start) from None
            machine.cuts = outer

        return run

    def traced_assignment(self, node: ast.Assignment) -> Code:
        machine, slot = self.machine, self.machine.slot(node.name)
        value = (lambda: self.constants[node.name]) if node.name in self.constants else self.expression(node.value)

        def assign() -> None:
            machine.values[slot] = value()
            if machine.cuts:
                self.cuts_in[node.name] = machine.cuts
            else:
                self.cuts_in.pop(node.name, None)

        return assign

    def definition(self, node: ast.Function) -> Code:
        uses = variables.uses_of(node.body, [parameter.name for parameter in node.parameters])
        function = Function(node, self.in_functions.block(node.body), uses, ast.assigned_in(node.body))

        def define() -> None:
            if self.machine.functions.get(node.signature) is not function:
                self.machine.define(function)
                self.callers.clear()

        return define

    def option(self, node: ast.Set) -> Code:
        machine = self.machine
        value = self.expression(node.value) if isinstance(node.value, ast.Node) else None

        def choose() -> None:
            before = machine.highest_first, machine.explode_depth, machine.function_depth
            if value is None:
                machine.highest_first = node.value == ast.HIGHEST_FIRST
            elif not isinstance(depth := number_or_dice(value()), int) or not 0 < depth < NUMBER_LIMIT:
                raise RunError(
                    f'"{node.option}" is a whole number from 1 up, and this is not one. Give it one, such as 5.'
                )
            elif node.option == ast.EXPLODE_DEPTH:
                machine.explode_depth = depth
            else:
                machine.function_depth = machine.room = depth
            if before != (machine.highest_first, machine.explode_depth, machine.function_depth):
                machine.calls.clear()

        return choose

    def output(self, node: ast.Output) -> Code:
        machine, value = self.machine, self.expression(node.value)

        def output() -> None:
            if len(self.outputs) == MAX_PROGRAM_OUTPUTS:
                raise RunError(
                    f"The limit is {MAX_PROGRAM_OUTPUTS:,} outputs. Shorten a loop, or make its variable a setting."
                )
            listing = self._listing(value())
            label = f"output {len(self.outputs) + 1}" if node.label is None else node.label
            filled, pattern = self._filled(label, ()), self._filled(label, self.constants)
            self.outputs.append(Counted(filled, pattern, listing, tuple(sorted(machine.cuts))))

        return output

    def _listing(self, value: Value) -> Listing:
        check()
        if isinstance(value, int):
            value = (value,)
        dice = value if isinstance(value, Dice) else self.machine.die_of(value)
        if is_empty(dice):
            return Listing.empty()
        die = self.machine.algebra.counted(dice)
        if max(-die.odds.lowest, die.odds.highest) >= NUMBER_LIMIT:
            raise RunError(TOO_LARGE)
        return listing_of(die)

    def _filled(self, label: str, left_open: Collection[str]) -> str:
        return ast.PLACEHOLDER.sub(lambda found: found[0] if found[1] in left_open else self._shown(found[1]), label)

    def _shown(self, name: str) -> str:
        """A variable as AnyDice shows it in a label."""
        if (value := self.machine.values[self.machine.slot(name)]) is None:
            raise RunError(
                f"The label has [{excerpt(name)}], which has no value here. Give it one, or take out the brackets."
            )
        if isinstance(value, int):
            if abs(value) >= NUMBER_LIMIT:
                raise RunError(TOO_LARGE)
            return str(value)
        if not isinstance(value, Dice):
            return "{?}" if value else "{}"
        if is_empty(value):
            return "d{}"
        die = self.machine.algebra.counted(value.one)
        return f"{value.size if value.size > 1 else ''}d{len(die.odds) if cuts.is_plain(die) else '{?}'}"
