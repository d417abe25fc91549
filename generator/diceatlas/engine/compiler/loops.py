"""Makes a Loop of a lowered repeat, with as few states and as few ways from each as it can have.

- A counter that no pass reads is left out of the state, since it follows from the number of passes.
- A variable that only the condition reads is forgotten once it has been tested.
- A pass is split into parts that throw their own dice, as a fight has a blow for each side. States are merged after
  each part, so the parts' outcomes add where they would have multiplied.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from diceatlas.budget import check
from diceatlas.engine import primitives
from diceatlas.engine.compiler import ir
from diceatlas.engine.compiler.ir import Expr, Let, PassPart, Stmt, Var
from diceatlas.engine.compiler.optimise import optimise


class Repeat(NamedTuple):
    """A repeat as it is lowered. A pass runs the `statements`, and then each state variable has its `following` value.

    The last state variable is `rounds`.
    """

    initial: Mapping[Var, Expr]
    statements: list[Stmt]
    following: Mapping[Var, Expr]
    is_until: bool
    limit: Expr


def make_loop(repeat: Repeat, position: int) -> tuple[ir.Loop, list[Expr]]:
    """The Loop, and what each state variable comes to after it."""
    counters = _counters(repeat)
    repeat = _with_counters_inlined(repeat, counters)
    others = (value for name, value in repeat.following.items() if name not in counters)
    read = ir.free_variables_of([repeat.limit, *repeat.statements, *others])
    unread = {
        name: step for name, step in counters.items() if name not in read and isinstance(repeat.initial[name], ir.Const)
    }
    rounds = Var("rounds")
    ends = [
        ir.linear([(1, first), (unread[name], rounds)]) if name in unread else Var(name.name)
        for name, first in repeat.initial.items()
    ]
    # If `rounds` is in the state, its last value is still taken from the passes made.
    ends[-1] = rounds
    results = [end for name, end in zip(repeat.initial, ends[:-1], strict=False) if name not in unread]
    repeat = repeat._replace(
        initial={name: value for name, value in repeat.initial.items() if name not in unread},
        following={name: value for name, value in repeat.following.items() if name not in unread},
    )
    if not (counters := {name: step for name, step in counters.items() if name not in unread}):
        repeat = _tested_early(repeat)
    parts, next_state = _split_pass(repeat, has_counters=bool(counters), position=position)
    loop = ir.Loop(
        state=tuple(repeat.initial),
        initial=tuple(repeat.initial.values()),
        parts=parts,
        next_state=next_state,
        counters=counters,
        is_until=repeat.is_until,
        limit=repeat.limit,
        results=tuple(end for end in results if isinstance(end, Var)),
        rounds=rounds,
        position=position,
    )
    return loop, ends


def _counters(repeat: Repeat) -> dict[Var, int]:
    """The state variables to which a pass adds a constant, each with that constant."""
    lets = {let.variable: let.value for let in repeat.statements if isinstance(let, Let)}
    values = {name: lets.get(new, new) if isinstance(new, Var) else new for name, new in repeat.following.items()}
    return {
        name: value.offset
        for name, value in values.items()
        if isinstance(value, ir.Linear) and value.terms == ((1, name),) and isinstance(value.offset, int)
    }


def _with_counters_inlined(repeat: Repeat, counters: Mapping[Var, int]) -> Repeat:
    """The same repeat, in which a counter's next value has no statement unless something else reads it."""
    others = (value for name, value in repeat.following.items() if name not in counters)
    unread = {repeat.following[name] for name in counters} - ir.free_variables_of([*repeat.statements, *others])
    return repeat._replace(
        statements=[one for one in repeat.statements if not (isinstance(one, Let) and one.variable in unread)],
        following={**repeat.following, **{name: ir.linear([(1, name)], step) for name, step in counters.items()}},
    )


