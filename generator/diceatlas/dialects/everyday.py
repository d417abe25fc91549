"""A roll in everyday words, put into the notation. Every word is accounted for, or nothing is offered."""

import re
from collections.abc import Iterator

from diceatlas.language.source_text import plain_characters

_NUMBERS = {word: str(value) for value, word in enumerate(["one", "two", "three", "four", "five", "six"], 1)}
_NUMBER = rf"(?:[0-9]+|{'|'.join(_NUMBERS)})"
_DAMAGE = (
    "acid|bludgeoning|cold|fire|force|lightning|necrotic|piercing|poison|psychic|radiant|slashing|thunder|damage|dmg"
)
_TERM = re.compile(r"(?<![a-z0-9])([0-9]*)[dw](?:[0-9]+|%|f)(?P<modifiers>(?:!|(?:r[or]|[kd][hl]?|cs)|[<>=]*[0-9])*)")
_LEAD = r"[\s,(]*\b(?:and |with |then |at )?"
_END = r"\b\)?"
_SIDE = r"(?P<side>lowest|low|worst|smallest|highest|high|best|largest|top)"
_FACES = r"(?:(?:[0-9]+'?s?|ones|twos|sixes|tens)(?:\s*(?:,|and|or|&)\s*(?=[0-9]+'?s?\b(?!d)|ones|twos))?)+"
_PICK = re.compile(
    rf"{_LEAD}(?P<verb>drop|discard|remove|keep|take)(?:p?ing)? (?:the )?(?:(?P<before>{_NUMBER}) )?{_SIDE}"
    rf"(?: (?P<after>{_NUMBER})(?! or |\+\s*$))?(?: (?:die|dice|rolls?))?{_END}"
)
_EDGE = re.compile(rf"{_LEAD}(?P<against>dis)?(?:advantage|adv|(?<=dis)){_END}")
_REROLL = re.compile(rf"{_LEAD}re-?roll(?:ing)? (?:any |all )?(?P<faces>{_FACES})(?P<once> once)?{_END}")
_EXPLODE = re.compile(
    rf"{_LEAD}(?:explod(?:ing|es?)|acing)(?: dice)?"
    rf"(?: (?:on )?(?P<faces>{_FACES})(?P<up>\+| or more)?)?(?!\w)\)?"
)
_TARGETS = (
    (
        r"[\s,]*\b(?:vs\.?|versus|against|at least|to reach|dc|ac|tn)(?: an?)?"
        r"(?: ?(?:dc|ac|tn|target))? ?(-?[0-9]+)\+?$",
        ">=",
    ),
    (r"[\s,]+(?:for |of )?([0-9]+)(?:\+| or (?:more|higher|better|above|over))$", ">="),
    (r"[\s,]+(?:for |of )?([0-9]+) or (?:less|lower|fewer|below|under)$", "<="),
    (r"[\s,]*\bat most (-?[0-9]+)$", "<="),
)
_STAT_BLOCK = re.compile(r"(?:hit: *)?([0-9]{1,6}) *\( *(([0-9]{1,4})d([0-9]{1,4}) *(?:([-+]) *([0-9]{1,6}))?) *\)")
_WITHOUT_SIDES = re.compile(r"\b([0-9]+)d(?= *(?:[-+]|$))")
_ROLL_AND_KEEP = re.compile(r"^([0-9]{1,9})k([0-9]{1,9})\b")
_PLURALS = {"ones": "1", "twos": "2", "sixes": "6", "tens": "10"}
_ORDER = {"r": 0, "!": 1, "k": 2, "d": 2, "c": 3}


def _average_left_out(found: re.Match[str]) -> str:
    """The roll in a bracket after its average. The number is left out only if it is that roll's average."""
    added = int(f"{found[5]}{found[6]}") if found[5] else 0
    return found[2] if int(found[1]) == int(found[3]) * (int(found[4]) + 1) // 2 + added else found[0]


def _condition(phrase: str) -> str | None:
    faces = sorted({int(_PLURALS.get(face, face)) for face in re.findall("[0-9]{1,9}|ones|twos|sixes|tens", phrase)})
    return str(faces[0]) if len(faces) == 1 else f"<={faces[-1]}" if faces == list(range(1, len(faces) + 1)) else None


