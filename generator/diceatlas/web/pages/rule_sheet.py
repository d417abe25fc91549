"""What the workshop and a game's page both show of a rule: one choice of its settings, and a table across them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from diceatlas.answers.answer import Answer
from diceatlas.answers.table import RuleTable
from diceatlas.dataset.write.small_files import content
from diceatlas.dataset.write.small_tables import SmallTable, of_rule
from diceatlas.engine.model import Result, Values
from diceatlas.language.caution import Caution
from diceatlas.language.settings import SettingValues
from diceatlas.render import figure_tables, rule_tables
from diceatlas.render.figure_tables import FigureTable
from diceatlas.render.heat_maps import HeatMap, measures_of
from diceatlas.render.notes import notes_of, tail_note, user_text_notes
from diceatlas.render.verdict import verdict
from diceatlas.web.charts.axes import Chart
from diceatlas.web.charts.distributions import Series, distribution_chart, stacked_chart
from diceatlas.web.charts.result_bars import bars_of, styles
from diceatlas.web.limits import ROLL_BUDGET, TABLE_BUDGET
from diceatlas.web.pages.request import PageRequest, as_arguments
from diceatlas.web.replies import PageError, Reply, as_file

Stored = Callable[[Values], Sequence[Result] | None]
FORMATS = {"csv": "CSV", "json": "JSON", "md": "Markdown", "parquet": "Parquet"}


@dataclass
class RuleSheet:
    """A rule as a page shows it.

    Its table is chosen by table.rows, table.columns, table.show and table.target, as no setting can have such a name.
    """

    request: PageRequest
    table: RuleTable
    chosen: SettingValues
    name: str
    stored: Stored = lambda values: None
    # The page's other arguments.
    arguments: Sequence[str] = ("q", "dialect")
    was_counted: bool = False

    def __post_init__(self) -> None:
        # A game's table is kept between visits, and what it has seen at other values would change its notes.
        if any(value not in self.table.ranges[name] for name, value in self.chosen.items()):
            self.table = replace(self.table, model=self.table.model.for_table())

    def result(self, values: Values) -> Result:
        if found := self.stored(values):
            return found[0]
        self.was_counted = True
        return self.table.evaluate(values, ROLL_BUDGET)

    @cached_property
    def answer(self) -> Answer:
        return Answer.of(self.table.model, self.result(tuple(self.chosen.values())))

    @property
    def notes(self) -> list[str]:
        """The page's notes. A stored row does not keep the chance of what is given, so that is named without it."""
        notes = [*notes_of(self.answer), *self._ignored]
        return notes if self.answer.given else [*rule_tables.given_notes(self.table), *notes]

    @property
    def _ignored(self) -> list[str]:
        table = [f"table.{name}" for name in ("rows", "columns", "show", "target")]
        return self.request.ignored([*self.arguments, *table, *as_arguments(self.request.settings)])

    @cached_property
    def heat_map(self) -> HeatMap | None:
        """The table that is asked for. The rule may have been edited since, so what no longer fits falls back."""
        table, text = self.table, self.request.text
        if not (down := text("table.rows") if text("table.rows") in table.ranges else table.main_setting):
            return None
        others = [s.name for s in table.heading.settings if s.name != down]
        numbers = [name for name in others if isinstance(self.chosen[name], int)]
        is_one_figure = not table.outcome_names or table.output.is_yes_or_no
        across = text("table.columns") or (numbers[0] if numbers and is_one_figure else "")
        measure = text("table.show")
        if measure not in measures_of(table):
            measure = "chance" if table.output.is_yes_or_no else "results"
        if measure == "results" and across in others and not table.outcome_names:
            measure = "mean"
        target = self.request.whole("table.target", label="Target")
        target = self.answer.summary.median if target is None else target
        return HeatMap(table, self.chosen, down, across if across in others else None, measure, target)

    @cached_property
    def _results(self) -> Mapping[int | str, list[Result]]:
        assert self.heat_map
        with self.table.model.metered(TABLE_BUDGET):
            return self.heat_map.results(self.result)

    @cached_property
    def tables(self) -> list[FigureTable]:
        """The tables to show. Where several results succeed, the chance of each or better follows."""
        if not (heat_map := self.heat_map):
            return []
        tables, first = heat_map.tables(self._results, self.name), self.table.first_success
        is_graded = first is not None and len(self.table.outcome_names) - first > 1
        if is_graded and heat_map.measure == "results" and not heat_map.across:
            tables += replace(heat_map, measure="or_better").tables(self._results, self.name)
        return tables

    @property
    def table_notes(self) -> list[str]:
        results = [result for line in self._results.values() for result in line]
        return [*(self.heat_map.notes() if self.heat_map else ()), *rule_tables.exactness_notes(results)]

    @cached_property
    def chart(self) -> Chart | None:
        if not self.table.outcome_names:
            return distribution_chart(Series(self.name or "the rule", self.answer.rows, "exactly", self.answer.summary))
        if not (heat_map := self.heat_map):
            return None
        down, heading = heat_map.down, self.table.heading
        lines = self._results if not heat_map.across else replace(heat_map, across=None).results(self.result)
        stacks = {heat_map.words(down, value): result.rows for value, (result,) in lines.items()}
        looks = styles(self.table.outcome_names, self.table.first_success)
        legend = list(zip(map(heading.words_for, self.table.outcome_names), looks, strict=True))
        return stacked_chart(heat_map.label(down), stacks, legend, heat_map.words(down, self.chosen[down]))

    @property
    def choices(self) -> dict[str, object]:
        """The arguments that give this table again."""
        if not (shown := self.heat_map):
            return {}
        target = {"table.target": shown.target} if shown.measure == "chance" and not self.table.outcome_names else {}
        return {"table.rows": shown.down, "table.columns": shown.across or "-", "table.show": shown.measure, **target}

    def as_markdown(self) -> str:
        if not self.heat_map:
            return content(of_rule(self.table, results=[self.result(())]), "md").decode()
        return figure_tables.as_markdown(self.tables, self.file_notes)

    @property
    def file_notes(self) -> list[str]:
        """The notes for a file, which has no page about it."""
        answer, user_text = self.answer, self.table.model.user_text
        asked = user_text_notes(user_text, self.name, answer.label) if self.request.text("q") else []
        table = self.table_notes if self.heat_map else filter(None, [tail_note(answer)])
        return [*rule_tables.given_notes(self.table), *answer.notes, *table, *self._ignored, *asked]


