"""A rule as it was written, with each name tied to its declaration.

A part that is also a roll of the plain notation has a `tree` form too; `plain.as_roll` gives it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Literal, NamedTuple, TypeAlias

from diceatlas.language import normal_form

SettingValue: TypeAlias = int | str


@dataclass(eq=False)
class Declaration:
    name: str
    at: int
    is_used: bool = field(default=False, kw_only=True)


@dataclass(eq=False)
class Variable(Declaration):
    """A let, a definition's argument, a repeat's `rounds`, or a function's `face`."""


@dataclass(eq=False)
class Setting(Declaration):
    """`numbers` holds what each word stands for, if its words do."""

    values: Sequence[SettingValue]
    default: SettingValue
    label: str
    numbers: Mapping[str, int]

    @property
    def has_words(self) -> bool:
        return isinstance(self.default, str)


@dataclass(eq=False)
class Definition(Declaration):
    parameters: tuple[Variable, ...]
    body: "Node"


@dataclass(frozen=True, eq=False)
class Node:
    """`at` and `end` are its place in the text."""

    at: int = field(kw_only=True)
    end: int = field(kw_only=True)

    @property
    def parts(self) -> Iterator["Node"]:
        """The nodes directly inside it. The body of a definition that it uses is not among them."""
        return _nodes_in(tuple(getattr(self, part.name) for part in fields(self)))


def _nodes_in(value: object) -> Iterator[Node]:
    if isinstance(value, Node):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from _nodes_in(item)


def walk(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting.extend(node.parts)


def walk_with_definitions(node: Node) -> Iterator[Node]:
    """Also through the body of each definition that is made inside it."""
    for part in walk(node):
        yield part
        if isinstance(part, Define):
            yield from walk_with_definitions(part.definition.body)


@dataclass(frozen=True, eq=False)
class Number(Node):
    value: int


@dataclass(frozen=True, eq=False)
class Word(Node):
    text: str


@dataclass(frozen=True, eq=False)
class Name(Node):
    of: Variable | Setting


@dataclass(frozen=True, eq=False)
class DefinitionCall(Node):
    definition: Definition
    arguments: tuple[Node, ...]


class Modifier(NamedTuple):
    """`name` is ro, rr, !, !!, kh, kl, dh, dl or cs. An explosion with no `value` is on the top face."""

    name: str
    sign: str
    value: Node | None


@dataclass(frozen=True, eq=False)
class DiceTerm(Node):
    """Dice with their modifiers. `literal` is the same term as a plain roll, if no number in it is a bracket."""

    count: Node
    die: normal_form.Die | Node
    modifiers: tuple[Modifier, ...]
    literal: normal_form.Pool | normal_form.Middle | None

    @property
    def is_count(self) -> bool:
        """Whether it counts successes, and so is one number."""
        return any(modifier.name == "cs" for modifier in self.modifiers)


@dataclass(frozen=True, eq=False)
class SymbolDice(Node):
    """Dice whose faces each carry some words."""

    count: Node
    faces: tuple[tuple[str, ...], ...]


@dataclass(frozen=True, eq=False)
class Braces(Node):
    """`literal` is its keeps and drops in their plain form, if no count in them is a bracket."""

    members: tuple[Node, ...]
    modifiers: tuple[Modifier, ...]
    literal: tuple[normal_form.Pick, ...] | None


@dataclass(frozen=True, eq=False)
class Nth(Node):
    rank: Node
    of: Node


@dataclass(frozen=True, eq=False)
class Of(Node):
    count: Node
    value: Node


@dataclass(frozen=True, eq=False)
class BuiltinCall(Node):
    """`face` is set for a function whose last argument is read for each die."""

    name: str
    arguments: tuple[Node, ...]
    face: Variable | None = None


@dataclass(frozen=True, eq=False)
class Negation(Node):
    of: Node


class Operation(NamedTuple):
    sign: str
    operand: Node
    at: int


@dataclass(frozen=True, eq=False)
class Arithmetic(Node):
    """Additions and subtractions, or multiplications and divisions, from left to right."""

    first: Node
    steps: tuple[Operation, ...]

    @property
    def is_sum(self) -> bool:
        return self.steps[0].sign in "+-"


@dataclass(frozen=True, eq=False)
class Comparison(Node):
    first: Node
    steps: tuple[Operation, ...]


@dataclass(frozen=True, eq=False)
class Logic(Node):
    word: Literal["and", "or"]
    operands: tuple[Node, ...]


@dataclass(frozen=True, eq=False)
class Not(Node):
    of: Node


CONDITIONS = (Comparison, Logic, Not)


@dataclass(frozen=True, eq=False)
class If(Node):
    branches: tuple[tuple[Node, Node], ...]
    otherwise: Node


@dataclass(frozen=True, eq=False)
class Let(Node):
    variable: Variable
    value: Node


@dataclass(frozen=True, eq=False)
class Set(Node):
    variable: Variable
    value: Node


@dataclass(frozen=True, eq=False)
class Define(Node):
    definition: Definition


@dataclass(frozen=True, eq=False)
class Given(Node):
    condition: Node


@dataclass(frozen=True, eq=False)
class Repeat(Node):
    """`limit` is the condition that ends it if `is_until`, and otherwise the number of passes."""

    is_until: bool
    limit: Node
    body: tuple[Node, ...]
    rounds: Variable

    @property
    def changed(self) -> list[Variable]:
        """The names from outside it that it sets."""
        own = {statement.variable for statement in self.body if isinstance(statement, Let)}
        changed: list[Variable] = []
        for statement in self.body:
            changed += [statement.variable] if isinstance(statement, Set) else []
            changed += statement.changed if isinstance(statement, Repeat) else []
        return [variable for variable in dict.fromkeys(changed) if variable not in own]


@dataclass(frozen=True, eq=False)
class Block(Node):
    statements: tuple[Node, ...]
    value: Node


@dataclass
class Heading:
    """What a rule says about itself."""

    title: str = ""
    about: str = ""
    notes: list[str] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)
    settings: list[Setting] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    success_from: str | None = None
    labels: dict[str, str] = field(default_factory=dict)

    @property
    def words(self) -> set[str]:
        """Its results, and its settings' words."""
        chosen = (setting.values for setting in self.settings if setting.has_words)
        return {*self.results, *(str(value) for values in chosen for value in values)}

    def words_for(self, value: SettingValue) -> str:
        """How a result, or a setting's value, is shown."""
        if isinstance(value, int):
            return str(value)
        return self.labels.get(value) or value[:1].upper() + value[1:].replace("_", " ")


@dataclass(frozen=True, eq=False)
class Rule:
    text: str
    heading: Heading
    body: Block
    is_question: bool
    pools: frozenset[Node]
    unused: tuple[str, ...]
