"""The public Python interface."""

import subprocess
import sys
from dataclasses import FrozenInstanceError
from fractions import Fraction

import pytest

import diceatlas
from diceatlas import odds


def test_the_python_interface_is_exact_and_immutable():
    found = odds("2d20kh1")
    assert found.exactly(20) == Fraction(39, 400)
    assert found.at_least(15) == Fraction(51, 100)
    assert found.at_most(0) == 0
    assert found.outcomes[0].probability == Fraction(1, 400)
    assert found.outcomes[-2].at_least == Fraction(76, 400)
    assert diceatlas.__all__ == ["Chance", "NotationError", "Odds", "Outcome", "odds", "outputs", "table"]
    with pytest.raises(FrozenInstanceError):
        found.roll = "1d20"


def printed_by(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()


def test_every_public_name_is_listed_and_can_be_imported_before_its_first_use():
    assert set(printed_by("import diceatlas; print(*dir(diceatlas))")) >= set(diceatlas.__all__)
    assert set(printed_by("from diceatlas import *; print(*dir())")) >= set(diceatlas.__all__)
    assert not hasattr(diceatlas, "Fraction")


def test_an_idle_worker_loads_no_engine():
    loaded = printed_by("import sys, diceatlas.processes.worker, diceatlas.web.workers.pinning; print(*sys.modules)")
    assert "diceatlas.processes.worker" in loaded
    assert not {"diceatlas.engine", "diceatlas.language"} & set(loaded)


def test_asking_for_odds_loads_no_storage_or_server():
    loaded = printed_by("import sys, diceatlas.cli; diceatlas.odds('2d20kh1'); print(*sys.modules)")
    assert "diceatlas.language.parser" in loaded
    assert not {"datasette", "sqlalchemy", "pyarrow", "diceatlas.engine.compiler"} & set(loaded)
