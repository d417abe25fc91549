"""A chunk's rows as a small SQLite database. Binding values is the slow part of a build, so workers do it."""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

from diceatlas.catalogue.records import RowRun
from diceatlas.catalogue.relations import Relation, quoted

_VALUES_PER_STATEMENT = 600


@lru_cache(maxsize=512)
def _insert(table: str, shared: tuple[str, ...], others: tuple[str, ...], rows: int) -> str:
    # FAIL spares SQLite a statement journal.
    names = ",".join(map(quoted, (*shared, *others)))
    values = ",".join([f"({','.join('?' * len(others))})"] * rows)
    return f"INSERT OR FAIL INTO {quoted(table)} ({names}) SELECT {'?,' * len(shared)}* FROM (VALUES {values})"


def _insert_run(connection: sqlite3.Connection, table: str, run: RowRun) -> None:
    shared, others = tuple(run.shared), tuple(run.columns)
    values: list[Any] = [None] * (len(others) * run.length)
    for place, column in enumerate(run.columns.values()):
        values[place :: len(others)] = column
    step = max(_VALUES_PER_STATEMENT // len(others), 1) * len(others)
    for start in range(0, len(values), step):
        part = values[start : start + step]
        connection.execute(_insert(table, shared, others, len(part) // len(others)), [*run.shared.values(), *part])


def write_database(path: Path, tables: Mapping[Relation, Sequence[RowRun]]) -> None:
    """Writes a database with these rows. Its tables have no keys or types, so rows are only appended."""
    with closing(sqlite3.connect(path.absolute(), isolation_level=None, cached_statements=512)) as connection:
        connection.executescript("PRAGMA page_size = 65536; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN")
        for table, runs in tables.items():
            connection.execute(f"CREATE TABLE {quoted(table.name)} ({','.join(map(quoted, table.column_names))})")
            for run in runs:
                _insert_run(connection, table.name, run)
        connection.execute("COMMIT")
