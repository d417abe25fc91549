"""What a build leaves on disk."""

import hashlib
import json
import sqlite3
import struct
import subprocess
import sys
from contextlib import closing
from fractions import Fraction
from itertools import product

import frictionless
import pyarrow.parquet as pq
import pytest

from diceatlas import odds
from diceatlas.catalogue.mechanics import MECHANICS
from diceatlas.dataset.grid.file import load_grid
from diceatlas.maths.digits import from_digits
from support import TINY_GRID, build_grid, cases, cli, contents, write_grid

SMALL = load_grid("small").catalogue


@pytest.mark.parametrize("case", cases("tables"), ids=lambda case: f"{case['table']}-{case.get('roll', '')}")
def test_known_values(case, db):
    key = {
        name: case[name]
        for name in ("roll", "outcome", "smaller", "larger", "dice", "sides", "percent")
        if name in case
    }
    query = f"SELECT * FROM {case['table']} WHERE {' AND '.join(f'{name} = :{name}' for name in key)}"
    rows = db.execute(query, key).fetchall()
    if "from" in case:
        assert [(row["outcome"], int(row["ways"])) for row in rows] == list(enumerate(case["ways"], case["from"]))
        return
    (row,) = rows
    for name in case.keys() - {"table", *key}:
        if isinstance(case[name], str):
            assert row[name] == float(Fraction(case[name]))
        else:
            assert row[name] == (
                str(case[name]) if isinstance(case[name], int) else pytest.approx(case[name], abs=5e-4)
            )


def test_every_label_prints_back_as_itself_and_evaluates_to_its_rows(db):
    rolls = db.execute("SELECT * FROM rolls").fetchall()
    assert {roll["mechanic"] for roll in rolls} == {table.name for table in SMALL.outcome_tables}
    for roll in rolls:
        found = odds(roll["roll"])
        rows = db.execute("SELECT outcome, ways FROM outcomes WHERE roll = ? ORDER BY outcome", [roll["roll"]])
        assert found.roll == roll["roll"]
        assert str(found.total_ways) == roll["total_ways"]
        assert [(row.outcome, str(row.ways)) for row in found.outcomes] == list(map(tuple, rows))


def test_summary_rows(db):
    def figures(label, names):
        return tuple(db.execute(f"SELECT {names} FROM rolls WHERE roll = ?", [label]).fetchone())

    ranks = "dice, sides, min_outcome, max_outcome, total_ways, median, mode, is_symmetric, is_common"
    assert figures("3d6", ranks) == (3, 6, 3, 18, "216", 10, 10, 1, 1)
    assert figures("4d6kh3", ranks) == (4, 6, 3, 18, "1296", 12, 13, 0, 1)
    assert figures("1d6+1d12", "dice, sides, mode") == (2, None, 7)
    assert figures("2d6ro<=2", "total_ways") == ("1296",)
    assert figures("3d6cs>=1", "stdev, skewness, entropy_bits") == (0, None, 0)
    assert figures("1d6!", "min_outcome, max_outcome, shape, mean, is_exact") == (1, None, None, 4.2, 1)
    assert figures("1d6!-1d6!", "min_outcome, max_outcome, is_symmetric, is_exact") == (None, None, 1, 0)
    assert (
        figures("2d6", "shape") == figures("2d6+3", "shape") == figures("1d6-1d6", "shape") != figures("2d4", "shape")
    )


def test_the_small_grid_has_every_common_roll(db):
    common = set()
    for mechanic in MECHANICS.values():
        spans = (list(p.choices) or [*range(1, 21), 100] for p in mechanic.parameters)
        labels = (mechanic.label_of(values) for values in product(*spans) if mechanic.is_common(*values))
        common |= set(filter(mechanic.point_of, labels))
    assert {roll for (roll,) in db.execute("SELECT roll FROM rolls WHERE is_common")} == common
    assert 90 <= len(common) <= 120


