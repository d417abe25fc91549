"""Counts a ReadPools: its sources become groups of dice, and its readings a graph for the sweep."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import compress
from typing import NamedTuple, cast

from diceatlas.budget import check
from diceatlas.engine.compiler import ir
from diceatlas.engine.compiler.ir import Expr, Var
from diceatlas.engine.runtime import exploding_pools
from diceatlas.engine.runtime.cache import Cache
from diceatlas.engine.runtime.dice_sources import DiceCase, compile_sources
from diceatlas.engine.runtime.dice_terms import BoundedDice
from diceatlas.engine.runtime.pure import CompileWays, Getter, Layout, in_order, or_failure
from diceatlas.engine.truncation import AtLeast, Number, UndecidedError, whole
from diceatlas.engine.values import Face, Row, Symbols, Value
from diceatlas.language.errors import NotationError
from diceatlas.maths.pools.graph import (
    FaceScore,
    PoolInput,
    PoolNode,
    PoolReading,
    PoolStep,
    Reading,
    ScoreReading,
    StateReading,
)
from diceatlas.maths.pools.operators import KEEP, ONLY, UNION, Multiset
from diceatlas.maths.pools.sweep import read_pools
from diceatlas.maths.ways import Ways, mixture


def compile_read_pools(
    statement: ir.ReadPools, layout: Layout, compile_ways: CompileWays, cache: Cache
) -> Getter[Ways[Row]]:
    """The function that gives the ways of each row of readings, whatever was read earlier."""
    cases = compile_sources(statement.sources.values(), layout, compile_ways)
    reader = PoolReader(statement, cache)
    project = layout.projection(reader.outer)
    return lambda row: reader.count(cases(row), project(row))


class NotANumberError(Exception):
    """A face scores a word, which no sweep can add up."""


class _Throw(NamedTuple):
    """All that some readings depend on: the dice of each source, and the values of the outer variables."""

    dice: tuple[BoundedDice, ...]
    row: Row


class PoolReader:
    """Counts the readings of one ReadPools, at a row of its `outer` variables: by a sweep, or else by listing."""

    def __init__(self, statement: ir.ReadPools, cache: Cache) -> None:
        self._sources, self._readings = list(statement.sources), list(statement.readings.values())
        self._is_shared = [source in statement.shared for source in self._sources]
        self.outer = in_order(ir.free_variables_of(self._readings).difference(self._sources))
        self._layout, self._cache = Layout(self.outer), cache
        self._bodies: dict[ir.PerDie, Getter[Callable[[Face], Face]]] = {}
        # Outputs that read the same of a pool share its count.
        self._cached = cache.memoize(self._count, (*self._sources, *self._is_shared, *self._readings))

    def count(self, cases: Iterable[DiceCase], row: Row) -> Ways[Row]:
        return mixture((chance, self._cached(_Throw(dice, row))) for chance, dice in cases)

    def _count(self, throw: _Throw) -> Ways[Row]:
        if exploding_pools.has_bounds(throw.dice):
            try:
                exploding_pools.require_distinct(list(compress(throw.dice, self._is_shared)), throw.dice)
                return exploding_pools.read_with_bounds(throw.dice, self.graph(throw.row))
            except UndecidedError as undecided:
                self._cache.record_truncation(undecided)
            except (NotANumberError, NotationError):
                self._cache.record_truncation()
        if (groups := exploding_pools.known_dice(throw.dice)) is None:
            return Ways({}, 1)
        try:
            return cast("Ways[Row]", read_pools(groups, self.graph(throw.row)))
        except (NotANumberError, NotationError):
            # A fault at some face may be one that no die which gets that far can show.
            listed = read_pools(groups, [PoolReading(PoolInput((place,))) for place in range(len(groups))])
            return self.read_each_throw(cast("Ways[Row]", listed), throw.row)

    @cached_property
    def _readings_of_a_throw(self) -> list[Getter[Value]]:
        layout = self._layout.extended(*self._sources)
        return [or_failure(layout.value(reading)) for reading in self._readings]

    def read_each_throw(self, listed: Ways[Row], row: Row) -> Ways[Row]:
        """The readings of throws that have been listed, each as the dice of every source."""
        (throws, total), readings = listed, self._readings_of_a_throw
        counts: defaultdict[Row, int] = defaultdict(int)
        for pools, ways in throws.items():
            try:
                counts[tuple([reading(row + pools) for reading in readings])] += ways
            except UndecidedError as undecided:
                self._cache.record_truncation(undecided)
            check()
        return Ways(counts, total)

    def graph(self, row: Row) -> list[Reading]:
        """The readings as a sweep takes them, at these values of the outer variables."""
        nodes: dict[Expr, PoolNode] = {}

        def node_of(pool: Expr) -> PoolNode:
            if pool not in nodes:
                nodes[pool] = self._node(pool, row, node_of)
            return nodes[pool]

        def reading_of(expr: Expr) -> Reading:
            if isinstance(expr, ir.Linear | ir.Score | ir.Total):
                terms = expr.terms if isinstance(expr, ir.Linear) else [ir.Term(1, expr)]
                return ScoreReading(tuple(self._score(term, row, node_of) for term in terms))
            node = node_of(expr)
            return StateReading(node) if isinstance(node, PoolStep) and node.operator.answer else PoolReading(node)

        return list(map(reading_of, self._readings))

    def _body(self, expr: ir.PerDie, row: Row) -> Callable[[Face], Face]:
        if expr not in self._bodies:
            self._bodies[expr] = self._layout.per_die(expr)
        return self._bodies[expr](row)

    def _score(self, term: ir.Term, row: Row, node_of: Callable[[Expr], PoolNode]) -> tuple[PoolNode, FaceScore]:
        factor, expr = term
        assert isinstance(expr, ir.Score | ir.Total)
        body = self._body(expr, row) if isinstance(expr, ir.Score) else None

        def score(face: Face) -> Number:
            if type(value := body(face) if body else face) in (int, bool):
                return factor * cast("int", value)
            if value is None or isinstance(value, Symbols):
                raise NotANumberError
            return factor * (value if type(face) is AtLeast else whole(value))

        # Only a face that is a bound can score a bound, and `exploding_pools` takes those out before the sweep.
        return node_of(expr.pool), cast("FaceScore", score)

    def _node(self, expr: Expr, row: Row, node_of: Callable[[Expr], PoolNode]) -> PoolNode:
        layout = self._layout
        if expr.free_variables.isdisjoint(self._sources):
            return PoolInput((), layout.pool(expr)(row))
        match expr:
            case Var():
                return PoolInput((self._sources.index(expr),))
            case ir.If(branches=branches, otherwise=otherwise):
                return node_of(next((one.value for one in branches if layout.value(one.condition)(row)), otherwise))
            case ir.Only(pool=pool):
                return PoolStep(ONLY, (node_of(pool),), self._body(expr, row))
            case ir.Keep(pool=pool):
                return PoolStep(KEEP, (node_of(pool),), exploding_pools.KeptRanks(layout.picks(expr)(row)))
        assert isinstance(expr, ir.PoolCall)
        inputs = tuple(map(node_of, expr.inputs))
        plain = [node for node in inputs if isinstance(node, PoolInput)]
        if expr.operator is UNION and len(plain) == len(inputs):
            known = UNION.apply(None, [node.known for node in plain])
            assert isinstance(known, Multiset)
            return PoolInput(tuple(place for node in plain for place in node.sources), known)
        return PoolStep(expr.operator, inputs, expr.argument and layout.amount(expr.argument)(row))
