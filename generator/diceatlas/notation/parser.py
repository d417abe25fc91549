"""Text to tree."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from diceatlas.notation import tree
from diceatlas.notation.diagnosis import diagnose
from diceatlas.notation.errors import NotationError
from diceatlas.notation.modifiers import check_layout, read_die, read_number, read_picks, read_pool, span
from diceatlas.notation.source import Source
from diceatlas.notation.spelling import spell
from diceatlas.notation.tree import Chain, Pool, Question, Roll, Step

_COMPARISONS: dict[str, tree.Comparison] = {
    ">=": ">=", "≥": ">=", ">": ">", "<=": "<=", "≤": "<=", "<": "<", "=": "=", "==": "=",
}  # fmt: skip


@cache
def _grammar() -> Lark:
    return Lark(Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8"), parser="lalr")


def parse(text: str) -> Roll | Question:
    try:
        return _parse(text)
    except NotationError as error:
        offers = [offer for offer in dict.fromkeys(error.offers) if _helps(offer, error)]
        raise NotationError(error.message, text, error.position, offers) from None


def parse_roll(text: str) -> Roll:
    parsed = parse(text)
    if isinstance(parsed, Question):
        message = "This is a question, and a roll is needed here. Remove the comparison."
        raise NotationError(message, text, None, [spell(parsed.left)])
    return parsed


def _helps(offer: str, original: NotationError) -> bool:
    """Whether an offer is valid, or at least leads on to a further choice."""
    try:
        _parse(offer)
    except NotationError as error:
        is_new = (error.message, error.position) != (original.message, original.position)
        return is_new and bool(error.offers) and offer.isprintable() and error.position is not None
    return True


def _parse(text: str) -> Roll | Question:
    source = Source(text)
    try:
        left, *question = _grammar().parse(source.text).children
    except UnexpectedInput as error:
        ran_out = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        raise diagnose(source, len(source.text) if ran_out else error.pos_in_stream or 0) from None
    if question:
        return Question(_roll(source, left), _COMPARISONS[str(question[0])], _roll(source, question[1]))
    return _roll(source, left)


def _roll(source: Source, node: Any) -> Roll:
    return smaller_first(_unordered(source, node), "+")


def smaller_first(roll: Roll, sign: str) -> Roll:
    """Two single plain dice, and nothing else, joined by `sign`: the smaller goes first."""
    match roll:
        case Chain(Pool(1) as left, (Step(operand=Pool(1) as right) as step,)) if step.sign == sign:
            plain = all(pool.is_bare and not pool.die.faces for pool in (left, right))
            if plain and left.die.sides > right.die.sides:
                return Chain(right, (Step(sign, left),))
    return roll


def _unordered(source: Source, node: Any) -> Roll:
    children = node.children
    match node.data:
        case "number":
            return tree.Number(read_number(source, children[0], span(children[0])[0]))
        case "pool":
            return read_pool(source, children[0], children[1:])
        case "middle":
            return tree.Middle(read_die(source, children[0][3:].strip(), span(children[0])[0] + 3))
        case "group":
            return _group(source, children)
        case "nth":
            return _nth(source, *children)
        case "call":
            return _call(source, children[0], [_roll(source, child) for child in children[1:]])
        case "signed":
            if children[:-1].count("-") % 2 == 0:
                return _unordered(source, children[-1])
            operand = _roll(source, children[-1])
            return operand.of if isinstance(operand, tree.Negation) else tree.Negation(operand)
    steps = []
    for previous, sign, operand in zip(children[::2], children[1::2], children[2::2], strict=False):
        if sign == "x":
            _refuse_unclear_x(source, previous, sign, operand)
        steps.append(Step("*" if sign in "x×" else str(sign), _unordered(source, operand), span(sign)[0]))
    return chained(_unordered(source, children[0]), steps)


def chained(first: Roll, steps: list[Step]) -> Chain:
    """A chain with the brackets that change nothing taken out."""
    is_sum = steps[0].sign in "+-"
    flat: list[Step] = []
    for index, step in enumerate([Step("+" if is_sum else "*", first), *steps]):
        inner = step.operand
        if isinstance(inner, Chain) and inner.is_sum == is_sum:
            no_division = all(later.sign == "*" for later in inner.steps)
            if index == 0 or step.sign == "+" or (step.sign == "*" and no_division):
                flat += [replace(step, operand=inner.first), *inner.steps]
                continue
        flat.append(replace(step, operand=smaller_first(inner, "+")))
    return Chain(flat[0].operand, tuple(flat[1:]))


def _refuse_unclear_x(source: Source, previous: Any, sign: Token, operand: Any) -> None:
    previous = previous.children[-1] if previous.data == "signed" else previous
    start, end = span(sign)
    face = re.match(r"[0-9]+", source.text[end:])
    if previous.data != "pool" or operand.data != "number" or not face:
        return
    pool = read_pool(source, previous.children[0], previous.children[1:])
    if span(previous.children[-1])[1] == start and int(face[0]) in pool.die.values:
        message = "x before a face of the die explodes it in Foundry, and multiplies in rulebooks. Use ! or *."
        explosion = "!" if int(face[0]) == pool.die.values[-1] else f"!{face[0]}"
        raise source.error(message, start, source.replaced(start, end + face.end(), explosion, f"*{face[0]}"))


def _group(source: Source, children: list[Any]) -> Roll:
    members = [_roll(source, child) for child in children if isinstance(child, Tree)]
    closing, *modifiers = children[len(members) + 1 :]
    check_layout(source, span(closing)[1], modifiers)
    for token in modifiers:
        if token.type != "PICK":
            raise source.error("A group in braces can only keep or drop. Move this inside.", span(token)[0])
    if len(members) == 1 and modifiers:
        message = "One roll in braces is kept whole by some rollers and die by die by others. Remove the braces."
        offers = source.replaced(span(children[0])[0], span(closing)[1], spell(members[0]))
        raise source.error(message, span(children[0])[0], offers)
    if modifiers:
        return tree.Group(tuple(members), read_picks(source, modifiers, len(members)))
    return chained(members[0], [Step("+", member) for member in members[1:]]) if members[1:] else members[0]


def _nth(source: Source, rank_token: Token, node: Any) -> Roll:
    rank, position = int(rank_token), span(rank_token)[0]
    if node.data == "group" and node.children[-1].type == "CLOSE_BRACE":
        members = tuple(_roll(source, child) for child in node.children[1:-1])
        ranked: Roll = tree.Group(members, ())
    else:
        ranked = _unordered(source, node)
    assert isinstance(ranked, Pool | tree.Group)
    if isinstance(ranked, Pool) and ranked.count:
        raise source.error("@ picks one die, so there is nothing to count. Remove the cs or the @.", position)
    first, stop = tree.kept_ranks(ranked.picks, ranked.dice if isinstance(ranked, Pool) else len(ranked.members))
    if not 1 <= rank <= stop - first:
        message = f"There is no place {rank} among {stop - first}. Use a place from 1 to {stop - first}."
        raise source.error(message, position)
    return tree.Nth(rank, ranked)


def _call(source: Source, name: Token, arguments: list[Roll]) -> Roll:
    position = span(name)[0]
    if name in ("min", "max"):
        if len(arguments) < 2:
            message = f"{name} compares two or more rolls, as in {name}(1d6,1d8). For one pool, use kh1 or kl1."
            raise source.error(message, position)
        return tree.Extreme("min" if name == "min" else "max", tuple(arguments))
    only = arguments[0]
    if len(arguments) > 1:
        raise source.error(f"{name} takes one roll, as in {name}(5d6). Remove the others.", position)
    if name == "abs":
        return tree.Absolute(smaller_first(only, "-"))
    if not isinstance(only, Pool) or only.explode or only.picks or only.count:
        raise source.error("match takes one pool of dice, with at most a reroll, as in match(5d6).", position)
    return tree.Match(only)
