"""The output folder: one build at a time, beside the old dataset, swapped in only when complete."""

import os
import re
import secrets
import shutil
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from diceatlas.dataset import layout
from diceatlas.dataset.read.stamps import listed_tables, read_stamps
from diceatlas.errors import BadInputError, FailedError
from diceatlas.processes.signals import signals_held

_STAGING = re.compile(r"\.diceatlas-build-[0-9a-f]{16}")
_HELD_LOCKS: set[int] = set()


def _drop_inherited_locks() -> None:
    """Closes the locks in a forked worker, which must not keep the folder locked after the build is killed."""
    while _HELD_LOCKS:
        os.close(_HELD_LOCKS.pop())


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_drop_inherited_locks)


def _nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())


def _leftovers(folder: Path) -> list[Path]:
    return [path for path in folder.glob(".*") if _STAGING.fullmatch(path.name)]


def check_folder(folder: Path, tables: Iterable[str], needed_bytes: float) -> None:
    """Refuse, before any work, a folder that cannot take the dataset or whose files it would destroy."""
    for path in (_nearest_existing(folder), folder / layout.PARQUET_FOLDER):
        if path.exists() and not path.is_dir():
            raise BadInputError(f"{path} is a file, and a folder is needed there. Choose another --out.")
    stamps = read_stamps(folder, tables)
    listed = layout.data_files(listed_tables(folder)) if stamps.get(layout.MANIFEST) else []
    has_database = layout.is_our_database(folder / layout.DATABASE)
    for name, stamp in stamps.items():
        path = folder / name
        if not path.exists():
            continue
        # A file with no mark is a damaged one of ours if the rest of the set vouches for it.
        vouched = has_database and _is_damaged_manifest(path) if name == layout.MANIFEST else name in listed
        if path.is_dir() or not (stamp or vouched or (name == layout.DATABASE and has_database)):
            raise BadInputError(f"{path} was not made by diceatlas. Move it away, or choose another --out.")
    free = shutil.disk_usage(_nearest_existing(folder)).free
    with suppress(OSError):
        free += sum(file.stat().st_size for staging in _leftovers(folder) for file in staging.rglob("*"))
    if needed_bytes > free:
        raise BadInputError(
            f"This grid needs about {needed_bytes / 1e6:,.0f} MB of disk, and {folder} has {free / 1e6:,.0f} MB free. "
            "Make room, choose another --out, or narrow the grid."
        )


def _is_damaged_manifest(path: Path) -> bool:
    """Whether a file may be a damaged manifest of ours. Someone else's data package would name itself."""
    text = path.read_bytes() if path.is_file() else b""
    return b'"name"' not in text or layout.PACKAGE_NAME.encode() in text


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """A context that locks the folder. The lock ends with the process, however that ends, and leaves no file."""
    with ExitStack() as stack:
        try:
            if sys.platform == "win32":
                stack.callback(os.close, os.open(folder / ".diceatlas-lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY))
            else:
                import fcntl

                descriptor = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                _HELD_LOCKS.add(descriptor)
                stack.callback(_HELD_LOCKS.discard, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, FileExistsError):
            raise FailedError(f"Another build is writing to {folder}. Wait for it, or choose another --out.") from None
        yield


@contextmanager
def staging_in(folder: Path) -> Iterator[Path]:
    """A context with an empty folder to build in, inside the output folder."""
    folder.mkdir(parents=True, exist_ok=True)
    with _locked(folder):
        for leftover in _leftovers(folder):
            shutil.rmtree(leftover, ignore_errors=True)
        staging = folder / f".diceatlas-build-{secrets.token_hex(8)}"
        try:
            staging.mkdir(mode=0o700)
            (staging / layout.PARQUET_FOLDER).mkdir()
            yield staging
        finally:
            with signals_held():
                shutil.rmtree(staging, ignore_errors=True)


def flush_to_disk(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def swap_in(staging: Path, folder: Path, tables: Collection[str]) -> None:
    """Moves a finished build into place. The files of tables that only the previous dataset had are removed."""
    dropped = read_stamps(folder, (table for table in listed_tables(folder) if table not in tables))
    outdated = [name for name, stamp in dropped.items() if stamp and name not in (layout.MANIFEST, layout.DATABASE)]
    (folder / layout.PARQUET_FOLDER).mkdir(exist_ok=True)
    if (folder / layout.PARQUET_FOLDER).stat().st_dev != staging.stat().st_dev:
        raise OSError(f"{folder / layout.PARQUET_FOLDER} is on another disk")
    with signals_held():
        for number, name in enumerate((*layout.data_files(tables), layout.MANIFEST)):
            try:
                (staging / name).replace(folder / name)
            except OSError as error:
                state = "The folder now holds files from two builds" if number else "Nothing was replaced"
                raise FailedError(
                    f"Could not replace {folder / name}: {error.strerror}. {state}. "
                    "Close any program that has it open, and build again."
                ) from None
        for name in outdated:
            with suppress(OSError):
                (folder / name).unlink()
