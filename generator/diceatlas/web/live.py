"""Counts rolls that are not stored, where they cannot stall the server.

Light rolls take a thread. A heavier one would hold the interpreter's lock, so it gets a process of its own.
"""

import asyncio
import os
import pickle
import shlex
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from typing import TypeVar

from diceatlas.notation.errors import NotationError, OverBudgetError, printable
from diceatlas.notation.limits import Budget
from diceatlas.notation.questions import Answer, Query, answer

T = TypeVar("T")

SITE_BUDGET = Budget(steps=1e9, memory_bytes=40e6)
MOST_HEAVY_JOBS = 2
_LIGHT_BUDGET = Budget(steps=4e7, memory_bytes=5e6)
_SECONDS_FOR_A_TURN = 3
_SECONDS_TO_FINISH = 15


class BusyError(NotationError):
    """Every place for a heavy roll is taken."""


def local_command(text: str) -> str:
    return f"diceatlas odds {shlex.quote(printable(text).strip())}"


class Live:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(2, "diceatlas")
        self._heavy_threads = ThreadPoolExecutor(MOST_HEAVY_JOBS, "diceatlas-heavy")
        # Switching between the views and pages of one roll asks for it again.
        self._in_a_process = lru_cache(maxsize=8)(_in_a_process)

    async def off_the_loop(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._threads.submit(work))

    async def answer(self, query: Query) -> Answer:
        with suppress(OverBudgetError):
            return await self.off_the_loop(lambda: answer(query, _LIGHT_BUDGET))
        await self.off_the_loop(lambda: query.work(SITE_BUDGET))
        job = self._heavy_threads.submit(self._in_a_process, query.text)
        result = asyncio.wrap_future(job)
        await asyncio.wait([result], timeout=_SECONDS_FOR_A_TURN)
        if job.cancel():
            raise BusyError("The site is busy with other heavy rolls. Try again in a moment.", query.text)
        return await result


def _in_a_process(text: str) -> Answer:
    command = [sys.executable, "-P", "-c", f"from {__name__} import _serve_one; _serve_one()"]
    try:
        done = subprocess.run(
            command, input=pickle.dumps(text), capture_output=True, timeout=_SECONDS_TO_FINISH, check=True
        )
    except (OSError, subprocess.SubprocessError):
        raise OverBudgetError("The site could not finish counting this roll.", text) from None
    result: Answer | NotationError = pickle.loads(done.stdout)
    if isinstance(result, NotationError):
        raise result
    return result


def _serve_one() -> None:
    if sys.platform != "win32":
        os.nice(10)
    result: Answer | NotationError
    try:
        result = answer(Query.read(pickle.load(sys.stdin.buffer)), SITE_BUDGET)
    except NotationError as error:
        result = error
    pickle.dump(result, sys.stdout.buffer)
