"""The core of a rule. No variable ever changes: a set makes a new one.

Every form knows, once, which variables it `reads`, whether it `throws` dice and whether it `may_fail`. Forms that throw
nothing are equal when they are alike. Those that throw are separate throws, however alike.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import count
from typing import Any, NamedTuple, Self

from diceatlas.budget import check
from diceatlas.engine.rules.scalars import FUNCTIONS as FUNCTIONS
from diceatlas.engine.rules.scalars import Function, RefusalError
from diceatlas.language.errors import NotationError
from diceatlas.maths.pools.operators import NO_DICE

_MOST_PARTS = 200_000
_NUMBERS = count()


class Form:
    """`at` is its place in the rule's text."""

    always_throws = False

    def __init__(self, parts: Iterable["Form"] = (), detail: Any = None, at: int = 0) -> None:
        self.parts, self.detail, self.at = tuple(parts), detail, at
        self.reads: frozenset[Variable] = frozenset().union(*[part.reads for part in self.parts]).difference(self.binds)
        self.throws: bool = self.always_throws or any(part.throws for part in self.parts)
        self.may_fail: bool = self.can_fail or any(part.may_fail for part in self.parts)
        self.size: int = 1 if self.throws else 1 + sum(part.size for part in self.parts)
        if self.size > _MOST_PARTS:
            raise NotationError("This is too long once its definitions are written out. Name a part with let.", "", at)
        self._hash = id(self) if self.throws else hash((type(self), self.parts, detail))

    @property
    def binds(self) -> Sequence["Variable"]:
        return ()

    @property
    def can_fail(self) -> bool:
        return False

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if self is other or self.throws or type(other) is not type(self):
            return self is other
        return self._hash == other._hash and self.detail == other.detail and self.parts == other.parts

    def with_parts(self, parts: Sequence["Form"]) -> Self:
        is_same = len(parts) == len(self.parts) and all(new is old for new, old in zip(parts, self.parts, strict=True))
        return self if is_same else type(self)(parts, self.detail, self.at)


class Variable(Form):
    def __init__(self, name: str = "") -> None:
        self.name, self.number = name, next(_NUMBERS)
        super().__init__(detail=self.number)
        self.reads = frozenset([self])

    def __eq__(self, other: object) -> bool:
        return self is other

    __hash__ = object.__hash__


class Constant(Form):
    pass


def constant(value: Any) -> Constant:
    return Constant(detail=value)


ZERO, ONE, EMPTY = constant(0), constant(1), constant(NO_DICE)
# A die of `Each` that has left its pool.
ABSENT = constant(None)
# Read by whatever is endless, so that what is remembered of it is kept apart for each depth of count.
PRECISION = Variable("precision")


@cache
def face_at(depth: int) -> Variable:
    """One variable for each depth of nesting, so that two readings that are alike are equal."""
    return Variable("face")


class Sum(Form):
    """`detail` is a constant, and a whole factor for each part."""


class Apply(Form):
    """`detail` is a Function of the parts' values."""

    @property
    def can_fail(self) -> bool:
        return bool(self.detail.may_fail)


class Choice(Form):
    """The parts are conditions and their values in turn, then the value otherwise."""


class Recall(Form):
    """A variable that was worked out early, and holds a Failure if that failed. Only reading it fails."""

    can_fail = True


class Roll(Form):
    """`detail` is a plain roll's form."""

    always_throws = can_fail = True


class Faces(Form):
    """`detail` is a symbol die's faces."""

    always_throws = True


class TermTotal(Form):
    """A dice term as a number. `detail` is its TermShape, which the parts fill in."""

    always_throws = can_fail = True


class PoolDetail(NamedTuple):
    """The first `pools` parts are pools. Any `face` is bound in the last part. A keep has its `kinds` of pick."""

    name: str
    pools: int = 1
    face: Variable | None = None
    kinds: tuple[Any, ...] = ()


class OfPools(Form):
    """A pool made of others, or a number read from them."""

    detail: PoolDetail

    @property
    def binds(self) -> Sequence[Variable]:
        return [self.detail.face] if self.detail.face else []

    def __init__(self, parts: Iterable[Form], detail: PoolDetail, at: int = 0) -> None:
        super().__init__(parts, detail, at)
        # Its pools may read the same variable as an outer function's face.
        self.reads = self.reads.union(*[part.reads for part in self.parts[: detail.pools]])

    @property
    def gives_pool(self) -> bool:
        return self.detail.name not in ("score", "total", "match", "straight")


class Source(Form):
    """Dice that are not yet thrown. Its first part is what makes it empty: a count, or a pool."""

    always_throws = True


class Dice(Source):
    """The parts are a count, and the value of one die."""


class TermDice(Source):
    """The dice of a term, before any keep. As for TermTotal."""

    @property
    def can_fail(self) -> bool:
        return not all(isinstance(part, Constant) or part is PRECISION for part in self.parts)


