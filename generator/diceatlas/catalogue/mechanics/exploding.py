"""Throw n dice of s sides and add them; every top face is rolled again and added, without limit.

k explosions come in C(n + k - 1, k) orders and add sk to a plain sum of n dice with s - 1 sides, out of
s^(n + k) throws.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import comb

from diceatlas.catalogue.mechanic import Mechanic, like_dice
from diceatlas.catalogue.parameters import DICE, SIDES
from diceatlas.maths.explosions import ExplodingDie, exploding_sum, explosions_within
from diceatlas.maths.listing import DEPTH_BITS, Listing
from diceatlas.maths.ranks import plain_faces
from diceatlas.recount.counts import Recount, alternating_sum, collect

_SPARE_DICE = 2


def count(dice: int, sides: int) -> Listing:
    die = ExplodingDie(above=[], exploding=[(sides, 1)], below=plain_faces(sides - 1))
    deep = exploding_sum(die, dice, (dice + explosions_within(dice, 1 / sides, DEPTH_BITS)) * sides)
    return Listing.unbounded_above(deep, deep)


def rows(dice: int, sides: int) -> int:
    """An estimate of the rows. Where the listing ends is known only once the roll is counted."""
    explosions = explosions_within(dice, 1 / sides, 40)
    return explosions + 1 if sides == 2 else (explosions + 1) * sides + (dice - 1) * (sides - 2) // 2


def score(throw: Sequence[int], dice: int, sides: int) -> int | None:
    """The total of one throw, which has a few dice to spare. None for a total that might need more than those."""
    total, owed = 0, dice
    for die in throw:
        if owed:
            total += die
            owed -= die < sides
    return total if not owed and total < dice + (_SPARE_DICE + 1) * sides else None


def recount(dice: int, sides: int) -> Recount:
    """The formula above, for all totals that take at most so many explosions: enough to leave under 2^-80."""
    stopped, most = alternating_sum(dice, sides - 1), dice + 8
    while True:
        orders = [comb(dice + k - 1, k) * sides ** (most - k) for k in range(most + 1)]
        counts = collect(
            (plain + sides * k, ways * factor)
            for k, factor in enumerate(orders)
            for plain, ways in stopped.items()
            if plain + sides * k < dice + sides * (most + 1)
        )
        total = sides ** (dice + most)
        if (total - sum(counts.values())) << 80 < total:
            return Recount(counts, total)
        most *= 2


MECHANIC = Mechanic(
    name="exploding",
    title="Exploding dice",
    description=(
        "The total when each top face is rolled again and added, such as 3d6!. There is no top, so rows stop "
        "once less than 1e-12 is left; every listed figure is the true one for unlimited explosions."
    ),
    order=42,
    label="{dice}d{sides}!",
    parameters=(DICE, replace(SIDES, possible=lambda _: SIDES.limits[1:], rule="2 or more")),
    count=count,
    rows=rows,
    thrown=lambda dice, sides: like_dice(dice + _SPARE_DICE, sides),
    score=score,
    recount=recount,
    is_common=lambda dice, sides: (dice == 1 and sides in (4, 6, 8, 10, 12)) or (dice <= 3 and sides == 6),
    common_rule="one d4, d6, d8, d10 or d12; two or three d6",
    is_unbounded=True,
)
