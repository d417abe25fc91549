"""A query's answer: its rows and figures, its chance if it asks for one, and what its reader should be told."""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from diceatlas.budget import Budget
from diceatlas.engine.metering import FULL_BUDGET, counting
from diceatlas.engine.queries import Query, RollQuery, RuleQuery
from diceatlas.engine.targets import Target
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.listing import Summary


class Share(NamedTuple):
    """A chance that is not exact is within 1e-12."""

    chance: Fraction
    is_exact: bool


@dataclass(frozen=True, slots=True)
class Answer:
    """`rows` are the possible outcomes. `given` is the chance that a rule's conditions hold, if it has any."""

    query: Query
    rows: Distribution
    is_exact: bool
    summary: Summary
    share: Share | None
    given: Fraction | None = None

    @property
    def label(self) -> str:
        return self.query.label

    @property
    def name(self) -> str:
        """What to call it in a heading."""
        return self.query.heading.title or self.label

    @property
    def question(self) -> str | None:
        return self.query.question

    @property
    def description(self) -> str:
        return self.query.description

    @property
    def results(self) -> list[str]:
        return self.query.heading.results

    @property
    def listed(self) -> Distribution:
        """The rows to show: with named results, the impossible ones too."""
        if not self.results:
            return self.rows
        outcomes = range(len(self.results))
        return Distribution(outcomes, [self.rows.ways_exactly(outcome) for outcome in outcomes], self.rows.total)

    @property
    def tail_probability(self) -> float:
        return self.rows.tail / self.rows.total

    @property
    def notes(self) -> list[str]:
        """What its reader should know of the text. Those that may mean it is the wrong text are each a Caution."""
        query, rows = self.query, self.rows
        if isinstance(query, RollQuery) and self.share and self.share.is_exact and self.share.chance in (0, 1):
            return query.notes + query.unvarying(int(self.share.chance))
        if isinstance(query, RollQuery) and not self.share and rows.ways[0] == rows.total:
            return query.notes + query.unvarying(rows.lowest)
        return query.notes

    @property
    def is_rule(self) -> bool:
        return isinstance(self.query, RuleQuery)


def share_of(query: Query, target: Target, rows: Distribution, is_exact: bool) -> Share:
    """From the rows, or from a further count if the target lies past them or they are not true ones."""
    if is_exact and not target.is_past(rows):
        return Share(target.chance(rows), True)
    if (true_rows := query.true_rows_through(target.value, if_cheap=not is_exact)) is not None:
        return Share(target.chance(true_rows), True)
    return Share(target.chance(rows, tail_is_above=False), False)


def answer(query: Query, budget: Budget = FULL_BUDGET) -> Answer:
    with counting(query.text, budget, query.settings, query.at):
        listing, given = query.count()
        counted = listing.rows if listing.is_exact else listing.deep or listing.rows
        share = share_of(query, query.target, counted, listing.is_exact) if query.target else None
    return Answer(query, listing.rows, listing.is_exact, listing.summary(), share, given)
