"""A table of figures drawn as curves, or as a heat map."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import groupby, pairwise

from markupsafe import escape

from diceatlas.budget import check
from diceatlas.render.charts import frame
from diceatlas.render.charts.colours import heat, line_styles, line_swatch
from diceatlas.render.charts.frame import HEIGHT, WIDTH, Chart, Scale, Ticks, stretched, text_width
from diceatlas.render.figure_tables import Cell, FigureTable
from diceatlas.render.numbers import figure, fixed_figure, percent_of, uncertain_percent

# In percent, at each end of a curve.
_MARGIN = 5
# In percent of the height, from one point to the next.
_STEEP = 6
_MOST_DOTS = 40
_MOST_LABELLED_DOTS = 13
_MOST_HOVER_BANDS = 150
_LINE_HEIGHT, _LEAST_LINE_HEIGHT, _MOST_HEIGHT = 34, 16, 1000
_KEY_STEPS = 5


def curve_chart(table: FigureTable) -> Chart:
    """A line for each column of a table, against its rows. Rows that are numbers stand at their true distances."""
    lines, (x_label, *names) = table.lines, table.headings
    numbers = [line.number for line in lines if line.number is not None]
    if numbers:
        lines = sorted(lines, key=lambda line: line.number or 0)
    places = sorted(numbers) or range(len(lines))
    margin = _MARGIN if numbers else 50 / len(lines)

    def x(place: int) -> float:
        return margin + (100 - 2 * margin) * (place - places[0]) / (places[-1] - places[0]) if places[1:] else 50

    xs, columns = list(map(x, places)), list(zip(*(line.cells for line in lines), strict=True))
    scale, styles = _scale(table), line_styles(len(names), is_ordered=bool(table.above) and len(names) > 3)
    paths, marks = [], []
    for style, cells in zip(styles, columns, strict=True):
        check()
        points, path = [], ""
        # A cell with no figure is a gap in the line.
        for has_figure, run in groupby(zip(xs, cells, strict=True), lambda pair: pair[1].heat is not None):
            if has_figure:
                points += (own := [(across, scale.y(cell.heat or 0)) for across, cell in run])
                path += "M" + " ".join(f"{across * WIDTH / 100:.1f} {up * HEIGHT / 100:.1f}" for across, up in own)
        paths.append(f'<g {style}><path class="line" d="{path}"/></g>')
        dots = (f'<circle class="dot" r="3.2" cx="{across:.2f}%" cy="{up:.2f}%"/>' for across, up in points)
        marks.append(f"<g {style}>{''.join(dots)}</g>" if len(points) <= _MOST_DOTS else "")
        if (
            len(names) == 1
            and len(cells) == len(points) <= _MOST_LABELLED_DOTS
            and _fit(xs, [cell.text for cell in cells])
        ):
            marks += _labels(points, cells)
    edges = [0, *((left + right) / 2 for left, right in pairwise(xs)), 100]
    for line, (left, right) in zip(lines, pairwise(edges), strict=True) if len(lines) <= _MOST_HOVER_BANDS else ():
        tips = (f"{table.above} {name}: {cell.text}".strip() for name, cell in zip(names, line.cells, strict=True))
        marks.append(frame.hover_band(left, right - left, "\n".join([f"{x_label} {line.name}", *tips])))
    labels = [line.name for line in lines]
    ticks: Ticks
    if numbers and not _fit(xs, labels):
        ticks = [(x(tick), tick) for tick in frame.whole_ticks(places[0], places[-1])]
    else:
        ticks = _spaced(xs, labels)
    has_legend = names != [table.quantity]
    return Chart(
        _title(table),
        x_label,
        ticks,
        table.quantity,
        scale.ticks,
        stretched("".join(paths)) + "".join(marks),
        [(line_swatch(style), name) for style, name in zip(styles, names, strict=True) if has_legend],
        legend_title=table.above,
    )


def _labels(points: Sequence[tuple[float, float]], cells: Sequence[Cell]) -> Iterator[str]:
    """Each point's figure, above it. Where the curve is steep, it stands to the side away from that."""
    heights = [up for _, up in points]
    for place, ((across, up), cell) in enumerate(zip(points, cells, strict=True)):
        before, after = heights[max(place - 1, 0)], heights[min(place + 1, len(points) - 1)]
        anchor = "middle" if up - min(before, after) < _STEEP else "end" if after < before else "start"
        where = f'x="{across:.2f}%" y="{up:.2f}%" dy="-10" text-anchor="{anchor}"'
        yield f'<text class="name minor" {where}>{escape(cell.text)}</text>'


