"""The worker pool: a few processes for heavy work, with short queues, so that the server stays free.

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
from diceatlas.processes.worker import Limits, Message, MessageKind, Worker, WorkerDiedError
from diceatlas.web.data.atlas import Atlas
from diceatlas.web.limits import LIGHT, TooHeavyError
from diceatlas.web.replies import PageError
from diceatlas.web.workers import pinning, worker

T = TypeVar("T")

MOST_WAITING = 16
SECONDS_FOR_A_TURN = 20
_NICENESS = 10
_HEAVY_JOBS_REMEMBERED = 1000
_STEPS_BETWEEN_CHECKS = 5000


class Queue(Enum):
    """A kind of work. Each has its own workers, so slow downloads hold up no page, and heavy pages no small query."""

    QUICK = "quick", 1
    HEAVY = "heavy", 2
    EXPORT = "export", 2

    @property
    def workers(self) -> int:
        return self.value[1]


class BusyError(PageError):
    """A queue is full, or the wait in it was too long."""

    def __init__(self) -> None:
        super().__init__("The site is busy with other heavy work. Try again in a few seconds.", 429)


class _Slot:
    """One place in the pool: a worker, and whatever is still to be heard from it."""

    def __init__(self, path: Path, atlas: Atlas) -> None:
        self._path, self._atlas = path, atlas
        self.thread = ThreadPoolExecutor(1, "diceatlas-worker")
        self.spawn()

    def spawn(self) -> None:
        self.worker = Worker(_NICENESS, fresh=True)
        self.worker.send(partial(pinning.pin, self._path, self._atlas.info.build_id))
        self.is_initialised = self.is_running = False

    def start(self, job: Callable[[Atlas], object], limits: Limits) -> None:
        if not self.worker.is_alive():
            self.worker.kill()
            self.spawn()
            try:
                self.worker.result()
            except FailedError:
                self.worker.kill()
                raise PageError("The site must be restarted before it can do heavy work again.", 503) from None
        if not self.is_initialised:
            # The worker reads the catalogue for itself: sent whole, it could fill the pipe and hold up the server.
            info = replace(self._atlas.info, catalogue=Catalogue(()))
            self.worker.send(partial(worker.initialise, info, self._atlas.addresses))
            self.worker.result()
            self.is_initialised = True
        self.worker.send(partial(worker.run, job), limits)
        self.is_running = True

    def receive(self) -> Message:
        self.is_running = False
        message = self.worker.receive()
        self.is_running = message.kind is MessageKind.PART
        return message

    def finish(self) -> None:
        """Stops any job that is running, and discards its messages."""
        if self.is_running:
            self.worker.stop_task()
        with suppress(WorkerDiedError):
            while self.is_running:
                self.receive()


class _Slots:
    """The free slots of one queue, and the requests that wait for one."""

    def __init__(self, slots: list[_Slot]) -> None:
        self.free = list(slots)
        self._waiting: deque[asyncio.Future[_Slot]] = deque()

    async def take(self) -> _Slot:
        if self.free:
            return self.free.pop()
        if len(self._waiting) >= MOST_WAITING:
            raise BusyError
        turn: asyncio.Future[_Slot] = asyncio.get_running_loop().create_future()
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

    def give_back(self, slot: _Slot) -> None:
        if self._waiting:
            self._waiting.popleft().set_result(slot)
        else:
            self.free.append(slot)


def _is_spent() -> bool:
    try:
        check()
    except (TooHeavyError, BudgetSpentError):
        return True
    return False


class WorkerPool:
    """Runs jobs: in the server if they are light, and otherwise in a worker."""

    def __init__(self, path: Path, atlas: Atlas) -> None:
        """Starts the workers. Each opens the database now, since a rebuild may later put another under its name."""
        self._atlas = atlas
        self._slots = {queue: _Slots([_Slot(path, atlas) for _ in range(queue.workers)]) for queue in Queue}
        self._known_heavy: dict[int, None] = {}
        try:
            for slots in self._slots.values():
                for slot in slots.free:
                    slot.worker.result()
        except WorkerDiedError:
            raise FailedError("The site could not start its worker processes. Check that there is memory.") from None
        atlas.connection.set_progress_handler(_is_spent, _STEPS_BETWEEN_CHECKS)

    def try_in_server(self, job: Callable[[Atlas], T], name: Hashable) -> T:
        """Does a job in the server, or raises TooHeavyError. Every step of the job must be short or metered."""
        if hash(name) in self._known_heavy:
            raise TooHeavyError
        try:
            with metered(LIGHT, TooHeavyError):
                return job(self._atlas)
        except sqlite3.OperationalError as error:
            if error.args != ("interrupted",):
                raise
        except TooHeavyError:
            pass
        # A crowd that asks for one heavy thing should not cost the server a try each. It is forgotten in a moment,
        # since a light job can be slow once, while caches fill.
        if len(self._known_heavy) < _HEAVY_JOBS_REMEMBERED:
            self._known_heavy[hash(name)] = None
            asyncio.get_running_loop().call_later(1, self._known_heavy.pop, hash(name), None)
        raise TooHeavyError

    @asynccontextmanager
    async def place(self, queue: Queue) -> AsyncIterator[_Slot]:
        """A context that holds one of a queue's slots."""
        slot = await self._slots[queue].take()
        try:
            yield slot
        finally:
            self._slots[queue].give_back(slot)

    async def run(self, queue: Queue, job: Callable[[Atlas], T], limits: Limits) -> T:
        async with aclosing(self._messages(queue, job, limits)) as messages:
            result: T = (await anext(messages)).value
        return result

    async def stream(
        self, queue: Queue, job: Callable[[Atlas], Iterator[T]], limits: Limits
    ) -> AsyncGenerator[T, None]:
        async with aclosing(self._messages(queue, job, limits)) as messages:
            async for message in messages:
                if message.kind is MessageKind.PART:
                    yield message.value

    async def _messages(
        self, queue: Queue, job: Callable[[Atlas], Any], limits: Limits
    ) -> AsyncGenerator[Message, None]:
        async with self.place(queue) as slot:
            is_running = False
            try:
                await asyncio.wrap_future(slot.thread.submit(slot.start, job, limits))
                is_running = True
                while is_running:
                    message = await asyncio.wrap_future(slot.thread.submit(slot.receive))
                    is_running = message.kind is MessageKind.PART
                    if message.kind is MessageKind.FAILED:
                        raise message.value
                    yield message
            finally:
                if is_running:
                    slot.worker.stop_task()
                # The slot's one thread does things in order, so the next job starts only once this one has finished.
                slot.thread.submit(slot.finish)
