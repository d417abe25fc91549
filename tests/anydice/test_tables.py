"""Programs at the command line and in Python, at one setting and as tables."""

import csv
import io
import json
from fractions import Fraction

import pytest

import diceatlas
from support import POOL_PROGRAM, cli, svg_texts

GROWING = 'N: 2\nloop I over {1..N} { output Id6 named "[I]d6" }'


@pytest.fixture
def pool(tmp_path):
    path = tmp_path / "pool.anydice"
    path.write_text(POOL_PROGRAM)
    return path


def printed(*arguments):
    result = cli(*arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_answer_lists_its_outputs_even_for_one():
    found = json.loads(printed("odds", "output d2", "--json"))
    assert found["notes"] == ["Read as an AnyDice program."]
    assert [(one["name"], one["label"], one["mean"]) for one in found["outputs"]] == [("output 1", "output 1", 1.5)]
    assert diceatlas.odds("output d2", dialect="anydice").notes == ()


def test_each_output_has_its_own_label_notes_and_rows(pool):
    hits, boom, empty, again = json.loads(printed("odds", "--file", pool, "--set", "N=2", "--json"))["outputs"]
    assert (hits["name"], hits["notes"], [row["ways"] for row in hits["outcomes"]]) == ("2d6 hits", [], ["4", "4", "1"])
    assert "1d4!" in boom["notes"][0]
    assert (empty["outcomes"], empty["mean"], empty["median"]) == ([], None, None)
    assert (again["name"], again["label"]) == ("nothing (2)", "nothing")


@pytest.mark.parametrize(
    "saved", [str.encode, lambda text: text.replace("\n", "\r\n").replace(" ", "\xa0", 3).encode("utf-16")]
)
def test_a_file_s_ending_names_the_dialect_however_it_is_saved(tmp_path, saved):
    (path := tmp_path / "POOL.AnyDice").write_bytes(saved(POOL_PROGRAM))
    odds = diceatlas.odds(path, output="3d6 hits")
    assert (odds.mean, odds.notes) == (1, ())


def test_an_empty_output_has_no_figures(pool):
    odds = diceatlas.odds(pool, output="nothing")
    assert (odds.outcomes, odds.mean, odds.median, odds.to_arrow().num_rows) == ((), None, None, 0)
    assert "no outcomes" in str(odds)
    with pytest.raises(diceatlas.NotationError, match="no chances"):
        odds.at_least(1)


def test_labels_stay_text():
    text = 'output 1 named "=1+1,%d\x1b[2J\n<b>"'
    (row,) = csv.DictReader(io.StringIO(printed("odds", text, "--csv")))
    assert (row["output"], row["outcome"]) == ("'=1+1,%d\ufffd[2J <b>", "1")
    assert "\x1b" not in printed("odds", text) + printed("table", text)
    assert json.loads(printed("odds", text, "--json"))["outputs"][0]["label"] == "=1+1,%d\x1b[2J\n<b>"


def test_a_summary_has_each_output_under_its_name_at_that_setting(pool):
    rows = diceatlas.table(pool, {"N": "1..3"}, summary=True).to_pylist()
    assert list(rows[0])[:4] == ["n", "target", "mean_setting", "output"]
    assert [(row["n"], row["output"], row["mean"]) for row in rows[::4]] == [
        (n, f"{n}d6 hits", n / 3) for n in (1, 2, 3)
    ]
    assert {row["median"] for row in rows[2::4]} == {None}


def test_outcome_rows_rename_a_setting_that_clashes():
    table = diceatlas.table("OUTCOME: 2 OUTPUT: 3 output OUTCOME * OUTPUT", {"outcome": [1, 2]})
    assert table.select(["outcome_setting", "output_setting", "outcome"]).to_pydict() == {
        "outcome_setting": [1, 2],
        "output_setting": [3, 3],
        "outcome": [3, 6],
    }


def test_compact_tables_and_curves_match_outputs_by_their_place(pool, tmp_path):
    found = json.loads(printed("table", "--file", pool, "--set", "N=1..3", "--compact"))
    assert found["outputs"]["[N]d6 hits"] == {"mean": [[[n / 3]] for n in (1, 2, 3)]}
    assert found["outputs"]["nothing"] == {"mean": [[[None]]] * 3}
    printed("table", "--file", pool, "--set", "N=1..3", "--out", tmp_path / "curve.svg")
    assert "[N]d6 hits" in svg_texts((tmp_path / "curve.svg").read_text())


def test_a_varying_number_of_outputs_has_rows_but_no_curve(tmp_path):
    assert diceatlas.table(GROWING, {"n": "1..3"}, summary=True)["mean"].to_pylist() == [3.5, 3.5, 7, 3.5, 7, 10.5]
    for flags in (["--compact"], ["--out", tmp_path / "curve.svg"]):
        assert "from 1 to 3 outputs" in cli("table", GROWING, "--set", "N=1..3", *flags).output


def test_one_output_is_followed_by_its_place_and_never_swapped_for_another(pool):
    assert diceatlas.table(pool, {"n": [3, 6]}, output="#1", summary=True)["mean"].to_pylist() == [1, 2]
    with pytest.raises(diceatlas.NotationError, match=r"no output called '3d6 hits'\. This is with n = 6"):
        diceatlas.table(pool, {"n": [3, 6]}, output="3d6 hits")
    with pytest.raises(diceatlas.NotationError, match="no output called"):
        diceatlas.odds('output d6 + 1 named "d6+1" output 1', output="d6-1")


def test_a_search_finds_the_setting(pool):
    flags = ["--set", "N=1..9", "--output", "#1", "--target", 1, "--near", "80%", "--top", 1, "--json"]
    (row,) = json.loads(printed("table", "--file", pool, *flags))["rows"]
    assert (row["n"], row["chance"]) == (4, float(1 - Fraction(2, 3) ** 4))


def test_an_error_at_one_setting_names_it():
    assert "This is with n = 0." in cli("table", GROWING, "--set", "N=0..2").output


def test_a_table_refuses_an_outcome_that_it_cannot_hold():
    assert diceatlas.odds("output 10 ^ 30").mean == 10**30
    with pytest.raises(diceatlas.NotationError, match="64 bits"):
        diceatlas.table("output 10 ^ 30")


def test_a_program_has_no_cross_table(pool):
    assert "afresh for each output" in cli("odds", "--file", pool, "--joint", "a,b").output


def test_workers_give_the_same_table(pool, monkeypatch):
    from diceatlas.answers import batches

    flags = ["table", "--file", pool, "--set", "N=1..40", "--json"]
    alone = printed(*flags, "--jobs", 1)
    monkeypatch.setattr(batches, "_SPELL_SECONDS", 0.001)
    monkeypatch.setattr(batches, "_SECONDS_WORTH_A_WORKER", 0)
    assert printed(*flags, "--jobs", 2) == alone
