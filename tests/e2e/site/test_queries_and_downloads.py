"""Canned queries, SQL functions, exports and downloads, through real Datasette."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from math import log2

import httpx
import pytest
from datasette.app import Datasette

from diceatlas.dataset.grid.file import load_grid
from diceatlas.dataset.schema.queries import QUERIES
from support import ROOT, Page, build_grid, cli, fetch, serving


def ask(site, name, **parameters):
    response = site.get(f"/dice/{name}.json", params={**parameters, "_shape": "array"})
    assert response.status_code == 200, response.text
    return response.json()


def sql(site, text):
    return site.get("/dice.json", params={"sql": text}).json()


@pytest.mark.parametrize(
    ("roll", "target", "modifier", "expected"),
    [
        ("3d6", "11", "", (27 / 216, 0.5, 135 / 216)),
        (" 3D6 ", "13", "+2", (27 / 216, 0.5, 135 / 216)),
        ("d20", "10", "−5", (0.05, 0.3, 0.75)),
        ("3d6", "2", "", (0, 1, 0)),
        ("3d6", "19", "", (0, 0, 1)),
        ("4dF", "-4", "0", (1 / 81, 1, 1 / 81)),
        ("1d4!", "13", "", (1 / 256, 1 / 64, 253 / 256)),
        ("1d4!", "4", "", (0, 1 / 4, 3 / 4)),
    ],
)
def test_chance(site, roll, target, modifier, expected):
    (row,) = ask(site, "chance", roll=roll, target=target, modifier=modifier)
    assert (row["exactly"], row["at_least"], row["at_most"], row["note"]) == (*expected, None)


@pytest.mark.parametrize(
    ("name", "change", "column", "note"),
    [
        ("chance", {"roll": "3d66"}, "at_least", "not in the atlas"),
        ("chance", {"roll": "3d6' OR 1=1 --"}, "at_least", "not in the atlas"),
        *(("chance", {"target": text}, "at_least", "whole number") for text in ("", "abc", "1.5", "1e1", "-", "1 1")),
        ("chance", {"modifier": "two"}, "at_least", "modifier"),
        ("chance", {"roll": "1d6!", "target": "500"}, "at_least", "below tail_probability"),
        ("chance", {"roll": "1d6!-1d6!", "target": "-500"}, "at_most", "below tail_probability"),
        ("versus", {"second": "1d13"}, "win", "second roll"),
        ("smallest_pool", {"percent": "abc"}, "dice", "percent"),
        ("smallest_pool", {"percent": "100"}, "dice", "No pool"),
        ("smallest_pool", {"successes": "x"}, "dice", "whole numbers"),
        ("smallest_pool", {"face": "7"}, "dice", "no pool"),
        ("doubles_chance", {"first": "six"}, "probability", "whole number"),
        ("doubles_chance", {"first": "999"}, "probability", "not in the atlas"),
        ("entropy_by_outcome", {"roll": "nope"}, "probability", "not in the atlas"),
        ("edge", {"second": "82"}, "rolls_per_extra_success", "equal"),
        ("edge", {"second": "8O"}, "rolls_per_extra_success", "percent"),
        ("edge", {"second": "180"}, "rolls_per_extra_success", "percent"),
    ],
)
def test_no_answer_is_null_with_a_note_and_never_zero(site, name, change, column, note):
    (row,) = ask(site, name, **QUERIES[name].example | change)
    assert row[column] is None
    assert note in row["note"]


def test_versus(site):
    def odds(first, second):
        (row,) = ask(site, "versus", first=first, second=second)
        return row["win"], row["tie"], row["lose"]

    assert odds("2d6", "1d12") == (1 / 2, 1 / 12, 5 / 12)
    assert odds("1d4", "10d6") == (0, 0, 1)
    assert odds("1d6!", "1d6!") == pytest.approx((3 / 7, 1 / 7, 3 / 7), abs=2e-12)
    assert odds("30d6", "30d6")[0] == pytest.approx((1 - odds("30d6", "30d6")[1]) / 2, rel=1e-12)


@pytest.mark.parametrize(
    ("sides", "face", "successes", "percent", "dice"),
    [("d6", 5, 2, "80%", 8), (6, 4, 1, 75, 2), (10, 8, 1, 65.7, 3), (6, 1, 3, 100, 3), (10, 10, 1, 27.1, 3)],
)
def test_smallest_pool(site, sides, face, successes, percent, dice):
    (row,) = ask(site, "smallest_pool", sides=sides, face=face, successes=successes, percent=percent)
    assert row["dice"] == dice
    assert row["note"] is None


def test_doubles_entropy_and_edge(site):
    for first, second in ((6, 12), ("d12", 6)):
        assert ask(site, "doubles_chance", first=first, second=second)[0]["probability"] == 1 / 12
    common = ask(site, "common_by_entropy")
    assert [row["entropy_bits"] for row in common] == sorted((row["entropy_bits"] for row in common), reverse=True)
    assert {row["roll"]: round(row["equivalent_die"], 2) for row in common}["2d6"] == 9.68
    outcomes = ask(site, "entropy_by_outcome", roll="2d6")
    assert outcomes[5]["contribution_bits"] == pytest.approx(log2(6) / 6)
    assert sum(row["contribution_bits"] for row in outcomes) == pytest.approx(3.274, abs=5e-4)
    assert ask(site, "edge", first=82, second=80)[0]["rolls_per_extra_success"] == 50
    assert ask(site, "edge", first="80.1%", second=82.1)[0]["rolls_per_extra_success"] == 50


@pytest.mark.parametrize("name", QUERIES)
def test_a_query_has_an_example_and_scans_no_outcome_table(name, site, db):
    assert site.get(f"/dice/{name}").status_code == 200
    assert "Example" in site.get(f"/dice/{name}", params=QUERIES[name].example).text
    steps = [row["detail"] for row in db.execute(f"EXPLAIN QUERY PLAN {QUERIES[name].sql}", QUERIES[name].example)]
    assert not [step for step in steps if step.split()[:2] in (["SCAN", "nds"], ["SCAN", "f"], ["SCAN", "face_counts"])]


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="needs the sqlite3 shell")
@pytest.mark.parametrize("name", QUERIES)
def test_a_query_gives_the_same_in_the_sqlite3_shell(name, site, small):
    text = (
        (ROOT / "schema" / "queries" / f"{name}.sql")
        .read_text(encoding="utf-8")
        .replace("--   .parameter", ".parameter")
    )
    shell = subprocess.run(
        ["sqlite3", "-json", small / "dice.db"], input=text, capture_output=True, encoding="utf-8", check=True
    )
    assert json.loads(shell.stdout) == [pytest.approx(row) for row in ask(site, name, **QUERIES[name].example)]


def test_sql_functions(site):
    asked = "dice_fraction('1d4! >= 13'), dice_chance('3d6>=11'), dice_fraction('1d6!-1d6! > 0'), dice_fraction(NULL)"
    assert sql(site, f"SELECT {asked}")["rows"] == [["1/64", 0.5, None, None]]
    assert sql(site, "SELECT exact_sum(ways) FROM nds WHERE roll = '30d6'")["rows"] == [[str(6**30)]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("SELECT dice_fraction('2d6r1 > 3')", "2d6ro1"),
        ("SELECT dice_fraction('3d6')", "a question is needed"),
        ("SELECT dice_fraction('900d200 > 3')", "diceatlas odds '900d200 > 3'"),
        ("SELECT exact_sum(probability) FROM nds", "whole numbers"),
        ("DELETE FROM nds", "SELECT"),
    ],
)
def test_sql_errors_say_why(site, text, message):
    assert message in sql(site, text)["error"]


def test_exports_are_not_cut_at_a_thousand_rows(tmp_path):
    with (
        serving(build_grid(tmp_path, "[[nds]]\ndice=20\nsides=100")) as url,
        httpx.Client(base_url=url, trust_env=False) as site,
    ):
        for path in (
            "/dice/entropy_by_outcome.csv?roll=20d100",
            "/dice/nds.csv?_size=max",
            "/dice.csv?sql=select+*+from+nds",
        ):
            assert len(site.get(path).text.splitlines()) == 1 + 1981, path
        assert ask(site, "chance", roll="3d6", target=3)[0]["at_least"] is None
        assert all(
            site.get(path).status_code == 200 for path in ("/", "/games/risk", "/grid", "/find?chance=50", "/about")
        )


def test_every_table_and_column_is_described(site, db):
    metadata = site.get("/-/metadata.json").json()
    assert metadata["title"] == "Dice Atlas"
    assert metadata["license"] == "CC0 1.0"
    names = [
        name
        for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type != 'index' AND name NOT LIKE 'sqlite%'")
    ]
    assert set(names) == set(load_grid("small").catalogue.relations)
    for name in names:
        described = metadata["databases"]["dice"]["tables"][name]
        assert list(described["columns"]) == [row["name"] for row in db.execute(f"PRAGMA table_info({name})")]
        assert all(described["columns"].values())
        (count,) = db.execute(f"SELECT count(*) FROM {name}").fetchone()
        assert f"{count:,} row" in site.get(f"/dice/{name}").text


def test_every_file_downloads_and_is_linked(site, small):
    home = site.get("/").text
    for path in (small / "dice.db", *(small / "parquet").iterdir()):
        response = site.get(f"/download/{path.name}")
        assert response.content == path.read_bytes()
        assert response.headers["content-length"] == str(path.stat().st_size)
        assert (
            response.headers["content-type"]
            == f"application/vnd.{'sqlite3' if path.suffix == '.db' else 'apache.parquet'}"
        )
        assert f'href="/download/{path.name}"' in home
    for name in ("nope.parquet", "..%2Fdice.db", "parquet"):
        assert site.get(f"/download/{name}").status_code == 404


def test_range_requests(site, small):
    data, path = (small / "dice.db").read_bytes(), "/download/dice.db"
    for header, start, stop in (
        ("0-15", 0, 16),
        ("-8", len(data) - 8, len(data)),
        ("1000-", 1000, len(data)),
        ("5-99999999", 5, len(data)),
    ):
        response = site.get(path, headers={"range": f"bytes={header}"})
        assert response.status_code == 206
        assert response.content == data[start:stop]
        assert response.headers["content-range"] == f"bytes {start}-{stop - 1}/{len(data)}"
    assert site.get(path, headers={"range": f"bytes={len(data)}-"}).status_code == 416
    assert site.get(path, headers={"range": "bytes=0-1", "if-range": '"another build"'}).status_code == 200
    head = site.head(path)
    assert head.headers["content-length"] == str(len(data))
    assert head.headers["accept-ranges"] == "bytes"
    assert head.content == b""


def test_the_plugin_does_nothing_without_our_database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "dice.db")) as other:
        other.executescript("CREATE TABLE rolls (roll); INSERT INTO rolls VALUES ('3d6')")
    paths = ("/", "/dice/rolls", "/roll?q=3d6", "/dice.json?sql=select+dice_fraction('3d6>3')")
    home, table, roll, function = fetch(Datasette([str(tmp_path / "dice.db")]), *paths)
    assert home.status_code == 200
    assert table.status_code == 200
    assert roll.status_code == 404
    assert function.status_code == 400
    assert "atlas" not in (home.text + table.text).lower()
    assert "/roll?" not in table.text


def test_the_plugin_serves_a_lone_renamed_database_and_obeys_permissions(tiny, tmp_path):
    path = str(shutil.copy(tiny / "dice.db", tmp_path / "copy.db"))
    paths = ("/", "/roll?q=3d6", "/copy/nds?roll=3d6", "/downloads", "/download/dice.db", "/about")
    assert {response.status_code for response in fetch(Datasette([path]), *paths)} == {200}
    assert {response.status_code for response in fetch(Datasette([path], metadata={"allow": False}), *paths)} == {403}


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("1d20+5", "Type 1d20 as the roll, and add +5 to the modifier."),
        ("d20 - 1", "Type 1d20 as the roll, and add -1 to the modifier."),
        ("4d6dl1", "Type 4d6kh3, which"),
        ("4D6d1+2", "Type 4d6kh3 as the roll, and add +2"),
        ("2d20kl", "Type 2d20kl1, which"),
        ("4d6dh1", "Type 4d6kl3, which"),
        *((text, "/roll page") for text in ("5d6 d4", "3d6!d1", "1d2 0", "3d66+1", "1d20+5+1", "4d6dl4")),
    ],
)
def test_chance_says_what_to_type_and_never_names_another_roll(site, typed, advice):
    (row,) = ask(site, "chance", roll=typed, target=10)
    assert row["at_least"] is None, row["note"]
    assert advice in row["note"], row["note"]


def test_a_canned_query_links_to_the_page_that_reads_any_roll(site):
    links = Page(site.get("/dice/chance", params={"roll": "7d7+5", "target": "30", "modifier": "-1"})).links
    assert "/roll?q=7d7%2B5-1+%3E%3D+30" in links


@pytest.mark.parametrize("name", [name for name, query in QUERIES.items() if query.example])
def test_an_empty_form_shows_no_error(site, name):
    page = Page(site.get(f"/dice/{name}"))
    assert page.rows == []
    assert "0 results" not in page.text
    assert "message-error" not in page.html


def test_the_sql_functions_are_named_beside_the_editor(site):
    for path in ("/dice", "/dice?sql=select+1"):
        assert all(name in Page(site.get(path)).text for name in ("exact_sum", "dice_fraction", "dice_chance"))


def test_the_downloads_saved_into_one_folder_verify_and_serve(tiny, tmp_path):
    with serving(tiny) as url, httpx.Client(base_url=url, trust_env=False) as site:
        for link in (link for link in Page(site.get("/downloads")).links if link.startswith("/download/")):
            (tmp_path / link.rpartition("/")[2]).write_bytes(site.get(link).content)
    assert cli("verify", tmp_path, "--jobs", 1).exit_code == 0
    with serving(tmp_path) as url, httpx.Client(base_url=url, trust_env=False) as site:
        assert site.get("/download/nds.parquet").content == (tiny / "parquet" / "nds.parquet").read_bytes()
        empty = Page(site.get("/about")).text.partition("These tables are empty:")[2].partition(".")[0]
        assert "mid" in empty
        assert "game_odds" not in empty
