"""Runs tasks in a process pool, in order, and leaves no process behind however the run ends."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path
from typing import Any, TypeVar

from diceatlas.dataset.errors import FailedError

T = TypeVar("T")

_MOST_ON_WINDOWS = 61


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def signals_held() -> Iterator[None]:
    """Ctrl-C and termination wait until the block is over. Processes started inside it never see Ctrl-C."""
    if not hasattr(signal, "pthread_sigmask") or threading.current_thread() is not threading.main_thread():
        yield
        return
    stops = (signal.SIGINT, signal.SIGTERM)
    arrived: list[int] = []
    # The mask is what children inherit; the handlers catch a signal that another thread takes.
    handlers = [signal.signal(stop, lambda number, _: arrived.append(number)) for stop in stops]
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for stop, handler in zip(stops, handlers, strict=True):
            signal.signal(stop, handler)
        if arrived:
            signal.raise_signal(arrived[0])


def _start_worker() -> None:
    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform != "win32":
        # The reader of the results is the bottleneck, so it should win any contest for a core.
        os.nice(5)
    threading.Thread(target=exit_with_parent, daemon=True).start()


def _run_to_file(task: Callable[[], object], path: Path) -> Path:
    # Through a file, not the pool's pipe: a worker killed halfway through a long message hangs the pool.
    with path.open("wb") as file:
        pickle.dump(task(), file, pickle.HIGHEST_PROTOCOL)
    return path


def _collect(path: Path) -> Any:
    result = pickle.loads(path.read_bytes())
    path.unlink()
    return result


@contextmanager
def results_in_order(tasks: Iterable[Callable[[], T]], jobs: int, scratch: Path) -> Iterator[Iterator[T]]:
    """Only a few tasks run ahead of the reader, so memory stays flat. `scratch` is a private folder."""
    if jobs == 1:
        yield (task() for task in tasks)
        return
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(min(jobs, _MOST_ON_WINDOWS) if os.name == "nt" else jobs, initializer=_start_worker)
    numbered = zip(tasks, count(), strict=False)
    pending: deque[Future[Path]] = deque()

    def submit(how_many: int) -> None:
        for task, number in islice(numbered, how_many):
            with signals_held():
                pending.append(pool.submit(_run_to_file, task, scratch / f"result-{number}"))

    def results() -> Iterator[T]:
        while pending:
            path = pending.popleft().result()
            submit(1)
            yield _collect(path)

    try:
        submit(3 * jobs)
        yield results()
    except BrokenProcessPool:
        raise FailedError("A worker process died, perhaps for lack of memory. Try again with fewer --jobs.") from None
    finally:
        with signals_held():
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            pool.shutdown(cancel_futures=True)
