"""Likely slips get a note with an offer, sound rules get none, and notes go wherever the answer goes."""

import json
import re
import sqlite3
from contextlib import closing
from fractions import Fraction
from html import unescape
from itertools import product
from math import comb

import httpx
import pyarrow.parquet as pq
import pytest

from diceatlas import NotationError, odds
from diceatlas.answers.answer import answer, read_query
from diceatlas.answers.table import RuleTable
from diceatlas.catalogue.games import GAMES
from diceatlas.language.caution import Caution
from diceatlas.web.pages.examples import EXAMPLE_RULES
from diceatlas.web.pages.home import EXAMPLES
from support import ROOT, Page, build_grid, cli, serving

D6 = range(1, 7)


def notes_of(text):
    return answer(read_query(text)).notes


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


SLIP = "let r = 2d6; r = 7 or 11"
TRAVELLERS = [
    (SLIP, None, "stands alone beside"),
    ("/r 5d6>4 # Shooting", None, "ask for 5d6cs>=4"),
    ("1d20+5 advantage", "avrae", "Only adv and dis count"),
    ("4d6xkh3", "foundry", "splits the run-together"),
]


def plain(response):
    """Its words, whatever the format's escapes and line breaks."""
    assert response.status_code == 200, response.text
    text = response.text if "json" not in response.headers["content-type"] else str(response.json())
    return " ".join(unescape(re.sub(r"</?(?:a|code)\b[^>]*>|\\(?=\W)", "", text)).split())


@pytest.mark.parametrize(("text", "dialect", "words"), TRAVELLERS)
@pytest.mark.parametrize("path", ["/roll", "/compare", "/rule"])
def test_notes_and_the_typed_text_reach_every_page_and_export(site, path, text, dialect, words):
    arguments = {"q": [text, "1d4"] if path == "/compare" else text, **({"dialect": dialect} if dialect else {})}
    page = Page(site.get(path, params=arguments))
    # Those that carry on with this answer, as its offers do not.
    onward = {link for link in page.links if text in httpx.URL(link).params.get_list("q")}
    files = {link for link in page.links if re.match(rf"{path}\.\w+\?", link)}
    assert len(files) > 2
    assert files <= onward
    assert path != "/roll" or any(link.startswith("/compare?") for link in onward)
    for response in (site.get(path, params=arguments), *map(site.get, onward)):
        if not response.url.path.endswith((".db", ".parquet")):
            assert words in plain(response), response.url
            assert text in plain(response), response.url


def test_compare_keeps_each_pasted_text_in_its_box_with_its_own_note(site):
    texts = ["/r 5d6>4", "/r 6d6>4"]
    page = Page(site.get("/compare", params={"q": texts}))
    assert [box["value"] for tag, box in page.tags if tag == "input" and box.get("name") == "q"][:2] == texts
    offers = [httpx.URL(link).params.get("q") for link in page.links]
    assert {"5d6cs>=4", "6d6cs>=4"} <= set(offers)


def test_an_argument_that_is_given_twice_is_named(site):
    assert "more than once" in Page(site.get("/roll?q=1d6&q=1d8")).text


@pytest.mark.parametrize(("text", "dialect", "words"), TRAVELLERS)
def test_notes_and_the_typed_text_reach_the_commands_and_their_files(text, dialect, words, tmp_path):
    flags = ["--dialect", dialect] if dialect else []
    assert odds(text, dialect=dialect).typed == text
    for command, form in product(["odds", "table"], [[], ["--csv"], ["--json"]]):
        assert words in cli(command, text, *flags, *form).output
    assert json.loads(cli("odds", text, *flags, "--json").stdout)["typed"] == text
    for name in ("a.json", "a.md", "a.parquet", "a.db"):
        assert cli("table", text, *flags, "--out", tmp_path / name).exit_code == 0
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection:
        stored = str(connection.execute("select * from about").fetchall())
    in_parquet = str(pq.read_metadata(tmp_path / "a.parquet").metadata)
    for about in (stored, in_parquet, (tmp_path / "a.json").read_text(), (tmp_path / "a.md").read_text()):
        assert words in about
        assert text in about


def test_a_slip_in_a_grid_is_named_by_the_build_and_on_the_rules_pages(tmp_path):
    folder = build_grid(tmp_path, f'[[rules]]\nname = "craps"\ntext = "{SLIP}"')
    assert "stands alone" in cli("build", "--grid", tmp_path / "grid.toml", "--out", folder, "--jobs", 1).stderr
    with serving(folder) as url, httpx.Client(base_url=url, trust_env=False) as client:
        for path in ("/games/craps", "/dice/rule_craps", "/games/craps.csv"):
            assert "stands alone" in plain(client.get(path)), path