@pytest.mark.parametrize("name", SMALL.exported)
def test_parquet_equals_sqlite(name, small, db):
    table = pq.read_table(small / "parquet" / f"{name}.parquet")
    assert table.to_pylist() == [dict(row) for row in db.execute(SMALL.exported[name].in_key_order())] != []
    assert table.schema.metadata[b"format_version"] == b"3"
    assert list(json.loads(table.schema.metadata[b"columns"])) == table.column_names


def test_the_database_is_strict_versioned_and_indexed(db):
    assert db.execute("PRAGMA user_version").fetchone()[0] == 3
    assert {row["name"] for row in db.execute("PRAGMA table_list") if row["strict"]} == set(SMALL.tables)
    lookups = [
        f"{name} WHERE roll = '3d6'" for name, relation in SMALL.relations.items() if "roll" in relation.column_names
    ]
    lookups += [f"{m.name} WHERE {' AND '.join(f'{p.name} = 2' for p in m.parameters)}" for m in MECHANICS.values()]
    for lookup in lookups:
        steps = [row["detail"] for row in db.execute(f"EXPLAIN QUERY PLAN SELECT * FROM {lookup}")]
        assert not [step for step in steps if step.startswith("SCAN") and step != "SCAN outcomes"], lookup


def test_the_query_planner_knows_the_true_size_of_a_large_table(tmp_path):
    with closing(sqlite3.connect(build_grid(tmp_path, '[[nds]]\ndice = "1..40"\nsides = 100') / "dice.db")) as db:
        sizes = {stat.split()[0] for (stat,) in db.execute("SELECT stat FROM sqlite_stat1 WHERE tbl = 'nds'")}
        assert sizes == {str(sum(99 * dice + 1 for dice in range(1, 41)))}


def test_the_manifest_is_a_valid_data_package_that_matches_the_files(small):
    package = json.loads((small / "datapackage.json").read_text())
    assert frictionless.Package(package, basepath=str(small)).validate().flatten(["type", "note"]) == []
    assert {resource["path"] for resource in package["resources"]} == set(contents(small)) - {
        "parquet",
        "datapackage.json",
    }
    for resource in package["resources"]:
        data = (small / resource["path"]).read_bytes()
        assert resource["bytes"] == len(data)
        assert resource["hash"] == f"sha256:{hashlib.sha256(data).hexdigest()}"


@pytest.mark.parametrize("name", ["nds", "rolls", "game_odds"])
def test_the_content_hash_follows_its_documented_definition(name, small, db):
    rows, lines = db.execute(SMALL.exported[name].in_key_order()).fetchall(), []
    for column in (column for column in SMALL.exported[name].column_names if not column.endswith("_bits")):
        present = [row[column] for row in rows if row[column] is not None]
        texts = [value.encode() for value in present if isinstance(value, str)]
        numbers = [struct.pack("<q" if isinstance(v, int) else "<d", v) for v in present if not isinstance(v, str)]
        nulls, lengths = bytes(row[column] is None for row in rows), b"".join(struct.pack("<i", len(t)) for t in texts)
        digests = (hashlib.sha256(stream).hexdigest() for stream in (nulls, lengths, b"".join(texts + numbers)))
        lines.append(f"{column} {' '.join(digests)}\n")
    (resource,) = (r for r in json.loads((small / "datapackage.json").read_text())["resources"] if r["name"] == name)
    assert resource["content_hash"] == f"sha256:{hashlib.sha256(''.join(lines).encode()).hexdigest()}"


def test_the_bytes_do_not_depend_on_the_jobs_or_the_start_method(tmp_path):
    grid = TINY_GRID + '[[nds]]\ndice = "1..60"\nsides = [20, 30]\n'
    alone = contents(build_grid(tmp_path, grid))
    for method, jobs in (("spawn", "2"), (None, "3")):
        code = f"import multiprocessing as m, diceatlas.cli as c; m.set_start_method({method!r}); c.main()"
        arguments = ["build", "--grid", tmp_path / "grid.toml", "--out", tmp_path / jobs, "--jobs", jobs]
        subprocess.run([sys.executable, "-c", code, *arguments], check=True, capture_output=True)
        assert contents(tmp_path / jobs) == alone


