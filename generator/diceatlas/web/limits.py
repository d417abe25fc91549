"""How much one visitor's request may take. docs/site.md repeats these."""

import shlex
from collections.abc import Mapping

from diceatlas.answers.answer import Answer, Query, answer
from diceatlas.budget import Budget
from diceatlas.language.errors import LINE_BREAK
from diceatlas.processes.worker import Limits
from diceatlas.user_text import printable

# Work is first tried in the server itself. What passes this is done again in a worker.
LIGHT = Budget(seconds=0.04, megabytes=20)
PAGE_LIMITS = Limits(seconds=20, megabytes=300)
SQL_MEGABYTES = 200
# Sorting the outcomes view takes a sorter of some 5 MB for each table in it.
SQLITE_HEAP_BYTES = 120 * 10**6
ROLL_BUDGET = Budget(seconds=3, megabytes=120)
TABLE_BUDGET = Budget(seconds=10, megabytes=200)
SQL_BUDGET = Budget(seconds=1, megabytes=60)


class TooHeavyError(Exception):
    """Work has passed what the server does itself, and must go to a worker. No page catches this."""


def counted(query: Query) -> Answer:
    return answer(query, ROLL_BUDGET)


def local_command(text: str, settings: Mapping[str, str] | None = None, command: str = "odds") -> str:
    """The command that answers a text on the visitor's own machine."""
    lines = "\n".join(map(printable, LINE_BREAK.split(text))).strip()
    chosen = (word for name, value in (settings or {}).items() for word in ("--set", printable(f"{name}={value}")))
    return shlex.join(["diceatlas", command, lines, *chosen])
