"""Pages as a designer uses them: nothing left out, nothing typed lost, and every table to take away."""

import csv
import io
from xml.etree import ElementTree

import pyarrow.parquet as pq
import pytest

from diceatlas import odds, table
from diceatlas.render.charts.frame import HEIGHT, WIDTH
from diceatlas.web.pages.examples import EXAMPLE_RULES
from support import Page, cli

HEIST = EXAMPLE_RULES["Named results"]


def values(page):
    return {tag.get("name"): tag.get("value") for name, tag in page.tags if name == "input"}


def test_the_grid_counts_what_is_not_stored_and_names_what_it_leaves_out(site):
    page = Page(site.get("/grid?mechanic=keep_highest&keep=2&from=1&to=6"))
    assert [row[0] for row in page.rows[1:6]] == [f"{dice}d6kh2" for dice in range(2, 7)]
    assert "no such roll as 1d6kh2" in page.text
    assert [row[0] for row in csv.reader(site.get("/grid.csv?from=55&to=70").text.splitlines())][1:] == [
        f"{n}d6" for n in range(55, 71)
    ]
    for path in ("/grid", "/grid.csv", "/grid.md"):
        assert "left out: 999d1000000, 1000d1000000" in site.get(f"{path}?sides=1000000&from=999&to=1000").text


def test_exactly_skips_no_outcome(site):
    headings, _, two_dice, *_ = Page(site.get("/grid?view=exactly")).rows
    assert headings[1:] == list(map(str, range(1, 61)))
    assert two_dice[7] == "16.7%"
    assert "Outcomes 201 to 1000 do not fit" in site.get("/grid.csv?view=exactly&sides=100").text


def test_an_argument_that_is_ignored_is_named(site):
    assert "'modifier' was ignored" in site.get("/grid.md?modifier=3").text
    assert "Did you mean sides?" in site.get("/grid.csv?sids=8").text


def test_a_plain_die_of_any_size_is_answered(site):
    assert "25.00%" in Page(site.get("/roll", params={"q": "1d1000000 > 750000"})).text
    assert "500,000.5" in Page(site.get("/roll?q=1d1000000")).text


def test_find_knows_mixed_dice_and_spread(site):
    assert "2d4+1d10" in [row[0] for row in Page(site.get("/find?min=3&max=18&spread=3.3")).rows]
    page = Page(site.get("/find?than=3d6&swing=less&sort=most_spread"))
    spreads = [odds(row[0]).stdev for row in page.rows[1:]]
    assert spreads == pytest.approx(sorted(spreads, reverse=True))
    assert max(spreads) < odds("3d6").stdev
    assert "cut at 30" in page.text


@pytest.mark.parametrize(
    ("path", "words", "kept"),
    [
        ("/find?chance=65&within=lots", "Give or take must be", {"chance": "65", "within": "lots"}),
        ("/find?min=3&max=18&mean=30", "Change Mean, or Highest", {"min": "3", "mean": "30"}),
        ("/grid?high=x&sides=8", "Targets to must be", {"high": "x", "sides": "8"}),
        ("/grid?mechanic=face_counts&face=7", "A d6 has no face 7", {"face": "7"}),
        ("/compare?q=3d6&q=2d&target=9", "Roll 2: ", {"target": "9"}),
        ("/games/blades?rating=few", "takes a whole number", {"rating": "few"}),
    ],
)
def test_a_mistake_keeps_the_form(site, path, words, kept):
    page = Page(site.get(path), 400)
    assert words in page.text
    assert kept.items() <= values(page).items()


def test_an_empty_search_says_what_to_fill_in(site):
    assert "Fill in at least one" in Page(site.get("/find?chance=&dice=6")).text
    assert "No game is called 'zzz'" in Page(site.get("/games?q=zzz")).text


def test_a_target_is_read_as_people_write_it(site):
    for query, target in (("q=3d6&target=12%2B", "12"), ("q=100d100&target=5,050", "5050")):
        assert values(Page(site.get(f"/compare?{query}")))["target"] == target
    assert Page(site.get("/compare?q=3d6>11&q=1d20")).rows == Page(site.get("/compare?q=3d6&q=1d20&target=12")).rows
    assert "/compare?q=1d20" in Page(site.get("/compare?q=3d6&q=1d20")).links


