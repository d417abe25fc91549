"""Running one statement, with a bound on what comes back."""

import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from diceatlas.budget import check

Row = tuple[Any, ...]
MOST_CELLS = 25_000
MOST_CHARACTERS = 2_000_000


class Statement(NamedTuple):
    """A SQL statement. If it `is_user_sql`, a visitor wrote some of it, so one step may take any time or memory."""

    sql: str
    parameters: Mapping[str, Any] | Sequence[Any]
    is_user_sql: bool


class Fetched(NamedTuple):
    """A statement's rows. If it `is_cut`, there are more."""

    columns: list[str]
    rows: list[Row]
    is_cut: bool


def run(connection: sqlite3.Connection, statement: Statement) -> tuple[list[str], sqlite3.Cursor]:
    cursor = connection.cursor()
    cursor.row_factory = None
    try:
        cursor.execute(statement.sql, statement.parameters)
    except (ValueError, OverflowError) as error:
        raise sqlite3.OperationalError(str(error)) from None
    return [column[0] for column in cursor.description or ()], cursor


def fetch(connection: sqlite3.Connection, statement: Statement, most_rows: int | None) -> Fetched:
    """A statement's rows. With `most_rows`, a page's worth: fewer still if they are very wide."""
    columns, cursor = run(connection, statement)
    rows: list[Row] = []
    characters = 0
    for row in cursor:
        check()
        if most_rows is not None:
            characters += sum(len(value) for value in row if isinstance(value, str | bytes))
            if len(rows) >= min(most_rows, MOST_CELLS // len(row)) or characters > MOST_CHARACTERS:
                return Fetched(columns, rows, is_cut=True)
        rows.append(row)
    return Fetched(columns, rows, is_cut=False)
