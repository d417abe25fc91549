"""How unpredictable each roll is. Every roll adds its own row; a grid asks here for single dice."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import log, log2

from diceatlas.catalogue import arithmetic
from diceatlas.catalogue.faults import Approx, Fault, differences
from diceatlas.catalogue.parameters import SIDES, Values
from diceatlas.catalogue.records import Row, RowBuffer
from diceatlas.catalogue.relations import Column, Relation, logarithm_column
from diceatlas.catalogue.source import Source
from diceatlas.maths.figures import equivalent_die

ENTROPY = Relation(
    "entropy",
    "Entropy",
    "How unpredictable each roll is, along with single dice too large to list.",
    (
        Column("roll", str, "The roll in its canonical notation."),
        Column("outcomes", int, "How many outcomes are possible; null if unbounded.", nullable=True),
        logarithm_column("entropy_bits", "The mean surprisal."),
        logarithm_column(
            "max_entropy_bits", "log2 of outcomes: the most there could be; null if unbounded.", nullable=True
        ),
        logarithm_column("equivalent_die", "Sides of the fair die that is as unpredictable: 2 to the entropy."),
    ),
    ("roll",),
    is_shared=True,
)


def entropy_row(label: str, outcomes: int | None, bits: float) -> Row:
    return {
        "roll": label,
        "outcomes": outcomes,
        "entropy_bits": bits,
        "max_entropy_bits": log2(outcomes) if outcomes else None,
        "equivalent_die": equivalent_die(bits),
    }


class SingleDice(Source):
    """The source of the entropy of single dice."""

    # These dice are never listed face by face, so they may run to 2^20.
    parameters = (replace(SIDES, limits=range(1, 2**20 + 1)),)
    table = ENTROPY

    def count(self, entries: Sequence[Values], records: RowBuffer) -> None:
        for (sides,) in entries:
            records.add_row(self.name, entropy_row(f"1d{sides}", int(sides), log2(int(sides))))

    def key_of(self, values: Values) -> str:
        return f"1d{values[0]}"

    def in_words(self, key: str) -> str:
        return f"roll {key}"

    def stored_keys(self, connection: sqlite3.Connection) -> list[str]:
        query = "SELECT roll FROM entropy WHERE roll NOT IN (SELECT roll FROM rolls)"
        return [str(label) for (label,) in connection.execute(query)]

    def missing(self, connection: sqlite3.Connection, wanted: set[str]) -> set[str]:
        """The wanted dice that have no row. A die that is also a roll has that roll's row."""
        return wanted.difference(label for (label,) in connection.execute("SELECT roll FROM entropy"))

    def check(self, connection: sqlite3.Connection, keys: Sequence[str]) -> Iterator[Fault]:
        for label in keys:
            if not (die := re.fullmatch("1d([1-9][0-9]{0,9})", label)):
                yield Fault(
                    self.name,
                    self.in_words(label),
                    "this row should not exist: it is neither in rolls nor a single die",
                )
                continue
            row = connection.execute(ENTROPY.in_key_order("roll"), [label]).fetchone()
            expected = arithmetic.entropy_row(int(die[1]), Approx(log(int(die[1]), 2)))
            for problem in differences(dict(zip(ENTROPY.column_names, row, strict=True)), expected):
                yield Fault(self.name, self.in_words(label), problem)
