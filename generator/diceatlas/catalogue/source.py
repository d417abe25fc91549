"""One kind of table: what a grid may ask of it, how big that is, its rows, and how they are checked."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from diceatlas.budget import Budget
from diceatlas.catalogue.faults import Fault, Finding, differences
from diceatlas.catalogue.parameters import Parameter, Values
from diceatlas.catalogue.records import Row, RowBuffer
from diceatlas.catalogue.relations import Relation, quoted

# For when verify has the engine count again. That was done once, so this only stops a damaged text on a slow machine.
SECOND_COUNT_BUDGET = Budget(seconds=600, megabytes=4000)


class EntrySize(NamedTuple):
    """The size of one entry: its rows, and the bits of the exact counts in one of them."""

    rows: int
    bits: float = 0
    is_exact: bool = True


class Source:
    """One kind of table. An entry is one value of each parameter, and those lead the table's key.

    A plain source sets `table` and `parameters`, and defines `rows` and `recount`.
    """

    table: Relation
    parameters: tuple[Parameter, ...] = ()
    # Whether each entry is a roll, with rows in `rolls`, `entropy` and `outcomes`.
    holds_rolls = False
    most_entries_a_chunk = 25_000
    most_entries_a_check = 5000

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def tables(self) -> tuple[Relation, ...]:
        """The tables that only it fills."""
        return (self.table,)

    def measure(self, *values: Any) -> EntrySize:
        return EntrySize(1)

    def refuse_if_too_big(self, values: Values) -> None:
        """Raises BadInputError, before any work, for an entry that is plainly past a limit."""

    def rows(self, *values: Any) -> Iterable[Row]:
        """An entry's rows in the order of the key, without its parameters."""
        raise NotImplementedError

    def recount(self, *values: Any) -> Iterable[Row]:
        """The same rows by another route, for verify."""
        raise NotImplementedError

    def count(self, entries: Sequence[Values], records: RowBuffer) -> None:
        """Adds the rows of these entries."""
        for values in entries:
            for row in self.rows(*values):
                records.add_row(self.name, {**self.named(values), **row})

    def for_a_worker(self, entries: Sequence[Any]) -> "Source":
        """A copy with no more than these entries need, since a task must stay small."""
        return self

    def named(self, values: Values) -> dict[str, int | str]:
        return {parameter.name: value for parameter, value in zip(self.parameters, values, strict=True)}

    def key_of(self, values: Values) -> Any:
        """The key by which verify knows an entry."""
        return tuple(values)

    def in_words(self, key: Any) -> str:
        return ", ".join(f"{name} {value}" for name, value in self.named(key).items())

    def stored_keys(self, connection: sqlite3.Connection) -> list[Any]:
        return self._keys_in(self.table, connection)

    def _parameter_columns(self, table: Relation) -> list[str]:
        """The names of its parameters' columns in one of its tables."""
        return [parameter.name for parameter in self.parameters]

    def _keys_in(self, table: Relation, connection: sqlite3.Connection) -> list[Values]:
        columns = ", ".join(map(quoted, self._parameter_columns(table)))
        rows = connection.execute(f"SELECT DISTINCT {columns or 0} FROM {quoted(table.name)}")
        return [tuple(row)[: len(self.parameters)] for row in rows]

    def missing(self, connection: sqlite3.Connection, wanted: set[Any]) -> set[Any]:
        return wanted.difference(self.stored_keys(connection))

    def _rows_in(self, table: Relation, connection: sqlite3.Connection, values: Values) -> list[dict[str, Any]]:
        cursor = connection.execute(table.in_key_order(*self._parameter_columns(table)), values)
        return [dict(zip(table.column_names, row, strict=True)) for row in cursor]

    def check_in_full(self, connection: sqlite3.Connection, keys: Sequence[Any]) -> Iterator[Finding]:
        """As `check`, for `verify --full`. It differs only where `check` does not recount every row."""
        return self.check(connection, keys)

    def check(self, connection: sqlite3.Connection, keys: Sequence[Any]) -> Iterator[Finding]:
        """Compares these entries' stored rows with their recount."""
        for key in keys:
            try:
                problems = _compared(self._rows_in(self.table, connection, key), list(self.recount(*key)))
            except (ArithmeticError, LookupError, TypeError, ValueError) as error:
                problems = [f"this row should not exist: {error}"]
            yield from (Fault(self.name, self.in_words(key), problem) for problem in problems)


def _compared(stored: Sequence[Row], expected: Sequence[Row]) -> list[str]:
    if len(stored) != len(expected):
        return [f"it has {len(stored):,} rows, and should have {len(expected):,}"]
    return [problem for pair in zip(stored, expected, strict=True) for problem in differences(*pair)]


class ListedSource(Source):
    """A source that a grid has spelt out, so that it knows its own entries. Counting one may turn out to fail."""

    def entries(self) -> Iterable[Values]:
        raise NotImplementedError

    def sizes(self) -> Iterable[tuple[int, EntrySize]]:
        """How many entries there are of each measure, without listing them if they are many."""
        return ((1, self.measure(*values)) for values in self.entries())

    def blocks(self) -> Iterable[tuple[str, Mapping[str, object]]]:
        """The kind and content of the blocks that read back as this source."""
        raise NotImplementedError

    def texts(self) -> Iterable[Row]:
        """Its rows of the `rules` table."""
        return ()
