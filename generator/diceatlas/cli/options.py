"""Options that several commands share."""

from pathlib import Path

import click

FOLDER = click.Path(path_type=Path)

jobs = click.option(
    "--jobs",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Worker processes.  [default: the cores available]",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print every row as JSON.")
as_csv = click.option("--csv", "as_csv", is_flag=True, help="Print every row as CSV.")


def refuse_both_formats(wants_json: bool, wants_csv: bool) -> None:
    if wants_json and wants_csv:
        raise click.UsageError("Choose --json or --csv, not both.")
