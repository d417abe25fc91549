"""A rule's own table, with a column for each of its settings; and `rules`, which holds every rule's text."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import product
from random import Random
from typing import TYPE_CHECKING, Any

from diceatlas.answers.table import RuleTable
from diceatlas.budget import Budget, BudgetSpentError, metered
from diceatlas.catalogue.faults import Fault, Finding, Recounted
from diceatlas.catalogue.games.game import Game
from diceatlas.catalogue.parameters import Parameter, Values
from diceatlas.catalogue.records import Row, RowBuffer
from diceatlas.catalogue.relations import Column, Relation, count_column
from diceatlas.catalogue.source import SECOND_COUNT_BUDGET, EntrySize, ListedSource
from diceatlas.engine.model import FULL_BUDGET, Result
from diceatlas.errors import BadInputError
from diceatlas.language.errors import NotationError
from diceatlas.language.settings import in_words
from diceatlas.maths.digits import from_digits
from diceatlas.maths.distribution import Distribution

if TYPE_CHECKING:
    from diceatlas.recount.rules import RuleOdds

PREFIX = "rule_"
# For each part of a table that verify checks; in steps, so that every machine recounts the same combinations.
_RECOUNT_BUDGET = Budget(steps=150_000)
_PARTS = 8
_USUAL_BITS = 100

RULES = Relation(
    "rules",
    "Rules",
    "The text of each rule and game in this dataset.",
    (
        Column("name", str, "The rule's name. Its odds are in game_odds, or else in the table rule_<name>."),
        Column("title", str, "Its title; its name if it gives none."),
        Column("about", str, "What it says of itself; empty if nothing."),
        Column("text", str, "The whole rule, as it was written."),
    ),
    ("name",),
    is_shared=True,
)
RULE_COLUMNS = (
    Column("outcome", int, "The rule's value; for named results, the result's place, from 0 for the worst."),
    Column("result", str, "The result's name; no or yes for a question; null for numbers.", nullable=True),
    count_column("ways", "Exact number of ways, in decimal digits; 0 for an impossible named result."),
    count_column("total_ways", "The common denominator of these settings, in decimal digits."),
    Column("probability", float, "Chance of exactly this outcome."),
    Column("at_least", float, "Chance of this outcome or a higher one."),
    Column("at_most", float, "Chance of this outcome or a lower one."),
    Column("tail_probability", float, "Chance of all that these settings do not list; below 1e-12."),
    Column("is_exact", int, "0 if the rows are only within tail_probability of the truth."),
)


def rule_relation(name: str, table: RuleTable) -> Relation:
    heading = table.heading
    settings = [
        Column(setting.name, str if setting.has_words else int, setting.label or f"The setting {setting.name}.")
        for setting in heading.settings
    ]
    description = heading.about or f"The odds of {heading.title or name} at each combination of its settings."
    key = (*table.ranges, "outcome")
    return Relation(PREFIX + name, heading.title or name, description, (*settings, *RULE_COLUMNS), key)


def text_row(game: Game) -> Row:
    return {"name": game.key, "title": game.name, "about": game.heading.about, "text": game.text}


@lru_cache(maxsize=2)
def _shared_table(text: str) -> RuleTable:
    """A rule's table. Each process has one, so that what its settings share is counted once."""
    return RuleTable.read(text)


@contextmanager
def errors_in(place: str) -> Iterator[None]:
    """A context that turns a rule's errors into bad input, named by its place in a grid."""
    try:
        yield
    except NotationError as error:
        raise BadInputError(f"{place}: {error}") from None


