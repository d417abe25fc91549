"""A rule at every combination of its settings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, product
from math import prod
from typing import Any, NamedTuple

from diceatlas.budget import Budget
from diceatlas.engine.closed_form.evaluate import expect_listing
from diceatlas.engine.metering import FULL_BUDGET, counting
from diceatlas.engine.queries import NO_AND_YES, AsTyped, RuleQuery, in_our_notation, rule_notes
from diceatlas.engine.rules.program import Program
from diceatlas.language.ast import Rule, SettingValue
from diceatlas.language.parser import parse_rule
from diceatlas.language.parser.heading import TABLE_COLUMNS
from diceatlas.language.settings import SettingError, SettingValues, find_setting, resolve_ranges
from diceatlas.maths.costs import Size
from diceatlas.maths.digits import all_to_digits, to_digits
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.listing import Listing

MOST_COMBINATIONS = 1_000_000
Values = tuple[SettingValue, ...]


class Entry(NamedTuple):
    """One combination of settings. With named results or a question, `rows` has the impossible ones too."""

    values: Values
    rows: Distribution
    listing: Listing
    given: Any

    @classmethod
    def stored(cls, values: Sequence[SettingValue], rows: Distribution, *, is_exact: bool = True) -> "Entry":
        """From a dataset's rows, which do not keep the chance of what is given."""
        possible = Distribution.from_counts({outcome: ways for outcome, ways in rows if ways}, rows.total)
        open_ended = Listing(possible, is_exact, possible.lowest if is_exact else None, None, possible)
        return cls(tuple(values), rows, open_ended if rows.tail else Listing.bounded(possible), None)


@dataclass(frozen=True)
class RuleTable:
    rule: Rule
    ranges: Mapping[str, Sequence[SettingValue]]
    translated_from: AsTyped | None = None

    @classmethod
    def read(cls, text: str, settings: Mapping[str, object] | None = None) -> "RuleTable":
        with counting(text):
            rule = parse_rule(text)
            return cls(rule, resolve_ranges(rule.heading, settings or {}))

    @classmethod
    def read_as_typed(
        cls, text: str, settings: Mapping[str, object] | None = None, dialect: str | None = None
    ) -> "RuleTable":
        """For text that may have been pasted from another roller."""
        ours, typed, _ = in_our_notation(text, dialect)
        return replace(cls.read(ours, settings), translated_from=typed)

    @property
    def typed(self) -> AsTyped:
        return self.translated_from or AsTyped(self.rule.text)

    def query(self, chosen: SettingValues) -> RuleQuery:
        return RuleQuery(self.rule, self.typed, chosen, self._program)

    @property
    def results(self) -> Sequence[str]:
        return NO_AND_YES if self.rule.is_question else self.rule.heading.results

    @property
    def first_success(self) -> int | None:
        success_from = self.rule.heading.success_from
        return 1 if self.rule.is_question else self.results.index(success_from) if success_from else None

    @property
    def notes(self) -> list[str]:
        return rule_notes(self._program, self.typed, self.ranges)

    @property
    def size(self) -> int:
        return prod(map(len, self.ranges.values()))

    @property
    def main_setting(self) -> str | None:
        """The one that a table runs down, unless another is asked for."""
        numbers = [setting.name for setting in self.rule.heading.settings if not setting.has_words]
        return "rating" if "rating" in numbers else next(iter([*numbers, *self.ranges]), None)

    def narrowed(self, settings: Mapping[str, object]) -> "RuleTable":
        with counting(self.rule.text):
            chosen = resolve_ranges(self.rule.heading, settings)
        names = {find_setting(self.rule.heading, name).name for name in settings}
        return replace(self, ranges={name: chosen[name] if name in names else own for name, own in self.ranges.items()})

    @cached_property
    def _program(self) -> Program:
        with counting(self.rule.text, at=self.rule.body.value.at):
            return Program(self.rule)

    def __getstate__(self) -> dict[str, object]:
        return {"rule": self.rule, "ranges": self.ranges, "translated_from": self.translated_from}

    def entry(self, values: Values, budget: Budget = FULL_BUDGET) -> Entry:
        program, chosen = self._program, dict(zip(self.ranges, values, strict=True))
        with counting(self.rule.text, budget, chosen, self.rule.body.value.at):
            listing, given = program.count(chosen)
            rows = listing.rows
            if results := len(self.results):
                rows = Distribution(range(results), [rows.ways_exactly(place) for place in range(results)], rows.total)
            else:
                expect_listing(Size.of(rows))
        return Entry(values, rows, listing, given)

    def combinations(self) -> Iterator[Values]:
        if self.size > MOST_COMBINATIONS:
            message = f"That is {self.size:,} combinations of settings, and the limit is {MOST_COMBINATIONS:,}."
            raise SettingError(f"{message} Narrow one, or build it into a dataset.", self.rule.text)
        return product(*self.ranges.values())

    def entries(self) -> Iterator[Entry]:
        """Each combination has the budget to itself."""
        return map(self.entry, self.combinations())

    def columns(self, entries: Iterable[Entry]) -> dict[str, list[Any]]:
        columns: dict[str, list[Any]] = {name: [] for name in (*self.ranges, *TABLE_COLUMNS)}
        for values, rows, listing, _ in entries:
            total, through = rows.total, list(accumulate(rows.ways))
            shared = {
                **dict(zip(self.ranges, values, strict=True)),
                "total_ways": to_digits(total),
                "tail_probability": rows.tail / total,
                "is_exact": int(listing.is_exact),
            }
            for name, value in shared.items():
                columns[name] += [value] * len(rows)
            columns["outcome"] += rows.outcomes
            columns["result"] += self.results or [None] * len(rows)
            columns["ways"] += all_to_digits(rows.ways, total)
            columns["probability"] += [ways / total for ways in rows.ways]
            columns["at_least"] += [(total - below) / total for below in (0, *through[:-1])]
            columns["at_most"] += [ways / total for ways in through]
        return columns
