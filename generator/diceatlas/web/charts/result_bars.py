"""Named results as the pages colour them."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from diceatlas.answers.answer import Answer
from diceatlas.render.numbers import percent_of
from diceatlas.render.verdict import approximate_percent

# Styles from dark orange through pale to dark blue, by how many failures and successes there are.
_FAILURES = ((), ("f2",), ("f3", "f1"), ("f3", "f2", "f1"))
_SUCCESSES = ((), ("w3",), ("w2", "w4"), ("w1", "w3", "w4"), ("w1", "w2", "w3", "w4"))


class Bar(NamedTuple):
    """One named result's bar."""

    name: str
    style: str
    share: float
    percent: str


def styles(names: Sequence[str], first_success: int | None) -> list[str]:
    """The CSS class of each result."""
    failures = first_success or 0
    wins = len(names) - failures
    if failures < len(_FAILURES) and wins < len(_SUCCESSES):
        return [*_FAILURES[failures], *_SUCCESSES[wins]]
    scales = ((_FAILURES[-1], failures), (_SUCCESSES[-1], wins))
    return [scale[place % len(scale)] for scale, count in scales for place in range(count)]


def bars_of(answer: Answer) -> list[Bar]:
    """An answer's bars. There are none unless it has named results, or is a rule's yes or no."""
    names = answer.result.output.outcome_names
    if not names:
        return []
    target, rows = answer.target, answer.rows
    shown = percent_of if answer.is_exact else approximate_percent
    chances = (Fraction(rows.ways_exactly(place), rows.total) for place in range(len(names)))
    return [
        Bar(answer.heading.words_for(name), style, float(chance), shown(chance))
        for name, style, chance in zip(names, styles(names, target.value if target else None), chances, strict=True)
    ]
