"""Cuts a grid into chunks of work. The cuts depend on the grid alone, so the files do not depend on --jobs."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from diceatlas.catalogue.parameters import Values
from diceatlas.catalogue.records import RowBuffer, RowRun
from diceatlas.catalogue.relations import Relation
from diceatlas.catalogue.source import ListedSource, Source
from diceatlas.dataset.grid.blocks import Grid
from diceatlas.dataset.write.parquet import arrow_schema
from diceatlas.dataset.write.sqlite_chunks import write_database

# In rows, where a count's length and an entry's own overhead count as further rows.
_CHUNK_WEIGHT = 25_000
_ROLL_WEIGHT = 40
_ENTRY_WEIGHT = 8
_BITS_PER_ROW = 1000


class Chunk(NamedTuple):
    """The rows of one piece of work, twice: as a small SQLite database, and as Arrow batches for Parquet.

    They wait in a folder of their own. Through a pipe, each byte would be copied several times more, and a worker
    would stand idle until the main process had read it.
    """

    source: str
    tables: list[str]
    folder: Path

    @property
    def database(self) -> Path:
        return self.folder / "rows.db"

    def batch_file(self, relation: Relation) -> Path:
        return self.folder / f"{relation.name}.arrow"

    def read_batch(self, relation: Relation) -> pa.RecordBatch:
        return pa.ipc.read_record_batch(self.batch_file(relation).read_bytes(), arrow_schema(relation))


def _cut(grid: Grid, source: Source) -> Iterator[list[Values]]:
    entries: list[Values] = []
    weight = 0.0
    for values in grid.entries(source):
        entries.append(values)
        rows, bits, _ = source.measure(*values)
        weight += (_ROLL_WEIGHT if source.holds_rolls else _ENTRY_WEIGHT) + rows * (1 + bits / _BITS_PER_ROW)
        if weight >= _CHUNK_WEIGHT or len(entries) >= source.most_entries_a_chunk:
            yield entries
            entries, weight = [], 0
    if entries:
        yield entries


def chunk_tasks(grid: Grid, staging: Path) -> Iterator[Callable[[], Chunk]]:
    folders = (staging / f"chunk-{number}" for number in count())
    catalogue = grid.catalogue
    owned = {table.name for source in catalogue.sources for table in source.tables if not table.is_shared}
    common = {name: table for name, table in catalogue.tables.items() if name not in owned}
    # Listed sources go first: only they can still turn out to be invalid, as by dividing by zero.
    for source in sorted(catalogue.sources, key=lambda source: not isinstance(source, ListedSource)):
        tables = common | {table.name: table for table in source.tables}
        for entries in _cut(grid, source):
            yield partial(_counted, source.for_a_worker(entries), entries, tables, next(folders))
    texts = RowBuffer()
    for source in catalogue.sources:
        for row in source.texts() if isinstance(source, ListedSource) else ():
            texts.add_row("rules", row)
    yield partial(_as_chunk, "rules", texts, common, next(folders))


def _counted(source: Source, entries: Sequence[Values], tables: Mapping[str, Relation], folder: Path) -> Chunk:
    records = RowBuffer()
    source.count(entries, records)
    return _as_chunk(source.name, records, tables, folder)


def _as_chunk(source: str, records: RowBuffer, tables: Mapping[str, Relation], folder: Path) -> Chunk:
    runs = records.by_table()
    for name, (first, *_) in runs.items():
        if odd := {*first.shared, *first.columns} ^ set(tables[name].column_names):
            raise ValueError(f"The rows made for {name} do not match its declaration, in {', '.join(sorted(odd))}.")
    chunk = Chunk(source, list(runs), folder)
    folder.mkdir()
    write_database(chunk.database, {tables[name]: runs[name] for name in runs})
    for name in runs:
        if not tables[name].is_shared:
            chunk.batch_file(tables[name]).write_bytes(to_batch(runs[name], tables[name]).serialize())
    return chunk


def to_batch(runs: Sequence[RowRun], relation: Relation) -> pa.RecordBatch:
    schema = arrow_schema(relation)
    owners = b"".join(index.to_bytes(4, sys.byteorder) * run.length for index, run in enumerate(runs))
    indices = pa.Array.from_buffers(pa.int32(), len(owners) // 4, [None, pa.py_buffer(owners)])
    arrays = [
        pa.array([run.shared[field.name] for run in runs], field.type).take(indices)
        if field.name in runs[0].shared
        else pa.array(list(chain.from_iterable(run.columns[field.name] for run in runs)), field.type)
        for field in schema
    ]
    return pa.RecordBatch.from_arrays(arrays, schema=schema)