def _title(table: FigureTable) -> str:
    return " and ".join(filter(None, (f"{table.quantity} by {table.headings[0]}", table.above)))


def _scale(table: FigureTable) -> Scale:
    """The scale of some curves. It starts from zero, unless means would then be squeezed against its top or foot."""
    low, high = min(table.heats, default=0), max(table.heats, default=0)
    if table.is_of_chances or low == high or high - low > max(-low, high) / 4:
        low, high = min(low, 0), max(high, 0)
    return Scale.covering(low, high, is_of_chances=table.is_of_chances)


def _fit(xs: Sequence[float], labels: Sequence[str]) -> bool:
    """Whether these labels can stand at these places without touching."""
    pairs = pairwise(zip(xs, map(text_width, labels), strict=True))
    return all((right - left) * WIDTH / 100 >= (one + other) / 2 + 6 for (left, one), (right, other) in pairs)


def _spaced(xs: Sequence[float], labels: Sequence[str]) -> Ticks:
    """Every label at its place, or as many as fit at even steps."""
    step = next(step for step in range(1, len(xs) + 1) if _fit(xs[::step], labels[::step]))
    return list(zip(xs[::step], labels[::step], strict=True))


def heat_chart(table: FigureTable) -> Chart:
    """A table with each cell coloured by its figure, which is written on it if there is room."""
    lines, (y_label, *names) = table.lines, table.headings
    low, high = min(table.heats, default=0), max(table.heats, default=0)
    height = min(max(min(_LINE_HEIGHT * len(lines), _MOST_HEIGHT // 2), _LEAST_LINE_HEIGHT * len(lines)), _MOST_HEIGHT)
    wide, tall = 100 / len(names), 100 / len(lines)
    written = _cell_texts(table, WIDTH / len(names) - 2) if height >= _LEAST_LINE_HEIGHT * len(lines) else None
    has_room = written is not None
    edges = ' stroke="#fff"' if has_room else ' shape-rendering="crispEdges"'
    cells, texts = [], []
    for row, line in enumerate(lines):
        check()
        for column, cell in enumerate(line.cells):
            fill, ink = ("#fff", "#55646c") if cell.heat is None else heat((cell.heat - low) / (high - low or 1))
            box = f'x="{column * wide:.3f}%" y="{row * tall:.3f}%" width="{wide:.3f}%" height="{tall:.3f}%"'
            cells.append(f'<rect {box} fill="{fill}"/>')
            middle = f'x="{(column + 0.5) * wide:.2f}%" y="{(row + 0.5) * tall:.2f}%" dy="4"'
            texts.append(f'<text {middle} style="fill:{ink}">{escape(written[row][column])}</text>' if written else "")
    every = -(-_LEAST_LINE_HEIGHT * len(lines) // height)
    return Chart(
        _title(table),
        table.above,
        _spaced([(column + 0.5) * wide for column in range(len(names))], names),
        table.quantity,
        [((row + 0.5) * tall, line.name) for row, line in enumerate(lines) if row % every == 0],
        f'<g{edges}>{"".join(cells)}</g><g text-anchor="middle">{"".join(texts)}</g>',
        [] if has_room else _key(low, high, table.is_of_chances),
        y_label=y_label,
        height=height,
    )


def _cell_texts(table: FigureTable, room: float) -> list[list[str]] | None:
    """The figures to write in cells of this width, with fewer places if need be. None if they cannot fit."""

    def shortened(cell: Cell, places: int | None) -> str:
        if places is None or cell.heat is None or cell.text in ("0%", "100%"):
            return cell.text
        return (
            uncertain_percent(Fraction(repr(cell.heat)), places)
            if table.is_of_chances
            else fixed_figure(cell.heat, places)
        )

    # Means that all have two places line up, and that is enough of them unless they are small.
    are_large_means = not table.is_of_chances and min(filter(None, map(abs, table.heats)), default=1) >= 0.1
    for places in (2 if are_large_means else None, 1, 0):
        texts = [[shortened(cell, places) for cell in line.cells] for line in table.lines]
        if all(text_width(text) <= room for line in texts for text in line):
            return texts
    return None


def _key(low: float, high: float, is_of_chances: bool) -> list[tuple[str, str]]:
    """The legend of a heat map whose cells are too small for their figures."""
    shares = [step / _KEY_STEPS for step in range(_KEY_STEPS + 1)] if high > low else [0]
    values = (low + (high - low) * share for share in shares)
    return [
        (
            f'<rect fill="{heat(share)[0]}" stroke="#c9c4b8" {frame.SWATCH_BOX}/>',
            percent_of(Fraction(value)) if is_of_chances else figure(value),
        )
        for share, value in zip(shares, values, strict=True)
    ]
