"""What the pages of one Datasette share."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlencode

from diceatlas.dataset.datasette_metadata import datasette_metadata
from diceatlas.notation.questions import Answer, Query
from diceatlas.web.catalogue import Catalogue
from diceatlas.web.cells import Cells
from diceatlas.web.database import PinnedDatabase
from diceatlas.web.live import Live
from diceatlas.web.snapshot import Snapshot
from diceatlas.web.stored import stored_answer

T = TypeVar("T")

_SPARE_CONNECTIONS = 4


class Found(NamedTuple):
    answer: Answer
    is_stored: bool


class Site:
    def __init__(self, datasette: Any, database: Any) -> None:
        self.datasette = datasette
        self.snapshot = Snapshot(Path(database.path), datasette.setting("num_sql_threads") + _SPARE_CONNECTIONS)
        self.database = PinnedDatabase(database, self.snapshot)
        self.metadata = datasette_metadata(database.name)
        self.live, self.catalogue, self.cells = Live(), Catalogue(), Cells(self.url)
        datasette.databases[database.name] = self.database
        # Known counts spare each table page a scan. They come from the snapshot, so they are never stale.
        counts = {name: {"count": count} for name, count in self.snapshot.row_counts.items()}
        datasette.inspect_data = {**(datasette.inspect_data or {}), database.name: {"tables": counts}}

    def url(self, path: str, **arguments: object) -> str:
        query = urlencode({name: value for name, value in arguments.items() if value not in (None, "")}, doseq=True)
        return str(self.datasette.urls.path(path)) + (f"?{query}" if query else "")

    def table_url(self, table: str = "", **filters: object) -> str:
        return self.url(f"/{self.database.route}/{table}".rstrip("/"), **filters)

    async def read(self, reader: Callable[[sqlite3.Connection], T]) -> T:
        return await self.database.execute_fn(reader)

    async def query(self, text: str) -> Query:
        return await self.live.off_the_loop(lambda: Query.read(text))

    async def find(self, query: Query) -> Found:
        if stored := await self.read(lambda connection: stored_answer(connection, query)):
            return Found(stored, is_stored=True)
        return Found(await self.live.answer(query), is_stored=False)
