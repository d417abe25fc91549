"""Runs many tasks on several workers, with the results in order, and leaves no process behind."""

import os
import pickle
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import wait
from typing import Any, TypeVar

from diceatlas.errors import FailedError
from diceatlas.processes.signals import signals_held
from diceatlas.processes.worker import Message, MessageKind, Worker, WorkerDiedError

T = TypeVar("T")

_MOST_ON_WINDOWS = 61
# The reader of the results should win any contest for a core.
_NICENESS = 5
_QUEUED_PER_WORKER = 2
_AHEAD_PER_WORKER = 4
_BYTES_IN_A_PIPE = 8000 if sys.platform != "linux" else 60_000


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Batch:
    """Some tasks, and the workers that run them."""

    def __init__(self, tasks: Iterable[Callable[[], Any]], jobs: int, on_part: Callable[[Any], None]) -> None:
        self._tasks, self._jobs, self._on_part = iter(tasks), jobs, on_part
        self.queues: dict[Worker, deque[int]] = {}
        self._finished: dict[int, Message] = {}
        self._sent = self._yielded = 0
        self._held: Callable[[], Any] | None = None

    def send_more(self) -> None:
        """Hands out tasks. Only a few run ahead of the reader, so memory stays flat."""
        while self._sent - self._yielded < _AHEAD_PER_WORKER * self._jobs:
            idlest = min(self.queues, key=lambda worker: len(self.queues[worker]), default=None)
            can_grow = len(self.queues) < self._jobs
            if idlest and not can_grow and len(self.queues[idlest]) >= _QUEUED_PER_WORKER:
                return
            if (task := self._held or next(self._tasks, None)) is None:
                return
            # A task that filled the pipe would wait for a busy worker, which may itself be waiting to send.
            is_stuck = idlest and self.queues[idlest] and not can_grow and len(pickle.dumps(task)) > _BYTES_IN_A_PIPE
            self._held = task if is_stuck else None
            if is_stuck:
                return
            if not idlest or (can_grow and self.queues[idlest]):
                with signals_held():
                    idlest = Worker(_NICENESS)
                    self.queues[idlest] = deque()
            idlest.send(task)
            self.queues[idlest].append(self._sent)
            self._sent += 1

    def _collect(self, timeout: float | None) -> None:
        ready = wait([worker.connection for worker, queue in self.queues.items() if queue], timeout)
        for worker, queue in self.queues.items():
            if worker.connection not in ready:
                continue
            if (message := worker.receive()).kind is MessageKind.PART:
                self._on_part(message.value)
            else:
                self._finished[queue.popleft()] = message

    def results(self) -> Iterator[Any]:
        while self._yielded < self._sent:
            self._collect(0 if self._yielded in self._finished else None)
            message = self._finished.pop(self._yielded, None)
            self._yielded += message is not None
            self.send_more()
            if message:
                if message.kind is MessageKind.FAILED:
                    raise message.value
                yield message.value


@contextmanager
def results_in_order(
    tasks: Iterable[Callable[[], T]], jobs: int, on_part: Callable[[Any], None] = lambda part: None
) -> Iterator[Iterator[T]]:
    """A context that gives the tasks' results in order. The first tasks start at once.

    On several workers, a task may return an iterator. Each item goes to `on_part` as it comes, and the result is None.
    """
    if jobs == 1:
        yield (task() for task in tasks)
        return
    batch = _Batch(tasks, min(jobs, _MOST_ON_WINDOWS) if os.name == "nt" else jobs, on_part)
    try:
        batch.send_more()
        yield batch.results()
    except WorkerDiedError:
        raise FailedError("A worker process died, perhaps for lack of memory. Try again with fewer --jobs.") from None
    finally:
        with signals_held():
            for worker in batch.queues:
                worker.kill()
