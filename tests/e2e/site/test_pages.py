"""The site's pages, without a browser."""

import csv
import json
import re
from html import unescape
from urllib.parse import urlencode

import pytest

from diceatlas import NotationError, odds
from diceatlas.catalogue.games import GAMES
from diceatlas.catalogue.mechanics import MECHANICS
from support import Page, cli


def test_every_link_from_the_home_page_works(site):
    links = {link for link in Page(site.get("/")).links if link.startswith("/")}
    assert len(links) > 50
    assert [link for link in links if site.head(link).status_code != 200] == []


def test_a_stored_roll(site):
    page = Page(site.get("/roll?q=4d6d1"))
    assert "Roll four d6, keep the highest three, add them." in page.text
    assert "Read from the stored tables" in page.text
    assert ["18", "1.62%", "1.62%", "100%", "61.7", "7/432", "5.948"] in page.rows
    assert "/dice/keep_highest?roll=4d6kh3" in page.links
    assert "<title>Exactly 18: 1.62%</title>" in page.html
    assert "<title>At least 15: 23.15%</title>" in site.get("/roll?q=4d6kh3&view=at_least").text


def test_a_computed_roll_and_its_twins(site):
    page = Page(site.get("/roll", params={"q": "2d6+100"}))
    assert "Computed just now" in page.text
    assert "/roll?q=1d6%2B1d6%2B100" in page.links


def test_a_question_leads_with_its_answer_and_shades_the_chart(site):
    page = Page(site.get("/roll", params={"q": "3d6>=13"}))
    assert page.text.index("25.93%") < page.text.index("exactly 7/27") < page.text.index("Outcomes")
    bars = [attributes["class"] for tag, attributes in page.tags if tag == "rect" and "y" in attributes]
    assert bars == ["miss"] * 10 + ["hit"] * 6


def test_a_huge_roll_makes_a_light_page_and_a_whole_export(site):
    page = Page(site.get("/roll?q=100d100"))
    assert len(page.html) < 120_000
    assert "100 of 9,901 shown" in page.text
    assert Page(site.get("/roll?q=100d100&from=100")).rows[1][:2] == ["100", "1.00e-198%"]
    assert len(site.get("/roll.csv?q=100d100").text.splitlines()) == 1 + 9901


@pytest.mark.parametrize("text", ["3d6", "3d6>=11", "1d6!", "1d4! >= 401", "1d6!-1d6! > 0", "7d7+1", "2d6 > 1d12"])
def test_the_site_and_the_command_export_the_same(site, text):
    assert site.get("/roll.json", params={"q": text}).json() == json.loads(cli("odds", text, "--json").stdout)
    served = list(csv.reader(site.get("/roll.csv", params={"q": text}).text.splitlines()))
    assert [row[:-1] for row in served] == list(csv.reader(cli("odds", text, "--csv").stdout.splitlines()))
    assert served[0][-1] == "about"
    assert odds(text).roll[:3] in served[1][-1]


def test_bad_notation_gets_the_commands_message_and_its_offers_as_links(site):
    with pytest.raises(NotationError) as caught:
        odds("8d6 d4")
    page = Page(site.get("/roll?q=8d6+d4"), 400)
    assert caught.value.message in page.text
    assert "/roll?q=8d6%2B1d4" in page.links
    assert site.get("/roll.json?q=8d6+d4").json()["error"] == str(caught.value)
    assert "/compare?q=1d20&q=2d6ro1" in Page(site.get("/compare?q=1d20&q=2d6r1"), 400).links


def test_past_the_sites_budget_it_gives_the_command(site):
    assert "diceatlas odds 900d200" in Page(site.get("/roll?q=900d200"), 400).text
    assert "diceatlas odds" not in Page(site.get("/roll?q=1000d1000000"), 400).text


HOSTILE = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=1>',
    "{{7*7}}",
    "a\r\nSet-Cookie: x=1",
    "\x00",
    "9" * 5000,
    "nan",
    "-1",
    "0",
    "1e9",
    "²",
]
ARGUMENTS = {
    "/roll?": ["q"],
    "/roll.csv?": ["q"],
    "/roll?q=3d6&": ["view", "from"],
    "/compare?q=1d6!&": ["q", "target", "view"],
    "/find?chance=50&": ["within", "min", "max", "mean", "spread", "entropy", "dice", "sides", "view"],
    "/find?": ["chance"],
    "/grid?": ["mechanic", "sides", "from", "to", "low", "high", "step", "decimals", "view"],
    "/grid.csv?mechanic=face_counts&": ["face", "comparison"],
    "/games?": ["q"],
    "/games/fate?": ["variant", "rating", "difficulty"],
    "/dice/nds?": ["roll", "_sort", "_sort_desc", "_timelimit"],
    "/dice/outcomes?": ["_next"],
    "/dice/chance?": ["roll"],
}


@pytest.mark.parametrize("path", ARGUMENTS)
def test_typed_text_stays_text_and_never_gives_a_500(site, path):
    for name in ARGUMENTS[path]:
        for text in HOSTILE:
            response = site.get(path + urlencode({name: text}))
            assert response.status_code in (200, 400), (name, text)
            assert "set-cookie" not in response.headers
            if "html" in response.headers["content-type"]:
                assert "<script>alert" not in response.text
                assert "<img src=x" not in response.text


