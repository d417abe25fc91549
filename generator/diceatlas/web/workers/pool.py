"""The one way to heavy work: a few worker processes, each lane with a short queue, so that the server stays free.

A job runs in a fork with limits on time and memory, and is killed as soon as its caller is cancelled.
"""

import asyncio
import sqlite3
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import replace
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from diceatlas.budget import BudgetSpentError, check, metered
from diceatlas.catalogue.contents import Catalogue
from diceatlas.errors import FailedError
from diceatlas.processes.worker import Kind, Limits, Message, Worker, WorkerDiedError
from diceatlas.web.data.atlas import Atlas
from diceatlas.web.limits import LIGHT, NotLightError
from diceatlas.web.replies import PageError
from diceatlas.web.workers import pinning, worker

T = TypeVar("T")

MOST_WAITING = 16
SECONDS_FOR_A_TURN = 20
_NICENESS = 10
_HEAVY_JOBS_REMEMBERED = 1000
_STEPS_BETWEEN_CHECKS = 5000


class Lane(Enum):
    """Each has its own workers, so that slow downloads hold up no page, and heavy pages no small query."""

    QUICK = "quick", 1
    HEAVY = "heavy", 2
    EXPORT = "export", 2

    @property
    def workers(self) -> int:
        return self.value[1]


class BusyError(PageError):
    def __init__(self) -> None:
        super().__init__("The site is busy with other heavy work. Try again in a few seconds.", 429)


class _Seat:
    """A worker, and whatever is still to be heard from it."""

    def __init__(self, path: Path, atlas: Atlas) -> None:
        self._path, self._atlas = path, atlas
        self.thread = ThreadPoolExecutor(1, "diceatlas-gate")
        self.hire()

    def hire(self) -> None:
        self.worker = Worker(_NICENESS, fresh=True)
        self.worker.send(partial(pinning.pin, self._path, self._atlas.holdings.build_id))
        self.is_furnished = self.is_running = False

    def start(self, job: Callable[[Atlas], object], limits: Limits) -> None:
        if not self.worker.is_alive():
            self.worker.kill()
            self.hire()
            try:
                self.worker.result()
            except FailedError:
                self.worker.kill()
                raise PageError("The site must be restarted before it can do heavy work again.", 503) from None
        if not self.is_furnished:
            # The worker reads the catalogue for itself: sent whole, it could fill the pipe and hold up the server.
            holdings = replace(self._atlas.holdings, catalogue=Catalogue(()))
            self.worker.send(partial(worker.furnish, holdings, self._atlas.addresses))
            self.worker.result()
            self.is_furnished = True
        self.worker.send(partial(worker.run, job), limits)
        self.is_running = True

    def receive(self) -> Message:
        self.is_running = False
        message = self.worker.receive()
        self.is_running = message.kind is Kind.PART
        return message

    def settle(self) -> None:
        if self.is_running:
            self.worker.stop_task()
        with suppress(WorkerDiedError):
            while self.is_running:
                self.receive()


class _Queue:
    def __init__(self, seats: list[_Seat]) -> None:
        self.free = list(seats)
        self._waiting: deque[asyncio.Future[_Seat]] = deque()

    async def take(self) -> _Seat:
        if self.free:
            return self.free.pop()
        if len(self._waiting) >= MOST_WAITING:
            raise BusyError
        turn: asyncio.Future[_Seat] = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        try:
            await asyncio.wait([turn], timeout=SECONDS_FOR_A_TURN)
        except asyncio.CancelledError:
            if turn.done():
                self.give_back(turn.result())
            raise
        finally:
            with suppress(ValueError):
                self._waiting.remove(turn)
        if not turn.done():
            raise BusyError
        return turn.result()

    def give_back(self, seat: _Seat) -> None:
        if self._waiting:
            self._waiting.popleft().set_result(seat)
        else:
            self.free.append(seat)


def _is_spent() -> bool:
    try:
        check()
    except (NotLightError, BudgetSpentError):
        return True
    return False


class Gate:
    def __init__(self, path: Path, atlas: Atlas) -> None:
        """Every worker opens the database now, since a rebuild may later put another under its name."""
        self._atlas = atlas
        self._queues = {lane: _Queue([_Seat(path, atlas) for _ in range(lane.workers)]) for lane in Lane}
        self._known_heavy: dict[int, None] = {}
        try:
            for queue in self._queues.values():
                for seat in queue.free:
                    seat.worker.result()
        except WorkerDiedError:
            raise FailedError("The site could not start its worker processes. Check that there is memory.") from None
        atlas.connection.set_progress_handler(_is_spent, _STEPS_BETWEEN_CHECKS)

    def try_here(self, job: Callable[[Atlas], T], name: Hashable) -> T:
        """Do a job in the server itself, or raise NotLightError. Only for jobs whose every step is short or metered."""
        if hash(name) in self._known_heavy:
            raise NotLightError
        try:
            with metered(LIGHT, NotLightError):
                return job(self._atlas)
        except sqlite3.OperationalError as error:
            if error.args != ("interrupted",):
                raise
        except NotLightError:
            pass
        # A crowd that asks for one heavy thing should not cost the server a try each. It is forgotten in a moment,
        # since a light job can be slow once, while caches fill.
        if len(self._known_heavy) < _HEAVY_JOBS_REMEMBERED:
            self._known_heavy[hash(name)] = None
            asyncio.get_running_loop().call_later(1, self._known_heavy.pop, hash(name), None)
        raise NotLightError

    @asynccontextmanager
    async def place(self, lane: Lane) -> AsyncIterator[_Seat]:
        seat = await self._queues[lane].take()
        try:
            yield seat
        finally:
            self._queues[lane].give_back(seat)

    async def run(self, lane: Lane, job: Callable[[Atlas], T], limits: Limits) -> T:
        async with aclosing(self._messages(lane, job, limits)) as messages:
            result: T = (await anext(messages)).value
        return result

    async def stream(self, lane: Lane, job: Callable[[Atlas], Iterator[T]], limits: Limits) -> AsyncGenerator[T, None]:
        async with aclosing(self._messages(lane, job, limits)) as messages:
            async for message in messages:
                if message.kind is Kind.PART:
                    yield message.value

    async def _messages(self, lane: Lane, job: Callable[[Atlas], Any], limits: Limits) -> AsyncGenerator[Message, None]:
        async with self.place(lane) as seat:
            is_running = False
            try:
                await asyncio.wrap_future(seat.thread.submit(seat.start, job, limits))
                is_running = True
                while is_running:
                    message = await asyncio.wrap_future(seat.thread.submit(seat.receive))
                    is_running = message.kind is Kind.PART
                    if message.kind is Kind.FAILED:
                        raise message.value
                    yield message
            finally:
                if is_running:
                    seat.worker.stop_task()
                # The seat's one thread does things in order, so the next job starts only once this one has settled.
                seat.thread.submit(seat.settle)