def exact_rows(table: RuleTable, name: str, extension: str, stored: Stored = lambda values: None) -> Reply:
    """The file of every row at every combination of the table's settings."""
    with table.model.metered(TABLE_BUDGET):
        results = [(stored(values) or table.model.evaluate(values, ROLL_BUDGET))[0] for values in table.combinations()]
        small = of_rule(table, results)
        body = content(_with_cautions(small) if extension == "csv" else small, extension)
    return as_file(body, extension, name, table.text, dict(table.ranges))


def _with_cautions(table: SmallTable) -> SmallTable:
    """A table for CSV, which has no room for notes. If it may answer another question, a last column says so."""
    if not (cautions := [note for note in table.notes if isinstance(note, Caution)]):
        return table
    about = " ".join([*cautions, f"Asked as: {table.about['typed']}"])
    name = "about these rows" if "about" in table.columns else "about"
    return replace(table, columns={**table.columns, name: [about, *[""] * (len(table.columns["outcome"]) - 1)]})


def sheet_file(sheet: RuleSheet) -> Reply:
    """The table as Markdown, or the chart as SVG."""
    identity = sheet.table.text, sheet.chosen, sheet.choices
    if sheet.request.format == "md":
        return as_file(sheet.as_markdown(), "md", sheet.name or "rule", identity)
    if not (chart := sheet.chart):
        raise PageError("This rule has no chart, as it names its results and has no setting. Give it one.")
    return as_file(chart.as_svg(sheet.file_notes), "svg", sheet.name or "rule", identity)


def figures_context(sheet: RuleSheet) -> dict[str, object]:
    """The values for sheet.html of the chosen settings. They are shown even if the table cannot be made."""
    answer, user_text = sheet.answer, sheet.table.model.user_text
    return {
        "sheet": sheet,
        "answer": answer,
        "verdict": verdict(answer),
        "bars": bars_of(answer),
        "notes": sheet.notes,
        "outcomes_link": sheet.request.atlas.url(
            "/roll", q=user_text.text, dialect=user_text.dialect, **as_arguments(sheet.chosen)
        ),
    }


def table_context(sheet: RuleSheet, path: str, link: Mapping[str, object]) -> dict[str, object]:
    def address(extension: str, settings: Mapping[str, object], **more: object) -> str:
        return sheet.request.atlas.url(f"{path}.{extension}", **link, **as_arguments(settings), **more)

    shown = sheet.heat_map
    beyond = {name: ", ".join(map(str, shown.all_values(name))) for name in _outside(sheet)} if shown else {}
    narrowed = {**shown.fixed, **beyond} if shown else {}
    files = [(FORMATS[kind], address(kind, narrowed)) for kind in ("csv", "json", "parquet")]
    files.insert(2, ("Markdown", address("md", sheet.chosen, **sheet.choices)))
    return {
        "tables": sheet.tables,
        "table_notes": sheet.table_notes if shown else [],
        "measures": measures_of(sheet.table),
        "chart": sheet.chart,
        "chart_file": address("svg", sheet.chosen, **sheet.choices),
        "files": files,
        "whole_files": [(FORMATS[kind], address(kind, {})) for kind in ("csv", "json", "parquet")] if narrowed else [],
    }


def _outside(sheet: RuleSheet) -> list[str]:
    """The settings of the table whose chosen value lies outside their range."""
    spread = (name for name in sheet.chosen if sheet.heat_map and name not in sheet.heat_map.fixed)
    return [name for name in spread if sheet.chosen[name] not in sheet.table.ranges[name]]
