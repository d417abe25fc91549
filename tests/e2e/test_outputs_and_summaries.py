"""Rules with outputs, and every rule's summary, in a dataset and on its site."""

import csv
import io
import json
import shutil
import sqlite3
from contextlib import closing

import httpx
import pyarrow.parquet as pq
import pytest

from diceatlas import table
from diceatlas.dataset.verify import verify
from support import ATTACK, RAID, Page, attack_mean, build_grid, cli, raid_chances, serving, svg_texts
from tampering import cover_tracks, tamper

AWKWARD = "setting output = 2, 3; setting mean = 1; output ace = 1d(output + 18)! + mean; output gap = 1d20! - 1d20!"
RULES = {"raid": RAID, "attack": ATTACK.replace("0..10", "4..6"), "awkward": AWKWARD, "bare": "2d6 > 7"}
RULES["sure"] = "setting n = 30, 31; (n)d6 > 30"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    grid = "".join(f"[[rules]]\nname = '{name}'\ntext = '''{text}'''\n" for name, text in RULES.items())
    return build_grid(tmp_path_factory.mktemp("outputs"), grid)


@pytest.fixture(scope="module")
def own_site(built):
    with serving(built) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        yield client


@pytest.mark.parametrize("name", RULES)
def test_both_tables_are_the_small_tables_in_the_order_of_their_key(built, name):
    for prefix in ("rule", "summary"):
        small = table(RULES[name], summary=prefix == "summary")
        stored = pq.read_table(built / "parquet" / f"{prefix}_{name}.parquet").to_pylist()
        key = small.column_names[: small.column_names.index("chance" if prefix == "summary" else "outcome")]
        assert stored == sorted(small.to_pylist(), key=lambda row: [row[column] for column in key])
        with closing(sqlite3.connect(built / "dice.db")) as db:
            assert db.execute(f"SELECT * FROM {prefix}_{name}").fetchall() == [tuple(row.values()) for row in stored]


def test_a_dry_run_counts_the_summaries(built):
    lines = cli("build", "--grid", built.parent / "grid.toml", "--dry-run", "--out", built).stdout.splitlines()
    assert ["summary_raid", "-", "12"] in [line.split()[:3] for line in lines]


def test_verify_recounts_every_output_and_finds_each_hidden_fault(built, tmp_path):
    sound = verify(built, is_full=True)
    assert sound.faults == []
    folder = shutil.copytree(built, tmp_path / "copy")
    tamper(
        folder,
        """
        UPDATE rule_raid SET output = 'other' WHERE dice = 2 AND output = 'stress';
        UPDATE rule_raid SET outcome = outcome + 10 WHERE dice = 3 AND output = 'damage';
        UPDATE summary_raid SET chance = 0.5 WHERE dice = 4 AND output = 'grade';
        UPDATE summary_raid SET median = 3, stdev = 1 WHERE dice = 4 AND output = 'stress';
        DELETE FROM summary_attack WHERE bonus = 5 AND armor = 15;
        INSERT INTO summary_attack VALUES (9, 9, NULL, 1, 1, 1, 1, 1, 1);
        UPDATE summary_awkward SET mean = mean + 1e-7, max_outcome = 99 WHERE output_setting = 2 AND output = 'ace';
        UPDATE summary_bare SET is_exact = 0;
        """,
    )
    cover_tracks(folder)
    faults = "\n".join(map(str, verify(folder).faults))
    expected = [
        "rule_raid: dice = 2, output stress: it has no rows",
        "rule_raid: dice = 2, output other: the rule has no such output",
        "rule_raid: dice = 3, output damage: ways differ from the recount",
        "summary_raid: dice = 4, output grade: chance is 0.5",
        "summary_raid: dice = 4, output stress: median is 3",
        "summary_raid: dice = 4, output stress: stdev is 1",
        "summary_attack: bonus = 5, armor = 15: it has 0 rows",
        "bonus = 9, armor = 9: the grid does not ask for it",
        "output ace: mean is",
        "output ace: max_outcome is 99",
        "summary_bare: is_exact is 0",
    ]
    assert [words for words in expected if words not in faults] == []


@pytest.mark.parametrize("path", ["/roll", "/rule", "/games/raid"])
def test_a_page_shows_every_output_and_any_two_crossed(own_site, path):
    arguments = {} if "games" in path else {"q": RAID}
    page = Page(own_site.get(path, params={**arguments, "joint": ["damage", "grade"]}))
    assert [words for words in ("Damage", "stress", "20.37%", "Graze") if words not in page.text] == []
    assert ["1", "0%", "44.44%", "0%", "44.44%"] in page.rows
    alone = Page(own_site.get(next(link for link in page.links if link.endswith("output=clean"))))
    assert "11/54" in alone.text
    assert "was ignored" not in page.text + alone.text
    files = {link for one in (page, alone) for link in one.links if "." in httpx.URL(link).path and link[0] == "/"}
    assert [link for link in files if own_site.get(link).status_code != 200] == []
    assert "two different outputs" in Page(own_site.get(path, params={**arguments, "joint": "damage"}), 400).text


