"""What is asked of some unthrown dice: pools made from them by steps, and the readings taken of those."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from diceatlas.maths.pools.operators import STEPS, Multiset, Step, size_of

Score = Callable[[Any], int]


class Die(NamedTuple):
    """Faces from highest to lowest, each with its ways. They may add up to less than the total."""

    faces: tuple[tuple[Any, int], ...]
    total: int


# So many of each die.
Handful = tuple[tuple[Any, Die], ...]


@dataclass(frozen=True)
class Dealt:
    """The dice of these handfuls, by their places in the list of handfuls, and some that are known already."""

    handfuls: tuple[int, ...]
    known: Multiset = ()


@dataclass(frozen=True, eq=False)
class Stepped:
    """The `argument` of a keep gives its window, from the pool's size and whether the faces come highest first."""

    step: Step
    inputs: tuple["Node", ...]
    argument: Any = None


Node = Dealt | Stepped


class Scored(NamedTuple):
    """The scores of all the dice of some pools, added up."""

    terms: tuple[tuple[Node, Score], ...]


class Remembered(NamedTuple):
    """The answer of a step."""

    node: Stepped


class Listed(NamedTuple):
    """A pool itself."""

    node: Node


Reading = Scored | Remembered | Listed


def pools_read(reading: Reading) -> list[Node]:
    return [node for node, _ in reading.terms] if isinstance(reading, Scored) else [reading.node]


def in_order(readings: Sequence[Reading]) -> list[Node]:
    """Every node, each after its inputs."""
    nodes: dict[Node, None] = {}

    def visit(node: Node) -> None:
        if node not in nodes:
            for earlier in node.inputs if isinstance(node, Stepped) else ():
                visit(earlier)
            nodes[node] = None

    for reading in readings:
        for node in pools_read(reading):
            visit(node)
    return list(nodes)


class Size(NamedTuple):
    most: int
    is_exact: bool


def sizes_of(nodes: Sequence[Node], handfuls: Sequence[Handful]) -> dict[Node, Size]:
    sizes: dict[Node, Size] = {}
    for node in nodes:
        if isinstance(node, Dealt):
            thrown = sum(count for place in node.handfuls for count, _ in handfuls[place])
            sizes[node] = Size(thrown + size_of(node.known), True)
        elif node.step is STEPS["pool"]:
            inputs = [sizes[earlier] for earlier in node.inputs]
            sizes[node] = Size(sum(size.most for size in inputs), all(size.is_exact for size in inputs))
        elif node.step is STEPS["keep"]:
            size = sizes[node.inputs[0]]
            first, stop = node.argument(Size(size.most, True), True)
            sizes[node] = Size(stop - first, size.is_exact)
        else:
            sizes[node] = Size(sizes[node.inputs[0]].most, False)
    return sizes


class Digits:
    """Several totals as the digits of one integer, so that adding the integers adds every total."""

    def __init__(self) -> None:
        self.capacity, self._offset = 1, 0
        self._ranges: list[tuple[int, int]] = []

    def add_digit(self, low: int, high: int) -> int:
        """Gives what one of this digit is worth."""
        worth = self.capacity
        self._ranges.append((low, high - low + 1))
        self._offset += low * worth
        self.capacity *= high - low + 1
        return worth

    def read(self, packed: int) -> list[int]:
        totals, packed = [], packed - self._offset
        for low, length in self._ranges:
            packed, digit = divmod(packed, length)
            totals.append(low + digit)
        return totals
