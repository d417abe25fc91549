"""A dice term whose numbers are known only as the rule runs."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate
from math import ceil, comb
from operator import index
from typing import Any, NamedTuple

from diceatlas.budget import check
from diceatlas.engine.closed_form import pools
from diceatlas.engine.closed_form.bounds import Cutoff
from diceatlas.engine.closed_form.evaluate import checked_estimate, counted
from diceatlas.engine.closed_form.faces import FaceRuns
from diceatlas.engine.closed_form.forms import Form
from diceatlas.engine.rules.beyond import AtLeast
from diceatlas.engine.rules.scalars import RefusalError
from diceatlas.language import normal_form
from diceatlas.language.limits import MAX_SIDES
from diceatlas.maths.explosions import explosions_within
from diceatlas.maths.pools.sources import WeightedDie
from diceatlas.maths.sums import binomial
from diceatlas.maths.ways import Ways

# The handfuls that a source may turn out to be, each with its chance.
Chances = list[tuple[Fraction, Any]]
# A further die adds 1 to a count and its face to a sum. Taking it to add a little spares dice, and few retries.
_MOST_GAIN_EXPECTED = 4


class Precision(NamedTuple):
    """What is endless is followed until about 2^-depth is left, and then for `further` outcomes or passes.

    A bound stands for a number with no top. If the count `is_loose`, it may also stand for one that has a top.
    """

    depth: int
    further: int = 0
    is_loose: bool = False


class TermShape(NamedTuple):
    """Without a `die`, its sides are among the values. Each modifier is its name, its sign and if it has a value."""

    die: normal_form.Die | None
    modifiers: tuple[tuple[str, str, bool], ...]

    def pool(self, dice: int, values: Sequence[Any]) -> normal_form.Pool:
        numbers = map(index, values)
        die = self.die or normal_form.Die(next(numbers))
        if not 1 <= die.sides <= MAX_SIDES:
            raise RefusalError(
                f"This die can have {die.sides:,} sides, and needs 1 to {MAX_SIDES:,}. Check its bracket."
            )
        parts: dict[str, Any] = {"picks": ()}
        for name, sign, has_value in self.modifiers:
            value = next(numbers) if has_value else die.values[-1]
            on = normal_form.Condition.of(sign if has_value and sign else ">=", value)
            if name in ("ro", "rr"):
                parts["reroll"] = normal_form.Reroll(on, once=name == "ro")
            elif name[0] == "!":
                parts["explode"] = normal_form.Explode(on, compounds=name == "!!")
            elif name == "cs":
                parts["count"] = on
            else:
                parts["picks"] += (normal_form.Pick(name, value),)  # type: ignore[arg-type]
        pool = normal_form.Pool(dice, die, **parts)
        if fault := pool.fault:
            raise RefusalError(fault)
        return pool


def ways_of(form: Form, precision: Precision | None) -> Ways:
    """A roll that only rises ends in a bound; any other that is endless falls short of its total."""
    cut = Cutoff(precision.depth if precision else 0)
    if not form.bounds.is_unbounded_above:
        rows = counted(form, cut)
        return Ways(dict(rows), rows.total)
    assert precision
    horizon = checked_estimate(form, cut).size.high + 1 + precision.further
    rows = counted(form, cut.at(horizon))
    return Ways({AtLeast(horizon) if outcome == horizon else outcome: ways for outcome, ways in rows}, rows.total)


def handfuls_of(pool: normal_form.Pool, precision: Precision | None) -> Chances:
    """The dice that a term ends with, before any keep. Past the explosions that are followed, they hold bounds."""
    faces = FaceRuns.of(pool)
    below, exploding, above = faces.split(pool.explode.on) if pool.explode else (faces, FaceRuns(()), FaceRuns(()))
    if not exploding:
        return [(Fraction(1), ((pool.dice, _die(faces)),))]
    assert precision
    if not pool.grows:
        one = ways_of(pools.form_of(normal_form.Pool(1, pool.die, pool.reroll, pool.explode)), precision)
        return [(Fraction(1), ((pool.dice, WeightedDie(tuple(one.counts.items())[::-1], one.total)),))]
    # However many explode, the pool ends with as many stopped dice as it began with.
    stopped, going = _die(below + above), _die(exploding)
    most = explosions_within(pool.dice, going.total / faces.weight, precision.depth)
    most += ceil(precision.further / min(exploding.low, _MOST_GAIN_EXPECTED))
    extras = [*_few_exploded(pool.dice, stopped, going, most), *_many_exploded(pool.dice, stopped, going, most + 1)]
    return [(chance, ((pool.dice, stopped), *dice)) for chance, dice in extras]


def _few_exploded(dice: int, stopped: WeightedDie, going: WeightedDie, most: int) -> Iterator[tuple[Fraction, Any]]:
    """Each number of dice on these exploding faces, up to the `most`. Any other face is as good as a reroll."""
    chance = Fraction(going.total, going.total + stopped.total)
    for extra in range(most + 1 if chance else 1):
        check()
        yield comb(dice + extra - 1, extra) * chance**extra * (1 - chance) ** dice, ((extra, going),) if extra else ()


def _many_exploded(dice: int, stopped: WeightedDie, going: WeightedDie, least: int) -> Iterator[tuple[Fraction, Any]]:
    """The throws with `least` exploded dice or more, split by the face of the last of the highest `least`.

    So that many are known in each part, and any further ones are no higher.
    """
    for place, (face, ways) in enumerate(going.faces):
        higher, lower = _die_of(going.faces[:place]), _die_of(going.faces[place + 1 :])
        further: Any = ((AtLeast(0), lower),) if lower.faces else ()
        # There are n or more of this face if it is that many of the first so many throws of it or a better one.
        throws = binomial(dice + least - 1, ways, stopped.total + higher.total)
        at_least = list(accumulate(reversed(throws)))[::-1]
        for count, (chance, known) in enumerate(_few_exploded(dice, stopped, higher, least - 1)):
            here = (AtLeast(least - count), _die_of(((face, 1),)))
            yield chance * Fraction(at_least[least - count], at_least[0]), (*known, here, *further)


def _die(faces: FaceRuns) -> WeightedDie:
    return _die_of(tuple(faces.ranked()))


def _die_of(faces: tuple[tuple[int, int], ...]) -> WeightedDie:
    return WeightedDie(faces, sum(ways for _, ways in faces))
