"""Puts a block's steps in the order, and the form, that keeps its states few.

Dice are thrown only when first needed, and only for what is read of them. After each step, whatever can already
be worked out is, if that lets a variable be forgotten.
"""

from collections.abc import Sequence

from diceatlas.budget import check
from diceatlas.engine.rules import core
from diceatlas.engine.rules.core import Bind, Form, Rewriter, Step, Variable
from diceatlas.engine.rules.draws import with_draws


def arranged(steps: Sequence[Step], value: Form) -> Form:
    if not steps:
        return value
    *ordered, last = _worked_out_early(
        with_draws(_with_lone_throws_in_place([*steps, Bind([value], Variable(), value.at)]))
    )
    return core.Block([*ordered, last], at=ordered[0].at) if ordered else last.parts[0]


def _arithmetic_leaves(form: Form) -> list[Form]:
    if isinstance(form, core.Sum | core.Apply):
        return [leaf for part in form.parts for leaf in _arithmetic_leaves(part)]
    return [form]


def _with_lone_throws_in_place(steps: list[Step]) -> list[Step]:
    """Throws that are named only to be added or compared once are as if unnamed: no pairs of them need be listed."""
    given = {variable for step in steps for variable in step.gives}
    throws = {
        step.gives[0]: step.parts[0]
        for step in steps[:-1]
        if isinstance(step, Bind) and step.throws and not step.reads & given
        if not isinstance(step.parts[0], core.Source)
    }
    for index, step in enumerate(steps):
        value = step.parts[0]
        root = value.parts[0] if isinstance(value, core.Choice) else value
        named = root.reads & given
        if not isinstance(step, Bind) or len(named) < 2 or not named <= throws.keys():
            continue
        if named <= set(_arithmetic_leaves(root)) and all(core.times_read(name, steps) == 1 for name in named):
            steps[index] = step.with_parts([core.substituted(value, {name: throws[name] for name in named})])
            return _with_lone_throws_in_place([step for step in steps if named.isdisjoint(step.gives)])
    return steps


def _worked_out_early(steps: list[Step]) -> list[Step]:
    done: list[Step] = []
    local: set[Variable] = set()
    # The variables from outside that are read so far. Reading any other early would spoil what settings share.
    known: set[Variable] = set()
    while steps:
        check()
        step, *steps = steps
        done.append(step)
        local.update(step.gives)
        known.update(step.reads, step.gives)
        if steps and any(earlier.throws for earlier in done):
            early, steps = _frontier(steps, local, known)
            done += early
            local.update(variable for step in early for variable in step.gives)
            known |= local
    return done


def _frontier(steps: list[Step], local: set[Variable], known: set[Variable]) -> tuple[list[Step], list[Step]]:
    """The largest parts of later steps that can be worked out now, as steps; and those later steps, reading them."""
    found: dict[Form, Variable] = {}
    needed: set[Variable] = set()

    def is_ready(form: Form) -> bool:
        return not form.throws and form.reads <= known and not isinstance(form, Step)

    def swap(form: Form) -> Form | None:
        if isinstance(form, Variable) or (isinstance(form, core.Recall) and is_ready(form)):
            return form
        if isinstance(form, core.Apply) and form.detail.is_watch:
            return None
        if is_ready(form) and not needed >= form.reads & local:
            variable = found.setdefault(form, Variable())
            return core.Recall([variable]) if form.may_fail else variable
        if isinstance(form, core.Sum) and not is_ready(form):
            ready = [term for term in core.terms_of(form) if is_ready(term[1])]
            if ready[1:]:
                later = [term for term in core.terms_of(form) if not is_ready(term[1])]
                parts = [(1, core.sum_of(ready, at=form.at)), *later]
                return core.sum_of([(factor, rewrite(part)) for factor, part in parts], form.detail[0], form.at)
        return None

    # The first look finds the variables that must be kept in any case. Nothing is gained by parts that read only those.
    for _ in range(2):
        found.clear()
        rewrite = Rewriter(local, swap)
        rewritten = [step.with_parts([rewrite(part) for part in step.parts]) for step in steps]
        needed.update(variable for step in rewritten for variable in step.reads & local)
    return [core.BindEarly([form], variable, form.at) for form, variable in found.items()], rewritten
