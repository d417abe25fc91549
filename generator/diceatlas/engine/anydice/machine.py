"""The state of one run of a program: its variables, its functions and how deep its calls are."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from diceatlas.engine.anydice import variables
from diceatlas.engine.anydice.algebra import Cache
from diceatlas.engine.anydice.builtins import Context
from diceatlas.engine.anydice.variables import Uses
from diceatlas.language.anydice import ast

# A compiled expression gives its Value. A compiled statement gives a function's result, or else None.
Code: TypeAlias = Callable[[], Any]


@dataclass(eq=False)
class Function:
    """A function of the program's own, compiled.

    A variable that it assigns keeps its value from one throw of a call to the next. It `carries_values` once it has
    been seen to read such a value, and from then on its throws are gone through one by one, in AnyDice's order.
    """

    definition: ast.Function
    body: Code
    uses: Uses
    assigned: set[str]
    kinds: str = field(init=False)
    carries_values: bool = False

    def __post_init__(self) -> None:
        self.kinds = "".join(parameter.kind for parameter in self.definition.parameters)


class Machine(Context):
    """One run. Each variable has a slot in `values`, where None is no value; a call puts back those that it changes.

    `room` is how many more calls may be made inside each other. `least_room` is how far that has fallen in the call
    that is running, and is below 0 if a call was refused.
    """

    def __init__(self) -> None:
        super().__init__()
        self.values: list[Any] = []
        self._slots: dict[str | int, int] = {}
        self.functions: dict[ast.Signature, Function] = {}
        self.function_depth = self.room = self.least_room = 10
        self.calls = Cache()
        self._reads: dict[Function, set[str]] = {}

    def slot(self, name: str | int) -> int:
        """The slot of a variable. A number has one too, so that either is read in the same way."""
        if name not in self._slots:
            self._slots[name] = len(self.values)
            self.values.append(name if isinstance(name, int) else None)
        return self._slots[name]

    def define(self, function: Function) -> None:
        self.functions[function.definition.signature] = function
        self._reads.clear()
        self.calls.clear()

    def all_reads(self, uses: Uses) -> set[str]:
        return variables.all_reads(uses, lambda name: self.functions[name].uses if name in self.functions else None)

    def reads_of(self, function: Function) -> set[str]:
        """The variables of its caller that a function may read."""
        if function not in self._reads:
            self._reads[function] = self.all_reads(function.uses)
        return self._reads[function]
