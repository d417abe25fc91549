"""A rule's values, by plain interpretation. Each throw is a `pick`, and replay goes through every one."""

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

from diceatlas.language import ast, normal_form, normalise
from diceatlas.language.ast import Declaration, Node
from diceatlas.language.builtins import BUILTINS as SIGNATURES
from diceatlas.language.builtins import ROUNDINGS, ArgumentKind
from diceatlas.recount.replay import Pick, Spread, every_way, one_by_one
from diceatlas.recount.table_top import (
    FUNCTIONS,
    PER_DIE,
    Dice,
    NumberedWord,
    as_dice,
    at_least,
    divided,
    kept,
    one_value,
)
from diceatlas.recount.terms import COMPARISONS, Term, as_spread

if TYPE_CHECKING:
    from diceatlas.recount.rules import RuleRecount

Names = dict[Declaration, Any]
Run = Callable[[Names, Pick], Any]
# Gives each die of a pool, still unthrown, as the spread of the faces that it leaves on the table.
Unthrown = Callable[[Names, Pick], list[Spread]]

_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda dividend, divisor: int(divided(dividend, divisor)),
}


class Walker:
    def __init__(self, recount: "RuleRecount") -> None:
        self._recount, self._mentions, self._bits = recount, recount.mentions, recount.bits
        self._spreads: dict[tuple[Node, bool, bool], Callable[[Names], Spread]] = {}
        # Counts that were taken when their pool was thrown, by their place in its tally.
        self.tallied: dict[Node, tuple[Declaration, int]] = {}

    def spread(self, node: Node, *, dice: bool = False, exact: bool = False) -> Callable[[Names], Spread]:
        """With `dice`, a pool stays its dice. With `exact`, division does not truncate."""
        if (node, dice, exact) not in self._spreads:
            run = self._run(node, dice, exact)
            self._spreads[node, dice, exact] = self._recount.remembered(
                self._mentions(node).names, lambda names: every_way(lambda pick: run(names, pick))
            )
        return self._spreads[node, dice, exact]

    def value(self, node: Node, *, dice: bool = False, exact: bool = False) -> Run:
        if not self._mentions(node).throws:
            return self._run(node, dice, exact)
        spread = self.spread(node, dice=dice, exact=exact)
        return lambda names, pick: pick(spread(names))

    def number(self, node: Node, *, exact: bool = False) -> Run:
        run = self.value(node, exact=exact)
        if isinstance(node, ast.Number | ast.Arithmetic | ast.Comparison | ast.Logic):
            return run
        return lambda names, pick: value if type(value := run(names, pick)) is int else one_value(value)

    def dice(self, node: Node) -> Run:
        run = self.value(node, dice=True)
        return lambda names, pick: as_dice(run(names, pick))

    def _run(self, node: Node, dice: bool, exact: bool) -> Run:
        if not (dice or exact) and self._mentions(node).throws and (roll := normalise.as_roll(node)):
            return lambda names, pick: pick(partial(as_spread, roll, self._bits))
        match node:
            case ast.Number(value):
                return lambda names, pick: value
            case ast.Word(text):
                word = (text,) if text in self._recount.whole_words else tuple(sorted(text.split()))
                return lambda names, pick: word
            case ast.Name(declaration):
                assert not dice or self._recount.keeps_dice(declaration), "a total is being read as dice"
                return lambda names, pick: names[declaration]
            case ast.DefinitionCall(definition, arguments):
                body = self.value(definition.body, dice=dice)
                given = [
                    (name, self.held(name, value)) for name, value in zip(definition.parameters, arguments, strict=True)
                ]
                return lambda names, pick: body(names | {name: run(names, pick) for name, run in given}, pick)
            case ast.Block():
                block = self._recount.block(node, dice=dice)
                return lambda names, pick: (
                    pick(block(names)) if self._mentions(node).throws else next(iter(block(names)))
                )
            case ast.If(branches, otherwise):
                cases = [(self.number(test), self.value(value, dice=dice)) for test, value in branches]
                return _if(cases, self.value(otherwise, dice=dice))
            case ast.Negation(of):
                operand = self._operand(of, exact)
                return lambda names, pick: -operand(names, pick)
            case ast.Arithmetic(first, steps):
                before = ast.Arithmetic(first, steps[:-1], at=node.at, end=node.end) if steps[1:] else first
                left, right = self._operand(before, exact), self._operand(steps[-1].operand, exact)
                operation = divided if exact and steps[-1].sign == "/" else _OPERATIONS[steps[-1].sign]
                return lambda names, pick: operation(left(names, pick), right(names, pick))
            case ast.Comparison(first, steps):
                return _comparison(
                    self.value(first), [(COMPARISONS[step.sign], self.value(step.operand)) for step in steps]
                )
            case ast.Logic(word, operands):
                runs, combine = list(map(self.number, operands)), all if word == "and" else any
                return lambda names, pick: int(combine(run(names, pick) for run in runs))
            case ast.Not(of):
                operand = self.number(of)
                return lambda names, pick: int(not operand(names, pick))
        run = self._of_dice(node, dice)
        return run if dice else lambda names, pick: one_value(run(names, pick))

    def _operand(self, node: Node, exact: bool) -> Run:
        return self.number(node, exact=exact and isinstance(node, ast.Arithmetic | ast.Negation))

    def held(self, name: Declaration, node: Node) -> Run:
        """The value that a name is given."""
        run = self.value(node, dice=self._recount.keeps_dice(name))
        if self._recount.keeps_dice(name):
            return run
        return lambda names, pick: one_value(value) if type(value := run(names, pick)) is Dice else value

    def _of_dice(self, node: Node, dice: bool) -> Run:
        if node in self.tallied:
            pool, place = self.tallied[node]
            return lambda names, pick: names[pool][place]
        if isinstance(node, ast.DiceTerm) and (not dice or any(modifier.name == "cs" for modifier in node.modifiers)):
            term = self._term(node)
            return lambda names, pick: pick(partial(thrown.total, self._bits)) if (thrown := term(names, pick)) else 0
        if isinstance(node, ast.DiceTerm):
            return self._term_dice(node)
        is_count = isinstance(node, ast.BuiltinCall) and node.name == "count"
        if isinstance(node, ast.SymbolDice | ast.Of) or (
            isinstance(node, ast.BuiltinCall) and node.name in (*PER_DIE, "pool")
        ):
            unthrown = self._die_by_die(node) if is_count else self.unthrown(node)
            start, add = (Dice(), _with_faces) if dice and not is_count else (0, _with_total)
            return lambda names, pick: pick(partial(one_by_one, unthrown(names, pick), start, add))
        match node:
            case ast.Braces((only,), ()):
                return self.value(only, dice=dice)
            case ast.Braces(members, modifiers):
                totals = list(map(self.number, members))
                picks = [(name, self.number(value)) for name, _, value in modifiers if value]
                return lambda names, pick: reduce(
                    lambda left, one: kept(left, one[0], one[1](names, pick)),
                    picks,
                    Dice.of(run(names, pick) for run in totals),
                )
            case ast.Nth(rank, of):
                nth, ranked = self.number(rank), self.dice(of)
                return lambda names, pick: sum(ranked(names, pick)[at_least(1, nth(names, pick)) - 1 :][:1])
        assert isinstance(node, ast.BuiltinCall)
        function, signature = FUNCTIONS[node.name], SIGNATURES[node.name]
        runs = [
            self.dice(argument)
            if signature.of_argument(index) in (ArgumentKind.POOL, ArgumentKind.NUMBERS)
            else self._operand(argument, node.name in ROUNDINGS)
            for index, argument in enumerate(node.arguments)
        ]
        return lambda names, pick: function(*[run(names, pick) for run in runs])

    def _term(self, node: ast.DiceTerm) -> Callable[[Names, Pick], Term | None]:
        count, sides = self.number(node.count), None if isinstance(node.die, normal_form.Die) else self.number(node.die)
        values = [(name, sign, self.number(value) if value else None) for name, sign, value in node.modifiers]

        def term(names: Names, pick: Pick) -> Term | None:
            dice = at_least(0, count(names, pick))
            die = normal_form.Die(sides(names, pick)) if sides else node.die
            assert isinstance(die, normal_form.Die)
            top = die.values[-1] if die.sides > 0 else 0
            made = Term(
                dice, die, [(name, sign, run(names, pick)) if run else (name, ">=", top) for name, sign, run in values]
            )
            made.picked(Dice())
            return made if dice else None

        return term

    def _term_dice(self, node: ast.DiceTerm) -> Run:
        term = self._term(node)

        def run(names: Names, pick: Pick) -> Dice:
            if not (thrown := term(names, pick)):
                return Dice()
            return thrown.picked(
                pick(lambda: one_by_one([thrown.one_die(self._bits)] * thrown.dice, Dice(), _with_faces))
            )

        return run

    def unthrown(self, node: Node) -> Unthrown:
        """Independent dice are left unthrown. Any other pool is thrown, and its dice are then certain."""
        match node:
            case ast.DiceTerm(modifiers=modifiers) if all(name[0] in "r!" for name, _, _ in modifiers):
                term = self._term(node)
                return lambda names, pick: [one.one_die(self._bits)] * one.dice if (one := term(names, pick)) else []
            case ast.SymbolDice(count, faces):
                many, die = self.number(count), {(face,): Fraction(faces.count(face), len(faces)) for face in faces}
                return lambda names, pick: [die] * at_least(0, many(names, pick))
            case ast.Of(count, value):
                many, spread = self.number(count), self.spread(value)
                return lambda names, pick: [_alone(spread(names)) for _ in range(at_least(0, many(names, pick)))]
            case ast.BuiltinCall("pool", arguments):
                parts = list(map(self.unthrown, arguments))
                return lambda names, pick: [die for part in parts for die in part(names, pick)]
            case ast.BuiltinCall("each" | "only"):
                return self._die_by_die(node)
        run = self.dice(node)
        return lambda names, pick: [{(face,): Fraction(1)} for face in run(names, pick)]

    def _die_by_die(self, call: Node) -> Unthrown:
        assert isinstance(call, ast.BuiltinCall) and call.face
        inner, becomes = self.unthrown(call.arguments[0]), self.replacing(call.name, call.face, call.arguments[1])
        return lambda names, pick: [becomes(names, die) for die in inner(names, pick)]

    def replacing(self, name: str, face: Declaration, last: Node) -> Callable[[Names, Spread], Spread]:
        value, in_its_place = self.number(last), PER_DIE[name]

        def replaced(names: Names, die: Spread) -> Spread:
            return every_way(
                lambda pick: tuple(
                    new for old in pick(die) for new in in_its_place(old, value(names | {face: old}, pick))
                )
            )

        return replaced


