"""diceatlas verify"""

from pathlib import Path

import click

from diceatlas.cli import options
from diceatlas.cli.progress import shown_progress
from diceatlas.errors import FailedError


@click.command()
@click.argument("folder", metavar="[DIR]", type=options.FOLDER, default="data")
@options.jobs
@click.option(
    "--full", "is_full", is_flag=True, help="Recount every row of the rules' own tables, however long it takes."
)
def verify(folder: Path, jobs: int | None, is_full: bool) -> None:
    """Check a built dataset, and recount it by other routes.

    A rule's own table is recounted only in part if it is large, unless --full is given.

    \b
    Example: diceatlas verify data
    """
    from diceatlas.dataset.verify import verify as check
    from diceatlas.processes.batch import available_cores

    with shown_progress("Verifying") as progress:
        report = check(folder, jobs or available_cores(), progress, is_full=is_full)
    for line in (*report.remarks(), *report.faults):
        click.echo(line)
    if report.faults:
        count = len(report.faults)
        raise FailedError(f"{count:,} {'fault' if count == 1 else 'faults'} in {folder}. Build or download it again.")
    shared = report.games - len(report.recounted)
    games = f" Games in game_odds recounted in full: {shared:,}." if shared else ""
    left = report.counted_again.total()
    rest = f" Combinations of rules' settings not recounted: {left:,}." if left else ""
    sound = f"{folder} is sound: its files match the manifest and each other."
    click.echo(f"{sound} Rolls recounted: {report.rolls:,}.{games}{rest}")
