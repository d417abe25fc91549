"""The model of a rule."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from diceatlas.budget import Budget
from diceatlas.dialects.user_text import UserText
from diceatlas.engine.closed_form.evaluate import expect_listing
from diceatlas.engine.metering import FULL_BUDGET, counting
from diceatlas.engine.result import Output, Probability, Result, Target, Values
from diceatlas.language.ast import Given, Heading, Rule, SettingValue
from diceatlas.language.rule_spelling import spell_rule, spell_value
from diceatlas.language.settings import outside_their_ranges
from diceatlas.maths.costs import Size

if TYPE_CHECKING:
    from diceatlas.engine.program import Program


class RuleModel:
    """A Model that is compiled once, and shares its work between the values of its settings. Its ways are reduced."""

    is_rule = True

    def __init__(self, rule: Rule, user_text: UserText) -> None:
        self._rule, self.user_text = rule, user_text
        self.text, self.heading, self.settings = rule.text, rule.heading, tuple(rule.heading.settings)

    def __reduce__(self) -> tuple[Any, ...]:
        return RuleModel, (self._rule, self.user_text)

    def for_table(self) -> "RuleModel":
        return RuleModel(self._rule, self.user_text)

    @cached_property
    def label(self) -> str:
        return spell_rule(self._rule)

    @property
    def description(self) -> str:
        otherwise = "follow the rule, 1 for yes and 0 for no" if self._rule.is_question else "follow the rule"
        return self.heading.about or self.heading.title or otherwise

    @property
    def conditions(self) -> str:
        givens = (statement for statement in self._rule.body.statements if isinstance(statement, Given))
        return ", and ".join(spell_value(given.condition) for given in givens)

    @cached_property
    def outputs(self) -> tuple[Output]:
        if self._rule.is_question:
            return (Output.yes_or_no(self.label),)
        names, first_success = self.heading.results, self.heading.success_from
        success = None if first_success is None else Target(">=", names.index(first_success))
        return (Output(tuple(names), success=success),)

    @cached_property
    def _program(self) -> "Program":
        # Loaded on first use, so that a plain roll starts no slower for it.
        from diceatlas.engine.program import Program

        return Program(self._rule)

    def metered(self, budget: Budget = FULL_BUDGET, values: Values = ()) -> AbstractContextManager[None]:
        chosen = {setting.name: value for setting, value in zip(self.settings, values, strict=False)}
        return counting(self.text, budget, chosen, self._rule.body.value.start)

    def estimate(self) -> None:
        return None

    def evaluate(self, values: Values, budget: Budget = FULL_BUDGET) -> tuple[Result]:
        with self.metered(budget, values):
            listing, given = self._program.count(values)
            expect_listing(Size.of(listing.rows))
        return (Result(self.outputs[0], values, listing, given),)

    def chance(self, result: Result, target: Target, budget: Budget = FULL_BUDGET) -> Probability:
        listed = target.chance_in(result.listing)
        if listed.is_exact or not result.listing.is_exact:
            return listed
        with self.metered(budget, result.values):
            further = self._program.count(result.values, target.value).listing
        return Probability(target.chance(further.rows), True) if further.is_exact else listed

    def notes(self, ranges: Mapping[str, Sequence[SettingValue]], result: Result | None = None) -> list[str]:
        from diceatlas.language.slips import slips_in

        rule, may_be_misread = self._rule, self.user_text.may_be_misread
        with self.metered():
            program = self._program
        slips = slips_in(rule) if may_be_misread else []
        is_one_value = not rule.body.statements and rule.heading == Heading()
        other_readings: Sequence[str] = self.user_text.notes
        if may_be_misread and is_one_value:
            from diceatlas.dialects.cautions import cautions

            other_readings = cautions(self.text, rule)
        return [
            *other_readings,
            *(note for _, note in slips),
            *program.constant_conditions(ranges, [node for node, _ in slips]),
            *rule.heading.notes,
            *outside_their_ranges(rule.heading, ranges),
            *(f"'{name}' is never used." for name in rule.unused),
        ]