@pytest.mark.parametrize(
    "path", ["/roll?q=3d6", "/compare?q=3d6&q=1d20&target=11", "/games/blades?rating=1", "/rule?q=1d2"]
)
def test_every_table_and_chart_can_be_taken_away(site, path):
    route, query = path.split("?")
    assert "50.00%" in site.get(f"{route}.md?{query}").text
    assert len(list(csv.reader(site.get(f"{route}.csv?{query}").text.splitlines()))) > 2
    assert ElementTree.fromstring(site.get(f"{route}.svg?{query}").text).tag == "{http://www.w3.org/2000/svg}svg"


def test_an_export_says_what_it_is(site):
    names = {
        site.get("/roll.csv", params={"q": roll}).headers["content-disposition"]
        for roll in ("3d6", "3d6!", "3d6+1", "3d6-1")
    }
    assert len(names) == 4
    assert all("no exact fractions" in site.get(f"/roll.{kind}?q=1d4!-1d4!").text for kind in ("csv", "md"))


def test_ordered_results_give_or_better(site):
    assert "The fumble range follows the full skill" in Page(site.get("/games/cthulhu7")).text
    rows = Page(site.get("/games/cthulhu7?variant=bonus_1&rating=60")).rows
    headings = next(row for row in rows if "Hard success or better" in row)
    assert [row for row in rows if row[0] == "60"][1][headings.index("Hard success or better")] == "51.00%"


def test_nothing_uncertain_shows_as_certain_and_halves_round_up(site):
    first, *_, last = Page(site.get("/roll?q=20-1d6!")).rows[1:]
    assert first[2] == ">99.99%"
    assert last[3] == "100%"
    assert "mean 0.313," in cli("odds", "max(1d16 - 11, 0) > 0 and 1").stdout.replace("\n  ", " ")
    assert " 100% " not in cli("odds", "20-1d6!").stdout.split("at most")[1].splitlines()[1]
    for roll, target, chance, *_ in Page(site.get("/find?chance=25.2&within=0.2&sides=any")).rows[1:]:
        assert chance in Page(site.get("/roll", params={"q": f"{roll} >= {target.split()[0]}"})).text


def test_compared_lines_pass_over_no_impossible_outcome_and_reach_both_edges(site):
    def line(query):
        return next(tag["d"] for name, tag in Page(site.get(f"/compare?{query}")).tags if name == "path")

    assert line("q=2*1d6&q=2d6").count("M") == 6
    steps = line("q=1d4%2B8&q=1d20&view=at_least")
    assert steps.startswith("M0 0V0")
    assert steps.endswith(f"V{HEIGHT}H{WIDTH}")


def test_an_unknown_address_gets_our_own_page(site):
    for path in ("/nowhere", "/no/where/at/all"):
        assert "There is no page at this address" in Page(site.get(path), 404).text


def test_the_workshop_shows_a_rule_across_its_settings(site):
    query = {"q": HEIST, "set.skill": 2, "table.rows": "alarm", "table.columns": "skill", "table.show": "chance"}
    page = Page(site.get("/rule", params=query))
    assert page.rows[2] == ["0", "50.00%", "75.00%", "87.50%", "93.75%", "96.88%", "98.44%"]
    exported = site.get(next(link for link in page.links if link.startswith("/rule.parquet")))
    assert pq.read_table(io.BytesIO(exported.content)).to_pylist() == table(HEIST).to_pylist()
    assert all(site.get("/rule", params={"q": rule}).status_code == 200 for rule in EXAMPLE_RULES.values())


def test_the_workshop_keeps_the_text_whatever_is_wrong(site):
    page = Page(site.get("/rule", params={"q": HEIST.replace("highest(left) = 6", "highest(lfet) = 6")}), 400)
    assert all(words in page.text for words in ("Line 10", "highest(lfet)", 'title "Heist"'))
    assert "That choice was left out" in Page(site.get("/rule", params={"q": "1d6", "set.skill": 2})).text
    partly = Page(site.get("/rule", params={"q": "setting n = 0..3 default 2\n6 / n"}), 400)
    assert "n = 0" in partly.text
    assert "Median" in partly.text
    wide = Page(site.get("/rule", params={"q": "setting n = 1..500 default 300\n1d6 + n"}))
    assert "Only 120 of the 500 values of n are shown" in wide.text
