"""Counts a repeat, from its first states to the values that it ends with."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

from diceatlas.budget import BudgetSpentError, foresee
from diceatlas.engine.rules import core
from diceatlas.engine.rules.beyond import AtLeast
from diceatlas.engine.rules.core import Variable
from diceatlas.engine.rules.progressions import Drift
from diceatlas.engine.rules.scalars import Function
from diceatlas.engine.rules.terms import Precision
from diceatlas.engine.rules.values import Layout, Row, in_order, value_of
from diceatlas.language.errors import NotationError
from diceatlas.maths.markov import AbsorbingChain, Exit, Pass, State, advance
from diceatlas.maths.ways import Ways, mixture

if TYPE_CHECKING:
    from diceatlas.engine.rules.throws import Throws

Passes = Iterator[tuple[Callable[[], Ways], int, Ways]]

_LEAST_SECONDS_A_PASS = 8e-6
_PASSES_PAST_ANY_BUDGET = 10**7
# A number that has grown this far is taken to go on growing.
_MOST_BITS_IN_A_STATE = 1000


class LoopCounter:
    """`wanted` are the results that are read afterwards. `fixed` are the variables that no pass changes."""

    def __init__(self, throws: "Throws", loop: core.Loop, wanted: Sequence[Variable]) -> None:
        limit, one_pass, *_ = loop.parts
        heads, results, self._is_until = loop.detail
        self._memory, self._loop = throws.memory, loop
        self._wants_rounds = results[-1] in wanted
        self.fixed = in_order((limit.reads | one_pass.reads | {core.PRECISION}).difference(heads))
        outside, layout = Layout(self.fixed), Layout([*self.fixed, *heads])
        self._precision = value_of(core.PRECISION, outside)
        ending = [head for head, result in zip(heads, results[:-1], strict=False) if result in wanted]
        self._ending = Layout(heads).picker(ending)
        if self._is_until:
            one_pass = core.Choice([limit, core.Apply(ending, Function(lambda *values: Exit(values))), one_pass])
        else:
            self._passes = value_of(limit, outside)
        self._one_pass = throws.of(one_pass, layout)
        self.count = throws.memory.remembering(self._count)

    def _count(self, key: tuple[Row, tuple[tuple[State, int], ...]]) -> Ways:
        fixed, start = key[0], Ways(dict(key[1]), sum(ways for _, ways in key[1]))

        def one_pass(state: State) -> Ways:
            return self._one_pass(fixed + state)

        if not self._is_until:
            return self._counted(start, one_pass, self._passes(fixed))
        precision = self._precision(fixed)
        chain = AbsorbingChain.explored(start, one_pass, partial(self._runs_on, one_pass))
        components = chain.components()
        self._refuse_trap(chain.trap(components))
        if chain.is_whole:
            return self._solved(chain, components, start, precision)
        ends, left, _ = self._followed(_uncharted(start, one_pass), precision)
        if left:
            self._memory.give_up()
        return mixture(ends)

    def _runs_on(self, one_pass: Pass, path: list[State]) -> bool:
        """Whether these passes show that the states are too many. Refuses the repeat if they show worse."""
        if any(type(value) is int and value.bit_length() > _MOST_BITS_IN_A_STATE for value in path[-1]):
            return True
        with self._memory.trying():
            if not (drift := Drift.along(path, one_pass)):
                return False
            self._refuse_trap(drift.trap(one_pass))
            if drift.least_passes(one_pass, 0, 10 * _PASSES_PAST_ANY_BUDGET) >= _PASSES_PAST_ANY_BUDGET:
                raise BudgetSpentError(f"can make over {_PASSES_PAST_ANY_BUDGET:,} passes, too many to count")
        return True

    def _solved(
        self, chain: AbsorbingChain, components: Sequence[list[int]], start: Ways, precision: Precision
    ) -> Ways:
        if not self._wants_rounds:
            return self._with_rounds(chain.absorbed(start, components), 0)
        is_listed_whole = chain.can_list_every_pass(components)
        ends, left, passes = self._followed(chain.passes(start), None if is_listed_whole else precision)
        if left:
            ends.append((Fraction(1), self._with_rounds(chain.absorbed(left, components), AtLeast(passes))))
        return mixture(ends)

    def _counted(self, states: Ways, one_pass: Pass, passes: int) -> Ways:
        foresee(passes * _LEAST_SECONDS_A_PASS)
        for _ in range(passes):
            states = advance(states, one_pass)[0].reduced()
        ends = (Ways({Exit(self._ending(state)): ways}, states.total) for state, ways in states.counts.items())
        return self._with_rounds(mixture((Fraction(1), end) for end in ends), passes)

    def _with_rounds(self, exits: Ways, rounds: Any) -> Ways:
        tail = (rounds,) if self._wants_rounds else ()
        return Ways({end[1:] + tail: ways for end, ways in exits.counts.items()}, exits.total)

    def _followed(
        self, passes: Passes, precision: Precision | None
    ) -> tuple[list[tuple[Fraction, Ways]], Ways | None, int]:
        """Pass by pass: the ends reached, any states that are left once next to none are, and the passes made."""
        ends, last = [], None
        for rounds, (states, going, exits) in enumerate(passes):
            if exits.counts:
                ends.append((Fraction(1), self._with_rounds(exits, rounds)))
            if precision and last is None and going << precision.depth < exits.total:
                last = rounds + precision.further
            if going and rounds == last:
                return ends, states(), rounds + 1
        return ends, None, 0

    def _refuse_trap(self, state: State | None) -> None:
        if state is None:
            return
        values = (f"{head.name} is {_shown(value)}" for head, value in zip(self._loop.detail.heads, state, strict=True))
        once = f"Once {' and '.join(values)}, no pass" if state else "No pass"
        message = f"This repeat may never end. {once} can bring it to an end. Change what it sets, or its condition."
        raise NotationError(message, "", self._loop.at)


def _uncharted(states: Ways, one_pass: Pass) -> Passes:
    while states.counts:
        states, exits = advance(states, one_pass)
        yield lambda going=states: going, sum(states.counts.values()), exits  # type: ignore[misc]


def _shown(value: Any) -> str:
    if type(value) is AtLeast:
        return f"{value.low} or more"
    if not isinstance(value, tuple):
        return str(int(value))
    if value and type(value[0]) is tuple:
        return "[" + ", ".join(_shown(face) for face, count in value for _ in range(count)) + "]"
    return f'"{" ".join(value)}"' if value else "empty"
