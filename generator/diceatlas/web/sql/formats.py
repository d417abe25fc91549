"""Rows as CSV, or as JSON in each of Datasette's shapes, a piece at a time."""

import base64
import csv
import hashlib
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from math import inf
from typing import Any
from urllib.parse import urlencode

from diceatlas.budget import check
from diceatlas.language.errors import NotationError
from diceatlas.language.parser import parse_roll
from diceatlas.language.spelling import spell
from diceatlas.render.sheets import as_text_cell
from diceatlas.web.sql.cursors import spell_key
from diceatlas.web.sql.statements import Row

NAMED_SHAPES = ("objects", "array", "object")
_PIECE_CHARACTERS = 2**17
_INFINITIES = (inf, -inf)


def distinct(columns: Sequence[str]) -> list[str]:
    """Column names made distinct, as an object needs: a second `roll` becomes `roll_2`."""
    names: dict[str, None] = {}
    for name in columns:
        numbered = (other for number in count(2) if (other := f"{name}_{number}") not in names and other not in columns)
        names[next(numbered) if name in names else name] = None
    return list(names)


@lru_cache(maxsize=64)
def _is_roll(text: str) -> bool:
    with suppress(NotationError):
        return "d" in text and spell(parse_roll(text)) == text
    return False


def _piece(text: io.StringIO) -> bytes:
    piece = text.getvalue().encode()
    text.seek(0)
    text.truncate()
    return piece


@dataclass(frozen=True)
class Csv:
    """The CSV format. A blob is written as its address. If it `guards_text`, no cell can run as a formula."""

    has_header: bool
    blob_address: str
    guards_text: bool

    def pieces(self, columns: Sequence[str], rows: Iterable[Row]) -> Iterator[bytes]:
        text = io.StringIO()
        writer = csv.writer(text)
        if self.has_header:
            writer.writerow(map(as_text_cell, columns))
        for row in rows:
            writer.writerow(map(self._cell, columns, row) if self.guards_text or bytes in map(type, row) else row)
            check()
            if text.tell() > _PIECE_CHARACTERS:
                yield _piece(text)
        yield _piece(text)

    def _cell(self, column: str, value: object) -> object:
        if isinstance(value, str) and self.guards_text:
            # A roll is a key that programs look up, and can do no harm.
            return value if value[:1] == "-" and _is_roll(value) else as_text_cell(value)
        if not isinstance(value, bytes):
            return value
        arguments = {"_blob_column": column, "_blob_hash": hashlib.sha256(value).hexdigest()}
        return f"{self.blob_address}&{urlencode(arguments)}"


@dataclass(frozen=True)
class Json:
    """The JSON format, in one of Datasette's shapes. `envelope` is the JSON of any object that holds the rows."""

    shape: str
    envelope: str
    key: Sequence[str]
    is_by_lines: bool
    keeps_infinity: bool
    json_columns: Sequence[str]

    def pieces(self, columns: Sequence[str], rows: Iterable[Row]) -> Iterator[bytes]:
        columns = distinct(columns) if self.shape in NAMED_SHAPES else columns
        opening, separator, closing = self._frame(columns)
        item = self._item_writer(columns)
        text, lead = io.StringIO(), ""
        text.write(opening)
        for row in rows:
            text.write(lead)
            text.write(item(self._cleaned(columns, row)))
            lead = separator
            check()
            if text.tell() > _PIECE_CHARACTERS:
                yield _piece(text)
        text.write(closing)
        yield _piece(text)

    def _frame(self, columns: Sequence[str]) -> tuple[str, str, str]:
        if self.shape == "object":
            return "{", ", ", "}"
        if self.shape in ("array", "arrayfirst"):
            return ("", "\n", "") if self.is_by_lines else ("[", ", ", "]")
        head = {**json.loads(self.envelope), "columns": list(columns)}
        return json.dumps(head).removesuffix("}") + ', "rows": [', ", ", "]}"

    def _item_writer(self, columns: Sequence[str]) -> Callable[[Sequence[Any]], str]:
        encode = json.JSONEncoder(default=_blob).encode
        if self.shape == "arrays":
            return encode
        if self.shape == "arrayfirst":
            return lambda row: encode(row[0])
        if self.shape != "object":
            return lambda row: encode(dict(zip(columns, row, strict=True)))
        places = [columns.index(name) for name in self.key]
        return lambda row: (
            f'"{spell_key(row[place] for place in places)}": {encode(dict(zip(columns, row, strict=True)))}'
        )

    def _cleaned(self, columns: Sequence[str], row: Row) -> Sequence[Any]:
        if not self.json_columns and (self.keeps_infinity or (inf not in row and -inf not in row)):
            return row
        values: list[Any] = [None if value in _INFINITIES and not self.keeps_infinity else value for value in row]
        for place, column in enumerate(columns):
            if column in self.json_columns:
                with suppress(TypeError, ValueError, RecursionError):
                    values[place] = json.loads(values[place])
        return values


def _blob(value: bytes) -> object:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return {"$base64": True, "encoded": base64.b64encode(value).decode()}


ExportFormat = Csv | Json
