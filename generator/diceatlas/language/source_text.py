"""Typed text, cleaned for the parser without moving any character, so that errors can point into it."""

import re
from collections.abc import Iterable, Sequence

from diceatlas.language.errors import LINE_BREAK, DoubtError, NotationError
from diceatlas.language.limits import MAX_CHARACTERS
from diceatlas.user_text import printable

# Not Unicode normalisation: that would read 1d6² as 1d62.
_FULL_WIDTH = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
_LOOK_ALIKES = str.maketrans("−–—‐‑÷⩾⩽≧≦✕·\u200b\ufeff", "-----/≥≤≥≤××  ")
_PLAIN: dict[int, str | int] = {**_FULL_WIDTH, **_LOOK_ALIKES}
_STRAIGHT_QUOTES = str.maketrans("“”„‟«»＂‘’", '"""""""\'\'')
_QUOTE_OR_COMMENT = re.compile(r'("[^"\n]*"?|(?<!\S)#(?!\S)[^\n]*)')
_CHAT_WRAPPING = re.compile(r"\s*(?:/r(?:oll)?\s+)?(?:\[\[(?P<inline>.*)\]\]\s*|(?P<plain>.*))", re.DOTALL)


def _lower(text: str) -> str:
    lowered = text.lower()
    return lowered if len(lowered) == len(text) else "".join(c.lower()[0] for c in text)


def plain_characters(typed: str) -> str:
    """In lower case, with look-alikes replaced, and of the same length."""
    return _lower(re.sub(r"\s", " ", typed).translate(_PLAIN))


def whole_word_at(typed: str, position: int) -> str:
    """For a message. It never starts or stops inside a word."""
    start = position - len(found[0]) if (found := re.search(r"[^\W\d]+$", typed[:position][-40:])) else position
    start = start if typed[position : position + 1].isalpha() else position
    words = re.match(r"\s*\S{0,40}(?: +\S{1,20}(?!\S)){0,2}", typed[start:])
    return printable(words[0].strip() if words else "")


def _cleaned(typed: str) -> str:
    text = LINE_BREAK.sub(lambda found: "\n".rjust(len(found[0])), typed.translate(_STRAIGHT_QUOTES))
    pieces = _QUOTE_OR_COMMENT.split(re.sub(r"[^\S\n]|\ufeff", " ", text))
    for index, piece in enumerate(pieces):
        if index % 2 == 0:
            pieces[index] = _lower(piece.translate(_PLAIN))
        elif piece[0] == "#":
            pieces[index] = " " * len(piece)
    return "".join(pieces)


class Source:
    """`text` is in lower case outside quotes, with comments blanked. `flat` also has a space for each line break."""

    def __init__(self, typed: str) -> None:
        self.typed = typed
        if len(typed) > MAX_CHARACTERS:
            message = f"That is {len(typed):,} characters; the limit is {MAX_CHARACTERS:,}. Shorten it."
            raise NotationError(message, typed, MAX_CHARACTERS)
        plain = _cleaned(typed)
        wrapping = _CHAT_WRAPPING.fullmatch(plain)
        assert wrapping and wrapping.lastgroup
        start, end = wrapping.span(wrapping.lastgroup)
        self.text = (" " * start + plain[start:end]).rstrip()
        self.flat = self.text.replace("\n", " ")

    def error(self, message: str, position: int, offers: Sequence[str] = ()) -> NotationError:
        return NotationError(message, self.typed, position, offers)

    def doubt(self, message: str, position: int, offers: Sequence[str] = ()) -> DoubtError:
        return DoubtError(message, self.typed, position, offers)

    def replaced(self, start: int, end: int, *replacements: str) -> list[str]:
        """The whole text with a stretch of it swapped for each replacement. A rule keeps its comments and layout."""
        return [self.edited([(start, end, new)]) for new in replacements]

    def edited(self, edits: Iterable[tuple[int, int, str]]) -> str:
        """The whole text with each of these stretches, from a start to an end, swapped for other text."""
        has_lines = LINE_BREAK.search(self.typed.strip())
        text = self.typed if has_lines else self.text
        for start, end, new in sorted(edits, reverse=True):
            text = text[:start] + new + text[end:]
        return text if has_lines else text.strip()
