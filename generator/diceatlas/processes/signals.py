"""The signals that ask a command to stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_TERMINATIONS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def terminations_as_interrupts() -> Iterator[None]:
    """A context in which being terminated, or losing the terminal, acts as Ctrl-C. What nohup ignores stays so."""
    heard = [stop for stop in _TERMINATIONS if _in_main_thread() and signal.getsignal(stop) != signal.SIG_IGN]
    handlers = [signal.signal(stop, signal.default_int_handler) for stop in heard]
    try:
        yield
    finally:
        for stop, handler in zip(heard, handlers, strict=True):
            signal.signal(stop, handler)


@contextmanager
def signals_held() -> Iterator[None]:
    """A context in which a request to stop waits until the end. Processes started inside it never see Ctrl-C."""
    if not hasattr(signal, "pthread_sigmask") or not _in_main_thread():
        yield
        return
    stops = (signal.SIGINT, *_TERMINATIONS)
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


def leave_stopping_to_the_parent() -> None:
    """Makes a worker ignore the terminal's signals, which reach it along with its parent."""
    for stop in (signal.SIGINT, *_TERMINATIONS):
        signal.signal(stop, signal.SIG_DFL if stop == signal.SIGTERM else signal.SIG_IGN)
