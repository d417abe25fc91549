"""The batch job: checks a grid and a folder, has the dataset written, and swaps it in."""

import sqlite3
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from diceatlas.catalogue.relations import Relation
from diceatlas.dataset import layout
from diceatlas.dataset.grid.blocks import Grid
from diceatlas.dataset.grid.estimate import DEFAULT_MAX_ROWS, TableEstimate, estimate
from diceatlas.dataset.grid.file import read_grid
from diceatlas.dataset.manifest import Manifest, read_manifest
from diceatlas.dataset.read.stamps import describe_mixed_builds, read_stamps
from diceatlas.dataset.write.build_id import build_id_of
from diceatlas.dataset.write.folder import check_folder, staging_in, swap_in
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
    build_id = build_id_of(grid)
    # SQLAlchemy and pyarrow are both slow to load, so a worker loads one while this process loads the other.
    with results_in_order([partial(_schema, list(grid.catalogue.relations.values()), build_id)], jobs) as schemas:
        expected_rows = sum(size.rows for size in preflight(grid, folder, max_rows).values())
        from diceatlas.dataset.write.files import write_files

        (schema,) = schemas
    try:
        with staging_in(folder) as staging:
            manifest = write_files(
                grid, staging, build_id, schema, jobs, lambda stage, done: progress(stage, done, expected_rows)
            )
            swap_in(staging, folder, grid.catalogue.exported)
    except (OSError, sqlite3.Error, MemoryError) as error:
        raise FailedError(
            f"Could not write the dataset in {folder}: {str(error) or 'out of memory'}. Any previous dataset is "
            "untouched. Check that the disk has room and that you may write there."
        ) from None
    return manifest


def _schema(relations: Sequence[Relation], build_id: str) -> list[str]:
    from diceatlas.dataset.schema.ddl import schema_statements

    return schema_statements(relations, build_id)
