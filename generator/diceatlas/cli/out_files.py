"""The file that --out names, which is written whole or not at all."""

import os
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click

from diceatlas.cli import options
from diceatlas.dataset.layout import is_our_database
from diceatlas.errors import BadInputError, FailedError
from diceatlas.language.caution import Caution
from diceatlas.render.charts.files import Picture


def kind_of(path: Path, kinds: Sequence[str], asked: str | None) -> str:
    """Which of these formats a path's name asks for. Refuses, before any counting, a path that cannot take the file."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in kinds:
        raise BadInputError(f"--out needs a name that ends in one of .{', .'.join(kinds)}, and {path} does not.")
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


def write_picture(path: Path, picture: Picture, kind: str) -> None:
    options.print_notes(
        filter(None, [*(note for note in picture.notes if isinstance(note, Caution)), picture.left_out])
    )
    click.echo(f"Wrote a chart to {path} ({write_whole(path, picture.content(kind)):,} bytes).")