def test_tails_that_underflow_and_counts_past_4300_digits(tmp_path):
    grid = "[[nds]]\ndice=1000\nsides=6\n[[pools]]\ndice=1000\nsides=1000000\n"
    folder = build_grid(
        tmp_path,
        grid
        + '[[expressions]]\nroll="250d{1,2}ro<=1+1@1000d2"\n[[mid]]\nsides=1\n'
        + '[[face_counts]]\ndice=900\nsides=100000\nface=7\ncomparison="exactly"',
    )
    with closing(sqlite3.connect(folder / "dice.db")) as db:
        lowest = db.execute("SELECT ways, probability, surprisal_bits FROM nds WHERE outcome = 1000").fetchone()
        assert lowest == ("1", 0.0, pytest.approx(2584.962500721156))
        assert db.execute("SELECT permutations FROM pools").fetchone() == ("1" + "0" * 6000,)
        assert from_digits(db.execute("SELECT ways FROM face_counts WHERE outcome = 0").fetchone()[0]) == 99999**900
        assert db.execute("SELECT count(*) FROM fudge").fetchone() == (0,)
    assert cli("verify", folder, "--jobs", 1).exit_code == 0


def test_a_build_reports_progress_on_stderr_and_sizes_on_stdout(tmp_path):
    result = cli(
        "build", "--grid", write_grid(tmp_path, "[[nds]]\ndice=3\nsides=6"), "--out", tmp_path / "é b", "--jobs", 1
    )
    assert "Building" in result.stderr
    assert result.stdout.splitlines()[1].split()[:2] == ["nds", "16"]


def test_only_a_stale_dataset_is_rebuilt(tmp_path):
    folder = build_grid(tmp_path, "[[mid]]\nsides=6")

    def was_rebuilt(*grid):
        return "up to date" not in cli("build", "--if-stale", "--out", folder, "--jobs", 1, *grid).stdout

    assert not was_rebuilt()
    assert not was_rebuilt("--grid", tmp_path / "grid.toml")
    assert was_rebuilt("--grid", write_grid(tmp_path, "[[mid]]\nsides=8"))
    (folder / "parquet" / "mid.parquet").unlink()
    assert was_rebuilt()
    assert pq.read_table(folder / "parquet" / "mid.parquet").num_rows == 8


def test_the_doubles_columns_against_enumeration(db):
    rows = db.execute("SELECT * FROM pairs").fetchall()
    assert rows
    for row in rows:
        pairs = list(product(range(1, row["smaller"] + 1), range(1, row["larger"] + 1)))
        total = row["outcome"]
        assert row["doubles_ways"] == str(sum(a == b and a + b == total for a, b in pairs))
        assert row["at_least_and_doubles"] == sum(a == b and a + b >= total for a, b in pairs) / len(pairs)
        assert row["at_least_or_doubles"] == sum(a == b or a + b >= total for a, b in pairs) / len(pairs)


def test_a_dataset_or_an_unknown_kind_is_never_written(tiny, tmp_path):
    assert "would be lost" in cli("table", "3d6", "--out", tiny / "dice.db").stderr
    assert ".parquet" in cli("table", "3d6", "--out", tmp_path / "odds.xlsx").stderr


def test_a_common_roll_costs_little_to_read(tmp_path):
    folder = build_grid(tmp_path, '[[nds]]\ndice = "1..6"\nsides = "2..100"')
    footer = pq.read_metadata(folder / "parquet" / "nds.parquet")
    groups = [footer.row_group(place) for place in range(footer.num_row_groups)]
    largest = max(sum(group.column(place).total_compressed_size for place in range(9)) for group in groups)
    assert footer.serialized_size + largest < 400_000 < (folder / "parquet" / "nds.parquet").stat().st_size / 4
