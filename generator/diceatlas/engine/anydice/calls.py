"""Calls: their arguments, their depth, and the memory of what each one gave."""

from collections.abc import Callable, Sequence
from typing import Any

from diceatlas.budget import check
from diceatlas.engine.anydice import cuts
from diceatlas.engine.anydice.algebra import bytes_of
from diceatlas.engine.anydice.builtins import BUILTINS, Builtin
from diceatlas.engine.anydice.expansion import Expansion
from diceatlas.engine.anydice.machine import Code, Function, Machine
from diceatlas.engine.anydice.values import (
    EMPTY,
    LONG_SEQUENCE,
    Dice,
    Value,
    as_dice,
    is_empty,
    total_of,
)
from diceatlas.language.anydice import ast
from diceatlas.language.anydice.errors import RunError, UnknownFunctionError, UnsetError
from diceatlas.language.limits import MAX_CALL_DEPTH
from diceatlas.user_text import excerpt, nearest

# Takes the values of a call's arguments, and gives its result.
Caller = Callable[[list[Any]], Value]
# A slot that no variable has. It takes a built-in's argument, or one whose name an earlier parameter has taken.
_UNREAD = "unread"
_TYPES = {"n": int, "s": tuple, "d": Dice}


def caller_of(machine: Machine, signature: ast.Signature) -> Caller:
    """What calls the function that now has this name."""
    if function := machine.functions.get(signature):
        return _Callee(machine, function).call
    if builtin := BUILTINS.get(signature):
        return _builtin_caller(machine, builtin)
    names = [ast.spell_signature(known) for known in (*machine.functions, *BUILTINS)]
    near = nearest(spelt := ast.spell_signature(signature), names)
    mend = f"Did you mean {near}?" if near else "Define it above its first use; to group a value, use ( )."
    error = UnknownFunctionError(f"There is no function called {excerpt(spelt)}, where each ? is a value. {mend}")
    error.has_no_words = signature == (None,)
    raise error


def _converted(kinds: str, arguments: list[Any]) -> bool:
    """Makes each argument of the kind that its parameter is marked as. Tells whether any needs an expansion."""
    expands = False
    for place, kind in enumerate(kinds):
        if (own := type(value := arguments[place])) is int:
            if kind == "s":
                arguments[place] = (value,)
            elif kind == "d":
                arguments[place] = as_dice(value)
        elif own is Dice:
            expands = expands or kind in "ns"
        elif kind in "nd":
            arguments[place] = total_of(value) if kind == "n" else as_dice(value)
        elif len(value) > LONG_SEQUENCE:
            check()
    return expands


def _has_no_throws(kinds: str, arguments: Sequence[Value]) -> bool:
    return any(is_empty(argument) and kind in "ns" for kind, argument in zip(kinds, arguments, strict=True))


def _too_deep(machine: Machine) -> Dice:
    machine.least_room, machine.cuts = -1, machine.cuts | cuts.too_deep(machine.function_depth)
    return EMPTY


def _builtin_caller(machine: Machine, builtin: Builtin) -> Caller:
    kinds, run, shortcut = builtin
    values, slot, ready = machine.values, machine.slot(_UNREAD), [_TYPES[kind] for kind in kinds]

    def call(arguments: list[Any]) -> Value:
        if machine.room <= machine.least_room:
            machine.least_room = machine.room - 1
        if machine.room <= 0:
            return _too_deep(machine)
        if [*map(type, arguments)] == ready or not _converted(kinds, arguments):
            return run(machine, *arguments)
        if _has_no_throws(kinds, arguments):
            return EMPTY
        return shortcut(machine, *arguments) or expanded(arguments)

    def expanded(arguments: list[Any]) -> Dice:
        """Goes through one argument's throws. It takes a number or a small pool, so no large pool is listed."""
        places = (place for place, kind in enumerate(kinds) if kind in "ns" and isinstance(arguments[place], Dice))
        place = min(places, key=lambda place: (kinds[place] == "s", arguments[place].size))
        expansion = Expansion(machine, kinds[place], [arguments[place]], [slot])
        return expansion.in_order(lambda: call([*arguments[:place], values[slot], *arguments[place + 1 :]]))

    return call


