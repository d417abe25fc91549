"""Grids as a build takes them."""

import shutil

import pytest

from diceatlas.dataset.grid.estimate import estimate
from diceatlas.dataset.grid.file import load_grid
from support import build_grid, cli, contents, write_grid

CLEAN = '[[nds]]\ndice = "1..10"\nsides = [4, 6, 8]\n\n[[face_counts]]\ndice = 2\nsides = 6\ncomparison = "or_higher"\n'


def test_a_form_in_an_awkward_path_gives_the_same_files(tmp_path):
    awkward = tmp_path / "mes dés #1 100%?"
    awkward.mkdir()
    folder = build_grid(awkward, CLEAN.upper().replace("..", "–").replace("\n", "\r\n").encode("utf-16"))
    assert contents(folder) == contents(build_grid(tmp_path, CLEAN))
    assert cli("verify", folder, "--jobs", 1).exit_code == 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[[face_count]]\ndice=1", ["[[face_count]]", "Did you mean face_counts?"]),
        ("[[nds]]\ndice=1\nsides=6\n[[nds]]\ndice=1\nside=6", ["[[nds]] block 2", "Did you mean sides?"]),
        ('[[games]]\ngame="blade"', ["Did you mean blades?"]),
        ('[[nds]]\ndice="10..1"\nsides=6', ["[[nds]]", "reversed", '"1..10"']),
        ("[[nds]]\ndice=1.5\nsides=6", ["fraction"]),
        ('[[nds]]\ndice="1/2"\nsides=6', ["fraction"]),
        ('[[nds]]\ndice=1\nsides="1,000"', ["one number or a list"]),
        ("[[nds]]\ndice=true\nsides=6", ["dice is true"]),
        ("[[nds]]\ndice=[]\nsides=6", ["empty"]),
        ("[[nds]]\ndice=1", ["sides must be given"]),
        ("[[nds]]\ndice=1..3\nsides=6", ["[[nds]]", "line 2", "quotes"]),
        ("dice=1", ["outside any block"]),
        ("", ["no block"]),
        ("[[keep_highest]]\ndice=2\nsides=6\nkeep=5", ["yields nothing", "below dice"]),
        ('[[expressions]]\nroll="2d6r1"', ["[[expressions]]", "2d6ro1"]),
        ('[[expressions]]\nroll="3d6>4"', ["question"]),
        ('[[expressions]]\nroll="1d6/(1d3-2)"', ["[[expressions]] block 1", "zero"]),
        ("[[nds]]\ndice=1001\nsides=6", ["1,000"]),
        ('[[nds]]\ndice=1\nsides="2..99999999999999"', ["1,000,000"]),
        ('[[nds]]\ndice="1..1000"\nsides="2..1000000"', ["[[nds]]", "100,000,000", "--max-rows"]),
        ('[[face_counts]]\ndice=1\nsides="2..1000000"', ["100,000,000"]),
        ("[[keep_highest]]\ndice=1000\nsides=100\nkeep=500", ["block 1", "1000d100kh500", "20 seconds"]),
        ("#" * 2**20 + "\n[[mid]]\nsides=6", ["1 MB"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_grid_is_refused_and_nothing_is_touched(text, words, tiny, tmp_path):
    folder = shutil.copytree(tiny, tmp_path / "out")
    result = cli("build", "--grid", write_grid(tmp_path, text), "--out", folder, "--jobs", 1)
    assert result.exit_code == 2
    assert result.stdout == ""
    assert result.stderr.count("Error:") == 1
    assert [word for word in ["grid.toml", *words] if word not in result.stderr] == []
    assert contents(folder) == contents(tiny)


def test_the_survey_matches_the_build(db):
    for name, extent in estimate(load_grid("small")).items():
        (rows,) = db.execute(f"SELECT count(*) FROM {name}").fetchone()
        assert extent.rows == (rows if extent.is_exact else pytest.approx(rows, rel=0.25)), name
