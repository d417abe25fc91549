"""Cells on Datasette's table and query pages."""

import re
from collections.abc import Callable
from functools import lru_cache

from markupsafe import Markup

from diceatlas.games import GAMES
from diceatlas.notation.limits import MAX_SIDES

_LONGEST_SHOWN = 24


class Cells:
    def __init__(self, url: Callable[..., str]) -> None:
        self._url = url
        self._roll_link = lru_cache(maxsize=512)(self._link_to_roll)

    def render(self, column: str, value: object) -> Markup | None:
        if not isinstance(value, str) or not value:
            return None
        if column == "roll":
            return self._roll_link(value)
        if column == "game" and value in GAMES:
            return Markup('<a href="{}">{}</a>').format(self._url(f"/games/{value}"), value)
        return long_count(value) if len(value) > _LONGEST_SHOWN and value.isascii() and value.isdigit() else None

    def _link_to_roll(self, label: str) -> Markup | None:
        single_die = re.fullmatch("1d([0-9]{1,9})", label)
        if single_die and int(single_die[1]) > MAX_SIDES:
            return None
        return Markup('<a href="{}">{}</a>').format(self._url("/roll", q=label), label)


def long_count(digits: str) -> Markup:
    """Its size at a glance, and every digit on request."""
    return Markup(f'<details class="long"><summary>{digits[:6]}… ({len(digits):,} digits)</summary>{digits}</details>')
