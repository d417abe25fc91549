"""The kind of note that says an answer may be to another question than the one that was meant."""

from typing import Self

from diceatlas.language.errors import changed_lines


class Caution(str):
    """The words of such a note. It may have an `offer`, a text to ask instead, and then ends with the part `shown`."""

    offer: str
    shown: str

    def __new__(cls, words: str, offer: str = "", original: str = "") -> Self:
        shown = changed_lines(original, offer) if offer else ""
        caution = super().__new__(cls, f"{words} {shown}".rstrip())
        caution.offer, caution.shown = offer, shown
        return caution


def labelled(label: str, note: str) -> str:
    """A note with a label before it, for where several texts have notes."""
    if not isinstance(note, Caution):
        return f"{label}: {note}"
    caution = Caution(f"{label}: {note}")
    caution.offer, caution.shown = note.offer, note.shown
    return caution
