"""Forms that throw nothing, as functions of a row of values."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from diceatlas.budget import check
from diceatlas.engine.rules import core
from diceatlas.engine.rules.beyond import Symbolic, UndecidedError
from diceatlas.engine.rules.core import Form, Variable
from diceatlas.engine.rules.scalars import RefusalError
from diceatlas.language.errors import NotationError
from diceatlas.language.normal_form import Pick, kept_ranks
from diceatlas.maths.pools import operators
from diceatlas.maths.pools.graph import PoolSize
from diceatlas.maths.pools.operators import POOL_OPERATORS, Multiset

Row = tuple[Any, ...]
Value = Callable[[Row], Any]


class Layout:
    """Where each variable stands in a row."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.variables = tuple(variables)
        self.places: Mapping[Variable, int] = {variable: place for place, variable in enumerate(variables)}
        self.made: dict[Form, Value] = {}

    def extended(self, *variables: Variable) -> "Layout":
        return Layout([*self.variables, *variables])

    def picker(self, variables: Sequence[Variable]) -> Callable[[Row], Row]:
        places = [self.places[variable] for variable in variables]
        start = places[0] if places else 0
        is_run = places == list(range(start, start + len(places)))
        return itemgetter(slice(start, start + len(places))) if is_run else itemgetter(*places)


def in_order(variables: frozenset[Variable] | set[Variable]) -> list[Variable]:
    return sorted(variables, key=lambda variable: variable.number)


class Failure(NamedTuple):
    message: str
    at: int | None


def or_failure(value: Value) -> Value:
    def attempt(row: Row) -> Any:
        try:
            return value(row)
        except NotationError as error:
            return Failure(error.message, error.position)

    return attempt


def placed(call: Callable[..., Any], at: int) -> Callable[..., Any]:
    def attempt(*values: Any) -> Any:
        try:
            return call(*values)
        except RefusalError as refusal:
            raise NotationError(str(refusal), "", at) from None

    return attempt


def function_of(form: core.Apply) -> Callable[..., Any]:
    call: Callable[..., Any] = form.detail.call
    return placed(call, form.at) if form.detail.may_fail else call


def value_of(form: Form, layout: Layout) -> Value:
    if form not in layout.made:
        check()
        layout.made[form] = _MAKERS[type(form)](form, layout)
    return layout.made[form]


def _constant(form: Form, _: Layout) -> Value:
    value = form.detail
    return lambda row: value


def _recall(form: Form, layout: Layout) -> Value:
    held = value_of(form.parts[0], layout)

    def recall(row: Row) -> Any:
        if type(value := held(row)) is Failure:
            raise NotationError(value.message, "", value.at)
        return value

    return recall


def _sum(form: Form, layout: Layout) -> Value:
    offset, factors = form.detail
    parts = [value_of(part, layout) for part in form.parts]
    first, last = parts[0], parts[-1]
    if factors == (1,):
        return lambda row: first(row) + offset
    if factors == (1, 1):
        return lambda row: first(row) + last(row) + offset
    if factors == (1, -1):
        return lambda row: first(row) - last(row) + offset
    terms = list(zip(factors, parts, strict=True))

    def add(row: Row) -> Any:
        total = offset
        for factor, part in terms:
            total += factor * part(row)
        return total

    return add


def _apply(form: core.Apply, layout: Layout) -> Value:
    call, parts = function_of(form), [value_of(part, layout) for part in form.parts]
    if form.detail is core.FUNCTIONS["together"] and all(isinstance(part, Variable) for part in form.parts):
        return layout.picker(form.parts)  # type: ignore[arg-type]
    if len(parts) == 1:
        only = parts[0]
        return lambda row: call(only(row))
    if len(parts) != 2:
        return lambda row: call(*[part(row) for part in parts])
    left, right = parts
    if isinstance(form.parts[1], core.Constant):
        fixed = form.parts[1].detail
        return lambda row: call(left(row), fixed)
    return lambda row: call(left(row), right(row))


def _choice(form: Form, layout: Layout) -> Value:
    *parts, otherwise = [value_of(part, layout) for part in form.parts]
    if len(parts) == 2:
        condition, value = parts
        return lambda row: value(row) if condition(row) else otherwise(row)
    branches = list(zip(parts[::2], parts[1::2], strict=True))

    def choose(row: Row) -> Any:
        for condition, value in branches:
            if condition(row):
                return value(row)
        return otherwise(row)

    return choose


def single(value: Any) -> Multiset:
    if isinstance(value, Symbolic):
        raise UndecidedError
    return Multiset([(value, 1)])


def _total(pool: Sequence[tuple[Any, int]]) -> Any:
    """The sum of numbered dice. A pool of one word is that word; the total of several is never read."""
    return pool[0][0] if pool and type(pool[0][0]) is tuple else sum([face * count for face, count in pool])


class Window(NamedTuple):
    """A keep's argument in a sweep."""

    picks: tuple[Pick, ...]

    def __call__(self, size: PoolSize, is_descending: bool) -> tuple[int, int] | None:
        """The ranks that are kept, in the order that the faces come. None if that depends on an unknown size."""
        if not size.is_exact and any(pick.kind[1] != ("h" if is_descending else "l") for pick in self.picks):
            return None
        first, stop = kept_ranks(self.picks, size.most)
        return (first, stop) if is_descending else (size.most - stop, size.most - first)


def argument_of(form: core.OfPools, layout: Layout) -> Value:
    """What a pool function takes besides its pools: a function of the face, its picks, a number or None."""
    detail, others = form.detail, form.parts[form.detail.pools :]
    if detail.face:
        for_face = value_of(others[0], layout.extended(detail.face))
        return lambda row: lambda face: for_face((*row, face))
    values = [value_of(part, layout) for part in others]
    if detail.name == "keep":
        return lambda row: tuple([Pick(kind, value(row)) for kind, value in zip(detail.kinds, values, strict=True)])
    return values[0] if values else lambda row: None


def _of_pools(form: core.OfPools, layout: Layout) -> Value:
    name, argument = form.detail.name, argument_of(form, layout)
    pools = [value_of(part, layout) for part in form.parts[: form.detail.pools]]
    if name == "single":
        return lambda row: single(argument(row))
    first = pools[0]
    if name == "total":
        return lambda row: _total(first(row))

    def score(row: Row) -> Any:
        of_face = argument(row)
        return _total([(of_face(face), count) for face, count in first(row)])

    def keep(row: Row) -> Any:
        pool = first(row)
        return operators.KEEP.apply(kept_ranks(argument(row), pool.size), [pool])

    def other(row: Row) -> Any:
        return (operators.ONLY if name == "only" else POOL_OPERATORS[name]).apply(
            argument(row), [pool(row) for pool in pools]
        )

    return {"score": score, "keep": keep}.get(name, other)


_MAKERS: dict[type, Callable[[Any, Layout], Value]] = {
    Variable: lambda variable, layout: itemgetter(layout.places[variable]),
    core.Constant: _constant,
    core.Recall: _recall,
    core.Sum: _sum,
    core.Apply: _apply,
    core.Choice: _choice,
    core.OfPools: _of_pools,
}
