"""The diceatlas command. Each command imports what it needs when it runs, so that `odds` starts at once."""

import io
import signal
import sys
import threading
from typing import Any

import click

from diceatlas.cli import build, game, odds, serve, verify
from diceatlas.dataset.errors import BadInputError, FailedError
from diceatlas.notation.errors import NotationError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        if threading.current_thread() is threading.main_thread():
            # Being terminated cleans up as Ctrl-C does.
            previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
            ctx.call_on_close(lambda: signal.signal(signal.SIGTERM, previous))
        try:
            return super().invoke(ctx)
        except (BadInputError, NotationError, FailedError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(1 if isinstance(error, FailedError) else 2)


@click.group(
    cls=_Commands,
    commands=[odds.odds, game.game, build.build, serve.serve, verify.verify],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="diceatlas")
def main() -> None:
    """Exact dice probabilities: answer one roll, or build, check and serve the whole atlas.

    Exit status: 0 done, 1 failed, 2 bad input.
    """
