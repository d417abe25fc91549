"""Keeping some of a pool of dice. They are all alike, except in `best_of_mixed`.

A die is its faces from best to worst, each as (score, ways). The score is what the face adds when it
is kept: its value in a sum, 0 or 1 in a count. Ranks `first` to `stop - 1` are kept; rank 0 is the best.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from math import comb, gcd, log2, prod

from diceatlas.budget import check
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.polynomials import Polynomial, Ring, from_polynomial, ring_for, slot_bytes, unpacked
from diceatlas.maths.sums import gather, repeated

RankedFaces = Sequence[tuple[int, int]]
# So many dice of each kind, with the ways of each of some faces that all the kinds share.
MixedDice = Sequence[tuple[int, Sequence[int]]]
# Faces, times the squared bits of the packed total. This much takes about 5 ms.
_MOST_PACKED_WORK = 10**10
_MIXED_WORK_A_SECOND = 5 * 10**14


def plain_faces(sides: int) -> RankedFaces:
    return [(face, 1) for face in range(sides, 0, -1)]


def weight(faces: RankedFaces) -> int:
    return sum(ways for _, ways in faces)


def kept_total(faces: RankedFaces, dice: int, first: int, stop: int, limit: int | None = None) -> Distribution:
    """The total score of the kept ranks. Totals from `limit` up may be left out or partial."""
    first, stop = max(first, 0), min(stop, dice)
    if stop <= first:
        return Distribution.certain(0, weight(faces) ** dice)
    if stop - first == dice:
        return repeated(gather(faces), dice)
    # Neighbours that score alike act as one face.
    faces = [(score, weight(list(run))) for score, run in groupby(faces, key=lambda face: face[0])]
    if len(faces) == 1:
        return Distribution.certain(faces[0][0] * (stop - first), weight(faces) ** dice)
    if first > dice - stop:
        faces, first, stop = faces[::-1], dice - stop, dice - first
    if stop - first == 1:
        return _one_rank(faces, dice, first)
    return _several_ranks(faces, dice, first, stop, limit)


def is_quick(faces: RankedFaces, dice: int, first: int, stop: int) -> bool:
    """Whether `kept_total` takes less time than loading FLINT: for one rank, or for a short total from either end."""
    if stop - first <= 1:
        return True
    bits = (stop - first) * (max(faces)[0] - min(faces)[0] + 1) * dice * log2(weight(faces))
    return (first == 0 or stop == dice) and len(faces) * bits**2 <= _MOST_PACKED_WORK


def seconds_for_mixed(scores: Sequence[int], dice: MixedDice, keep: int) -> float:
    """About how long `best_of_mixed` takes."""
    floor = min(scores)
    span = (max(scores) - floor) // (gcd(*(score - floor for score in scores)) or 1) + 1
    bits = keep * span * (8 + round(sum(count * log2(sum(ways)) for count, ways in dice)))
    return min(len(scores) * len(dice) * (keep * bits) ** 2, 10**30) / _MIXED_WORK_A_SECOND


def best_of_mixed(scores: Sequence[int], dice: MixedDice, keep: int) -> Distribution:
    """The total of the best of several kinds of dice, given the score of each face from best to worst."""
    floor, total = min(scores), prod(sum(ways) ** count for count, ways in dice)
    step = gcd(*(score - floor for score in scores)) or 1
    totals = _best_mixed([(score - floor) // step for score in scores], dice, keep, slot_bytes(total))
    return Distribution.from_run(keep * floor, totals, total, step)


def _several_ranks(faces: RankedFaces, dice: int, first: int, stop: int, limit: int | None) -> Distribution:
    """The total of several ranks. It is counted on scores that start from 0 and have no common step."""
    floor, keep, total = min(faces)[0], stop - first, weight(faces) ** dice
    is_packed = is_quick(faces, dice, first, stop)
    step = gcd(*(score - floor for score, _ in faces))
    faces = [((score - floor) // step, ways) for score, ways in faces]
    if is_packed:
        return Distribution.from_run(keep * floor, _best_packed(faces, dice, keep, slot_bytes(total)), total, step)
    ring = ring_for(len(faces), max(faces)[0] + 1, keep, log2(total))
    if first:
        totals = _middle(faces, dice, first, stop, ring)
    else:
        totals = _best(faces, dice, stop, None if limit is None else -((keep * floor - limit) // step), ring)
    return from_polynomial(totals, keep * floor, total, step)


def _one_rank(faces: RankedFaces, dice: int, rank: int) -> Distribution:
    """The die at one rank. It is no better than a face when at most `rank` dice are better than that."""
    everything = weight(faces)
    choices = [comb(dice, count) for count in range(rank + 1)]

    def no_better(better: int) -> int:
        rest, terms, power = everything - better, 0, 1
        for choice in choices:
            terms = terms * rest + choice * power
            power *= better
        return int(terms * rest ** (dice - rank))

    counts, better, previous = [], 0, everything**dice
    for score, ways in faces:
        better += ways
        current = no_better(better)
        counts.append((score, previous - current))
        previous = current
        check()
    return gather(counts)


def _closing_ways(ways: int, worse: int, dice: int, stop: int) -> Iterator[tuple[int, int]]:
    """For each number of better dice, from `stop - 1` down: the ways that the other dice show this
    face or a worse one, with enough on this face to fill the kept ranks."""
    dropped = dice - stop
    closing = (ways + worse) ** dropped
    overflow = worse ** (dropped + 1)
    for others in range(dropped + 1, dice + 1):
        closing = closing * (ways + worse) - overflow
        overflow = overflow * ways * others // (others - dropped)
        check()
        yield dice - others, closing


def _best(faces: RankedFaces, dice: int, keep: int, limit: int | None, ring: Ring) -> Polynomial:
    """The total of the best dice. Given the last kept die's face and how many are better, those are a plain sum."""
    worse = weight(faces)
    result, better, base = ring(()), ring(()), faces[0][0]
    choices = [comb(dice, count) for count in range(keep)]
    for score, ways in faces:
        worse -= ways
        base = min(base, score)
        room = None if limit is None else limit - keep * base
        if room is None or room > 0:
            excess, totals = better.right_shift(base), ring(())
            for count, closing in _closing_ways(ways, worse, dice, keep):
                totals = totals * excess if room is None else totals.mul_low(excess, room)
                totals[(keep - count) * (score - base)] += choices[count] * closing
            result += totals.left_shift(keep * base)
        better[score] += ways
    return result


