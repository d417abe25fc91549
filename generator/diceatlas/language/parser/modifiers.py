"""Parses the modifiers of a dice term, and refuses those on which dice rollers disagree."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from diceatlas.language import ast
from diceatlas.language.ast import Modifier, Node
from diceatlas.language.errors import NotationError
from diceatlas.language.limits import MAX_OUTCOME
from diceatlas.language.normal_form import Condition, Die, Explode, Pick, PickKind, Pool, Reroll, kept_ranks
from diceatlas.language.parser.diagnosis import rolled_count
from diceatlas.language.parser.scanner import WORD, Scanner, Token
from diceatlas.language.source_text import SourceText

_CONDITION = r"(?:(?:>=|<=|==|[=<>≥≤]) *-?)?[0-9]+"
_MODIFIER = re.compile(rf"(?:r[or]?|!!?|cs)(?:{_CONDITION})?|[kd][hl]?[0-9]*")
_PARTS = re.compile(r"(?P<name>[a-z!]+)(?P<sign>[<>=≥≤]*) *(?P<digits>-?[0-9]+)?")
_SIGN_THEN_BRACKET = re.compile(r"(?:(?:>=|<=|==|[=<>≥≤]) *)?(?=\()")
_SIGN_THEN_WORD = re.compile(r"(?:>=|<=|==|[=<>≥≤]) *([^\W\d]\w*)")
_LIST_OF_FACES = re.compile(r"\{ *[0-9]+(?: *\.\. *[0-9]+|(?: *, *[0-9]+)*) *\}")
_LETTERS = re.compile("[a-z]+")
_MODIFIER_LETTERS = re.compile(r"(?:r[or]?|cs|[kd][hl]?|x|[0-9])+")
_RANK_OF = {"r": 0, "!": 1, "k": 2, "d": 2, "c": 3}
_PICK_RANK = 2
_SIGNS = {"≥": ">=", "≤": "<=", "==": "=", "": "="}
_PICKS: dict[str, PickKind] = {
    "k": "kh", "kh": "kh", "kl": "kl", "d": "dl", "dl": "dl", "dh": "dh",
}  # fmt: skip


class ModifierToken(NamedTuple):
    """A modifier as it was written. Its number is in `digits` or in a `bracket`, or is left out."""

    name: str
    sign: str
    digits: str
    bracket: Node | None
    start: int
    end: int

    @property
    def rank(self) -> int:
        """Its place in the order that modifiers must come in."""
        return _RANK_OF[self.name[0]]

    @property
    def is_pick(self) -> bool:
        return self.rank == _PICK_RANK


def read_number(source: SourceText, digits: str, position: int) -> int:
    if len(digits.strip().lstrip("+-0")) > len(str(MAX_OUTCOME)) or abs(whole(digits)) > MAX_OUTCOME:
        raise source.error("This number is past the limit of ±2^53. Use a smaller one.", position)
    return whole(digits)


def whole(digits: str) -> int:
    """Digits as a number, cut short far past any limit, since int() refuses thousands of them."""
    significant = digits.strip().lstrip("+-").lstrip("0")[:30] or "0"
    return -int(significant) if "-" in digits else int(significant)


def take_modifiers(
    scanner: Scanner, bracket: Callable[[], Node], is_name: Callable[[str], bool]
) -> list[ModifierToken]:
    """The modifiers that stand here. They must touch what they modify, and come in one order."""
    source, modifiers = scanner.source, list[ModifierToken]()
    while token := scanner.take_touching(_MODIFIER):
        if _starts_a_word(scanner, token, is_name):
            scanner.position = token.start
            break
        parts = _PARTS.fullmatch(token.text)
        assert parts
        written = ModifierToken(parts["name"], parts["sign"], parts["digits"] or "", None, token.start, token.end)
        modifiers.append(written if written.digits else _with_any_bracket(scanner, written, bracket, is_name))
    _refuse_spaced(scanner, is_name)
    if modifiers and modifiers[-1].end == scanner.position and not (modifiers[-1].digits or modifiers[-1].bracket):
        _refuse_braces(source, modifiers[-1])
    for previous, written in pairwise(modifiers):
        if written.rank == previous.rank != _PICK_RANK:
            raise source.ambiguity("A term takes this kind of modifier only once. Remove one.", written.start)
        if written.rank < previous.rank:
            in_order = (source.text[one.start : one.end] for one in sorted(modifiers, key=lambda one: one.rank))
            offers = source.replaced(modifiers[0].start, modifiers[-1].end, "".join(in_order))
            raise source.ambiguity(
                "Modifiers go in the order reroll, explode, keep or drop, count.", written.start, offers
            )
    return modifiers


def _starts_a_word(scanner: Scanner, token: Token, is_name: Callable[[str], bool]) -> bool:
    """Whether what looks like a modifier is the start of a word, as the d of 1d20disadvantage is."""
    word, rest = _LETTERS.match(scanner.text, token.start), WORD.match(scanner.text, token.end)
    is_other = word and len(word[0]) > len(token.text) + 2 and not _MODIFIER_LETTERS.fullmatch(word[0].split("x")[0])
    return bool(is_other and token.text.isalpha() and not (rest and is_name(rest[0])))


def _with_any_bracket(
    scanner: Scanner, written: ModifierToken, bracket: Callable[[], Node], is_name: Callable[[str], bool]
) -> ModifierToken:
    source, explodes = scanner.source, written.name[0] == "!"
    word = (WORD if written.is_pick else _SIGN_THEN_WORD).match(scanner.text, written.end)
    name = word and word[word.lastindex or 0]
    if word and name and is_name(name):
        start = word.end() - len(name)
        if not explodes:
            offers = source.replaced(start, word.end(), f"({name})")
            raise source.error("A name in a dice term needs brackets round it.", start, offers)
        if written.name == "!" and re.match("=[^=]", word[0]):
            raise _differs_or_explodes(source, written._replace(end=word.end()), f"({name})", may_explode=True)
    sign = scanner.take_touching(_SIGN_THEN_BRACKET)
    if not sign or (written.is_pick and sign.text):
        scanner.position = written.end
        return written
    value = bracket()
    if explodes and sign.text and not any(isinstance(node, ast.Name | ast.DefinitionCall) for node in ast.walk(value)):
        # 1d6!>=(6) is a question.
        scanner.position = written.end
        return written
    return written._replace(sign=sign.text.strip(), bracket=value, end=scanner.position)


def _refuse_braces(source: SourceText, written: ModifierToken) -> None:
    """Refuses braces after a modifier with no number: a list of faces, as in 1d4!{1,2,3}, or a die, as in 1d4d{0,1}."""
    if written.name == "d" and re.match(r"[{%]|f\b", source.text[written.end :]):
        raise rolled_count(source, written.start)
    if written.is_pick or not (listed := _LIST_OF_FACES.match(source.text, written.end)):
        return
    faces = sorted({whole(face) for face in re.findall("[0-9]+", listed[0])})
    sides = re.search(r"[dw]([0-9]+)[a-z0-9!<>=]*$", source.text[: written.start])
    is_run = ".." in listed[0] or faces[-1] - faces[0] == len(faces) - 1
    condition = "" if faces[1:] else "=" * (written.name[0] != "!") + str(faces[0])
    if is_run and faces[1:]:
        condition = (
            f"<={faces[-1]}" if faces[0] == 1 else f">={faces[0]}" * bool(sides and whole(sides[1]) == faces[-1])
        )
    message = "A modifier takes one face, or all up to or from one, as in !<=3. It takes no list."
    raise source.error(message, written.end, source.replaced(*listed.span(), condition) if condition else ())


def _refuse_spaced(scanner: Scanner, is_name: Callable[[str], bool]) -> None:
    token, word, end = scanner.peek(_MODIFIER), scanner.peek(WORD), scanner.position
    if not token or scanner.text.startswith("!=", token.start):
        return
    if word and (is_name(word.text) or not _MODIFIER_LETTERS.fullmatch(word.text)):
        return
    if re.fullmatch(r"d[0-9]+", token.text):
        message = "This is either a die whose + was lost, or a drop with a space before it."
        raise scanner.source.error(message, token.start, scanner.source.replaced(end, token.start, "+1", ""))
    offers = scanner.source.replaced(end, token.start, "")
    raise scanner.source.error("A modifier must touch its dice. Remove the space.", token.start, offers)


def as_modifier(source: SourceText, written: ModifierToken) -> Modifier:
    """A modifier's node, with only the checks that do not depend on the dice."""
    if written.name == "r":
        raise _bare_reroll(source, written, lowest_face=1)
    if written.name[0] in "r!":
        _refuse_bare_sign(source, written)
    if written.name == "!" and written.sign == "=":
        value = written.digits or source.text[written.start + 2 : written.end].strip()
        raise _differs_or_explodes(source, written, value, may_explode=True)
    value_node = written.bracket
    if written.digits or (written.is_pick and not value_node):
        number = read_number(source, written.digits or "1", written.start)
        value_node = ast.Number(number, start=written.start, end=written.end)
    if not value_node and written.name[0] != "!":
        raise _needs_a_condition(source, written, "<=1" if written.name[0] == "r" else ">=5")
    if written.is_pick:
        return Modifier(_PICKS[written.name], "", value_node)
    return Modifier(written.name, _SIGNS.get(written.sign, written.sign), value_node)


