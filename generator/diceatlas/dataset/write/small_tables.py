"""One table that stands alone: a rule at each combination of its settings, or several rolls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from diceatlas.about import credits
from diceatlas.answers.table import RuleTable
from diceatlas.catalogue.relations import Column, Relation
from diceatlas.catalogue.rule_relations import RULE_COLUMNS, rule_relation
from diceatlas.engine.model import Result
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
    """A table's columns, with what its file says `about` itself. `readable` gives the table for people."""

    relation: Relation
    columns: dict[str, list[Any]]
    about: dict[str, Any]
    headings: Sequence[str]
    readable: Callable[[], list[list[str]]]

    @property
    def notes(self) -> list[str]:
        return list(self.about["notes"])


def of_rule(table: RuleTable, results: Sequence[Result] | None = None) -> SmallTable:
    counted = list(table.evaluate_all()) if results is None else results
    heading = table.heading
    about = {
        "title": heading.title or None,
        "about": heading.about or None,
        "text": table.text,
        "typed": table.model.user_text.text,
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
    """The table of several rolls. One that is given twice has its rows once, and the notes of each spelling."""
    if any(table.ranges for table in given):
        raise BadInputError("A rule with settings needs a table of its own. Give it alone.")
    labels = [table.output.question or table.model.label for table in given]
    tables = dict(zip(labels, given, strict=True))
    columns: dict[str, list[Any]] = {name: [] for name in ("roll", *TABLE_COLUMNS)}
    results = {label: table.evaluate(()) for label, table in tables.items()}
    for label, table in tables.items():
        columns["roll"] += [label] * len(results[label].rows)
        for name, values in table.columns([results[label]]).items():
            columns[name] += values
    notes = dict.fromkeys(
        f"{label}: {note}"
        for label, table in zip(labels, given, strict=True)
        for note in rule_tables.notes_of(table, [results[label]])
    )

    def readable() -> list[list[str]]:
        lines = [["Roll", "Outcome", "Chance", "At least"]]
        for label, result in results.items():
            at_least, names = result.rows.total, tables[label].outcome_names
            for outcome, ways in result.rows:
                chances = (rule_tables.percent_in(result, count) for count in (ways, at_least))
                lines.append([label, names[outcome] if names else str(outcome), *chances])
                at_least -= ways
        return lines

    texts = {"text": "\n".join(tables), "typed": "\n".join(table.model.user_text.text for table in given)}
    return SmallTable(_ROLLS, columns, {**texts, "notes": list(notes), **credits()}, [], readable)
