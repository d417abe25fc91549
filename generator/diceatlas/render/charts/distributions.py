"""Charts of distributions: one alone, several laid over each other, and named results stacked."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, groupby, pairwise

from diceatlas.engine.model import Target
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.listing import Summary
from diceatlas.render.charts import frame
from diceatlas.render.charts.colours import line_styles, line_swatch
from diceatlas.render.charts.frame import HEIGHT, WIDTH, Chart, Scale, stretched
from diceatlas.render.numbers import percent
from diceatlas.render.verdict import at_least_percent, at_most_percent

VIEWS = {"exactly": "Exactly", "at_least": "At least", "at_most": "At most"}
_MOST_BARS = 150
_MOST_MARKERS = 60
_MOST_SERIES_WITH_MARKERS = 12
_HOVER_BANDS = 80
_TICK_CHARACTERS = 50
_TAIL_DRAWN_TO_ONE_IN = 10_000
_NOTHING = Chart("No outcomes", "", (), "No outcomes", (), "", height=0)


class Series:
    """One roll's chances in one view: exactly, at least or at most."""

    def __init__(self, name: str, rows: Distribution, view: str, summary: Summary | None = None) -> None:
        self.name, self.rows, self.view = name, rows, view
        self._floor = summary.min_outcome if summary else rows.lowest if rows and not rows.tail else None
        self._top = summary.max_outcome if summary else None

    @cached_property
    def _below(self) -> list[int]:
        return list(accumulate(self.rows.ways, initial=0))

    @cached_property
    def drawn(self) -> slice:
        """The rows that are drawn. An unbounded roll's rows run to 1e-12, far past where anything would show."""
        rows, below = self.rows, self._below
        if not rows.tail:
            return slice(0, len(rows))
        unseen = rows.total // _TAIL_DRAWN_TO_ONE_IN
        return slice(max(bisect_left(below, unseen) - 1, 0), bisect_left(below, rows.total - unseen))

    @cached_property
    def outcomes(self) -> Sequence[int]:
        return self.rows.outcomes[self.drawn]

    @cached_property
    def values(self) -> list[float]:
        total = self.rows.total
        if self.view == "at_least":
            return [(total - below) / total for below in self._below[self.drawn]]
        return [ways / total for ways in (self._below[1:] if self.view == "at_most" else self.rows.ways)[self.drawn]]

    @property
    def likely(self) -> tuple[int, int]:
        """The outcomes between which all but a thousandth of the chance lies."""
        below, outcomes = self._below, self.rows.outcomes
        slack = below[-1] // 2000
        return outcomes[bisect_right(below, slack) - 1], outcomes[bisect_left(below, below[-1] - slack) - 1]

    def ways_at_least(self, outcome: int) -> int:
        return self.rows.total - self._below[bisect_left(self.rows.outcomes, outcome)]

    def tip(self, outcome: int) -> str:
        """The chance at an outcome, in words."""
        rows = self.rows
        is_top = self._top is not None and outcome >= self._top
        if (rows.tail and outcome > rows.highest and not is_top) or (self._floor is None and outcome < rows.lowest):
            return "past its listed rows"
        below, through = (self._below[find(rows.outcomes, outcome)] for find in (bisect_left, bisect_right))
        if self.view == "at_least":
            ways = 0 if is_top and outcome > rows.highest else rows.total - below
            return at_least_percent(ways, rows.total, self._floor is not None)
        if self.view == "at_most":
            return at_most_percent(through, rows.total, is_top)
        return percent(through - below, rows.total)


