"""Forms that throw, as functions from a row of values to ways. Given that row, their parts are separate throws."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache, partial, reduce
from itertools import product
from math import prod
from operator import add, mul
from typing import Any, ClassVar

from diceatlas.budget import check, expect, foresee
from diceatlas.engine.closed_form import pools
from diceatlas.engine.closed_form.bounds import Cutoff
from diceatlas.engine.rules import blocks, core, pool_draws
from diceatlas.engine.rules.beyond import UndecidedError
from diceatlas.engine.rules.core import Form
from diceatlas.engine.rules.memory import Memory
from diceatlas.engine.rules.scalars import COMPARISONS
from diceatlas.engine.rules.terms import ways_of
from diceatlas.engine.rules.values import Layout, Row, function_of, in_order, placed, value_of
from diceatlas.language import normal_form
from diceatlas.language.errors import NotationError
from diceatlas.language.normal_form import kept_ranks
from diceatlas.maths import sums
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.ways import BYTES_TO_REGROW, Ways, certain, mixture

Throw = Callable[[Row], Ways]

_FEW_PAIRS = 500
_FEW_FACES = 5000
_SECONDS_A_COMBINATION = 4e-7
_NOTHING = Ways({}, 1)


def _as_distribution(ways: Ways) -> Distribution | None:
    if not ways.counts or not {int, bool}.issuperset(map(type, ways.counts)):
        return None
    return Distribution.from_counts(ways.counts, ways.total)


class Throws:
    """Each form is counted once for each value of the variables that it reads."""

    def __init__(self) -> None:
        self.memory = Memory()
        self._made: dict[Form, Throw] = {}
        self._rolls: dict[Any, Throw] = {}

    def of(self, form: Form, layout: Layout) -> Throw:
        if not form.throws:
            value = value_of(form, layout)
            return self._decided(lambda row: certain(value(row)))
        variables = in_order(form.reads)
        if form not in self._made:
            check()
            count = self._decided(self._MAKERS[type(form)](self, form, Layout(variables)))
            self._made[form] = self.memory.remembering(count)
        throw, pick = self._made[form], layout.picker(variables)
        return throw if tuple(variables) == layout.variables else lambda row: throw(pick(row))

    def _decided(self, throw: Throw) -> Throw:
        def attempt(row: Row) -> Ways:
            try:
                return throw(row)
            except UndecidedError as undecided:
                self.memory.give_up(undecided)
                return _NOTHING

        return attempt

    def noting_loss(self, ways: Ways) -> Ways:
        if sum(ways.counts.values()) < ways.total:
            self.memory.give_up()
        return ways

    def _roll(self, form: Form, _: Layout) -> Throw:
        def count(row: Row) -> Ways:
            try:
                return self.noting_loss(ways_of(form.detail, row[0] if row else None))
            except NotationError as error:
                raise NotationError(error.message, "", error.position or form.at) from None

        # The same roll may be written in several places.
        return self._rolls.setdefault(form.detail, self.memory.remembering(count))

    def _faces(self, form: Form, _: Layout) -> Throw:
        ways = Ways(Counter(form.detail), len(form.detail))
        return lambda row: ways

    def _term_total(self, form: Form, layout: Layout) -> Throw:
        dice, *values, precision = [value_of(part, layout) for part in form.parts]
        pool_of = placed(form.detail.pool, form.at)

        @lru_cache(maxsize=1)
        def one_die(
            die: normal_form.Die, reroll: normal_form.Reroll | None, test: normal_form.Condition | None
        ) -> Distribution:
            return pools.form_of(normal_form.Pool(1, die, reroll, count=test)).count(Cutoff(0))

        def count(row: Row) -> Ways:
            if not dice(row):
                return certain(0)
            pool = pool_of(dice(row), [value(row) for value in values])
            first, stop = kept_ranks(pool.picks, pool.dice)
            if first == stop:
                return certain(0)
            if not (pool.picks or pool.explode) and pool.dice * pool.die.sides <= _FEW_FACES:
                # Too small to be worth a forecast, which would cost more than the count.
                die = one_die(pool.die, pool.reroll, pool.count)
                if pool.dice * max(-die.lowest, die.highest) <= _FEW_FACES:
                    total = sums.repeated(die, pool.dice)
                    return Ways(dict(total), total.total)
            ways = ways_of(pools.form_of(pool), precision(row) or None)
            return self.noting_loss(ways) if pool.explode else ways

        return count

    def _combined(self, function: Callable[..., Any], parts: Sequence[Ways]) -> Ways:
        foresee(prod(len(part.counts) for part in parts) * _SECONDS_A_COMBINATION)
        *earlier, last = parts
        counts: defaultdict[Any, int] = defaultdict(int)
        for chosen in product(*(part.counts.items() for part in earlier)):
            values, weight = [value for value, _ in chosen], prod(ways for _, ways in chosen)
            call = partial(function, *values)
            for value, ways in last.counts.items():
                try:
                    counts[call(value)] += weight * ways
                except UndecidedError as undecided:
                    self.memory.give_up(undecided)
            expect(0, BYTES_TO_REGROW * len(counts))
        return Ways(counts, prod(part.total for part in parts))

    def _added(self, left: Ways, right: Ways) -> Ways:
        if len(left.counts) * len(right.counts) > _FEW_PAIRS:
            first, second = _as_distribution(left), _as_distribution(right)
            if first and second:
                total = sums.add(first, second)
                return Ways(dict(total), total.total)
        return self._combined(add, sorted((left, right), key=lambda ways: len(ways.counts)))

    def _sum(self, form: core.Sum, layout: Layout) -> Throw:
        thrown = [term for term in core.terms_of(form) if term[1].throws]
        known = core.sum_of((term for term in core.terms_of(form) if not term[1].throws), form.detail[0])
        if known != core.ZERO:
            # Apart, so that the dice are added up once for all the values of the rest.
            dice, rest = self.of(core.sum_of(thrown, at=form.at), layout), value_of(known, layout)
            return lambda row: self._combined(partial(add, rest(row)), [dice(row)])
        terms = [(factor, self.of(part, layout)) for factor, part in thrown]

        def count(row: Row) -> Ways:
            scaled = (
                throw(row) if factor == 1 else self._combined(partial(mul, factor), [throw(row)])
                for factor, throw in terms
            )
            return reduce(self._added, scaled)

        return count

    def _apply(self, form: core.Apply, layout: Layout) -> Throw:
        function, throws = function_of(form), [self.of(part, layout) for part in form.parts]
        is_comparison = form.detail in COMPARISONS.values()

        def count(row: Row) -> Ways:
            parts = [throw(row) for throw in throws]
            if is_comparison and len(parts[0].counts) * len(parts[1].counts) > _FEW_PAIRS:
                left, right = map(_as_distribution, parts)
                if left and right:
                    signs = {
                        sign: ways for sign, ways in zip((1, 0, -1), sums.contest(left, right), strict=True) if ways
                    }
                    parts = [certain(0), Ways({-sign: ways for sign, ways in signs.items()}, left.total * right.total)]
            if len(parts) == 2 and len(parts[1].counts) < len(parts[0].counts):
                return self._combined(lambda second, first: function(first, second), parts[::-1])
            return self._combined(function, parts)

        return count

    def _choice(self, form: Form, layout: Layout) -> Throw:
        values = [self.of(part, layout) for part in (*form.parts[1::2], form.parts[-1])]
        tests = [
            (part.throws, self.of(core.apply("truth", part), layout) if part.throws else value_of(part, layout))
            for part in form.parts[:-1:2]
        ]

        def count(row: Row) -> Ways:
            taken: list[tuple[Fraction, Ways]] = []
            chance: Any = 1
            for (throws, test), value in zip(tests, values, strict=False):
                if not throws:
                    if not test(row):
                        continue
                    return mixture([*taken, (chance, value(row))]) if taken or chance != 1 else value(row)
                counts, total = test(row)
                if counts.get(True):
                    taken.append((chance * Fraction(counts[True], total), value(row)))
                if not (chance := chance * Fraction(counts.get(False, 0), total)):
                    return mixture(taken)
            return mixture([*taken, (chance, values[-1](row))])

        return count

    _MAKERS: ClassVar[dict[type, Callable[["Throws", Any, Layout], Throw]]] = {
        core.Roll: _roll,
        core.Faces: _faces,
        core.TermTotal: _term_total,
        core.Sum: _sum,
        core.Apply: _apply,
        core.Choice: _choice,
        core.Draw: pool_draws.draw,
        core.Block: blocks.block,
    }
