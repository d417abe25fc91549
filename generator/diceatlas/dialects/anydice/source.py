"""A broken program's text, as its mends look at it."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from diceatlas.language.errors import NotationError
from diceatlas.user_text import edited

_STRING_OR_COMMENT = re.compile(r'"[^"]*"|\\[^\\]*\\')
# What a match stands for: a format string, or a function. Either is given the whole match and then each group.
Replacement = str | Callable[..., str]


class Mend(NamedTuple):
    """What is wrong and how to put it right, and each text that may have been meant. `position` is the true place."""

    cause: str
    texts: list[str]
    position: int | None = None


def code_of(text: str) -> str:
    """A text of the same length with its comments blanked, and with only quote marks in its labels."""
    return _STRING_OR_COMMENT.sub(
        lambda found: '"' * len(found[0]) if found[0][0] == '"' else re.sub(r".", " ", found[0]), text
    )


class Broken:
    """A text and its first error. `code` is the text without its comments and labels."""

    def __init__(self, text: str, error: NotationError) -> None:
        self.text, self.error, self.code = text, error, code_of(text)
        self.position = min(error.position or 0, len(text))
        self.line_start = self.code.rfind("\n", 0, self.position) + 1
        self.line_end = len(text) if (end := self.code.find("\n", self.position)) < 0 else end

    @property
    def before(self) -> str:
        """The code before the error, to its last sign."""
        return self.code[: self.position].rstrip()

    def at_error(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern).match(self.code, self.position)

    def edited(self, edits: Iterable[tuple[int, int, str]]) -> str:
        return edited(self.text, edits)

    def everywhere(self, pattern: str, meant: Replacement) -> list[str]:
        """The text with every match in its code replaced, if the error is at one of them."""
        found = list(re.finditer(pattern, self.code, re.MULTILINE))
        if not any(one.start() <= self.position <= one.end() for one in found):
            return []
        # From the text and not the code, so that a label or a comment inside a match is kept.
        groups = ([self.text[slice(*one.span(group))] for group in range(one.re.groups + 1)] for one in found)
        new = (meant(*own) if callable(meant) else meant.format(*own) for own in groups)
        return [self.edited((*one.span(), text) for one, text in zip(found, new, strict=True))]
