"""Follows a repeat pass by pass, to find the ways of each exit after each number of passes.

Exact ways grow by some bits at every pass, and a repeat that seldom ends needs thousands of passes. So once the numbers
are long, the total is fixed, and each pass divides by what it multiplied. With a total that is a high enough power,
nothing is lost. With a short one, the ways are rounded down, which will do for the passes that are not listed.
"""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import islice
from math import inf, lcm, log2
from typing import Any, NamedTuple

from diceatlas.budget import check, expect
from diceatlas.maths.listing import DEPTH_BITS, LISTED_UNTIL_ONE_IN
from diceatlas.maths.markov import Exit, Pass, State, Step
from diceatlas.maths.ways import BYTES_TO_REGROW, Ways

# A total is long past so many bits; or past the fewer, where the passes are not to be listed.
_LONG_BITS, _LONG_BITS_UNLISTED = 2000, 300
# Rounded ways keep this many bits more than the depth, so that all the roundings together come to far less.
_SPARE_BITS = 100
# Exact ways that would come to more bits than this are not worth their memory.
_MOST_EXACT_BITS = 3e8


class Followed(NamedTuple):
    """The `exits` taken after 0, 1, 2... passes. The first `exact_passes` are exact, and any others rounded down.

    It `is_finished` if no throw goes on.
    """

    exits: list[Ways[State]]
    exact_passes: int
    is_finished: bool


class _Pass(NamedTuple):
    """What one pass leaves: the states that go on, and the exits taken."""

    going: Ways[Any]
    exits: Ways[State]

    def leaves_under(self, bits: int) -> bool:
        """Whether the chance of going on is below 2^-bits."""
        return sum(self.going.counts.values()) << bits < self.going.total


def follow_to_the_end(step: Step, start: Ways[Any], most_states: float = inf) -> Followed:
    """Follows a repeat that must end. After so many states in all, it stops once next to no throw goes on."""
    exits, states = [], 0
    for one in _passes(step, start):
        exits.append(one.exits)
        states += len(one.going.counts)
        if states > most_states and one.going.counts and one.leaves_under(DEPTH_BITS):
            return Followed(exits, len(exits), False)
    return Followed(exits, len(exits), True)


def follow_listed(step: Step, start: Ways[Any], depth: int, further: int) -> Followed:
    """Follows a chain whose every pass multiplies the total alike, until 2^-depth goes on, and for `further` passes.

    The passes that a listing needs are exact, unless they are too long. A shallow count stops at long numbers.
    """
    exits: list[Ways[State]] = []
    last, long_bits = None, _LONG_BITS if depth >= DEPTH_BITS else _LONG_BITS_UNLISTED
    for made, one in enumerate(_passes(step, start), 1):
        exits.append(one.exits)
        if last is None and one.leaves_under(depth):
            last = made + further
        if one.going.counts and made == last:
            return Followed(exits, made, False)
        if one.going.counts and one.going.total.bit_length() > long_bits and made > 1:
            return _go_on(step, one.going, exits, depth, further if last is None else last - made)
    return Followed(exits, len(exits), True)


