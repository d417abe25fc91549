"""A rule's outputs from `odds` and `table`."""

import csv
import json
from fractions import Fraction

import pytest

from support import RAID, cli, raid_chances


def printed(*arguments):
    result = cli(*arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


def rows(*arguments):
    return list(csv.DictReader(printed(*arguments, "--csv").splitlines()))


def test_the_json_lists_each_output_with_the_keys_of_one_answer():
    rule = f"{RAID}given highest(p) > 1"
    whole = json.loads(printed("odds", rule, "--json"))
    assert list(whole) == ["roll", "typed", "description", "notes", "settings", "given", "outputs"]
    assert whole["given"]["fraction"] == "215/216"
    assert [output["label"] for output in whole["outputs"]] == ["Damage", "stress", "clean", "grade"]
    for output in whole.pop("outputs"):
        alone = json.loads(printed("odds", rule, "--json", "--output", output.pop("name")))
        del output["label"]
        assert alone == whole | output | {"description": alone["description"]}


def test_one_output_has_the_files_of_a_rule_with_that_last_value():
    bare = "setting dice = 2..4 default 3; count((dice)d6, face = 1)"
    for command in ("odds", "table"):
        assert printed(command, RAID, "--output", "Stress", "--csv") == printed(command, bare, "--csv")


def test_every_output_is_in_the_csv_and_the_table():
    for command, settings in (("odds", []), ("table", ["dice"])):
        found = rows(command, RAID, "--set", "dice=2")
        assert list(found[0])[: len(settings) + 2] == [*settings, "output", "outcome"]
        assert {(row["output"], int(row["outcome"])): float(row["probability"]) for row in found} == {
            (name, outcome): float(chance)
            for name in ("damage", "stress", "clean", "grade")
            for outcome, chance in raid_chances(2, name).items()
        }
        assert [row["result"] for row in found[-3:]] == ["miss", "graze", "solid"]


def test_people_see_each_output_under_its_label():
    assert "damage: Damage\n---" in printed("odds", RAID)
    assert "Success: 19/27" in printed("odds", RAID)
    assert "\ngrade\nDice in the pool    Miss" in printed("table", RAID)
    assert "\ngrade\n\n| Dice in the pool | Miss |" in printed("table", RAID, "--md")


def test_a_cross_table_in_each_format():
    expected, flags = raid_chances(3, "damage", "grade"), ("odds", RAID, "--joint", "damage, grade")
    found = json.loads(printed(*flags, "--json"))
    assert {
        tuple(row["outcomes"]): Fraction(int(row["ways"]), int(found["total_ways"])) for row in found["rows"]
    } == expected
    assert {(int(row["damage"]), int(row["grade"])): float(row["probability"]) for row in rows(*flags)} == {
        pair: float(chance) for pair, chance in expected.items()
    }
    lines = [line.split() for line in printed(*flags).splitlines()]
    assert ["1", "0%", "44.44%", "0%", "44.44%"] in lines
    assert ["Any", "29.63%", "44.44%", "25.93%"] in lines


def test_a_large_cross_table_is_grouped_and_loses_nothing():
    text = printed("odds", "output ways = 1d100; output b = 1d90", "--joint", "ways,b")
    assert "The 100 outcomes of ways are grouped" in text
    assert sum(float(cell.rstrip("%")) for cell in text.splitlines()[-1].split()[1:]) == pytest.approx(100, abs=0.05)
    assert list(rows("odds", "output ways = 1d2; output b = 1d2", "--joint", "ways,b")[0])[:3] == [
        "ways_output",
        "b",
        "ways",
    ]


def test_a_setting_called_output_makes_way_for_the_column():
    assert list(rows("table", "setting output = 1..2; output a = (output)d4")[0])[:2] == ["output_setting", "output"]
    assert list(rows("table", "setting output = 1..2; (output)d4")[0])[:2] == ["output", "outcome"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["odds", RAID, "--output", "damge"], "Did you mean damage?"),
        (["table", RAID, "--output", "hurt"], "damage, stress, clean, grade"),
        (["odds", "3d6", "--output", "damage"], "no output lines"),
        (["odds", RAID, "--joint", "damage"], "two different outputs"),
        (["odds", RAID, "--joint", "damage,damage"], "two different outputs"),
        (["odds", RAID, "--joint", "damage,stress,clean"], "two different outputs"),
        (["odds", "3d6", "--joint", "a,b"], "has only one"),
        (["odds", RAID, "--joint", "damage,stress", "--output", "clean"], "not both"),
        (["table", RAID, "3d6"], "a table of its own"),
        (["table", "output a = 1d6; output b = 6 / (1d2 - 1)"], "divisor"),
    ],
)
def test_a_bad_choice_is_explained_and_no_file_is_touched(arguments, words, tmp_path):
    (file := tmp_path / ("old.svg" if arguments[0] == "odds" else "old.json")).write_text("mine")
    result = cli(*arguments, "--out", file)
    assert result.exit_code == 2
    assert words in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
