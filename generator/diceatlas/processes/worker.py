"""A process that runs tasks one after another, and never outlives its parent.

A task is a picklable callable. If it returns an iterator, each item comes back as a part, and the pipe holds the task
back while nobody reads. A task sent with `Limits` runs in a fork of the worker, so it can be killed, and gives back all
its memory, while the worker keeps what it has opened and loaded.
"""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum, auto
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple

from diceatlas.processes.signals import leave_stopping_to_the_parent, signals_held

Task = Callable[[], Any]
CAN_FORK = hasattr(os, "fork")


class Limits(NamedTuple):
    """A task's limits: processor time, and memory beyond what the worker holds already."""

    seconds: float
    megabytes: int


class WorkerDiedError(Exception):
    """A worker's process has ended."""


class OutOfTimeError(Exception):
    """A task has passed its limit on time."""


class MessageKind(Enum):
    """What a worker's message holds: one part of a result, the last of it, or an error."""

    PART = auto()
    DONE = auto()
    FAILED = auto()


class Message(NamedTuple):
    """One message from a worker."""

    kind: MessageKind
    value: Any


class Worker:
    """The parent's handle on one worker process."""

    def __init__(self, niceness: int, *, fresh: bool = False) -> None:
        """Starts it. A `fresh` one shares nothing with this process, which may then have threads and no main."""
        self.connection, far_end = multiprocessing.Pipe()
        self._process: Any
        with signals_held():
            if fresh and CAN_FORK:
                code = f"import sys; sys.path[:] = {sys.path!a}; import {__name__} as worker; "
                code += f"worker.serve(worker.Connection({far_end.fileno()}), {niceness}, {os.getpid()})"
                self._process = subprocess.Popen(
                    [sys.executable, "-c", code],
                    pass_fds=[far_end.fileno()],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                )
            else:
                self._process = multiprocessing.Process(target=serve, args=(far_end, niceness), daemon=True)
                self._process.start()
        far_end.close()

    def send(self, task: Task, limits: Limits | None = None) -> None:
        # A dead worker shows at the next receive.
        with suppress(OSError):
            self.connection.send((pickle.dumps(task), limits))

    def stop_task(self) -> None:
        """End the running task, which must have limits. Its last message is still to be received."""
        if not CAN_FORK:
            self._process.kill()
        with suppress(OSError):
            self.connection.send(None)

    def receive(self) -> Message:
        try:
            message: Message = self.connection.recv()
        except (EOFError, OSError):
            raise WorkerDiedError from None
        return message

    def result(self) -> Any:
        kind, value = self.receive()
        if kind is MessageKind.FAILED:
            raise value
        return value

    def is_alive(self) -> bool:
        return self._process.poll() is None if isinstance(self._process, subprocess.Popen) else self._process.is_alive()

    def kill(self) -> None:
        self._process.kill()
        (self._process.wait if isinstance(self._process, subprocess.Popen) else self._process.join)()
        self.connection.close()


def serve(connection: Connection, niceness: int, parent: int | None = None) -> None:
    """A worker's main loop."""
    leave_stopping_to_the_parent()
    if sys.platform != "win32":
        os.nice(niceness)
    if parent is None:
        # A forked worker holds copies of its elders' pipes, so theirs never close.
        _exit_when(multiprocessing.parent_process().join)  # type: ignore[union-attr]
    with suppress(EOFError, OSError):
        while True:
            if not (order := connection.recv()):
                continue
            task, limits = order
            if limits and CAN_FORK:
                _run_in_a_fork(task, limits, connection)
            else:
                _run(task, connection)


def _exit_when(waiting: Callable[[], object]) -> None:
    def watch() -> None:
        waiting()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _run(task: bytes, connection: Connection) -> None:
    try:
        result = pickle.loads(task)()
        if isinstance(result, Iterator):
            for part in result:
                connection.send(Message(MessageKind.PART, part))
            result = None
        connection.send(Message(MessageKind.DONE, result))
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        connection.send(Message(MessageKind.FAILED, error))


def _run_in_a_fork(task: bytes, limits: Limits, connection: Connection) -> None:
    """Runs a task in a child. Whole messages are passed on, so that a kill cannot garble the parent's pipe."""
    reader, writer = multiprocessing.Pipe(duplex=False)
    if not (child := os.fork()):
        try:
            connection.close()
            reader.close()
            _impose(limits)
            _run(task, writer)
            os._exit(0)
        finally:
            os._exit(1)
    writer.close()
    last = None
    try:
        with suppress(EOFError, OSError):
            while connection not in wait([reader, connection]):
                message = reader.recv()
                if message.kind is not MessageKind.PART:
                    last = message
                    break
                connection.send(message)
    finally:
        os.kill(child, signal.SIGKILL)
        reader.close()
        ending = -os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    # GMP and FLINT abort when they cannot allocate.
    cause = {signal.SIGPROF.value: OutOfTimeError, signal.SIGABRT.value: MemoryError}.get(ending, WorkerDiedError)
    connection.send(last or Message(MessageKind.FAILED, cause()))


def _impose(limits: Limits) -> None:
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError, ValueError), open("/proc/self/statm") as sizes:  # noqa: PTH123
        most = int(sizes.read().split()[0]) * resource.getpagesize() + limits.megabytes * 10**6
        resource.setrlimit(resource.RLIMIT_AS, (most, most))
    # Unhandled, this signal ends the process even inside a call that Python cannot interrupt.
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    allow_seconds(limits.seconds)


def allow_seconds(seconds: float) -> None:
    """Sets the processor time that a task with limits has from now."""
    if CAN_FORK:
        signal.setitimer(signal.ITIMER_PROF, seconds)