def _alone(spread: Spread) -> Spread:
    return every_way(lambda pick: (one_value(pick(spread)),))


def _with_faces(dice: Dice, faces: tuple[Any, ...]) -> Dice:
    return Dice.of(dice + faces)


def _with_total(total: Any, faces: tuple[Any, ...]) -> Any:
    """A pool of one word is that word. The total of several is never read."""
    if not faces:
        return total
    return faces[0] if type(faces[0]) is tuple else total + sum(faces)


def _if(cases: Sequence[tuple[Run, Run]], otherwise: Run) -> Run:
    def run(names: Names, pick: Pick) -> Any:
        for test, value in cases:
            if test(names, pick):
                return value(names, pick)
        return otherwise(names, pick)

    return run


def _comparison(first: Run, steps: Sequence[tuple[Callable[[Any, Any], bool], Run]]) -> Run:
    def side(value: Any, other: Any) -> Any:
        return value.word if type(value) is NumberedWord and type(other) is tuple else one_value(value)

    def run(names: Names, pick: Pick) -> int:
        left = first(names, pick)
        for holds, operand in steps:
            right = operand(names, pick)
            if not (
                holds(left, right) if type(left) is type(right) is int else holds(side(left, right), side(right, left))
            ):
                return 0
            left = right
        return 1

    return run
