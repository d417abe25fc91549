"""The frame of a chart. Places are percentages, so the SVG fits any width while its text keeps its size."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import ceil, floor, log10
from pathlib import Path
from textwrap import shorten, wrap

from markupsafe import escape

_FILE_PLOT_END = 425
_FILE_NOTE_WIDTH = 100


def nice_step(span: float, most_ticks: int) -> float:
    rough = span / most_ticks
    power = 10.0 ** floor(log10(rough))
    return next(multiple * power for multiple in (1, 2, 5, 10) if multiple * power >= rough * (1 - 1e-9))


def chance_ticks(tallest: float) -> list[float]:
    """The ticks of a chance axis, from zero to just above the tallest chance."""
    step = nice_step(max(tallest, 1e-12), 5)
    return [step * index for index in range(max(ceil(tallest / step - 1e-9), 1) + 1)]


def whole_ticks(low: int, high: int) -> range:
    digits = max(len(str(low)), len(str(high)))
    step = max(round(nice_step(max(high - low, 1), 20 if digits < 3 else 12 if digits < 6 else 4)), 1)
    return range(-(-low // step) * step, high + 1, step)


def hover_band(left: float, width: float, tip: str) -> str:
    return f'<rect class="band" x="{left:.2f}%" width="{width:.2f}%" height="100%"><title>{escape(tip)}</title></rect>'


def swatch(style: str) -> str:
    return f'<rect class="{style}" x="12" width="14" height="14" rx="2"/>'


@dataclass(frozen=True)
class Chart:
    """A chart. Its `marks`, and the swatch of each entry of `legend`, are markup, already escaped. All else is text."""

    title: str
    x_label: str
    x_ticks: Sequence[tuple[float, object]]
    y_label: str
    y_ticks: Sequence[float]
    marks: str
    legend: Sequence[tuple[str, str]] = ()
    note: str = ""

    def _drawing(self) -> str:
        frame = []
        for tick in self.y_ticks:
            y = f"{100 - 100 * tick / self.y_ticks[-1]:.2f}%"
            frame.append(f'<line class="rule" x1="0" x2="100%" y1="{y}" y2="{y}"/>')
            frame.append(f'<text x="-6" y="{y}" dy="4" text-anchor="end">{100 * tick:.3g}%</text>')
        for index, (x, label) in enumerate(self.x_ticks):
            crowded = ' class="minor"' if index % 2 and len(self.x_ticks) > 6 else ""
            frame.append(f'<text{crowded} x="{x:.2f}%" y="100%" dy="18" text-anchor="middle">{escape(label)}</text>')
        return (
            f"{''.join(frame)}{self.marks}"
            '<line class="axis" x1="0" x2="100%" y1="100%" y2="100%"/>'
            f'<text class="name" x="50%" y="100%" dy="40" text-anchor="middle">{escape(self.x_label)}</text>'
            f'<text class="name" x="-44" y="-16">{escape(self.y_label)}</text>'
        )

    def __html__(self) -> str:
        items = (
            f'<li><svg width="28" height="14" aria-hidden="true">{mark}</svg>{escape(text)}</li>'
            for mark, text in self.legend
        )
        caption = f'<ul class="legend">{"".join(items)}</ul>' if self.legend else ""
        caption += f"<p>{escape(self.note)}</p>" if self.note else ""
        return (
            '<figure class="chart"><div class="plot">'
            f'<svg width="100%" height="100%" role="img" aria-label="{escape(self.title)}">{self._drawing()}</svg>'
            f"</div><figcaption>{caption}</figcaption></figure>"
        )

    def as_svg(self, notes: Sequence[str] = ()) -> str:
        """The chart as a file that stands alone, with its own styles, title and legend, and the notes of its page."""
        wrapped = (wrap(note, _FILE_NOTE_WIDTH, max_lines=8, break_on_hyphens=False) for note in (self.note, *notes))
        lines = [*self.legend, *(("", line) for note in wrapped for line in note)]
        legend = "".join(
            f'<g transform="translate(60 {_FILE_PLOT_END + 20 * place})">{mark}'
            f'<text x="34" y="12">{escape(text)}</text></g>'
            for place, (mark, text) in enumerate(lines)
        )
        height, title = _FILE_PLOT_END + 20 * len(lines) + 10, escape(shorten(self.title, 110, placeholder="…"))
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="800" height="{height}" viewBox="0 0 800 {height}" '
            f'class="plot-file" role="img"><title>{escape(self.title)}</title><desc>{escape(" ".join(notes))}</desc>'
            f"<style>{_chart_styles()}</style>"
            f'<rect width="100%" height="100%" fill="#fff"/><text class="name" x="16" y="24">{title}</text>'
            f'<svg x="60" y="70" width="720" height="300" overflow="visible">{self._drawing()}</svg>{legend}</svg>\n'
        )


@cache
def _chart_styles() -> str:
    return (Path(__file__).parents[1] / "static" / "charts.css").read_text(encoding="utf-8")
