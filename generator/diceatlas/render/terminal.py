"""An answer, laid out for a terminal."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, pairwise
from textwrap import wrap

from diceatlas.answers.answer import Answer
from diceatlas.language.settings import in_words
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.figures import equivalent_die
from diceatlas.maths.listing import Summary
from diceatlas.render.notes import notes_of
from diceatlas.render.numbers import figure, one_in, percent
from diceatlas.render.sheets import aligned
from diceatlas.render.verdict import at_least_percent, at_most_percent, verdict

_MOST_ROWS = 200
_GROUPED_ROWS = 40
_TAIL_ONE_IN = 10**6
_SHORTEST_BAR = 6
_EIGHTHS = " ▏▎▍▌▋▊▉"


def as_text(answer: Answer, width: int, has_blocks: bool) -> Iterator[str]:
    width, summary = max(width, 24), answer.summary
    paragraphs = []
    total = answer.rows.total
    if said := verdict(answer):
        asked = "Success" if answer.result_names else answer.heading.title or answer.question
        paragraphs += [f"{asked}: " + " = ".join(filter(None, (said.fraction, said.percent))) + said.aside, ""]
    out_of = f", out of {total} ways" if total < 10**24 and not answer.rows.tail else ""
    figures = f"mean {figure(summary.mean)}, spread {figure(summary.stdev)}, median {summary.median}, "
    paragraphs += [
        f"{answer.name}: {answer.description}" if answer.name != answer.description else answer.name,
        *([f"with {in_words(answer.settings)}"] if answer.settings else []),
        f"{'' if answer.result_names else figures}"
        f"entropy {figure(summary.entropy_bits)} bits (like a d{equivalent_die(summary.entropy_bits):.2f}){out_of}",
        *(f"Note: {note}" for note in notes_of(answer)),
    ]
    rows, names = answer.listed, list(map(answer.heading.words_for, answer.result_names))
    edges = list(range(len(rows) + 1)) if names else _row_edges(rows)
    if len(edges) <= len(rows):
        paragraphs.append(f"The {len(answer.rows):,} outcomes are grouped to fit; --csv and --json give every one.")
    for paragraph in paragraphs:
        yield from wrap(paragraph, width, subsequent_indent="  ", break_on_hyphens=False) or [""]
    yield ""
    yield from _table(rows, summary, edges, names, width, has_blocks)


def _row_edges(rows: Distribution) -> list[int]:
    """Where each printed row starts. A long roll gets ranges of equal length, and one for each far tail."""
    if len(rows) <= _MOST_ROWS:
        return list(range(len(rows) + 1))
    through, far = list(accumulate(rows.ways)), rows.total // _TAIL_ONE_IN
    start, stop = bisect_left(through, far), min(bisect_left(through, rows.total - far) + 1, len(rows))
    step = -(-(stop - start) // _GROUPED_ROWS)
    return sorted({0, *range(start, stop, step), stop, len(rows)})


def _table(
    rows: Distribution, summary: Summary, edges: list[int], names: list[str], width: int, has_blocks: bool
) -> Iterator[str]:
    total, below, heights = rows.total, 0, []
    table = [["result" if names else "outcome", "chance", "1 in", "at least", "at most"]]
    for start, stop in pairwise(edges):
        ways, first, last = sum(rows.ways[start:stop]), rows.outcomes[start], rows.outcomes[stop - 1]
        chances = (
            percent(ways, total),
            one_in(ways, total),
            at_least_percent(total - below, total, summary.min_outcome is not None),
            at_most_percent(below + ways, total, last == summary.max_outcome),
        )
        table.append([names[first] if names else str(first) if first == last else f"{first}..{last}", *chances])
        heights.append(ways)
        below += ways
    # On a narrow terminal, the last columns make way for the bars.
    for kept in ((0, 1, 2, 3, 4), (0, 1, 3, 4), (0, 1, 3), (0, 1)):
        header, *lines = aligned([[row[index] for index in kept] for row in table], left=0)
        if (room := width - len(header) - 2) >= _SHORTEST_BAR:
            break
    yield header
    tallest, room = max(heights), max(min(room, 50), 0)
    for line, ways in zip(lines, heights, strict=True):
        whole, part = divmod(8 * room * ways // tallest, 8)
        yield f"{line}  {'█' * whole + _EIGHTHS[part] if has_blocks else '#' * whole}".rstrip()