def test_compare(site):
    page = Page(site.get("/compare?q=1d20&q=2d20kh1&q=1d4!&target=15"))
    assert ["2d20kh1", "51.00%", "one extra success in 4.76 rolls"] in page.rows
    assert ["1d20 vs 2d20kh1", "30.88%", "5.00%", "64.13%"] in page.rows
    assert ["1d4!", "6.22e-59%"] in [row[:2] for row in Page(site.get("/compare?q=1d4!&target=401")).rows]
    assert "the limit is 8" in Page(site.get("/compare?" + "q=d6&" * 9), 400).text


def found(site, query):
    return Page(site.get(f"/find?{query}")).rows[1:]


def test_find_by_chance(site):
    rows = found(site, "chance=65")
    assert rows[0][:3] == ["1d20", "8 or more", "65.00%"]
    assert {("mid20", "9 or more"), ("2d10", "10 or more")} <= {tuple(row[:2]) for row in rows}
    for roll, target, *_ in rows:
        assert abs(odds(roll).at_least(int(target.split()[0])) - 0.65) <= 0.02 + 1e-9
    shapes = [tuple(outcome.probability for outcome in odds(row[0]).outcomes) for row in rows]
    assert len(set(shapes)) == len(shapes)
    assert found(site, "chance=65&view=at_most")[0][:2] == ["1d20", "13 or less"]


def test_find_by_figures_and_dice_owned(site):
    assert found(site, "min=3&max=18")[0][0] == "3d6"
    assert "1d6+4" in [row[0] for row in found(site, "min=5&max=10")]
    assert found(site, "mean=7&spread=2.4")[0][0] == "2d6"
    assert found(site, "entropy=4.32")[0][0] == "1d20"
    rolls = [row[0] for row in found(site, "chance=50&within=10&sides=6&dice=2")]
    assert rolls
    assert all(re.fullmatch(r"[^d]*([12]d6(?![0-9])[^d]*)+", roll) for roll in rolls), rolls


def test_the_grid_and_its_copies(site):
    query = "?mechanic=face_counts&sides=6&face=6&to=2&low=1&high=2"
    assert Page(site.get("/grid" + query)).rows == [
        ["Roll", "1+", "2+"],
        ["1d6cs>=6", "16.7%", "0%"],
        ["2d6cs>=6", "30.6%", "2.8%"],
    ]
    assert site.get("/grid.csv" + query).text.splitlines()[2] == "2d6cs>=6,30.6%,2.8%,"
    assert site.get("/grid.md" + query).text.splitlines()[3] == "| 2d6cs>=6 | 30.6% | 2.8% |"
    assert Page(site.get("/grid?mechanic=doubles")).rows[2] == [
        "d6",
        "16.7%",
        "16.7%",
        "12.5%",
        "10.0%",
        "8.3%",
        "5.0%",
    ]
    assert Page(site.get("/grid?mechanic=exploding&to=1&low=500&high=500")).rows[1] == ["1d6!", "<0.1%"]


@pytest.mark.parametrize("mechanic", [*MECHANICS, "expressions"])
def test_every_mechanic_has_a_grid(site, mechanic):
    assert len(Page(site.get(f"/grid?mechanic={mechanic}")).rows) > 3


def test_games(site):
    assert all(f"/games/{key}" in Page(site.get("/games")).links for key in GAMES)
    assert all("not affiliated" in Page(site.get(f"/games/{key}")).text for key in GAMES)
    page = Page(site.get("/games/dnd5e_attack?variant=advantage&rating=5&difficulty=15"))
    assert ["5", "20.25%", "70.00%", "9.75%", "79.75%"] in page.rows
    assert "/dice/game_odds?game=dnd5e_attack&variant=advantage&difficulty=15" in page.links
    beyond = Page(site.get("/games/blades?rating=11"))
    assert "Computed just now" in beyond.text
    assert "outside the values" in beyond.text
    assert ["11", "0.0488%"] in [row[:2] for row in beyond.rows]  # 1 in 2^11
    assert "/games/daggerheart" in Page(site.get("/games/dagerhart"), 404).links
    assert site.get("/roll?q=Blades in the Dark").headers["location"] == "/games/blades"
    assert site.get("/roll", params={"q": "D&D"}).headers["location"] == "/games?q=D%26D"


def test_downloads_about_and_robots(site, small):
    downloads = Page(site.get("/downloads")).text
    assert all(r["hash"][7:] in downloads for r in json.loads((small / "datapackage.json").read_text())["resources"])
    assert ["mid", "209", "sides 2 to 20"] in Page(site.get("/about")).rows
    assert "Disallow: /dice" in site.get("/robots.txt").text
    assert "Dice Atlas" in Page(site.get("/nowhere"), 404).text


def test_datasettes_table_pages(site):
    for query in ("nds?roll=3d6", "nds?dice=3&sides=6", "outcomes?roll__exact=3d6"):
        assert "<title>Exactly 10: 12.50%</title>" in site.get(f"/dice/{query}").text
    assert 'class="chart"' not in site.get("/dice/nds").text
    assert "/roll?q=1d6%2B1d12" in Page(site.get("/dice/pairs?smaller=6&larger=12")).links
    assert "/roll?q=3d6" in Page(site.get("/dice/rolls?roll=3d6")).links
    assert "cannot be sorted by ways" in unescape(Page(site.get("/dice/nds?_sort=ways"), 400).text)
    assert "(30 digits)" in site.get(f"/dice?sql=select+'{'7' * 30}'").text
