"""A rule's table: every row for programs, or one line a combination of settings for people."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from diceatlas.engine.tables import Entry, RuleTable
from diceatlas.language.ast import Heading, Setting, SettingValue
from diceatlas.render.notes import conditions_of
from diceatlas.render.numbers import figure, percent_of
from diceatlas.render.verdict import approximate_percent

_MOST_OUTCOME_COLUMNS = 12


def given_notes(table: RuleTable) -> list[str]:
    conditions = conditions_of(table.rule)
    return [f"These are the odds given that {conditions}."] if conditions else []


def exactness_notes(entries: Sequence[Entry]) -> list[str]:
    if not all(entry.listing.is_exact for entry in entries):
        return ["Some of this cannot be counted to the last way: each chance is within 1e-12 of the truth."]
    if any(entry.rows.tail for entry in entries):
        return ["Some of this has no top. The listed rows are exact, and stop once less than 1e-12 is left."]
    return []


def notes_of(table: RuleTable, entries: Sequence[Entry]) -> list[str]:
    return [*given_notes(table), *table.notes, *exactness_notes(entries)]


def value_in_words(heading: Heading, setting: Setting, value: SettingValue) -> str:
    """A setting whose label starts with Sides is a size of die."""
    return f"d{value}" if isinstance(value, int) and setting.label.startswith("Sides") else heading.words_for(value)


def percent_in(entry: Entry, ways: int) -> str:
    chance = Fraction(ways, entry.rows.total)
    return percent_of(chance) if entry.listing.is_exact else approximate_percent(chance)


def readable(table: RuleTable, entries: Sequence[Entry], leaving_out: Sequence[str] = ()) -> Iterator[list[str]]:
    """Headings, then a line for each combination: each result's chance, or else the figures of its numbers."""
    heading, first_success = table.rule.heading, table.first_success
    settings = {place: one for place, one in enumerate(heading.settings) if one.name not in leaving_out}
    outcomes = sorted({outcome for entry in entries for outcome in entry.rows.outcomes[: _MOST_OUTCOME_COLUMNS + 1]})
    if not table.results and len(outcomes) > _MOST_OUTCOME_COLUMNS:
        outcomes = []
    has_several_successes = first_success is not None and first_success < len(table.results) - 1
    if table.results:
        names = [*map(heading.words_for, table.results), *(["Any success"] if has_several_successes else [])]
    else:
        names = ["Mean", "Spread", "Median", "Lowest", "Highest", *map(str, outcomes)]
    yield [*(setting.label or setting.name for setting in settings.values()), *names]
    for entry in entries:
        cells = [value_in_words(heading, setting, entry.values[place]) for place, setting in settings.items()]
        cells += [] if table.results else _figures(entry)
        cells += [percent_in(entry, entry.rows.ways_exactly(outcome)) for outcome in outcomes]
        if has_several_successes:
            cells.append(percent_in(entry, sum(entry.rows.ways[first_success:])))
        yield cells


def _figures(entry: Entry) -> list[str]:
    summary = entry.listing.summary()
    ends = ("…" if end is None else str(end) for end in (summary.min_outcome, summary.max_outcome))
    return [figure(summary.mean), figure(summary.stdev), str(summary.median), *ends]
