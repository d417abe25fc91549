"""A model's table: its result at every combination of its settings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, product
from math import prod
from typing import Any

from diceatlas.budget import Budget
from diceatlas.engine.model import FULL_BUDGET, Model, Output, Result, Values, read_model
from diceatlas.language.ast import Heading, SettingValue
from diceatlas.language.parser.heading import TABLE_COLUMNS
from diceatlas.language.settings import SettingError, find_setting, resolve_ranges
from diceatlas.maths.digits import all_to_digits, to_digits
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.listing import Listing

MOST_COMBINATIONS = 1_000_000


@dataclass(frozen=True)
class RuleTable:
    """A model, and the values that each of its settings ranges over. A plain roll has no settings."""

    model: Model
    ranges: Mapping[str, Sequence[SettingValue]]

    @classmethod
    def of(cls, model: Model, settings: Mapping[str, object] | None = None) -> "RuleTable":
        """A setting that is not given ranges over the values that the rule lists."""
        with model.metered():
            return cls(model.for_table(), resolve_ranges(model.heading, settings or {}))

    @classmethod
    def read(cls, text: str, settings: Mapping[str, object] | None = None) -> "RuleTable":
        """The table of a text in our notation."""
        return cls.of(read_model(text), settings)

    @property
    def text(self) -> str:
        return self.model.text

    @property
    def heading(self) -> Heading:
        return self.model.heading

    @property
    def output(self) -> Output:
        (output,) = self.model.outputs
        return output

    @property
    def outcome_names(self) -> Sequence[str]:
        return self.output.outcome_names

    @property
    def first_success(self) -> int | None:
        """The lowest outcome that is a success, if any is."""
        return self.output.success.value if self.output.success else None

    @property
    def notes(self) -> list[str]:
        return self.model.notes(self.ranges)

    @property
    def size(self) -> int:
        """The number of combinations of settings."""
        return prod(map(len, self.ranges.values()))

    @property
    def main_setting(self) -> str | None:
        """The setting that a table runs down, unless another is asked for."""
        numbers = [setting.name for setting in self.model.settings if not setting.has_words]
        return "rating" if "rating" in numbers else next(iter([*numbers, *self.ranges]), None)

    def narrowed(self, settings: Mapping[str, object]) -> "RuleTable":
        """A table of its own, in which these settings have other values."""
        other = RuleTable.of(self.model, settings)
        names = {find_setting(self.heading, name).name for name in settings}
        ranges = {name: other.ranges[name] if name in names else own for name, own in self.ranges.items()}
        return RuleTable(other.model, ranges)

    def combinations(self) -> Iterator[Values]:
        if self.size > MOST_COMBINATIONS:
            message = f"That is {self.size:,} combinations of settings, and the limit is {MOST_COMBINATIONS:,}."
            raise SettingError(f"{message} Narrow one, or build it into a dataset.", self.text)
        return product(*self.ranges.values())

    def evaluate(self, values: Values, budget: Budget = FULL_BUDGET) -> Result:
        (result,) = self.model.evaluate(values, budget)
        return result

    def evaluate_all(self) -> Iterator[Result]:
        """The result at each combination, each with the budget to itself."""
        return map(self.evaluate, self.combinations())

    def stored_result(self, values: Sequence[SettingValue], rows: Distribution, *, is_exact: bool = True) -> Result:
        """A result from a dataset's rows, which do not keep the chance of what is given."""
        possible = Distribution.from_counts(dict(rows), rows.total)
        unbounded = Listing(possible, is_exact, possible.lowest if is_exact else None, None, possible)
        return Result(self.output, tuple(values), unbounded if rows.tail else Listing.bounded(possible))

    def columns(self, results: Iterable[Result]) -> dict[str, list[Any]]:
        """These results as the columns of one table, by name."""
        columns: dict[str, list[Any]] = {name: [] for name in (*self.ranges, *TABLE_COLUMNS)}
        for result in results:
            rows = result.rows
            total, through = rows.total, list(accumulate(rows.ways))
            shared = {
                **dict(zip(self.ranges, result.values, strict=True)),
                "total_ways": to_digits(total),
                "tail_probability": rows.tail / total,
                "is_exact": int(result.listing.is_exact),
            }
            for name, value in shared.items():
                columns[name] += [value] * len(rows)
            columns["outcome"] += rows.outcomes
            columns["result"] += self.outcome_names or [None] * len(rows)
            columns["ways"] += all_to_digits(rows.ways, total)
            columns["probability"] += [ways / total for ways in rows.ways]
            columns["at_least"] += [(total - below) / total for below in (0, *through[:-1])]
            columns["at_most"] += [ways / total for ways in through]
        return columns