class Each(Source):
    """The parts are a pool or another source, and what each die becomes. `detail` is the face."""

    @property
    def binds(self) -> Sequence[Variable]:
        return [self.detail]


class Together(Source):
    """The dice of several sources."""


class Draw(Form):
    """Throws sources and reads them. `detail` has a variable for each; the parts are they, then the readings."""

    @property
    def binds(self) -> Sequence[Variable]:
        variables: Sequence[Variable] = self.detail
        return variables


class Step(Form):
    """A line of a Block. It `gives` variables to the lines after it."""

    @property
    def gives(self) -> Sequence[Variable]:
        return ()


class Bind(Step):
    """`detail` is a variable, or a tuple of them for the readings of a Draw."""

    @property
    def gives(self) -> Sequence[Variable]:
        return self.detail if isinstance(self.detail, tuple) else (self.detail,)


class BindEarly(Bind):
    """Worked out before it is known to be needed, so a failure is kept for a Recall."""

    def __init__(self, parts: Iterable[Form], detail: Variable, at: int = 0) -> None:
        super().__init__(parts, detail, at)
        self.may_fail = False


class Given(Step):
    pass


class LoopDetail(NamedTuple):
    """`heads` are the state before a pass; `results` the same after the last, and then `rounds`."""

    heads: tuple[Variable, ...]
    results: tuple[Variable, ...]
    is_until: bool


class Loop(Step):
    """The parts are the limit, the state after one pass, PRECISION, and then the first state."""

    always_throws = can_fail = True
    detail: LoopDetail

    @property
    def binds(self) -> Sequence[Variable]:
        return self.detail.heads

    @property
    def gives(self) -> Sequence[Variable]:
        return self.detail.results


class Block(Form):
    """Steps, the last of which binds the value."""

    always_throws = True

    @property
    def binds(self) -> Sequence[Variable]:
        return [variable for step in self.parts if isinstance(step, Step) for variable in step.gives]


class Bound(NamedTuple):
    """What a name of the rule stands for."""

    form: Form
    is_pool: bool = False


def apply(function: str | Function, *parts: Form, at: int = 0) -> Form:
    function = FUNCTIONS[function] if isinstance(function, str) else function
    if all(isinstance(part, Constant) for part in parts):
        try:
            return constant(function.call(*(part.detail for part in parts)))
        except RefusalError:
            pass  # it may lie in a branch that is never taken
    return Apply(parts, function, at)


def sum_of(terms: Iterable[tuple[int, Form]], offset: Any = 0, at: int = 0) -> Form:
    """Flattened, with like terms joined where they throw nothing."""
    pure: dict[Form, int] = {}
    thrown: list[tuple[Form, int]] = []
    for factor, term in terms:
        inner = list(zip(term.detail[1], term.parts, strict=True)) if isinstance(term, Sum) else [(1, term)]
        offset += factor * term.detail[0] if isinstance(term, Sum) else 0
        for share, part in inner:
            if isinstance(part, Constant):
                offset += factor * share * part.detail
            elif part.throws:
                thrown.append((part, factor * share))
            else:
                pure[part] = pure.get(part, 0) + factor * share
    kept = [(part, factor) for part, factor in pure.items() if factor or part.may_fail] + thrown
    if not kept:
        return constant(offset)
    if len(kept) == 1 and kept[0][1] == 1 and not offset:
        return kept[0][0]
    return Sum((part for part, _ in kept), (offset, tuple(factor for _, factor in kept)), at)


def terms_of(form: Sum) -> Iterator[tuple[int, Form]]:
    return zip(form.detail[1], form.parts, strict=True)


class Rewriter:
    """Swaps parts of forms, outermost first. `swap` gives None to look further in; only `wanted` readers are opened."""

    def __init__(self, wanted: Iterable[Variable], swap: Callable[[Form], Form | None]) -> None:
        self._wanted, self._swap = frozenset(wanted), swap
        self._done: dict[int, tuple[Form, Form]] = {}

    def __call__(self, form: Form) -> Form:
        if self._wanted.isdisjoint(form.reads):
            return form
        if id(form) not in self._done:
            check()
            self._done[id(form)] = form, self._swap(form) or form.with_parts([self(part) for part in form.parts])
        return self._done[id(form)][1]


def substituted(form: Form, values: dict[Variable, Form]) -> Form:
    return Rewriter(values, lambda part: values.get(part) if isinstance(part, Variable) else None)(form)


def times_read(variable: Variable, forms: Iterable[Form]) -> int:
    """0, 1, or 2 for more. A place that is passed through again and again counts as more."""
    times = 0
    for form in (form for form in forms if variable in form.reads):
        again = form.parts[:2] if isinstance(form, Loop) else form.parts[1:] if isinstance(form, Dice | Each) else ()
        if isinstance(form, OfPools) and form.detail.face:
            again = form.parts[-1:]
        if any(variable in part.reads for part in again):
            return 2
        times += 1 if form is variable else times_read(variable, form.parts)
        if times > 1:
            return 2
    return times
