"""A rule made ready once, and then counted for any of its settings."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import ceil, inf
from typing import Any, NamedTuple

from diceatlas.engine.result import Values
from diceatlas.engine.rules import core
from diceatlas.engine.rules.beyond import AtLeast
from diceatlas.engine.rules.blocks import RULED_OUT
from diceatlas.engine.rules.lowering import Lowering
from diceatlas.engine.rules.scalars import PAST_THE_LIMIT
from diceatlas.engine.rules.terms import Precision
from diceatlas.engine.rules.throws import Throws
from diceatlas.engine.rules.unvarying import Watcher
from diceatlas.engine.rules.values import Layout
from diceatlas.language import ast
from diceatlas.language.ast import Rule, SettingValue
from diceatlas.language.caution import Caution
from diceatlas.language.errors import NotationError
from diceatlas.language.limits import MAX_OUTCOME
from diceatlas.maths import figures
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.listing import DEEPEST_BITS, DEPTH_BITS, LISTED_UNTIL_ONE_IN, Listing, rows_to_list

# A question about an endless roll is often settled by its first few outcomes.
_SHALLOW_BITS = 6
_MOST_WIDENINGS = 8
# Rows that would need an endless roll followed much further than this to be true are given as approximate.
_FURTHEST_FOR_TRUE_ROWS = 2000


class Counted(NamedTuple):
    """A rule's count at one choice of settings, and the chance that its conditions hold, if it has any."""

    listing: Listing
    given: Fraction | None = None


class _Count(NamedTuple):
    """`known` is out of the throws that are not ruled out. What it lacks is at `floor` or above, or else `is_lost`."""

    known: Distribution
    floor: float
    is_lost: bool
    shortfall: float
    given: Fraction


