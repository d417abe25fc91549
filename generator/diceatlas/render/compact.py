"""A summary in its compact form, for a game to look up: nested arrays, with one level for each setting."""

from collections.abc import Sequence
from typing import Any

from diceatlas.answers.outputs import by_place
from diceatlas.answers.summary import SummaryRow, SummaryTable


def compact(summary: SummaryTable) -> dict[str, Any]:
    """A whole summary, in the table's order, as its `axes` and the arrays of each output."""
    lengths, rows = [len(values) for values in summary.axes.values()], summary.rows
    head = {"axes": {name: list(values) for name, values in summary.axes.items()}}
    exactness = {"is_exact": all(row.is_exact for row in rows)}
    if not summary.lists_outputs:
        return head | exactness | _arrays(rows, lengths)
    each = {output.name: _arrays(own, lengths) for output, own in by_place(rows)}
    return head | exactness | {"outputs": each}


def _arrays(rows: Sequence[SummaryRow], lengths: Sequence[int]) -> dict[str, Any]:
    """The rows' chances, or else their means, or else the chances of each named result.

    Only several rolls can be of different kinds, and then need more than one of these.
    """
    arrays: dict[str, Any] = {}
    if any(row.chance is not None for row in rows):
        arrays["chance"] = _nested([None if row.chance is None else float(row.chance) for row in rows], lengths)
    if any(row.chance is None and row.mean is not None for row in rows) or all(row.median is None for row in rows):
        arrays["mean"] = _nested([None if row.mean is None else float(row.mean) for row in rows], lengths)
    shares = [dict(zip(row.output.result_names, map(float, row.shares), strict=False)) for row in rows]
    if names := dict.fromkeys(name for one in shares for name in one):
        arrays["results"] = {name: _nested([one.get(name) for one in shares], lengths) for name in names}
    return arrays


def _nested(figures: list[Any], lengths: Sequence[int]) -> Any:
    for length in reversed(lengths):
        figures = [figures[start : start + length] for start in range(0, len(figures), length)]
    return figures[0]
