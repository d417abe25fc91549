"""The batch job: workers count, this process copies their rows into SQLite, and a thread beside it writes Parquet."""

import shutil
import sqlite3
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from diceatlas.about import version
from diceatlas.dataset import layout
from diceatlas.dataset.grid.blocks import Grid
from diceatlas.dataset.grid.estimate import DEFAULT_MAX_ROWS, TableEstimate, estimate
from diceatlas.dataset.grid.file import read_grid
from diceatlas.dataset.manifest import Manifest, Resource, file_sha256, read_manifest
from diceatlas.dataset.read.stamps import describe_mixed_builds, read_stamps
from diceatlas.dataset.write.build_id import build_id_of
from diceatlas.dataset.write.chunks import chunk_tasks, to_batch
from diceatlas.dataset.write.folder import check_folder, flush_to_disk, staging_in, swap_in
from diceatlas.dataset.write.parquet import ParquetWriter
from diceatlas.dataset.write.sqlite import SqliteWriter
from diceatlas.errors import BadInputError, FailedError
from diceatlas.processes.batch import results_in_order

# Called with what is being worked on, the amount done and the whole amount.
Progress = Callable[[str, int, int], None]

_DISK_MARGIN = 1.1


def preflight(grid: Grid, folder: Path, max_rows: int = DEFAULT_MAX_ROWS) -> dict[str, TableEstimate]:
    """The grid's estimated tables. Refuses, before any work, a grid or a folder that will not do."""
    sizes = estimate(grid, max_rows)
    try:
        check_folder(folder, grid.catalogue.exported, _DISK_MARGIN * sum(size.bytes for size in sizes.values()))
    except OSError as error:
        raise BadInputError(f"{folder} cannot be used: {error.strerror}. Choose another --out.") from None
    return sizes


def grid_of(folder: Path) -> Grid | None:
    """The grid that the dataset in a folder was built from, if there is one."""
    try:
        return read_grid(read_manifest(folder).grid, str(folder / layout.MANIFEST))
    except (OSError, ValueError):
        return None


def is_up_to_date(grid: Grid, folder: Path) -> bool:
    stamps, files = read_stamps(folder, grid.catalogue.exported), layout.data_files(grid.catalogue.exported)
    if len(stamps) <= len(files) or not all(stamps.values()) or describe_mixed_builds(stamps):
        return False
    manifest = read_manifest(folder)
    sizes = {path: resource.bytes for path, resource in manifest.resources.items()}
    is_whole = all(layout.locate(folder, path).stat().st_size == sizes.get(path) for path in files)
    return is_whole and manifest.build_id == build_id_of(grid)


def build(
    grid: Grid,
    folder: Path,
    jobs: int,
    progress: Progress = lambda *_: None,
    max_rows: int = DEFAULT_MAX_ROWS,
) -> Manifest:
    expected_rows = sum(size.rows for size in preflight(grid, folder, max_rows).values())
    try:
        with staging_in(folder) as staging:
            manifest = _write(grid, staging, jobs, lambda stage, done: progress(stage, done, expected_rows))
            swap_in(staging, folder, grid.catalogue.exported)
    except (OSError, sqlite3.Error, MemoryError) as error:
        raise FailedError(
            f"Could not write the dataset in {folder}: {str(error) or 'out of memory'}. Any previous dataset is "
            "untouched. Check that the disk has room and that you may write there."
        ) from None
    return manifest


def _write(grid: Grid, staging: Path, jobs: int, progress: Callable[[str, int], None]) -> Manifest:
    catalogue, exported = grid.catalogue, grid.catalogue.exported
    with ExitStack() as stack:
        chunks = stack.enter_context(results_in_order(chunk_tasks(grid, staging), jobs))
        # SQLAlchemy is slow to load, so the workers are set going first.
        from diceatlas.dataset.schema.ddl import schema_statements

        build_id = build_id_of(grid)
        schema = schema_statements(catalogue, build_id)
        database = stack.enter_context(closing(SqliteWriter(staging / layout.DATABASE, schema)))
        parquet = {
            name: stack.enter_context(closing(ParquetWriter(staging / layout.parquet_file(name), relation, build_id)))
            for name, relation in exported.items()
        }
        beside = stack.enter_context(ThreadPoolExecutor(1))
        writing: deque[Future[None]] = deque()
        done, growing = 0, set[str]()
        for chunk in chunks:
            batches = {name: chunk.read_batch(exported[name]) for name in chunk.tables if not exported[name].is_shared}
            # A table that has stopped growing need not hold its last rows in memory.
            writing.extend(beside.submit(parquet[name].finish) for name in growing - set(batches))
            writing.extend(beside.submit(parquet[name].write, batch) for name, batch in batches.items())
            growing = set(batches)
            done += database.copy(chunk.database, chunk.tables)
            shutil.rmtree(chunk.folder)
            while len(writing) > 2:
                writing.popleft().result()
            progress(chunk.source, done)
        progress("finishing", done)
        # Their rows arrive out of key order, so their Parquet files are made from SQLite.
        for relation in (relation for relation in exported.values() if relation.is_shared):
            for run in database.read_runs(relation):
                parquet[relation.name].write(to_batch([run], relation))
        sealing = [beside.submit(_seal_parquet, staging, name, writer) for name, writer in parquet.items()]
        database.finish()
        flushing = beside.submit(flush_to_disk, staging / layout.DATABASE)
        digest = file_sha256(staging / layout.DATABASE)
        for future in (*writing, flushing):
            future.result()
        sealed = [future.result() for future in sealing]
    rows = sum(resource.rows for resource in sealed if resource.table in catalogue.tables)
    resources = [
        Resource(layout.DATABASE, (staging / layout.DATABASE).stat().st_size, digest, rows),
        *sealed,
    ]
    manifest = Manifest(layout.FORMAT_VERSION, build_id, grid.as_data(), {r.path: r for r in resources}, version())
    (staging / layout.MANIFEST).write_bytes(manifest.to_json(catalogue).encode())
    flush_to_disk(staging / layout.MANIFEST)
    return manifest


def _seal_parquet(staging: Path, table: str, writer: ParquetWriter) -> Resource:
    writer.finish()
    name = layout.parquet_file(table)
    flush_to_disk(path := staging / name)
    return Resource(name, path.stat().st_size, file_sha256(path), writer.rows, writer.content_hash.hexdigest())