class _Callee:
    """A function of the program's own, ready to be called for as long as no function is defined again."""

    def __init__(self, machine: Machine, function: Function) -> None:
        self.machine, self.function = machine, function
        names = [parameter.name for parameter in function.definition.parameters]
        self.slots = [machine.slot(_UNREAD if name in names[:place] else name) for place, name in enumerate(names)]
        self.read = [machine.slot(name) for name in machine.reads_of(function)]
        self.changed = [machine.slot(name) for name in {*names, *function.assigned}]
        self.reassigned = [machine.slot(name) for name in function.assigned.intersection(names)]
        self.carried = [machine.slot(name) for name in function.assigned & machine.reads_of(function)]

    def call(self, arguments: list[Any]) -> Value:
        """The result. It is looked up by the arguments and the variables that the function reads."""
        machine, values = self.machine, self.machine.values
        if (room := machine.room) <= 0:
            return _too_deep(machine)
        expands = _converted(self.function.kinds, arguments)
        key = (self.function, *arguments, *[values[slot] for slot in self.read])
        found = machine.calls.get(key)
        # A call that was cut short gives the same again only with as much room.
        if not (found and found[1] <= room) and not (found := machine.calls.get((room, key))):
            found = self._first_call(arguments, expands)
            machine.calls.keep(
                key if found[1] <= room else (room, key), found, bytes_of(found[0]) + sum(map(bytes_of, key))
            )
        result, depth, own_cuts = found
        if room - depth < machine.least_room:
            machine.least_room = room - depth
        if own_cuts:
            machine.cuts |= own_cuts
        return result

    def _first_call(self, arguments: list[Any], expands: bool) -> tuple[Value, int, cuts.Cuts]:
        """The result of running the body, how deep that went, and what was cut."""
        machine, values, room = self.machine, self.machine.values, self.machine.room
        check()
        if machine.function_depth - room >= MAX_CALL_DEPTH:
            raise RunError(
                f"This goes more than {MAX_CALL_DEPTH:,} calls deep, which is the limit. "
                'Make sure that the function stops calling itself, or set a lower "maximum function depth".'
            )
        before, outer_room, outer_cuts = [values[slot] for slot in self.changed], machine.least_room, machine.cuts
        machine.room = machine.least_room = room - 1
        machine.cuts = cuts.NO_CUTS
        try:
            for slot, argument in zip(self.slots, arguments, strict=True):
                values[slot] = argument
            result = self._expanded(arguments) if expands else self.function.body()
            return EMPTY if result is None else result, room - machine.least_room, machine.cuts
        finally:
            machine.room, machine.least_room, machine.cuts = room, outer_room, outer_cuts
            for slot, value in zip(self.changed, before, strict=True):
                values[slot] = value

    def _expanded(self, arguments: list[Any]) -> Dice:
        machine, function, values = self.machine, self.function, self.machine.values
        if _has_no_throws(function.kinds, arguments):
            return EMPTY
        slots = [*self.slots, machine.slot(_UNREAD)]
        if not function.carries_values:
            before = [values[slot] for slot in self.carried]
            try:
                return Expansion(machine, function.kinds, arguments, slots).in_groups(
                    function, self._body(self.carried)
                )
            except UnsetError:
                if not self.carried:
                    raise
            # It read a variable before it assigned it, so its throws depend on each other after all.
            function.carries_values, machine.cuts = True, cuts.NO_CUTS
            for slot, value in (*zip(self.carried, before, strict=True), *zip(self.slots, arguments, strict=True)):
                values[slot] = value
        return Expansion(machine, function.kinds, arguments, slots).in_order(self._body([]))

    def _body(self, cleared: Sequence[int]) -> Code:
        """The body for one throw of many. It starts with some slots `cleared`, and puts its parameters back."""
        body, values, reassigned = self.function.body, self.machine.values, self.reassigned
        if not (cleared or reassigned):
            return body

        def run() -> Any:
            for slot in cleared:
                values[slot] = None
            given = [(slot, values[slot]) for slot in reassigned]
            result = body()
            for slot, value in given:
                values[slot] = value
            return result

        return run
