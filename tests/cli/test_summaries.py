"""One row for each setting: --summary, --target, --near and --compact."""

import csv
import json
import sqlite3
from contextlib import closing
from fractions import Fraction
from itertools import product
from statistics import pstdev

import pyarrow.parquet as pq
import pytest

from diceatlas.catalogue.games import GAMES
from support import ATTACK, RAID, attack_mean, cli, raid_chances

FIGURES = ["chance", "mean", "stdev", "median", "min_outcome", "max_outcome", "is_exact"]
CHECK = "setting bonus = 0..4; setting goal = 8..12; 1d20 + bonus >= goal"


def as_json(*arguments):
    result = cli("table", *arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_the_figures_of_numbers_are_those_of_every_throw():
    totals = sorted(map(sum, product(range(1, 7), repeat=2)))
    _, row = as_json("setting n = 1..2; (n)d6", "--summary")["rows"]
    assert list(row) == ["n", *FIGURES]
    assert list(row.values()) == [2, None, 7, pytest.approx(pstdev(totals), rel=1e-15), totals[17], 2, 12, 1]


def test_what_does_not_apply_is_null():
    damage, _, clean, grade = as_json(RAID, "--summary", "--set", "dice=3")["rows"]
    assert list(damage) == ["dice", "output", *FIGURES]
    assert [row["chance"] for row in (damage, clean, grade)] == [None, float(raid_chances(3, "clean")[1]), 19 / 27]
    assert [grade["mean"], grade["stdev"]] == [None, None]
    (ace,), (gap,) = (as_json(roll, "--summary")["rows"] for roll in ("1d6!", "1d6!-1d6!"))
    assert [ace["mean"], ace["min_outcome"], ace["max_outcome"], ace["is_exact"]] == [
        pytest.approx(4.2, rel=1e-15),
        1,
        None,
        1,
    ]
    assert [gap["min_outcome"], gap["is_exact"]] == [None, 0]


def test_a_target_gives_numbers_a_chance_even_past_their_rows():
    assert [row["chance"] for row in as_json("setting n = 0..1; 1d4! + 4 * n", "--target", "401")["rows"]] == [
        4.0**-100,
        4.0**-99,
    ]
    assert [row["chance"] for row in as_json("3d6", "1d20", "1d6 > 2", "--target", "11+")["rows"]] == [0.5, 0.5, 2 / 3]
    assert as_json(RAID, "--target", "Solid", "--output", "grade")["rows"][0]["chance"] == 1 / 9
    assert as_json("1d3 - 2", "--target", "0")["target"] == 0


def test_every_format_has_the_same_rows_in_the_same_order(tmp_path):
    flags = [ATTACK, "--near", "7", "--top", "4"]
    rows = as_json(*flags)["rows"]
    for name in ("a.parquet", "a.db", "a.csv", "a.md"):
        assert "Wrote 4 rows" in cli("table", *flags, "--out", tmp_path / name).stdout
    assert pq.read_table(tmp_path / "a.parquet").to_pylist() == rows
    with closing(sqlite3.connect(tmp_path / "a.db")) as db:
        assert db.execute("SELECT * FROM odds").fetchall() == [tuple(row.values()) for row in rows]
    in_csv = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert in_csv == [{name: "" if value is None else str(value) for name, value in row.items()} for row in rows]
    assert "| 7 | 10 | 6.975 |" in (tmp_path / "a.md").read_text()


def test_a_summary_with_no_settings_is_one_row(tmp_path):
    assert cli("table", "2d6", "--summary", "--out", tmp_path / "a.db").exit_code == 0
    with closing(sqlite3.connect(tmp_path / "a.db")) as db:
        assert db.execute("SELECT mean FROM odds").fetchall() == [(7,)]


def test_a_setting_with_a_columns_name_makes_way():
    rule = "setting mean = 1..2; setting mean_setting = 5; setting chance = 7; (mean)d6 + mean_setting + chance"
    row = as_json(rule, "--summary")["rows"][1]
    assert list(row.items())[:5] == [
        ("mean_setting_setting", 2),
        ("mean_setting", 5),
        ("chance_setting", 7),
        ("chance", None),
        ("mean", 19),
    ]


@pytest.mark.parametrize(
    ("near", "distance"),
    [("52.5%", lambda p: abs(p - Fraction(21, 40))), ("highest", lambda p: -p), ("Lowest", lambda p: p)],
)
def test_the_nearest_chances_come_first_and_ties_keep_their_order(near, distance):
    every = {(bonus, goal): Fraction(21 + bonus - goal, 20) for bonus, goal in product(range(5), range(8, 13))}
    found = [(row["bonus"], row["goal"]) for row in as_json(CHECK, "--near", near)["rows"]]
    assert found == sorted(every, key=lambda settings: distance(every[settings]))[:10]


def test_the_nearest_means_come_first():
    every = sorted(
        product(range(11), range(10, 21)), key=lambda settings: abs(attack_mean(*settings) - Fraction(15, 2))
    )
    assert [(row["bonus"], row["armor"]) for row in as_json(ATTACK, "--near", "7.5", "--top", "500")["rows"]] == every


def test_a_search_says_which_outputs_it_could_not_rank():
    found = as_json(RAID, "--near", "55%")
    assert {row["output"] for row in found["rows"]} == {"clean", "grade"}
    assert "left out: damage, stress" in found["notes"][0]


def test_a_thousand_chances_are_small_and_are_looked_up_by_place():
    text = cli("table", "setting dice = 1..40; setting goal = 1..25; (dice)d6cs>=5 >= goal", "--compact").stdout
    compact = json.loads(text)
    assert len(text.encode()) < 25_000
    assert compact["axes"] == {"dice": list(range(1, 41)), "goal": list(range(1, 26))}
    assert [compact["chance"][place][place] for place in range(25)] == [1 / 3**dice for dice in range(1, 26)]
    assert "mean" not in compact


def test_the_compact_form_of_outputs_rolls_and_no_settings():
    assert as_json(RAID, "--compact", "--set", "dice=3,2")["outputs"] == {
        "damage": {"mean": [1, 2 / 3]},
        "stress": {"mean": [1 / 2, 1 / 3]},
        "clean": {"chance": [float(raid_chances(3, "clean")[1]), 1 / 9]},
        "grade": {"chance": [19 / 27, 5 / 9]},
    }
    assert as_json("1d4", "2d6", "--compact")["mean"] == [2.5, 7]
    assert as_json("2d6 > 7", "--compact")["chance"] == 15 / 36


def test_results_with_no_success_have_a_chance_each():
    assert as_json("--game", "risk", "--compact")["results"]["defender_loses_1"][0][0] == 15 / 36
    found = as_json("--game", "risk", "--near", "highest")
    assert found["rows"][0]["chance"] == 2890 / 7776
    assert "that of the best, defender_loses_2" in " ".join(found["notes"])


@pytest.mark.parametrize("game", GAMES)
def test_every_game_can_be_searched_and_compacted(game):
    settings = [f"--set={setting.name}={setting.default}" for setting in GAMES[game].heading.settings]
    (row,), compact = (
        as_json("--game", game, *settings, "--near", "highest")["rows"],
        as_json("--game", game, *settings, "--compact"),
    )
    figure = next(name for name in ("chance", "mean", "results") if name in compact)
    assert repr(row["mean" if figure == "mean" else "chance"]) in json.dumps(compact[figure])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([ATTACK, "--near", "55%"], "needs a target"),
        ([CHECK, "--near", "55"], "write 55%"),
        ([CHECK, "--near", "120%"], "0% to 100%"),
        ([CHECK, "--near", "7,5"], "such as 7.5"),
        ([CHECK, "--target", "10"], "has its own chance"),
        ([ATTACK, "--target", "2.5"], "whole number"),
        (["--game", "blades", "--target", "4"], "Name a result"),
        (["--game", "blades", "--target", "critcal"], "Did you mean critical?"),
        ([CHECK, "--top", "3"], "goes with --near"),
        ([CHECK, "--compact", "--csv"], "a form of JSON"),
        ([CHECK, "--compact", "--near", "5%"], "Keep one"),
    ],
)
def test_a_summary_that_cannot_be_made_is_explained(arguments, words):
    result = cli("table", *arguments)
    assert result.exit_code == 2
    assert words in result.stderr
