"""Turns the steps that bind dice into draws, which give only what later steps read of those dice."""

from collections.abc import Iterable

from diceatlas.engine.rules import core
from diceatlas.engine.rules.core import Bind, Form, OfPools, Rewriter, Source, Step, Variable

_DIE_BY_DIE = ("pool", "only", "single", "score", "total")


def _is_source(step: Step) -> bool:
    return isinstance(step, Bind) and isinstance(step.parts[0], Source)


def with_draws(steps: list[Step]) -> list[Step]:
    steps = _with_each_at_its_source(steps)
    # What the block binds and has not yet thrown or worked out.
    unknown = {variable for step in steps for variable in step.gives}
    done: list[Step] = []
    while steps:
        waiting = next((index for index, step in enumerate(steps) if not _is_source(step)), len(steps))
        step, pending = steps[waiting], {source.gives[0]: source for source in steps[:waiting]}
        is_last = waiting == len(steps) - 1 or isinstance(step, core.Given)
        due = [name for name, source in pending.items() if name in step.reads or (is_last and source.may_fail)]
        if not due:
            done.append(step)
            unknown.difference_update(step.gives)
            steps = [] if waiting == len(steps) - 1 else steps[:waiting] + steps[waiting + 1 :]
            continue
        first = due[0]
        while earlier := [name for name in pending if name in pending[first].reads]:
            first = earlier[0]
        draw, steps = _Drawing(steps, waiting, unknown).draw(first)
        done.append(draw)
        unknown.difference_update(draw.parts[0].detail)
    return done


def _with_each_at_its_source(steps: list[Step]) -> list[Step]:
    """Dice that are read only to be replaced are replaced before they are thrown, and so are never listed."""
    sources = {step.gives[0]: step.parts[0] for step in steps if _is_source(step)}

    def unthrown(pool: Form) -> Form | None:
        if isinstance(pool, OfPools) and pool.detail.name == "pool":
            parts = [part for part in map(unthrown, pool.parts) if part]
            return core.Together(parts, at=parts[0].at) if len(parts) == len(pool.parts) else None
        return (
            sources[pool]
            if isinstance(pool, Variable) and pool in sources and core.times_read(pool, steps) == 1
            else None
        )

    for index, step in enumerate(steps):
        each = step.parts[0]
        if isinstance(each, core.Each) and (source := unthrown(each.parts[0])):
            steps[index] = step.with_parts([each.with_parts([source, each.parts[1]])])
            return _with_each_at_its_source([step for step in steps if each.parts[0].reads.isdisjoint(step.gives)])
    return steps


class _Drawing:
    """One source, the others that are read together with it, and all their readings."""

    def __init__(self, steps: list[Step], waiting: int, unknown: set[Variable]) -> None:
        self._steps = steps
        given = next((index for index, step in enumerate(steps) if isinstance(step, core.Given)), len(steps))
        # A later source may be thrown now, unless a given between may be what keeps it from failing.
        self._ready = {
            step.gives[0]: step.parts[0]
            for index, step in enumerate(steps)
            if _is_source(step) and not step.reads & unknown and (index < max(waiting, given) or not step.may_fail)
        }
        self._outside = frozenset().union(*(step.reads for step in steps)) - unknown
        self._readings: dict[Form, Variable] = {}

    def draw(self, first: Variable) -> tuple[Step, list[Step]]:
        group: dict[Variable, None] = {first: None}
        while True:
            self._readings.clear()
            self._rewrite = Rewriter(group, self._swap)
            rest = [step for step in self._steps if group.keys().isdisjoint(step.gives)]
            rest = [step.with_parts([self._rewrite(part) for part in step.parts]) for step in rest]
            others = [
                name for name in self._ready if name not in group and any(name in form.reads for form in self._readings)
            ]
            if not others:
                break
            group.update(dict.fromkeys(others))
        at = self._ready[first].at
        draw = core.Draw([*(self._ready[name] for name in group), *self._readings], tuple(group), at)
        return Bind([draw], tuple(self._readings.values()), at), rest

    def _is_known(self, forms: Iterable[Form], face: Variable | None = None) -> bool:
        """Whether they can be worked out before the throw."""
        return all(not form.throws and form.reads - {face} <= self._outside for form in forms)

    def _can_read(self, form: Form, names: Iterable[str] | None = None) -> bool:
        """Whether a pool or a reading follows from the sources' dice by pool functions alone."""
        if form in self._ready or self._is_known([form]):
            return True
        if isinstance(form, core.Choice):
            values = (*form.parts[1::2], form.parts[-1])
            return self._is_known(form.parts[:-1:2]) and all(
                self._is_pool(v) and self._can_read(v, names) for v in values
            )
        if not isinstance(form, OfPools) or (names and form.detail.name not in names):
            return False
        pools, others = form.parts[: form.detail.pools], form.parts[form.detail.pools :]
        return self._is_known(others, form.detail.face) and all(self._can_read(pool, names) for pool in pools)

    def _is_pool(self, form: Form) -> bool:
        """As far as it matters: a value that reads no source is known anyway."""
        if isinstance(form, core.Choice):
            return all(map(self._is_pool, (*form.parts[1::2], form.parts[-1])))
        return (
            form.gives_pool if isinstance(form, OfPools) else form in self._ready or not form.reads & self._ready.keys()
        )

    def _is_plain_score(self, form: Form) -> bool:
        is_score = isinstance(form, OfPools) and form.detail.name in ("score", "total") and not form.may_fail
        return is_score and self._can_read(form, _DIE_BY_DIE) and not self._is_known([form])

    def _kind_of_dice(self, score: Form) -> object:
        """Equal only for scores that are both of numbers or both of symbols, as one draw cannot mix the two."""
        sources = score.reads & self._ready.keys()
        return (
            "numbers" if any(isinstance(self._ready[name], core.TermDice) for name in sources) else frozenset(sources)
        )

    def _read(self, form: Form) -> Form:
        variable = self._readings.setdefault(form, Variable())
        return core.Recall([variable]) if form.may_fail else variable

    def _swap(self, form: Form) -> Form | None:
        if isinstance(form, core.Sum):
            # Scores that are only added up are one score, as successes less failures are.
            kinds = [self._kind_of_dice(part) if self._is_plain_score(part) else None for part in form.parts]
            if joined := next((kind for kind in kinds if kind and kinds.count(kind) > 1), None):
                terms = list(zip(core.terms_of(form), kinds, strict=True))
                net = self._read(core.sum_of(term for term, kind in terms if kind == joined))
                others = core.sum_of((term for term, kind in terms if kind != joined), at=form.at)
                return core.sum_of([(1, net), (1, self._rewrite(others))], form.detail[0], form.at)
            return None
        return self._read(form) if not form.throws and self._can_read(form) else None
