"""A rule's table: every row for programs, or one line a combination of settings for people."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from math import isnan

from diceatlas.answers.summary import SummaryRow, SummaryTable
from diceatlas.answers.table import RuleTable
from diceatlas.engine.model import Result
from diceatlas.language.ast import Heading, Setting, SettingValue
from diceatlas.maths.listing import Summary
from diceatlas.render.notes import under_their_labels
from diceatlas.render.numbers import figure, percent_of
from diceatlas.render.verdict import approximate_percent

_MOST_OUTCOME_COLUMNS = 12
_APPROXIMATE = "Some of this cannot be counted to the last way: each chance is within 1e-12 of the truth."
FIGURES = ("Mean", "Spread", "Median", "Lowest", "Highest")


def given_notes(table: RuleTable) -> list[str]:
    conditions = table.model.conditions
    return [f"These are the odds given that {conditions}."] if conditions else []


def _cut_notes(counted: Sequence[Result] | Sequence[SummaryRow]) -> list[str]:
    return under_their_labels((one.output.label, one.notes) for one in counted)


def exactness_notes(results: Sequence[Result]) -> list[str]:
    """What is cut short in some results, and how exact they are."""
    notes = _cut_notes(results)
    if not all(result.listing.is_exact for result in results):
        notes.append(_APPROXIMATE)
    elif any(result.rows.tail for result in results):
        notes.append("Some of this has no top. The listed rows are exact, and stop once less than 1e-12 is left.")
    return notes


def notes_of(table: RuleTable, results: Sequence[Result]) -> list[str]:
    return [*given_notes(table), *table.notes, *exactness_notes(results)]


def summary_notes(summary: SummaryTable) -> list[str]:
    """What a summary's chance is of, and how exact its figures are."""
    or_more = "better" if isinstance(summary.target, str) else "more"
    target = [f"The chance is that of {summary.target} or {or_more}, wherever that applies."] * (
        summary.target is not None
    )
    notes = [*target, *_cut_notes(summary.rows)]
    if not all(row.is_exact for row in summary.rows):
        return [*notes, _APPROXIMATE]
    has_no_top = any(row.max_outcome is None and row.median is not None for row in summary.rows)
    return notes + ["Some of this has no top, so its mean and spread are good to nine figures."] * has_no_top


def value_in_words(heading: Heading, setting: Setting, value: SettingValue) -> str:
    """How a setting's value is shown. Under a label that starts with Sides, it is a size of die."""
    return f"d{value}" if isinstance(value, int) and setting.label.startswith("Sides") else heading.words_for(value)


def settings_in_words(heading: Heading, values: Mapping[str, SettingValue]) -> str:
    """Some settings with their values, each by its label."""
    settings = (setting for setting in heading.settings if setting.name in values)
    return ", ".join(f"{one.label or one.name}: {value_in_words(heading, one, values[one.name])}" for one in settings)


def percent_in(result: Result, ways: int) -> str:
    if not result.rows:
        return "none"
    chance = Fraction(ways, result.rows.total)
    return percent_of(chance) if result.listing.is_exact else approximate_percent(chance)


def readable(heading: Heading, results: Sequence[Result], leaving_out: Collection[str] = ()) -> Iterator[list[str]]:
    """One output's table for people: headings, then each combination's chances or figures."""
    output = results[0].output
    first_success = output.first_success
    settings = {place: one for place, one in enumerate(heading.settings) if one.name not in leaving_out}
    outcomes = sorted({outcome for result in results for outcome in result.rows.outcomes[: _MOST_OUTCOME_COLUMNS + 1]})
    if not output.outcome_names and len(outcomes) > _MOST_OUTCOME_COLUMNS:
        outcomes = []
    has_several_successes = first_success is not None and first_success < len(output.outcome_names) - 1
    if output.outcome_names:
        names = [*map(heading.words_for, output.outcome_names), *(["Any success"] if has_several_successes else [])]
    else:
        names = [*FIGURES, *map(str, outcomes)]
    yield [*(setting.label or setting.name for setting in settings.values()), *names]
    for result in results:
        cells = [value_in_words(heading, setting, result.values[place]) for place, setting in settings.items()]
        cells += [] if output.outcome_names else figures_of(result.listing.summary())
        cells += [percent_in(result, result.rows.ways_exactly(outcome)) for outcome in outcomes]
        if has_several_successes:
            cells.append(percent_in(result, sum(result.rows.ways[first_success:])))
        yield cells


def figures_of(summary: Summary | SummaryRow) -> list[str]:
    """The cells under FIGURES. An empty output has none of those."""
    if summary.median is None or (isinstance(summary, Summary) and isnan(summary.stdev)):
        return ["none"] * len(FIGURES)
    ends = ("…" if end is None else str(end) for end in (summary.min_outcome, summary.max_outcome))
    return [figure(summary.mean or 0), figure(summary.stdev or 0), str(summary.median), *ends]


def _summary_figures(heading: Heading, rows: Sequence[SummaryRow]) -> tuple[list[str], list[list[str]]]:
    """The headings of the figures that any of these rows has, and each row's cells under them."""
    cells: list[dict[str, str]] = []
    for row in rows:
        shown = percent_of if row.is_exact else approximate_percent
        names = map(heading.words_for, row.output.result_names)
        cells.append(
            ({} if row.chance is None else {"Chance": shown(row.chance)})
            | ({} if row.output.outcome_names else dict(zip(FIGURES, figures_of(row), strict=True)))
            # With a space, since a result may be called Mean.
            | {f"{name} ": shown(share) for name, share in zip(names, row.shares, strict=False)}
        )
    present = dict.fromkeys(name for one in cells for name in one)
    headings = [name for name in {"Chance": None, **dict.fromkeys(FIGURES), **present} if name in present]
    return [name.strip() for name in headings], [[one.get(name, "") for name in headings] for one in cells]


def readable_summary(heading: Heading, summary: SummaryTable, leaving_out: Collection[str] = ()) -> list[list[str]]:
    """A summary for people: headings, and then its rows. With no settings, its one axis may be of rolls."""
    names = [setting.label or setting.name for setting in heading.settings] or ["Roll"] * len(summary.axes)
    figures, cells = _summary_figures(heading, summary.rows)
    lines = [[*names, *["Output"] * summary.lists_outputs, *figures]]
    for row, own in zip(summary.rows, cells, strict=True):
        values = [value_in_words(heading, *pair) for pair in zip(heading.settings, row.values, strict=False)]
        lines.append([*(values or map(str, row.values)), *[row.output.label] * summary.lists_outputs, *own])
    hidden = {place for place, setting in enumerate(heading.settings) if setting.name in leaving_out}
    return [[cell for place, cell in enumerate(line) if place not in hidden] for line in lines]
