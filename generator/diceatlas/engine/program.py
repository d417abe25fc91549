"""A compiled rule, and the retry that follows exploding dice further until its count is as exact as it can be."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import ceil, inf
from typing import NamedTuple

from diceatlas.engine.compiler import ir
from diceatlas.engine.compiler.lower import lower
from diceatlas.engine.constant_conditions import ConditionWatcher
from diceatlas.engine.primitives import PAST_THE_LIMIT
from diceatlas.engine.result import Values
from diceatlas.engine.runtime.evaluate import Evaluator
from diceatlas.engine.runtime.pure import Layout
from diceatlas.engine.truncation import DEEPEST_BITS, AtLeast, Precision, is_deep_enough
from diceatlas.engine.values import Mark, Row, Symbols
from diceatlas.language import ast
from diceatlas.language.ast import Rule, SettingValue
from diceatlas.language.caution import Caution
from diceatlas.language.errors import NotationError
from diceatlas.language.limits import MAX_OUTCOME
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.listing import DEPTH_BITS, Listing, rows_to_list

# A question about an exploding roll is often settled by its first few outcomes.
_SHALLOW_BITS = 6
_MOST_RETRIES = 8
# Rows that would need an exploding roll followed much further than this to be exact are given as approximate.
_FURTHEST_FOR_EXACT_ROWS = 2000


class Counted(NamedTuple):
    """A rule's count at one choice of settings, and the chance that its conditions hold, if it has any."""

    listing: Listing
    given: Fraction | None


class _Attempt(NamedTuple):
    """A count at one precision.

    `known` is out of the throws that are not ruled out. Its tail lies at `floor` or above, unless some of it `is_lost`.
    Then `shortfall` is how much further explosions must be followed to lose nothing.
    """

    known: Distribution
    floor: float
    is_lost: bool
    shortfall: float
    given: Fraction | None


