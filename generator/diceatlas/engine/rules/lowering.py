"""A rule's syntax as core forms. Definitions are written out where they are used."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce

from diceatlas.budget import check
from diceatlas.engine.closed_form.lower import lower
from diceatlas.engine.closed_form.pools import SummedPool
from diceatlas.engine.rules import core
from diceatlas.engine.rules.arranging import arranged
from diceatlas.engine.rules.core import ONE, ZERO, Bind, Bound, Choice, Form, Variable, apply, constant, sum_of
from diceatlas.engine.rules.pool_lowering import PoolLowering
from diceatlas.engine.rules.unvarying import Watcher
from diceatlas.language import ast, normalise
from diceatlas.language.ast import Node, Rule
from diceatlas.language.builtins import BUILTINS, ROUNDINGS
from diceatlas.language.usage import read_as_pools

_LONGEST_ALIAS = 60


class Lowering:
    def __init__(self, rule: Rule, watcher: Watcher) -> None:
        self._pool_names, self._whole_words = read_as_pools(rule.body), rule.heading.words
        self.dependence, self._watch = watcher.dependence, watcher.watch
        self.settings = {setting: Variable(setting.name) for setting in rule.heading.settings}
        # For a setting whose words stand for numbers: the number, which is what its name reads as.
        self.numbers = {setting: Variable(setting.name) for setting in self.settings if setting.numbers}
        self._word_of: dict[Form, Form] = {number: self.settings[setting] for setting, number in self.numbers.items()}
        self.bound: dict[ast.Variable | ast.Setting, Bound] = {
            setting: Bound(self.numbers.get(setting, variable)) for setting, variable in self.settings.items()
        }
        self.steps: list[core.Step] = []
        self._is_conditional = False
        self._written_out: dict[tuple[object, ...], Form] = {}
        self._version = 0
        # Whether one exploding value is ranked against another, which may take a loose count; see Precision.
        self.ranks_explosions = False
        self.pools = PoolLowering(self)

    @contextmanager
    def apart(self) -> Iterator[list[core.Step]]:
        """Steps go into a list of their own."""
        before = self.steps, self._is_conditional
        self.steps, self._is_conditional = [], False
        yield self.steps
        self.steps, self._is_conditional = before

    def block(self, build: Callable[[], Form]) -> Form:
        """A value that has its own throws each time that it is worked out."""
        with self.apart() as steps:
            value = build()
        return arranged(steps, value)

    def reading(self, build: Callable[[], Form]) -> Form:
        """A value read from pools. New dice that are read with a named pool's are thrown along with those."""
        with self.apart() as steps:
            value = build()
        if value.reads & self._sources() and not (self._is_conditional and any(step.may_fail for step in steps)):
            self.steps += steps
            return value
        return arranged(steps, value)

    def _sources(self) -> set[Variable]:
        return {step.gives[0] for step in self.steps if isinstance(step.parts[0], core.Source)}

    def named(self, form: Form, name: str = "", at: int = 0) -> Form:
        """The same value, thrown here and once."""
        if isinstance(form, core.Constant | Variable):
            return form
        self.steps.append(Bind([form], variable := Variable(name), at or form.at))
        return variable

    def settled(self, form: Form) -> Form:
        return self.named(form) if form.throws or form.may_fail else form

    def _sometimes(self, node: Node) -> Form:
        before, self._is_conditional = self._is_conditional, True
        form = self.scalar(node)
        self._is_conditional = before
        return form

    def statements(self, statements: Sequence[Node]) -> None:
        for statement in statements:
            match statement:
                case ast.Let(variable, value):
                    self.assign(variable, value, statement.at)
                case ast.Set(variable, value):
                    self.assign(variable, value, statement.at)
                    self._version += 1
                case ast.Given(condition):
                    holds = self.named(self._truth(condition, self.scalar(condition)), at=statement.at)
                    self.steps.append(core.Given([holds], at=statement.at))
                case ast.Repeat():
                    self._repeat(statement)

    def assign(self, variable: ast.Variable, node: Node, at: int) -> None:
        self.bound[variable] = self._value_for(variable, node, at)

    def _value_for(self, variable: ast.Variable, node: Node, at: int) -> Bound:
        if variable in self._pool_names and self.pools.may_be_several(node):
            return Bound(self.pools.pool(node), is_pool=True)
        form = self.scalar(node)
        # A plain reading stays in view, so that sums of such readings can be counted as one.
        is_reading = isinstance(form, core.OfPools | core.Sum) and bool(form.reads & self._sources())
        if is_reading and not (form.throws or form.may_fail) and form.size < _LONGEST_ALIAS:
            return Bound(form)
        return Bound(self.named(form, variable.name, at))

    def enter(self, use: ast.DefinitionCall) -> Node:
        """Throws the arguments, and gives the definition's body."""
        parameters = use.definition.parameters
        values = [self._value_for(name, node, node.at) for name, node in zip(parameters, use.arguments, strict=True)]
        self.bound.update(zip(parameters, values, strict=True))
        return use.definition.body

    def _repeat(self, repeat: ast.Repeat) -> None:
        changed, at = repeat.changed, repeat.at
        as_pool = [variable in self._pool_names for variable in changed]

        def state() -> list[Form]:
            names = [ast.Name(variable, at=at, end=at) for variable in changed]
            return [
                self.pools.pool(name) if is_pool else self.scalar(name)
                for name, is_pool in zip(names, as_pool, strict=True)
            ]

        def rebind() -> list[Variable]:
            variables = [Variable(variable.name) for variable in (*changed, repeat.rounds)]
            self.bound.update(zip((*changed, repeat.rounds), map(Bound, variables, (*as_pool, False)), strict=True))
            self._version += 1
            return variables

        passes = ZERO if repeat.is_until else self.named(apply("passes", self.scalar(repeat.limit), at=repeat.limit.at))
        first, heads = state(), rebind()
        limit = self.block(lambda: self._truth(repeat.limit, self.scalar(repeat.limit))) if repeat.is_until else passes
        with self.apart() as steps:
            self.statements(repeat.body)
            following = state()
        # `rounds` is part of the state only if a pass reads it.
        if any(heads[-1] in form.reads for form in (limit, *steps, *following)):
            first, following = [*first, ZERO], [*following, sum_of([(1, heads[-1])], 1)]
        one_pass = arranged(steps, core.Apply(following, core.FUNCTIONS["together"], at))
        detail = core.LoopDetail(tuple(heads[: len(first)]), tuple(rebind()), repeat.is_until)
        self.steps.append(core.Loop([limit, one_pass, core.PRECISION, *first], detail, at))

    def scalar(self, node: Node) -> Form:
        """A number, a word or one symbol face. A pool is its total."""
        return self.watched(node, self.unwatched(node))

    def watched(self, node: Node, form: Form) -> Form:
        return apply(watch, form, at=form.at) if (watch := self._watch(node)) else form

    def unwatched(self, node: Node) -> Form:
        check()
        if isinstance(node, ast.Number):
            return constant(node.value)
        if roll := normalise.as_roll(node):
            form = lower(roll)
            if form.bounds.is_bounded or isinstance(form, SummedPool):
                if isinstance(node, ast.Negation) and isinstance(node.of, ast.Number):
                    return constant(-node.of.value)
                return core.Roll([] if form.bounds.is_bounded else [core.PRECISION], form, node.at)
        match node:
            case ast.Word(text):
                return constant((text,) if text in self._whole_words else tuple(sorted(text.split())))
            case ast.Name(declaration) if not self.bound[declaration].is_pool:
                return self.bound[declaration].form
            case ast.DefinitionCall(definition, ()):
                # Written out once for as long as no name changes, or a chain of definitions would double at each link.
                key = definition, self._version, self.pools.depth, *self._locals_seen_by(definition)
                if key not in self._written_out:
                    self._written_out[key] = self.block(lambda: self.scalar(definition.body))
                return self._written_out[key]
            case ast.DefinitionCall():
                return self.block(lambda: self.scalar(self.enter(node)))
            case ast.Block(statements, value):
                return self.block(lambda: self.statements(statements) or self.scalar(value))  # type: ignore[func-returns-value]
            case ast.Negation() | ast.Arithmetic():
                return self._arithmetic(node, "/")
            case ast.Comparison(first, steps):
                return self._comparison(first, self.scalar(first), steps)
            case ast.Logic():
                return self._logic(node)
            case ast.Not(of):
                return apply("not", self.scalar(of))
            case ast.If(branches, otherwise):
                nodes = [*(part for branch in branches for part in branch), otherwise]
                return Choice([self.scalar(nodes[0]), *map(self._sometimes, nodes[1:])], at=node.at)
            case ast.BuiltinCall(name, arguments) if name in ROUNDINGS:
                return self._rounded(name, arguments[0])
            case ast.BuiltinCall("sum", arguments):
                return self.scalar(arguments[0])
            case ast.BuiltinCall("min", arguments):
                return self.least(arguments, list(map(self.scalar, arguments)))
            case ast.BuiltinCall(name, arguments) if name in ("abs", "max"):
                values = list(map(self.scalar, arguments))
                return (
                    reduce(lambda left, right: apply(name, left, right), values) if values[1:] else apply(name, *values)
                )
            case ast.BuiltinCall(name) if not BUILTINS[name].gives_pool:
                return self.reading(lambda: self.pools.read(node))
        return self.pools.total(node)

    def least(self, nodes: Sequence[Node], values: Sequence[Form]) -> Form:
        if sum(map(self.dependence.depends_on_explosions, nodes)) < 2:
            return reduce(partial(apply, "min"), values)
        self.ranks_explosions = True
        return reduce(partial(apply, "min of endless", core.PRECISION), values)

    def _locals_seen_by(self, definition: ast.Definition) -> list[Bound]:
        """A definition inside another sees that one's arguments and lets, which differ from use to use."""
        return [bound for name, bound in self.bound.items() if name.at < definition.at]

    def _rounded(self, name: str, node: Node) -> Form:
        value = self._arithmetic(node, "exact /")
        if name == "floor" and isinstance(value, core.Apply) and value.detail is core.FUNCTIONS["exact /"]:
            return apply("floor /", *value.parts, at=value.at)
        return apply(name, value)

    def _arithmetic(self, node: Node, division: str) -> Form:
        def operand(part: Node) -> Form:
            is_exact = division != "/" and isinstance(part, ast.Negation | ast.Arithmetic)
            return self._arithmetic(part, division) if is_exact else self.scalar(part)

        if isinstance(node, ast.Negation):
            return sum_of([(-1, operand(node.of))], at=node.at)
        if not isinstance(node, ast.Arithmetic):
            return self.scalar(node)
        result = operand(node.first)
        if node.is_sum:
            later = [(1 if step.sign == "+" else -1, operand(step.operand)) for step in node.steps]
            return sum_of([(1, result), *later], at=node.at)
        for step in node.steps:
            left, right = result, operand(step.operand)
            if step.sign == "*" and isinstance(left, core.Constant):
                left, right = right, left
            if step.sign == "*" and isinstance(right, core.Constant) and isinstance(right.detail, int):
                result = sum_of([(right.detail, left)], at=step.at)
            else:
                result = apply("*" if step.sign == "*" else division, left, right, at=step.at)
        return result

    def _comparison(self, node: Node, left: Form, steps: Sequence[ast.Operation]) -> Form:
        def compared(right: Form) -> Form:
            sides = [left, right]
            if isinstance(node, ast.Word) or isinstance(steps[0].operand, ast.Word):
                sides = [self._word_of.get(side, side) for side in sides]
            return apply(steps[0].sign, *sides, at=steps[0].at)

        def chained() -> Form:
            middle = self.named(self.scalar(steps[0].operand))
            rest = self.block(lambda: self._comparison(steps[0].operand, middle, steps[1:]))
            return Choice([compared(middle), rest, ZERO], at=steps[0].at)

        return self.block(chained) if steps[1:] else compared(self.scalar(steps[0].operand))

    @staticmethod
    def _truth(node: Node, form: Form) -> Form:
        return form if isinstance(node, ast.CONDITIONS) else apply("truth", form)

    def _logic(self, node: ast.Logic) -> Form:
        *earlier, last = self.scalar(node.operands[0]), *map(self._sometimes, node.operands[1:])
        last = self._truth(node.operands[-1], last)
        if node.word == "or":
            return Choice([*(part for operand in earlier for part in (operand, ONE)), last], at=node.at)
        failing = (part for operand in earlier[:-1] for part in (apply("not", operand), ZERO))
        return Choice([*failing, earlier[-1], last, ZERO], at=node.at)
