"""Many states of a repeat at once, as arithmetic progressions: this shows that they are too many without listing them.

If a pass takes each of 5, 6, 7, ... to the next by the same decisions, then the repeat reaches them all.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import ceil, floor, inf

from diceatlas.engine.truncation import Number, Symbolic, UndecidedError
from diceatlas.maths.markov import MOST_STATES, Exit, Pass, State

_MOST_STATES_TRIED = 200


@dataclass(frozen=True, slots=True)
class Progression(Symbolic):
    """The number `start + step * t`, for every t from 0 to `length`. A test must come out the same for them all."""

    start: int | Fraction
    step: int
    length: float

    def _holds(self, other: Number, test: Callable[[Fraction | float], bool]) -> bool:
        gap = self - other
        if not isinstance(gap, Symbolic):
            return test(gap)
        assert isinstance(gap, Progression)
        if test(gap.start) != test(gap.start + gap.step * gap.length):
            raise UndecidedError
        return test(gap.start)

    def __gt__(self, other: Number) -> bool:
        return self._holds(other, lambda gap: gap > 0)

    def __ge__(self, other: Number) -> bool:
        return self._holds(other, lambda gap: gap >= 0)

    def equals(self, other: Number) -> bool:
        gap = self - other
        if type(gap) is not Progression:
            return not gap
        meets_at, remainder = divmod(-gap.start, gap.step)
        if not remainder and 0 <= meets_at <= gap.length:
            raise UndecidedError
        return False

    def __bool__(self) -> bool:
        return not self.equals(0)

    def __add__(self, other: Number) -> Number:
        if type(other) is Progression:
            return _progression(self.start + other.start, self.step + other.step, self.length)
        if isinstance(other, Symbolic):
            raise UndecidedError
        return Progression(self.start + other, self.step, self.length)

    def __mul__(self, other: Number) -> Number:
        if not isinstance(other, int):
            raise UndecidedError
        return _progression(self.start * other, self.step * other, self.length)

    def __abs__(self) -> Number:
        return self if self >= 0 else -self

    def __floor__(self) -> "Progression":
        return Progression(floor(self.start), self.step, self.length)

    def __ceil__(self) -> "Progression":
        return Progression(ceil(self.start), self.step, self.length)


def _progression(start: int | Fraction, step: int, length: float) -> Number:
    return Progression(start, step, length) if step else start


@dataclass(frozen=True)
class Drift:
    """A way in which a repeat runs on: a `state`, and the `steps` that some passes add to it again and again."""

    state: State
    steps: tuple[int, ...]

    @classmethod
    def along(cls, path: Sequence[State], one_pass: Pass) -> "Drift | None":
        """The drift of a path's last passes, if they can be made again for more states than a chain may have."""
        # The very last may have turned off towards an exit.
        for run in (path[start:stop] for stop in (len(path), len(path) - 1) for start in reversed(range(stop - 1))):
            pairs = list(zip(run[0], run[-1], strict=True))
            if all(old == new or (isinstance(old, int) and isinstance(new, int)) for old, new in pairs):
                drift = cls(run[0], tuple(0 if old == new else new - old for old, new in pairs))
                spread = (drift._spread(state, MOST_STATES) for state in run)
                if all(after in one_pass(before).counts for before, after in pairwise(spread)):
                    return drift
        return None

    def _spread(self, state: State, length: float) -> State:
        """A state with each of its numbers made a progression of this length."""
        pairs = zip(state, self.steps, strict=True)
        return tuple(_progression(value, step, length) if isinstance(value, int) else value for value, step in pairs)

    def _moved(self, state: State, times: int) -> State:
        return tuple(value + step * times if step else value for value, step in zip(state, self.steps, strict=True))

    def trap(self, one_pass: Pass) -> State | None:
        """The first of its states from which no exit can be reached."""

        def is_trapped(times: int) -> bool:
            return self.least_passes(one_pass, times, inf) > 0

        if not is_trapped(MOST_STATES):
            return None
        return self._moved(self.state, bisect_left(range(MOST_STATES), True, key=is_trapped))

    def least_passes(self, one_pass: Pass, first: int, length: float) -> float:
        """How many passes surely follow its `first` state, going by the next `length` of them; 0 if not known."""
        place = next(place for place, step in enumerate(self.steps) if step)
        waiting = [self._spread(self._moved(self.state, first), length)]
        # States that differ by whole steps are one family, and its earliest stands for all the later ones.
        earliest: dict[State, int] = {}
        longest_stride = 1
        for state in waiting:
            if type(state) is Exit or len(earliest) > _MOST_STATES_TRIED:
                return 0
            if any(getattr(value, "step", 0) != step for value, step in zip(state, self.steps, strict=True)):
                return 0
            times = state[place].start // self.steps[place]
            family = self._moved(state, -times)
            if times >= earliest.get(family, inf):
                longest_stride = max(longest_stride, times - earliest[family])
                continue
            if family in earliest:
                return 0
            earliest[family] = times
            counts, total = one_pass(state)
            if sum(counts.values()) < total:
                return 0
            waiting += counts
        return length / longest_stride
