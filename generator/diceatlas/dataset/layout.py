"""Where a dataset's files lie, and how they are known to be ours."""

import shlex
import sqlite3
from collections.abc import Iterable
from pathlib import Path

from diceatlas.errors import BadInputError

FORMAT_VERSION = 3
APPLICATION_ID = int.from_bytes(b"DICE")
PACKAGE_NAME = "dice-atlas"
DATABASE = "dice.db"
MANIFEST = "datapackage.json"
PARQUET_FOLDER = "parquet"


def parquet_file(table: str) -> str:
    return f"{PARQUET_FOLDER}/{table}.parquet"


def data_files(exported: Iterable[str]) -> list[str]:
    return [DATABASE, *map(parquet_file, exported)]


def locate(folder: Path, name: str) -> Path:
    """Where a dataset's file lies. Files saved from the downloads page lie side by side, with no `parquet/`."""
    built, downloaded = folder / name, folder / name.rpartition("/")[2]
    return downloaded if not built.exists() and downloaded.is_file() else built


def open_read_only(path: Path) -> sqlite3.Connection:
    # Immutable is safe: a build replaces the file and never writes into it.
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False)


def is_our_database(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            header = file.read(72)
    except OSError:
        return False
    return header.startswith(b"SQLite format 3\0") and int.from_bytes(header[68:]) == APPLICATION_ID


def refuse_newer(version: object, path: Path) -> None:
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise BadInputError(
            f"{path} is in format version {version}, and this diceatlas knows only up to version {FORMAT_VERSION}. "
            "Upgrade diceatlas, or build into another folder with --out."
        )


def build_command(folder: Path) -> str:
    return f"diceatlas build --out {shlex.quote(str(folder))}"


def no_dataset(folder: Path) -> BadInputError:
    if folder.is_file():
        return BadInputError(f"{folder} is a file. Give the folder that holds the dataset: {folder.parent}")
    return BadInputError(f"There is no dataset in {folder}. Build one with: {build_command(folder)}")