class _Plot:
    """The scales that some series share."""

    def __init__(self, series: Sequence[Series]) -> None:
        self.series, self.view = series, VIEWS[series[0].view]
        self.outcomes = series[0].outcomes if len(series) == 1 else sorted({x for s in series for x in s.outcomes})
        self.low, self.high = self.outcomes[0], self.outcomes[-1]
        few = 1 < len(self.outcomes) <= _MOST_BARS
        self.pitch = min(b - a for a, b in pairwise(self.outcomes)) if few else 1
        self.span = self.high - self.low + self.pitch
        self.scale = Scale.covering(0, max(max(s.values) for s in series) if series[0].view == "exactly" else 1)

    def x(self, outcome: int) -> float:
        return 100 * (outcome - self.low + self.pitch / 2) / self.span

    def y(self, value: float) -> float:
        return self.scale.y(value)

    def corners(self, series: Series, start: int = 0, stop: int | None = None) -> Iterator[tuple[str, str]]:
        """Every outcome as a point of a path, less those that add nothing to a level stretch."""
        # In halves of a unit, which is finer than can be seen.
        scale = 2 * HEIGHT / self.scale.values[-1]
        heights = [round(value * scale) for value in series.values[start:stop]]
        for height, run in groupby(heights):
            length = len(list(run))
            for index in (start, start + length - 1)[: min(length, 2)]:
                yield f"{self.x(series.outcomes[index]) * WIDTH / 100:.1f}", f"{HEIGHT - height / 2:g}"
            start += length

    def _bands(self) -> Iterator[str]:
        outcomes = self.outcomes
        if len(outcomes) > _MOST_BARS:
            middles = (self.low + (2 * i + 1) * (self.span - 1) // (2 * _HOVER_BANDS) for i in range(_HOVER_BANDS))
            outcomes = sorted({outcomes[bisect_left(outcomes, middle)] for middle in middles})
        edges = [0, *((self.x(a) + self.x(b)) / 2 for a, b in pairwise(outcomes)), 100]
        for outcome, (left, right) in zip(outcomes, pairwise(edges), strict=True):
            tips = "".join(f"\n{s.name}: {s.tip(outcome)}" for s in self.series)
            lead = f"{self.view} {outcome}"
            yield frame.hover_band(
                left, right - left, lead + tips if self.series[1:] else f"{lead}: {self.series[0].tip(outcome)}"
            )

    def finish(self, marks: str, legend: Sequence[tuple[str, str]]) -> Chart:
        is_cut = any(len(s.outcomes) < len(s.rows) for s in self.series)
        chance = f"Chance of {self.view.lower()} this outcome"
        ticks = self.outcomes if len(self.outcomes) <= 12 and self.span == self.pitch * len(self.outcomes) else None
        return Chart(
            f"{chance}, for {', '.join(s.name for s in self.series)}",
            "Outcome",
            [(self.x(tick), tick) for tick in ticks or frame.whole_ticks(self.low, self.high)],
            chance,
            self.scale.ticks,
            marks + "".join(self._bands()),
            legend,
            "The chart stops where less than 0.01% of an unbounded roll is left." if is_cut else "",
        )


def distribution_chart(series: Series, target: Target | None = None) -> Chart:
    if not series.rows:
        return _NOTHING
    plot = _Plot([series])

    def style(outcome: int) -> str:
        return "miss" if target and not target.holds(outcome) else "hit"

    legend = [(frame.swatch("hit"), str(target).capitalize()), (frame.swatch("miss"), "Otherwise")] if target else []
    if len(series.outcomes) <= _MOST_BARS:
        return plot.finish(_bars(plot, series, style), legend)
    paths, start = [], 0
    for name, run in groupby(series.outcomes, style) if target else [("hit", iter(series.outcomes))]:
        stop = start + len(list(run))
        paths.append(
            _spikes(plot, series, start, stop, name) if series.rows.has_gaps else _area(plot, series, start, stop, name)
        )
        start = stop
    return plot.finish(stretched("".join(paths)), legend)


def _bars(plot: _Plot, series: Series, style: Callable[[int], str]) -> str:
    width = min(max(84 * plot.pitch / plot.span, 0.4), 16)
    return "".join(
        f'<rect class="{style(outcome)}" x="{plot.x(outcome) - width / 2:.2f}%" width="{width:.2f}%" '
        f'y="{plot.y(value):.2f}%" height="{100 - plot.y(value):.2f}%"/>'
        for outcome, value in zip(series.outcomes, series.values, strict=True)
    )


def _area(plot: _Plot, series: Series, start: int, stop: int, style: str) -> str:
    corners = list(plot.corners(series, start, stop))
    outline = " ".join(f"{x} {y}" for x, y in corners)
    return f'<path class="{style} area" d="M{corners[0][0]} {HEIGHT}L{outline}V{HEIGHT}Z"/>'


def _spikes(plot: _Plot, series: Series, start: int, stop: int, style: str) -> str:
    return f'<path class="{style} area" d="{_strokes(plot, series, start, stop)}"/>'


def _strokes(plot: _Plot, series: Series, start: int, stop: int) -> str:
    """The path for outcomes with gaps. Of those that share a thousandth of the width, the tallest hides the rest."""
    tallest: dict[float, float] = {}
    for outcome, value in zip(series.outcomes[start:stop], series.values[start:stop], strict=True):
        column = round(plot.x(outcome) * 10) * WIDTH / 1000
        tallest[column] = max(value, tallest.get(column, 0))
    return "".join(f"M{x:g} {HEIGHT}V{plot.y(value) * HEIGHT / 100:.1f}" for x, value in tallest.items())


def _steps(plot: _Plot, series: Series) -> str:
    """The path for at least or at most, which is level between outcomes, and on to both edges of the chart."""
    corners, is_rising = list(plot.corners(series)), series.view == "at_most"
    certain = round(plot.y(1) * HEIGHT / 100)
    if is_rising:
        return f"M0 {HEIGHT}" + "".join(f"H{x}V{y}" for x, y in corners) + f"V{certain}H{WIDTH}"
    return f"M0 {certain}" + "".join(f"V{y}H{x}" for x, y in corners) + f"V{HEIGHT}H{WIDTH}"


def _outline(plot: _Plot, series: Series) -> str:
    """A series' path. No line passes over an outcome that cannot happen: each stretch of possible ones stands alone."""
    if series.view != "exactly":
        return _steps(plot, series)
    if series.rows.has_gaps and len(series.outcomes) > _MOST_BARS:
        return _strokes(plot, series, 0, len(series.outcomes))
    outcomes = series.outcomes
    breaks = [place for place in range(1, len(outcomes)) if outcomes[place] - outcomes[place - 1] > 1]
    stretches = (list(plot.corners(series, start, stop)) for start, stop in pairwise([0, *breaks, len(outcomes)]))
    return "".join(
        "M" + " ".join(f"{x} {y}" for x, y in corners) + (f"V{HEIGHT}" if len(corners) == 1 else "")
        for corners in stretches
    )


def overlay_chart(series: Sequence[Series], ordered_by: str = "") -> Chart:
    """Several series laid over each other. If they are the values of a setting, they are `ordered_by` its label."""
    if not (series := [one for one in series if one.rows]):
        return _NOTHING
    plot, styles = _Plot(series), line_styles(len(series), is_ordered=bool(ordered_by))
    lines, markers = [], []
    for style, one in zip(styles, series, strict=True):
        lines.append(f'<g {style}><path class="line" d="{_outline(plot, one)}"/></g>')
        if len(one.outcomes) <= _MOST_MARKERS and len(series) <= _MOST_SERIES_WITH_MARKERS:
            dots = (
                f'<circle class="dot" r="3" cx="{plot.x(outcome):.2f}%" cy="{plot.y(value):.2f}%"/>'
                for outcome, value in zip(one.outcomes, one.values, strict=True)
            )
            markers.append(f"<g {style}>{''.join(dots)}</g>")
    legend = [(line_swatch(style), one.name) for style, one in zip(styles, series, strict=True)]
    return replace(plot.finish(stretched("".join(lines)) + "".join(markers), legend), legend_title=ordered_by)


def stacked_chart(
    x_label: str, stacks: Mapping[str, Distribution], results: Sequence[tuple[str, str]], chosen: str
) -> Chart:
    """A chart of named results at each value of a setting, with the best lowest.

    `stacks` holds the ways of each result, worst first, and `results` their names and styles.
    """
    pitch, marks = 100 / len(stacks), []
    for place, (value, rows) in enumerate(stacks.items()):
        top, box = 0.0, f'x="{(place + 0.06) * pitch:.2f}%" width="{0.88 * pitch:.2f}%"'
        tips = [f"{x_label} {value}"]
        for ways, (name, style) in zip(rows.ways, results, strict=True):
            if ways:
                marks.append(f'<rect class="{style}" {box} y="{top:.2f}%" height="{100 * ways / rows.total:.2f}%"/>')
            top += 100 * ways / rows.total
            tips.append(f"{name}: {percent(ways, rows.total)}")
        if value == chosen:
            marks.append(f'<rect class="chosen" {box} height="100%"/>')
        marks.append(frame.hover_band(place * pitch, pitch, "\n".join(tips)))
    every = -(-len(stacks) * max(2, *map(len, stacks)) // _TICK_CHARACTERS)
    ticks = [((place + 0.5) * pitch, value) for place, value in enumerate(stacks) if place % every == 0]
    legend = [(frame.swatch(style), name) for name, style in reversed(results)]
    title = f"Chance of each result by {x_label.lower()}"
    return Chart(title, x_label, ticks, "Chance of each result", Scale.covering(0, 1).ticks, "".join(marks), legend)
