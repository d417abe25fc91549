"""Counts a block forwards: a table of states goes through its steps, and states that become equal are merged."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from diceatlas.budget import BudgetSpentError, check, expect
from diceatlas.engine.metering import SpentAtError
from diceatlas.engine.rules import core
from diceatlas.engine.rules.beyond import UndecidedError
from diceatlas.engine.rules.core import Step, Variable
from diceatlas.engine.rules.loops import LoopCounter
from diceatlas.engine.rules.values import Layout, Row, Value, in_order, or_failure, value_of
from diceatlas.maths.ways import BYTES_TO_REGROW, Ways, mixture

if TYPE_CHECKING:
    from diceatlas.engine.rules.throws import Throw, Throws

# The value of the throws that a given rules out.
RULED_OUT = object()
_ROWS_BETWEEN_CHECKS = 256


class Table(NamedTuple):
    rows: dict[Any, int]
    total: int
    ruled_out: Fraction | int = 0


Stage = Callable[[Table, Row], Table]
_START = Table({(): 1}, 1)


def block(throws: "Throws", form: core.Block, outer: Layout) -> "Throw":
    groups = _grouped([step for step in form.parts if isinstance(step, Step)], form.reads)
    run: Callable[[Row], Table] | None = None
    held: list[Variable] = []
    read: set[Variable] = set()
    for index, steps in enumerate(groups):
        later = {variable for group in groups[index + 1 :] for step in group for variable in step.reads}
        kept = [variable for variable in (*held, *(name for step in steps for name in step.gives)) if variable in later]
        own = in_order({variable for step in steps for variable in step.reads} & form.reads)
        is_last = index == len(groups) - 1
        stage = _stage(throws, steps, held, own, steps[-1].gives[0] if is_last else kept)
        earlier, read = in_order(read), read.union(own)
        here = Layout(in_order(read))
        if run and len(earlier) < len(read):
            # What comes before the first use of a variable is shared by all its values.
            run = throws.memory.remembering(run)
        run, held = partial(_run, run, here.picker(earlier), stage, here.picker(own), steps[0]), kept
    assert run
    whole = run
    return lambda row: _as_ways(whole(row))


def _run(
    before: Callable[[Row], Table] | None, earlier: Value, stage: Stage, own: Value, step: Step, row: Row
) -> Table:
    table = before(earlier(row)) if before else _START
    try:
        return stage(table, own(row))
    except BudgetSpentError as spent:
        # A repeat is to blame, whichever of its lines happened to be running.
        is_repeat = isinstance(step, core.Loop)
        if isinstance(spent, SpentAtError) and (spent.is_repeat or not is_repeat):
            raise
        raise SpentAtError(str(spent), step.at, is_repeat=is_repeat) from None


def _as_ways(table: Table) -> Ways:
    ways = Ways(table.rows, table.total)
    if table.ruled_out:
        ways = mixture([(Fraction(1), ways), (Fraction(table.ruled_out), Ways({RULED_OUT: 1}, 1))])
    return ways.reduced()


def _grouped(steps: Sequence[Step], outside: frozenset[Variable]) -> list[list[Step]]:
    """A step that throws nothing joins the one before, unless it is the first to read something from outside."""
    groups: list[list[Step]] = []
    read: set[Variable] = set()
    has_thrown = False
    for step in steps:
        is_alone = step.throws or isinstance(step, core.Given) or not groups
        is_alone = is_alone or isinstance(groups[-1][0], core.Given | core.Loop)
        if is_alone or (has_thrown and not step.reads & outside <= read):
            groups.append([])
        groups[-1].append(step)
        read |= step.reads
        has_thrown |= step.throws
    return groups


def _stage(
    throws: "Throws", steps: Sequence[Step], held: list[Variable], own: list[Variable], kept: list[Variable] | Variable
) -> Stage:
    """`kept` is what a row holds afterwards, or at the end the block's value."""
    first, layout = steps[0], Layout([*held, *own])
    if isinstance(first, core.Given | core.Loop):
        assert isinstance(kept, list)
        return _given(first, layout, kept) if isinstance(first, core.Given) else _loop(throws, first, layout, kept)
    throw = throws.of(first.parts[0], layout) if first.throws else None
    layout = layout.extended(*(first.gives if throw else ()))
    values = []
    for step in steps[1:] if throw else steps:
        value = value_of(step.parts[0], layout)
        values.append(or_failure(value) if isinstance(step, core.BindEarly) and step.parts[0].may_fail else value)
        layout = layout.extended(*step.gives)
    keep = value_of(kept, layout) if isinstance(kept, Variable) else layout.picker(kept)
    if isinstance(kept, Variable) and values:
        keep = values.pop()
    finish = partial(_finished, values, keep) if values else keep
    if not throw:
        return partial(_mapped, throws, finish)
    wanted = {*(kept if isinstance(kept, list) else [kept]), *(name for step in steps[1:] for name in step.reads)}
    gather = _thrown_afresh if held and wanted.isdisjoint(held) else _thrown
    return partial(gather, throws, throw, isinstance(first.detail, tuple), finish)


