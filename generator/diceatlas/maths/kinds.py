"""Big pools, counted by how many dice show each kind of face."""

from collections.abc import Sequence

from diceatlas.maths.sums import binomial


def count_kinds(dice: int, kinds: Sequence[int], others: int) -> dict[tuple[int, ...], int]:
    """Ways of each tally. `kinds` holds the number of faces of each kind; `others` belong to none."""
    if not kinds:
        return {(): others**dice}
    return {
        (count, *rest): ways * rest_ways
        for count, ways in enumerate(binomial(dice, kinds[0], 1))
        for rest, rest_ways in count_kinds(dice - count, kinds[1:], others).items()
        if ways * rest_ways
    }
