"""The chance that two dice show the same number."""

from diceatlas.catalogue.parameters import LARGER, SMALLER
from diceatlas.catalogue.records import Row
from diceatlas.catalogue.relations import Column, Relation, count_column
from diceatlas.catalogue.source import Source


class Doubles(Source):
    """The source of `doubles`."""

    parameters = (SMALLER, LARGER)
    table = Relation(
        "doubles",
        "Doubles",
        "The chance that two dice show the same number.",
        (
            SMALLER.column,
            LARGER.column,
            count_column("ways", "Ways to throw doubles, in decimal digits."),
            count_column("total_ways", "The number of throws, in decimal digits."),
            Column("probability", float, "Chance of doubles: one in the larger die's sides."),
        ),
        ("smaller", "larger"),
    )

    def rows(self, smaller: int, larger: int) -> list[Row]:
        return [{"ways": str(smaller), "total_ways": str(smaller * larger), "probability": 1 / larger}]

    def recount(self, smaller: int, larger: int) -> list[Row]:
        # The faces that both dice have.
        ways, total = len(range(1, larger + 1)[:smaller]), larger * smaller
        return [{"ways": str(ways), "total_ways": str(total), "probability": ways / total}]
