"""A dice term whose numbers are known, thrown one die at a time."""

import operator
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from diceatlas.budget import check
from diceatlas.language import normal_form
from diceatlas.recount.interpreter import recount
from diceatlas.recount.replay import CERTAIN, Spread
from diceatlas.recount.table_top import CannotBeError, Dice, at_least, kept

COMPARISONS = {
    ">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt, "=": operator.eq, "!=": operator.ne,
}  # fmt: skip


class Term(NamedTuple):
    """Each modifier is its name, its sign and its number."""

    dice: int
    die: normal_form.Die
    modifiers: Sequence[tuple[str, str, int]]

    def _faces_for(self, *names: str) -> tuple[str, set[int]]:
        for name, sign, value in self.modifiers:
            if name in names:
                return name, {face for face in self.die.values if COMPARISONS[sign](face, value)}
        return "", set()

    def _one_throw(self) -> Spread:
        at_least(1, self.die.sides)
        plain = {face: Fraction(ways, self.die.sides) for face, ways in Counter(self.die.values).items()}
        name, again = self._faces_for("ro", "rr")
        chance = sum(plain[face] for face in again)
        if name != "rr":
            return {face: share * ((face not in again) + chance) for face, share in plain.items()}
        if chance == 1:
            raise CannotBeError("every face is rerolled")
        return {face: share / (1 - chance) for face, share in plain.items() if face not in again}

    def one_die(self, bits: int) -> Spread:
        """The faces that one die leaves on the table, its explosions included."""
        throw, (name, exploding) = self._one_throw(), self._faces_for("!", "!!")
        if exploding.issuperset(throw) or min(exploding, default=1) < 1:
            raise CannotBeError("these faces cannot explode")
        stopped: defaultdict[tuple[int, ...], Fraction] = defaultdict(Fraction)
        going: Spread = {(): CERTAIN}
        while sum(going.values()) * 2**bits > 1:
            following: defaultdict[tuple[int, ...], Fraction] = defaultdict(Fraction)
            for faces, chance in going.items():
                for face, share in throw.items():
                    grown = (sum(faces) + face,) if name == "!!" else tuple(sorted((*faces, face)))
                    (following if face in exploding else stopped)[grown] += chance * share
                check()
            going = following
        return stopped

    def picked(self, dice: Dice) -> Dice:
        for name, _, amount in self.modifiers:
            dice = kept(dice, name, amount) if name[0] in "kd" else dice
        return dice

    def total(self, bits: int) -> Spread:
        """Its total, or its count of successes, by the recount of plain rolls."""
        self.one_die(1)
        self.picked(Dice())
        pool = normal_form.Pool(self.dice, self.die)
        for name, sign, value in self.modifiers:
            on = normal_form.Condition.of(sign or "=", value)
            if name[0] == "r":
                pool = replace(pool, reroll=normal_form.Reroll(on, name == "ro"))
            elif name[0] == "!":
                pool = replace(pool, explode=normal_form.Explode(on, name == "!!"))
            elif name == "cs":
                pool = replace(pool, count=on)
            else:
                pool = replace(pool, picks=(*pool.picks, normal_form.Pick(name, value)))  # type: ignore[arg-type]
        return as_spread(pool, bits)


def as_spread(roll: normal_form.Roll, bits: int) -> Spread:
    try:
        counts, total = recount(roll, bits)
    except ZeroDivisionError:
        raise CannotBeError("a divisor is zero") from None
    return {outcome: Fraction(ways, total) for outcome, ways in counts.items()}
