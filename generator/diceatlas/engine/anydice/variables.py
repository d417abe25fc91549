"""Which variables a piece of a program reads from outside itself. A function sees all those of its caller."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from diceatlas.budget import check
from diceatlas.language.anydice import ast


class Uses(NamedTuple):
    """What some statements may read before they assign it, and their calls, each with what is assigned by then."""

    reads: set[str]
    calls: dict[ast.Signature, frozenset[str]]


def uses_of(nodes: Iterable[ast.Node], assigned: Iterable[str] = ()) -> Uses:
    _follow(nodes, frozenset(assigned), uses := Uses(set(), {}))
    return uses


def _follow(nodes: Iterable[ast.Node], assigned: frozenset[str], uses: Uses) -> frozenset[str] | None:
    """Adds the uses of some nodes. Gives what is surely assigned after them, or None if they end in a result."""
    for node in nodes:
        check()
        if isinstance(node, ast.If):
            _read([condition for condition, _ in node.branches], assigned, uses)
            blocks = [*(block for _, block in node.branches), node.otherwise]
            after = [own for own in [_follow(block, assigned, uses) for block in blocks] if own is not None]
            if not after:
                return None
            assigned = frozenset.intersection(*after)
        elif isinstance(node, ast.Loop):
            _read([node.over], assigned, uses)
            _follow(node.body, assigned | {node.name}, uses)
        else:
            _read([node], assigned, uses)
            if isinstance(node, ast.Result):
                return None
            assigned = assigned | {node.name} if isinstance(node, ast.Assignment) else assigned
    return assigned


def _read(nodes: Iterable[ast.Node], assigned: frozenset[str], uses: Uses) -> None:
    for node in ast.walk(nodes):
        if isinstance(node, ast.Variable) and node.name not in assigned:
            uses.reads.add(node.name)
        elif isinstance(node, ast.Call):
            uses.calls[node.signature] = uses.calls.get(node.signature, assigned) & assigned


def all_reads(uses: Uses, uses_in: Callable[[ast.Signature], Uses | None]) -> set[str]:
    """Those reads, with the reads of every function that is called, however deeply."""
    reads = set(uses.reads)
    # For each function, what is assigned on every way to it.
    hidden: dict[ast.Signature, frozenset[str]] = {}
    waiting = list(uses.calls.items())
    while waiting:
        check()
        signature, assigned = waiting.pop()
        if (own := uses_in(signature)) and not (signature in hidden and hidden[signature] <= assigned):
            assigned = hidden[signature] = hidden.get(signature, assigned) & assigned
            reads |= own.reads - assigned
            waiting += [(callee, assigned | by_then) for callee, by_then in own.calls.items()]
    return reads
