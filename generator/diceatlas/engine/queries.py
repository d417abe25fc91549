"""What was asked: a plain roll, perhaps with a question about it, or a rule at one choice of its settings."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from diceatlas.engine.closed_form.evaluate import (
    evaluate,
    exact_below,
    expect_listing,
    is_too_long_to_list_exactly,
    refuse_if_plainly_too_big,
)
from diceatlas.engine.closed_form.lower import lower
from diceatlas.engine.metering import counting
from diceatlas.engine.targets import Target
from diceatlas.language.ast import Heading, Rule, SettingValue
from diceatlas.language.caution import Caution
from diceatlas.language.english import describe
from diceatlas.language.errors import NotationError
from diceatlas.language.normal_form import Comparison, Operation, Question, Roll, pools_in
from diceatlas.language.normalise import chained
from diceatlas.language.parser import parse, parse_rule
from diceatlas.language.settings import SettingValues, outside_their_ranges, resolve
from diceatlas.language.spelling import spell
from diceatlas.maths.costs import Size
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.listing import Listing
from diceatlas.user_text import excerpt

if TYPE_CHECKING:
    from diceatlas.engine.rules.program import Program

_FLIPPED: dict[Comparison, Comparison] = {">=": "<=", ">": "<", "<=": ">=", "<": ">", "=": "="}
# All rollers agree on these, so their readers need not even be loaded.
_PLAINEST = re.compile(r"[0-9]*d(?:[468]|10|12|20|100)(?:k[hl][0-9]+)?(?:[-+][0-9]+)?")
NO_AND_YES = ("no", "yes")


class Counted(NamedTuple):
    """`given` is the chance that a rule's conditions hold, if it has any."""

    listing: Listing
    given: Fraction | None = None


class AsTyped(NamedTuple):
    """A text as it was typed, and any roller that it was said to be for. It has `notes` if it was translated."""

    text: str
    dialect: str | None = None
    notes: tuple[Caution, ...] = ()


def listing_of(roll: Roll) -> Listing:
    listing = evaluate(lower(roll), explodes=any(pool.explode for pool in pools_in(roll)))
    expect_listing(Size.of(listing.rows))
    return listing


@dataclass(frozen=True)
class RollQuery:
    """A question between two rolls is one about their difference."""

    text: str
    typed: AsTyped
    roll: Roll
    asked: Question | None = None
    target: Target | None = None
    heading = Heading()
    at = None

    @property
    def settings(self) -> SettingValues:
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
    def _slips(self) -> list[Caution]:
        if self.typed.notes or _PLAINEST.fullmatch(self.text):
            return []
        from diceatlas.language.slips import slips_in

        return [note for _, note in slips_in(parse_rule(self.text))]

    @cached_property
    def notes(self) -> list[str]:
        return [*_other_readings(self.typed, self.asked or self.roll), *self._slips]

    def unvarying(self, outcome: int) -> list[str]:
        """The note for a roll whose outcome is always this one, or a question whose answer is."""
        if self._slips or not any(pools_in(self.roll)):
            return []
        words = f"is always {outcome}" if not self.asked else "always holds" if outcome else "can never hold"
        return [Caution(f"Line 1: '{excerpt(self.question or self.label)}' {words}, whatever the dice show.")]

    def count(self) -> Counted:
        return Counted(listing_of(self.roll))

    def true_rows_through(self, outcome: int, *, if_cheap: bool = False) -> Distribution | None:
        """Further than the listed rows go. None if they cannot be true ones."""
        form = lower(self.roll)
        if not form.bounds.is_monotone or (if_cheap and is_too_long_to_list_exactly(form, outcome + 1)):
            return None
        return exact_below(form, outcome + 1)


