"""Finds the normal form of those parts of a rule that are rolls of the plain notation."""

from collections.abc import Sequence
from dataclasses import replace

from diceatlas.language import ast, normal_form
from diceatlas.language.ast import Node
from diceatlas.language.normal_form import Arithmetic, Operation, Pool, Question, Roll


class _NotPlainError(Exception):
    """A node is not in the plain notation."""


def as_roll(node: Node) -> Roll | None:
    """A node's normal form, or None if it is not a plain roll."""
    try:
        return _roll(node)
    except _NotPlainError:
        return None


def as_question(node: Node) -> Question | None:
    """A node's normal form, or None if it is not one comparison of plain rolls."""
    if not isinstance(node, ast.Comparison) or len(node.steps) > 1:
        return None
    left, right = as_roll(node.first), as_roll(node.steps[0].operand)
    comparison = next((sign for sign in normal_form.COMPARISONS if sign == node.steps[0].sign), None)
    return Question(left, comparison, right) if left and comparison and right else None


def _roll(node: Node) -> Roll:
    return _smaller_first(_unordered(node), "+")


def _smaller_first(roll: Roll, sign: str) -> Roll:
    """The roll with the smaller die first, if it is just two plain dice joined by `sign`."""
    match roll:
        case Arithmetic(Pool(1) as left, (Operation(operand=Pool(1) as right) as step,)) if step.sign == sign:
            plain = all(pool.is_bare and not pool.die.faces for pool in (left, right))
            if plain and left.die.sides > right.die.sides:
                return Arithmetic(right, (Operation(sign, left),))
    return roll


def _unordered(node: Node) -> Roll:
    match node:
        case ast.Number(value):
            return normal_form.Number(value)
        case ast.DiceTerm(literal=literal) if literal:
            return literal
        case ast.Braces(members, _, picks) if picks is not None:
            rolls = tuple(map(_roll, members))
            if picks:
                return normal_form.Group(rolls, picks)
            return chained(rolls[0], [Operation("+", roll) for roll in rolls[1:]]) if rolls[1:] else rolls[0]
        case ast.Nth(ast.Number(rank), ast.Braces(members, _, picks)) if picks is not None:
            if picks or len(members) > 1 or rank == 1:
                return normal_form.Nth(rank, normal_form.Group(tuple(map(_roll, members)), picks))
        case ast.Nth(ast.Number(rank), ast.DiceTerm(literal=Pool() as pool)):
            return normal_form.Nth(rank, pool)
        case ast.BuiltinCall(name, arguments):
            return _call(name, arguments)
        case ast.Negation(of):
            operand = _roll(of)
            return operand.of if isinstance(operand, normal_form.Negation) else normal_form.Negation(operand)
        case ast.Arithmetic(first, steps):
            return chained(
                _unordered(first), [Operation(step.sign, _unordered(step.operand), step.start) for step in steps]
            )
    raise _NotPlainError


def _call(name: str, arguments: Sequence[Node]) -> Roll:
    if name in ("min", "max"):
        return normal_form.Extreme("min" if name == "min" else "max", tuple(map(_roll, arguments)))
    if name == "abs":
        return normal_form.Absolute(_smaller_first(_roll(arguments[0]), "-"))
    if name == "match" and isinstance(pool := _roll(arguments[0]), Pool):  # noqa: SIM102
        if not (pool.explode or pool.picks or pool.count):
            return normal_form.LargestMatch(pool)
    raise _NotPlainError


def chained(first: Roll, steps: list[Operation]) -> Arithmetic:
    """Arithmetic with the brackets that change nothing taken out."""
    is_sum = steps[0].sign in "+-"
    flat: list[Operation] = []
    for index, step in enumerate([Operation("+" if is_sum else "*", first), *steps]):
        inner = step.operand
        if isinstance(inner, Arithmetic) and inner.is_sum == is_sum:
            no_division = all(later.sign == "*" for later in inner.steps)
            if index == 0 or step.sign == "+" or (step.sign == "*" and no_division):
                flat += [replace(step, operand=inner.first), *inner.steps]
                continue
        flat.append(replace(step, operand=_smaller_first(inner, "+")))
    return Arithmetic(flat[0].operand, tuple(flat[1:]))
