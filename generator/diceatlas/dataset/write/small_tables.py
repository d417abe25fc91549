"""One table that stands alone: a rule at each combination of its settings, or several rolls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from diceatlas.about import credits
from diceatlas.catalogue.relations import Column, Relation
from diceatlas.catalogue.sources.rules import RULE_COLUMNS, rule_relation
from diceatlas.engine.queries import read_query
from diceatlas.engine.tables import Entry, RuleTable
from diceatlas.errors import BadInputError
from diceatlas.language.parser.heading import TABLE_COLUMNS
from diceatlas.render import rule_tables

_ROLLS = Relation(
    "odds",
    "Rolls",
    "The odds of each roll.",
    (Column("roll", str, "The roll in its canonical notation."), *RULE_COLUMNS),
    ("roll", "outcome"),
)


@dataclass(frozen=True)
class SmallTable:
    """`about` is what a file says of itself where it has room; `readable` gives the table for people."""

    relation: Relation
    columns: dict[str, list[Any]]
    about: dict[str, Any]
    headings: Sequence[str]
    readable: Callable[[], list[list[str]]]

    @property
    def notes(self) -> list[str]:
        return list(self.about["notes"])


def of_rule(table: RuleTable, entries: Sequence[Entry] | None = None) -> SmallTable:
    counted = list(table.entries()) if entries is None else entries
    heading = table.rule.heading
    about = {
        "title": heading.title or None,
        "about": heading.about or None,
        "text": table.rule.text,
        "typed": table.typed.text,
        "settings": {name: list(values) for name, values in table.ranges.items()},
        "notes": rule_tables.notes_of(table, counted),
        **credits(),
    }
    headings = list(filter(None, (heading.title, heading.about)))
    relation = replace(rule_relation("table", table), name="odds")
    return SmallTable(
        relation, table.columns(counted), about, headings, lambda: list(rule_tables.readable(table, counted))
    )


def of_rolls(given: Sequence[RuleTable]) -> SmallTable:
    """A roll that is given twice has its rows once, and the notes of each spelling."""
    if any(table.ranges for table in given):
        raise BadInputError("A rule with settings needs a table of its own. Give it alone.")
    queries = (read_query(table.rule.text) for table in given)
    labels = [query.question or query.label for query in queries]
    tables = dict(zip(labels, given, strict=True))
    columns: dict[str, list[Any]] = {name: [] for name in ("roll", *TABLE_COLUMNS)}
    entries = {label: table.entry(()) for label, table in tables.items()}
    for label, table in tables.items():
        columns["roll"] += [label] * len(entries[label].rows)
        for name, values in table.columns([entries[label]]).items():
            columns[name] += values
    notes = dict.fromkeys(
        f"{label}: {note}"
        for label, table in zip(labels, given, strict=True)
        for note in rule_tables.notes_of(table, [entries[label]])
    )

    def readable() -> list[list[str]]:
        lines = [["Roll", "Outcome", "Chance", "At least"]]
        for label, entry in entries.items():
            at_least, results = entry.rows.total, tables[label].results
            for outcome, ways in entry.rows:
                chances = (rule_tables.percent_in(entry, count) for count in (ways, at_least))
                lines.append([label, results[outcome] if results else str(outcome), *chances])
                at_least -= ways
        return lines

    texts = {"text": "\n".join(tables), "typed": "\n".join(table.typed.text for table in given)}
    return SmallTable(_ROLLS, columns, {**texts, "notes": list(notes), **credits()}, [], readable)
