"""What counting a rule remembers from one state or setting to the next, and what it has had to leave undecided."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from typing import Any, TypeVar

from diceatlas.engine.rules.beyond import UndecidedError

T = TypeVar("T", bound=tuple[Any, ...])

_MOST_ENTRIES = 200_000


class Memory:
    """`shortfall` is the most by which any bound has fallen short of settling something; see UndecidedError."""

    def __init__(self) -> None:
        self.shortfall = 0.0
        self._tables: list[dict[Any, Any]] = []
        self._entries = 0

    def give_up(self, undecided: UndecidedError | None = None) -> None:
        """Some ways are being left out."""
        self.shortfall = max(self.shortfall, undecided.shortfall if undecided else inf)

    @contextmanager
    def trying(self) -> Iterator[None]:
        """For work that is no part of the answer, so that what it leaves undecided does not matter."""
        before = self.shortfall
        try:
            yield
        finally:
            self.shortfall = before

    def remembering(self, count: Callable[[Any], T]) -> Callable[[Any], T]:
        """`count` gives a tuple that starts with its dictionary of ways."""
        table: dict[Any, tuple[T, float]] = {}
        self._tables.append(table)

        def recall(key: Any) -> T:
            if (found := table.get(key)) is None:
                before, self.shortfall = self.shortfall, 0
                try:
                    found = table[key] = count(key), self.shortfall
                finally:
                    self.shortfall = max(self.shortfall, before)
                self._entries += len(found[0][0]) + 4
                if self._entries > _MOST_ENTRIES:
                    self._forget()
            elif found[1] > self.shortfall:
                self.shortfall = found[1]
            return found[0]

        return recall

    def _forget(self) -> None:
        """Each part keeps its latest answer, so one that reads nothing is counted only once."""
        for table in filter(None, self._tables):
            latest = table.popitem()
            table.clear()
            table.update([latest])
        self._entries = 0
