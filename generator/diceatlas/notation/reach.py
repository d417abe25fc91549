"""Where a roll can land, worked out from its tree alone."""

from functools import lru_cache
from math import inf

from diceatlas.maths.sums import divide_toward_zero
from diceatlas.notation import tree
from diceatlas.notation.plans import FAR, Reach
from diceatlas.notation.pools import pool_planner
from diceatlas.notation.tree import Chain, Group, Pick, Pool, Roll


def as_picks(roll: tree.Middle | tree.Nth | tree.Extreme) -> Pool | Group:
    """The same roll, said with keep and drop."""
    match roll:
        case tree.Middle(die):
            return Pool(3, die, picks=(Pick("kh", 2), Pick("kl", 1)))
        case tree.Extreme(name, members):
            return Group(members, (Pick("kh" if name == "max" else "kl", 1),))
        case tree.Nth(rank, of):
            picks = (*of.picks, Pick("kh", rank), Pick("kl", 1))
            if isinstance(of, Group):
                return Group(of.members, picks)
            return Pool(of.dice, of.die, of.reroll, of.explode, picks)


@lru_cache(maxsize=2048)
def reach_of(roll: Roll) -> Reach:
    match roll:
        case tree.Number(value):
            return Reach(value, value)
        case Pool():
            return pool_planner(roll).reach()
        case tree.Middle() | tree.Nth() | tree.Extreme():
            return reach_of(as_picks(roll))
        case tree.Match(pool):
            return Reach(1, pool.dice)
        case tree.Negation(of):
            return joined(Reach(0, 0), "-", reach_of(of))
        case tree.Absolute(of):
            return absolute(reach_of(of))
        case Group(members, picks):
            return kept([reach_of(member) for member in members], *tree.kept_ranks(picks, len(members)))
        case Chain():
            return running_reach(roll)[-1]


def running_reach(chain: Chain) -> list[Reach]:
    """The reach of the first operand, of the first two, and so on."""
    reaches = [reach_of(chain.first)]
    for step in chain.steps:
        reaches.append(joined(reaches[-1], step.sign, reach_of(step.operand)))
    return reaches


def absolute(inner: Reach) -> Reach:
    rises = inner.is_bounded or (inner.rises and inner.low >= 0)
    return Reach(max(inner.low, -inner.high, 0), max(-inner.low, inner.high), rises)


def kept(members: list[Reach], first: int, stop: int) -> Reach:
    lows = sorted((member.low for member in members), reverse=True)
    highs = sorted((member.high for member in members), reverse=True)
    return Reach(sum(lows[first:stop]), sum(highs[first:stop]), all(member.rises for member in members))


def joined(left: Reach, sign: str, right: Reach) -> Reach:
    if sign == "+":
        return Reach(left.low + right.low, left.high + right.high, left.rises and right.rises)
    if sign == "-":
        return Reach(left.low - right.high, left.high - right.low, left.rises and right.is_bounded)
    left_rises = left.is_bounded or (left.rises and right.low >= 0)
    if sign == "*":
        corners = [_times(x, y) for x in (left.low, left.high) for y in (right.low, right.high)]
        rises = left_rises and (right.is_bounded or (right.rises and left.low >= 0))
    else:
        divisors = [y for y in (right.low, right.high, -1, 1) if y and right.low <= y <= right.high] or [1]
        corners = [_over(x, y) for x in (left.low, left.high) for y in divisors]
        rises = left_rises and right.is_bounded
    return Reach(min(corners), max(corners), rises)


def _times(x: float, y: float) -> float:
    product = x * y if x and y else 0
    return product if abs(product) == inf else max(min(product, FAR), -FAR)


def _over(x: float, y: float) -> float:
    if abs(y) == inf:
        return 0
    return x / y if abs(x) == inf else divide_toward_zero(int(x), int(y))
