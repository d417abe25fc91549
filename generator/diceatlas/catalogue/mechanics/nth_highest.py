"""Throw n dice of s sides and take the r-th highest.

It is at most t in sum over j < r of C(n, j) (s - t)^j t^(n - j) ways.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import comb

from diceatlas.catalogue.mechanic import Mechanic, like_dice
from diceatlas.catalogue.parameters import DICE, SIDES, Parameter
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.ranks import kept_total, plain_faces

NTH = Parameter(
    "nth",
    "Which die is taken; 1 is the highest.",
    DICE.limits,
    lambda dice, _: range(1, dice + 1),
    "no more than dice",
    optional=True,
)


def count(dice: int, sides: int, nth: int) -> Distribution:
    return kept_total(plain_faces(sides), dice, nth - 1, nth)


def score(throw: Sequence[int], dice: int, sides: int, nth: int) -> int:
    return sorted(throw, reverse=True)[nth - 1]


def recount(dice: int, sides: int, nth: int) -> dict[int, int]:
    """The ways, by inclusion and exclusion on "at least n - r + 1 dice show t or less", from the nearer end."""
    if 2 * nth > dice + 1:
        return {sides + 1 - face: ways for face, ways in recount(dice, sides, dice + 1 - nth).items()}
    needed = dice - nth + 1
    terms = [
        (j, (-1) ** (j - needed) * comb(j - 1, needed - 1) * comb(dice, j) * sides ** (dice - j))
        for j in range(needed, dice + 1)
    ]
    at_most = (sum(factor * face**j for j, factor in terms) for face in range(sides + 1))
    return {face: high - low for face, (low, high) in enumerate(pairwise(at_most), 1)}


MECHANIC = Mechanic(
    name="nth_highest",
    title="Nth highest die",
    description="One die picked by its rank, such as 2@4d6, the second highest of four d6.",
    order=80,
    label="{nth}@{dice}d{sides}",
    parameters=(DICE, SIDES, NTH),
    count=count,
    rows=lambda dice, sides, nth: sides,
    thrown=like_dice,
    score=score,
    recount=recount,
)
