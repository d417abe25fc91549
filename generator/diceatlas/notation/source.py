"""Typed text, cleaned for the grammar without moving any character, so that errors can point into it."""

import re
from collections.abc import Sequence
from itertools import accumulate

from diceatlas.notation.errors import NotationError
from diceatlas.notation.limits import MAX_CHARACTERS, MAX_NESTING

# Not Unicode normalisation: that would read 1d6² as 1d62.
_FULL_WIDTH = {code: chr(code - 0xFEE0).lower() for code in range(0xFF01, 0xFF5F)}
_CAPITALS = {code: chr(code).lower() for code in range(ord("A"), ord("Z") + 1)}
_LOOK_ALIKES = str.maketrans("−–—‐‑÷⩾⩽≧≦✕·\u200b\ufeff", "-----/≥≤≥≤××  ")
_PLAIN: dict[int, str | int] = {**_FULL_WIDTH, **_CAPITALS, **_LOOK_ALIKES}
_CHAT_WRAPPING = re.compile(r" *(?:/r(?:oll)? +)?(?:\[\[(?P<inline>.*)\]\] *|(?P<plain>.*))")


class Source:
    def __init__(self, typed: str) -> None:
        self.typed = typed
        if len(typed) > MAX_CHARACTERS:
            message = f"That is {len(typed):,} characters; the limit is {MAX_CHARACTERS:,}. Shorten the roll."
            raise NotationError(message, typed, MAX_CHARACTERS)
        plain = re.sub(r"\s", " ", typed.translate(_PLAIN))
        wrapping = _CHAT_WRAPPING.fullmatch(plain)
        assert wrapping and wrapping.lastgroup
        start, end = wrapping.span(wrapping.lastgroup)
        self.text = (" " * start + plain[start:end]).rstrip()
        for position, depth in enumerate(accumulate((c in "({") - (c in ")}") for c in self.text)):
            if depth > MAX_NESTING:
                message = f"Brackets nest too deeply; the limit is {MAX_NESTING} levels. Remove some."
                raise self.error(message, position)

    def error(self, message: str, position: int, offers: Sequence[str] = ()) -> NotationError:
        return NotationError(message, self.typed, position, offers)

    def replaced(self, start: int, end: int, *replacements: str) -> list[str]:
        """The whole text with a stretch of it swapped for each replacement."""
        return [(self.text[:start] + new + self.text[end:]).strip() for new in replacements]