def _tested_early(repeat: Repeat) -> Repeat:
    """The same repeat, testing its condition at the end of each pass, if a variable can then be forgotten.

    In `repeat until r = 100; set r = 1d100; end`, the 99 values that go on become one state.
    """
    read = ir.free_variables_of([*repeat.statements, *repeat.following.values()])
    forgotten = {name: Var() for name in repeat.initial if name not in read}
    if not (forgotten and repeat.is_until) or repeat.limit.is_random:
        return repeat
    has_ended = Var()

    def tested(values: Mapping[Var, Expr], test: Expr) -> dict[Var, Expr]:
        return {
            forgotten.get(name, name): ir.if_else(test, then=value, otherwise=ir.ABSENT) if name in forgotten else value
            for name, value in values.items()
        } | {has_ended: test}

    test = Let(variable=Var(), value=ir.substitute(repeat.limit, repeat.following), position=repeat.limit.position)
    return repeat._replace(
        initial=tested(repeat.initial, ir.substitute(repeat.limit, repeat.initial)),
        statements=[*repeat.statements, test],
        following=tested(repeat.following, test.variable),
        limit=has_ended,
    )


def _split_pass(repeat: Repeat, *, has_counters: bool, position: int) -> tuple[tuple[PassPart, ...], Expr]:
    """The parts of a pass, and the row of the next state. With one throw and no counter, there is only that row."""
    values = list(repeat.following.values())
    runs = _runs(_in_order_of_need(repeat.statements, values), repeat)
    if not runs or not (runs[1:] or has_counters):
        return (), optimise(repeat.statements, _row(values, position))
    parts = []
    for place, run in enumerate(runs[:-1]):
        later = ir.free_variables_of([*(one for rest in runs[place + 1 :] for one in rest), *values])
        wanted = [variable for one in run for variable in one.defines if variable in later]
        parts.append(PassPart(tuple(wanted), optimise(run, _row(wanted, position))))
    # The last part also works out each value that needs it, which may be a pool of its dice.
    local = ir.defined_by(runs[-1])
    names = {place: Var() for place, value in enumerate(values) if value.free_variables & local}
    parts.append(
        PassPart(tuple(names.values()), optimise(runs[-1], _row([values[place] for place in names], position)))
    )
    return tuple(parts), _row([names.get(place, value) for place, value in enumerate(values)], position)


def _row(values: Sequence[Expr], position: int) -> Expr:
    return ir.Call(primitive=primitives.ROW, arguments=tuple(values), position=position)


def _in_order_of_need(statements: Sequence[Stmt], values: Sequence[Expr]) -> list[Stmt]:
    """The statements, each put off until one that gives a next value needs it."""
    wanted = ir.free_variables_of(values)
    ordered: list[Stmt] = []
    waiting: list[Stmt] = []
    for statement in statements:
        waiting.append(statement)
        if wanted.intersection(statement.defines):
            needed, due = set(statement.defines), []
            for earlier in reversed(waiting):
                if needed.intersection(earlier.defines):
                    needed |= earlier.free_variables
                    due.append(earlier)
            ordered += reversed(due)
            waiting = [one for one in waiting if not needed.intersection(one.defines)]
        check()
    return ordered + waiting


def _runs(statements: Sequence[Stmt], repeat: Repeat) -> list[list[Stmt]]:
    """The statements in runs, each with a throw. One ends where no more need be remembered than a state holds."""
    values = list(repeat.following.values())
    state_like = set(repeat.following).union(value for value in values if isinstance(value, Var))
    own = ir.defined_by(statements).union(repeat.following)
    sources = set(ir.sources_in(statements))
    runs: list[list[Stmt]] = [[]]
    for place, statement in enumerate(statements):
        runs[-1].append(statement)
        rest = statements[place + 1 :]
        live = (ir.free_variables_of([*rest, *values]) & own) - ir.defined_by(rest)
        has_throws = all(any(one.is_random for one in some) for some in (runs[-1], rest))
        if has_throws and live <= state_like - sources and len(live) <= len(values):
            runs.append([])
        check()
    return runs if any(one.is_random for one in runs[-1]) else []
