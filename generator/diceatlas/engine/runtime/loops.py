"""Counts a Loop as a Markov chain, from its first states to the values that it ends with."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from diceatlas.budget import BudgetSpentError, foresee
from diceatlas.engine.compiler import ir
from diceatlas.engine.compiler.ir import Var
from diceatlas.engine.primitives import Primitive
from diceatlas.engine.runtime.cache import Cache
from diceatlas.engine.runtime.progressions import Drift
from diceatlas.engine.runtime.pure import CompileWays, Layout, in_order
from diceatlas.engine.truncation import AtLeast, Precision
from diceatlas.engine.values import Row, Symbols, Value
from diceatlas.language.errors import NotationError
from diceatlas.maths.markov import AbsorbingChain, Exit, Pass, PassResult, State, advance
from diceatlas.maths.pools.operators import Multiset
from diceatlas.maths.ways import Ways, mixture

_LEAST_SECONDS_A_PASS = 8e-6
_PASSES_PAST_ANY_BUDGET = 10**7
# A number that has grown this far is taken to go on growing.
_MOST_BITS_IN_A_STATE = 1000
_EXIT = Primitive(lambda *values: Exit(values))


class LoopStart(NamedTuple):
    """All that a loop's count depends on: the values that no pass changes, and the ways of each first state."""

    fixed: Row
    states: tuple[tuple[Row, int], ...]


class LoopCounter:
    """Counts one Loop, for the variables that are `wanted` after it. `fixed` are those that it reads and never sets."""

    def __init__(self, loop: ir.Loop, wanted: Sequence[Var], compile_ways: CompileWays, cache: Cache) -> None:
        self._loop, self._cache, self._wants_rounds = loop, cache, loop.rounds in wanted
        self.fixed = in_order((ir.free_variables_of(loop.repeated_operands) | {ir.PRECISION}).difference(loop.state))
        outside = Layout(self.fixed)
        self._precision = outside.precision()
        ending = tuple(variable for variable, result in zip(loop.state, loop.results, strict=False) if result in wanted)
        self._ending = Layout(loop.state).projection(ending)
        one_pass = loop.next_state
        if loop.is_until:
            one_pass = ir.if_else(loop.limit, then=ir.Call(primitive=_EXIT, arguments=ending), otherwise=one_pass)
        else:
            self._passes = outside.amount(loop.limit)
        self._one_pass: Callable[[Row], Ways[Any]] = compile_ways(one_pass, outside.extended(*loop.state))
        self.count = cache.memoize(self._count, (loop, *wanted))

    def _count(self, key: LoopStart) -> Ways[Row]:
        fixed, start = key.fixed, Ways(dict(key.states), sum(ways for _, ways in key.states))

        def one_pass(state: State) -> Ways[State]:
            return self._one_pass(fixed + state)

        if not self._loop.is_until:
            return self._after_passes(start, one_pass, self._passes(fixed))
        precision = self._precision(fixed)
        chain = AbsorbingChain.explored(start, one_pass, partial(self._has_too_many_states, one_pass))
        components = chain.components()
        self._refuse_trap(chain.trap(components))
        if chain.is_whole:
            return self._solved(chain, components, start, precision)
        ends, going_on, _ = self._followed(_pass_by_pass(start, one_pass), precision)
        if going_on:
            self._cache.record_truncation()
        return mixture(ends)

    def _has_too_many_states(self, one_pass: Pass, path: list[State]) -> bool:
        """Whether these passes show that the states cannot all be listed. Refuses the repeat if they show worse."""
        if any(type(value) is int and value.bit_length() > _MOST_BITS_IN_A_STATE for value in path[-1]):
            return True
        with self._cache.ignoring_truncation():
            if not (drift := Drift.along(path, one_pass)):
                return False
            self._refuse_trap(drift.trap(one_pass))
            if drift.least_passes(one_pass, 0, 10 * _PASSES_PAST_ANY_BUDGET) >= _PASSES_PAST_ANY_BUDGET:
                raise BudgetSpentError(f"can make over {_PASSES_PAST_ANY_BUDGET:,} passes, too many to count")
        return True

    def _solved(
        self, chain: AbsorbingChain, components: Sequence[list[int]], start: Ways[State], precision: Precision | None
    ) -> Ways[Row]:
        """The exact ends of a whole chain. If `rounds` is wanted, it is listed pass by pass, and then as a bound."""
        if not self._wants_rounds:
            return self._with_rounds(chain.absorbed(start, components), 0)
        is_listed_whole = chain.can_list_every_pass(components)
        ends, going_on, passes = self._followed(chain.passes(start), None if is_listed_whole else precision)
        if going_on:
            ends.append((1, self._with_rounds(chain.absorbed(going_on, components), AtLeast(passes))))
        return mixture(ends)

    def _after_passes(self, states: Ways[State], one_pass: Pass, passes: int) -> Ways[Row]:
        foresee(passes * _LEAST_SECONDS_A_PASS)
        for _ in range(passes):
            states = advance(states, one_pass)[0].reduced()
        ends: Iterator[Ways[State]] = (
            Ways({Exit(self._ending(state)): ways}, states.total) for state, ways in states.counts.items()
        )
        return self._with_rounds(mixture((1, end) for end in ends), passes)

    def _with_rounds(self, exits: Ways[State], rounds: int | AtLeast) -> Ways[Row]:
        last = (rounds,) if self._wants_rounds else ()
        return Ways({Exit.values(end) + last: ways for end, ways in exits.counts.items()}, exits.total)

    def _followed(
        self, passes: Iterator[PassResult], precision: Precision | None
    ) -> tuple[list[tuple[Fraction | int, Ways[Row]]], Ways[State] | None, int]:
        """Follows the passes until next to nothing goes on. Gives the ends, any states left, and the passes made."""
        ends: list[tuple[Fraction | int, Ways[Row]]] = []
        last = None
        for rounds, (states, going, exits) in enumerate(passes):
            if exits.counts:
                ends.append((1, self._with_rounds(exits, rounds)))
            if precision and last is None and going << precision.depth < exits.total:
                last = rounds + precision.further
            if going and rounds == last:
                return ends, states(), rounds + 1
        return ends, None, 0

    def _refuse_trap(self, state: State | None) -> None:
        if state is None:
            return
        pairs = zip(self._loop.state, state, strict=True)
        values = " and ".join(f"{variable.name} is {_in_words(value)}" for variable, value in pairs)
        once = f"Once {values}, no pass" if state else "No pass"
        message = f"This repeat may never end. {once} can bring it to an end. Change what it sets, or its condition."
        raise NotationError(message, "", self._loop.position)


def _pass_by_pass(states: Ways[State], one_pass: Pass) -> Iterator[PassResult]:
    """The passes of a chain whose states have not been listed."""
    while states.counts:
        states, exits = advance(states, one_pass)
        yield PassResult(partial(Ways, *states), sum(states.counts.values()), exits)


def _in_words(value: Value) -> str:
    if isinstance(value, AtLeast):
        return f"{value.low} or more"
    if isinstance(value, Multiset) and value:
        return "[" + ", ".join(_in_words(face) for face, count in value for _ in range(count)) + "]"
    if isinstance(value, Symbols) and value:
        return f'"{" ".join(value)}"'
    return str(int(value)) if isinstance(value, int) else "empty"
