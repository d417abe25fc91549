"""`diceatlas table --out`, and the manual's ways of reading its files."""

import csv
import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import pyarrow.parquet as pq
import pytest

from diceatlas import table
from diceatlas.about import version
from support import ROOT, cli

ROLLS = ("3d6", "4d6kh3", "2d20kh1")


def read(path):
    """Its rows, and all that it says of itself."""
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist(), str(pq.read_schema(path).metadata)
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as db:
            db.row_factory = sqlite3.Row
            return list(map(dict, db.execute("SELECT * FROM odds"))), str(dict(db.execute("SELECT * FROM about")))
    text = path.read_text(encoding="utf-8")
    return json.loads(text)["rows"] if path.suffix == ".json" else list(csv.DictReader(text.splitlines())), text


@pytest.mark.parametrize("kind", ["parquet", "db", "json", "csv"])
def test_three_rolls_make_one_small_file(kind, tmp_path):
    path = tmp_path / f"odds.{kind}"
    assert cli("table", *ROLLS, "--out", path).exit_code == 0
    rows, about = read(path)
    assert len(rows) == 52
    assert path.stat().st_size < 40_000
    assert list(tmp_path.iterdir()) == [path]
    assert [
        (row["ways"], row["total_ways"]) for row in rows if (row["roll"], str(row["outcome"])) == ("3d6", "10")
    ] == [("27", "216")]
    assert kind == "csv" or all(words in about for words in ("4d6kh3", version(), "CC0-1.0"))


def test_a_game_as_markdown(tmp_path):
    assert cli("table", "--game", "blades", "--set", "rating=1", "--out", tmp_path / "blades.md").exit_code == 0
    text = (tmp_path / "blades.md").read_text(encoding="utf-8")
    assert all(words in text for words in ("| 1 | 50.00% | 33.33% | 16.67% | 0% | 50.00% |", "let dice", "CC0-1.0"))


@pytest.mark.parametrize(
    "arguments", [("3d6", "1d0"), ("2d6", "+", "3"), ("setting n = 0..1; 1 / n",), ("3d6", "--csv")]
)
def test_a_failure_leaves_the_old_file(arguments, tmp_path):
    (path := tmp_path / "odds.json").write_text("old")
    assert cli("table", *arguments, "--out", path).exit_code == 2
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def manual_example(language, place=-1):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / "small-tables.md").read_text(), re.DOTALL)[place]


@pytest.mark.browser
def test_the_manual_goes_from_a_rule_file_to_a_look_up(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hit.dice").write_text(manual_example("dice"))
    assert cli(*manual_example("sh", 0).split()[1:]).exit_code == 0
    (tmp_path / "use.mjs").write_text(manual_example("js", 0) + "console.log(hitChance(-2, 25), hitChance(10, 5));")
    printed = subprocess.run(["node", "use.mjs"], capture_output=True, text=True, check=True)
    assert printed.stdout.split() == ["0.55", "0.05", "0.95"]


def test_the_manuals_python_looks_up_and_draws(tmp_path):
    cli("table", *ROLLS, "--out", tmp_path / "odds.json")
    code = manual_example("python") + "\nprint(sum(draw('3d6', (n + 0.5) / 216) == 10 for n in range(216)))"
    printed = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert printed.stdout.split()[::2] == ["0.5", "27"]


@pytest.mark.browser
def test_the_manuals_javascript_looks_up_and_draws(tmp_path):
    cli("table", *ROLLS, "--out", tmp_path / "odds.json")
    every_way = "Array.from({ length: 216 }, (_, n) => draw('3d6', (n + 0.5) / 216))"
    (tmp_path / "use.mjs").write_text(
        manual_example("js") + f"console.log({every_way}.filter((x) => x === 10).length);"
    )
    printed = subprocess.run(["node", "use.mjs"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert printed.stdout.split()[::2] == ["0.5", "27"]


def test_the_command_gives_the_rows_that_python_does():
    rule = "setting skill = 1..6; setting alarm = 0..3; (skill)d6 > 5 + alarm"
    rows = json.loads(cli("table", rule, "--set", "skill=2..3", "--set", "alarm=0", "--json").stdout)["rows"]
    assert [row["ways"] for row in rows] == ["5", "13", "5", "103"]
    assert rows == table(rule, {"skill": "2..3", "alarm": 0}).to_pylist()
