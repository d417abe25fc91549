"""Progress on stderr: a bar on a terminal, plain lines elsewhere."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.progress import Progress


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

    with _bar(verb, "{task.description}", has_time_left=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=min(done, total - 1), total=total, refresh=True
        )


@contextmanager
def shown_time_left(verb: str) -> Iterator[Callable[[int, int], None]]:
    """A bar with the time left, from the first report until the last. Off a terminal, nothing is shown."""
    with ExitStack() as stack:
        bar = None

        def show(done: int, total: int) -> None:
            nonlocal bar
            if done == total:
                stack.close()
                return
            if not bar:
                bar = stack.enter_context(_bar(verb, "left", has_time_left=True))
                bar.add_task("", total=total)
            bar.update(bar.task_ids[0], completed=done, refresh=True)

        yield show if sys.stderr.isatty() else lambda done, total: None


def _bar(verb: str, ending: str, *, has_time_left: bool) -> "Progress":
    from rich import progress
    from rich.console import Console

    time = progress.TimeRemainingColumn() if has_time_left else progress.TimeElapsedColumn()
    columns = (verb, progress.BarColumn(), progress.TaskProgressColumn(), time, ending)
    # Refreshed by hand: a drawing thread could hold a lock at the moment a worker is forked.
    return progress.Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False)
