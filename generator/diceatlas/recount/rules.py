"""Any rule, counted the slow way: line by line, with every name's value kept until it is mentioned no more."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from math import lcm
from operator import add
from typing import Any, NamedTuple

from diceatlas.budget import check
from diceatlas.language import ast
from diceatlas.language.ast import Declaration, Node, Rule, SettingValue
from diceatlas.language.usage import read_as_pools
from diceatlas.recount.mentions import Reader
from diceatlas.recount.replay import CERTAIN, Pick, Spread, every_way, one_by_one, sole
from diceatlas.recount.table_top import CannotBeError, NumberedWord, at_least, one_value, times_met
from diceatlas.recount.walker import Names, Walker

# The chance of each set of values of the names in hand.
States = Mapping[frozenset[tuple[Declaration, Any]], Fraction]
Line = Callable[[Names, States], States]

_MOST_REMEMBERED = 2000
_RULED_OUT = ast.Variable("ruled out", 0)


class RuleOdds(NamedTuple):
    """Each chance is short of the truth by at most `unseen`."""

    chances: dict[int, Fraction]
    unseen: Fraction


class RuleRecount:
    """What is endless is followed until less than about 2^-bits is left."""

    def __init__(self, rule: Rule, bits: int) -> None:
        self.rule, self.bits, self.mentions = rule, bits, Reader()
        self.whole_words, self._pools = rule.heading.words, read_as_pools(rule.body)
        self._walker = Walker(self)
        self._whole = self.block(rule.body, dice=False)

    def count(self, chosen: Mapping[str, SettingValue]) -> RuleOdds:
        names: Names = {}
        for setting in self.rule.heading.settings:
            value = chosen[setting.name]
            word = NumberedWord((value,), setting.numbers[value]) if value in setting.numbers else (value,)  # type: ignore[index,arg-type]
            names[setting] = value if isinstance(value, int) else word
        spread, results = dict(self._whole(names)), self.rule.heading.results
        if not (allowed := 1 - spread.pop(_RULED_OUT, 0)):
            raise CannotBeError("no throw meets what is given")
        chances: defaultdict[int, Fraction] = defaultdict(Fraction)
        for value, chance in spread.items():
            chances[results.index(one_value(value)[0]) if results else int(one_value(value))] += chance / allowed
        return RuleOdds(dict(sorted(chances.items())), 1 - sum(chances.values(), Fraction()))

    def keeps_dice(self, name: Declaration) -> bool:
        return name in self._pools or isinstance(name, ast.Setting)

    def remembered(self, mentioned: Iterable[Declaration], count: Callable[[Names], Any]) -> Callable[[Names], Any]:
        order, known = list(mentioned), dict[tuple[Any, ...], Any]()

        def recall(names: Names) -> Any:
            # A pool of one die must not pass for the word of the same shape.
            key = tuple([(type(value := names[name]), value) for name in order])
            if key not in known:
                if len(known) > _MOST_REMEMBERED:
                    known.clear()
                known[key] = count(names)
            return known[key]

        return recall

    def block(self, block: ast.Block, *, dice: bool) -> Callable[[Names], Spread]:
        outside = self.mentions(block).names
        states: Callable[[Names], States] = lambda names: {frozenset(): CERTAIN}  # noqa: E731
        for index, statement in enumerate(block.statements):
            later = (*block.statements[index + 1 :], block.value)
            line = self._line(statement, later, self.mentions(*later).names)
            so_far = self.mentions(*block.statements[: index + 1]).names & outside
            if isinstance(statement, ast.Let) and (counts := self._counts_of(statement, later)):
                so_far |= self.mentions(*counts).names & outside
            states = self.remembered(so_far, _then(states, line))
        value = self._outcomes(block.value, self._walker.value(block.value, dice=dice))

        def spread(names: Names) -> Spread:
            chances: defaultdict[Any, list[Fraction]] = defaultdict(list)
            for state, chance in states(names).items():
                seen = {**names, **dict(state)}
                for outcome, share in [(_RULED_OUT, None)] if _RULED_OUT in seen else value(seen):
                    chances[outcome].append(chance * share if share else chance)
                check()
            return {outcome: _added(parts) for outcome, parts in chances.items()}

        return spread

    def _outcomes(self, node: Node, run: Callable[[Names, Pick], Any]) -> Callable[[Names], Iterable[tuple[Any, Any]]]:
        """Each value with its chance; None for a certain one."""
        if self.mentions(node).throws:
            return lambda names: every_way(lambda pick: run(names, pick)).items()
        return lambda names: [(run(names, sole), None)]

    def _line(self, statement: Node, later: Sequence[Node], wanted: frozenset[Declaration]) -> Line:
        match statement:
            case ast.Let(variable, value) if counts := self._counts_of(statement, later):
                return self._assigning(variable, value, self._tallying(statement, counts), wanted)
            case ast.Let(variable, value) | ast.Set(variable, value):
                return self._assigning(variable, value, self._walker.held(variable, value), wanted)
            case ast.Given(condition):
                holds = self._outcomes(condition, self._walker.number(condition))
                return _stepping(
                    lambda names: [({} if yes else {_RULED_OUT: 1}, share) for yes, share in holds(names)], wanted
                )
            case ast.Repeat():
                return self._repeating(statement, wanted)
        return lambda names, states: states

    def _assigning(
        self, name: Declaration, node: Node, run: Callable[[Names, Pick], Any], wanted: frozenset[Declaration]
    ) -> Line:
        values = self._outcomes(node, run)
        return _stepping(lambda names: [({name: value}, share) for value, share in values(names)], wanted)

    def _counts_of(self, let: ast.Let, later: Sequence[Node]) -> list[ast.BuiltinCall]:
        """If a pool is only ever counted, by tests that are fixed from the start, those counts."""
        bodies = [node.definition.body if isinstance(node, ast.Define) else node for node in later]
        nodes = [node for body in bodies for node in ast.walk(body)]
        if any(isinstance(node, ast.Set) and node.variable is let.variable for node in nodes):
            return []
        uses = [node for node in nodes if isinstance(node, ast.Name) and node.of is let.variable]
        counts = [
            node
            for node in nodes
            if isinstance(node, ast.BuiltinCall) and node.name == "count" and node.arguments[0] in uses
        ]
        tests = [self.mentions(count.arguments[1]) for count in counts]
        are_fixed = all(
            not test.throws
            and all(isinstance(name, ast.Setting) and name.at < let.at for name in test.names - {count.face})
            for count, test in zip(counts, tests, strict=True)
        )
        has_inner_definition = any(isinstance(node, ast.Define) for node in nodes)
        is_all = len(counts) == len(uses) and not has_inner_definition
        return counts if is_all and are_fixed and self.mentions(let).throws else []

    def _tallying(self, let: ast.Let, counts: Sequence[ast.BuiltinCall]) -> Callable[[Names, Pick], Any]:
        """The name then holds those counts, and throws with equal counts are one."""
        unthrown = self._walker.unthrown(let.value)
        tests = [(count.face, self._walker.number(count.arguments[1])) for count in counts]
        self._walker.tallied.update({count: (let.variable, place) for place, count in enumerate(counts)})

        def tally(names: Names, faces: tuple[Any, ...]) -> tuple[int, ...]:
            met = [[times_met(face, test({**names, name: face}, sole)) for face in faces] for name, test in tests]  # type: ignore[dict-item]
            return tuple(map(sum, met))

        def tallies(names: Names, dice: Sequence[Spread]) -> Spread:
            each = [every_way(lambda choose, die=die: tally(names, choose(die))) for die in dice]  # type: ignore[misc]
            return one_by_one(each, (0,) * len(counts), lambda left, right: tuple(map(add, left, right)))

        return lambda names, pick: pick(partial(tallies, names, unthrown(names, pick)))

    def _repeating(self, repeat: ast.Repeat, wanted: frozenset[Declaration]) -> Line:
        passes, rounds = ast.Variable("passes", repeat.at), repeat.rounds
        inside = wanted | self.mentions(repeat).names | {passes, rounds}
        body = [
            self._line(statement, (), inside | self.mentions(*repeat.body[index + 1 :]).names)
            for index, statement in enumerate(repeat.body)
        ]
        limit = self._outcomes(repeat.limit, self._walker.number(repeat.limit))
        is_over = ast.Variable("is over", repeat.at)

        def starting(names: Names) -> list[tuple[Names, Any]]:
            counts = [(0, None)] if repeat.is_until else limit(names)
            return [({passes: at_least(0, count), rounds: 0}, share) for count, share in counts]

        def testing(names: Names) -> list[tuple[Names, Any]]:
            tests = limit(names) if repeat.is_until else [(names[rounds] >= names[passes], None)]
            return [({is_over: True} if over else {}, share) for over, share in tests]

        start, test = _stepping(starting, inside), _stepping(testing, inside | {is_over})
        finish = _stepping(lambda names: [({}, None)], wanted)
        body.append(_stepping(lambda names: [({rounds: names[rounds] + 1}, None)], inside))

        def line(names: Names, states: States) -> States:
            ended: defaultdict[Any, Fraction] = defaultdict(Fraction)
            going, whole = start(names, states), sum(states.values())
            while going and (not repeat.is_until or sum(going.values()) * 2**self.bits > whole):
                tested = test(names, going)
                over = {state: chance for state, chance in tested.items() if state & {(is_over, True), (_RULED_OUT, 1)}}
                for state, chance in finish(names, over).items():
                    ended[state] += chance
                going = {state: chance for state, chance in tested.items() if state not in over}
                for step in body:
                    going = step(names, going)
            return ended

        return line


def _then(before: Callable[[Names], States], line: Line) -> Callable[[Names], States]:
    return lambda names: line(names, before(names))


def _stepping(changes: Callable[[Names], Iterable[tuple[Names, Any]]], wanted: frozenset[Declaration]) -> Line:
    def line(names: Names, states: States) -> States:
        following: defaultdict[Any, list[Fraction]] = defaultdict(list)
        for state, chance in states.items():
            own = dict(state)
            for change, share in [({}, None)] if _RULED_OUT in own else changes({**names, **own}):
                held = [pair for pair in {**own, **change}.items() if pair[0] in wanted or pair[0] is _RULED_OUT]
                following[frozenset(held)].append(chance * share if share else chance)
            check()
        return {state: _added(parts) for state, parts in following.items()}

    return line


def _added(chances: Sequence[Fraction]) -> Fraction:
    """Over one denominator, which is many times quicker than reducing at each step."""
    if len(chances) == 1:
        return chances[0]
    common = lcm(*{chance.denominator for chance in chances})
    return Fraction(sum([chance.numerator * (common // chance.denominator) for chance in chances]), common)
