"""Mends for what is typed as another language would have it: capitals, quotes, signs and other dice notations."""

import re
from collections.abc import Iterator
from fractions import Fraction

from diceatlas.dialects.anydice.source import Broken, Mend, Replacement
from diceatlas.dialects.everyday import rewordings
from diceatlas.user_text import nearest

_DICE = r"(?<![0-9a-zA-Z_])([0-9]{0,9})[dD]([0-9]+|\{[-0-9., ]*\})"
_SIMPLE = r"((?:[^(),\n]|\([^()\n]*\))+)"
_KEYWORDS = ("output", "function", "result", "loop", "named", "else", "over")
_CALL_WORDS = ("highest", "lowest", "middle", "count", "explode", "absolute", "maximum", "contains")
_DIGITS = ("_ZERO", "_ONE", "_TWO", "_THREE", "_FOUR", "_FIVE", "_SIX", "_SEVEN", "_EIGHT", "_NINE")


def _kept(_: str, count: str, sides: str, pick: str, amount: str) -> str:
    dice, number, pick = int(count or 1), int(amount or 1), pick.lower()
    keep = number if pick[0] == "k" else max(dice - number, 0)
    return f"[{'highest' if pick in ('k', 'kh', 'dl') else 'lowest'} {keep} of {dice}d{sides}]"


def _times_a_fraction(_: str, decimal: str) -> str:
    return "*{}/{}".format(*Fraction(decimal).as_integer_ratio())


def _in_lower_case(text: str) -> str:
    return text.lower()


_WHOLE_NUMBERS = "AnyDice has only whole numbers. Multiply and then divide, as in X*3/2, which drops any fraction."
# Each slip: its pattern, what was meant, and its cause. The error must be at the slip.
_SLIPS: tuple[tuple[str, Replacement, str], ...] = (
    (r"[“”„‟]([^“”„‟\"\n]*)[“”„‟\"]", '"{1}"', 'A label needs straight quotes ("), and these are curly. Retype them.'),
    (r"(?<=named) *['‘’]([^\"\n]*)['‘’]", ' "{1}"', 'A label needs double quotes ("). Change these.'),
    (r"(?://|^[ \t]*(?:#|--))(.*)$", "\\{1}\\", "A comment lies between two backslashes, as in \\ this \\."),
    (r"/\*((?s:.)*?)\*/", "\\{1}\\", "A comment lies between two backslashes, as in \\ this \\."),
    (
        r"^([ \t]*)(?:O(?i:utput)|output(?= *(?:[:=]|value\b|DICE *:)))\b[ :=]*(?:(?i:dice) *:? *(?=[0-9])|value )?",
        "{1}output ",
        "Write output in lower case, with its value straight after it, as in: output 3d6.",
    ),
    (
        r"\b(?:Output|Named|Function|Result|Loop|Over|If|Else|Set|NAMED(?= *\"))\b",
        _in_lower_case,
        "A keyword is written in lower case. Capitals are for variables.",
    ),
    (
        r"\b(?:(?:HIGHEST|LOWEST|MIDDLE) +[0-9]+ +(?i:of)|[A-Z](?:ighest|owest|iddle|ount|xplode|bsolute))\b",
        _in_lower_case,
        "A function's words are written in lower case. Capitals are for variables.",
    ),
    (
        r"(?<=[A-Z]:)[NSD](?= *(?:[a-z{]|[A-Z_]+:))",
        _in_lower_case,
        "A parameter is marked :n, :s or :d, in lower case.",
    ),
    (
        r"(?<![A-Za-z_0-9])([0-9]*)D([0-9]+|(?<=[0-9]D)\{)",
        "{1}d{2}",
        "Dice take a lower-case d, as in 2d6. A capital D is a variable.",
    ),
    (r"^([ \t]*[A-Z_]+) *=(?!=) *", "{1}: ", "A variable is given its value with a colon, as in X: 3. An = compares."),
    (r"^([ \t]*function|(?:^|(?<=\{))[ \t]*result) (?! *:)", "{1}: ", "A colon must follow function and result."),
    (r"\breturn\b:?", "result:", "A function gives its value with result:, and not with return."),
    (r"\b(loop +[A-Z_]+ +)(?:from|in)\b", "{1}over", "A loop goes over a sequence, as in loop N over {1..6}."),
    (r"\.\.\.|…", "..", "A range has two dots, as in {1..6}."),
    (r"(?<=count )\(?([0-9]+(?:(?:\.\.|, *)[0-9]+)+)\)?", "{{{1}}}", "A sequence lies between braces, as in {5, 6}."),
    (r"(?<=d)\[((?:-?[0-9]+ *, *)+-?[0-9]+)\]", "{{{1}}}", "A die's faces lie between braces, as in d{0, 0, 1}."),
    (r"([=&|])\1", "{1}", "AnyDice writes =, & and | once. Take one out."),
    (r"=([<>])", "{1}=", "The = comes last in >= and <=. Turn it round."),
    (r"[×·]|(?<=[ )])x(?= *[0-9(])|(?<= [0-9])x(?= *\()", "*", "AnyDice multiplies with *. Write that here."),
    (r"[−–]", "-", "This is a dash, and not a minus sign. Retype it as -."),
    (r",(?=\s*\})", "", "A sequence has no comma after its last number. Take it out."),
    (r"[;,][ \t]*$", "", "A statement ends with no ; or comma. Take it out."),
    (
        _DICE + r"(?i:(kh|kl|k|dl|dh)([0-9]{0,9}))(?![a-zA-Z!])",
        _kept,
        "Keeping dice with k or d is another notation. AnyDice writes [highest 3 of 4d6] or [lowest 1 of 2d20].",
    ),
    (r"(?<![a-zA-Z_])([0-9]*)d[fF]\b", "{1}d{{-1..1}}", "dF is another notation. AnyDice writes d{-1..1}."),
    (r"(?<![a-zA-Z_])([0-9]*)d%", "{1}d100", "d% is another notation. AnyDice writes d100."),
    (
        _DICE + r"!(?![=!<>0-9a-z])",
        lambda _, dice, sides: f"{dice}d" * (dice not in ("", "1")) + f"[explode d{sides}]",
        "A ! after dice is another notation. AnyDice writes [explode d6], which throws again at most twice.",
    ),
    (
        rf"\b(max|min) *\({_SIMPLE}, *{_SIMPLE}\)",
        lambda _, word, first, second: f"[{'highest' if word == 'max' else 'lowest'} of {first} and {second}]",
        "max(a, b) and min(a, b) are another notation. AnyDice writes [highest of A and B] and [lowest of A and B].",
    ),
    (rf"\babs *\({_SIMPLE}\)", "[absolute {1}]", "abs(a) is another notation. AnyDice writes [absolute A]."),
    (r"\* *([0-9]{0,9}\.[0-9]{1,9})(?![0-9]| *[d^@*/])", _times_a_fraction, _WHOLE_NUMBERS),
    (r"(?<![0-9.])[0-9]*\.[0-9]+", "{0}", _WHOLE_NUMBERS),
)


