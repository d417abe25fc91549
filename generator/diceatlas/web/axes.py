"""The frame of a chart. Places are percentages, so the SVG fits any width while its text keeps its size."""

from collections.abc import Iterable, Sequence
from math import ceil, floor, log10

from markupsafe import Markup, escape


def nice_step(span: float, most_ticks: int) -> float:
    rough = span / most_ticks
    power = 10.0 ** floor(log10(rough))
    return next(multiple * power for multiple in (1, 2, 5, 10) if multiple * power >= rough * (1 - 1e-9))


def chance_ticks(tallest: float) -> list[float]:
    """From zero to just above the tallest chance."""
    step = nice_step(max(tallest, 1e-12), 5)
    return [step * index for index in range(max(ceil(tallest / step - 1e-9), 1) + 1)]


def whole_ticks(low: int, high: int) -> range:
    digits = max(len(str(low)), len(str(high)))
    step = max(round(nice_step(max(high - low, 1), 20 if digits < 3 else 12 if digits < 6 else 4)), 1)
    return range(-(-low // step) * step, high + 1, step)


def hover_band(left: float, width: float, tip: str) -> str:
    return f'<rect class="band" x="{left:.2f}%" width="{width:.2f}%" height="100%"><title>{escape(tip)}</title></rect>'


def legend(entries: Iterable[tuple[str, str]]) -> str:
    """Each entry is the SVG of a swatch, and its text."""
    items = (
        f'<li><svg width="28" height="14" aria-hidden="true">{mark}</svg>{escape(text)}</li>' for mark, text in entries
    )
    return f'<ul class="legend">{"".join(items)}</ul>'


def swatch(style: str) -> str:
    return f'<rect class="{style}" x="12" width="14" height="14" rx="2"/>'


def chart(
    title: str,
    x_label: str,
    x_ticks: Sequence[tuple[float, object]],
    y_label: str,
    y_ticks: Sequence[float],
    marks: str,
    caption: str = "",
) -> Markup:
    """`marks` and `caption` are markup, already escaped; all else is text."""
    frame = []
    for tick in y_ticks:
        y = f"{100 - 100 * tick / y_ticks[-1]:.2f}%"
        frame.append(f'<line class="rule" x1="0" x2="100%" y1="{y}" y2="{y}"/>')
        frame.append(f'<text x="-6" y="{y}" dy="4" text-anchor="end">{100 * tick:.3g}%</text>')
    for index, (x, label) in enumerate(x_ticks):
        crowded = ' class="minor"' if index % 2 and len(x_ticks) > 6 else ""
        frame.append(f'<text{crowded} x="{x:.2f}%" y="100%" dy="18" text-anchor="middle">{escape(label)}</text>')
    return Markup(
        f'<figure class="chart"><div class="plot">'
        f'<svg width="100%" height="100%" role="img" aria-label="{escape(title)}">'
        f"{''.join(frame)}{marks}"
        '<line class="axis" x1="0" x2="100%" y1="100%" y2="100%"/>'
        f'<text class="name" x="50%" y="100%" dy="40" text-anchor="middle">{escape(x_label)}</text>'
        f'<text class="name" x="-44" y="-16">{escape(y_label)}</text>'
        f"</svg></div>{f'<figcaption>{caption}</figcaption>' if caption else ''}</figure>"
    )
