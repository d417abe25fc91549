"""Options that several commands share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

FOLDER = click.Path(path_type=Path)


def given_once(
    *names: str, default: str | None = None, mend: str = "Keep one, or run the command for each.", **details: Any
) -> Callable[[F], F]:
    """An option that is refused if it is given twice. Click would keep only the last, in silence."""

    def only(_: click.Context, option: click.Parameter, values: tuple[object, ...]) -> object:
        if len(set(values)) > 1:
            raise click.UsageError(f"{option.opts[0]} is given more than once, and takes one value. {mend}")
        return values[0] if values else None

    return click.option(*names, multiple=True, callback=only, default=[default] if default else [], **details)


jobs = click.option(
    "--jobs",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Worker processes.  [default: the cores available]",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print every row as JSON.")
as_csv = click.option("--csv", "as_csv", is_flag=True, help="Print every row as CSV.")


def refuse_together(**wanted: bool) -> None:
    """Refuses more than one of these options."""
    if len(flags := [f"--{name}" for name, is_wanted in wanted.items() if is_wanted]) > 1:
        raise click.UsageError(f"Choose {' or '.join(flags)}, not both.")


def print_notes(notes: Iterable[str]) -> None:
    """Prints notes to stderr, for a format that has no room for them."""
    for note in notes:
        click.echo(f"Note: {note}", err=True)


def out_file(words: str) -> Callable[[F], F]:
    return given_once("--out", type=click.Path(path_type=Path), metavar="FILE", help=words)


def refuse(reason: str, **given: object) -> None:
    """Refuses the first of these options that is given, since it would do nothing."""
    for name, value in given.items():
        if value is not None and value is not False:
            raise click.UsageError(f"--{name} {reason}")
