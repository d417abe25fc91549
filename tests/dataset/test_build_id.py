"""What the build id covers."""

import shutil
from pathlib import Path

import diceatlas
from diceatlas.dataset.grid.file import read_grid
from diceatlas.dataset.write.build_id import build_id_of


def test_an_edit_to_anything_that_shapes_the_data_changes_the_build_id(tmp_path):
    package = shutil.copytree(
        Path(diceatlas.__file__).parent, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__")
    )
    grid = read_grid({"mid": [{"sides": 6}]}, "test")
    ids = [build_id_of(grid, package)]
    for name in ("maths/sums.py", "catalogue/games/blades.dice", "language/ast.py", "budget.py", "web/limits.py"):
        (package / name).write_bytes((package / name).read_bytes() + b"\n")
        ids.append(build_id_of(grid, package))
    assert len(set(ids)) == 5
    assert ids[-1] == ids[-2]
