"""What was asked: a plain roll, perhaps with a question about it, or a rule at one choice of its settings."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from diceatlas.engine.lowering import lower
from diceatlas.engine.metering import counting
from diceatlas.engine.rolls import (
    evaluate,
    exact_below,
    expect_listing,
    is_too_long_to_list_exactly,
    refuse_if_plainly_too_big,
)
from diceatlas.engine.settings import Chosen, choose, outside_their_ranges
from diceatlas.engine.targets import Target
from diceatlas.maths.costs import Size
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.tally import Tally
from diceatlas.notation.english import describe
from diceatlas.notation.errors import NotationError
from diceatlas.notation.parser import parse
from diceatlas.notation.plain import chained
from diceatlas.notation.spelling import spell
from diceatlas.notation.syntax import Heading, Rule, SettingValue
from diceatlas.notation.tree import Comparison, Question, Roll, Step, pools_in

if TYPE_CHECKING:
    from diceatlas.notation.caution import Caution
    from diceatlas.engine.rules.program import Program

_FLIPPED: dict[Comparison, Comparison] = {">=": "<=", ">": "<", "<=": ">=", "<": ">", "=": "="}
# All rollers agree on these, so their readers need not even be loaded.
_PLAINEST = re.compile(r"[0-9]*d(?:[468]|10|12|20|100)(?:k[hl][0-9]+)?(?:[-+][0-9]+)?")
NO_AND_YES = ("no", "yes")


class Counted(NamedTuple):
    """`given` is the chance that a rule's conditions hold, if it has any."""

    tally: Tally
    given: Fraction | None = None


def tally_of(roll: Roll) -> Tally:
    tally = evaluate(lower(roll), explodes=any(pool.explode for pool in pools_in(roll)))
    expect_listing(Size.of(tally.rows))
    return tally


@dataclass(frozen=True)
class RollQuery:
    """A question between two rolls is one about their difference."""

    text: str
    roll: Roll
    asked: Question | None = None
    target: Target | None = None
    # What a reader said of it, if it was not typed in our own notation.
    translation_notes: tuple[str, ...] = ()
    heading = Heading()
    at = None

    @property
    def settings(self) -> Chosen:
        return {}

    @property
    def label(self) -> str:
        return spell(self.roll)

    @property
    def question(self) -> str | None:
        return spell(self.asked) if self.asked else None

    @property
    def description(self) -> str:
        return describe(self.roll)

    @cached_property
    def cautions(self) -> "list[Caution]":
        if self.translation_notes or _PLAINEST.fullmatch(self.text):
            return []
        from diceatlas.dialects.cautions import cautions

        return cautions(self.text, self.asked or self.roll)

    @property
    def notes(self) -> list[str]:
        return [*self.translation_notes, *self.cautions]

    def count(self) -> Counted:
        return Counted(tally_of(self.roll))

    def true_rows_through(self, outcome: int, *, if_cheap: bool = False) -> Distribution | None:
        """Further than the listed rows go. None if they cannot be true ones."""
        form = lower(self.roll)
        if not form.reach.rises or (if_cheap and is_too_long_to_list_exactly(form, outcome + 1)):
            return None
        return exact_below(form, outcome + 1)


@dataclass(frozen=True)
class RuleQuery:
    rule: Rule
    settings: Chosen
    translation_notes: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return self.rule.text

    @property
    def heading(self) -> Heading:
        return self.rule.heading

    @property
    def at(self) -> int:
        return self.rule.body.value.at

    @cached_property
    def label(self) -> str:
        from diceatlas.notation.rule_spelling import spell_rule

        return spell_rule(self.rule)

    @property
    def question(self) -> str | None:
        return self.label if self.rule.is_question else None

    @property
    def description(self) -> str:
        return (
            self.heading.about
            or self.heading.title
            or "follow the rule" + ", 1 for yes and 0 for no" * self.rule.is_question
        )

    @property
    def target(self) -> Target | None:
        if self.heading.success_from is not None:
            return Target(">=", self.heading.results.index(self.heading.success_from))
        return Target("=", 1) if self.rule.is_question else None

    @property
    def notes(self) -> list[str]:
        return [*self.translation_notes, *rule_notes(self.rule, {name: [one] for name, one in self.settings.items()})]

    @cached_property
    def _program(self) -> "Program":
        # Loaded on first use, so that a plain roll starts no slower for it.
        from diceatlas.engine.rules.program import Program

        return Program(self.rule)

    def count(self) -> Counted:
        counted = self._program.count(self.settings)
        expect_listing(Size.of(counted.tally.rows))
        return counted

    def true_rows_through(self, outcome: int, *, if_cheap: bool = False) -> Distribution | None:
        if if_cheap:
            return None
        tally = self._program.count(self.settings, outcome).tally
        return tally.rows if tally.is_exact else None

    def __getstate__(self) -> dict[str, object]:
        return {"rule": self.rule, "settings": self.settings, "translation_notes": self.translation_notes}


def rule_notes(rule: Rule, ranges: Mapping[str, Sequence[SettingValue]]) -> list[str]:
    unused = [f"'{name}' is never used." for name in rule.unused]
    return [*rule.heading.notes, *outside_their_ranges(rule.heading, ranges), *unused]


Query = RollQuery | RuleQuery


def _parsed_or_translated(text: str, dialect: str | None) -> tuple[Roll | Question | Rule | None, str, tuple[str, ...]]:
    """Text in our own notation comes with its tree, and a translation with its notes."""
    if dialect:
        from diceatlas.dialects.reading import in_dialect

        return None, *in_dialect(text, dialect)
    try:
        return parse(text), text, ()
    except NotationError as error:
        from diceatlas.dialects.reading import as_pasted

        return None, *as_pasted(text, error)


def in_our_notation(text: str, dialect: str | None = None) -> tuple[str, tuple[str, ...]]:
    """The text, or its translation with the notes that go with it."""
    return _parsed_or_translated(text, dialect)[1:]


def read_query(text: str, settings: Mapping[str, object] | None = None, dialect: str | None = None) -> Query:
    with counting(text):
        parsed, text, notes = _parsed_or_translated(text, dialect)
    with counting(text):
        parsed = parse(text) if parsed is None else parsed
        if isinstance(parsed, Rule):
            return RuleQuery(parsed, choose(parsed.heading, settings or {}), notes)
        choose(Heading(), settings or {})
        if not isinstance(parsed, Question):
            return RollQuery(text, parsed, translation_notes=notes)
        left, comparison, right = parsed.left, parsed.comparison, parsed.right
        if any(pools_in(right)):
            if any(pools_in(left)):
                return RollQuery(text, chained(left, [Step("-", right)]), parsed, Target(comparison, 0), notes)
            left, comparison, right = right, _FLIPPED[comparison], left
        return RollQuery(text, left, parsed, Target(comparison, tally_of(right).rows.lowest), notes)


def refuse_if_past_every_budget(text: str) -> None:
    """Without counting it. A rule's cost cannot be foreseen."""
    if isinstance(query := read_query(text), RollQuery):
        with counting(text):
            refuse_if_plainly_too_big(lower(query.roll))
