"""Lets other visitors in between the rows of a long page, which Datasette draws in the event loop."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from time import perf_counter
from typing import Any, TypeVar

T = TypeVar("T")

_SECONDS_AT_A_STRETCH = 0.003


class Pace:
    """Gives the event loop a turn every few milliseconds."""

    def __init__(self) -> None:
        self._since = 0.0

    def now_or_soon(self, value: T) -> T | Awaitable[T]:
        return value if perf_counter() - self._since < _SECONDS_AT_A_STRETCH else self._soon(value)

    async def _soon(self, value: T) -> T:
        await asyncio.sleep(0)
        self._since = perf_counter()
        return value


class PacedRows(list[Any]):
    """Rows that give the event loop a turn as Jinja goes through them."""

    async def __aiter__(self) -> AsyncIterator[Any]:
        pace = Pace()
        for row in self:
            if isinstance(paced := pace.now_or_soon(row), Awaitable):
                await paced
            yield row
