"""A box plot with a row for each of many distributions, where their lines could not be told apart."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from math import ceil, floor

from markupsafe import escape

from diceatlas.answers.answer import Answer
from diceatlas.budget import check
from diceatlas.maths.distribution import Distribution
from diceatlas.render.charts import frame
from diceatlas.render.charts.frame import Chart
from diceatlas.render.numbers import figure

_ROW_HEIGHT, _AXIS_HEIGHT = 30, 26
_ROWS_UNDER_AN_AXIS = 20
_LONGEST_NAME = 60
# In percent, at each side.
_MARGIN = 2
_PERCENTILES = (1, 25, 75, 99)


def _percentiles(rows: Distribution) -> list[int]:
    through = list(accumulate(rows.ways))
    return [rows.outcomes[bisect_left(through, -(-through[-1] * share // 100))] for share in _PERCENTILES]


def box_plot(answers: Sequence[Answer]) -> Chart:
    """Each answer under its label: a line over nearly all its outcomes, a box over the middle half, and its mean."""
    spreads = [_percentiles(answer.rows) if answer.rows else [] for answer in answers]
    means = [answer.summary.mean for answer in answers if answer.rows]
    ends = [end for spread in spreads for end in spread] + list(map(floor, means))
    low, high = min(ends, default=0), max([*ends, *map(ceil, means)], default=0)

    def x(value: float) -> float:
        return _MARGIN + (100 - 2 * _MARGIN) * (value - low) / (high - low or 1)

    ticks = frame.whole_ticks(low, high)
    ticks, marks, top = ticks[:: -(-len(ticks) // 8) or 1], [], 0
    for place, (answer, spread) in enumerate(zip(answers, spreads, strict=True)):
        check()
        if place % _ROWS_UNDER_AN_AXIS == 0:
            foot = top + _AXIS_HEIGHT + _ROW_HEIGHT * min(_ROWS_UNDER_AN_AXIS, len(answers) - place)
            for tick in ticks:
                marks.append(f'<text x="{x(tick):.2f}%" y="{top + 18}" text-anchor="middle">{tick}</text>')
                marks.append(
                    f'<line class="rule" x1="{x(tick):.2f}%" x2="{x(tick):.2f}%" y1="{top + 22}" y2="{foot}"/>'
                )
            top += _AXIS_HEIGHT
        label = answer.output.label
        name = escape(label if len(label) <= _LONGEST_NAME else f"{label[:_LONGEST_NAME]}…")
        aside = f"mean {figure(answer.summary.mean)}" if spread else "no outcomes"
        marks.append(f'<text y="{top + 12}"><tspan class="name">{name}</tspan> · {aside}</text>')
        if spread:
            first, lower, upper, last = map(x, spread)
            marks.append(
                f'<line class="axis" x1="{first:.2f}%" x2="{last:.2f}%" y1="{top + 21}" y2="{top + 21}"/>'
                f'<rect class="w2" x="{lower:.2f}%" width="{upper - lower:.2f}%" y="{top + 16}" height="10"/>'
                f'<circle class="s3 dot" r="4" cx="{x(float(answer.summary.mean)):.2f}%" cy="{top + 21}"/>'
            )
        top += _ROW_HEIGHT
    legend = [
        ('<circle class="s3 dot" r="4" cx="19" cy="7"/>', "Mean"),
        (frame.swatch("w2"), "The middle half of throws"),
        ('<line class="axis" x2="26" y1="7" y2="7"/>', "All but the lowest and highest 1%"),
    ]
    title = "Mean and spread of each output"
    return Chart(title, "", (), title, (), "".join(marks), legend, height=top)
