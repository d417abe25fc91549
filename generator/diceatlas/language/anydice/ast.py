"""The abstract syntax tree of an AnyDice program."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

# A function's name: its words, with None where an argument goes.
Signature: TypeAlias = tuple[str | None, ...]
# A variable in a label, as in "[N]d6".
PLACEHOLDER = re.compile(r"\[([A-Z_]+)\]")

POSITION_ORDER, EXPLODE_DEPTH, FUNCTION_DEPTH = "position order", "explode depth", "maximum function depth"
HIGHEST_FIRST, LOWEST_FIRST = "highest first", "lowest first"


@dataclass(eq=False, slots=True)
class Node:
    """An expression or a statement. It runs from `start` to `end` in the text."""

    start: int
    end: int


@dataclass(eq=False, slots=True)
class Number(Node):
    """A whole number."""

    value: int


@dataclass(eq=False, slots=True)
class Variable(Node):
    """A read of a variable."""

    name: str


@dataclass(eq=False, slots=True)
class Prefix(Node):
    """One of `+ - ! #` before a value. A `d` before a value is read as `1d`."""

    sign: str
    operand: Node


@dataclass(eq=False, slots=True)
class Binary(Node):
    """A sign between two values. `d` and `@` are such signs too."""

    sign: str
    left: Node
    right: Node


class Element(NamedTuple):
    """One part of a sequence: a value, or a range from `first` to `last`, perhaps with a number of `repeats`."""

    first: Node
    last: Node | None
    repeats: Node | None


@dataclass(eq=False, slots=True)
class Braces(Node):
    """A sequence that is written out, such as `{1..3, 6:2}`."""

    elements: tuple[Element, ...]


@dataclass(eq=False, slots=True)
class Call(Node):
    """A call of a function."""

    signature: Signature
    arguments: tuple[Node, ...]


Block: TypeAlias = tuple[Node, ...]


@dataclass(eq=False, slots=True)
class Assignment(Node):
    """`X: value`."""

    name: str
    value: Node


@dataclass(eq=False, slots=True)
class Output(Node):
    """An `output` statement. Its `label` still has its placeholders."""

    value: Node
    label: str | None


@dataclass(eq=False, slots=True)
class Result(Node):
    """`result: value`."""

    value: Node


@dataclass(eq=False, slots=True)
class If(Node):
    """An `if`, with each of its conditions and blocks, and the block of any last `else`."""

    branches: tuple[tuple[Node, Block], ...]
    otherwise: Block


@dataclass(eq=False, slots=True)
class Loop(Node):
    """`loop X over sequence { ... }`."""

    name: str
    over: Node
    body: Block


class Parameter(NamedTuple):
    """A function's parameter. Its `kind` is n, s or d, or ? if it takes any value as it is."""

    name: str
    kind: str


@dataclass(eq=False, slots=True)
class Function(Node):
    """A function's definition."""

    signature: Signature
    parameters: tuple[Parameter, ...]
    body: Block


@dataclass(eq=False, slots=True)
class Set(Node):
    """A `set` statement. The value is text for the position order, and an expression for a depth."""

    option: str
    value: Node | str


@dataclass(eq=False)
class Program:
    """A whole program."""

    body: Block

    def constants(self) -> dict[str, int]:
        """The variables that are assigned just once, at the top level and to a whole number, with those numbers."""
        outside_functions = walk(self.body, into_functions=False)
        assignments = Counter(node.name for node in outside_functions if isinstance(node, Assignment | Loop))
        return {
            statement.name: number
            for statement in self.body
            if isinstance(statement, Assignment) and assignments[statement.name] == 1
            if (number := _whole_number(statement.value)) is not None
        }


def _whole_number(node: Node) -> int | None:
    match node:
        case Number():
            return node.value
        case Prefix(sign="+" | "-", operand=Number(value=value)):
            return -value if node.sign == "-" else value
    return None


def children(node: Node) -> Iterable[Node]:
    """The nodes directly inside a node, in the order of the text."""
    match node:
        case Binary():
            return node.left, node.right
        case Prefix():
            return (node.operand,)
        case Call():
            return node.arguments
        case Braces():
            return [part for element in node.elements for part in element if part]
        case Assignment() | Output() | Result() | Set():
            return [node.value] if isinstance(node.value, Node) else []
        case If():
            return [*(part for condition, block in node.branches for part in (condition, *block)), *node.otherwise]
        case Loop():
            return node.over, *node.body
        case Function():
            return node.body
    return ()


def walk(nodes: Iterable[Node], *, into_functions: bool = True) -> Iterator[Node]:
    """These nodes and all that are inside them."""
    waiting = list(nodes)
    while waiting:
        yield (node := waiting.pop())
        if into_functions or not isinstance(node, Function):
            waiting += children(node)


def assigned_in(nodes: Iterable[Node]) -> set[str]:
    """The variables that an assignment or a loop anywhere in these nodes gives a value."""
    return {node.name for node in walk(nodes) if isinstance(node, Assignment | Loop)}


def spell_signature(signature: Signature) -> str:
    """A function's name as a message shows it, such as `[highest ? of ?]`."""
    return f"[{' '.join(word or '?' for word in signature)}]"
