"""A text as its user gave it, before any translation."""

import re
from typing import NamedTuple

from diceatlas.language.caution import Caution

# All rollers agree on these, and none can be a slip, so the modules that look for either need not even be loaded.
_PLAINEST = re.compile(r"[0-9]*d(?:[468]|10|12|20|100)(?:k[hl][0-9]+)?(?:[-+][0-9]+)?")


class UserText(NamedTuple):
    """A text as it was given, and any roller that it was said to be for. It has `notes` if it was translated."""

    text: str
    dialect: str | None = None
    notes: tuple[Caution, ...] = ()

    @property
    def may_be_misread(self) -> bool:
        """Whether to look for other readings and slips. The plainest rolls have none; a translation notes its own."""
        return not self.notes and not _PLAINEST.fullmatch(self.text)