def as_pool(source: SourceText, dice: int, die: Die, modifiers: Sequence[ModifierToken]) -> Pool:
    """The normal form of a term with no bracket in it, checked in full."""
    pool = Pool(dice, die)
    for written in modifiers:
        if written.name[0] == "r":
            pool = replace(pool, reroll=_read_reroll(source, written, pool))
        elif written.name[0] == "!":
            pool = replace(pool, explode=_read_explosion(source, written, pool))
        elif written.name == "cs":
            pool = replace(pool, count=_read_condition(source, written, f">={die.values[-1]}"))
    picks = [written for written in modifiers if written.is_pick]
    return replace(pool, picks=as_picks(source, picks, dice, grows=pool.grows)) if picks else pool


def as_picks(
    source: SourceText, modifiers: Sequence[ModifierToken], size: int, *, grows: bool = False
) -> tuple[Pick, ...]:
    picks: tuple[Pick, ...] = ()
    for written in modifiers:
        pick = Pick(_PICKS[written.name], whole(written.digits or "1"))
        first, stop = kept_ranks(picks, size)
        verb, most = ("keep", stop - first) if written.name[0] == "k" else ("drop", stop - first - 1)
        if not 1 <= pick.count <= most:
            mend = f"Use a count from 1 to {most}." if most else "Remove the drop."
            message, offers = f"You cannot {verb} {pick.count} of {stop - first}. {mend}", tuple[str, ...]()
            if written.name == "d" and pick.count > 1:
                dice = rolled_count(source, written.start)
                message, offers = f"{message} {dice.message}", dice.offers
            raise source.ambiguity(message, written.start, offers)
        picks += (pick,)
    # A pool that grows has no fixed size, so its drop is no keep.
    if len(picks) == 1 and picks[0].kind[0] == "d" and not grows:
        return (Pick("kh" if picks[0].kind == "dl" else "kl", size - picks[0].count),)
    return picks


