"""Throw n dice of s sides and count those that show a face, or that face or higher, or that face or lower.

If h faces qualify, exactly d dice do in C(n, d) h^d (s - h)^(n - d) ways.
"""

from collections.abc import Sequence

from diceatlas.catalogue.mechanic import Mechanic, like_dice
from diceatlas.catalogue.parameters import DICE, SIDES, Parameter
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.sums import binomial

COMPARISON = Parameter(
    "comparison",
    "How a die is held against the face: exactly, or_higher or or_lower.",
    range(3),
    optional=True,
    choices={"exactly": "=", "or_higher": ">=", "or_lower": "<="},
)
FACE = Parameter(
    "face",
    "The face to be met.",
    SIDES.limits,
    lambda dice, sides, _: range(1, sides + 1),
    "no more than sides",
    optional=True,
)


def _qualifying(sides: int, comparison: str, face: int) -> int:
    return 1 if comparison == "exactly" else face if comparison == "or_lower" else sides - face + 1


def count(dice: int, sides: int, comparison: str, face: int) -> Distribution:
    hits = _qualifying(sides, comparison, face)
    return Distribution.from_run(0, binomial(dice, hits, sides - hits), sides**dice)


def score(throw: Sequence[int], dice: int, sides: int, comparison: str, face: int) -> int:
    if comparison == "or_higher":
        return sum(die >= face for die in throw)
    if comparison == "or_lower":
        return sum(die <= face for die in throw)
    return throw.count(face)


def recount(dice: int, sides: int, comparison: str, face: int) -> dict[int, int]:
    """The ways, adding one die at a time."""
    hits, ways = score(range(1, sides + 1), dice, sides, comparison, face), [1]
    for _ in range(dice):
        ways = [same * (sides - hits) + fewer * hits for same, fewer in zip([*ways, 0], [0, *ways], strict=True)]
    return dict(enumerate(ways))


def is_common(dice: int, sides: int, comparison: str, face: int) -> bool:
    pools = ((6, "or_higher", 5), (6, "exactly", 6), (10, "or_higher", 8))
    return dice <= 10 and (sides, comparison, face) in pools


MECHANIC = Mechanic(
    name="face_counts",
    title="Counting successes",
    description="How many dice meet a face, such as 5d6cs>=5, the fives and sixes among five d6.",
    order=90,
    label="{dice}d{sides}cs{comparison}{face}",
    parameters=(DICE, SIDES, COMPARISON, FACE),
    count=count,
    rows=lambda dice, sides, *rule: 1 if _qualifying(sides, *rule) == sides else dice + 1,
    thrown=like_dice,
    score=score,
    recount=recount,
    is_common=is_common,
    common_rule="up to ten dice, counting sixes or 5 and up on d6, or 8 and up on d10",
)
