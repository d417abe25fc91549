"""Charts as a file that stands alone, in SVG or PNG, with all that its reader needs to know."""

import re
from collections.abc import Sequence
from textwrap import wrap
from typing import NamedTuple

from markupsafe import escape

from diceatlas.budget import expect
from diceatlas.render.charts.frame import WIDTH, Chart, mark_styles, text_width
from diceatlas.user_text import printable

CHART_FORMATS = ("svg", "png")
_MARGIN = 32
_WIDEST_TICK = 300
_MOST_LINES_OF_A_NOTE = 12
_LONGEST_LEGEND = 120
_FONT = "Source Sans Pro"
_STYLES = (
    f'.plot {{ font-family: "{_FONT}", "Segoe UI", Helvetica, Arial, sans-serif; }} .plot text {{ font-size: 13px; }} '
    ".plot .title { fill: #14303f; font-size: 24px; font-weight: 600; } .plot .settings { font-size: 15px; } "
    ".plot .quantity { font-size: 15px; } .plot .caveat { font-size: 12px; }"
)
# Twice the size is sharp on any screen. A very tall picture is drawn smaller, to keep within memory.
_ZOOM, _MOST_PIXELS = 2, 24_000_000


class Picture(NamedTuple):
    """Some charts, one under another, with a `title`, the `settings` that they are at, and their `notes`.

    `left_out` says so if there were too many charts to draw them all. `source` is the text that was asked, which only
    the description of an SVG holds.
    """

    charts: Sequence[Chart]
    title: str
    settings: str = ""
    notes: Sequence[str] = ()
    left_out: str = ""
    source: str = ""

    def as_svg(self) -> str:
        return _Page(self).svg()

    def as_png(self) -> bytes:
        # Loaded on first use, so that nothing else starts slower for them.
        import font_source_sans_pro
        import resvg_py

        page = _Page(self)
        pixels = min(_ZOOM**2 * page.width * page.height, _MOST_PIXELS)
        expect(pixels * 5e-8, 8 * pixels)
        # With a font of our own, a machine that has none still draws the text.
        fonts = [font_source_sans_pro.font_files_ttf[name] for name in ("SourceSansPro", "SourceSansProSemibold")]
        zoom = (pixels / (page.width * page.height)) ** 0.5
        return resvg_py.svg_to_bytes(page.svg(), zoom=zoom, font_files=fonts)

    def content(self, kind: str) -> bytes:
        return self.as_png() if kind == "png" else self.as_svg().encode()


class _Page:
    """A picture laid out from the top down. `height` is how far that has got."""

    def __init__(self, picture: Picture) -> None:
        self._picture, self._parts, self.height = picture, list[str](), _MARGIN - 8
        self._left = _MARGIN + max(map(_room_for_ticks, picture.charts))
        self.width = self._left + WIDTH + _MARGIN
        self._text(picture.title, "title", 24, most_lines=3)
        self._text(picture.settings, "settings", 15)
        for chart in picture.charts:
            self._chart(chart)
        self.height += 8
        for note in dict.fromkeys([*(chart.note for chart in picture.charts), picture.left_out, *picture.notes]):
            self._text(note, "caveat", 12, most_lines=_MOST_LINES_OF_A_NOTE)
        self.height += 16
        credit = f'x="{self.width - _MARGIN}" y="{self.height}" text-anchor="end"'
        self._parts.append(f'<text class="caveat" {credit}>Counted by Dice Atlas</text>')
        self.height += 18

    def _text(self, text: str, style: str, size: int, most_lines: int | None = None) -> None:
        text = printable(text)
        characters = int((self.width - 2 * _MARGIN) * len(text) / (0.9 * text_width(text, size))) if text else 1
        for line in wrap(text, characters, max_lines=most_lines, placeholder=" …", break_on_hyphens=False):
            self.height += round(1.4 * size)
            self._parts.append(
                f'<text class="{style}" x="{_MARGIN}" y="{self.height - size // 3}">{escape(line)}</text>'
            )

    def _legend(self, chart: Chart) -> None:
        entries = [("", chart.legend_title)] * bool(chart.legend_title) + list(chart.legend)
        left: float = self.width
        for mark, text in entries if chart.legend else ():
            indent, text = 32 if mark else 0, text if len(text) <= _LONGEST_LEGEND else f"{text[:_LONGEST_LEGEND]}…"
            if left + indent + text_width(text) > self.width - _MARGIN:
                left, self.height = _MARGIN - 12 * ("<line" not in mark and bool(mark)), self.height + 20
            place = f"translate({left:.0f} {self.height - 14})"
            self._parts.append(f'<g transform="{place}">{mark}<text x="{indent}" y="12">{escape(text)}</text></g>')
            left += indent + text_width(text) + 14

    def _chart(self, chart: Chart) -> None:
        self.height += 16
        self._text("" if self._picture.title in (chart.title, chart.quantity) else chart.quantity, "name quantity", 15)
        self._legend(chart)
        self.height += 24 if chart.y_ticks and not chart.y_label else 10
        left = self._left if chart.y_ticks else _MARGIN
        box = f'x="{left}" y="{self.height}" width="{self.width - _MARGIN - left}" height="{chart.height}"'
        self._parts.append(f'<svg {box} overflow="visible">{chart.drawing()}</svg>')
        if chart.y_label:
            turned = f"translate({_MARGIN + 10} {self.height + chart.height // 2}) rotate(-90)"
            self._parts.append(
                f'<text class="name" transform="{turned}" text-anchor="middle">{escape(chart.y_label)}</text>'
            )
        self.height += chart.height + (46 if chart.x_label else 24 if chart.x_ticks else 0)

    def svg(self) -> str:
        picture, size = self._picture, f'width="{self.width}" height="{self.height}"'
        description = " ".join(
            filter(
                None,
                (*(f"{chart.title}." for chart in picture.charts), picture.settings, *picture.notes, picture.source),
            )
        )
        # Few readers of SVG but browsers know CSS variables, so each is replaced by its fallback.
        styles = re.sub(r"var\(--\w+, ([^)]+)\)", r"\1", mark_styles()) + _STYLES
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {self.width} {self.height}" class="plot" '
            f'role="img"><title>{escape(printable(picture.title))}</title>'
            f"<desc>{escape(printable(description))}</desc>"
            f'<style>{styles}</style><rect {size} fill="#fff"/>{"".join(self._parts)}</svg>\n'
        )


def _room_for_ticks(chart: Chart) -> int:
    """The width that a chart needs to the left of its plot."""
    widest = max((text_width(str(label), 13) for _, label in chart.y_ticks), default=0)
    return round(min(widest, _WIDEST_TICK)) + 8 + 24 * bool(chart.y_label)