class Program:
    """A rule that is compiled once, and can then be counted at any values of its settings."""

    def __init__(self, rule: Rule) -> None:
        self._rule, self._watcher, self._evaluator = rule, ConditionWatcher(rule), Evaluator()
        lowered = lower(rule, self._watcher)
        self._ranks_explosions = lowered.ranks_explosions
        # Such a pool's exact rows would need so many more dice that they would seldom fit a budget.
        self._furthest = 0 if self._watcher.dependencies.mixes_explosions() else _FURTHEST_FOR_EXACT_ROWS
        layout = Layout([ir.PRECISION, *lowered.settings.values(), *lowered.numbers.values()])
        self._ways = self._evaluator.compile(lowered.value, layout)
        self._outcome_of = {Symbols([result]): place for place, result in enumerate(rule.heading.results)}
        self._has_names = bool(self._outcome_of) or rule.is_question
        self._first_given = next((line for line in rule.body.statements if isinstance(line, ast.Given)), None)

    def count(self, values: Values, through: int | None = None) -> Counted:
        """Counts it, with exact rows `through` that outcome if one is given. Earlier counts never change the answer."""
        counted = self._with_retries(self._row(values), through)
        if through is None:
            self._watcher.counted(values, counted.listing)
        return counted

    def count_exactly(self, values: Values, through: int | None = None) -> Listing | None:
        """As `count`, but None if that would be approximate, which a shallow attempt can often show."""
        shallow = self._attempt(Precision(_SHALLOW_BITS, is_loose=True), self._row(values))
        if shallow.is_lost and shallow.shortfall == inf:
            return None
        listing = self.count(values, through).listing
        return listing if listing.is_exact else None

    def constant_conditions(
        self, ranges: Mapping[str, Sequence[SettingValue]], noted: Sequence[ast.Node]
    ) -> list[Caution]:
        """A note for each condition on dice that cannot vary, or else for a value that cannot."""
        return self._watcher.notes(ranges, lambda values: self.count(values).listing, noted)

    def _row(self, values: Values) -> Row:
        """The settings' values, and then the numbers that their words stand for."""
        pairs = zip(self._rule.heading.settings, values, strict=True)
        numbers = [setting.numbers[str(value)] for setting, value in pairs if setting.numbers]
        return *(Symbols([value]) if isinstance(value, str) else value for value in values), *numbers

    def _with_retries(self, settings: Row, through: int | None) -> Counted:
        precision, retries = Precision(_SHALLOW_BITS if self._has_names else DEPTH_BITS), 0
        while True:
            attempt = self._best_attempt(precision, settings)
            known, shortfall = attempt.known, attempt.shortfall if attempt.is_lost else 0
            if not known.tail:
                return Counted(Listing.bounded(known.reduced()), attempt.given)
            is_deep = self._is_deep_enough(known, precision.depth)
            if is_deep and not attempt.is_lost:
                # The rows below the floor are exact. They will do if they go as far as the listing must.
                last = known.outcomes[rows_to_list(known) - 1] if through is None else through
                if last < attempt.floor:
                    exact = known.below(int(attempt.floor))
                    listing = (
                        Listing.unbounded_above(exact, known) if through is None else Listing(exact, True, None, None)
                    )
                    return Counted(listing, attempt.given)
                is_in_reach = through is not None or last - attempt.floor < self._furthest
                shortfall = last + 1 - attempt.floor if is_in_reach else inf
            if 0 < shortfall < inf and retries < _MOST_RETRIES:
                # In powers of two, so that the settings of a table share their counts.
                further = 1 << ceil(precision.further + shortfall).bit_length()
                precision, retries = precision._replace(further=further), retries + 1
            elif is_deep:
                return Counted(self._approximate(known), attempt.given)
            else:
                precision = precision._replace(depth=max(2 * precision.depth, DEPTH_BITS))

    def _best_attempt(self, precision: Precision, settings: Row) -> _Attempt:
        strict = self._attempt(precision, settings)
        if not (strict.is_lost and self._ranks_explosions):
            return strict
        loose = self._attempt(precision._replace(is_loose=True), settings)
        # Its bounds are taken only if the value is known to have no top.
        return loose if strict.floor < inf or loose.floor == inf else strict

    def _attempt(self, precision: Precision, settings: Row) -> _Attempt:
        cache = self._evaluator.cache
        cache.shortfall = 0
        counts, total = ways = self._ways((precision, *settings))
        kept = total - counts.get(Mark.RULED_OUT, 0)
        if not kept or (Mark.RULED_OUT in counts and len(counts) == 1 and precision.depth > 4 * DEPTH_BITS):
            assert self._first_given
            message = "No throw meets what is given, so there are no odds. Loosen it."
            raise NotationError(message, "", self._first_given.start)
        known: dict[int, int] = {}
        floor = inf
        for value, count in counts.items():
            if isinstance(value, int):
                known[int(value)] = count
            elif isinstance(value, Symbols):
                known[self._outcome_of[value]] = count
            elif isinstance(value, AtLeast):
                floor = min(floor, ceil(value.low))
            else:
                assert value is Mark.RULED_OUT
        rows = Distribution.from_counts(known, kept)
        if rows and max(-rows.lowest, rows.highest) > MAX_OUTCOME:
            raise NotationError(PAST_THE_LIMIT, "", self._rule.body.value.start)
        given = Fraction(kept, total) if self._first_given else None
        return _Attempt(rows, floor, not ways.is_whole, cache.shortfall or inf, given)

    def _is_deep_enough(self, known: Distribution, depth: int) -> bool:
        distance = 4 * max(-known.lowest, known.highest, 1) if known else 0
        # Outcomes that have names have no mean or spread to settle.
        if is_deep_enough(known, depth, distance=distance, deepest=0 if self._has_names else 2 * DEPTH_BITS):
            return True
        if depth > DEEPEST_BITS:
            raise NotationError("Too much of this rule lies past any explosion that can be followed. Cap it with min.")
        return False

    def _approximate(self, known: Distribution) -> Listing:
        if self._has_names:
            return Listing(known.reduced(), False, known.lowest, known.highest, known)
        return Listing.approximate(known, -inf, inf)
