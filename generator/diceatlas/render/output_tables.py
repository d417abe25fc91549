"""Tables with a row for each of a program's outputs: their summary, and their chances of at least each outcome."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from diceatlas.answers.answer import Answer
from diceatlas.budget import check
from diceatlas.render.charts.distributions import Series
from diceatlas.render.charts.frame import nice_step
from diceatlas.render.figure_tables import Cell, FigureTable, Line
from diceatlas.render.numbers import fixed_percent, uncertain_percent
from diceatlas.render.rule_tables import FIGURES, figures_of

_ROWS_A_TABLE = 25
_MOST_COLUMNS = 30


def summary_table(answers: Sequence[Answer]) -> FigureTable:
    has_notes = any(answer.result.notes for answer in answers)
    lines = []
    for answer in answers:
        cells = [*figures_of(answer.summary), *["See the notes" * bool(answer.result.notes)] * has_notes]
        lines.append(Line(answer.output.label, list(map(Cell, cells))))
    return FigureTable("Summary", ["Output", *FIGURES, *["Cut short"] * has_notes], lines)


def at_least_tables(answers: Sequence[Answer]) -> Iterator[FigureTable]:
    """A table for each run of outputs, so that its headings are never far, and its columns suit those outputs."""
    possible = [answer for answer in answers if answer.rows]
    for start in range(0, len(possible), _ROWS_A_TABLE):
        some = possible[start : start + _ROWS_A_TABLE]
        outcomes, is_whole = _columns(some)
        title = "Chance of at least each outcome" + ("" if is_whole else "; an output's own page has every one")
        lines = [Line(answer.output.label, list(_cells(answer, outcomes))) for answer in some]
        yield FigureTable(title, ["Output", *map(str, outcomes)], lines, scale=(0, 1))


def _columns(answers: Sequence[Answer]) -> tuple[Sequence[int], bool]:
    """The outcomes to show, and whether those are all. Otherwise they are round numbers where the chances change."""
    outcomes = sorted({outcome for answer in answers for outcome in answer.rows.outcomes[: _MOST_COLUMNS + 1]})
    if len(outcomes) <= _MOST_COLUMNS:
        return outcomes, True
    likely = [Series("", answer.rows, "at_least").likely for answer in answers]
    low, high = min(first for first, _ in likely), max(last for _, last in likely)
    step = max(round(nice_step(high - low or 1, _MOST_COLUMNS - 1)), 1)
    return range(low // step * step, high + 1, step), False


def _cells(answer: Answer, outcomes: Sequence[int]) -> Iterator[Cell]:
    check()
    series, total = Series("", answer.rows, "at_least"), answer.rows.total
    for outcome in outcomes:
        ways = series.ways_at_least(outcome)
        text = fixed_percent(ways, total, 1) if answer.is_exact else uncertain_percent(Fraction(ways, total), 1)
        yield Cell(text, ways / total)