def spelling_mends(broken: Broken) -> Iterator[Mend]:
    for pattern, meant, cause in _SLIPS:
        if texts := broken.everywhere(pattern, meant):
            yield Mend(cause, texts)
    yield from _misspelling(broken)
    yield from _variable_in_lower_case(broken)
    yield from _variable_with_digits(broken)
    yield from _everyday_words(broken)


def _variable_with_digits(broken: Broken) -> Iterator[Mend]:
    if broken.at_error(r"[0-9]+ *:") and re.search(r"[A-Z_]$", broken.code[broken.position - 1 : broken.position]):
        names = {found[1] for found in re.finditer(r"(?<![A-Z_])([A-Z_]+[0-9]{1,3}) *:", broken.code)}
        uses = (found for found in re.finditer(r"[A-Z_]+[0-9]+", broken.code) if found[0] in names)
        text = broken.edited(
            (*use.span(), re.sub("[0-9]", lambda digit: _DIGITS[int(digit[0])], use[0])) for use in uses
        )
        yield Mend("A variable's name has only capitals and _, and no digits. Rename it.", [text])


def _variable_in_lower_case(broken: Broken) -> Iterator[Mend]:
    if (found := broken.at_error(r"(?<![A-Z])([a-z_]{1,40}) *[:=]")) and found[1] not in (*_KEYWORDS, "d"):
        places = re.finditer(rf"(?<![a-z]){found[1]}(?![a-z])", broken.code)
        text = broken.edited((place.start(), place.end(), found[1].upper()) for place in places)
        yield Mend(f"A variable is written in capitals, as in {found[1].upper()}: 3.", [text])


def _everyday_words(broken: Broken) -> Iterator[Mend]:
    """An output in words, such as `4d6 drop lowest`, as a roll of ours that keeps dice. A later mend respells that."""
    line = re.compile(r"[ \t]*output +(.{1,200}?) *(?=named|$)", re.MULTILINE).match(broken.code, broken.line_start)
    if line and line.start(1) <= broken.position < line.end(1):
        words = re.sub(r" *- *(?=lowest|highest)", " drop ", line[1])
        meant = [text for text in rewordings(words) if re.search("[0-9][kd][hl]", text) and text != words.lower()]
        cause = "AnyDice keeps dice with a call, such as [highest 3 of 4d6], and not with words after them."
        if meant and not re.search("[A-Z]", line[1]):
            yield Mend(cause, [broken.edited([(*line.span(1), meant[0])])])


def _misspelling(broken: Broken) -> Iterator[Mend]:
    known = (*_KEYWORDS, *_CALL_WORDS)
    if (found := broken.at_error(r"[a-z]{4,12}\b")) and found[0] not in known:  # noqa: SIM102
        if (word := nearest(found[0], known)) and word[0] == found[0][0] and len(set(word) ^ set(found[0])) <= 2:
            yield Mend(
                f"'{found[0]}' is no word of AnyDice's. Did you mean {word}?", [broken.edited([(*found.span(), word)])]
            )
