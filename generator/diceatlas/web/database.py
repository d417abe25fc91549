"""Datasette's view of dice.db, held to one snapshot. Its own connections open lazily, and would mix two builds."""

import sqlite3
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

from datasette.database import Database

from diceatlas.dataset import layout
from diceatlas.dataset.tables import TABLES
from diceatlas.web.snapshot import Snapshot
from diceatlas.web.sql_functions import SqlFunctions

T = TypeVar("T")

# Set for an export that has no way to say that it was cut short.
WANTS_EVERY_ROW = ContextVar("wants_every_row", default=False)


class PinnedDatabase(Database):  # type: ignore[misc]
    def __init__(self, replaced: Any, snapshot: Snapshot) -> None:
        super().__init__(replaced.ds, replaced.path, is_mutable=False)
        self.name, self.route = replaced.name, replaced.route
        self.cached_size = snapshot.files[layout.DATABASE].status.st_size
        self.cached_hash = snapshot.build_id
        self._cached_table_counts = {name: count for name, count in snapshot.row_counts.items() if name in TABLES}
        self._unused = list(snapshot.connections)
        self._all_file_connections += snapshot.connections
        self._functions = {connection: SqlFunctions(connection) for connection in snapshot.connections}

    def connect(self, write: bool = False) -> sqlite3.Connection:
        if write or not self._unused:
            raise sqlite3.OperationalError("the atlas is read-only, and all its connections are in use")
        return self._unused.pop()

    async def execute(self, sql: str, params: Any = None, truncate: bool = False, **options: Any) -> Any:
        return await super().execute(sql, params, truncate and not WANTS_EVERY_ROW.get(), **options)

    async def execute_fn(self, fn: Callable[[sqlite3.Connection], T]) -> T:
        def explained(connection: sqlite3.Connection) -> T:
            with self._functions[connection].one_statement():
                return fn(connection)

        result: T = await super().execute_fn(explained)
        return result
