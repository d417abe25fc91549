"""What a part of a rule reads from outside itself, and whether it throws dice."""

from typing import NamedTuple

from diceatlas.language import ast
from diceatlas.language.ast import Declaration, Node


class Mentions(NamedTuple):
    names: frozenset[Declaration]
    throws: bool


class Reader:
    def __init__(self) -> None:
        self._read: dict[Node, Mentions] = {}

    def __call__(self, *nodes: Node) -> Mentions:
        for node in nodes:
            if node not in self._read:
                self._read[node] = self._of(node)
        found = [self._read[node] for node in nodes]
        return Mentions(frozenset().union(*(one.names for one in found)), any(one.throws for one in found))

    def _of(self, node: Node) -> Mentions:
        names, throws = self(*node.parts)
        match node:
            case ast.Name(declaration):
                names = frozenset([declaration])
            case ast.DefinitionCall(definition):
                inner = self(definition.body)
                names, throws = names | inner.names.difference(definition.parameters), throws or inner.throws
            case ast.BuiltinCall(face=face) if face:
                names -= {face}
            case ast.Set(variable):
                names |= {variable}
            case ast.Repeat(body=body, rounds=rounds):
                names, throws = names - _declared(body) - {rounds}, True
            case ast.Block(statements):
                names -= _declared(statements)
        return Mentions(names, throws or isinstance(node, ast.DiceTerm | ast.SymbolDice))


def _declared(statements: tuple[Node, ...]) -> set[Declaration]:
    lets = {statement.variable for statement in statements if isinstance(statement, ast.Let)}
    return {*lets, *(statement.rounds for statement in statements if isinstance(statement, ast.Repeat))}
