"""What the reader of an answer should be told."""

from fractions import Fraction

from diceatlas.dialects import ROLLERS
from diceatlas.engine.answers import Answer
from diceatlas.engine.queries import AsTyped, RuleQuery
from diceatlas.language import ast
from diceatlas.language.errors import LINE_BREAK
from diceatlas.maths.digits import fraction_text
from diceatlas.render.numbers import percent_of
from diceatlas.user_text import printable

_LONGEST_FRACTION = 40


def notes_of(answer: Answer, *, with_tail: bool = True) -> list[str]:
    notes = []
    if answer.given is not None and isinstance(answer.query, RuleQuery):
        notes.append(given_note(answer.query.rule, answer.given, answer.is_exact))
    return [*notes, *answer.notes, *filter(None, [tail_note(answer)] * with_tail)]


def typed_notes(typed: AsTyped, title: str, label: str) -> list[str]:
    """For a file with this title: the text that was asked, unless the title is that. A rule goes on one line."""
    text = printable(typed.text.strip()) if len(LINE_BREAK.split(typed.text.strip())) == 1 else label
    roller = f" for {ROLLERS[typed.dialect]}" if typed.dialect else ""
    return [f"Asked{roller} as: {text}"] * bool(roller or text != title)


def conditions_of(rule: ast.Rule) -> str:
    from diceatlas.language.rule_spelling import spell_value

    lines = (line for line in rule.body.statements if isinstance(line, ast.Given))
    return ", and ".join(spell_value(line.condition) for line in lines)


def given_note(rule: ast.Rule, chance: Fraction, is_exact: bool) -> str:
    fraction = fraction_text(chance)
    exactly = f" ({fraction})" if is_exact and len(fraction) <= _LONGEST_FRACTION else ""
    return (
        f"These are the odds given that {conditions_of(rule)}, which holds {percent_of(chance)} of the time{exactly}."
    )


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