@dataclass(frozen=True)
class RuleQuery:
    """`shared` is the rule made ready, if a table has it already."""

    rule: Rule
    typed: AsTyped
    settings: SettingValues
    shared: "Program | None" = field(default=None, compare=False)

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
        from diceatlas.language.rule_spelling import spell_rule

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

    @cached_property
    def notes(self) -> list[str]:
        return rule_notes(self._program, self.typed, {name: [one] for name, one in self.settings.items()})

    @cached_property
    def _program(self) -> "Program":
        # Loaded on first use, so that a plain roll starts no slower for it.
        from diceatlas.engine.rules.program import Program

        return self.shared or Program(self.rule)

    def count(self) -> Counted:
        counted = self._program.count(self.settings)
        expect_listing(Size.of(counted.listing.rows))
        return counted

    def true_rows_through(self, outcome: int, *, if_cheap: bool = False) -> Distribution | None:
        if if_cheap:
            return None
        listing = self._program.count(self.settings, outcome).listing
        return listing.rows if listing.is_exact else None

    def __getstate__(self) -> dict[str, object]:
        return {"rule": self.rule, "settings": self.settings, "typed": self.typed, "shared": None}


def _other_readings(typed: AsTyped, parsed: Roll | Question | Rule) -> Sequence[Caution]:
    """What a translation said of the text, or else what other rollers and rulebooks would mean by it."""
    if typed.notes or _PLAINEST.fullmatch(typed.text):
        return typed.notes
    from diceatlas.dialects.cautions import cautions

    return cautions(typed.text, parsed)


def rule_notes(program: "Program", typed: AsTyped, ranges: Mapping[str, Sequence[SettingValue]]) -> list[str]:
    from diceatlas.language.slips import slips_in

    rule = program.rule
    # A translation says what its roller does, and that is no slip.
    slips = [] if typed.notes else slips_in(rule)
    is_one_value = not rule.body.statements and rule.heading == Heading()
    return [
        *(_other_readings(typed, parse(rule.text)) if is_one_value else typed.notes),
        *(note for _, note in slips),
        *program.unvarying(ranges, [node for node, _ in slips]),
        *rule.heading.notes,
        *outside_their_ranges(rule.heading, ranges),
        *(f"'{name}' is never used." for name in rule.unused),
    ]


Query = RollQuery | RuleQuery


def in_our_notation(text: str, dialect: str | None = None) -> tuple[str, AsTyped, Roll | Question | Rule]:
    """The text or its translation, what was typed, and the tree."""
    with counting(text):
        if dialect:
            from diceatlas.dialects.reading import in_dialect

            ours, notes = in_dialect(text, dialect)
            return ours, AsTyped(text, dialect.strip().lower(), notes), parse(ours)
        try:
            return text, AsTyped(text), parse(text)
        except NotationError as error:
            from diceatlas.dialects.reading import as_pasted

            ours, notes = as_pasted(text, error)
            return ours, AsTyped(text, None, notes), parse(ours)


def read_query(text: str, settings: Mapping[str, object] | None = None, dialect: str | None = None) -> Query:
    text, typed, parsed = in_our_notation(text, dialect)
    with counting(text):
        if isinstance(parsed, Rule):
            return RuleQuery(parsed, typed, resolve(parsed.heading, settings or {}))
        resolve(Heading(), settings or {})
        if not isinstance(parsed, Question):
            return RollQuery(text, typed, parsed)
        left, comparison, right = parsed.left, parsed.comparison, parsed.right
        if any(pools_in(right)):
            if any(pools_in(left)):
                return RollQuery(text, typed, chained(left, [Operation("-", right)]), parsed, Target(comparison, 0))
            left, comparison, right = right, _FLIPPED[comparison], left
        return RollQuery(text, typed, left, parsed, Target(comparison, listing_of(right).rows.lowest))


def refuse_if_past_every_budget(text: str) -> None:
    """Without counting it. A rule's cost cannot be foreseen."""
    if isinstance(query := read_query(text), RollQuery):
        with counting(text):
            refuse_if_plainly_too_big(lower(query.roll))
