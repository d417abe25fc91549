"""A rule's table: every row for programs, or one line a combination of settings for people."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from diceatlas.answers.table import RuleTable
from diceatlas.engine.model import Result
from diceatlas.language.ast import Heading, Setting, SettingValue
from diceatlas.render.numbers import figure, percent_of
from diceatlas.render.verdict import approximate_percent

_MOST_OUTCOME_COLUMNS = 12


def given_notes(table: RuleTable) -> list[str]:
    conditions = table.model.conditions
    return [f"These are the odds given that {conditions}."] if conditions else []


def exactness_notes(results: Sequence[Result]) -> list[str]:
    if not all(result.listing.is_exact for result in results):
        return ["Some of this cannot be counted to the last way: each chance is within 1e-12 of the truth."]
    if any(result.rows.tail for result in results):
        return ["Some of this has no top. The listed rows are exact, and stop once less than 1e-12 is left."]
    return []


def notes_of(table: RuleTable, results: Sequence[Result]) -> list[str]:
    return [*given_notes(table), *table.notes, *exactness_notes(results)]


def value_in_words(heading: Heading, setting: Setting, value: SettingValue) -> str:
    """How a setting's value is shown. Under a label that starts with Sides, it is a size of die."""
    return f"d{value}" if isinstance(value, int) and setting.label.startswith("Sides") else heading.words_for(value)


def percent_in(result: Result, ways: int) -> str:
    chance = Fraction(ways, result.rows.total)
    return percent_of(chance) if result.listing.is_exact else approximate_percent(chance)


def readable(table: RuleTable, results: Sequence[Result], leaving_out: Sequence[str] = ()) -> Iterator[list[str]]:
    """A table for people: headings, then for each combination each result's chance, or the figures of its numbers."""
    heading, first_success = table.heading, table.first_success
    settings = {place: one for place, one in enumerate(heading.settings) if one.name not in leaving_out}
    outcomes = sorted({outcome for result in results for outcome in result.rows.outcomes[: _MOST_OUTCOME_COLUMNS + 1]})
    if not table.outcome_names and len(outcomes) > _MOST_OUTCOME_COLUMNS:
        outcomes = []
    has_several_successes = first_success is not None and first_success < len(table.outcome_names) - 1
    if table.outcome_names:
        names = [*map(heading.words_for, table.outcome_names), *(["Any success"] if has_several_successes else [])]
    else:
        names = ["Mean", "Spread", "Median", "Lowest", "Highest", *map(str, outcomes)]
    yield [*(setting.label or setting.name for setting in settings.values()), *names]
    for result in results:
        cells = [value_in_words(heading, setting, result.values[place]) for place, setting in settings.items()]
        cells += [] if table.outcome_names else _figures(result)
        cells += [percent_in(result, result.rows.ways_exactly(outcome)) for outcome in outcomes]
        if has_several_successes:
            cells.append(percent_in(result, sum(result.rows.ways[first_success:])))
        yield cells


def _figures(result: Result) -> list[str]:
    summary = result.listing.summary()
    ends = ("…" if end is None else str(end) for end in (summary.min_outcome, summary.max_outcome))
    return [figure(summary.mean), figure(summary.stdev), str(summary.median), *ends]
