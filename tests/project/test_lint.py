"""What `make lint` must refuse."""

import re
import subprocess
import sys

import pytest

from support import ROOT


@pytest.mark.parametrize(
    "closing_line",
    [
        "import shop.first",
        "from shop import first",
        "def later():\n    from . import first",
        "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import shop.first",
        "from shop import NAME",
    ],
)
def test_an_import_circle_is_refused(closing_line, tmp_path):
    def checked():
        command = [sys.executable, ROOT / "tests" / "import_circles.py", "shop"]
        return subprocess.run(command, env={"PYTHONPATH": tmp_path}, capture_output=True, text=True)

    (tmp_path / "shop").mkdir()
    modules = {"__init__": "import shop.first\nNAME = 1", "first": "import shop.second", "second": "import shop.third"}
    for name, text in {**modules, "third": ""}.items():
        (tmp_path / "shop" / f"{name}.py").write_text(text)
    assert checked().returncode == 0
    (tmp_path / "shop" / "third.py").write_text(closing_line)
    refused = checked()
    assert refused.returncode == 1
    assert "shop.second -> shop.third" in refused.stderr


SWAPPED_FIELDS = """from diceatlas.engine.compiler import ir
face, pool = ir.Var(), ir.Const(1)
ir.Only(pool=pool, face=face, body=face)
ir.Only(pool=face, face=pool, body=face)
ir.Let(variable=pool, value=face)
ir.Dice(pool, face)
ir.Branch(pool, face)
ir.Total(pool=pool).body
"""


def test_mypy_refuses_a_swapped_field_of_the_ir(tmp_path):
    (tmp_path / "swapped.py").write_text(SWAPPED_FIELDS)
    command = [sys.executable, "-m", "mypy", tmp_path / "swapped.py"]
    report = subprocess.run(command, cwd=ROOT, env={"MYPYPATH": "generator"}, capture_output=True, text=True).stdout
    assert {int(line) for line in re.findall(r"swapped\.py:(\d+): error", report)} == {4, 5, 6, 7, 8}
