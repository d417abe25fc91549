"""Likely slips get a note with an offer, and sound rules get none."""

import re
from fractions import Fraction
from itertools import product
from math import comb

import pytest

from diceatlas import NotationError, odds
from diceatlas.answers.answer import answers, read_query
from diceatlas.answers.table import RuleTable
from diceatlas.catalogue.games import GAMES
from diceatlas.language.caution import Caution
from diceatlas.web.pages.examples import EXAMPLE_RULES
from diceatlas.web.pages.home import EXAMPLES
from support import ROOT

D6 = range(1, 7)


def notes_of(text):
    return answers(read_query(text))[0].notes


def cautions(notes):
    return [note for note in notes if isinstance(note, Caution)]


def value_of(found):
    return found.chance.fraction if found.chance else found.mean


def mean_of(dice, value):
    throws = list(product(*dice))
    return Fraction(sum(value(*throw) for throw in throws), len(throws))


def best_three(*dice):
    return sum(sorted(dice)[1:])


@pytest.mark.parametrize(
    ("text", "as_written", "cause", "meant"),
    [
        ("let r = 2d6; r = 7 or 11", 1, "'11' stands alone", Fraction(8, 36)),
        ("2d6 = 7 or 11", 1, "'11' stands alone", Fraction(8, 36)),
        ("let r = 2d6; 7 or 11 = r", 1, "'7' stands alone", Fraction(8, 36)),
        ("let r = 2d6; r = 2 or 3 or 12", 1, "'3' stands alone", Fraction(4, 36)),
        ("let r = 2d6; r != 2 or 12", 1, "'12' stands alone", Fraction(34, 36)),
        ("let r = 2d6\nif r = 7 or 11 then 9 else 0 # Win", 9, "Line 2: '11'", 2),
        ("let a = 1d6; let b = 1d6; a or b = 6", 1, "'a' stands alone", Fraction(11, 36)),
        ("count(6d6, face = 1 or 5)", 6, "'5' stands alone", 2),
        ("count(6d6, face = 1 and 5)", 1, "'5' stands alone", 2),
        ("count(6d6, 1 or 5)", 6, "never reads face", 2),
        ("count(8d6, {5, 6})", 8, "never reads face", Fraction(8, 3)),
        ("count(8d6, 4-6)", 8, "never reads face", 4),
        ("sum(only(2d6, {5, 6}))", 7, "never reads face", Fraction(11, 3)),
        ("let p = 8d6; count(p, p >= 5)", 8, "never reads face", Fraction(8, 3)),
        ("setting t = 2..6 default 5; count(8d6, t)", 8, "never reads face", Fraction(8, 3)),
        ("count(8d6, face = {5, 6})", 0, "is added up", Fraction(8, 3)),
        ("count({5, 6}, 8d6)", 2, "The dice come first", Fraction(8, 3)),
        ("let r = 2d6; r = (7 or 11)", 0, "simply true or false", Fraction(8, 36)),
        ("1d6 = {5, 6}", 0, "is added up", Fraction(1, 3)),
        ("let roll = 2d6 + 1; match(roll) >= 2", 0, "'roll' is only one number", Fraction(1, 6)),
        ("let roll = 2d6 + 1; match(roll) >= 2 and roll > 7", 0, "only one number", Fraction(3, 36)),
        ("let roll = 1d6 + 1d4; highest(roll)", 6, "only one number", mean_of([D6, range(1, 5)], max)),
        ("let d = 3d6; let t = sum(d); lowest(t)", Fraction(21, 2), "only one number", mean_of([D6] * 3, min)),
        ("let d = 3d6; match(d >= 2)", 1, "only one number", 1 - Fraction(120, 216)),
        ("2d6+1 = 7-9", 0, "is a subtraction", Fraction(16, 36)),
        ("{1,2,3}@4d6", 0, "is added up", mean_of([D6] * 4, best_three)),
        ("{1,4}@4d6", 0, "is added up", 7),
        (
            "6d(4d6kh3)",
            3 * (mean_of([D6] * 4, best_three) + 1),
            "is thrown once",
            6 * mean_of([D6] * 4, best_three),
        ),
        ("let deck = pool(27 of 1, 42 of 0); sum(4 of deck)", 108, "draws nothing", Fraction(4 * 27, 69)),
        (
            "let deck = pool(27 of 1, 42 of 0); sum(4 of deck) = 0",
            0,
            "draws nothing",
            Fraction(comb(42, 4), comb(69, 4)),
        ),
        ("let r = 1d6; sum(3 of r) = 18", Fraction(1, 6), "copies of one and the same", Fraction(1, 216)),
    ],
)
def test_a_slip_is_answered_as_written_with_an_offer_of_what_was_meant(text, as_written, cause, meant):
    found = odds(text)
    (note,) = cautions(notes_of(text))
    assert value_of(found) == as_written
    assert cause in note
    mended = odds(note.offer)
    assert value_of(mended) == meant
    assert cautions(notes_of(note.offer)) == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("let r = 1d20\nif r > 20 then 2 else 1d6", "Line 2: 'r > 20' can never hold"),
        ("let r = 2d6\nif r >= 7 then 1\nelse if r >= 10 then 2\nelse 0", "Line 3: 'r >= 10' can never hold"),
        ("let r = 1d6; r > 3 and r < 2", "'r < 2' can never hold"),
        ("let r = 1d6!; if r >= 1 then 1d4 else 0", "'r >= 1' always holds"),
        ("let r = 1d6; given r < 9; r", "'r < 9' always holds"),
        ("setting n = 1..5; count((n)d6, face > 6)", "can never hold here, at any setting"),
        ("setting b = 0..9; setting a = 10..20; 1d20 + b >= a + 20", "can never hold here, at any setting"),
        ("match(7d6) >= 2", "always holds"),
        ("2d6 >= 13", "can never hold"),
        ("let r = 1d6\nr - r", "Line 2: this is always 0"),
        ("1d6*0", "is always 0"),
        ("setting n = 1..3; let r = 1d6; r - r + n", "only one outcome at each setting"),
    ],
)
def test_what_cannot_vary_is_named(text, words):
    for notes in (notes_of(text), RuleTable.read(text).notes):
        (note,) = cautions(notes)
        assert words in note


