"""`odds`, `table`, a build and the site give one answer."""

import json
import sqlite3
from contextlib import closing
from fractions import Fraction

import httpx
import pytest

from diceatlas import odds, table
from diceatlas.engine import roll_model
from support import build_grid, cli, serving

IS_EXACT = {"4d6kh3+1": True, "1d4!*1d2!": True, "abs(1d6!-3)": True, "7/1d6rr<=2!": True, "1d4!-1d4!": False}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    grid = f"[[expressions]]\nroll = {json.dumps(list(IS_EXACT))}\n"
    grid += "".join(f'[[rules]]\nname = "r{place}"\ntext = "{roll}"\n' for place, roll in enumerate(IS_EXACT))
    return build_grid(tmp_path_factory.mktemp("agreement"), grid)


def chances(rows):
    return {outcome: Fraction(int(ways), int(total)) for outcome, ways, total, *_ in rows}


def test_every_way_in_gives_the_same_rows(built):
    columns = ["outcome", "ways", "total_ways", "is_exact"]
    selected = ", ".join(columns)
    with (
        closing(sqlite3.connect(built / "dice.db")) as db,
        serving(built) as url,
        httpx.Client(base_url=url, trust_env=False, timeout=60) as site,
    ):
        for place, (roll, is_exact) in enumerate(IS_EXACT.items()):
            alone, page = odds(roll), site.get("/roll.json", params={"q": roll}).json()
            listed = f"SELECT {selected} FROM expressions JOIN rolls USING (roll) WHERE roll = ?"
            tables = {
                "table": table(roll).to_pylist(),
                "roll page": [page | row for row in page["outcomes"]],
                "workshop": site.get("/rule.json", params={"q": roll}).json()["rows"],
            }
            found = {name: [[row[column] for column in columns] for row in rows] for name, rows in tables.items()}
            found["listed in a grid"] = db.execute(listed, [roll]).fetchall()
            found["a rule in a grid"] = db.execute(f"SELECT {selected} FROM rule_r{place}").fetchall()
            assert alone.is_exact == is_exact, roll
            for name, rows in found.items():
                assert chances(rows) == {row.outcome: row.probability for row in alone.outcomes}, (roll, name)
                assert {row[-1] for row in rows} == {is_exact}, (roll, name)


def test_rows_that_were_stored_as_approximate_still_verify(tmp_path, monkeypatch):
    with monkeypatch.context() as closed_forms_only:
        closed_forms_only.setattr(roll_model, "_exact_as_a_rule", lambda *_: None)
        folder = build_grid(tmp_path, '[[expressions]]\nroll = ["abs(1d6!-3)", "7/1d6rr<=2!"]')
    with closing(sqlite3.connect(folder / "dice.db")) as db:
        assert db.execute("SELECT is_exact FROM rolls").fetchall() == [(0,), (0,)]
    assert cli("verify", folder, "--jobs", 1).exit_code == 0