@dataclass(frozen=True)
class RuleSource(ListedSource):
    """The source of a rule's own table.

    `place` is what messages call its text. A game that ships with the atlas is asked for by its name alone.
    """

    game: Game
    place: str = ""
    is_shipped: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles it without its ranges, as a worker is sent its entries."""
        return _in_a_worker, (self.game.key, self.game.text, self.place)

    @cached_property
    def table(self) -> Relation:  # type: ignore[override]
        return rule_relation(self.game.key, self.game.table)

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:  # type: ignore[override]
        return tuple(Parameter(name, "", range(len(values))) for name, values in self.game.table.ranges.items())

    @property
    def most_entries_a_chunk(self) -> int:  # type: ignore[override]
        return -(-self.game.table.size // _PARTS)

    @property
    def most_entries_a_check(self) -> int:  # type: ignore[override]
        return min(self.most_entries_a_chunk, 5000)

    def entries(self) -> Iterator[Values]:
        return product(*map(sorted, self.game.table.ranges.values()))

    def blocks(self) -> Iterator[tuple[str, Mapping[str, object]]]:
        if self.is_shipped:
            yield "games", {"game": [self.game.key]}
            return
        ranges = self.game.table.ranges
        chosen = {s.name: list(ranges[s.name]) for s in self.game.heading.settings if ranges[s.name] != s.values}
        yield "rules", {"name": self.game.key, "text": self.game.text, **({"settings": chosen} if chosen else {})}

    def texts(self) -> list[Row]:
        return [text_row(self.game)]

    def _result(self, values: Values, budget: Budget = FULL_BUDGET) -> Result:
        with errors_in(self.place or self.game.key):
            return _shared_table(self.game.text).evaluate(tuple(values), budget)

    @cached_property
    def _typical(self) -> EntrySize:
        """The usual size of an entry. How many numbers a rule gives shows only by counting, so a few stand for all."""
        if results := self.game.table.outcome_names:
            return EntrySize(len(results), _USUAL_BITS)
        ranges = [sorted(values) for values in self.game.table.ranges.values()]
        chooser = Random(0)
        spots = dict.fromkeys(
            tuple(map(chooser.choice, ranges)) for _ in range(min(self.game.table.size // 8, 24) or 1)
        )
        counted = [self._result(values).rows for values in spots]
        bits = max(rows.total.bit_length() for rows in counted)
        return EntrySize(round(sum(map(len, counted)) / len(counted)), 2 * bits, is_exact=not ranges)

    def measure(self, *values: int | str) -> EntrySize:
        return self._typical

    def sizes(self) -> list[tuple[int, EntrySize]]:
        return [(self.game.table.size, self._typical)]

    def count(self, entries: Sequence[Values], records: RowBuffer) -> None:
        records.add_run(self.name, {}, self.game.table.columns(map(self._result, entries)))

    def in_words(self, key: Values) -> str:
        return in_words(self.named(key))

    def stored_result(self, connection: sqlite3.Connection, values: Values) -> Result | None:
        if not (stored := self.stored_rows(connection, values)):
            return None
        counts = [from_digits(row["ways"]) for row in stored]
        rows = Distribution([row["outcome"] for row in stored], counts, from_digits(stored[0]["total_ways"]))
        return self.game.table.stored_result(values, rows, is_exact=bool(stored[0]["is_exact"]))

    def check(self, connection: sqlite3.Connection, keys: Sequence[Values]) -> Iterator[Finding]:
        return self._checked(connection, keys, _RECOUNT_BUDGET)

    def check_in_full(self, connection: sqlite3.Connection, keys: Sequence[Values]) -> Iterator[Finding]:
        return self._checked(connection, keys, Budget())

    def _checked(self, connection: sqlite3.Connection, keys: Sequence[Values], budget: Budget) -> Iterator[Finding]:
        """Checks these combinations. They are recounted in order until the budget is spent."""
        from diceatlas.catalogue.sources import rule_checks

        # A new one for each part, or what it remembers would make the work depend on which parts a worker was given.
        recount = rule_checks.new_recount(self.game.text)
        faults: list[Fault] = []
        recounted = 0
        with suppress(BudgetSpentError), metered(budget):
            for key in keys:
                faults += self._faults(connection, key, lambda values: recount.count(self.named(values)))
                recounted += 1
        for key in keys[recounted:]:
            faults += self._faults(connection, key, lambda values: self._result(values, SECOND_COUNT_BUDGET))
        yield from faults
        yield Recounted(self.name, recounted, len(keys) - recounted)

    def _faults(
        self, connection: sqlite3.Connection, values: Values, count: "Callable[[Values], RuleOdds | Result]"
    ) -> list[Fault]:
        from diceatlas.catalogue.sources import rule_checks

        try:
            rows = self.stored_rows(connection, values)
            problems = list(rule_checks.problems_of(rows, self.game.table.outcome_names, partial(count, values)))
        except (BadInputError, ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
            problems = [f"too damaged to check further: {str(error).splitlines()[0]}"]
        return [Fault(self.name, self.in_words(values), problem) for problem in problems]


def _in_a_worker(key: str, text: str, place: str) -> RuleSource:
    return RuleSource(Game(key, _shared_table(text)), place)
