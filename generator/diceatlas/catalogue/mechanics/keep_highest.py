"""Throw n dice of s sides and add the highest k.

Given the k-th highest face v and how many dice lie above it, those are a plain sum of dice with s - v sides.
"""

from collections.abc import Sequence

from diceatlas.catalogue.mechanic import Mechanic, like_dice
from diceatlas.catalogue.parameters import DICE, KEEP, SIDES
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.ranks import kept_total, plain_faces
from diceatlas.recount.face_by_face import kept_plain

_COMMON = ((2, 20, 1), (3, 20, 1), (2, 6, 1), (3, 6, 1), (4, 6, 1), (3, 6, 2), (4, 6, 3))


def count(dice: int, sides: int, keep: int) -> Distribution:
    return kept_total(plain_faces(sides), dice, 0, keep)


def score(throw: Sequence[int], dice: int, sides: int, keep: int) -> int:
    return sum(sorted(throw)[-keep:])


MECHANIC = Mechanic(
    name="keep_highest",
    title="Keep highest",
    description="The total of the best dice, such as 4d6kh3, or 2d20kh1 for advantage.",
    order=50,
    label="{dice}d{sides}kh{keep}",
    parameters=(DICE, SIDES, KEEP),
    count=count,
    rows=lambda dice, sides, keep: keep * (sides - 1) + 1,
    thrown=like_dice,
    score=score,
    recount=lambda dice, sides, keep: kept_plain(dice, range(sides, 0, -1), keep),
    is_common=lambda *roll: roll in _COMMON,
    common_rule="the best of two or three d20 or of up to four d6; 3d6kh2; 4d6kh3",
)