def _finished(values: Sequence[Value], keep: Value, row: Row) -> Any:
    for value in values:
        row += (value(row),)
    return keep(row)


def _mapped(throws: "Throws", finish: Value, table: Table, own: Row) -> Table:
    rows: defaultdict[Any, int] = defaultdict(int)
    for number, (row, weight) in enumerate(table.rows.items()):
        try:
            rows[finish(row + own)] += weight
        except UndecidedError as undecided:
            throws.memory.give_up(undecided)
        if not number % _ROWS_BETWEEN_CHECKS:
            expect(0, BYTES_TO_REGROW * len(rows))
    return Table(rows, table.total, table.ruled_out)


def _thrown(throws: "Throws", throw: "Throw", gives_several: bool, finish: Value, table: Table, own: Row) -> Table:
    """Rows are gathered by the total of their throw, so that each group is brought to the common one only once."""
    by_total: defaultdict[int, defaultdict[Any, int]] = defaultdict(lambda: defaultdict(int))
    for row, weight in table.rows.items():
        row += own
        counts, total = throw(row)
        rows = by_total[total]
        for number, (value, ways) in enumerate(counts.items()):
            try:
                rows[finish(row + (value if gives_several else (value,)))] += weight * ways
            except UndecidedError as undecided:
                throws.memory.give_up(undecided)
            if not number % _ROWS_BETWEEN_CHECKS:
                expect(0, BYTES_TO_REGROW * len(rows))
    ways_of_rows = mixture((1, Ways(rows, total)) for total, rows in by_total.items())
    return Table(ways_of_rows.counts, table.total * ways_of_rows.total, table.ruled_out)


def _thrown_afresh(
    throws: "Throws", throw: "Throw", gives_several: bool, finish: Value, table: Table, own: Row
) -> Table:
    """Nothing but the throw reads the old rows, so its ways are merged before anything is worked out from them."""
    merged = mixture((weight, throw(row + own)) for row, weight in table.rows.items())
    any_row = Table(dict.fromkeys(islice(table.rows, 1), 1), table.total, table.ruled_out)
    return _thrown(throws, lambda row: merged, gives_several, finish, any_row, own)


def _given(step: Step, layout: Layout, kept: list[Variable]) -> Stage:
    holds, keep = value_of(step.parts[0], layout), layout.picker(kept)

    def stage(table: Table, own: Row) -> Table:
        rows: defaultdict[Row, int] = defaultdict(int)
        for row, weight in table.rows.items():
            if holds(row + own):
                rows[keep(row + own)] += weight
            check()
        lost = Fraction(sum(table.rows.values()) - sum(rows.values()), table.total)
        return Table(rows, table.total, table.ruled_out + lost)

    return stage


def _loop(throws: "Throws", loop: core.Loop, layout: Layout, kept: list[Variable]) -> Stage:
    """Rows that differ only in the loop's own state go through it together."""
    counter = LoopCounter(throws, loop, [variable for variable in kept if variable in loop.gives])
    carry = layout.picker([variable for variable in kept if variable not in loop.gives])
    fixed, first = layout.picker(counter.fixed), [value_of(part, layout) for part in loop.parts[3:]]

    def stage(table: Table, own: Row) -> Table:
        starts: defaultdict[tuple[Row, Row], defaultdict[Row, int]] = defaultdict(lambda: defaultdict(int))
        for row, weight in table.rows.items():
            row += own
            try:
                state = tuple([value(row) for value in first])
                starts[carry(row), fixed(row)][state] += weight
            except UndecidedError as undecided:
                throws.memory.give_up(undecided)
            check()
        parts = []
        for (carried, values), states in starts.items():
            share = sum(states.values())
            ends = counter.count((values, tuple(Ways(states, share).reduced().counts.items())))
            rows = {carried + end: ways for end, ways in ends.counts.items()}
            parts.append((Fraction(share, table.total), Ways(rows, ends.total)))
        return Table(*mixture(parts), table.ruled_out)

    return stage