def _go_on(step: Step, states: Ways[Any], exits: list[Ways[State]], depth: int, further: int) -> Followed:
    """The rest of `follow_listed`, from the pass that made its numbers long."""
    growth = exits[-1].total // exits[-2].total
    rounded, more = [], 0
    if depth >= DEPTH_BITS:
        for one in _rounded_passes(step, states, depth):
            rounded.append(one.exits)
            more += not one.leaves_under(LISTED_UNTIL_ONE_IN.bit_length())
    rows = sum(len(some.counts) for some in (*exits, *rounded[:more]))
    rows_a_pass = max(len((rounded[:more] or exits)[-1].counts), 1)

    def is_too_long(extra: int) -> bool:
        return (rows + extra * rows_a_pass) * (log2(states.total) + (more + extra) * log2(growth)) > _MOST_EXACT_BITS

    # `further` has been rounded up to a power of two, so as little as half of it may be needed.
    if not is_too_long(further // 2):
        more += bisect_left(range(1, further + 1), True, key=is_too_long) + bool(rounded)
        total = states.total * growth**more
        exits += (one.exits for one in islice(_passes(step, _out_of(total, states), total), more))
        return Followed([*exits, *rounded[more:]], len(exits), False)
    if not rounded:
        return Followed(exits, len(exits), False)
    # Rows that are approximate may as well be short. Only those that a comparison has asked for stay exact.
    kept = further if further <= len(exits) else 0
    short = (_out_of(rounded[0].total, some) for some in exits[kept:])
    return Followed([*exits[:kept], *short, *rounded], kept, False)


def follow_unlisted(step: Step, start: Ways[State], depth: int, further: int, one_pass: Pass | None) -> Followed:
    """Follows any repeat until 2^-depth goes on, and for `further` passes. Long numbers are rounded once throws end.

    If the number of passes does not matter, give `one_pass`. The rounded exits then come all together, and much sooner.
    """
    exits: list[Ways[State]] = []
    last, has_ended = None, False
    long_bits = _LONG_BITS_UNLISTED if one_pass else _LONG_BITS
    for made, one in enumerate(_passes(step, start), 1):
        exits.append(one.exits)
        has_ended = has_ended or bool(one.exits.counts)
        if last is None and one.leaves_under(depth):
            last = made + further
        if one.going.counts and made == last:
            return Followed(exits, made, False)
        if one.going.counts and has_ended and last is None and one.going.total.bit_length() > long_bits:
            if one_pass:
                rounded = [_rounded_exits(one_pass, one.going, depth)]
            else:
                rounded = [later.exits for later in _rounded_passes(step, one.going, depth)]
            return Followed([*(_out_of(rounded[0].total, some) for some in exits), *rounded], 0, False)
    return Followed(exits, len(exits), True)


def _rounded_exits(one_pass: Pass, states: Ways[State], depth: int) -> Ways[State]:
    """The exits of all but 2^-depth, rounded down, after any number of passes.

    The states wait in a queue, and each gathers all that reaches it meanwhile. So a total that only grows is visited
    once, and not after every number of passes that can reach it.
    """
    waiting, total = _out_of(1 << depth + _SPARE_BITS, states)
    queue, going = deque(waiting), sum(waiting.values())
    exits: defaultdict[State, int] = defaultdict(int)
    while going << depth >= total:
        weight = waiting.pop(state := queue.popleft())
        going -= weight
        counts, out_of = one_pass(state)
        for following, ways in counts.items():
            if not (share := weight * ways // out_of):
                continue
            if type(following) is Exit:
                exits[following] += share
                continue
            going += share
            queue += [] if following in waiting else [following]
            waiting[following] = waiting.get(following, 0) + share
        expect(0, BYTES_TO_REGROW * (len(waiting) + len(exits)))
    return Ways(exits, total)


def _passes(step: Step, states: Ways[Any], total: int | None = None) -> Iterator[_Pass]:
    """Each pass, while any throw goes on. With a `total`, which the states must have, every pass keeps to it."""
    while states.counts:
        states, exits = step(states)
        if total:
            states, exits = _out_of(total, states), _out_of(total, exits)
        yield _Pass(states, exits)


def _rounded_passes(step: Step, states: Ways[Any], depth: int) -> Iterator[_Pass]:
    """At least one pass, and more until 2^-depth goes on, with their ways rounded down."""
    total = 1 << depth + _SPARE_BITS
    states = _out_of(total, states)
    yield from () if states.counts else [_Pass(states, states)]
    for one in _passes(step, states, total):
        yield one
        if one.leaves_under(depth):
            return


def _out_of(total: int, ways: Ways[Any]) -> Ways[Any]:
    """The same chances out of another total, rounded down."""
    divisor, remainder = divmod(ways.total, total)
    if remainder:
        scaled = ((value, count * total // ways.total) for value, count in ways.counts.items())
    else:
        scaled = ((value, count // divisor) for value, count in ways.counts.items())
    return Ways({value: count for value, count in scaled if count}, total)


def by_passes(exits: Sequence[Ways[State]], least_total: int = 1) -> Ways[tuple[State, int]]:
    """The ways of each exit and number of passes, out of one total that is a multiple of `least_total`."""
    total = lcm(least_total, *dict.fromkeys(some.total for some in reversed(exits) if some.counts))
    counts: dict[tuple[State, int], int] = {}
    later, scale = total, 1
    for made, some in reversed(list(enumerate(exits))):
        if not some.counts:
            continue
        if some.total != later:
            # Most totals are a small part of the next, and dividing two long numbers is slow.
            ratio, remainder = divmod(later, some.total)
            later, scale = some.total, total // some.total if remainder else scale * ratio
        counts.update({(state, made): ways * scale for state, ways in some.counts.items()})
        expect(0, BYTES_TO_REGROW * len(counts))
    return Ways(counts, total)


def without_passes(ways: Ways[tuple[State, int]]) -> Ways[State]:
    """The ways of each exit, after any number of passes."""
    counts: defaultdict[State, int] = defaultdict(int)
    for (state, _), count in ways.counts.items():
        counts[state] += count
    check()
    return Ways(counts, ways.total)
