"""The cache of a rule's counts, which one state or setting shares with the next."""

from collections.abc import Callable, Hashable, Iterator, Sized
from contextlib import contextmanager
from math import inf
from typing import Any, Protocol, TypeVar

from diceatlas.engine.truncation import UndecidedError


class _Counts(Protocol):
    """Anything that can be cached: its size is that of its counts."""

    @property
    def counts(self) -> Sized: ...


K = TypeVar("K", bound=Hashable)
C = TypeVar("C", bound=_Counts)
_MOST_ENTRIES = 200_000


class Cache:
    """Caches the distribution of each sub-expression.

    `shortfall` is how much further exploding dice must be followed to decide every comparison met so far: 0 if nothing
    was left out, and inf if no depth would do. Each cached count keeps its own, so using it again reports it again.
    """

    def __init__(self) -> None:
        self.shortfall = 0.0
        self._tables: dict[Hashable, dict[Any, Any]] = {}
        self._entries = 0

    def record_truncation(self, undecided: UndecidedError | None = None) -> None:
        """Notes that some ways are being left out."""
        self.shortfall = max(self.shortfall, undecided.shortfall if undecided else inf)

    @contextmanager
    def ignoring_truncation(self) -> Iterator[None]:
        """A context for work that is no part of the answer."""
        before = self.shortfall
        try:
            yield
        finally:
            self.shortfall = before

    def memoize(self, count: Callable[[K], C], identity: Hashable = None) -> Callable[[K], C]:
        """The same function, with its counts kept. Functions that are given one `identity` share theirs."""
        table: dict[K, tuple[C, float]] = self._tables.setdefault(identity or object(), {})

        def cached(key: K) -> C:
            if (found := table.get(key)) is None:
                before, self.shortfall = self.shortfall, 0
                try:
                    found = table[key] = count(key), self.shortfall
                finally:
                    self.shortfall = max(self.shortfall, before)
                self._entries += len(found[0].counts) + 4
                if self._entries > _MOST_ENTRIES:
                    self._evict()
            elif found[1] > self.shortfall:
                self.shortfall = found[1]
            return found[0]

        return cached

    def _evict(self) -> None:
        """Drops all but the latest count of each function, so one that reads nothing is still counted only once."""
        for table in filter(None, self._tables.values()):
            latest = table.popitem()
            table.clear()
            table.update([latest])
        self._entries = 0
