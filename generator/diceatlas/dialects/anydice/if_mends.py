"""Mends for an `if` on dice. Each has the dice thrown first, by passing them to a parameter that is marked `:n`."""

import re
from collections.abc import Iterator, Sequence

from diceatlas.dialects.anydice.source import Broken, Mend
from diceatlas.language.anydice import ast
from diceatlas.language.anydice.errors import DiceInTestError
from diceatlas.language.anydice.parser import parse_program


def if_mends(broken: Broken) -> Iterator[Mend]:
    if not isinstance(error := broken.error, DiceInTestError):
        return
    outer = _holding(parse_program(broken.text).body, broken.position)
    if isinstance(outer, ast.Function):
        parameters = {parameter.name for parameter in outer.parameters}
        if error.names and parameters.issuperset(error.names):
            heading = re.compile(rf"(?<![A-Z_])({'|'.join(error.names)})(?![A-Z_])(?:\s*:\s*[d?])?")
            marks = heading.finditer(broken.code, outer.start, broken.code.index("{", outer.start))
            yield Mend(error.message, [broken.edited((*mark.span(), f"{mark[1]}:n") for mark in marks)])
        rest = outer.body[outer.body.index(_holding(outer.body, broken.position)) :]
        yield from _moved(broken, error.names, rest, outer.start, "result:", [])
    elif isinstance(outer, ast.If):
        outputs = [node for node in ast.walk([outer]) if isinstance(node, ast.Output)]
        if _has_one_output([outer]) and not any(output.label for output in outputs):
            results = [(output.start, output.start + len("output"), "result:") for output in outputs]
            yield from _moved(broken, error.names, [outer], outer.start, "output", results)


def _holding(statements: ast.Block, position: int) -> ast.Node:
    return next(statement for statement in statements if statement.start <= position < statement.end)


def _has_one_output(block: Sequence[ast.Node]) -> bool:
    """Whether a block is one output, or one `if` of which every branch is such a block."""
    if len(block) == 1 and isinstance(node := block[0], ast.If):
        return all(map(_has_one_output, [*(branch for _, branch in node.branches), node.otherwise]))
    return len(block) == 1 and isinstance(block[0], ast.Output)


def _moved(
    broken: Broken,
    names: Sequence[str],
    statements: Sequence[ast.Node],
    place: int,
    keyword: str,
    edits: list[tuple[int, int, str]],
) -> Iterator[Mend]:
    """Moves some statements to a new function at `place`. It takes the variables that hold dice, or else the test."""
    first, start, end = statements[0], statements[0].start, statements[-1].end
    arguments = names
    if not names:
        if not isinstance(first, ast.If) or (test := first.branches[0][0]).start != broken.position:
            return
        names, arguments = [_unused("TEST", "_", broken.code)], [f"({broken.text[test.start : test.end]})"]
        edits = [*edits, (test.start, test.end, names[0])]
    moved = broken.edited(edits)
    body = moved[start : len(moved) - (len(broken.text) - end)]
    word = _unused("given", "x", broken.code)
    function = f"function: {word} {' and '.join(f'{name}:n' for name in names)} {{\n {body}\n}}\n"
    call = f"{keyword} [{word} {' and '.join(arguments)}]"
    yield Mend(broken.error.message, [broken.edited([(place, place, function), (start, end, call)])])


def _unused(name: str, suffix: str, code: str) -> str:
    while name in code:
        name += suffix
    return name
