"""What a sweep is asked: a graph of pools, made from face sources by operators, and the readings taken of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from diceatlas.maths.pools.operators import KEEP, NO_DICE, UNION, Face, Multiset, PoolOperator

FaceScore = Callable[[Face], int]


@dataclass(frozen=True)
class PoolInput:
    """A pool that the graph starts from: the dice of the sources at these places, and some that are `known` already."""

    sources: tuple[int, ...]
    known: Multiset = NO_DICE


@dataclass(frozen=True, eq=False)
class PoolStep:
    """An operator applied to other pools.

    The `argument` of a keep is a function that gives the kept ranks, from the pool's size and whether the faces come
    highest first. Any other function is called for each face.
    """

    operator: PoolOperator
    inputs: tuple["PoolNode", ...]
    argument: Any = None


PoolNode = PoolInput | PoolStep


class ScoreReading(NamedTuple):
    """A reading that adds up a score for each die of some pools."""

    terms: tuple[tuple[PoolNode, FaceScore], ...]


class StateReading(NamedTuple):
    """A reading of the number that an operator answers with, such as the longest straight."""

    node: PoolStep


class PoolReading(NamedTuple):
    """A reading of a pool's dice themselves."""

    node: PoolNode


Reading = ScoreReading | StateReading | PoolReading


def pools_read(reading: Reading) -> list[PoolNode]:
    return [node for node, _ in reading.terms] if isinstance(reading, ScoreReading) else [reading.node]


def topological_order(readings: Sequence[Reading]) -> list[PoolNode]:
    """Every node that the readings need, each after its inputs."""
    nodes: dict[PoolNode, None] = {}

    def visit(node: PoolNode) -> None:
        if node not in nodes:
            for earlier in node.inputs if isinstance(node, PoolStep) else ():
                visit(earlier)
            nodes[node] = None

    for reading in readings:
        for node in pools_read(reading):
            visit(node)
    return list(nodes)


class PoolSize(NamedTuple):
    """The most dice that a pool can have, and whether it always has that many."""

    most: int
    is_exact: bool


def pools_of_a_throw(nodes: Sequence[PoolNode], dice: Sequence[Multiset]) -> dict[PoolNode, Multiset]:
    """The dice of each pool, when those of each source are known."""
    pools: dict[PoolNode, Any] = {}
    for node in nodes:
        if isinstance(node, PoolInput):
            pools[node] = UNION.apply(None, [node.known, *map(dice.__getitem__, node.sources)])
            continue
        inputs, argument = [pools[one] for one in node.inputs], node.argument
        if node.operator is KEEP:
            argument = argument(PoolSize(inputs[0].size, True), True)
        pools[node] = node.operator.apply(argument, inputs)
    return pools


class Direction(NamedTuple):
    """The order that a sweep takes the faces in, and what follows from it.

    `windows` are the ranks that each keep passes on, counted in that order. `most_dice` is a bound on each pool's size.
    """

    is_descending: bool
    windows: dict[PoolStep, tuple[int, int]]
    most_dice: dict[PoolNode, int]


def direction_for(
    nodes: Sequence[PoolNode], source_sizes: Sequence[int], assumed: Mapping[PoolNode, int]
) -> Direction | tuple[PoolNode, int]:
    """The direction in which the keeps are over soonest, if the `assumed` pools have those sizes.

    A keep cannot count from the far end of a pool of unknown size. If every direction has such a keep, this gives that
    pool, and the most dice that it can have.
    """
    needs_order = any(node.operator.needs_order for node in nodes if isinstance(node, PoolStep))
    options = [_directed(nodes, source_sizes, assumed, is_descending=True)]
    if not needs_order and any(isinstance(node, PoolStep) and node.operator is KEEP for node in nodes):
        options.append(_directed(nodes, source_sizes, assumed, is_descending=False))
    possible = [option for option in options if isinstance(option, Direction)]
    return min(possible, key=lambda one: sum(stop for _, stop in one.windows.values()), default=options[0])


def _directed(
    nodes: Sequence[PoolNode], source_sizes: Sequence[int], assumed: Mapping[PoolNode, int], *, is_descending: bool
) -> Direction | tuple[PoolNode, int]:
    direction = Direction(is_descending, {}, {})
    # `sizes` hold in the throws that bear out what is assumed, and `most` in all.
    sizes: dict[PoolNode, PoolSize] = {}
    most = direction.most_dice
    for node in nodes:
        if isinstance(node, PoolInput):
            most[node] = sum(source_sizes[place] for place in node.sources) + node.known.size
            size = PoolSize(most[node], True)
        elif node.operator is UNION:
            most[node], inputs = sum(map(most.__getitem__, node.inputs)), [sizes[one] for one in node.inputs]
            size = PoolSize(sum(one.most for one in inputs), all(one.is_exact for one in inputs))
        elif node.operator is KEEP:
            (pool,) = node.inputs
            if not (window := node.argument(sizes[pool], is_descending)):
                return pool, sizes[pool].most
            direction.windows[node], most[node] = window, window[1] - window[0]
            size = PoolSize(most[node], sizes[pool].is_exact)
        else:
            most[node], size = most[node.inputs[0]], PoolSize(sizes[node.inputs[0]].most, False)
        sizes[node] = PoolSize(assumed[node], True) if node in assumed else size
    return direction
