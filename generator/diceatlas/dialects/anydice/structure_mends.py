"""Mends for what is missing or left over: brackets, the end of a statement, and `output` itself."""

import re
from collections.abc import Iterator

from diceatlas.dialects.anydice.source import Broken, Mend
from diceatlas.language.anydice.errors import NoOutputError, ProgramSyntaxError, UnknownFunctionError
from diceatlas.language.anydice.parser import CLOSING
from diceatlas.language.errors import line_of
from diceatlas.user_text import excerpt

_CALLS = r"(?:highest|lowest|middle|count|explode|absolute|maximum|sort|reverse)\b"
_DICE = r"[0-9A-Z_]* ?d ?[0-9A-Z_]+"
_ROLL = r"[0-9]*d(?:[0-9]+|\{[-0-9., ]*\})(?:[-+][0-9]+(?![0-9d]))?"
_ROLLS_SIDE_BY_SIDE = re.compile(rf" *output +({_ROLL}(?: +(?:and +)?{_ROLL})+)\s*")
_NEXT_STATEMENT = r"\Z|(?:output|loop|function|if|set|result)\b|[A-Z_]+ *:"


def structure_mends(broken: Broken) -> Iterator[Mend]:
    if isinstance(broken.error, UnknownFunctionError):
        yield from _unknown_call(broken, broken.error)
    elif isinstance(broken.error, NoOutputError) and (found := broken.at_error(r"([A-Z_]+)\s*:")):
        yield Mend(broken.error.message, [f"{broken.text.rstrip()}\noutput {found[1]}"])
    elif isinstance(broken.error, ProgramSyntaxError):
        yield from _unfinished(broken)
        yield from _call_without_brackets(broken)
        if broken.error.opened is None:
            yield from _between_statements(broken)
        else:
            yield from _open_bracket(broken, broken.error.opened)


def _unfinished(broken: Broken) -> Iterator[Mend]:
    """A statement that stops too soon."""
    if not (last := re.search(r"(?:\boutput|\bnamed|[-+*/^&|@<>=]+)$", broken.before[-20:])):
        return
    start, end = len(broken.before) - len(last[0]), len(broken.before)
    if broken.at_error(rf"\s*(?:{_NEXT_STATEMENT}|named\b|[)}}\]])"):
        what = {"output": "a value, such as 3d6", "named": "a label in quotes"}.get(last[0], "a value")
        without = broken.edited([(len(broken.code[:start].rstrip()), end, "")])
        # A comparison that is cut off asked for something else than the roll alone.
        texts = [without] * (last[0][-1] not in "<>=")
        yield Mend(f"This '{last[0]}' has nothing after it. Give it {what}, or take it out.", texts, start)
    elif last[0] == "named" and '"' not in (label := broken.text[broken.position : broken.line_end].strip()):
        quoted = broken.edited([(broken.position, broken.line_end, f'"{label}"')])
        yield Mend('A label needs quotes around it, as in named "Attack".', [quoted])


def _call_without_brackets(broken: Broken) -> Iterator[Mend]:
    own = {found[1] for found in re.finditer(r"function *: *([a-z]+)", broken.code)} - {"d", "output", "if"}
    cause = "A call needs square brackets around it, as in [highest 3 of 4d6]."
    if broken.at_error(r"contains\b") and (left := re.search(rf"{_DICE}$", broken.before[-40:])):
        start = len(broken.before) - len(left[0].lstrip())
    elif broken.at_error("|".join([_CALLS, *(rf"{word}\b" for word in own)])):
        start = broken.position
    else:
        return
    if broken.before[-1:] in ("(", "{") and (closing := _matching(broken.code, len(broken.before) - 1)):
        yield Mend(
            cause, [broken.edited([(len(broken.before) - 1, len(broken.before), "["), (closing, closing + 1, "]")])]
        )
    rest = re.compile(r".*?(?= *(?:named\b|$))", re.MULTILINE).match(broken.code, start)
    ends = _likely_ends(broken.code, start, rest.end() if rest else start)
    yield Mend(cause, [broken.edited([(start, start, "["), (end, end, "]")]) for end in ends])


def _likely_ends(code: str, start: int, end: int) -> list[int]:
    """Where a call may end that could run as far as `end`. `highest 3 of 4d6+1` is more likely to end at 4d6."""
    pool = re.compile(rf"\[? *(?:highest|lowest|middle|count|explode)\b(?! of)[^\[\]()\n]*?{_DICE}(?= *[-+*/<>=])")
    tight = pool.match(code, start, end)
    return [tight.end(), end] if tight and " and " not in code[tight.end() : end] else [end]


