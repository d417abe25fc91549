"""The largest set of equal dice."""

from collections.abc import Mapping
from functools import reduce
from math import comb

from diceatlas.budget import check
from diceatlas.maths.distribution import Distribution


def largest_match(faces_by_ways: Mapping[int, int], dice: int) -> Distribution:
    """The size of the largest set. `faces_by_ways` says how many faces have so many ways: {1: 6} for a d6."""
    pascal = [[comb(n, k) for k in range(n + 2)] for n in range(dice + 1)]
    everything = sum(ways * faces for ways, faces in faces_by_ways.items())

    def interleave(left: list[int], right: list[int]) -> list[int]:
        return [sum(pascal[n][k] * left[k] * right[n - k] for k in range(n + 1)) for n in range(dice + 1)]

    def throws_within(most: int, ways: int, faces: int) -> list[int]:
        # Throws of 0, 1, ... dice with no face more than `most` times: a power of a cut exponential series.
        throws = [1]
        for n in range(1, dice + 1):
            check()
            row = pascal[n - 1]
            throws.append(sum((faces * row[k - 1] - row[k]) * throws[n - k] for k in range(1, min(most, n) + 1)))
        return [count * ways**n for n, count in enumerate(throws)]

    counts, previous = [], 0
    for most in range(1, dice + 1):
        if 2 * most > dice:
            # Only one face can have more than half the dice.
            one_face = sum(
                faces * ways**most * (everything - ways) ** (dice - most) for ways, faces in faces_by_ways.items()
            )
            counts.append(pascal[dice][most] * one_face)
        else:
            within = reduce(interleave, (throws_within(most, *kind) for kind in faces_by_ways.items()))[dice]
            counts.append(within - previous)
            previous = within
    return Distribution.from_run(1, counts, everything**dice)
