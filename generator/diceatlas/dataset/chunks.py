"""Cuts a grid into chunks of work. The cuts depend on the grid alone, so the files do not depend on --jobs."""

import marshal
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pyarrow as pa

from diceatlas.dataset.families import FAMILIES, Values
from diceatlas.dataset.grid import Grid
from diceatlas.dataset.records import Run, make_records
from diceatlas.notation.errors import NotationError

# In rows, where a count's length and a roll's own overhead count as further rows.
_CHUNK_WEIGHT = 25_000
_ROLL_WEIGHT = 40
_BITS_PER_ROW = 1000


@dataclass(frozen=True)
class Chunk:
    """Finished rows, twice over: as SQLite binds them, and as Arrow for the tables that stream to Parquet."""

    family: str
    marshalled: bytes
    batches: dict[str, pa.RecordBatch]

    def runs(self) -> list[tuple[str, Sequence[Any], list[Any]]]:
        """The table, the values that the rows share, and their other values row after row."""
        runs: list[tuple[str, Sequence[Any], list[Any]]] = marshal.loads(self.marshalled)
        return runs


def cut(grid: Grid) -> Iterator[tuple[str, list[Values]]]:
    # Listed rolls go first: only they can still turn out to be invalid, by dividing by zero.
    for label in grid.expressions:
        yield "expressions", [[label]]
    for name, family in FAMILIES.items():
        entries: list[Values] = []
        weight = 0.0
        for point in grid.region(name).points():
            entries.append(family.stored(point))
            rows, bits = family.measure(*entries[-1])
            weight += _ROLL_WEIGHT + rows * (1 + bits / _BITS_PER_ROW)
            if weight >= _CHUNK_WEIGHT or name == "games":
                yield name, entries
                entries, weight = [], 0
        if entries:
            yield name, entries


def to_batch(runs: Sequence[Run], schema: pa.Schema) -> pa.RecordBatch:
    shared = len(runs[0].shared)
    owners = b"".join(index.to_bytes(4, sys.byteorder) * len(run.columns[0]) for index, run in enumerate(runs))
    indices = pa.Array.from_buffers(pa.int32(), len(owners) // 4, [None, pa.py_buffer(owners)])
    arrays = [
        pa.array([run.shared[place] for run in runs], field.type).take(indices)
        if place < shared
        else pa.array(list(chain.from_iterable(run.columns[place - shared] for run in runs)), field.type)
        for place, field in enumerate(schema)
    ]
    return pa.RecordBatch.from_arrays(arrays, schema=schema)


def _row_after_row(columns: Sequence[Sequence[Any]]) -> list[Any]:
    values: list[Any] = [None] * (len(columns) * len(columns[0]))
    for place, column in enumerate(columns):
        values[place :: len(columns)] = column
    return values


def make_chunk(family: str, entries: Sequence[Values], schemas: Mapping[str, pa.Schema]) -> Chunk:
    try:
        tables = make_records(family, entries).by_table()
    except NotationError as error:
        raise NotationError(error.message, str(entries[0][0]), error.position) from None
    batches = {name: to_batch(runs, schemas[name]) for name, runs in tables.items() if name in schemas}
    flat = [(name, run.shared, _row_after_row(run.columns)) for name, runs in tables.items() for run in runs]
    # Several times faster than pickle on long lists of plain values; version 2 skips looking for repeats.
    return Chunk(family, marshal.dumps(flat, 2), batches)