def _needs_a_condition(source: SourceText, written: ModifierToken, example: str) -> NotationError:
    if re.match("-[0-9]", source.text[written.end :]):
        message = f"A face below zero needs an = before it, as in {written.name}=-1."
        return source.error(message, written.end, source.replaced(written.end, written.end, "="))
    spaced = re.match(r" +(?=[<>=≥≤0-9])", source.text[written.end :])
    offers = source.replaced(written.end, written.end + (spaced.end() if spaced else 0), "" if spaced else example)
    message = f"{written.name} needs a condition that touches it, as in {written.name}{example}."
    return source.error(message, written.start, offers)


def _read_condition(source: SourceText, written: ModifierToken, example: str) -> Condition:
    if not written.digits:
        raise _needs_a_condition(source, written, example)
    return Condition.of(_SIGNS.get(written.sign, written.sign), read_number(source, written.digits, written.start))


def _refuse_bare_sign(source: SourceText, written: ModifierToken) -> None:
    if written.sign not in ("<", ">"):
        return
    after_sign = written.start + len(written.name) + 1
    offers = source.replaced(after_sign, after_sign, "=")
    if written.digits:
        strict = Condition.of(written.sign, whole(written.digits))
        offers += source.replaced(written.start, written.end, f"{written.name}{strict.sign}{strict.value}")
    message = f"A bare {written.sign} includes the number in Roll20 and excludes it in Foundry. Say which you mean."
    raise source.error(message, after_sign - 1, offers)


