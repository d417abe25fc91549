"""A rule across one or two of its settings, with the others fixed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from diceatlas.answers.table import RuleTable
from diceatlas.engine.model import Result, Values
from diceatlas.language.ast import Setting, SettingValue
from diceatlas.render.figure_tables import Cell, FigureTable, Line
from diceatlas.render.numbers import figure
from diceatlas.render.rule_tables import percent_in, value_in_words
from diceatlas.render.verdict import NEXT_TO_NOTHING

MOST_LINES = 120
MOST_COLUMNS = 50
_MOST_OUTCOMES = 24

_Column = tuple[str, Callable[[Result], Cell]]


def measures_of(table: RuleTable) -> dict[str, str]:
    """What a heat map of this rule can show."""
    if not table.outcome_names:
        return {"results": "Each outcome", "mean": "The mean", "chance": "Chance of a target or more"}
    measures = {"results": "Each result"}
    if len(table.outcome_names) > 2:
        measures["or_better"] = "Each result or better"
    return measures | ({} if table.first_success is None else {"chance": "Chance of success"})


def _exactly(outcome: int, result: Result) -> Cell:
    ways = result.rows.ways_exactly(outcome)
    is_unlisted = result.rows.tail and outcome > result.rows.highest
    return Cell(NEXT_TO_NOTHING if is_unlisted else percent_in(result, ways), ways / result.rows.total)


def _at_least(outcome: int, result: Result) -> Cell:
    ways = result.rows.total - result.rows.ways_at_most(outcome - 1)
    is_unlisted = result.rows.tail and outcome > result.rows.highest + 1
    return Cell(NEXT_TO_NOTHING if is_unlisted else percent_in(result, ways), ways / result.rows.total)


def _mean(result: Result) -> Cell:
    mean = result.listing.summary().mean
    return Cell(figure(mean), float(mean))


def _summary(name: str, result: Result) -> Cell:
    return Cell(figure(getattr(result.listing.summary(), name)))


@dataclass(frozen=True)
class HeatMap:
    """A rule's figures with one setting running `down`, and perhaps one `across`.

    `target` is what a chance is of, for a rule that gives numbers.
    """

    table: RuleTable
    chosen: Mapping[str, SettingValue]
    down: str
    across: str | None
    measure: str
    target: int

    def _setting(self, name: str) -> Setting:
        return next(setting for setting in self.table.heading.settings if setting.name == name)

    def label(self, name: str) -> str:
        return self._setting(name).label or name

    def words(self, name: str, value: SettingValue) -> str:
        return value_in_words(self.table.heading, self._setting(name), value)

    @property
    def fixed(self) -> dict[str, SettingValue]:
        return {name: value for name, value in self.chosen.items() if name not in (self.down, self.across)}

    def all_values(self, name: str) -> list[SettingValue]:
        """A setting's values, with the chosen one if that lies outside its range."""
        values, chosen = list(self.table.ranges[name]), self.chosen[name]
        return (
            values if chosen in values else [*values, chosen] if isinstance(chosen, str) else sorted([*values, chosen])
        )

    def values(self, name: str) -> list[SettingValue]:
        """As many of a setting's values as fit, around the chosen one."""
        values, most = self.all_values(name), MOST_LINES if name == self.down else MOST_COLUMNS
        start = max(min(values.index(self.chosen[name]) - most // 2, len(values) - most), 0)
        return values[start : start + most]

    def notes(self) -> Iterator[str]:
        for name in filter(None, (self.down, self.across)):
            if len(shown := self.values(name)) < len(whole := self.all_values(name)):
                ends = f"{self.words(name, shown[0])} to {self.words(name, shown[-1])}"
                yield f"Only {len(shown)} of the {len(whole):,} values of {name} are shown, from {ends}."

    def results(self, result_at: Callable[[Values], Result]) -> dict[SettingValue, list[Result]]:
        """The results to show: a line of them for each value of the setting that runs down."""
        spread = [{self.across: value} for value in self.values(self.across)] if self.across else [{}]
        return {
            value: [result_at(tuple({**self.chosen, self.down: value, **other}.values())) for other in spread]
            for value in self.values(self.down)
        }

    def _readings(self, results: Sequence[Result]) -> list[_Column]:
        table, first = self.table, self.table.first_success
        names = list(enumerate(map(table.heading.words_for, table.outcome_names)))
        if self.measure == "chance":
            words = "Chance of success" if table.outcome_names else f"Chance of {self.target} or more"
            return [(words, partial(_at_least, self.target if first is None else first))]
        if self.measure == "or_better":
            return [
                (name + " or better" * (place < len(names) - 1), partial(_at_least, place)) for place, name in names[1:]
            ]
        if table.outcome_names:
            readings: list[_Column] = [(name, partial(_exactly, place)) for place, name in names]
            several = first is not None and first < len(names) - 1 and not self.across
            return readings + [("Any success", partial(_at_least, first or 0))] * several
        if self.measure == "mean" or self.across:
            return [("Mean", _mean)]
        outcomes = sorted({outcome for result in results for outcome in result.rows.outcomes[: _MOST_OUTCOMES + 1]})
        figures: list[_Column] = [("Spread", partial(_summary, "stdev")), ("Median", partial(_summary, "median"))]
        if len(outcomes) > _MOST_OUTCOMES:
            return [("Mean", _mean), *figures]
        return [("Mean", partial(_summary, "mean")), *figures, *((str(x), partial(_exactly, x)) for x in outcomes)]

    def tables(self, results: Mapping[SettingValue, Sequence[Result]], name: str) -> list[FigureTable]:
        """The tables to show: one, or across two settings one for each figure."""
        readings = self._readings([result for line in results.values() for result in line])
        fixed = ", ".join(
            f"{self.label(setting)}: {self.words(setting, value)}" for setting, value in self.fixed.items()
        )

        def table(title: str, headings: Sequence[str], reads: Sequence[_Column]) -> FigureTable:
            lines = [
                Line(
                    self.words(self.down, value),
                    [read(result) for result in line for _, read in reads],
                    value == self.chosen[self.down],
                )
                for value, line in results.items()
            ]
            above = self.label(self.across) if self.across else ""
            return FigureTable(
                " · ".join(filter(None, (name, title, fixed))), [self.label(self.down), *headings], lines, above
            )

        if not self.across:
            has_no_outcomes = not self.table.outcome_names and self.measure == "results" and readings[-1][0] == "Median"
            title = "Figures, as there are too many outcomes to list" if has_no_outcomes else None
            return [
                table(title or measures_of(self.table)[self.measure], [heading for heading, _ in readings], readings)
            ]
        headings = [self.words(self.across, value) for value in self.values(self.across)]
        return [table(reading[0], headings, [reading]) for reading in readings]
