"""Progress on stderr: a bar on a terminal, plain lines elsewhere."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click


@contextmanager
def shown_progress(verb: str) -> Iterator[Callable[[str, int, int], None]]:
    if not sys.stderr.isatty():
        last: tuple[str, int] | None = None

        def print_line(stage: str, done: int, total: int) -> None:
            nonlocal last
            share = min(100 * done // max(total, 1), 100)
            if (stage, share // 10) != last:
                click.echo(f"{verb} {share:3}%  {stage}", err=True)
            last = stage, share // 10

        yield print_line
        return

    from rich import progress
    from rich.console import Console

    columns = (progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn())
    # Refreshed by hand: a drawing thread could hold a lock at the moment a worker is forked.
    bar = progress.Progress(
        verb, *columns, "{task.description}", console=Console(stderr=True), transient=True, auto_refresh=False
    )
    with bar:
        task = bar.add_task("", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=min(done, total - 1), total=total, refresh=True
        )
