"""The outcome tables: one for each mechanic, and `expressions` for the rolls that a grid lists."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

from diceatlas.catalogue.faults import Fault
from diceatlas.catalogue.mechanic import ExtraColumn, Mechanic
from diceatlas.catalogue.mechanics import MECHANICS
from diceatlas.catalogue.parameters import Values
from diceatlas.catalogue.records import RowBuffer
from diceatlas.catalogue.relations import Column, Index, Relation, count_column, logarithm_column
from diceatlas.catalogue.source import EntrySize, ListedSource, Source
from diceatlas.catalogue.sources.entropy import entropy_row
from diceatlas.catalogue.sources.roll_summaries import summary_row
from diceatlas.engine.model import read_model
from diceatlas.errors import BadInputError
from diceatlas.language.errors import NotationError
from diceatlas.language.parser import parse_roll
from diceatlas.maths import figures
from diceatlas.maths.digits import to_digits
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.listing import Listing

# Rolls this small (in rows times squared bits) are far inside the work limit.
_PLAINLY_LIGHT = 2e7
_ROLL = Column("roll", str, "The roll in its canonical notation; the key of the rolls table.")
_COMMON_COLUMNS = (
    Column("outcome", int, "The total, face or count. Impossible outcomes have no row."),
    count_column("ways", "Exact number of ways, in decimal digits, out of rolls.total_ways."),
    Column("probability", float, "Chance of exactly this outcome; 0.0 only if too small for a float."),
    Column("at_least", float, "Chance of this outcome or a higher one."),
    Column("at_most", float, "Chance of this outcome or a lower one."),
    logarithm_column("surprisal_bits", "-log2 of the probability; finite even where that underflows."),
)
EXPRESSIONS = Relation(
    "expressions",
    "Other rolls",
    "Any roll that the grid lists and that has no table of its own, such as 2d6+1d4.",
    (_ROLL, *_COMMON_COLUMNS),
    ("roll", "outcome"),
)


class _Rolls(Source):
    """A source whose entries are rolls. Verify knows each by its label."""

    holds_rolls = True
    most_entries_a_check = 60

    def in_words(self, key: str) -> str:
        return key

    def stored_keys(self, connection: sqlite3.Connection) -> list[str]:
        """Every roll that has rows in the table, or that `rolls` says should have."""
        query = f"SELECT DISTINCT roll FROM {self.name} UNION SELECT roll FROM rolls WHERE mechanic = ?"
        return [str(label) for (label,) in connection.execute(query, [self.name])]

    def check(self, connection: sqlite3.Connection, keys: Sequence[str]) -> Iterator[Fault]:
        from diceatlas.catalogue.sources.roll_checks import check_rolls

        return check_rolls(connection, self.name, keys)

    def _add(
        self, records: RowBuffer, values: Values, listing: Listing, extras: Mapping[str, Any], is_common: bool
    ) -> None:
        label, rows = self.key_of(values), listing.rows
        columns = figures.columns(rows)
        common = dict(zip(figures.COLUMN_NAMES, columns.in_order(), strict=True))
        shared = {"roll": label, **(self.named(values) if self.parameters else {})}
        records.add_run(self.name, shared, {**common, **extras})
        summary = summary_row(parse_roll(label), listing, columns)
        records.add_row("rolls", {"roll": label, "mechanic": self.name, "is_common": int(is_common), **summary})
        records.add_row("entropy", entropy_row(label, None if rows.tail else len(rows), summary["entropy_bits"]))


def _estimate(label: str) -> EntrySize:
    """A roll's size, without counting it. Raises NotationError for one that is plainly past a limit."""
    estimate = read_model(label).estimate()
    assert estimate
    return EntrySize(estimate.rows, estimate.bits, is_exact=False)


def _extra_column(extra: ExtraColumn) -> Column:
    return Column(extra.name, float if extra.is_chance else str, extra.description, is_count=not extra.is_chance)


class MechanicRolls(_Rolls):
    """The source of one mechanic's table."""

    def __init__(self, name: str) -> None:
        self.parameters = MECHANICS[name].parameters
        mechanic, parameters = MECHANICS[name], [parameter.column for parameter in self.parameters]
        self.table = Relation(
            name,
            mechanic.title,
            mechanic.description,
            (_ROLL, *parameters, *_COMMON_COLUMNS, *map(_extra_column, mechanic.extra_columns)),
            (*(parameter.name for parameter in parameters), "outcome"),
            (Index(f"{name}_by_roll", ("roll", "outcome")),),
        )

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return MechanicRolls, (self.name,)

    @cached_property
    def mechanic(self) -> Mechanic:
        return MECHANICS[self.name]

    def key_of(self, values: Values) -> str:
        return self.mechanic.label_of(values)

    def measure(self, *values: int | str) -> EntrySize:
        return EntrySize(self.mechanic.rows(*values), self.mechanic.bits(values), not self.mechanic.is_unbounded)

    def refuse_if_too_big(self, values: Values) -> None:
        rows, bits, _ = self.measure(*values)
        try:
            if rows * (bits + 50) ** 2 > _PLAINLY_LIGHT:
                _estimate(self.key_of(values))
        except NotationError as error:
            raise BadInputError(f"{self.key_of(values)}: {error.message}") from None

    def count(self, entries: Sequence[Values], records: RowBuffer) -> None:
        for values in entries:
            counted = self.mechanic.count(*values)
            listing = Listing.bounded(counted) if isinstance(counted, Distribution) else counted
            extras = {extra.name: _extra(extra, listing.rows, values) for extra in self.mechanic.extra_columns}
            self._add(records, values, listing, extras, self.mechanic.is_common(*values))


def _extra(extra: ExtraColumn, rows: Distribution, values: Values) -> list[float | str]:
    below = zip(rows.outcomes, accumulate(rows.ways, initial=0), strict=False)
    counts = (extra.count(outcome, rows.total - lower, *values) for outcome, lower in below)
    return [ways / rows.total if extra.is_chance else to_digits(ways) for ways in counts]


@dataclass(frozen=True)
class Expressions(_Rolls, ListedSource):
    """The source of the rolls that a grid lists.

    `places` has each label, with the block that lists it. An entry is both, so that a worker needs no list.
    """

    places: Mapping[str, str]
    table = EXPRESSIONS
    most_entries_a_chunk = 25

    def for_a_worker(self, entries: Sequence[Values]) -> "Expressions":
        return Expressions({})

    def entries(self) -> list[tuple[str, str]]:
        return sorted(self.places.items())

    def blocks(self) -> Iterator[tuple[str, Mapping[str, object]]]:
        if self.places:
            yield "expressions", {"roll": sorted(self.places)}

    def key_of(self, values: Values) -> str:
        return str(values[0])

    def measure(self, label: str, place: str) -> EntrySize:
        try:
            return _estimate(label)
        except NotationError as error:
            raise BadInputError(f"{place}: {label}: {error.message}") from None

    def count(self, entries: Sequence[Values], records: RowBuffer) -> None:
        for values in entries:
            label = self.key_of(values)
            try:
                (result,) = read_model(label).evaluate(())
            except NotationError as error:
                raise BadInputError(f"{values[1]}: {error}") from None
            self._add(records, values, result.listing, {}, is_common=False)
