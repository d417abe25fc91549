"""Grids as people write them, and the limits on them."""

import shutil
from itertools import product
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diceatlas.dataset.grid.file import load_grid, read_grid
from support import cli, contents, write_grid

CLEAN = '[[nds]]\ndice = "1..10"\nsides = [4, 6, 8]\n\n[[face_counts]]\ndice = 2\nsides = 6\ncomparison = "or_higher"\n'
FORMS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "windows": ("# Würfel\n" + CLEAN.replace("..", "–")).encode("cp1252"),
    "capitals": CLEAN.upper(),
    "hyphens": CLEAN.replace("_", "-"),
    "spaces": CLEAN.replace("_", " "),
    "single brackets": CLEAN.replace("[[", "[").replace("]]", "]"),
    "die names": CLEAN.replace("[4, 6, 8]", '["d4", "D6", 8.0]'),
    "dash": CLEAN.replace("..", "-"),
    "en dash": CLEAN.replace("..", " – "),
    "list in a string": CLEAN.replace("[4, 6, 8]", '"8, 4,6"'),
    "curly quotes": CLEAN.replace('"1..10"', "“1..10”"),
    "repeated": CLEAN + CLEAN.replace("[[nds]]", "[nds]"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_reads_as_the_clean_grid(form, tmp_path):
    assert load_grid(str(write_grid(tmp_path, FORMS[form]))).as_data() == {
        "nds": [{"dice": ["1..10"], "sides": [4, 6, 8]}],
        "face_counts": [{"dice": [2], "sides": [6], "comparison": ["or_higher"]}],
    }


runs = st.tuples(st.integers(1, 9), st.integers(0, 5)).map(lambda run: range(run[0], run[0] + run[1] + 1))


@given(st.lists(st.tuples(runs, runs, runs), min_size=1, max_size=4))
def test_blocks_add_up_in_order_with_each_overlap_once(blocks):
    blocks = [block for block in blocks if block[2][0] < block[0][-1]] or [(range(2, 3),) + (range(1, 2),) * 2]
    data = [{n: f"{r[0]}..{r[-1]}" for n, r in zip(("dice", "sides", "keep"), b, strict=True)} for b in blocks]
    grid = read_grid({"keep_highest": data}, "test")
    expected = sorted({point for block in blocks for point in product(*block) if point[2] < point[0]})
    assert list(grid.region("keep_highest").points()) == expected
    assert read_grid(grid.as_data(), "again") == grid


def test_a_listed_roll_goes_to_its_own_table():
    grid = read_grid({"expressions": [{"roll": ["3D6", "4d6d1", "d12+d6", "4d6kh4", "2d6 + 1"]}]}, "test")
    assert set(grid.blocks) == {"nds", "keep_highest", "pairs"}
    assert grid.as_data()["expressions"][0]["roll"] == ["2d6+1", "4d6kh4"]


def test_a_huge_block_that_is_nearly_all_impossible_is_not_walked():
    grid = read_grid({"pairs": [{"smaller": "1..1000000", "larger": 3}]}, "test")
    assert list(grid.region("pairs").points()) == [(1, 3), (2, 3), (3, 3)]


def test_an_unknown_grid_name():
    assert "Did you mean small?" in cli("build", "--grid", "smal", "--dry-run").stderr


def test_the_row_limit_is_a_flag(tmp_path):
    arguments = ["build", "--grid", write_grid(tmp_path, "[[mid]]\nsides=98"), "--dry-run", "--max-rows"]
    assert [cli(*arguments, limit).exit_code for limit in (99, 100)] == [2, 0]


def test_too_little_disk_is_refused_before_any_work(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=50_000_000))
    result = cli("build", "--out", tmp_path / "out")
    assert result.exit_code == 2
    assert contents(tmp_path) == {}
    assert "50 MB free" in result.stderr


def test_a_dry_run_counts_the_default_grid_and_writes_nothing(tmp_path):
    lines = cli("build", "--dry-run", "--out", tmp_path / "out").stdout.splitlines()
    assert lines[1].split()[:3] == ["nds", "1,800", "1,053,270"]
    assert contents(tmp_path) == {}
