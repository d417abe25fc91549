"""Planted damage must be found, even when every hash has been refreshed to hide it."""

import json
import shutil
import sqlite3
from contextlib import closing

import pyarrow.parquet as pq
import pytest

from diceatlas.maths import sums
from support import TINY_GRID, build_grid, cli
from tampering import cover_tracks, tamper


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """The tiny dataset with a game that is quick to recount, since every test here verifies a copy."""
    return build_grid(tmp_path_factory.mktemp("sound"), TINY_GRID.replace("blades", "pbta"))


@pytest.fixture
def folder(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "copy")


def faults(folder):
    result = cli("verify", folder, "--jobs", 1)
    assert result.exit_code == 1, result.output
    return result.stdout


def swap(table, roll, first, second):
    return f"""CREATE TEMP TABLE old AS SELECT * FROM {table} WHERE roll = '{roll}';
        UPDATE {table} SET (ways, probability, surprisal_bits) =
          (SELECT ways, probability, surprisal_bits FROM old WHERE old.outcome = {first + second} - {table}.outcome)
        WHERE roll = '{roll}' AND outcome IN ({first}, {second})"""


def test_the_small_dataset_is_sound(small):
    result = cli("verify", small, "--jobs", 1)
    assert result.exit_code == 0
    assert "is sound" in result.stdout
    assert "Verifying" in result.stderr


def test_unusual_rolls_are_sound(tmp_path):
    rolls = ["max(1d6!,200)", "1d6!/100", "1d6!*0", "1d2!kl1", "20-1d6!", "1@1000d{1,2,2,2,2,2}", "5", "7/1d6rr<=2!"]
    folder = build_grid(tmp_path, f"[[expressions]]\nroll = {json.dumps(rolls)}")
    assert cli("verify", folder, "--jobs", 1).exit_code == 0
    with closing(sqlite3.connect(folder / "dice.db")) as db:
        # The last is 2, 1 or 0, with chances 1/4, 1/2 and 1/4.
        assert db.execute("SELECT is_symmetric, is_exact FROM rolls WHERE roll LIKE '7/%'").fetchall() == [(1, 1)]


def test_covering_tracks_alone_is_no_fault(folder):
    cover_tracks(folder)
    assert cli("verify", folder, "--jobs", 1).exit_code == 0


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (swap("nds", "3d6", 4, 5), "nds: 3d6: ways differ from the recount at outcome 4, 5"),
        (swap("nds", "30d6", 31, 32), "nds: 30d6: ways differ from the recount at outcome 31, 32"),
        (swap("keep_highest", "9d6kh3", 9, 10), "keep_highest: 9d6kh3: ways differ from the recount"),
        (swap("exploding", "2d6!", 70, 71), "exploding: 2d6!: ways differ from the recount"),
        (swap("expressions", "2d6+1d4", 3, 4), "expressions: 2d6+1d4: ways differ from the recount"),
        (swap("expressions", "1d4!-1d4!", 0, 1), "expressions: 1d4!-1d4!: ways differ from the recount"),
        ("UPDATE nds SET at_least = 0.5000000000000001 WHERE roll = '3d6' AND outcome = 11", "3d6: at_least"),
        ("UPDATE nds SET surprisal_bits = surprisal_bits * 1.000000001 WHERE roll = '2d4'", "2d4: surprisal_bits"),
        ("UPDATE nds SET sides = 7 WHERE roll = '2d6'", "2d6: sides"),
        ("UPDATE nds SET ways = '3.0' WHERE roll = '3d6' AND outcome = 4", "3d6: ways must be plain digits"),
        ("UPDATE nds SET ways = '0' WHERE roll = '1d4'", "nds: 1d4: its ways and tail_ways do not add up"),
        ("DELETE FROM nds WHERE roll = '2d6' AND outcome = 12", "2d6: its ways and tail_ways do not add up"),
        ("UPDATE pairs SET doubles_ways = '1' WHERE outcome = 3", "pairs: 1d6+1d12: doubles_ways"),
        ("UPDATE rolls SET mean = 10.4 WHERE roll = '3d6'", "rolls: 3d6: mean is 10.4, and should be 10.5"),
        ("UPDATE rolls SET stdev = stdev + 1e-6 WHERE roll = '2d6!'", "rolls: 2d6!: stdev"),
        ("UPDATE rolls SET skewness = -skewness WHERE roll = '4d6kh3'", "rolls: 4d6kh3: skewness"),
        ("UPDATE rolls SET median = 11 WHERE roll = '3d6'", "rolls: 3d6: median"),
        ("UPDATE rolls SET shape = 'abc' WHERE roll = '3d6'", "rolls: 3d6: shape"),
        ("DELETE FROM rolls WHERE roll = '3d6'", "rolls: 3d6: it has no row"),
        ("DELETE FROM nds WHERE dice = 2; DELETE FROM rolls WHERE roll = '2d6'", "2d6: the grid asks for it"),
        ("UPDATE entropy SET equivalent_die = 9 WHERE roll = '2d6'", "entropy: 2d6: equivalent_die"),
        ("UPDATE entropy SET entropy_bits = 11 WHERE roll = '1d1024'", "entropy: roll 1d1024: entropy_bits"),
        ("UPDATE doubles SET ways = '8' WHERE larger = 8", "doubles: smaller 6, larger 8: ways"),
        ("UPDATE pools SET combinations = '57'", "pools: dice 3, sides 6: combinations"),
        ("UPDATE checks SET entropy_bits = 0.9 WHERE percent = 50", "checks: percent 50"),
        ("DELETE FROM checks WHERE percent = 50", "checks: percent 50: the grid asks for it"),
        ("DELETE FROM game_odds WHERE rating = 3", "game_odds: pbta (standard, rating 3, difficulty 0)"),
        (
            "UPDATE game_odds SET ways = iif(ways = '5', '8', '5') "
            "WHERE variant = 'standard' AND rating = 1 AND result_order < 2",
            "pbta (standard, rating 1, difficulty 0): ways differ from the recount",
        ),
        ("DROP VIEW outcomes; CREATE VIEW outcomes AS SELECT * FROM expressions", "outcomes: 3d6: the view differs"),
        ("DROP INDEX nds_by_roll", "nds_by_roll is missing"),
    ],
    ids=lambda value: value[-32:],
)
def test_hidden_damage_is_found(script, expected, folder):
    tamper(folder, script)
    cover_tracks(folder)
    found = faults(folder)
    assert expected in found
    assert "hash" not in found


