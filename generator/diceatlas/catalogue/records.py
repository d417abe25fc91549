"""Rows on their way into tables, with their columns by name."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

Row = Mapping[str, Any]


class RowRun(NamedTuple):
    """Consecutive rows of one table: the values that they all share, and the other columns."""

    shared: Row
    columns: Mapping[str, Sequence[Any]]

    @property
    def length(self) -> int:
        return len(next(iter(self.columns.values())))


class RowBuffer:
    """Collects the rows that one chunk of work makes, by table."""

    def __init__(self) -> None:
        self._runs: dict[str, list[RowRun]] = {}
        self._rows: dict[str, list[Row]] = {}

    def add_run(self, table: str, shared: Row, columns: Mapping[str, Sequence[Any]]) -> None:
        self._runs.setdefault(table, []).append(RowRun(shared, columns))

    def add_row(self, table: str, row: Row) -> None:
        self._rows.setdefault(table, []).append(row)

    def by_table(self) -> dict[str, list[RowRun]]:
        runs = dict(self._runs)
        for table, rows in self._rows.items():
            runs[table] = [RowRun({}, {name: [row[name] for row in rows] for name in rows[0]})]
        return runs
