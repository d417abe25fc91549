"""Writes dice.db."""

import os
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from diceatlas.catalogue.records import RowRun
from diceatlas.catalogue.relations import Relation, quoted
from diceatlas.dataset.layout import APPLICATION_ID, FORMAT_VERSION

_ROWS_PER_READ = 10_000
_ROWS_ANALYSED = 25_000
# No journal: a failed build is thrown away whole. Large pages keep long counts out of overflow pages.
PRAGMAS = ("page_size = 16384", "journal_mode = OFF", "synchronous = OFF", "cache_size = -16000")


class SqliteWriter:
    """Creates dice.db, and copies each chunk's rows into it."""

    def __init__(self, path: Path, schema: Sequence[str]) -> None:
        self._rows: Counter[str] = Counter()
        self._connection = sqlite3.connect(path.absolute(), isolation_level=None)
        stamps = (f"application_id = {APPLICATION_ID}", f"user_version = {FORMAT_VERSION}")
        try:
            for statement in (
                *(f"PRAGMA {p}" for p in PRAGMAS + stamps),
                "BEGIN",
                *schema,
                "COMMIT",
                "PRAGMA main.locking_mode = EXCLUSIVE",
            ):
                self._connection.execute(statement)
        except BaseException:
            self.close()
            raise

    def copy(self, chunk: Path, tables: Sequence[str]) -> int:
        """Adds the rows of a chunk's own small database, and returns how many."""
        before = self._rows.total()
        self._connection.execute("ATTACH ? AS chunk", [os.fsencode(chunk.absolute())])
        for table in tables:
            # A single die may be both a roll and listed under [[entropy]].
            conflict = "IGNORE" if table == "entropy" else "FAIL"
            statement = f"INSERT OR {conflict} INTO main.{quoted(table)} SELECT * FROM chunk.{quoted(table)}"
            self._rows[table] += self._connection.execute(statement).rowcount
        self._connection.execute("DETACH chunk")
        return self._rows.total() - before

    def read_runs(self, relation: Relation) -> Iterator[RowRun]:
        cursor = self._connection.execute(relation.in_key_order())
        while rows := cursor.fetchmany(_ROWS_PER_READ):
            yield RowRun({}, dict(zip(relation.column_names, zip(*rows, strict=True), strict=True)))

    def finish(self) -> None:
        # A full ANALYZE rereads the whole file. A sample is enough, except for its guess at each table's
        # size, which can be so far out that SQLite sorts all of nds for its first page.
        self._connection.execute(f"PRAGMA analysis_limit = {_ROWS_ANALYSED}")
        self._connection.execute("ANALYZE main")
        self._connection.executemany(
            "UPDATE sqlite_stat1 SET stat = ? || substr(stat, instr(stat, ' ')) WHERE tbl = ?",
            [(rows, table) for table, rows in self._rows.items() if rows > _ROWS_ANALYSED],
        )
        self.close()

    def close(self) -> None:
        self._connection.close()
