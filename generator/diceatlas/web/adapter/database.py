"""Datasette's view of dice.db: held to one snapshot, with every statement that is not light sent to a worker."""

import asyncio
import re
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from typing import Any, Protocol, TypeVar

from datasette.database import Database, QueryInterrupted, Results
from datasette.utils import sqlite_timelimit

from diceatlas.catalogue.relations import quoted
from diceatlas.dataset import layout
from diceatlas.processes.worker import Limits, OutOfTimeError, WorkerDiedError
from diceatlas.user_text import printable
from diceatlas.web.data.atlas import Atlas
from diceatlas.web.data.snapshot import Snapshot
from diceatlas.web.limits import LIGHT, SQL_MEGABYTES, TooHeavyError
from diceatlas.web.sql import statements
from diceatlas.web.sql.statements import Fetched, Statement
from diceatlas.web.workers import sql_jobs
from diceatlas.web.workers.pool import Queue, WorkerPool

T = TypeVar("T")

QUICK_LIMITS = Limits(seconds=0.2, megabytes=SQL_MEGABYTES)
OUT_OF_MEMORY = "This query needs more memory than the site gives one. Ask for shorter values or fewer rows."
_ABOUT_THE_SCHEMA = re.compile(r"\s*(pragma|select (1|name|sql) from sqlite_master)", re.IGNORECASE)


class CurrentView(Protocol):
    """The view of the request that a statement belongs to."""

    is_user_sql: bool

    async def main_statement(self, sql: str, parameters: Any, seconds: float) -> Fetched: ...


CURRENT_VIEW: ContextVar[CurrentView | None] = ContextVar("reading", default=None)


class PinnedDatabase(Database):  # type: ignore[misc]
    """A Database on the snapshot's connections. Datasette's own open lazily, and would mix two builds."""

    def __init__(self, replaced: Any, snapshot: Snapshot, workers: WorkerPool) -> None:
        # The path is only shown and recorded from here on, which bytes that are not UTF-8 would break.
        super().__init__(replaced.ds, printable(str(replaced.path)), is_mutable=False)
        self.name, self.route = replaced.name, replaced.route
        info = snapshot.info
        self.cached_size = snapshot.files[layout.DATABASE].status.st_size
        self.cached_hash = info.build_id
        self._cached_table_counts = {
            name: info.row_counts[name] for name, relation in info.relations.items() if not relation.select
        }
        self._workers, self._is_prepared, self._plugins_turn = workers, False, asyncio.Lock()
        _, self._connection, self._with_plugins = snapshot.connections

    def connect(self, write: bool = False) -> sqlite3.Connection:
        if write:
            raise sqlite3.OperationalError("the atlas is read-only")
        if not self._is_prepared:
            self.ds._prepare_connection(self._connection, self.name)
            self.ds._prepare_connection(self._with_plugins, self.name)
            self._is_prepared = True
        return self._connection

    async def execute_fn(self, fn: Callable[[sqlite3.Connection], T]) -> T:
        """Runs a function at once. Datasette reads only the schema this way, and a hop to a thread is slower."""
        return fn(self.connect())

    async def execute(
        self, sql: str, params: Any = None, truncate: bool = False, custom_time_limit: int | None = None, **_: Any
    ) -> Any:
        view = CURRENT_VIEW.get()
        milliseconds = min(custom_time_limit or self.ds.sql_time_limit_ms, self.ds.sql_time_limit_ms)
        if view and truncate:
            fetched = await view.main_statement(sql, params or {}, milliseconds / 1000)
        elif not truncate and _ABOUT_THE_SCHEMA.match(sql):
            return await super().execute(sql, params)
        else:
            statement = Statement(sql, params or {}, is_user_sql=view is None or view.is_user_sql)
            try:
                fetched = await self.fetch(
                    statement, self.ds.max_returned_rows if truncate else None, milliseconds / 1000
                )
            except OutOfTimeError as error:
                raise QueryInterrupted(error, sql, params) from None
        return self._as_results(fetched)

    async def fetch(self, statement: Statement, most_rows: int | None, seconds: float) -> Fetched:
        job = partial(sql_jobs.fetch, statement, most_rows)
        try:
            if seconds > (QUICK_LIMITS if statement.is_user_sql else LIGHT).seconds:
                with suppress(TooHeavyError):
                    return await self.try_quickly(job, statement)
            return await self._workers.run(Queue.HEAVY, job, Limits(seconds, SQL_MEGABYTES))
        except (MemoryError, WorkerDiedError):
            raise sqlite3.OperationalError(OUT_OF_MEMORY) from None
        except sqlite3.OperationalError as error:
            if not self.needs_another_plugin(error):
                raise
        return await self.fetch_with_plugins(statement, most_rows)

    async def try_quickly(self, job: Callable[[Atlas], T], statement: Statement) -> T:
        """Does a short job, or raises TooHeavyError. A visitor's SQL is never run in the server itself."""
        if not statement.is_user_sql:
            return self._workers.try_in_server(job, repr(statement))
        try:
            return await self._workers.run(Queue.QUICK, job, QUICK_LIMITS)
        except OutOfTimeError:
            raise TooHeavyError from None

    def needs_another_plugin(self, error: sqlite3.Error) -> bool:
        """Whether the statement lacked a function that another plugin adds to the server's own connection."""
        missing = re.fullmatch(r"no such function: (\w+)", str(error))
        known = "SELECT 1 FROM pragma_function_list WHERE name = lower(?) AND NOT builtin"
        return bool(missing and self.connect().execute(known, [missing[1]]).fetchone())

    async def fetch_with_plugins(self, statement: Statement, most_rows: int | None) -> Fetched:
        """Fetches in a thread of the server, since the workers have no plugins."""

        def fetch(connection: sqlite3.Connection) -> Fetched:
            with sqlite_timelimit(connection, self.ds.sql_time_limit_ms):
                return statements.fetch(connection, statement, most_rows)

        async with self._workers.place(Queue.HEAVY), self._plugins_turn:
            try:
                return await asyncio.to_thread(fetch, self._with_plugins)
            except sqlite3.OperationalError as error:
                raise OutOfTimeError if error.args == ("interrupted",) else error from None

    def _as_results(self, fetched: Fetched) -> Any:
        """Rows as Datasette's Results. A sqlite3.Row takes its names from a cursor, so one is made that has them."""
        names = ", ".join(f"NULL AS {quoted(name)}" for name in fetched.columns) or "NULL"
        cursor = self._connection.execute(f"SELECT {names} LIMIT 0")
        description = [(name, *[None] * 6) for name in fetched.columns]
        return Results([sqlite3.Row(cursor, row) for row in fetched.rows], fetched.is_cut, description)
