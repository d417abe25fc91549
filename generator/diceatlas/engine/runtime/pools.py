"""Counts a ReadPools: its sources become groups of dice, and its readings a graph for the sweep."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import product
from math import comb, prod
from typing import NamedTuple, cast

from diceatlas.budget import check
from diceatlas.engine.compiler import ir
from diceatlas.engine.compiler.ir import Expr, Var
from diceatlas.engine.runtime import exploding_pools
from diceatlas.engine.runtime.cache import Cache
from diceatlas.engine.runtime.dice_terms import BoundedDice, DiceMixture, compile_term, dice_of
from diceatlas.engine.runtime.progressions import Progression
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
from diceatlas.maths.pools.sources import DiceGroup, WeightedDie
from diceatlas.maths.pools.sweep import read_pools
from diceatlas.maths.ways import Ways, mixture

_CERTAIN = Fraction(1)
_NO_DICE: DiceMixture = [(_CERTAIN, ())]


def compile_read_pools(
    statement: ir.ReadPools, layout: Layout, compile_ways: CompileWays, cache: Cache
) -> Getter[Ways[Row]]:
    """The function that gives the ways of each row of readings."""
    sources = [_compile_source(source, layout, compile_ways) for source in statement.sources.values()]
    outer = in_order(ir.free_variables_of(statement.readings.values()).difference(statement.sources))
    # Outputs that read the same of a pool share its count.
    identity = tuple(statement.sources), tuple(statement.readings.values())
    read = cache.memoize(_PoolReader(statement, Layout(outer), cache).count, identity)
    project = layout.projection(outer)

    def count(row: Row) -> Ways[Row]:
        parts = []
        for chosen in product(*(source(row) for source in sources)):
            chances, dice = zip(*chosen, strict=True)
            parts.append((prod(chances), read(_Throw(dice, project(row)))))
            check()
        return mixture(parts)

    return count


def _compile_source(source: ir.DiceSource, layout: Layout, compile_ways: CompileWays) -> Getter[DiceMixture]:
    if isinstance(source, ir.Dice):
        count, die = layout.amount(source.count), compile_ways(source.die, layout)
        return lambda row: _like_dice_joined([(count(row), die(row))]) if count(row) else _NO_DICE
    if isinstance(source, ir.TermDice):
        term, precision = compile_term(source, layout), layout.precision()
        return lambda row: dice_of(pool, precision(row)) if (pool := term(row)) else _NO_DICE
    if isinstance(source, ir.Together):
        parts = [_compile_source(part, layout, compile_ways) for part in source.sources]
        return lambda row: _together([part(row) for part in parts])
    assert isinstance(source, ir.Each)
    return _compile_each(source, layout, compile_ways)


def _compile_each(each: ir.Each, layout: Layout, compile_ways: CompileWays) -> Getter[DiceMixture]:
    becomes = compile_ways(each.body, layout.extended(each.face))
    if not isinstance(each.pool, ir.DiceSource):
        thrown = layout.pool(each.pool)
        return lambda row: _like_dice_joined([(count, becomes((*row, face))) for face, count in thrown(row)])
    unthrown = _compile_source(each.pool, layout, compile_ways)

    def replaced(row: Row, die: WeightedDie) -> Ways[Value]:
        return mixture((Fraction(ways, die.total), becomes((*row, face))) for face, ways in die.faces)

    return lambda row: [
        (chance * share, new)
        for chance, old in unthrown(row)
        for share, new in _like_dice_joined([(count, replaced(row, die)) for count, die in old])
    ]


def _like_dice_joined(dice: Sequence[tuple[int | AtLeast, Ways[Value]]]) -> DiceMixture:
    """So many dice with each of these distributions of faces, as kinds of die."""
    kinds: dict[tuple[WeightedDie, int], int | AtLeast] = {}
    for count, ways in dice:
        counts, total = ways.reduced()
        if Progression in map(type, counts):
            raise UndecidedError
        if type(count) is AtLeast and not ways.is_whole:
            # Any of the further dice might be one that could not be followed.
            return []
        faces = sorted((pair for pair in counts.items() if pair[0] is not None), key=_by_rank, reverse=True)
        absent = counts.get(None, 0)
        kind = WeightedDie(tuple(faces), total - absent), absent
        kinds[kind] = cast("int | AtLeast", kinds.get(kind, 0) + count)
    return _together([_present(count, die, absent) for (die, absent), count in kinds.items()])


def _by_rank(face_and_ways: tuple[Value, int]) -> tuple[bool, Value]:
    """A sort key that puts a face known only by a bound above all others."""
    face = face_and_ways[0]
    return (True, face.low) if type(face) is AtLeast else (False, face)


def _present(count: int | AtLeast, die: WeightedDie, absent: int) -> DiceMixture:
    """How many of some dice stay in their pool, when each has `absent` more ways of leaving it."""
    if isinstance(count, AtLeast):
        return [(_CERTAIN, ((AtLeast(0) if absent else count, die),) if die.faces else ())]
    if not die.faces:
        return [(Fraction(absent, absent + die.total) ** count, ())] if absent else []
    if not absent:
        return [(_CERTAIN, ((count, die),))]
    stays = Fraction(die.total, die.total + absent)
    return [
        (comb(count, left) * stays**left * (1 - stays) ** (count - left), ((left, die),) if left else ())
        for left in range(count + 1)
    ]


def _together(parts: Sequence[DiceMixture]) -> DiceMixture:
    joined = _NO_DICE
    for part in parts:
        joined = [(chance * share, dice + more) for chance, dice in joined for share, more in part]
        check()
    return joined


class _NotANumberError(Exception):
    """A face scores a word, which no sweep can add up."""


class _Throw(NamedTuple):
    """All that some readings depend on: the dice of each source, and the values of the outer variables."""

    dice: tuple[BoundedDice, ...]
    row: Row


class _PoolReader:
    """Counts the readings of one ReadPools: by a sweep, or else by listing the throws."""

    def __init__(self, statement: ir.ReadPools, layout: Layout, cache: Cache) -> None:
        self._sources, self._readings = list(statement.sources), list(statement.readings.values())
        self._layout, self._cache = layout, cache
        self._bodies: dict[ir.PerDie, Getter[Callable[[Face], Face]]] = {}

    def count(self, throw: _Throw) -> Ways[Row]:
        if exploding_pools.has_bounds(throw.dice):
            try:
                return exploding_pools.read_with_bounds(throw.dice, self._graph(throw.row))
            except UndecidedError as undecided:
                self._cache.record_truncation(undecided)
            except (_NotANumberError, NotationError):
                self._cache.record_truncation()
        if (groups := exploding_pools.known_dice(throw.dice)) is None:
            return Ways({}, 1)
        try:
            return cast("Ways[Row]", read_pools(groups, self._graph(throw.row)))
        except (_NotANumberError, NotationError):
            # A fault at some face may be one that no die which gets that far can show.
            return self._by_listing(groups, throw.row)

    def _by_listing(self, groups: Sequence[DiceGroup], row: Row) -> Ways[Row]:
        layout = self._layout.extended(*self._sources)
        readings = [or_failure(layout.value(reading)) for reading in self._readings]
        throws, total = read_pools(groups, [PoolReading(PoolInput((place,))) for place in range(len(groups))])
        counts: defaultdict[Row, int] = defaultdict(int)
        for pools, ways in throws.items():
            try:
                counts[tuple([reading(row + pools) for reading in readings])] += ways
            except UndecidedError as undecided:
                self._cache.record_truncation(undecided)
            check()
        return Ways(counts, total)

    def _graph(self, row: Row) -> list[Reading]:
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
            value = body(face) if body else face
            if value is None or isinstance(value, Symbols):
                raise _NotANumberError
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
