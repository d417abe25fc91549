"""Pools as core forms. Dice become sources, bound in steps; a pool is then a form over those that throws nothing."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import TYPE_CHECKING

from diceatlas.budget import check
from diceatlas.engine.rules import core, scalars
from diceatlas.engine.rules.arranging import arranged
from diceatlas.engine.rules.core import ONE, ZERO, Bound, Choice, Form, OfPools, PoolDetail, apply, constant, sum_of
from diceatlas.engine.rules.terms import TermShape
from diceatlas.language import ast, normal_form
from diceatlas.language.ast import Modifier, Node
from diceatlas.language.builtins import BUILTINS

if TYPE_CHECKING:
    from diceatlas.engine.rules.lowering import Lowering

_PICKS = ("kh", "kl", "dh", "dl")


def _is_counted(node: Node) -> bool:
    return isinstance(node, ast.DiceTerm) and any(modifier.name == "cs" for modifier in node.modifiers)


def _keeps_its_ranks(kinds: Sequence[str], dice: int, *counts: int) -> bool:
    """Whether each pick could be written as a plain one: it leaves a die, and asks for no more than there are."""
    for kind, count in zip(kinds, counts, strict=True):
        if count > dice or (dice := count if kind[0] == "k" else dice - count) < 1:
            return False
    return True


class PoolLowering:
    def __init__(self, rule: "Lowering") -> None:
        self._rule = rule
        self.depth = 0

    def may_be_several(self, node: Node) -> bool:
        match node:
            case ast.Name(declaration):
                return self._rule.bound[declaration].is_pool
            case ast.BuiltinCall(name):
                return BUILTINS[name].gives_pool
            case ast.If(branches, otherwise):
                return any(map(self.may_be_several, (otherwise, *(value for _, value in branches))))
        shapes = ast.DiceTerm | ast.SymbolDice | ast.Braces | ast.Of | ast.DefinitionCall | ast.Block
        return isinstance(node, shapes) and not _is_counted(node)

    def pool(self, node: Node) -> Form:
        check()
        rule = self._rule
        if not self.may_be_several(node):
            return self._single(rule.scalar(node))
        match node:
            case ast.Name(declaration):
                return rule.bound[declaration].form
            case ast.DefinitionCall():
                return self.pool(rule.enter(node))
            case ast.Block(statements, value):
                rule.statements(statements)
                return self.pool(value)
            case ast.If(branches, otherwise):
                return self._either(branches, otherwise)
            case ast.DiceTerm():
                return self._term_pool(node, self._term_values(node))
            case ast.SymbolDice(count, faces):
                return self._source(core.Dice([self._amount("dice", count), core.Faces(detail=faces)], at=node.at))
            case ast.Of(count, value):
                dice = self._amount("dice", count)
                return self._source(core.Dice([dice, rule.block(lambda: rule.scalar(value))], at=node.at))
            case ast.Braces((only,), ()):
                return self.pool(only)
            case ast.Braces(members, modifiers):
                totals = _made("pool", *(self._single(rule.scalar(member)) for member in members))
                return self._kept(
                    totals, [(name, self._amount("kept", value)) for name, _, value in modifiers if value]
                )
        assert isinstance(node, ast.BuiltinCall)
        return self._function(node)

    def _source(self, source: core.Source) -> Form:
        return self._rule.named(source)

    def _single(self, value: Form) -> Form:
        if value.throws:
            return self._source(core.Dice([ONE, value], at=value.at))
        return OfPools([self._rule.settled(value)], PoolDetail("single", 0))

    def _amount(self, what: str, node: Node) -> Form:
        return self._rule.settled(apply(what, self._rule.scalar(node), at=node.at))

    @staticmethod
    def _kept(pool: Form, picks: Sequence[tuple[str, Form]]) -> Form:
        if not picks:
            return pool
        kinds, counts = zip(*picks, strict=True)
        return OfPools([pool, *counts], PoolDetail("keep", kinds=kinds))

    def _either(self, branches: Sequence[tuple[Node, Node]], otherwise: Node) -> Form:
        """Which branch is taken is settled first. The dice of any other are then not thrown."""
        rule, values = self._rule, [*(value for _, value in branches), otherwise]
        places = [ast.Number(place, at=value.at, end=value.end) for place, value in enumerate(values)]
        tests = tuple((test, place) for (test, _), place in zip(branches, places, strict=False))
        taken = rule.named(rule.scalar(ast.If(tests, places[-1], at=otherwise.at, end=otherwise.end)))
        parts: list[Form] = []
        for place, value in enumerate(values):
            is_taken = apply("=", taken, constant(place))
            with rule.apart() as steps:
                pool = self.pool(value)
            if all(isinstance(step, core.Bind) for step in steps):
                rule.steps += [step.with_parts([_only_if(is_taken, step.parts[0])]) for step in steps]
            else:
                pool = rule.named(Choice([is_taken, arranged(steps, pool), core.EMPTY], at=value.at))
            parts += [is_taken, pool]
        return Choice([*parts[:-2], parts[-1]])

    def _for_each_die(self, face: ast.Variable | None, build: Callable[[Form], Form]) -> tuple[core.Variable, Form]:
        variable = core.face_at(self.depth)
        if face:
            self._rule.bound[face] = Bound(variable)
        self.depth += 1
        value = self._rule.block(lambda: build(variable))
        self.depth -= 1
        return variable, value

    def _test(self, call: ast.BuiltinCall) -> tuple[core.Variable, Form]:
        """How many times a die meets the call's last argument."""
        rule, node = self._rule, call.arguments[-1]
        if isinstance(node, ast.CONDITIONS):
            return self._for_each_die(call.face, lambda _: rule.scalar(node))
        return self._for_each_die(
            call.face, lambda face: rule.watched(node, apply("matches", face, rule.unwatched(node)))
        )

    def _function(self, call: ast.BuiltinCall) -> Form:
        name, arguments = call.name, call.arguments
        if name in ("pool", "cancel", "block"):
            return _made(name, *map(self.pool, arguments))
        pool = self.pool(arguments[0])
        if name in ("highest", "lowest"):
            count = self._amount("kept", arguments[1]) if arguments[1:] else ONE
            return self._kept(pool, [("kh" if name == "highest" else "kl", count)])
        if name == "repeated":
            return OfPools([pool, self._amount("set size", arguments[1])], PoolDetail("repeated"))
        if name == "each":
            face, value = self._for_each_die(call.face, lambda _: self._rule.scalar(arguments[1]))
            return self._source(core.Each([pool, value], face, call.at))
        face, test = self._test(call)
        if test.throws:
            return self._source(core.Each([pool, Choice([test, face, core.ABSENT])], face, call.at))
        return OfPools([pool, test], PoolDetail("only", face=face))

    def read(self, call: ast.BuiltinCall) -> Form:
        """A function that gives a number."""
        name, arguments = call.name, call.arguments
        if name == "sets":
            return self._size(self._function(ast.BuiltinCall("repeated", arguments, at=call.at, end=call.end)))
        if name == "wins":
            return self._size(_made(name, *map(self.pool, arguments)))
        pool = self.pool(arguments[0])
        if name == "count":
            return self._scored(pool, *self._test(call), is_own=self._is_each(arguments[0]))
        return self._size(pool) if name == "size" else _made(name, pool)

    def _size(self, pool: Form) -> Form:
        return OfPools([pool, ONE], PoolDetail("score", face=core.face_at(self.depth)))

    @staticmethod
    def _is_each(node: Node) -> bool:
        return isinstance(node, ast.BuiltinCall) and node.name == "each"

    def _scored(self, pool: Form, face: core.Variable, score: Form, *, is_own: bool = False) -> Form:
        """`is_own`: the pool is an `each` that was lowered just now, for this reading alone."""
        steps = self._rule.steps
        if is_own and not (each := steps[-1].parts[0]).parts[1].throws and not score.throws and not each.may_fail:
            steps.pop()
            pool, score = each.parts[0], core.substituted(score, {face: each.parts[1]})
        if score.throws:
            pool, score = self._source(core.Each([pool, score], face, score.at)), face
        return OfPools([pool, score], PoolDetail("score", face=face))

    def total(self, node: Node) -> Form:
        """A pool where a number is wanted."""
        rule = self._rule
        match node:
            case ast.SymbolDice(ast.Number(1), faces):
                return core.Faces(detail=faces)
            case ast.DiceTerm():
                return rule.block(lambda: self._term_total(node))
            case ast.BuiltinCall("highest" | "lowest" as name, (ast.DiceTerm() as term, *count)) if not _is_counted(
                term
            ):
                value = count[0] if count else ast.Number(1, at=node.at, end=node.at)
                modifiers = (*term.modifiers, Modifier("kh" if name == "highest" else "kl", "", value))
                return self.total(ast.DiceTerm(term.count, term.die, modifiers, None, at=node.at, end=node.end))
            case ast.Braces(members, ()):
                return sum_of((1, rule.scalar(member)) for member in members)
            case ast.Braces(members, modifiers) if rule.dependence.depends_on_explosions(node):
                return self._kept_of_totals(
                    members, [(name, self._count(value)) for name, _, value in modifiers if value]
                )
            case ast.Nth(rank, ast.Braces(members, modifiers)) if members[1:] and rule.dependence.depends_on_explosions(
                node
            ):
                picks = [(name, self._count(value)) for name, _, value in modifiers if value]
                return self._kept_of_totals(members, picks + _nth(apply("place", rule.scalar(rank), at=rank.at)))
        return rule.reading(lambda: self._total(node))

    def _count(self, node: Node) -> Form:
        return apply("kept", self._rule.scalar(node), at=node.at)

    def _kept_of_totals(self, members: Sequence[Node], picks: Sequence[tuple[str, Form]]) -> Form:
        """Member by member, which is slower than as a pool, but stays exact where they explode."""
        totals = list(map(self._rule.scalar, members))
        kinds, counts = zip(*picks, strict=True)
        if counts == (ONE,) and kinds[0][0] == "k":
            return reduce(partial(apply, "max"), totals) if kinds[0] == "kh" else self._rule.least(members, totals)
        self._rule.ranks_explosions |= sum(map(self._rule.dependence.depends_on_explosions, members)) > 1
        return apply(scalars.Function(partial(scalars.kept_total, kinds)), core.PRECISION, *counts, *totals)

    def _total(self, node: Node) -> Form:
        if isinstance(node, ast.Nth):
            return _made("total", self._kept(self.pool(node.of), _nth(self._amount("place", node.rank))))
        face = core.face_at(self.depth)
        return (
            self._scored(self.pool(node), face, face, is_own=True)
            if self._is_each(node)
            else _made("total", self.pool(node))
        )

    def _term_values(self, term: ast.DiceTerm) -> list[Form]:
        """Its count, any sides, and the value of each modifier that has one."""
        rule, values = self._rule, [self._amount("dice", term.count)]
        values += [] if isinstance(term.die, normal_form.Die) else [rule.settled(rule.scalar(term.die))]
        for name, _, value in term.modifiers:
            values += (
                [self._amount("kept", value) if name in _PICKS else rule.settled(rule.scalar(value))] if value else []
            )
        return values

    @staticmethod
    def _shaped(
        term: ast.DiceTerm, modifiers: Sequence[Modifier], values: Sequence[Form]
    ) -> tuple[list[Form], TermShape]:
        explodes = any(name[0] == "!" for name, _, _ in modifiers)
        shape = tuple((name, sign, value is not None) for name, sign, value in modifiers)
        return [*values, core.PRECISION if explodes else ZERO], TermShape(
            term.die if isinstance(term.die, normal_form.Die) else None, shape
        )

    def _term_pool(self, term: ast.DiceTerm, values: Sequence[Form]) -> Form:
        """Leaves out any count of successes."""
        throwing = [modifier for modifier in term.modifiers if modifier.name[0] in "r!"]
        used = (1 if isinstance(term.die, normal_form.Die) else 2) + sum(
            modifier.value is not None for modifier in throwing
        )
        dice = self._source(core.TermDice(*self._shaped(term, throwing, values[:used]), term.at))
        kinds = [modifier.name for modifier in term.modifiers if modifier.name in _PICKS]
        return self._kept(dice, list(zip(kinds, values[used:], strict=False)))

    def _term_total(self, term: ast.DiceTerm) -> Form:
        rule, values = self._rule, self._term_values(term)
        total = core.TermTotal(*self._shaped(term, term.modifiers, values), term.at)
        kinds = [modifier.name for modifier in term.modifiers if modifier.name in _PICKS]
        if not kinds or "!" not in (modifier.name for modifier in term.modifiers):
            return total

        # A growing pool that may keep more dice than it starts with is past the plain counters.
        def die_by_die() -> Form:
            pool, face = self._term_pool(term, values), core.face_at(self.depth)
            return self._scored(
                pool, face, apply(term.modifiers[-1].sign, face, values[-1]) if _is_counted(term) else face
            )

        counts = values[len(values) - len(kinds) - _is_counted(term) :][: len(kinds)]
        is_plain = apply(scalars.Function(partial(_keeps_its_ranks, kinds)), values[0], *counts)
        return Choice([is_plain, total, rule.block(die_by_die)], at=term.at)


def _made(name: str, *pools: Form) -> Form:
    return OfPools(pools, PoolDetail(name, len(pools)))


def _nth(place: Form) -> list[tuple[str, Form]]:
    return [("dh", sum_of([(1, place)], -1)), ("kh", ONE)]


def _only_if(condition: Form, value: Form) -> Form:
    """For a step of a branch. Where the branch is not taken, a source is empty and any other value is not read."""
    if not isinstance(value, core.Source):
        return Choice([condition, value, ZERO], at=value.at)
    nothing = core.EMPTY if isinstance(value, core.Each) else ZERO
    return value.with_parts([Choice([condition, value.parts[0], nothing]), *value.parts[1:]])
