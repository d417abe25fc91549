"""Throw n dice of s sides and add the lowest k.

Turn every die over and these are the highest k: the total t is as likely as k(s + 1) - t is there.
"""

from collections.abc import Sequence

from diceatlas.catalogue.mechanic import Mechanic, like_dice
from diceatlas.catalogue.mechanics import keep_highest
from diceatlas.catalogue.parameters import DICE, KEEP, SIDES
from diceatlas.maths.distribution import Distribution
from diceatlas.recount.face_by_face import kept_plain


def count(dice: int, sides: int, keep: int) -> Distribution:
    return keep_highest.count(dice, sides, keep).mirrored(keep * (sides + 1))


def score(throw: Sequence[int], dice: int, sides: int, keep: int) -> int:
    return sum(sorted(throw)[:keep])


MECHANIC = Mechanic(
    name="keep_lowest",
    title="Keep lowest",
    description="The total of the worst dice, such as 2d20kl1 for disadvantage.",
    order=60,
    label="{dice}d{sides}kl{keep}",
    parameters=(DICE, SIDES, KEEP),
    count=count,
    rows=keep_highest.MECHANIC.rows,
    thrown=like_dice,
    score=score,
    recount=lambda dice, sides, keep: kept_plain(dice, range(1, sides + 1), keep),
    is_common=lambda *roll: roll in ((2, 20, 1), (2, 6, 1), (3, 6, 2)),
    common_rule="2d20kl1, 2d6kl1 and 3d6kl2",
)
