"""A model's answer at one choice of its settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from diceatlas.budget import Budget
from diceatlas.engine.model import FULL_BUDGET, Model, Probability, Result, Target, read_user_text
from diceatlas.language.ast import Heading
from diceatlas.language.settings import SettingValues, resolve
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.listing import Summary


class Query(NamedTuple):
    """What is asked: a model, and one value of each of its settings."""

    model: Model
    settings: SettingValues


@dataclass(frozen=True)
class Answer:
    """A query's result, with its summary figures and all else that is shown with it."""

    model: Model
    result: Result
    summary: Summary

    @classmethod
    def of(cls, model: Model, result: Result) -> "Answer":
        return cls(model, result, result.listing.summary())

    @property
    def heading(self) -> Heading:
        return self.model.heading

    @property
    def settings(self) -> SettingValues:
        return {setting.name: value for setting, value in zip(self.model.settings, self.result.values, strict=True)}

    @property
    def label(self) -> str:
        return self.model.label

    @property
    def name(self) -> str:
        """What to call it in a heading."""
        return self.heading.title or self.label

    @property
    def description(self) -> str:
        return self.model.description

    @property
    def is_rule(self) -> bool:
        return self.model.is_rule

    @property
    def question(self) -> str | None:
        return self.result.output.question

    @property
    def result_names(self) -> tuple[str, ...]:
        return self.result.output.result_names

    @property
    def target(self) -> Target | None:
        return self.result.output.success

    @property
    def chance(self) -> Probability | None:
        return self.result.chance

    @property
    def given(self) -> Fraction | None:
        return self.result.given

    @property
    def is_exact(self) -> bool:
        return self.result.listing.is_exact

    @property
    def rows(self) -> Distribution:
        """The possible outcomes."""
        return self.result.listing.rows

    @property
    def listed(self) -> Distribution:
        """The rows to show: with named results, the impossible ones too."""
        return self.result.rows if self.result_names else self.rows

    @property
    def tail_probability(self) -> float:
        return self.rows.tail / self.rows.total

    @cached_property
    def notes(self) -> list[str]:
        """What its reader should know of the text. Those that may mean it is the wrong text are each a Caution."""
        return self.model.notes({name: [value] for name, value in self.settings.items()}, self.result)


def read_query(text: str, settings: Mapping[str, object] | None = None, dialect: str | None = None) -> Query:
    """A user's text and settings as a query. A setting that is not given has its default."""
    model = read_user_text(text, dialect)
    with model.metered():
        return Query(model, resolve(model.heading, settings or {}))


def answer(query: Query, budget: Budget = FULL_BUDGET) -> Answer:
    (result,) = query.model.evaluate(tuple(query.settings.values()), budget)
    return Answer.of(query.model, result)
