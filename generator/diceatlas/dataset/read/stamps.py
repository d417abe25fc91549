"""Build stamps: which build each file in a folder comes from."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import BinaryIO, NamedTuple

from diceatlas.catalogue.contents import STANDARD
from diceatlas.dataset import layout
from diceatlas.dataset.manifest import read_manifest


class BuildStamp(NamedTuple):
    """The format version and build id that every file of a dataset carries."""

    format_version: int
    build_id: str


def database_stamp(connection: sqlite3.Connection, path: Path) -> BuildStamp | None:
    try:
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        layout.refuse_newer(version, path)
        return BuildStamp(version, connection.execute("SELECT build_id FROM dataset_info").fetchone()[0])
    except (sqlite3.Error, TypeError):
        return None


def parquet_stamp(file: BinaryIO, path: Path) -> BuildStamp | None:
    # Loaded on first use, so that a build can set a worker going first.
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        metadata = pq.read_metadata(file).metadata or {}
        stamp = BuildStamp(int(metadata[b"format_version"]), metadata[b"diceatlas_build_id"].decode())
    except (OSError, pa.ArrowException, KeyError, ValueError):
        return None
    layout.refuse_newer(stamp.format_version, path)
    return stamp


def listed_tables(folder: Path) -> list[str]:
    """The tables that the folder's manifest gives a Parquet file. A name that could lead elsewhere is left out."""
    try:
        tables = (resource.table for resource in read_manifest(folder).resources.values())
    except (OSError, ValueError):
        return []
    return [table for table in tables if table and re.fullmatch(r"\w+", table)]


def read_stamps(folder: Path, tables: Iterable[str] | None = None) -> dict[str, BuildStamp | None]:
    """The stamp of each file that is present, of these tables or the folder's own; None for a file with none.

    Refuses a newer format.
    """
    names = layout.data_files(listed_tables(folder) or STANDARD.exported if tables is None else tables)
    paths = {name: layout.locate(folder, name) for name in (layout.MANIFEST, *names)}
    stamps: dict[str, BuildStamp | None] = {name: None for name, path in paths.items() if path.exists()}
    for name in stamps:
        path = paths[name]
        try:
            if name == layout.MANIFEST:
                manifest = read_manifest(folder)
                stamps[name] = BuildStamp(manifest.format_version, manifest.build_id)
            elif name != layout.DATABASE:
                with path.open("rb") as file:
                    stamps[name] = parquet_stamp(file, path)
            elif layout.is_our_database(path):
                with closing(layout.open_read_only(path)) as connection:
                    stamps[name] = database_stamp(connection, path)
        except (OSError, ValueError):
            continue
    return stamps


def describe_mixed_builds(stamps: Mapping[str, BuildStamp | None]) -> str | None:
    """Words that name the files of each build, or None if there is only one."""
    builds = defaultdict(list)
    for name, stamp in stamps.items():
        if stamp:
            builds[str(stamp.build_id)].append(name)
    if len(builds) < 2:
        return None
    *minority, (main_build, _) = sorted(builds.items(), key=lambda build: len(build[1]))
    odd = "; ".join(f"{', '.join(names)} from build {build_id}" for build_id, names in minority)
    return f"these files are a mixed set from different builds: {odd}; the rest from build {main_build}"
