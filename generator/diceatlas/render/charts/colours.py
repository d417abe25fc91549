"""The colours of lines and of heat maps."""

from collections.abc import Sequence

# For values in order. None is so pale or so dark as to be lost in either colour scheme.
_IN_ORDER = ("7b52c7", "2f78d4", "10a0a8", "58ad45", "d9a10f", "e5692b", "d12f55")
# Each is darker than the last.
_HEAT = ("f6fafd", "cfe4f3", "8fc1e2", "4193c6", "1663a0", "0a3466")
_DASHED_STYLES = 8


def _along(stops: Sequence[str], share: float) -> bytes:
    """The colour that lies this share of the way through some others."""
    place = min(int(share * (len(stops) - 1)), len(stops) - 2)
    part = share * (len(stops) - 1) - place
    channels = zip(bytes.fromhex(stops[place]), bytes.fromhex(stops[place + 1]), strict=True)
    return bytes(round(start + (end - start) * part) for start, end in channels)


def line_styles(count: int, *, is_ordered: bool = False) -> list[str]:
    """The attribute that gives each of so many lines its look.

    A few that have no order differ in dash as well as in colour. Otherwise the colours run in order.
    """
    if count == 1 or (count <= _DASHED_STYLES and not is_ordered):
        return [f'class="s{index}"' for index in range(count)]
    return [f'color="#{_along(_IN_ORDER, index / (count - 1)).hex()}"' for index in range(count)]


def line_swatch(style: str) -> str:
    return f'<g {style}><line class="line" x2="26" y1="7" y2="7"/></g>'


def heat(share: float) -> tuple[str, str]:
    """The fill of a cell that is this share of the way from the lowest to the highest, and the ink to write on it."""
    return f"#{_along(_HEAT, share).hex()}", "#fff" if share > 0.66 else "#0b1a24"