@pytest.mark.parametrize(
    "text",
    [
        # Each holds at one setting only, which is not the default.
        "setting b = 0..10; setting a = 10..20; 1d20 + b >= a + 20",
        "setting n = 1..9; let r = 1d6; if r = 6 and n = 5 then 1 else 0",
        "let r = 1d6!; r >= 400",
        "let r = 2d6; if r <= 6 then 0 else if r >= 7 and r <= 9 then 1 else 2",
        "setting lucky = 0..1; let r = 1d6; r = 6 or lucky",
        "let hits = count(3d6, face >= 5); hits or 1d6 = 6",
        'count(3d{"hit", "miss"}, "hit")',
        "count(3d6, 1d6 >= 4)",
        "sum(each(3d6, 1d4))",
        "sum(3 of 1d6) + sum(2 of 5)",
        "(1d4)d6",
        "(1d20 >= 11) * 2d6",
        "3 + 4",
    ],
)
def test_what_may_well_be_meant_has_no_note(text):
    assert cautions(notes_of(text)) == []
    assert cautions(RuleTable.read(text).notes) == []


@pytest.mark.parametrize("game", GAMES.values(), ids=list(GAMES))
def test_no_game_sets_off_a_note(game):
    assert cautions([*RuleTable.read(game.text).notes, *notes_of(game.text)]) == []


def test_no_example_sets_off_a_note():
    """Text in backticks counts if it can be asked, but for the tables that list what gets a note."""
    pages = [page.read_text(encoding="utf-8") for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))]
    manual = re.sub(r"^\| (?:Slip|Typed|The text) \|.*?\n\n", "", "\n".join(pages), flags=re.MULTILINE | re.DOTALL)
    rules = [*re.findall(r"```dice\n(.*?)```", manual, re.DOTALL), *EXAMPLE_RULES.values(), *EXAMPLES]
    assert [(rule, notes) for rule in rules if (notes := cautions(notes_of(rule)))] == []
    inline, noted = {text for text in re.findall(r"`([^`\n]+)`", manual) if re.search(r"d[\d{F%]", text)}, {}
    for text in inline:
        try:
            noted[text] = [note for note in RuleTable.read(text).notes if note.startswith("Line ")]
        except NotationError:
            continue
    assert len(noted) > 60
    assert {text: notes for text, notes in noted.items() if notes} == {}
