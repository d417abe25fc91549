"""Keep, drop and match, by giving the dice their faces one face at a time."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import product
from math import comb, prod

from diceatlas.budget import expect
from diceatlas.recount.counts import SECONDS_A_PAIR, Counts, collect, unpack


def kept_plain(dice: int, faces: Sequence[int], keep: int) -> dict[int, int]:
    """The total of `keep` plain dice, taken in the order of `faces`."""
    width = (len(faces) ** dice).bit_length() // 8 + 1
    placed, finished = [1] + [0] * (keep - 1), 0
    for index, face in enumerate(faces):
        later, shift = len(faces) - index - 1, 8 * width * face
        following = [0] * keep
        for before, totals in enumerate(placed):
            free = dice - before
            unfinished = 0
            for here in range(keep - before if totals else 0):
                following[before + here] += totals * comb(free, here) << shift * here
                unfinished += comb(free, here) * later ** (free - here)
            finished += totals * ((later + 1) ** free - unfinished) << shift * (keep - before)
        placed = following
    return unpack(finished, 0, width)


def kept_of_kinds(
    kinds: Sequence[tuple[Counts, int]], first: int, stop: int, score: Callable[[int], int]
) -> dict[int, int]:
    """The score of the ranks `first` to `stop - 1`, highest first, among so many dice of each kind."""
    size = sum(count for _, count in kinds)
    from_top = stop <= size - first
    if not from_top:
        first, stop = size - stop, size - first
    unseen = [sum(die.values()) for die, _ in kinds]
    finished: Counter[int] = Counter()
    states: dict[tuple[int, ...], Counter[int]] = {tuple(count for _, count in kinds): Counter({0: 1})}
    for face in sorted({face for die, _ in kinds for face in die}, reverse=from_top):
        weights = [die.get(face, 0) for die, _ in kinds]
        seen_last, unseen = unseen, [rest - ways for rest, ways in zip(unseen, weights, strict=True)]
        following: defaultdict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
        for free, totals in states.items():
            before = size - sum(free)
            closing = prod(map(pow, seen_last, free))
            spans = (range(min(n, stop - before) + 1 if w else 1) for n, w in zip(free, weights, strict=True))
            for here in product(*spans):
                if before + sum(here) < stop:
                    left = tuple(n - k for n, k in zip(free, here, strict=True))
                    ways = prod(map(comb, free, here)) * prod(map(pow, weights, here))
                    closing -= ways * prod(map(pow, unseen, left))
                    gain = score(face) * max(before + sum(here) - max(before, first), 0)
                    _spread(following[left], totals, gain, ways)
            _spread(finished, totals, score(face) * (stop - max(before, first)), closing)
        states = following
    return collect(finished.items())


def _spread(into: Counter[int], totals: Counts, gain: int, factor: int) -> None:
    expect(len(totals) * SECONDS_A_PAIR)
    for total, ways in totals.items():
        into[total + gain] += ways * factor


def largest_set(die_weights: Counts, dice: int) -> dict[int, int]:
    """The size of the largest set of equal dice, by counting set partitions, small blocks first.

    `die_weights` maps ways to the number of faces that have them.
    """
    # partitions[n][b]: ways to split n dice into b sets, none larger than the size reached so far.
    partitions = [[0] * (n + 1) for n in range(dice + 1)]
    partitions[0][0] = 1
    counts, previous = {}, 0
    for size in range(1, dice + 1):
        expect(dice**2 * SECONDS_A_PAIR)
        for n in range(dice - size, -1, -1):
            choices = 1
            for more in range(1, (dice - n) // size + 1):
                choices = choices * comb(n + more * size, size) // more
                for sets, ways in enumerate(partitions[n]):
                    partitions[n + more * size][sets + more] += ways * choices
        within = {0: 1}
        for weight, faces in die_weights.items():
            throws = [_faces_assigned(row, faces) * weight**n for n, row in enumerate(partitions)]
            within = collect(
                (m + n, ways * throws[n] * comb(m + n, n)) for m, ways in within.items() for n in range(dice - m + 1)
            )
        counts[size], previous = within.get(dice, 0) - previous, within.get(dice, 0)
    return collect(counts.items())


def _faces_assigned(by_sets: Sequence[int], faces: int) -> int:
    total, arrangements = 0, 1
    for sets, ways in enumerate(by_sets):
        total += ways * arrangements
        arrangements *= faces - sets
    return total
