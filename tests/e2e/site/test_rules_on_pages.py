"""Rules, games and pasted rolls on the site."""

import csv
from fractions import Fraction

from diceatlas import odds
from diceatlas.catalogue.games import GAMES
from diceatlas.web.pages.examples import EXAMPLE_RULES
from support import Page, cli


def test_the_command_and_the_site_take_a_dialect(site):
    assert odds("1d20 adv sneak", dialect="avrae").notes[1].startswith("'sneak' is taken for a label")
    assert "Read as Roll20 reads it: 10d10cs>=7" in cli("odds", "--dialect", "roll20", "10d10>7").stdout
    assert site.get("/roll.json", params={"q": "4d6k3", "dialect": "avrae"}).json()["mean"] == 2
    page = Page(site.get("/roll", params={"q": "1d6r1/2", "dialect": "roll20"}), 400)
    offer = next(link for link in page.links if "floor" in link)
    assert "floor(1d6rr<=1/2)" in Page(site.get(offer)).text
    assert Page(site.get("/compare", params={"q": "4d6k3", "dialect": "avrae"})).rows[1][1] == "2"


def game(key, **settings):
    return odds(GAMES[key].text, settings)


def test_a_push_locks_ones_on_base_and_gear_dice_only(site):
    chance = game("year_zero_push", base=2, gear=1, skill=2).chance.fraction
    assert chance == 1 - Fraction(26, 36) ** 3 * Fraction(25, 36) ** 2
    assert round(float(chance), 4) == 0.8183
    assert "/games/year_zero_push" in Page(site.get("/games/year_zero")).links


HEIST = EXAMPLE_RULES["Named results"]


def test_a_rules_words_stay_text(site):
    rule = 'title "<b>T</b>"; results "=1+1", "<script>x</script>"; if 1d2 = 1 then "=1+1" else "<script>x</script>"'
    assert list(csv.reader(cli("table", rule, "--csv").stdout.splitlines()))[1][1] == "'=1+1"
    for path in ("/roll", "/rule", "/compare", "/roll.svg"):
        text = site.get(path, params={"q": rule}).text
        assert "<script>x" not in text, path
        assert "<b>T" not in text, path
        assert "&lt;b&gt;T" in text, path


def test_a_rule_works_wherever_a_roll_does(site):
    rule = "let r = 1d20\nr = 20 or r = 1"
    assert "10.00%" in Page(site.get("/roll", params={"q": rule})).text
    assert site.get("/roll.json", params={"q": HEIST, "set.skill": 1}).json()["chance"]["fraction"] == "1/2"
    compared = Page(site.get("/compare", params={"q": ["let r = 1d6; r + r", "2d6"], "target": 12}))
    assert [row[1] for row in compared.rows[1:3]] == ["16.67%", "2.78%"]
    query = {"sql": "select dice_fraction(:rule)", "rule": rule, "_shape": "arrayfirst"}
    assert site.get("/dice.json", params=query).json() == ["1/10"]
