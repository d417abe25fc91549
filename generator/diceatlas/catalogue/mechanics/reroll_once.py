"""Throw n dice of s sides, reroll each die at or below u once, and add them.

Out of s^2 throws, one die shows a face at or below u in u ways and any other in s + u.
"""

from collections.abc import Sequence

from diceatlas.catalogue.mechanic import Mechanic, like_dice
from diceatlas.catalogue.parameters import DICE, SIDES, Parameter
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.sums import repeated

UP_TO = Parameter(
    "up_to",
    "The highest face that is rerolled.",
    SIDES.limits,
    lambda _, sides: range(1, sides),
    "below sides",
    optional=True,
)


def count(dice: int, sides: int, up_to: int) -> Distribution:
    die = [up_to] * up_to + [sides + up_to] * (sides - up_to)
    return repeated(Distribution.from_run(1, die, sides**2), dice)


def score(throw: Sequence[int], dice: int, sides: int, up_to: int) -> int:
    """The total of one throw, which holds a second die for each first one, whether it is needed or not."""
    pairs = zip(throw[:dice], throw[dice:], strict=True)
    return sum(second if first <= up_to else first for first, second in pairs)


MECHANIC = Mechanic(
    name="reroll_once",
    title="Reroll once",
    description="The total when each low die is rerolled once and the new face stands, such as 2d6ro<=2.",
    order=44,
    label="{dice}d{sides}ro<={up_to}",
    parameters=(DICE, SIDES, UP_TO),
    count=count,
    rows=lambda dice, sides, up_to: dice * (sides - 1) + 1,
    thrown=lambda dice, sides, up_to: like_dice(2 * dice, sides),
    score=score,
    is_common=lambda *roll: roll in ((2, 6, 2), (1, 10, 2), (1, 12, 2), (1, 20, 1)),
    common_rule="ones and twos on 2d6, 1d10 or 1d12; ones on 1d20",
)
