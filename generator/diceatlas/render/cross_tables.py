"""The cross table of two outputs, for people."""

from collections import Counter
from fractions import Fraction
from itertools import pairwise

from diceatlas.answers.answer import JointAnswer
from diceatlas.maths.distribution import Distribution
from diceatlas.render.figure_tables import Cell, FigureTable, Line
from diceatlas.render.numbers import fixed_percent, uncertain_percent
from diceatlas.render.ranges import range_edges, range_name

_MOST_LINES = 40
_TAIL_ONE_IN = 1000


def cross_table(joint: JointAnswer, most_columns: int = 20) -> tuple[FigureTable, list[str]]:
    """The table, with the first output down and the second across, and a note for each whose outcomes are grouped."""
    listing, (first, second) = joint.result.listing, joint.result.outputs
    (down, line_of), (across, column_of) = _groups(joint, 0, _MOST_LINES), _groups(joint, 1, most_columns)
    cells = [[0] * len(across) for _ in down]
    for (one, other), ways in listing.ways.items():
        cells[line_of[one]][column_of[other]] += ways

    def cell(ways: int, *, is_shaded: bool = False) -> Cell:
        chance = Fraction(ways, listing.total)
        text = fixed_percent(ways, listing.total, 2) if listing.is_exact else uncertain_percent(chance, 2)
        return Cell(text, float(chance) if is_shaded else None)

    lines = [
        Line(name, [*(cell(ways, is_shaded=True) for ways in line), cell(sum(line))])
        for name, line in zip(down, cells, strict=True)
    ]
    lines.append(Line("Any", [*(cell(sum(column)) for column in zip(*cells, strict=True)), Cell("")]))
    notes = [
        f"The {len(places):,} outcomes of {output.name} are grouped to fit; CSV and JSON have every pair."
        for output, names, places in ((first, down, line_of), (second, across, column_of))
        if len(names) < len(places)
    ]
    title = f"Chance of each {first.label} with each {second.label}"
    return FigureTable(title, [first.label, *across, "Any"], lines, second.label), notes


def _groups(joint: JointAnswer, side: int, most: int) -> tuple[list[str], dict[int, int]]:
    """The names of one output's lines or columns, and the place among them of each outcome."""
    if names := joint.result.outputs[side].outcome_names:
        return list(map(joint.model.heading.words_for, names)), {place: place for place in range(len(names))}
    margin: Counter[int] = Counter()
    for pair, ways in joint.result.listing.ways.items():
        margin[pair[side]] += ways
    rows = Distribution.from_counts(margin)
    edges = range(len(rows) + 1) if len(rows) <= most else range_edges(rows, max(most - 2, 1), _TAIL_ONE_IN)
    groups = [rows.outcomes[start:stop] for start, stop in pairwise(edges)]
    places = {outcome: place for place, group in enumerate(groups) for outcome in group}
    return [range_name(group[0], group[-1]) for group in groups], places
