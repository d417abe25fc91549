"""What the reader of an answer should be told."""

from fractions import Fraction

from diceatlas.engine.answers import Answer
from diceatlas.engine.queries import RuleQuery
from diceatlas.maths.digits import fraction_text
from diceatlas.notation import syntax
from diceatlas.render.numbers import percent_of

_LONGEST_FRACTION = 40


def notes_of(answer: Answer, *, with_tail: bool = True) -> list[str]:
    notes = []
    if answer.given is not None and isinstance(answer.query, RuleQuery):
        notes.append(given_note(answer.query.rule, answer.given, answer.is_exact))
    return [*notes, *answer.query.notes, *filter(None, [tail_note(answer)] * with_tail)]


def conditions_of(rule: syntax.Rule) -> str:
    from diceatlas.notation.rule_spelling import spell_value

    lines = (line for line in rule.body.statements if isinstance(line, syntax.Given))
    return ", and ".join(spell_value(line.condition) for line in lines)


def given_note(rule: syntax.Rule, chance: Fraction, is_exact: bool) -> str:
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
