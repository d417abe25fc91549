"""Cells on Datasette's table and query pages."""

import re
from collections.abc import Callable
from functools import lru_cache

from markupsafe import Markup

from diceatlas.catalogue.contents import Catalogue
from diceatlas.catalogue.rule_relations import is_of_a_rule
from diceatlas.language.limits import MAX_SIDES

_LONGEST_SHOWN = 24


class Cells:
    """Renders those cells that are links, rules or long counts."""

    def __init__(self, url: Callable[..., str], catalogue: Catalogue) -> None:
        self._url, self._games = url, catalogue.stored_games
        self._roll_link = lru_cache(maxsize=512)(self._link_to_roll)

    def render(self, table: str | None, column: str, value: object) -> Markup | None:
        if not isinstance(value, str) or not value:
            return None
        # A rule's settings may have any name.
        meaning = None if table and is_of_a_rule(table) else column
        if meaning == "roll":
            return self._roll_link(value)
        if (table, column) == ("rules", "text"):
            return Markup('<details class="rule-text"><summary>Show</summary><pre>{}</pre></details>').format(value)
        if (meaning == "game" or (table, column) == ("rules", "name")) and value in self._games:
            return Markup('<a href="{}">{}</a>').format(self._url(f"/games/{value}"), value)
        return long_count(value) if len(value) > _LONGEST_SHOWN and value.isascii() and value.isdigit() else None

    def _link_to_roll(self, label: str) -> Markup | None:
        single_die = re.fullmatch("1d([0-9]{1,9})", label)
        if single_die and int(single_die[1]) > MAX_SIDES:
            return None
        return Markup('<a href="{}">{}</a>').format(self._url("/roll", q=label), label)


def long_count(digits: str) -> Markup:
    """A long count that shows its size at a glance, and every digit on request."""
    return Markup(f'<details class="long"><summary>{digits[:6]}… ({len(digits):,} digits)</summary>{digits}</details>')