def _modifiers(found: re.Match[str]) -> list[str]:
    """What a phrase may mean, the likeliest first."""
    if found.re is _PICK:
        amount = found["before"] or found["after"] or "1"
        verb = "k" if found["verb"] in ("keep", "take") else "d"
        side = "l" if found["side"] in ("lowest", "low", "worst", "smallest") else "h"
        return [] if found["before"] and found["after"] else [verb + side + _NUMBERS.get(amount, amount)]
    if found.re is _EDGE:
        return ["kl1" if found["against"] else "kh1"]
    condition = _condition(found["faces"]) if found["faces"] else ""
    if condition is None:
        return []
    if found.re is _EXPLODE:
        return [f"!{'>=' * bool(found['up'])}{condition}"]
    return [f"ro{condition}"] if found["once"] else [f"ro{condition}", f"rr{condition}"]


def _applied(text: str, found: re.Match[str]) -> Iterator[str]:
    """The texts with a phrase applied: to the term just before it, or to the only term that it could belong to."""
    rest = f"{text[: found.start()]} {text[found.end() :]}"
    terms = list(_TERM.finditer(rest))
    if found.re is _EDGE:
        terms = [term for term in terms if term[0] in ("d20", "1d20")] or terms
    terms = [term for term in terms if term.end() == found.start()] or terms
    if len(terms) != 1:
        return
    (term,) = terms
    die = rest[term.end(1) : term.start("modifiers")]
    if found.re is _EDGE and term[1] not in ("", "1") and (term[1], die) != ("2", "d20"):
        return
    for modifier in _modifiers(found):
        user_text = re.findall(r"(?:!+|r[or]|[kd][hl]?|cs)[<>=]*[0-9]*", term["modifiers"])
        if "".join(user_text) == term["modifiers"]:
            in_order = "".join(sorted([*user_text, modifier], key=lambda one: _ORDER[one[0]]))
            yield f"{rest[: term.start()]}{'2' if found.re is _EDGE else term[1]}{die}{in_order}{rest[term.end() :]}"


def _without_phrases(text: str) -> Iterator[str]:
    phrases = [found for pattern in (_PICK, _EDGE, _REROLL, _EXPLODE) if (found := pattern.search(text))]
    if not phrases:
        yield " ".join(text.split())
        return
    for mended in _applied(text, min(phrases, key=lambda found: found.start())):
        yield from _without_phrases(mended)


def _tidied(user_text: str) -> str:
    return " ".join(plain_characters(user_text).split()).removeprefix("roll ").rstrip(".?")


def _within_ten_dice(found: re.Match[str]) -> tuple[int, int, str]:
    """The dice rolled and kept, and any bonus. Past ten, two rolled dice are a kept one, and then each die is +2."""
    rolled, kept = int(found[1]), int(found[2])
    spare = max(rolled - 10, 0)
    gained = min(spare // 2, max(10 - kept, 0))
    bonus = 2 * (spare - 2 * gained + kept + gained - 10) if kept + gained >= 10 else 0
    return rolled - spare, min(kept + gained, 10), f"+{bonus}" * bool(bonus)


def rulebook_caveat(user_text: str) -> str | None:
    """What its rewordings take for granted, if the text is in one game's shorthand."""
    if found := _ROLL_AND_KEEP.match(text := _tidied(user_text)):
        rolled = "{}k{}{}".format(*_within_ten_dice(found))
        change = f" Its fourth edition's ten dice rule turns {found[0]} into {rolled}." * (rolled != found[0])
        return f"This looks like Legend of the Five Rings' roll and keep, on d10s that explode.{change}"
    if _WITHOUT_SIDES.search(text):
        return "A die needs its sides. The D6 System means d6s by this; its wild die is not in the offer."
    return None


def rewordings(user_text: str) -> Iterator[str]:
    """The texts in our notation that it may mean. They may still be invalid."""
    text = _STAT_BLOCK.sub(_average_left_out, _tidied(user_text))
    text = re.sub(rf"(?<=[0-9)])(?: (?:{_DAMAGE}))+\b", "", text)
    text = re.sub(r",? (plus|minus) ", lambda word: "+" if word[1] == "plus" else "-", text)
    # The D6 System leaves out the sides, and Legend of the Five Rings the dice.
    text = _WITHOUT_SIDES.sub(r"\g<1>d6", text)
    text = _ROLL_AND_KEEP.sub(lambda found: "{}d10!!kh{}{}".format(*_within_ten_dice(found)), text)
    for pattern, sign in _TARGETS:
        text = re.sub(pattern, rf" {sign} \1", text)
    yield from _without_phrases(text)