def _matching(code: str, opening: int) -> int | None:
    """The place of the bracket that closes one."""
    depth = 0
    for found in re.compile(r"[()\[\]{}]").finditer(code, opening):
        depth += 1 if found[0] in CLOSING else -1
        if not depth:
            return found.start()
    return None


def _open_bracket(broken: Broken, opened: int) -> Iterator[Mend]:
    code, position = broken.code, broken.position
    opening, closing = code[opened], CLOSING[code[opened]]
    if (found := code[position : position + 1]) in CLOSING.values() and found != closing:
        cause = (
            f"This '{found}' cannot close the '{opening}' of line {line_of(code, opened)}. Close that with '{closing}'."
        )
        yield Mend(cause, [broken.edited([(position, position + 1, closing)])])
        yield Mend(cause, [broken.edited([(position, position, closing)])])
    if code.count(opening) <= code.count(closing):
        return
    # A call takes `named` and `output` for words of its own, so the error may come well after the place to close it.
    keyword = re.compile(r"\b(?:named|output)\b").search(code, opened, position) if opening == "[" else None
    if keyword or broken.at_error(rf"\s*(?:{_NEXT_STATEMENT}|named\b)"):
        end = len(code[: keyword.start() if keyword else position].rstrip())
        ends = _likely_ends(code, opened, end) if opening == "[" else [end]
        cause = f"This '{opening}' is never closed. Add a '{closing}' where it should end."
        yield Mend(cause, [broken.edited([(end, end, closing)]) for end in ends], opened)


def _between_statements(broken: Broken) -> Iterator[Mend]:
    """What stands where a statement outside any bracket should start."""
    code, position = broken.code, broken.position
    starts_line = not code[broken.line_start : position].strip()
    if starts_line and broken.at_error(rf"[0-9(\[{{]|d *[0-9{{]|{_CALLS}"):
        last = re.compile(r".*?( *\boutput *)$", re.MULTILINE).match(code, position)
        edits = [(position, position, "output "), *([(*last.span(1), "")] if last else [])]
        if re.search(r"(?i)d *[0-9{]", code[position : broken.line_end]):
            yield Mend("A value is shown only after the word output, as in: output 3d6.", [broken.edited(edits)])
    elif broken.at_error(r"[)\]}]"):
        yield Mend(broken.error.message, [broken.edited([(position, position + 1, "")])])
    elif (comma := broken.at_error(rf"[,;] *(?={_DICE})")) and re.search(
        r"\boutput\b", code[broken.line_start : position]
    ):
        cause = "An output shows one value. Give each its own output, or join them with +."
        yield Mend(cause, [broken.edited([(*comma.span(), "\noutput ")])])
    elif (line := _ROLLS_SIDE_BY_SIDE.fullmatch(code, broken.line_start, broken.line_end)) and not starts_line:
        rolls = re.findall(_ROLL, line[1])
        cause = "These rolls have no sign between them. Join them with +, or give each its own output."
        yield Mend(cause, [broken.edited([(*line.span(1), sign.join(rolls))]) for sign in (" + ", "\noutput ")])
    elif broken.at_error(r"\(") and re.search(r"(?<![0-9a-zA-Z])[0-9]+$", broken.before[-20:]):
        cause = "A sign is missing before this bracket: d for so many throws of it, or * to multiply one throw."
        yield Mend(cause, [broken.edited([(position, position, sign)]) for sign in "d*"])


def _unknown_call(broken: Broken, error: UnknownFunctionError) -> Iterator[Mend]:
    start = broken.position
    if not (end := _matching(broken.code, start)):
        return
    inside = broken.code[start + 1 : end]
    if error.has_no_words:
        cause = "Square brackets call a function. To group a value, use round ones."
        yield Mend(cause, [broken.edited([(start, start + 1, "("), (end, end + 1, ")")])])
    best = rf" *(?:keep )?(?P<side>highest|lowest)(?: (?P<keep>[0-9]+)(?= ))?(?: of)? *(?P<dice>{_DICE}) *"
    turned = rf" *(?P<dice>{_DICE}) (?:keep )?(?P<side>highest|lowest)(?: (?P<keep>[0-9]+))? *"
    if found := re.fullmatch(best, inside) or re.fullmatch(turned, inside):
        meant = f"{found['side']} {found['keep'] or 1} of {found['dice'].strip()}"
        cause = f"Keeping dice takes a number, 'of' and the dice, as in [{excerpt(meant)}]."
        yield Mend(cause, [broken.edited([(start + 1, end, meant)])])
