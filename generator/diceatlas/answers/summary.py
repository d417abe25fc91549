"""A table's summary: one row for each combination of settings, and for each output."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from diceatlas.answers.table import RuleTable, setting_columns
from diceatlas.budget import Budget
from diceatlas.engine.model import FULL_BUDGET, Model, Output, Result, Target, Values, any_gives_numbers
from diceatlas.language.ast import Heading, SettingValue
from diceatlas.language.errors import NotationError
from diceatlas.language.limits import MAX_OUTCOME
from diceatlas.language.settings import find_word
from diceatlas.user_text import did_you_mean, excerpt, whole_number

SUMMARY_FIGURES = ("chance", "mean", "stdev", "median", "min_outcome", "max_outcome", "is_exact")
# What a chance is of: this number or more, or this named result or better.
TargetValue = int | str


class SummaryRow(NamedTuple):
    """The figures of one output at one combination of settings. What does not apply is None.

    Named results with no success have neither a chance nor a mean, so their row keeps the chance of each, in `shares`.
    An empty output has no figure at all.
    """

    values: Values
    output: Output
    chance: Fraction | None
    mean: Fraction | float | None
    stdev: float | None
    median: int | None
    min_outcome: int | None
    max_outcome: int | None
    is_exact: bool
    shares: tuple[Fraction, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class SummaryTable:
    """Summary rows, with the `axes` that they range over: a rule's settings, or some rolls."""

    axes: Mapping[str, Sequence[SettingValue]]
    lists_outputs: bool
    rows: Sequence[SummaryRow]
    target: TargetValue | None = None

    @classmethod
    def of(
        cls,
        table: RuleTable,
        results: Iterable[Result],
        target: TargetValue | None = None,
        budget: Budget = FULL_BUDGET,
    ) -> "SummaryTable":
        rows = [summary_row(table.model, result, target, budget) for result in results]
        return cls(table.ranges, table.model.lists_outputs, rows, target)

    @property
    def setting_columns(self) -> dict[str, str]:
        return setting_columns(self.axes, ("output",) * self.lists_outputs + SUMMARY_FIGURES)

    def columns(self) -> dict[str, list[Any]]:
        rows, names = self.rows, self.setting_columns.values()
        return {
            **{name: [row.values[place] for row in rows] for place, name in enumerate(names)},
            **({"output": [row.output.name for row in rows]} if self.lists_outputs else {}),
            **{name: [_as_stored(getattr(row, name)) for row in rows] for name in SUMMARY_FIGURES},
        }


def _as_stored(figure: Fraction | float | None) -> float | None:
    if figure is None or isinstance(figure, float):
        return figure
    return int(figure) if isinstance(figure, int) else figure.numerator / figure.denominator


def summary_row(model: Model, result: Result, target: TargetValue | None, budget: Budget = FULL_BUDGET) -> SummaryRow:
    listing, output = result.listing, result.output
    if not listing.rows:
        return SummaryRow(result.values, output, None, None, None, None, None, None, True, notes=result.notes)
    mean, stdev, median = listing.mean_stdev_and_median()
    own_target = target_in(output, target)
    chance = model.chance(result, own_target, budget) if own_target else result.chance
    has_no_figure = output.result_names and not chance
    return SummaryRow(
        result.values,
        output,
        chance.value if chance else None,
        None if output.result_names else mean,
        None if output.result_names else stdev,
        median,
        listing.min_outcome,
        listing.max_outcome,
        listing.is_exact and (not chance or chance.is_exact),
        tuple(Fraction(ways, result.rows.total) for ways in result.rows.ways) if has_no_figure else (),
        result.notes,
    )


def target_in(output: Output, target: TargetValue | None) -> Target | None:
    """What a target means for one output. None if it is not for that one, which then keeps any chance of its own."""
    if isinstance(target, str):
        return Target(">=", output.result_names.index(target)) if target in output.result_names else None
    return None if target is None or output.outcome_names else Target(">=", target)


def find_result(heading: Heading, names: Sequence[str], text: str) -> str:
    """The one of these results that a text means."""
    if (name := find_word(heading, names, text)) is None:
        raise NotationError(f"There is no result called '{excerpt(text)}'. {did_you_mean(text, names)}")
    return name


def read_target(models: Sequence[Model], given: TargetValue | None) -> TargetValue | None:
    """A target as a user gives it, such as `10`, `10+` or a result's word. Refuses one that fits no output."""
    if given is None:
        return None
    outputs = [output for model in models for output in model.outputs]
    number = given if isinstance(given, int) else whole_number(given.strip().removesuffix("+"))
    has_numbers = any_gives_numbers(outputs)
    if number is not None and has_numbers:
        if abs(number) > MAX_OUTCOME:
            raise NotationError("The target is past the limit of ±2^53 on outcomes. Use a smaller one.")
        return number
    names = list(dict.fromkeys(name for output in outputs for name in output.result_names))
    if names and (number is None or str(given) in names):
        return find_result(models[0].heading, names, str(given))
    if has_numbers:
        raise NotationError(f"A target is a whole number, such as 10, and '{excerpt(given)}' is not one.")
    mend = (
        f"Name a result, such as {names[-1]}, or leave it out."
        if names
        else "A question has its own chance, so leave it out."
    )
    raise NotationError(f"A target such as {excerpt(given)} is for a rule that gives numbers. {mend}")
