"""What the reader of an answer should be told."""

from fractions import Fraction

from diceatlas.answers.answer import Answer
from diceatlas.dialects import ROLLERS
from diceatlas.dialects.user_text import UserText
from diceatlas.language.errors import LINE_BREAK
from diceatlas.maths.digits import fraction_text
from diceatlas.render.numbers import percent_of
from diceatlas.user_text import printable

_LONGEST_FRACTION = 40


def notes_of(answer: Answer, *, with_tail: bool = True) -> list[str]:
    notes = []
    if answer.given is not None:
        notes.append(given_note(answer.model.conditions, answer.given, answer.is_exact))
    return [*notes, *answer.notes, *filter(None, [tail_note(answer)] * with_tail)]


def user_text_notes(user_text: UserText, title: str, label: str) -> list[str]:
    """The note that gives the text that was asked, unless a file's title is that. A rule goes on one line."""
    text = printable(user_text.text.strip()) if len(LINE_BREAK.split(user_text.text.strip())) == 1 else label
    roller = f" for {ROLLERS[user_text.dialect]}" if user_text.dialect else ""
    return [f"Asked{roller} as: {text}"] * bool(roller or text != title)


def given_note(conditions: str, chance: Fraction, is_exact: bool) -> str:
    fraction = fraction_text(chance)
    exactly = f" ({fraction})" if is_exact and len(fraction) <= _LONGEST_FRACTION else ""
    return f"These are the odds given that {conditions}, which holds {percent_of(chance)} of the time{exactly}."


def tail_note(answer: Answer) -> str | None:
    tail = f"{answer.tail_probability:.2g}" if answer.tail_probability else "less than 1e-308"
    if answer.is_exact:
        noun = "rule" if answer.is_rule else "roll"
        return (
            f"This {noun} has no top. The listed rows are exact; higher outcomes share the remaining {tail}."
            if answer.rows.tail
            else None
        )
    cause = "This cannot be counted to the last way"
    return f"{cause}, so its rows have no exact fractions: every probability is within {tail} of the truth."
