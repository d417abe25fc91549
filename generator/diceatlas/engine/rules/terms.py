"""A dice term whose numbers are known only as the rule runs."""

from collections.abc import Sequence
from fractions import Fraction
from math import comb
from operator import index
from typing import Any, NamedTuple

from diceatlas.engine import pools
from diceatlas.engine.faces import Faces
from diceatlas.engine.forms import Form
from diceatlas.engine.reach import Cut
from diceatlas.engine.rolls import checked_forecast, counted
from diceatlas.engine.rules.beyond import Beyond
from diceatlas.engine.rules.scalars import RefusalError
from diceatlas.maths.explosions import explosions_within
from diceatlas.maths.pool_graphs import Die, Handful
from diceatlas.maths.ways import Ways
from diceatlas.notation import tree
from diceatlas.notation.limits import MAX_SIDES

# The handfuls that a source may turn out to be, each with its chance.
Chances = list[tuple[Fraction, Handful]]


class Precision(NamedTuple):
    """What is endless is followed until about 2^-depth is left, and then for `further` outcomes or passes."""

    depth: int
    further: int = 0


class TermShape(NamedTuple):
    """Without a `die`, its sides are among the values. Each modifier is its name, its sign and if it has a value."""

    die: tree.Die | None
    modifiers: tuple[tuple[str, str, bool], ...]

    def pool(self, dice: int, values: Sequence[Any]) -> tree.Pool:
        numbers = map(index, values)
        die = self.die or tree.Die(next(numbers))
        if not 1 <= die.sides <= MAX_SIDES:
            raise RefusalError(
                f"This die can have {die.sides:,} sides, and needs 1 to {MAX_SIDES:,}. Check its bracket."
            )
        parts: dict[str, Any] = {"picks": ()}
        for name, sign, has_value in self.modifiers:
            value = next(numbers) if has_value else die.values[-1]
            on = tree.Condition.of(sign if has_value and sign else ">=", value)
            if name in ("ro", "rr"):
                parts["reroll"] = tree.Reroll(on, once=name == "ro")
            elif name[0] == "!":
                parts["explode"] = tree.Explode(on, compounds=name == "!!")
            elif name == "cs":
                parts["count"] = on
            else:
                parts["picks"] += (tree.Pick(name, value),)  # type: ignore[arg-type]
        pool = tree.Pool(dice, die, **parts)
        if fault := pool.fault:
            raise RefusalError(fault)
        return pool


def ways_of(form: Form, precision: Precision | None) -> Ways:
    """A roll that only rises ends in a bound; any other that is endless falls short of its total."""
    cut = Cut(precision.depth if precision else 0)
    if not form.reach.is_open_topped:
        rows = counted(form, cut)
        return Ways(dict(rows), rows.total)
    assert precision
    horizon = checked_forecast(form, cut).size.high + 1 + precision.further
    rows = counted(form, cut.at(horizon))
    return Ways({Beyond(horizon) if outcome == horizon else outcome: ways for outcome, ways in rows}, rows.total)


def handfuls_of(pool: tree.Pool, depth: int) -> Chances:
    """The dice that a term ends with, before any keep."""
    faces = Faces.of(pool)
    below, exploding, above = faces.split(pool.explode.on) if pool.explode else (faces, Faces(()), Faces(()))
    if not exploding:
        return [(Fraction(1), ((pool.dice, _die(faces)),))]
    if not pool.grows:
        one = counted(pools.form_of(tree.Pool(1, pool.die, pool.reroll, pool.explode)), Cut(depth))
        return [(Fraction(1), ((pool.dice, Die(tuple(one)[::-1], one.total)),))]
    # However many explode, the pool ends with as many stopped dice as it began with.
    stopped, chance = (pool.dice, _die(below + above)), Fraction(exploding.weight, faces.weight)
    return [
        (
            comb(pool.dice + extra - 1, extra) * chance**extra * (1 - chance) ** pool.dice,
            (stopped, (extra, _die(exploding))) if extra else (stopped,),
        )
        for extra in range(explosions_within(pool.dice, float(chance), depth) + 1)
    ]


def _die(faces: Faces) -> Die:
    return Die(tuple(faces.ranked()), faces.weight)