def test_the_sites_files_are_the_commands(own_site):
    for arguments in ({}, {"output": "stress"}, {"joint": "stress,clean"}):
        flags = [f"--{name}={value}" for name, value in arguments.items()]
        assert (
            own_site.get("/roll.json", params={"q": RAID, **arguments}).text
            == cli("odds", RAID, *flags, "--json").stdout
        )
    for shape in ("summary", "compact"):
        found = own_site.get("/games/raid.json", params={"table.shape": shape, "table.target": 2})
        assert found.json() == json.loads(cli("table", RAID, f"--{shape}", "--target", 2, "--json").stdout)


def test_a_misnamed_output_is_named_wherever_it_is_asked_for(own_site):
    for path in ("/roll", "/roll.json", "/rule.csv", "/compare", "/games/raid", "/games/raid.png"):
        response = own_site.get(path, params={"q": RAID, "output": "damge"})
        assert response.status_code == 400, path
        assert "Did you mean damage?" in response.text, path
    assert "That choice was left out" in Page(own_site.get("/rule", params={"q": RAID, "output": "gone"})).text


def test_a_setting_called_output_can_still_be_chosen(own_site):
    page = Page(own_site.get("/games/awkward?set.output=3&output=ace"))
    rows = own_site.get(
        next(link for link in page.links if link.startswith("/dice/rule_awkward")).replace("?", ".json?_shape=array&")
    )
    assert "output: 3" in page.text
    assert {row["output"] for row in rows.json()} == {"ace"}


def test_what_is_taken_away_under_a_table_is_that_table(own_site):
    page = Page(own_site.get("/games/attack"))
    shown, outcomes, summary = (own_site.get(link).text for link in page.links if link.startswith("/games/attack.csv"))
    assert [row[:-1] for row in csv.reader(shown.splitlines())][1:] == page.rows[2:]
    assert outcomes == own_site.get("/games/attack.csv").text == cli("table", RULES["attack"], "--csv").stdout
    means = [float(row["mean"]) for row in csv.DictReader(io.StringIO(summary))]
    assert means == [float(attack_mean(bonus, armor)) for bonus in range(4, 7) for armor in range(10, 21)]


@pytest.mark.parametrize("kind", ["curve", "overlay", "heatmap"])
def test_each_kind_of_chart_leaves_the_site_with_its_settings(own_site, kind):
    arguments = {
        "q": ATTACK,
        "set.bonus": 2,
        "table.rows": "armor",
        "table.columns": "-",
        "table.show": "mean",
        "table.chart": kind,
    }
    assert {"Attack bonus: 2", "Armor Class"} <= set(svg_texts(own_site.get("/rule.svg", params=arguments).text))
    assert own_site.get("/rule.png", params=arguments).content.startswith(b"\x89PNG")


def test_compare_takes_outputs_and_never_sets_two_of_one_throw_head_to_head(own_site):
    page = Page(own_site.get("/compare", params={"q": [RAID, "1d2"]}))
    assert [row[0] for row in page.rows if " vs " in row[0]] == [
        f"Raid: {name} vs 1d2" for name in ("Damage", "stress", "clean", "grade")
    ]
    chosen = own_site.get("/compare.svg", params={"q": [RAID, RAID.replace(">= 5", ">= 4")], "output": "grade"})
    assert {"Roll 1: grade", "Roll 2: grade", "Graze", "44.44%", "37.50%"} <= set(svg_texts(chosen.text))


def test_sql_takes_an_outputs_name(own_site):
    def asked(sql):
        return own_site.get("/dice.json", params={"sql": sql, "rule": RAID, "_shape": "array"})

    assert asked("select dice_fraction(:rule, 'clean') as f").json() == [{"f": str(raid_chances(3, "clean")[1])}]
    assert "damage, stress, clean, grade" in asked("select dice_chance(:rule)").text


@pytest.mark.parametrize(
    ("arguments", "first"),
    [
        ({"rule": "attack", "mean": 4.4, "set.bonus": 6}, ["1", "6", "16", "4.35"]),
        ({"rule": "attack", "near": "lowest", "set.bonus": -5}, ["1", "-5", "15", "0.6"]),
        ({"rule": "raid", "chance": 70}, ["1", "3", "grade", "70.37%"]),
        ({"rule": "raid", "near": "highest", "output": "stress", "target": 1}, ["1", "4", "51.77%", "0.667"]),
        ({"rule": "sure", "near": "lowest"}, ["1", "30", ">99.99%"]),
        ({"rule": "Blades", "near": "90%"}, ["1", "3", "87.50%"]),
    ],
)
def test_find_searches_a_rules_settings(own_site, arguments, first):
    page = Page(own_site.get("/find", params=arguments))
    assert page.rows[1][:4] == first
    assert Page(own_site.get(next(link for link in page.links if link.startswith("/games/")))).rows


def test_a_search_that_cannot_be_made_keeps_its_form(own_site):
    page = Page(own_site.get("/find?rule=attack&near=55%25"), 400)
    assert "needs a target" in page.text
    assert "55%" in [tag.get("value") for _, tag in page.tags]


def test_a_summary_of_one_row_is_served(own_site):
    assert own_site.get("/dice/summary_bare.json?_shape=array").json()[0]["chance"] == 15 / 36
    assert own_site.get("/download/summary_bare.parquet").status_code == 200
