"""One pass of a Loop, made of one state or of many at once."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import lcm
from typing import Any, NamedTuple, cast

from diceatlas.budget import check, expect
from diceatlas.engine import primitives
from diceatlas.engine.compiler import ir
from diceatlas.engine.compiler.ir import Expr, Var
from diceatlas.engine.runtime.cache import Cache
from diceatlas.engine.runtime.pure import CompileWays, Getter, Layout
from diceatlas.engine.truncation import UndecidedError
from diceatlas.engine.values import Row
from diceatlas.maths.markov import Exit, State, advance
from diceatlas.maths.ways import BYTES_TO_REGROW, Ways, certain

_EXIT = primitives.Primitive(lambda *values: Exit(values))
_MOST_PASSES_IN_A_CAP = 1000


class _Part(NamedTuple):
    """A part of a pass, compiled: what is kept of a row from before it, and the ways of what it adds."""

    kept: Getter[Row]
    added: Getter[Ways[Any]]


class OnePass:
    """Makes passes of a loop, given the values of its `fixed` variables. An exit holds the `ending` variables."""

    def __init__(
        self, loop: ir.Loop, fixed: Sequence[Var], ending: tuple[Var, ...], compile_ways: CompileWays, cache: Cache
    ) -> None:
        self._loop, self._cache, self._fixed = loop, cache, fixed
        self._layout = layout = Layout([*fixed, *loop.state])
        self._parts: list[_Part] = []
        live = list(loop.state)
        for place, part in enumerate(loop.parts):
            later = ir.free_variables_of([*(one.row for one in loop.parts[place + 1 :]), loop.next_state])
            kept = [variable for variable in live if variable in later]
            self._parts.append(_Part(Layout(live).projection(kept), compile_ways(part.row, Layout([*fixed, *live]))))
            live = [*kept, *part.variables]
        # With parts, the first thing that a pass gives is the state as it was.
        first = ir.Call(primitive=primitives.ROW, arguments=loop.state) if loop.parts else loop.next_state
        if loop.is_until:
            first = ir.if_else(loop.limit, then=ir.Call(primitive=_EXIT, arguments=ending), otherwise=first)
        self._first: Getter[Ways[Any]] = compile_ways(first, layout)
        self._pure_first = None if first.is_random else cast("Getter[State]", layout.value(first))
        self._last = cast("Getter[State]", Layout([*fixed, *live]).value(loop.next_state)) if loop.parts else None
        self._of_a_row: Getter[Ways[Any]] = cache.memoize(self._through_parts) if loop.parts else self._first

    def of_state(self, fixed: Row, state: State) -> Ways[State]:
        """The ways of each next state or exit."""
        return self._of_a_row(fixed + state)

    def of_states(self, fixed: Row, states: Ways[State]) -> tuple[Ways[State], Ways[State]]:
        """The states that go on, and the exits taken, out of one total."""
        if self._pure_first:
            going = self._mapped(self._pure_first, fixed, states)
            ended: list[State] = [state for state in going.counts if type(state) is Exit]
            exits = Ways({state: going.counts.pop(state) for state in ended}, going.total)
        else:
            going, exits = advance(states, partial(self._first_of, fixed))
        if not self._last:
            return going, exits
        for part in self._parts:
            going = _after(part, fixed, going)
        scale = going.total // exits.total
        scaled = Ways({state: ways * scale for state, ways in exits.counts.items()}, going.total)
        return self._mapped(self._last, fixed, going), scaled

    def _first_of(self, fixed: Row, state: State) -> Ways[State]:
        return self._first(fixed + state)

    def _through_parts(self, row: Row) -> Ways[State]:
        going, exits = self.of_states(row[: len(self._fixed)], certain(row[len(self._fixed) :]))
        return Ways(going.counts | exits.counts, going.total).reduced()

    def _mapped(self, becomes: Getter[State], fixed: Row, states: Ways[State]) -> Ways[State]:
        counts: defaultdict[State, int] = defaultdict(int)
        for state, ways in states.counts.items():
            try:
                counts[becomes(fixed + state)] += ways
            except UndecidedError as undecided:
                self._cache.record_truncation(undecided)
        expect(len(counts) * 1e-6, BYTES_TO_REGROW * len(counts))
        return Ways(counts, states.total)

    def is_cut_off(self, fixed: Row, starts: Sequence[State]) -> bool:
        """Whether a counter is sure to end the repeat before long, as in `repeat until hp <= 0 or rounds >= 10`."""
        counters = self._loop.counters
        tests = [
            self._layout.value(test)
            for test in _alternatives(self._loop.limit)
            if not (test.is_random or test.may_fail) and test.free_variables.issubset([*counters, *self._fixed])
        ]
        steps = [counters.get(variable) for variable in self._loop.state]
        # Only the counters matter, so starts that share them are tried once.
        firsts = {tuple(value if step else None for value, step in zip(one, steps, strict=True)) for one in starts}
        try:
            return bool(counters and tests) and all(_comes_to_hold(tests, fixed, first, steps) for first in firsts)
        except UndecidedError:
            return False


def _after(part: _Part, fixed: Row, states: Ways[State]) -> Ways[State]:
    thrown = [(part.kept(state), weight, part.added(fixed + state)) for state, weight in states.counts.items()]
    common = lcm(*{added.total for _, _, added in thrown})
    counts: defaultdict[State, int] = defaultdict(int)
    for kept, weight, (added, total) in thrown:
        weight *= common // total
        for values, ways in added.items():
            counts[kept + values] += weight * ways
        expect(0, BYTES_TO_REGROW * len(counts))
    return Ways(counts, states.total * common)


def _alternatives(condition: Expr) -> Iterator[Expr]:
    """The tests that an `or` joins, any one of which makes it hold. They are not watched, as no throw has met them."""
    if isinstance(condition, ir.Call) and (condition.primitive.is_watch or condition.primitive is primitives.TRUTH):
        yield from _alternatives(condition.arguments[0])
    elif isinstance(condition, ir.If) and all(branch.value == ir.ONE for branch in condition.branches):
        for test in (*condition.conditions, condition.otherwise):
            yield from _alternatives(test)
    else:
        yield condition


def _comes_to_hold(
    tests: Sequence[Callable[[Row], object]], fixed: Row, first: State, steps: Sequence[int | None]
) -> bool:
    for passes in range(_MOST_PASSES_IN_A_CAP + 1):
        row = fixed + tuple(value + step * passes if step else value for value, step in zip(first, steps, strict=True))
        if any(test(row) for test in tests):
            return True
    check()
    return False