def test_a_wrong_counter_is_caught_though_all_else_agrees_with_it(tmp_path, monkeypatch):
    right = sums.lowest_sums
    monkeypatch.setattr(sums, "lowest_sums", lambda *size: [*right(*size)[1::-1], *right(*size)[2:]])
    folder = build_grid(tmp_path, "[[nds]]\ndice=[3, 40]\nsides=6")
    assert [line.split(" at outcome")[0] for line in faults(folder).splitlines()] == [
        "nds: 3d6: ways differ from the recount",
        "nds: 40d6: ways differ from the recount",
    ]


def test_every_fault_is_reported_and_a_wrong_hash_does_not_stop_the_search(folder):
    tamper(folder, swap("nds", "3d6", 4, 5) + "; DELETE FROM keep_highest WHERE dice = 4 AND outcome = 3")
    (folder / "parquet" / "mid.parquet").unlink()
    (folder / "parquet" / "pairs.parquet").write_bytes(b"PAR1")
    found = faults(folder)
    for expected in (
        "dice.db: its SHA-256 hash",
        "nds: 3d6: SQLite and Parquet differ in ways, probability, surprisal_bits, at outcome 4, outcome 5",
        "nds: 3d6: ways differ from the recount",
        "keep_highest: 4d6kh3: rows are only in Parquet",
        "parquet/mid.parquet: cannot be read",
        "parquet/pairs.parquet: its size",
    ):
        assert expected in found
    assert "9d6kh3" not in found


@pytest.mark.parametrize(("table", "status"), [("mid", 0), ("pairs", 1)])
def test_a_dataset_may_predate_a_mechanic_but_not_lose_one_that_its_grid_names(table, status, folder):
    with closing(sqlite3.connect(folder / "dice.db")) as db:
        (view,) = db.execute("SELECT sql FROM sqlite_schema WHERE name = 'outcomes'").fetchone()
    others = "\n".join(line for line in view.splitlines() if not line.endswith(f"FROM {table}"))
    tamper(folder, f"DROP VIEW outcomes; DROP TABLE {table}; {others}")
    (folder / "parquet" / f"{table}.parquet").unlink()
    package = json.loads((folder / "datapackage.json").read_text())
    package["resources"] = [resource for resource in package["resources"] if resource["name"] != table]
    (folder / "datapackage.json").write_text(json.dumps(package))
    cover_tracks(folder)
    assert cli("verify", folder, "--jobs", 1).exit_code == status


def test_damage_in_parquet_alone(folder):
    path = folder / "parquet" / "nds.parquet"
    pq.write_table(pq.read_table(path).slice(1), path)
    found = faults(folder)
    assert "nds: 1d4: rows are only in SQLite" in found
    assert "content hash" in found


@pytest.mark.parametrize("name", ["dice.db", "datapackage.json"])
def test_a_cut_off_file_is_a_fault_and_a_build_mends_it(name, folder, sound):
    (folder / name).write_bytes((folder / name).read_bytes()[:20_000])
    assert name in faults(folder)
    assert cli("build", "--grid", sound.parent / "grid.toml", "--out", folder, "--jobs", 1).exit_code == 0