def _inclusive_at_the_bottom(on: Condition, die: Die) -> Condition:
    return Condition("<=", on.value) if on == Condition("=", die.values[0]) else on


def _bare_reroll(source: SourceText, written: ModifierToken, lowest_face: int) -> NotationError:
    message = "r rerolls until it no longer applies in Roll20, and once in Foundry. Use ro (once) or rr."
    face = "" if written.digits or written.bracket else f"<={lowest_face}"
    return source.error(
        message, written.start, source.replaced(written.start, written.start + 1, "ro" + face, "rr" + face)
    )


def _read_reroll(source: SourceText, written: ModifierToken, pool: Pool) -> Reroll:
    faces = pool.die.values
    if written.name == "r":
        raise _bare_reroll(source, written, faces[0])
    _refuse_bare_sign(source, written)
    on = _read_condition(source, written, f"<={faces[0]}")
    if not (on.holds(faces[0]) or on.holds(faces[-1]) or on.value in faces):
        raise source.error("No face of this die would be rerolled. Name one of its faces.", written.start)
    reroll = Reroll(_inclusive_at_the_bottom(on, pool.die), once=written.name == "ro")
    if fault := replace(pool, reroll=reroll).fault:
        raise source.error(fault, written.start)
    return reroll


def _differs_or_explodes(source: SourceText, written: ModifierToken, value: str, *, may_explode: bool) -> NotationError:
    readings = [f"! = {value}", *([f"!{value}"] if may_explode else []), f" != {value}"]
    message = "!= may ask about exploding dice, name the face that explodes, or mean 'differs from'. Add a space."
    return source.ambiguity(message, written.start, source.replaced(written.start, written.end, *readings))


def _read_explosion(source: SourceText, written: ModifierToken, pool: Pool) -> Explode:
    faces, on = pool.die.values, Condition(">=", pool.die.values[-1])
    if digits := written.digits:
        if written.sign == "=" and written.name == "!":
            raise _differs_or_explodes(source, written, digits, may_explode=whole(digits) in faces)
        if whole(digits) not in faces:
            message = f"A comparison touching the ! says which faces explode, and {digits[:20]} is no face of this die."
            as_question = source.replaced(written.start, written.end, f"{written.name} {written.sign or '='} {digits}")
            raise source.error(message + " To ask a question, put a space before it.", written.start, as_question)
        _refuse_bare_sign(source, written)
        given = _read_condition(source, written, "")
        on = on if given == Condition("=", faces[-1]) else _inclusive_at_the_bottom(given, pool.die)
    explode = Explode(on, compounds=written.name == "!!")
    if fault := replace(pool, explode=explode).fault:
        raise source.error(fault, written.start)
    return explode
