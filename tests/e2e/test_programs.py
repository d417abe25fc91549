"""AnyDice programs in a dataset, under verify, and on the site."""

import shutil
import sqlite3
from contextlib import closing

import httpx
import pytest

from support import MANY_OUTPUTS, POOL_PROGRAM, Page, build_grid, cli, serving

GRID = """
[[rules]]
file = "pool.anydice"
N = "1..4"
[[rules]]
name = "growing"
text = 'N: 2 loop I over {1..N} { output Id6 named "[I]d6" }'
N = [1, 3]
[[rules]]
name = "wide"
text = "output [count 1 in 55d20]"
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    (folder / "pool.anydice").write_text(POOL_PROGRAM)
    return build_grid(folder, GRID)


@pytest.fixture(scope="module")
def site(built):
    with (
        serving(built) as url,
        httpx.Client(base_url=url, trust_env=False, timeout=60, follow_redirects=True) as client,
    ):
        yield client


def rows(folder, query):
    with closing(sqlite3.connect(folder / "dice.db")) as connection, connection:
        return connection.execute(query).fetchall()


def test_a_dataset_holds_each_output_under_its_name_at_that_setting(built):
    assert rows(built, "SELECT n, output, mean FROM summary_growing") == [
        (1, "1d6", 3.5), (3, "1d6", 3.5), (3, "2d6", 7), (3, "3d6", 10.5),
    ]  # fmt: skip
    assert rows(built, "SELECT ways, total_ways FROM rule_pool WHERE output = '2d6 hits' AND outcome = 2") == [
        ("1", "9")
    ]
    listed = rows(built, "SELECT output, notes IS NOT NULL FROM outputs_pool WHERE n = 1 ORDER BY place")
    assert listed == [("1d6 hits", 0), ("<b>boom</b>", 1), ("nothing", 1), ("nothing (2)", 0)]


def test_verify_recounts_what_it_can_and_says_how_far_that_goes(built):
    result = cli("verify", built, "--jobs", 1)
    assert result.exit_code == 0, result.output
    assert "rule_pool: 4 of 4" in result.output
    assert "rule_wide: 0 of 1" in result.output
    assert "less independent than for a rule" in result.output


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        ("UPDATE rule_pool SET outcome = 7 WHERE output = '1d6 hits' AND outcome = 1", "differ from the recount"),
        ("DELETE FROM rule_growing WHERE output = '3d6'", "it has no rows"),
        ("UPDATE summary_pool SET mean = 0 WHERE output = 'nothing'", "mean is 0.0, and should be null"),
        ("UPDATE outputs_pool SET notes = NULL WHERE place = 2", "the number of notes is 0"),
        ("DELETE FROM outputs_growing WHERE place = 2", "it is not listed"),
    ],
)
def test_verify_finds_damage(built, tmp_path, damage, said):
    rows(copy := shutil.copytree(built, tmp_path / "copy"), damage)
    assert said in cli("verify", copy, "--jobs", 1).output


def test_a_broken_program_in_a_grid_is_named(tmp_path):
    (path := tmp_path / "slip.anydice").write_text("output d4\nOutput d6")
    assert "Line 2" in cli("build", "--grid", path, "--out", tmp_path / "out").output


def test_a_hundred_outputs_get_a_chart_a_summary_and_at_least_tables(site):
    page = Page(site.get("/roll", params={"q": MANY_OUTPUTS}))
    assert "Mean and spread of each output" in page.text
    assert ["d10+10", "15.5", "2.872", "15", "11", "20"] in page.rows
    assert page.html.count('aria-label="Chance of at least each outcome"') == 4
    heading = next(row for row in page.rows if row[:2] == ["Output", "2"])
    assert dict(zip(heading, [row for row in page.rows if row[0] == "d2+3"][1], strict=True))["5"] == "50.0%"


@pytest.mark.parametrize(
    ("path", "arguments"),
    [
        ("/roll", {"q": POOL_PROGRAM}),
        ("/roll", {"q": "output d6", "dialect": "anydice"}),
        ("/roll", {"q": POOL_PROGRAM, "set.n": "1..3"}),
        ("/rule", {"q": POOL_PROGRAM, "set.n": "1..3", "set.target": "4..5", "output": "nothing"}),
        ("/compare", {"q": POOL_PROGRAM}),
        ("/games/pool", {}),
        ("/games/growing", {}),
        ("/find", {"rule": "growing", "near": "7"}),
    ],
)
def test_every_link_of_a_program_s_page_works_and_labels_stay_text(site, path, arguments):
    page = Page(site.get(path, params=arguments))
    assert "b" not in {tag for tag, _ in page.tags}
    links = {link.partition("#")[0] for link in page.links if "?" in link and "An+attack" not in link}
    assert {link: status for link in links if (status := site.get(link).status_code) != 200} == {}


def test_the_workshop_tabulates_a_constant_over_a_range(site):
    page = Page(site.get("/rule", params={"q": POOL_PROGRAM, "set.n": "3..6"}))
    assert ["6", "2", "3.281", "none", "2"] in page.rows
    assert "[N]d6 hits" in page.text


def test_an_unchanged_constant_is_not_sent_to_overrule_an_edit(site):
    page = Page(site.get("/rule", params={"q": POOL_PROGRAM, "set.target": "4"}))
    fields = {attributes["name"]: attributes["value"] for tag, attributes in page.tags if tag == "input"}
    assert (fields["set.n"], fields["set.target"]) == ("", "4")
    assert not any("set.n" in link for link in page.links)


def test_a_stored_program_keeps_its_order_and_notes(site):
    page = Page(site.get("/games/pool?n=2"))
    assert [row[0] for row in page.rows[1:5]] == ["2d6 hits", "<b>boom</b>", "nothing", "nothing (2)"]
    assert "1d4!" in page.text
    assert "These rows in Datasette" in page.text


def test_a_slip_s_offer_is_a_link_that_runs(site):
    page = Page(site.get("/roll", params={"q": "Output 2D6", "dialect": "anydice"}), 400)
    (offer,) = (link for link in page.links if "q=output" in link)
    assert "1/36" in site.get(offer).text