def _best_packed(faces: RankedFaces, dice: int, keep: int, width: int) -> list[int]:
    """As `_best`, with each polynomial packed into one integer, in slots of `width` bytes."""
    worse, slot = weight(faces), 8 * width
    result, better, base = 0, 0, faces[0][0]
    for score, ways in faces:
        worse -= ways
        base = min(base, score)
        excess, totals = better >> base * slot, 0
        for count, closing in _closing_ways(ways, worse, dice, keep):
            totals = totals * excess + (comb(dice, count) * closing << (keep - count) * (score - base) * slot)
        result += totals << keep * base * slot
        better += ways << score * slot
    return unpacked(result, width)


def _best_mixed(scores: Sequence[int], dice: MixedDice, keep: int, width: int) -> list[int]:
    """The total of the best dice of several kinds, with each polynomial packed into slots of `width` bytes.

    The last kept die shows a face if too few dice are better than it, but not too few are as good. So each throw with
    too few dice better than a face is filled up with that face and added, and with the one before it and taken away.
    """
    slot, result, base = 8 * width, 0, scores[0]
    better, worse = [0] * len(dice), [sum(ways) for _, ways in dice]
    for place, score in enumerate(scores):
        kinds = zip((count for count, _ in dice), (some >> base * slot for some in better), worse, strict=True)
        for count, totals in enumerate(_by_number_better(kinds, keep)):
            result += totals << (count * base + (keep - count) * score) * slot
            if place:
                result -= totals << (count * base + (keep - count) * scores[place - 1]) * slot
        for kind, (_, ways) in enumerate(dice):
            better[kind] += ways[place] << score * slot
            worse[kind] -= ways[place]
        base = min(base, score)
    return unpacked(result, width)


def _by_number_better(kinds: Iterable[tuple[int, int, int]], keep: int) -> list[int]:
    """For each number of dice below `keep`: the packed total of the dice that are better than a face, when so many are.

    Each kind is its number of dice, the packed scores of one die's better faces, and the ways of its other faces.
    """
    found = [1] + [0] * (keep - 1)
    for dice, better, worse in kinds:
        before, found, power = found, [0] * keep, 1
        for count in range(min(dice + 1, keep) if better else 1):
            power = power * better if count else 1
            if ways := comb(dice, count) * worse ** (dice - count):
                own = power * ways
                for others in range(keep - count):
                    found[others + count] += before[others] * own
                check()
    return found


def _middle(faces: RankedFaces, dice: int, first: int, stop: int, ring: Ring) -> Polynomial:
    """The total of middle ranks. The dice get their faces best first, and only how many have one matters."""
    worse = weight(faces)
    result = ring(())
    placed = [ring([1])] + [ring(()) for _ in range(stop - 1)]
    for score, ways in faces:
        worse -= ways
        for before, closing in _closing_ways(ways, worse, dice, stop):
            totals, start, choices = placed[before], max(before, first), 1
            result += (totals * closing).left_shift((stop - start) * score)
            for after in range(before + 1, stop):
                choices = choices * ways * (dice - after + 1) // (after - before)
                placed[after] += (totals * choices).left_shift(max(after - start, 0) * score)
                check()
    return result
