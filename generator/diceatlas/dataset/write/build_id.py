"""The build id, by which a dataset is known to be up to date."""

import hashlib
import json
import sqlite3
from importlib.metadata import version
from pathlib import Path

from diceatlas import about
from diceatlas.dataset.grid.blocks import Grid

# The build id covers every other file of the package, so that a new or moved one cannot be missed.
_SHAPE_NO_DATA = ("cli", "web")


def build_id_of(grid: Grid, package: Path = Path(__file__).parents[2]) -> str:
    """A hash of all that decides a dataset's bytes: the grid, the code that counts, and the libraries that write."""
    versions = [about.version(), sqlite3.sqlite_version, version("pyarrow"), version("sqlalchemy")]
    digest = hashlib.sha256(json.dumps([grid.as_data(), list(grid.catalogue.relations), versions]).encode())
    for name, path in sorted((path.relative_to(package).as_posix(), path) for path in package.rglob("*")):
        if path.is_file() and name.partition("/")[0] not in _SHAPE_NO_DATA and "__pycache__" not in name:
            digest.update(name.encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]
