"""Plain dictionaries of ways, and slow, obvious things to do with them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from operator import sub
from typing import Any, NamedTuple

from diceatlas.budget import expect

Counts = Mapping[int, int]
SECONDS_A_PAIR = 3e-7


class Recount(NamedTuple):
    """The ways of each value, out of a total. They fall short of it where explosions were not followed to the end."""

    counts: Mapping[Any, int]
    total: int


def collect(pairs: Iterable[tuple[int, int]]) -> dict[int, int]:
    counts: Counter[int] = Counter()
    for outcome, ways in pairs:
        counts[outcome] += ways
    return {outcome: ways for outcome, ways in counts.items() if ways}


def every_pair(left: Counts, right: Counts, operation: Callable[[int, int], int]) -> dict[int, int]:
    expect(len(left) * len(right) * SECONDS_A_PAIR)
    return collect((operation(x, y), x_ways * y_ways) for x, x_ways in left.items() for y, y_ways in right.items())


def pack(counts: Counts, lowest: int, width: int) -> int:
    """All the counts as the digits of one integer, `width` bytes each, so that adding rolls is multiplying."""
    digits = (counts.get(outcome, 0).to_bytes(width, "little") for outcome in range(lowest, max(counts) + 1))
    return int.from_bytes(b"".join(digits), "little")


def unpack(packed: int, lowest: int, width: int) -> dict[int, int]:
    raw = packed.to_bytes(packed.bit_length() // 8 + 1, "little")
    digits = (int.from_bytes(raw[start : start + width], "little") for start in range(0, len(raw), width))
    return {outcome: ways for outcome, ways in enumerate(digits, lowest) if ways}


def _is_sparse(counts: Counts) -> bool:
    return max(counts) - min(counts) > 20 * len(counts)


def added(left: Counts, right: Counts) -> dict[int, int]:
    if len(left) * len(right) < 5000 or _is_sparse(left) or _is_sparse(right):
        return every_pair(left, right, int.__add__)
    width = (sum(left.values()) * sum(right.values())).bit_length() // 8 + 1
    expect((width * (len(left) + len(right))) ** 1.6 * 1e-9)
    product = pack(left, min(left), width) * pack(right, min(right), width)
    return unpack(product, min(left) + min(right), width)


def summed(die: Counts, dice: int) -> dict[int, int]:
    """The total of so many throws of a die, by doubling."""
    if dice == 0:
        return {0: 1}
    if set(die.values()) == {1} and max(die) - min(die) + 1 == len(die):
        shift = dice * (min(die) - 1)
        return {total + shift: ways for total, ways in alternating_sum(dice, len(die)).items()}
    half = summed(die, dice // 2)
    whole = added(half, half)
    return added(whole, die) if dice % 2 else whole


def alternating_sum(dice: int, sides: int) -> dict[int, int]:
    """The total of plain dice, by a formula that the engine does not use.

    Sum over k of (-1)^k C(n, k) C(t - sk - 1, n - 1), for every total t and with no mirroring. The alternating binomial
    sum is the n-th difference, at stride s, of C(t - 1, n - 1).
    """
    ways = [1]
    for total in range(dice + 1, dice * sides + 1):
        ways.append(ways[-1] * (total - 1) // (total - dice))
    for _ in range(dice):
        expect(len(ways) * 1e-7)
        ways[sides:] = map(sub, ways[sides:], ways[:])
    return dict(enumerate(ways, dice))
