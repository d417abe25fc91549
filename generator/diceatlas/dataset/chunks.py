"""Cuts a grid into chunks of work. The cuts depend on the grid alone, so the files do not depend on --jobs."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import pyarrow as pa

from diceatlas.dataset.families import FAMILIES, Values
from diceatlas.dataset.grid import Grid
from diceatlas.dataset.records import Row, Run, make_records

# In rows, where a count's length and a roll's own overhead count as further rows.
_CHUNK_WEIGHT = 25_000
_ROLL_WEIGHT = 40
_BITS_PER_ROW = 1000


class Batch(NamedTuple):
    """Finished rows of one table. For each run of them, `runs` has the leading values it shares, and its length."""

    arrow: pa.RecordBatch
    runs: list[tuple[Row, int]]

    def for_binding(self) -> Iterator[tuple[Row, list[Any]]]:
        """Each run's shared values, and its other values row after row."""
        columns = self.arrow.columns[len(self.runs[0][0]) :]
        values: list[Any] = [None] * (len(columns) * len(self.arrow))
        for place, column in enumerate(columns):
            values[place :: len(columns)] = column.to_pylist()
        start = 0
        for shared, rows in self.runs:
            yield shared, values[start : (start := start + rows * len(columns))]


class Chunk(NamedTuple):
    """Arrow crosses between processes as plain bytes, where lists would be pickled value by value."""

    family: str
    batches: dict[str, Batch]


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


def make_chunk(family: str, entries: Sequence[Values], schemas: Mapping[str, pa.Schema]) -> Chunk:
    tables = make_records(family, entries).by_table()
    batches = {
        name: Batch(to_batch(runs, schemas[name]), [(run.shared, len(run.columns[0])) for run in runs])
        for name, runs in tables.items()
    }
    return Chunk(family, batches)
