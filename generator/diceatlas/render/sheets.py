"""Rows of cells as aligned text, CSV and Markdown. Whatever a cell says, it stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

_FORMULA = re.compile(r"[=+\-@\t\r]")
_PLAIN_NUMBER = re.compile(r"[-+]?[0-9]+(,[0-9]{3})*(\.[0-9]+)?(e[-+]?[0-9]+)?[%+]?")
_MARKDOWN_SIGNS = re.compile(r"[\\|*_\[\]`~&]|<(?=[A-Za-z/!?])")


def aligned(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """Rows as lines of a plain table: the first `left` columns to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if place < left else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]


def as_text_cell(cell: object) -> object:
    """A cell that a spreadsheet will not run: text that starts like a formula gets an apostrophe before it."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell.lstrip(" ")) and not _PLAIN_NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def to_csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(as_text_cell, row) for row in rows)
    return text.getvalue()


def markdown_text(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", text)


def to_markdown(rows: Sequence[Sequence[str]], *, numeric: bool = True, is_markup: bool = False) -> str:
    head, *body = rows if is_markup else [list(map(markdown_text, row)) for row in rows]
    rule = ["---", *(["--:" if numeric else "---"] * (len(head) - 1))]
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, rule, *body))
