"""What the reader of an answer should be told."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction

from diceatlas.answers.answer import Answer, JointAnswer
from diceatlas.dialects import DIALECTS
from diceatlas.dialects.user_text import UserText
from diceatlas.language.errors import LINE_BREAK
from diceatlas.maths.digits import fraction_text
from diceatlas.render.numbers import percent_of
from diceatlas.user_text import printable

_LONGEST_FRACTION = 40
_MOST_LABELS = 12


def notes_of(answer: Answer, *, with_own: bool = True) -> list[str]:
    """An answer's notes: those of its text, and then, `with_own`, those of its output alone."""
    notes = []
    if answer.given is not None:
        notes.append(given_note(answer.model.conditions, answer.given, answer.is_exact))
    return [*notes, *answer.notes, *(own_notes(answer) if with_own else ())]


def own_notes(answer: Answer) -> list[str]:
    """The notes that are of one output, and not of its text: what was cut short, and what is left in a tail."""
    return [*answer.result.notes, *filter(None, [tail_note(answer)])]


def under_their_labels(noted: Iterable[tuple[str, Sequence[str]]]) -> list[str]:
    """The notes of some outputs, each once, after the labels of the outputs that have it."""
    labels: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for label, notes in noted:
        for note in notes:
            labels[note][label] = None
    return [f"{_listed(list(own))}: {note}" for note, own in labels.items()]


def _listed(labels: Sequence[str]) -> str:
    more = len(labels) - _MOST_LABELS
    return "; ".join(labels[:_MOST_LABELS]) + f" and {more:,} more" * (more > 0)


def notes_of_outputs(answers: Sequence[Answer]) -> list[str]:
    """The notes of all a model's outputs: those of the rule once, and those of each output under its label."""
    if not answers[0].model.lists_outputs:
        return notes_of(answers[0])
    cuts = under_their_labels((answer.output.label, answer.result.notes) for answer in answers)
    tails = (f"{answer.output.label}: {note}" for answer in answers if (note := tail_note(answer)))
    return [*notes_of(most_exact(answers), with_own=False), *cuts, *tails]


def most_exact(answers: Sequence[Answer]) -> Answer:
    """The first exact answer, or else the first. Only an exact one has the exact chance of what is given."""
    return max(answers, key=lambda answer: answer.is_exact)


def joint_notes(joint: JointAnswer) -> list[str]:
    listing, given = joint.result.listing, joint.result.given
    tail = _tail_note(listing.tail, listing.total, listing.is_exact, "table")
    conditions = [] if given is None else [given_note(joint.model.conditions, given, listing.is_exact)]
    return [*conditions, *joint.notes, *filter(None, [tail])]


def user_text_notes(user_text: UserText, title: str, label: str) -> list[str]:
    """The note that gives the text that was asked, unless a file's title is that. A rule goes on one line."""
    text = printable(user_text.text.strip()) if len(LINE_BREAK.split(user_text.text.strip())) == 1 else label
    roller = f" for {DIALECTS[user_text.dialect]}" if user_text.dialect else ""
    return [f"Asked{roller} as: {text}"] * bool(roller or text != title)


def given_note(conditions: str, chance: Fraction, is_exact: bool) -> str:
    fraction = fraction_text(chance)
    exactly = f" ({fraction})" if is_exact and len(fraction) <= _LONGEST_FRACTION else ""
    return f"These are the odds given that {conditions}, which holds {percent_of(chance)} of the time{exactly}."


def tail_note(answer: Answer) -> str | None:
    noun = "output" if answer.output.name else "rule" if answer.is_rule else "roll"
    return _tail_note(answer.rows.tail, answer.rows.total, answer.is_exact, noun)


def _tail_note(ways: int, total: int, is_exact: bool, noun: str) -> str | None:
    tail = f"{ways / total:.2g}" if ways and ways / total else "less than 1e-308"
    if not is_exact:
        cause = "This cannot be counted to the last way"
        return f"{cause}, so its rows have no exact fractions: every probability is within {tail} of the truth."
    return (
        f"This {noun} has no top. The listed rows are exact; higher outcomes share the remaining {tail}."
        if ways
        else None
    )
