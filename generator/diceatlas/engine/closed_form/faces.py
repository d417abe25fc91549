"""A die's faces as runs, so that a million of them can be split and sized without being listed."""

from collections import Counter
from dataclasses import dataclass
from math import gcd, log2
from typing import Self

from diceatlas.budget import expect
from diceatlas.language.normal_form import Condition, Pool
from diceatlas.maths.costs import Size
from diceatlas.maths.ranks import RankedFaces


@dataclass(frozen=True, slots=True)
class FaceRuns:
    """A die's faces as rising runs of consecutive scores, each run with the ways of any one score in it."""

    runs: tuple[tuple[range, int], ...]

    @classmethod
    def of(cls, pool: Pool) -> Self:
        """The faces of one die of the pool, after any reroll."""
        runs = [(range(face, face + 1), ways) for face, ways in Counter(pool.die.faces).items()]
        faces = cls(tuple(runs or [(range(1, pool.die.sides + 1), 1)]))
        if not pool.reroll:
            return faces
        below, rerolled, above = faces.split(pool.reroll.on)
        if not pool.reroll.once:
            return cls(below.runs + above.runs)
        second, either = rerolled.weight, rerolled.weight + faces.weight
        parts = ((below, either), (rerolled, second), (above, either))
        return cls(tuple((run, ways * scale) for part, scale in parts for run, ways in part.runs))

    def __bool__(self) -> bool:
        return bool(self.runs)

    def __add__(self, higher: "FaceRuns") -> "FaceRuns":
        return FaceRuns(self.runs + higher.runs)

    def split(self, on: Condition) -> tuple["FaceRuns", "FaceRuns", "FaceRuns"]:
        """The faces below, within and above the condition."""
        if not self.runs:
            return self, self, self
        start = min(self.low, on.value) if on.sign == "<=" else on.value
        stop = (max(self.high, on.value) if on.sign == ">=" else on.value) + 1
        return self._between(self.low, start), self._between(start, stop), self._between(stop, self.high + 1)

    def _between(self, start: int, stop: int) -> "FaceRuns":
        clipped = ((range(max(run.start, start), min(run.stop, stop)), ways) for run, ways in self.runs)
        return FaceRuns(tuple((run, ways) for run, ways in clipped if run))

    def scored(self, count: Condition | None) -> "FaceRuns":
        """What each face adds, still in the order of the faces: itself, or 0 or 1 under a count."""
        if not count:
            return self
        parts = zip((0, 1, 0), self.split(count), strict=True)
        return FaceRuns(tuple((range(score, score + 1), part.weight) for score, part in parts if part))

    @property
    def weight(self) -> int:
        """The ways of all the faces together."""
        return sum(len(run) * ways for run, ways in self.runs)

    @property
    def low(self) -> int:
        return min(run[0] for run, _ in self.runs)

    @property
    def high(self) -> int:
        return max(run[-1] for run, _ in self.runs)

    @property
    def step(self) -> int:
        """The largest step on which all the scores lie."""
        low = self.low
        return gcd(*(1 if len(run) > 1 else run[0] - low for run, _ in self.runs)) or 1

    @property
    def size(self) -> Size:
        if not self.runs:
            return Size(0, 0, 1, 0)
        return Size(self.low, self.high, sum(len(run) for run, _ in self.runs), log2(self.weight))

    def ranked(self) -> RankedFaces:
        """Every score with its ways, best first."""
        if (faces := sum(len(run) for run, _ in self.runs)) > 10_000:
            expect(faces * 5e-7, faces * 200)
        return [(score, ways) for run, ways in reversed(self.runs) for score in reversed(run)]
