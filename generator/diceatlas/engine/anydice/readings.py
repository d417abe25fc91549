"""Finds what a function's body reads of the dice that it is given, so that throws which it reads alike are run once.

This is abstract interpretation. It follows the body with each throw left open, and takes both ways at any test that
depends on one. Every other value is known, or else UNKNOWN: settled by the readings found so far, and so the same for
all throws that agree on those.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from diceatlas.budget import check
from diceatlas.engine.anydice import builtins
from diceatlas.engine.anydice.machine import Function, Machine
from diceatlas.engine.anydice.operators import COMPARISONS
from diceatlas.engine.anydice.throws import Pool, Reading, faces_of
from diceatlas.engine.anydice.values import Dice, total_of
from diceatlas.language.anydice import ast
from diceatlas.language.anydice.errors import RunError

# Some of a call's pools, by the places of their parameters.
Places = tuple[int, ...]
# What is read of each group of pools, with their dice sorted together. None is every die.
Readings = dict[Places, list[Reading] | None]

UNKNOWN = object()
_DEEPEST_CALL = 6
_LONGEST_SEQUENCE = 1000


class _Throw(NamedTuple):
    """A sequence of the dice of some pools, and of so many `others` (None if that is not known)."""

    places: Places
    others: int | None = 0
    is_sorted: bool = True


class _Face(NamedTuple):
    """A number that depends on one die alone: the one at a `position` of some pools, or any one of their dice.

    It has a value for each face. Only two that have the same `source` are of the same die.
    """

    places: Places
    position: int | None
    source: object
    values: tuple[int, ...]


class _TooHardError(Exception):
    """The body cannot be followed, or not in less time than it would take to run."""


def readings_of(
    machine: Machine, function: Function, arguments: Sequence[Any], pools: Mapping[int, Pool], steps: float
) -> Readings:
    """What a call reads of its `pools`, which stand in for the arguments at their places. It takes at most `steps`."""
    follower, variables = _Follower(machine, pools, steps), dict[str, Any]()
    parameters = list(enumerate(function.definition.parameters))
    for place, (name, kind) in reversed(parameters):
        if place in pools:
            variables[name] = _Throw((place,)) if kind == "s" else follower.face((place,), 0)
        else:
            variables[name] = UNKNOWN if isinstance(arguments[place], Dice) else arguments[place]
    try:
        for result in follower.call(function, variables):
            follower.settled(follower.as_number(result))
    except (_TooHardError, RunError):
        return {(place,): None for place in pools}
    return follower.grouped()


def _others_in(part: Any) -> int | None:
    """How many numbers a part adds to a sequence, besides the dice of pools. None if that is not known."""
    if isinstance(part, _Throw):
        return part.others
    if part is UNKNOWN:
        return None
    return len(part) if type(part) is tuple else 1


class _Follower:
    """One walk through a body, which gathers its readings."""

    def __init__(self, machine: Machine, pools: Mapping[int, Pool], steps: float) -> None:
        self.machine, self.pools, self.steps = machine, pools, steps
        self.found: defaultdict[Places, dict[Reading | None, None]] = defaultdict(dict)
        self.variables: dict[str, Any] = {}
        self.running: list[Function] = []
        self.results: list[Any] = []
        self._faces: dict[Places, tuple[int, ...]] = {}

    def faces(self, places: Places) -> tuple[int, ...]:
        if places not in self._faces:
            self._faces[places] = tuple(faces_of(self.pools[place] for place in places))
        return self._faces[places]

    def size(self, places: Places) -> int:
        return sum(self.pools[place].size for place in places)

    def face(self, places: Places, position: int | None) -> _Face:
        return _Face(places, position, object() if position is None else (places, position), self.faces(places))

    def spend(self, steps: float) -> None:
        self.steps -= steps
        check()
        if self.steps < 0:
            raise _TooHardError

    # Readings

    def read(self, places: Places, scores: Iterable[int], positions: Iterable[int] | None = None) -> object:
        """Notes a reading: the sum of the scores of the dice at some positions, from 0, or of all dice."""
        size = self.size(places)
        counts = None if positions is None else Counter(positions)
        # The one position of a single die is all its dice.
        if counts is None or (size == 1 and counts == {0: 1}):
            reading = Reading(tuple(scores), None)
        else:
            reading = Reading(tuple(scores), tuple([counts[place] for place in range(size)]))
        self.spend((size + len(reading.scores)) / 10)
        if len(set(reading.scores)) > 1:
            self.found[places][reading] = None
        return UNKNOWN

    def read_each(self, places: Places, scores: Sequence[object]) -> None:
        """Notes that each die is read in turn. Then it counts how many lie in each run of faces that score alike."""
        runs = [run for run, (_, alike) in enumerate(groupby(scores)) for _ in alike]
        if runs[-1] + 1 == len(runs):
            self.found[places][None] = None
        else:
            for last in range(runs[-1]):
                self.read(places, [+(run <= last) for run in runs])

    def settled(self, value: Any) -> Any:
        """A value that is used in a way that cannot be followed further. All that it depends on is read."""
        if isinstance(value, _Face):
            if value.position is None:
                self.read_each(value.places, value.values)
            else:
                numbers = {number: place for place, number in enumerate(dict.fromkeys(value.values))}
                self.read(value.places, map(numbers.__getitem__, value.values), [value.position])
        elif isinstance(value, _Throw):
            for places in [value.places] if value.is_sorted else [(place,) for place in value.places]:
                self.found[places][None] = None
        else:
            return value
        return UNKNOWN

    def as_number(self, value: Any) -> Any:
        if isinstance(value, _Throw):
            return self.read(value.places, self.faces(value.places))
        return total_of(value) if type(value) is tuple else value

    def grouped(self) -> Readings:
        """The readings. Pools are taken together only where they are always read together, and otherwise apart."""
        uses = Counter(place for places in self.found for place in places)
        for places in [one for one in self.found if len(one) > 1 and any(uses[place] > 1 for place in one)]:
            for reading in self.found.pop(places):
                for place in places:
                    self._read_alone(place, places, reading)
        unread: Readings = {(place,): [] for place in self.pools if not uses[place]}
        read = {places: None if None in own else list(filter(None, own)) for places, own in self.found.items()}
        return {**unread, **read}

    def _read_alone(self, place: int, places: Places, reading: Reading | None) -> None:
        """Notes what one pool must give for a reading of several together."""
        self.steps, own = float("inf"), (place,)
        self.found.setdefault(own, {})
        if reading is None:
            self.found[own][None] = None
        elif reading.weights is None:
            self.read(own, map(dict(zip(self.faces(places), reading.scores, strict=True)).__getitem__, self.faces(own)))
        else:
            self._read_as_far_as(own, max(position for position, weight in enumerate(reading.weights) if weight) + 1)

    def _read_as_far_as(self, places: Places, stop: int) -> None:
        """The first few of a sorted sequence are among the first few of each pool in it."""
        for position in range(min(stop, self.size(places))):
            self.read(places, self.faces(places), [position])

    # Statements

    def call(self, function: Function, arguments: Mapping[str, Any]) -> list[Any]:
        """Follows a function's body, and gives each result that it may have."""
        if function in self.running or len(self.running) > _DEEPEST_CALL:
            return [self._unknown(*map(self.variables.get, self.machine.reads_of(function)), *arguments.values())]
        outer, outer_results = self.variables, self.results
        self.variables, self.results = dict(outer), (results := [])
        # A call may run its body many times, and each run sees what the one before it assigned.
        self.forget(function.assigned & self.machine.reads_of(function))
        self.variables.update(arguments)
        self.running.append(function)
        if not self.block(function.definition.body):
            results.append(UNKNOWN)
        self.running.pop()
        self.variables, self.results = outer, outer_results
        return results

    def forget(self, names: Iterable[str]) -> None:
        for name in names:
            self.settled(self.variables.get(name))
            self.variables[name] = UNKNOWN

    def block(self, statements: ast.Block) -> bool:
        """Follows some statements, and tells whether they surely end in a result."""
        for statement in statements:
            match statement:
                case ast.Assignment():
                    self.variables[statement.name] = self.value(statement.value)
                case ast.Result():
                    value = self.value(statement.value)
                    self.results.append(value)
                    return True
                case ast.If() if self.conditional(statement):
                    return True
                case ast.Loop() if self.loop(statement):
                    return True
        return False

    def conditional(self, statement: ast.If) -> bool:
        possible = []
        for condition, block in statement.branches:
            if (value := self.settled(self.value(condition))) != 0:
                possible.append(block)
                if isinstance(value, int):
                    break
        else:
            possible.append(statement.otherwise)
        before, ends = self.variables, []
        for block in possible:
            self.variables = dict(before)
            if not self.block(block):
                ends.append(self.variables)
        self.variables = ends[0] if ends else before
        for other in ends[1:]:
            differing = [name for name in {*other, *self.variables} if other.get(name) != self.variables.get(name)]
            for name in differing:
                self.settled(other.get(name))
            self.forget(differing)
        return not ends

    def loop(self, statement: ast.Loop) -> bool:
        over = self.value(statement.over)
        if type(over) is tuple:
            for number in over:
                self.variables[statement.name] = number
                self.spend(1)
                if self.block(statement.body):
                    return True
            return False
        is_dice_alone = isinstance(over, _Throw) and over.is_sorted and over.others == 0
        # With all that it changes unknown, one pass stands for every pass. A throw has a die, so it has a pass.
        changed = ast.assigned_in([statement]) - ({statement.name} if is_dice_alone else set())
        self.forget(changed)
        self.variables[statement.name] = self.face(over.places, None) if is_dice_alone else self._unknown(over)
        self.block(statement.body)
        self.forget(changed)
        return False

    def _unknown(self, *values: Any) -> object:
        for value in values:
            self.settled(value)
        return UNKNOWN

    # Expressions

    def value(self, node: ast.Node) -> Any:
        self.spend(1)
        match node:
            case ast.Number():
                return node.value
            case ast.Variable():
                if (value := self.variables.get(node.name)) is None:
                    value = self.machine.values[self.machine.slot(node.name)]
                return UNKNOWN if value is None or isinstance(value, Dice) else value
            case ast.Prefix():
                return self.prefix(node.sign, self.value(node.operand))
            case ast.Binary():
                return self.binary(node.sign, self.value(node.left), self.value(node.right))
            case ast.Braces():
                return self.braces(node)
        assert isinstance(node, ast.Call)
        return self.called(node.signature, [self.value(argument) for argument in node.arguments])

    def face_by_face(self, function: Callable[..., Any], *operands: Any) -> Any:
        """A function of numbers and sequences. If it depends on one die alone, it is worked out for each face."""
        faces = [operand for operand in operands if isinstance(operand, _Face)]
        is_open = any(operand is UNKNOWN or isinstance(operand, _Throw) for operand in operands)
        if is_open or any(face.source != faces[0].source for face in faces):
            return self._unknown(*operands)
        if not faces:
            return function(*operands)
        self.spend((length := len(faces[0].values)) / 2)
        columns = [operand.values if isinstance(operand, _Face) else [operand] * length for operand in operands]
        values = tuple(map(function, *columns))
        return values[0] if len(set(values)) == 1 else faces[0]._replace(values=values)

    def prefix(self, sign: str, operand: Any) -> Any:
        if sign == "+":
            return operand
        if sign == "#" and isinstance(operand, _Throw):
            return UNKNOWN if operand.others is None else self.size(operand.places) + operand.others
        return self.face_by_face(
            lambda value: self.machine.prefix(sign, value), operand if sign == "#" else self.as_number(operand)
        )

    def binary(self, sign: str, left: Any, right: Any) -> Any:
        if sign == "d":
            self.settled(self.as_number(left))
            return self._unknown(right)
        if sign == "@":
            if isinstance(right, _Throw) and right.is_sorted and type(left) in (int, tuple):
                return self.at([left] if isinstance(left, int) else left, right)
        elif sign not in COMPARISONS:
            left, right = self.as_number(left), self.as_number(right)
        elif isinstance(left, _Throw) and isinstance(right, int):
            return self.read(left.places, [+COMPARISONS[sign](face, right) for face in self.faces(left.places)])
        elif isinstance(right, _Throw) and isinstance(left, int):
            return self.read(right.places, [+COMPARISONS[sign](left, face) for face in self.faces(right.places)])
        return self.face_by_face(lambda x, y: self.machine.binary(sign, x, y), left, right)

    def at(self, wanted: Sequence[int], throw: _Throw) -> Any:
        if throw.others != 0:
            self._read_as_far_as(throw.places, max(wanted, default=0))
            return UNKNOWN
        positions = [place - 1 for place in wanted if 0 < place <= self.size(throw.places)]
        if len(positions) > 1:
            return self.read(throw.places, self.faces(throw.places), positions)
        return self.face(throw.places, positions[0]) if positions else 0

    def braces(self, node: ast.Braces) -> Any:
        parts = []
        for first, last, repeats in node.elements:
            part = self.value(first)
            if last:
                ends = [self.settled(self.as_number(end)) for end in (part, self.value(last))]
                part = UNKNOWN if UNKNOWN in ends else self._short(range(ends[0], ends[1] + 1), 1)
            if repeats:
                times, part = self.settled(self.as_number(self.value(repeats))), self.settled(part)
                part = UNKNOWN if UNKNOWN in (times, part) else self._short(self.machine.elements(part), times)
            parts.append(part)
        return self.joined(parts)

    def _short(self, numbers: Sequence[int], times: int) -> tuple[int, ...]:
        if numbers[_LONGEST_SEQUENCE:] or not 0 <= len(numbers) * times <= _LONGEST_SEQUENCE:
            raise _TooHardError
        return tuple(numbers) * times if numbers else ()

    def joined(self, parts: Sequence[Any]) -> Any:
        """The sequence of these parts, one after another."""
        throws = [part for part in parts if isinstance(part, _Throw)]
        places = sorted(place for throw in throws for place in throw.places)
        if len(set(places)) < len(places):
            return self._unknown(*parts)
        if throws and len(parts) == 1:
            return throws[0]
        lengths = list(map(_others_in, parts))
        rest = [self.settled(part) for part in parts if not isinstance(part, _Throw)]
        if throws:
            return _Throw(tuple(places), None if None in lengths else sum(filter(None, lengths)), is_sorted=False)
        return UNKNOWN if UNKNOWN in rest else self._short([x for part in rest for x in self.machine.elements(part)], 1)

    def called(self, signature: ast.Signature, arguments: Sequence[Any]) -> Any:
        function = self.machine.functions.get(signature) or builtins.BUILTINS.get(signature)
        # The outermost call has had its room taken already.
        if function is None or len(self.running) > self.machine.room:
            raise _TooHardError
        given = [self._as_kind(value, kind) for value, kind in zip(arguments, function.kinds, strict=True)]
        if isinstance(function, Function):
            names = (parameter.name for parameter in function.definition.parameters)
            results = self.call(function, dict(reversed(list(zip(names, given, strict=True)))))
            # What is unknown may be dice, and then the result is a die of all the throws' results.
            return results[0] if len(results) == 1 and UNKNOWN not in given else self._unknown(*results)
        if "d" in function.kinds:
            return self._unknown(*given)
        throw = next((value for value in given if isinstance(value, _Throw)), None)
        if throw and signature == builtins.SORT:
            return throw._replace(is_sorted=True)
        if throw and signature in (builtins.COUNT, builtins.CONTAINS):
            wanted = given[1] if given[0] is throw else given[0]
            if type(wanted) in (int, tuple):
                return self.read(throw.places, map(self.machine.elements(wanted).count, self.faces(throw.places)))
        return self.face_by_face(lambda *values: function.run(self.machine, *values), *given)

    def _as_kind(self, value: Any, kind: str) -> Any:
        if kind == "s":
            return (value,) if isinstance(value, int) else self.settled(value) if isinstance(value, _Face) else value
        if kind == "d":
            return self._unknown(self.as_number(value))
        return self.as_number(value) if kind == "n" else value
