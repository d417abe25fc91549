"""Counts a draw: its sources become handfuls of dice, and its readings a graph for the sweep."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import product
from math import comb, prod
from operator import index
from typing import TYPE_CHECKING, Any

from diceatlas.budget import check
from diceatlas.engine.rules import core, exploding_pools
from diceatlas.engine.rules.beyond import AtLeast, UndecidedError, low_of
from diceatlas.engine.rules.core import Form, OfPools, Variable
from diceatlas.engine.rules.progressions import Progression
from diceatlas.engine.rules.terms import Chances, handfuls_of
from diceatlas.engine.rules.values import Layout, Row, Window, argument_of, in_order, or_failure, placed, value_of
from diceatlas.language.errors import NotationError
from diceatlas.maths.pools import operators
from diceatlas.maths.pools.graph import PoolInput, PoolNode, PoolReading, PoolStep, Reading, ScoreReading, StateReading
from diceatlas.maths.pools.operators import POOL_OPERATORS
from diceatlas.maths.pools.sources import DiceCounts, DiceGroup, WeightedDie
from diceatlas.maths.pools.sweep import UnsweepableError, read_pools
from diceatlas.maths.ways import Ways, mixture

if TYPE_CHECKING:
    from diceatlas.engine.rules.throws import Throw, Throws

Handfuls = Callable[[Row], Chances]
_ONE = Fraction(1)
_NO_DICE: Chances = [(_ONE, ())]


def draw(throws: "Throws", form: core.Draw, layout: Layout) -> "Throw":
    names: tuple[Variable, ...] = form.detail
    sources = [_Sources(throws).of(part, layout) for part in form.parts[: len(names)]]
    readings = form.parts[len(names) :]
    given = in_order(frozenset().union(*(reading.reads for reading in readings)).difference(names))
    pick, read = layout.picker(given), throws.memory.remembering(_Reader(throws, names, readings, Layout(given)).count)

    def count(row: Row) -> Ways:
        parts = []
        for chosen in product(*(source(row) for source in sources)):
            chances, handfuls = zip(*chosen, strict=True)
            parts.append((prod(chances), read((handfuls, pick(row)))))
            check()
        return mixture(parts)

    return count


class _Sources:
    def __init__(self, throws: "Throws") -> None:
        self._throws = throws

    def of(self, source: Form, layout: Layout) -> Handfuls:
        if isinstance(source, core.Dice):
            count, die = value_of(source.parts[0], layout), self._throws.of(source.parts[1], layout)
            return lambda row: self._handfuls([(count(row), die(row))]) if count(row) else _NO_DICE
        if isinstance(source, core.TermDice):
            return self._term(source, layout)
        if isinstance(source, core.Together):
            parts = [self.of(part, layout) for part in source.parts]
            return lambda row: _joined([part(row) for part in parts])
        return self._each(source, layout)

    def _term(self, source: Form, layout: Layout) -> Handfuls:
        dice, *values, precision = [value_of(part, layout) for part in source.parts]
        pool_of = placed(source.detail.pool, source.at)

        def handfuls(row: Row) -> Chances:
            if not dice(row):
                return _NO_DICE
            return handfuls_of(pool_of(dice(row), [value(row) for value in values]), precision(row) or None)

        return handfuls

    def _each(self, source: Form, layout: Layout) -> Handfuls:
        pool, becomes = source.parts[0], self._throws.of(source.parts[1], layout.extended(source.detail))
        if not isinstance(pool, core.Source):
            known = value_of(pool, layout)
            return lambda row: self._handfuls([(count, becomes((*row, face))) for face, count in known(row)])
        unthrown = self.of(pool, layout)

        def replaced(row: Row, die: WeightedDie) -> Ways:
            return mixture((Fraction(ways, die.total), becomes((*row, face))) for face, ways in die.faces)

        return lambda row: [
            (chance * share, handful)
            for chance, dice in unthrown(row)
            for share, handful in self._handfuls([(count, replaced(row, die)) for count, die in dice])
        ]

    def _handfuls(self, dice: Sequence[tuple[Any, Ways]]) -> Chances:
        """Like dice are joined. A face that is known only by a bound comes first."""
        kinds: Counter[tuple[WeightedDie, int]] = Counter()
        for count, ways in dice:
            counts, total = ways.reduced()
            if Progression in map(type, counts):
                raise UndecidedError
            if type(count) is AtLeast and sum(counts.values()) < total:
                # Any of the further dice might be one that could not be followed.
                return []
            faces = sorted((pair for pair in counts.items() if pair[0] is not None), key=_by_rank, reverse=True)
            absent = counts.get(None, 0)
            kinds[WeightedDie(tuple(faces), total - absent), absent] += count
        return _joined([_present(count, die, absent) for (die, absent), count in kinds.items()])


def _by_rank(face_and_ways: tuple[Any, int]) -> tuple[bool, Any]:
    return type(face_and_ways[0]) is AtLeast, low_of(face_and_ways[0])


def _present(count: Any, die: WeightedDie, absent: int) -> Chances:
    """How many of the dice stay in the pool."""
    if type(count) is AtLeast:
        return [(_ONE, ((AtLeast(0) if absent else count, die),) if die.faces else ())]
    if not die.faces:
        return [(Fraction(absent, absent + die.total) ** count, ())] if absent else []
    if not absent:
        return [(_ONE, ((count, die),))]
    stays = Fraction(die.total, die.total + absent)
    return [
        (comb(count, left) * stays**left * (1 - stays) ** (count - left), ((left, die),) if left else ())
        for left in range(count + 1)
    ]


def _joined(parts: Sequence[Chances]) -> Chances:
    joined = _NO_DICE
    for part in parts:
        joined = [(chance * share, dice + more) for chance, dice in joined for share, more in part]
        check()
    return joined


class _Reader:
    def __init__(self, throws: "Throws", names: Sequence[Variable], readings: Sequence[Form], layout: Layout) -> None:
        self._memory, self._names, self._readings, self._layout = throws.memory, names, readings, layout
        self._arguments: dict[Form, Callable[[Row], Any]] = {}

    def count(self, key: tuple[tuple[DiceCounts, ...], Row]) -> Ways:
        handfuls, row = key
        if not exploding_pools.holds_bounds(handfuls):
            return self._known(handfuls, row)
        try:
            return exploding_pools.read_with_bounds(handfuls, self._graph(row))
        except UndecidedError as undecided:
            self._memory.give_up(undecided)
        except (UnsweepableError, NotationError):
            self._memory.give_up()
        known = exploding_pools.known_part(handfuls)
        return Ways({}, 1) if known is None else self._known(known, row)

    def _graph(self, row: Row) -> list[Reading]:
        nodes: dict[Form, PoolNode] = {}
        return [self._reading(form, row, nodes) for form in self._readings]

    def _known(self, handfuls: Sequence[DiceCounts], row: Row) -> Ways:
        try:
            return read_pools(list(map(DiceGroup, handfuls)), self._graph(row))
        except (UnsweepableError, NotationError):
            # A fault at some face may be one that no die which gets that far can show.
            return self._by_listing(handfuls, row)

    def _by_listing(self, handfuls: Sequence[DiceCounts], row: Row) -> Ways:
        layout = self._layout.extended(*self._names)
        values = [or_failure(value_of(form, layout)) for form in self._readings]
        listed, total = read_pools(
            list(map(DiceGroup, handfuls)), [PoolReading(PoolInput((place,))) for place in range(len(handfuls))]
        )
        counts: defaultdict[Row, int] = defaultdict(int)
        for pools, ways in listed.items():
            try:
                counts[tuple([value(row + pools) for value in values])] += ways
            except UndecidedError as undecided:
                self._memory.give_up(undecided)
            check()
        return Ways(counts, total)

    def _argument(self, form: OfPools, row: Row) -> Any:
        if form not in self._arguments:
            self._arguments[form] = argument_of(form, self._layout)
        return self._arguments[form](row)

    def _reading(self, form: Form, row: Row, nodes: dict[Form, PoolNode]) -> Reading:
        if isinstance(form, core.Sum):
            return ScoreReading(tuple(self._score(factor, part, row, nodes) for factor, part in core.terms_of(form)))
        if not isinstance(form, OfPools) or form.gives_pool:
            return PoolReading(self._node(form, row, nodes))
        if form.detail.name in ("score", "total"):
            return ScoreReading((self._score(1, form, row, nodes),))
        return StateReading(PoolStep(POOL_OPERATORS[form.detail.name], (self._node(form.parts[0], row, nodes),)))

    def _score(
        self, factor: int, form: Any, row: Row, nodes: dict[Form, PoolNode]
    ) -> tuple[PoolNode, Callable[[Any], int]]:
        of_face = self._argument(form, row)

        def score(face: Any) -> Any:
            if type(value := of_face(face) if of_face else face) is tuple:
                raise UnsweepableError
            return factor * (value if type(face) is AtLeast else index(value))

        return self._node(form.parts[0], row, nodes), score

    def _node(self, form: Form, row: Row, nodes: dict[Form, PoolNode]) -> PoolNode:
        if form not in nodes:
            nodes[form] = self._new_node(form, row, nodes)
        return nodes[form]

    def _new_node(self, form: Form, row: Row, nodes: dict[Form, PoolNode]) -> PoolNode:
        if form.reads.isdisjoint(self._names):
            return PoolInput((), value_of(form, self._layout)(row))
        if isinstance(form, Variable):
            return PoolInput((self._names.index(form),))
        if isinstance(form, core.Choice):
            branches = zip(form.parts[:-1:2], form.parts[1::2], strict=True)
            taken = next((pool for test, pool in branches if value_of(test, self._layout)(row)), form.parts[-1])
            return self._node(taken, row, nodes)
        assert isinstance(form, OfPools)
        name, inputs = form.detail.name, [self._node(part, row, nodes) for part in form.parts[: form.detail.pools]]
        dealt = [node for node in inputs if isinstance(node, PoolInput)]
        if name == "pool" and len(dealt) == len(inputs):
            known = operators.UNION.apply(None, [node.known for node in dealt])
            assert isinstance(known, operators.Multiset)
            return PoolInput(tuple(place for node in dealt for place in node.sources), known)
        argument = self._argument(form, row)
        return PoolStep(
            {"only": operators.ONLY, "keep": operators.KEEP, **POOL_OPERATORS}[name],
            tuple(inputs),
            Window(argument) if name == "keep" else argument,
        )
