"""Checks each stored roll: its rows against their integers, its summary against its rows, and all against a recount."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, product, repeat, zip_longest
from math import log2
from typing import Any

from diceatlas.catalogue import arithmetic
from diceatlas.catalogue.faults import Approx, Fault, brief, differences, listed
from diceatlas.catalogue.mechanic import Mechanic
from diceatlas.catalogue.mechanics import MECHANICS, mechanic_of
from diceatlas.catalogue.parameters import Values, values_at
from diceatlas.catalogue.source import SECOND_COUNT_BUDGET
from diceatlas.catalogue.sources.roll_summaries import dice_and_sides
from diceatlas.engine.model import RollEstimate, read_model
from diceatlas.language.errors import NotationError
from diceatlas.language.normal_form import pools_in
from diceatlas.language.parser import parse_roll, parse_rule
from diceatlas.language.spelling import spell
from diceatlas.maths.digits import from_digits, to_digits
from diceatlas.maths.figures import COLUMN_NAMES
from diceatlas.recount.counts import Counts, Recount
from diceatlas.recount.rolls import recount

_ENUMERATED_UP_TO_BITS = log2(1300)
_ROWS_A_READ = 10_000
_DIGITS = re.compile(r"0|[1-9][0-9]*")


def check_rolls(connection: sqlite3.Connection, table: str, labels: Sequence[str]) -> Iterator[Fault]:
    for label in labels:
        try:
            yield from _RollCheck(connection, table, label).faults()
        except (NotationError, sqlite3.Error, ArithmeticError, TypeError, ValueError) as error:
            yield Fault(table, label, f"too damaged to check further: {str(error).splitlines()[0]}")


def enumerate_throws(mechanic: Mechanic, values: Values) -> Recount:
    dice = list(chain.from_iterable([faces] * count for count, faces in mechanic.thrown(*values)))
    scores = Counter(mechanic.score(throw, *values) for throw in product(*dice))
    return Recount({score: ways for score, ways in scores.items() if score is not None}, scores.total())


def _second_opinion(label: str, mechanic: Mechanic | None, values: Values, stored_total: int) -> Recount:
    """A roll's ways by another route: by enumeration, its mechanic's second formula, or the recount."""
    if mechanic and not mechanic.is_unbounded and mechanic.bits(values) <= _ENUMERATED_UP_TO_BITS:
        counted = enumerate_throws(mechanic, values)
    elif mechanic and mechanic.recount:
        again = mechanic.recount(*values)
        counted = again if isinstance(again, Recount) else Recount(again, sum(again.values()))
    else:
        # Deep enough to see one way out of place, where that is affordable.
        counted = recount(parse_rule(label).body.value, min(max(stored_total.bit_length() + 8, 100), 160))
    counts = counted.counts
    return Recount({outcome: counts[outcome] for outcome in sorted(counts) if counts[outcome]}, counted.total)


class _RollCheck:
    """The checks of one stored roll."""

    def __init__(self, connection: sqlite3.Connection, table: str, label: str) -> None:
        self.connection, self.table, self.label = connection, table, label
        self.mechanic, self.roll = MECHANICS.get(table), parse_roll(label)

    def _fault(self, problem: str, table: str | None = None) -> Fault:
        return Fault(table or self.table, self.label, problem)

    def _columns(self, table: str, order: str = "outcome") -> dict[str, Sequence[Any]]:
        """The roll's rows in a table, as columns, which take far less room than a million rows would."""
        cursor = self.connection.execute(f"SELECT * FROM {table} WHERE roll = ? ORDER BY {order}", [self.label])
        columns: dict[str, list[Any]] = {name: [] for name, *_ in cursor.description}
        while rows := cursor.fetchmany(_ROWS_A_READ):
            for column, values in zip(columns.values(), zip(*rows, strict=True), strict=True):
                # Neighbours are often equal, and can then be one object.
                column += [values[0]] * len(values) if values.count(values[0]) == len(values) else values
        return {name: column for name, column in columns.items() if column}

    def _has_table(self, name: str) -> bool:
        return bool(self.connection.execute("SELECT 1 FROM sqlite_schema WHERE name = ?", [name]).fetchone())

    def _view_differs(self) -> bool:
        columns = f"SELECT {', '.join(COLUMN_NAMES)} FROM"
        view, table = (
            self.connection.execute(f"{columns} {name} WHERE roll = ? ORDER BY outcome", [self.label])
            for name in ("outcomes", self.table)
        )
        return any(shown != stored for shown, stored in zip_longest(view, table))

    def _row(self, table: str) -> dict[str, Any]:
        return {name: values[0] for name, values in self._columns(table, "roll").items()}

    def faults(self) -> Iterator[Fault]:
        home = mechanic_of(self.label)
        # A listed roll stayed in expressions if its own table did not exist yet.
        if home and not self.mechanic and not self._has_table(home[0].name):
            home = None
        if spell(self.roll) != self.label or (home[0].name if home else "expressions") != self.table:
            yield self._fault("this label is not canonical, or belongs in another table")
            return
        values = values_at(home[1], home[0].parameters) if home else []
        columns, summary = self._columns(self.table), self._row("rolls")
        if not columns or not summary:
            yield self._fault("it has no rows") if not columns else self._fault("it has no row", "rolls")
            return
        if not self.mechanic or self.mechanic.rows(*values) > 2 * len(columns["ways"]):
            # A damaged label may name a roll that no recount could finish.
            self._estimate()
        texts = chain(columns["ways"], (summary["total_ways"], summary["tail_ways"]))
        if malformed := [brief(text) for text in texts if not _DIGITS.fullmatch(text)]:
            yield self._fault(f"ways must be plain digits, and are {listed(malformed)}")
            return
        counts = dict(zip(columns["outcome"], map(from_digits, columns["ways"]), strict=True))
        total, tail = from_digits(summary["total_ways"]), from_digits(summary["tail_ways"])
        if sum(counts.values()) + tail != total:
            yield self._fault("its ways and tail_ways do not add up to total_ways")
        if len(counts) < len(columns["ways"]) or not all(counts.values()):
            yield self._fault("an outcome is listed twice, or with no ways")
        # The columns are let go before the recount is made.
        yield from self._against_integers(columns, counts, total, values)
        columns.clear()
        truth = _second_opinion(self.label, self.mechanic, values, total)
        is_exact = self._should_be_exact(tail, bool(summary["is_exact"]))
        yield from self._against_recount(counts, total, tail, truth, is_exact)
        if not any(pool.explode for pool in pools_in(self.roll)) and (total, tail) != (truth.total, 0):
            yield self._fault("total_ways is not the number of throws, or tail_ways is not 0", "rolls")
        if tail * 10**12 >= total:
            yield self._fault("its rows stop with 1e-12 or more left")
        yield from self._summaries(summary, counts, total, tail, truth, is_exact, values)

    def _estimate(self) -> RollEstimate:
        estimate = read_model(self.label).estimate()
        assert estimate
        return estimate

    def _should_be_exact(self, tail: int, claims_to_be: bool) -> bool:
        """Whether the rows must be the true ones. An older release may have left approximate what is now exact."""
        if self.mechanic:
            return True
        is_monotone = self._estimate().is_monotone
        if is_monotone and (claims_to_be or not tail):
            return True
        if not is_monotone and not claims_to_be:
            return False
        (result,) = read_model(self.label).evaluate((), SECOND_COUNT_BUDGET)
        return result.listing.is_exact

    def _against_recount(
        self, counts: Counts, total: int, tail: int, truth: Recount, is_exact: bool
    ) -> Iterator[Fault]:
        if counts == truth.counts and total == truth.total:
            return
        # A mechanic's own recount lists only finished counts; the interpreter's may each be a little short.
        unseen = 0 if self.mechanic and self.mechanic.recount else truth.total - sum(truth.counts.values())
        short_by = 0 if is_exact else tail
        last = max(counts) if is_exact and tail else None
        wrong = [
            outcome
            for outcome in sorted({*counts, *truth.counts})
            if last is None or outcome <= last
            if not -short_by * truth.total
            <= counts.get(outcome, 0) * truth.total - truth.counts.get(outcome, 0) * total
            <= unseen * total
        ]
        if wrong:
            yield self._fault(f"ways differ from the recount at outcome {listed(wrong)}")

    def _against_integers(
        self, columns: dict[str, Sequence[Any]], counts: Counts, total: int, values: Values
    ) -> Iterator[Fault]:
        for name, expected in self._expected_columns(columns, counts, total, values):
            rows = zip(counts, columns[name], expected, strict=False)
            if wrong := [outcome for outcome, stored, right in rows if stored != right]:
                yield self._fault(f"{name} does not follow from the label and the ways at outcome {listed(wrong)}")
        if self._view_differs():
            yield self._fault(f"the view differs from {self.table}", "outcomes")

    def _expected_columns(
        self, columns: dict[str, Sequence[Any]], counts: Counts, total: int, values: Values
    ) -> Iterator[tuple[str, Iterable[Any]]]:
        yield from arithmetic.chance_columns(counts, total).items()
        surprisals = (arithmetic.surprisal_of(ways, total) if ways else 0.0 for ways in counts.values())
        pairs = zip(columns["surprisal_bits"], surprisals, strict=False)
        yield (
            "surprisal_bits",
            (bits if abs(bits - right) <= 1e-12 * right + 1e-320 else right for bits, right in pairs),
        )
        if not self.mechanic:
            return
        for parameter, value in zip(self.mechanic.parameters, values, strict=True):
            yield parameter.name, repeat(value)
        for extra in self.mechanic.extra_columns:
            under = zip(counts, accumulate(counts.values(), initial=0), strict=False)
            again = (extra.recount(outcome, total - below, *values) for outcome, below in under)
            yield extra.name, [ways / total if extra.is_chance else to_digits(ways) for ways in again]

    def _summaries(
        self,
        summary: dict[str, Any],
        counts: Counts,
        total: int,
        tail: int,
        truth: Recount,
        is_exact: bool,
        values: Values,
    ) -> Iterator[Fault]:
        possible = counts if all(counts.values()) else {outcome: ways for outcome, ways in counts.items() if ways}
        whole = truth if tail else Recount(possible, total)
        figures = arithmetic.moment_figures(*whole, is_whole=not tail)
        ranks = (
            arithmetic.rank_figures(possible, total) if is_exact else arithmetic.rank_figures(*truth, truth.total >> 70)
        )
        expected = {
            "mechanic": self.table,
            # Not the description: a later release may word it better.
            **dice_and_sides(self.roll),
            "min_outcome": min(counts),
            "max_outcome": None if tail else max(counts),
            "tail_probability": tail / total,
            **figures,
            **ranks,
            "is_common": int(bool(self.mechanic and self.mechanic.is_common(*values))),
            "shape": None if tail else arithmetic.shape_of(possible),
            "is_exact": int(is_exact),
        }
        if not is_exact:
            estimate = self._estimate()
            expected["min_outcome"] = estimate.lowest if estimate.lowest in counts else None
            expected["max_outcome"] = estimate.highest if estimate.highest in counts else None
        elif tail:
            expected["is_symmetric"] = 0
        counted = sum(truth.counts.values())
        if tail and (truth.total - counted) << 60 > counted - max(truth.counts.values()):
            # Nearly all the spread lies deeper than the recount looked.
            del expected["skewness"]
        yield from (self._fault(problem, "rolls") for problem in differences(summary, expected))
        bits: Approx = figures["entropy_bits"]
        entropy = self._row("entropy")
        right = arithmetic.entropy_row(None if tail else len(counts), bits)
        problems = differences(entropy, right) if entropy else ["it has no row"]
        yield from (self._fault(problem, "entropy") for problem in problems)
