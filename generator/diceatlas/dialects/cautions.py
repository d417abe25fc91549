"""Where a roll that our notation reads would plausibly mean something else to a roller or a rulebook."""

import re
from collections.abc import Iterator
from contextlib import suppress

from diceatlas.dialects.reader import NeedsRoundingError, Reader, UncountedError
from diceatlas.dialects.reading import READERS, canonical, in_another_roller, may_be_pasted, read_by
from diceatlas.dialects.roll20 import Roll20
from diceatlas.language.ast import Rule
from diceatlas.language.caution import Caution
from diceatlas.language.errors import NotationError
from diceatlas.language.normal_form import Group, Pool, Question, Roll, kept_ranks
from diceatlas.language.source_text import SourceText
from diceatlas.language.spelling import spell

Parsed = Roll | Question | Rule


def cautions(user_text: str, parsed: Parsed) -> list[Caution]:
    # Without its comment, and any /r or [[ ]] about it.
    text = SourceText(user_text).one_line.strip()
    # A spaced comparison within a value, as in (1d20 >= 11) * 2d6, is our own way of writing.
    is_plainly_ours = isinstance(parsed, Rule) and re.search(r"\s[<>=]", text) and not re.search(r"[^\s<>=][<>=]", text)
    if is_plainly_ours or not may_be_pasted(text):
        return []
    ours, found = canonical(text), []
    by_offer: dict[str, list[str]] = {}
    for kind in READERS.values():
        try:
            if (offer := _other_reading(kind, text, parsed)) not in (None, ours):
                by_offer.setdefault(str(offer), []).append(kind.name)
        except UncountedError as error:
            found.append(Caution(f"In {kind.name} this means another roll. {error.message}"))
    found += [Caution(_words(ours, offer, " and ".join(names)), offer) for offer, names in by_offer.items()]
    for words, offer in _in_rulebooks(text, parsed):
        with suppress(NotationError):
            found.append(Caution(words, canonical(offer)))
    return found


def _words(ours: str, offer: str, names: str) -> str:
    if offer.startswith("floor(") and not ours.startswith("floor("):
        return "This division drops any fraction, so -1/2 is 0. To round down, as most rulebooks do, ask for"
    if re.search(" [<>=]+ ", ours) and offer.count("cs") > ours.count("cs"):
        return f"This tests the total. To count the dice that qualify, as {names} does, ask for"
    return in_another_roller(names)


def _other_reading(kind: type[Reader], text: str, parsed: Parsed) -> str | None:
    """The text as a roller would read it, or else with a comparison that stands apart as our question."""
    # To count one die is to ask about it, except where a touching < or > may be meant to include the number.
    needs_question = _keeps_one_die(parsed) and not re.search(r"\S[<>][0-9]+$", text)
    for as_meant in (False, True) if kind is Roll20 else (False,):
        reader = kind(text, is_wary=True, as_meant=as_meant)
        try:
            reading = read_by(reader)
            # A division that comes out even is the same roll, however it is then spelt.
            reader.is_unusual |= "/" in text
        except NeedsRoundingError as error:
            if not re.search(r"(?:-|df).*/", text):
                return None
            reading = error.offers[0]
        except NotationError as error:
            if isinstance(error, UncountedError) and not (reader.is_unusual or reader.is_implausible):
                raise
            continue
        if not (reader.is_unusual or reader.is_implausible) and (reader.has_question or not needs_question):
            with suppress(NotationError):
                return canonical(reading)
    return None


def _keeps_one_die(parsed: Parsed) -> bool:
    if not isinstance(parsed, Question) or not isinstance(left := parsed.left, Pool | Group):
        return False
    first, stop = kept_ranks(left.picks, left.dice if isinstance(left, Pool) else len(left.members))
    return stop - first == 1


def _in_rulebooks(text: str, parsed: Parsed) -> Iterator[tuple[str, str]]:
    if digits := re.search(r"(?<![0-9a-z])1?[dw](666?|88|44)(?![0-9a-z!])", text):
        places = "+".join(f"1d{digits[1][0]}*{10**power}" for power in range(len(digits[1]) - 1, 0, -1))
        offer = f"{text[: digits.start()]}({places}+1d{digits[1][0]}){text[digits.end() :]}"
        yield (
            f"This die has {digits[1]} sides. For a d{digits[1][0]} for each digit, as in rulebooks, ask for",
            offer,
        )
    if times := re.fullmatch(r"\s*([0-9]+) *[x×] *([0-9]+[dw][0-9a-z!<>=]+)\s*", text):
        yield (
            f"This multiplies one throw by {times[1]}. For the total of {times[1]} separate throws, ask for",
            f"{times[1]} of {times[2]}",
        )
    group = parsed.left if isinstance(parsed, Question) else parsed
    if (
        not isinstance(parsed, Rule)
        and isinstance(group, Group)
        and len(group.picks) == 1
        and group.picks[0].kind[0] == "k"
    ):
        (pick,), pools = group.picks, [member for member in group.members if isinstance(member, Pool)]
        if pick.count == len(pools) == len(group.members) and any(pool.dice > 1 for pool in pools):
            best = f"{'highest' if pick.kind == 'kh' else 'lowest'}(pool({', '.join(map(spell, pools))}), {pick.count})"
            yield (
                "This keeps among the totals, and so keeps them all. To keep among the dice, ask for",
                spell(parsed).replace(spell(group), best, 1),
            )
