"""How many different results a pool of like dice has."""

from math import comb, log2, perm, prod

from diceatlas.catalogue.parameters import DICE, SIDES
from diceatlas.catalogue.records import Row
from diceatlas.catalogue.relations import Relation, count_column
from diceatlas.catalogue.source import EntrySize, Source
from diceatlas.maths.digits import to_digits


def _row(permutations: int, combinations: int, all_different: int) -> Row:
    return {
        "permutations": to_digits(permutations),
        "combinations": to_digits(combinations),
        "all_different": to_digits(all_different),
    }


class Pools(Source):
    """The source of `pools`."""

    parameters = (DICE, SIDES)
    table = Relation(
        "pools",
        "Pool sizes",
        "How many different results a pool of like dice has.",
        (
            DICE.column,
            SIDES.column,
            count_column("permutations", "Results when order matters, in decimal digits. They are equally likely."),
            count_column("combinations", "Results with order ignored, in decimal digits. They are not equally likely."),
            count_column("all_different", "Ordered results with no face repeated, in decimal digits."),
        ),
        ("dice", "sides"),
    )

    def measure(self, dice: int, sides: int) -> EntrySize:
        return EntrySize(1, 2 * dice * log2(sides))

    def rows(self, dice: int, sides: int) -> list[Row]:
        return [_row(sides**dice, comb(sides + dice - 1, dice), perm(sides, dice))]

    def recount(self, dice: int, sides: int) -> list[Row]:
        combinations = prod(range(sides, sides + dice)) // prod(range(1, dice + 1))
        return [_row(prod([sides] * dice), combinations, prod(range(sides, sides - dice, -1)))]
