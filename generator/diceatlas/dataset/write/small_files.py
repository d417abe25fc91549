"""A small table as one file, written whole or not at all."""

import io
import json
import os
import secrets
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from diceatlas.catalogue.relations import quoted
from diceatlas.dataset.layout import is_our_database
from diceatlas.dataset.write.small_tables import SmallTable
from diceatlas.errors import BadInputError, FailedError
from diceatlas.render.sheets import markdown_text, to_csv, to_markdown

if TYPE_CHECKING:
    import pyarrow

_SQL_TYPES = {int: "INTEGER", float: "REAL", str: "TEXT"}


def _about_as_text(table: SmallTable) -> dict[str, str]:
    return {
        name: value if isinstance(value, str) else json.dumps(value) for name, value in table.about.items() if value
    }


def _rows(table: SmallTable) -> list[tuple[object, ...]]:
    return list(zip(*table.columns.values(), strict=True))


def as_arrow(table: SmallTable) -> "pyarrow.Table":
    import pyarrow

    from diceatlas.dataset.write.parquet import arrow_schema

    descriptions = json.dumps({column.name: column.description for column in table.relation.columns})
    schema = arrow_schema(table.relation).with_metadata({**_about_as_text(table), "columns": descriptions})
    return pyarrow.table(table.columns, schema=schema)


def _as_parquet(table: SmallTable) -> bytes:
    from pyarrow import parquet

    parquet.write_table(as_arrow(table), file := io.BytesIO(), compression="snappy")
    return file.getvalue()


def _as_sqlite(table: SmallTable) -> bytes:
    columns = table.relation.columns
    declared = ", ".join(f"{quoted(c.name)} {_SQL_TYPES[c.type]}{'' if c.nullable else ' NOT NULL'}" for c in columns)
    key = ", ".join(map(quoted, table.relation.key))
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE odds ({declared}, PRIMARY KEY ({key})) WITHOUT ROWID")
        connection.execute("CREATE TABLE about (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID")
        connection.executemany(f"INSERT INTO odds VALUES ({', '.join('?' * len(columns))})", _rows(table))
        connection.executemany("INSERT INTO about VALUES (?, ?)", _about_as_text(table).items())
        connection.commit()
        return connection.serialize()


def _as_json(table: SmallTable) -> bytes:
    rows = ",\n".join(json.dumps(dict(zip(table.columns, row, strict=True))) for row in _rows(table))
    return (json.dumps(table.about).removesuffix("}") + f', "rows": [\n{rows}\n]}}\n').encode()


def _as_csv(table: SmallTable) -> bytes:
    return to_csv([table.columns, *_rows(table)]).encode()


def _as_markdown(table: SmallTable) -> bytes:
    text = "\n".join(f"    {line}".rstrip() for line in table.about["typed"].strip().splitlines())
    credit = (
        f"Counted by {table.about['generator']} from the text below. The figures are under {table.about['license']}."
    )
    before, after = (list(map(markdown_text, lines)) for lines in (table.headings, [*table.notes, credit]))
    return ("\n\n".join([*before, to_markdown(table.readable()).rstrip(), *after, text]) + "\n").encode()


_WRITERS = {"parquet": _as_parquet, "db": _as_sqlite, "json": _as_json, "csv": _as_csv, "md": _as_markdown}


def content(table: SmallTable, kind: str) -> bytes:
    return _WRITERS[kind](table)


def kind_of(path: Path, asked: str | None) -> str:
    """The format that a path's name asks for. Refuses, before any counting, a path that cannot take the file."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in _WRITERS:
        raise BadInputError(f"--out needs a name that ends in one of .{', .'.join(_WRITERS)}, and {path} does not.")
    if asked not in (None, kind):
        raise BadInputError(f"The name {path} already says the format. Leave out --{asked}.")
    if os.path.isdir(path) or not os.path.isdir(path.parent):  # noqa: PTH112 - Path.is_dir raises for an overlong name
        raise BadInputError(f"{path} is a folder, or lies in one that does not exist. Choose another --out.")
    if is_our_database(path):
        raise BadInputError(f"{path} is a whole dataset, and would be lost. Choose another --out.")
    return kind


def write_whole(path: Path, data: bytes) -> int:
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".diceatlas-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise FailedError(f"Could not write {path}: {error.strerror}. Any file of that name is untouched.") from None
    finally:
        with suppress(OSError):
            draft.unlink()
    return len(data)