class Program:
    def __init__(self, rule: Rule) -> None:
        self.rule, self._watcher = rule, Watcher(rule)
        lowering = Lowering(rule, self._watcher)
        form = lowering.scalar(rule.body)
        self._throws, self._ranks_explosions = Throws(), lowering.ranks_explosions
        # Such a pool's true rows would need so many more dice that they would seldom fit a budget.
        self._furthest = 0 if lowering.dependence.mixes_explosions() else _FURTHEST_FOR_TRUE_ROWS
        self._throw = self._throws.of(
            form, Layout([core.PRECISION, *lowering.settings.values(), *lowering.numbers.values()])
        )
        self._outcomes = {(result,): place for place, result in enumerate(rule.heading.results)}
        self._is_verdict = bool(self._outcomes) or rule.is_question
        self._first_given = next((line for line in rule.body.statements if isinstance(line, ast.Given)), None)

    def count(self, chosen: Values, horizon: int | None = None) -> Counted:
        """With a `horizon`, true rows go at least that far. The answer never depends on what was counted before."""
        counted = self._settled(chosen, horizon)
        if horizon is None:
            self._watcher.counted(chosen, counted.listing)
        return counted

    def constant_conditions(
        self, ranges: Mapping[str, Sequence[SettingValue]], noted: Sequence[ast.Node]
    ) -> list[Caution]:
        """A note for each condition on dice that cannot vary, or else for a value that cannot."""
        return self._watcher.notes(ranges, lambda chosen: self.count(chosen).listing, noted)

    def count_exactly(self, chosen: Values, horizon: int | None = None) -> Listing | None:
        """None if the count would be approximate, which a shallow one can often show."""
        shallow = self._count((Precision(_SHALLOW_BITS, is_loose=True), *self._row(chosen)))
        if shallow.is_lost and shallow.shortfall == inf:
            return None
        listing = self._settled(chosen, horizon).listing
        return listing if listing.is_exact else None

    def _row(self, chosen: Values) -> list[Any]:
        pairs = list(zip(self.rule.heading.settings, chosen, strict=True))
        row: list[Any] = [(value,) if one.has_words else value for one, value in pairs]
        return row + [one.numbers[str(value)] for one, value in pairs if one.numbers]

    def _settled(self, chosen: Values, horizon: int | None) -> Counted:
        """Counts again, following what is endless further each time, until the rows are as true as they can be."""
        row = self._row(chosen)
        precision, widenings = Precision(_SHALLOW_BITS if self._is_verdict else DEPTH_BITS), 0
        while True:
            found = self._count((precision, *row))
            if found.is_lost and self._ranks_explosions:
                loose = self._count((precision._replace(is_loose=True), *row))
                # Its bounds are taken only if the value is known to have no top.
                found = loose if found.floor < inf or loose.floor == inf else found
            known, shortfall = found.known, found.shortfall if found.is_lost else 0
            if not known.tail:
                return self._finished(Listing.bounded(known.reduced()), found)
            is_deep = self._is_deep_enough(known, precision.depth)
            if is_deep and not found.is_lost:
                last = known.outcomes[rows_to_list(known) - 1] if horizon is None else horizon
                if last < found.floor:
                    true_rows = known.below(int(found.floor))
                    if horizon is None:
                        return self._finished(Listing.unbounded_above(true_rows, known), found)
                    return self._finished(Listing(true_rows, True, None, None), found)
                is_in_reach = horizon is not None or last - found.floor < self._furthest
                shortfall = last + 1 - found.floor if is_in_reach else inf
            if 0 < shortfall < inf and widenings < _MOST_WIDENINGS:
                # In powers of two, so that the settings of a table share their counts.
                further = 1 << ceil(precision.further + shortfall).bit_length()
                precision, widenings = precision._replace(further=further), widenings + 1
            elif is_deep:
                return self._finished(self._approximate(known), found)
            else:
                precision = precision._replace(depth=max(2 * precision.depth, DEPTH_BITS))

    def _count(self, row: tuple[Any, ...]) -> _Count:
        memory = self._throws.memory
        memory.shortfall = 0
        counts, total = self._throw(row)
        kept = total - counts.get(RULED_OUT, 0)
        if not kept or (RULED_OUT in counts and len(counts) == 1 and row[0].depth > 4 * DEPTH_BITS):
            assert self._first_given
            raise NotationError(
                "No throw meets what is given, so there are no odds. Loosen it.", "", self._first_given.at
            )
        known: dict[int, int] = {}
        floor, accounted = inf, 0
        for value, ways in counts.items():
            if type(value) is AtLeast:
                floor = min(floor, value.low)
            elif value is not RULED_OUT:
                known[self._outcomes[value] if self._outcomes else int(value)] = ways
            accounted += ways
        rows = Distribution.from_counts(known, kept)
        if rows and max(-rows.lowest, rows.highest) > MAX_OUTCOME:
            raise NotationError(PAST_THE_LIMIT, "", self.rule.body.value.at)
        return _Count(rows, floor, accounted < total, memory.shortfall or inf, Fraction(kept, total))

    def _is_deep_enough(self, known: Distribution, depth: int) -> bool:
        """Whether what is left out is far below 1e-12, and can no longer move the mean or the spread."""
        if depth < DEPTH_BITS or not known or known.tail * LISTED_UNTIL_ONE_IN * 100 >= known.total:
            if depth > DEEPEST_BITS:
                raise NotationError(
                    "Too much of this rule lies past any explosion that can be followed. Cap it with min."
                )
            return False
        if self._is_verdict or depth > 2 * DEPTH_BITS:
            return True
        further = 4 * max(-known.lowest, known.highest, 1)
        return Fraction(known.tail * further**2 * 10**11, known.total) <= Fraction(figures.moments(known).stdev) ** 2

    def _approximate(self, known: Distribution) -> Listing:
        if self._is_verdict:
            return Listing(known.reduced(), False, known.lowest, known.highest, known)
        return Listing.approximate(known, -inf, inf)

    def _finished(self, listing: Listing, found: _Count) -> Counted:
        return Counted(listing, found.given if self._first_given else None)
