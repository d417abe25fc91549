"""The `rolls` table, where each roll of every outcome table has one row."""

from collections.abc import Iterable

from diceatlas.catalogue.mechanic import Mechanic
from diceatlas.catalogue.records import Row
from diceatlas.catalogue.relations import Column, Index, Relation, count_column, logarithm_column
from diceatlas.language.english import describe
from diceatlas.language.normal_form import Roll, pools_in
from diceatlas.maths import figures
from diceatlas.maths.digits import to_digits
from diceatlas.maths.listing import Listing


def rolls_table(mechanics: Iterable[Mechanic]) -> Relation:
    common = "; ".join(f"{mechanic.name} ({mechanic.common_rule})" for mechanic in mechanics if mechanic.common_rule)
    columns = (
        Column("roll", str, "The roll in its canonical notation."),
        Column("mechanic", str, "The table that holds its outcomes."),
        Column("description", str, "The roll in plain English."),
        Column("dice", int, "How many dice are thrown, before rerolls and explosions.", nullable=True),
        Column("sides", int, "Sides on each die; null for mixed, Fudge or custom dice.", nullable=True),
        Column("min_outcome", int, "The lowest outcome; null if it lies in the tail.", nullable=True),
        Column("max_outcome", int, "The highest outcome; null if it lies in the tail.", nullable=True),
        count_column("total_ways", "The number of throws, or else a common denominator, in decimal digits."),
        count_column("tail_ways", "Ways that no row lists, in decimal digits; 0 unless the roll is unbounded."),
        Column("tail_probability", float, "Chance of all that is not listed; below 1e-12."),
        Column("mean", float, "The average outcome."),
        Column("stdev", float, "The spread: the standard deviation."),
        Column("skewness", float, "Above 0 if the long tail is high; null for a single outcome.", nullable=True),
        Column("median", int, "The lowest outcome whose at_most is 1/2 or more."),
        Column("mode", int, "The lowest of the likeliest outcomes."),
        Column("is_symmetric", int, "1 if the distribution is its own mirror image."),
        Column("is_common", int, f"1 for rolls thrown in real games: {common}."),
        logarithm_column("entropy_bits", "The mean surprisal: how unpredictable the roll is."),
        Column("shape", str, "Equal for rolls that differ by an added constant; null if unbounded.", nullable=True),
        Column("is_exact", int, "0 if the rows are only within tail_probability of the truth."),
    )
    indexes = (
        Index("rolls_by_shape", ("shape",)),
        Index("rolls_by_mechanic", ("mechanic", "sides", "dice")),
        # Partial, so that the planner sees how few these are, and starts a join from them.
        Index("rolls_by_common", ("entropy_bits",), "is_common = 1"),
    )
    description = "One row for each distribution in the atlas, with its summary figures."
    return Relation("rolls", "Every roll", description, columns, ("roll",), indexes, is_shared=True)


def dice_and_sides(roll: Roll) -> Row:
    pools = list(pools_in(roll))
    sides = {None if pool.die.faces else pool.die.sides for pool in pools}
    return {"dice": sum(pool.dice for pool in pools), "sides": sides.pop() if len(sides) == 1 else None}


def summary_row(roll: Roll, listing: Listing, columns: figures.Columns) -> Row:
    """A roll's row of `rolls`, all but its label, its table, and whether it is common."""
    rows, summary = listing.rows, listing.summary(columns)
    return {
        "description": describe(roll),
        **dice_and_sides(roll),
        "min_outcome": summary.min_outcome,
        "max_outcome": summary.max_outcome,
        "total_ways": to_digits(rows.total),
        "tail_ways": to_digits(rows.tail),
        "tail_probability": rows.tail / rows.total,
        "mean": float(summary.mean),
        "stdev": summary.stdev,
        "skewness": summary.skewness,
        "median": summary.median,
        "mode": summary.mode,
        "is_symmetric": int(summary.is_symmetric),
        "entropy_bits": summary.entropy_bits,
        "shape": None if rows.tail else figures.shape(rows, columns.ways),
        "is_exact": int(listing.is_exact),
    }
