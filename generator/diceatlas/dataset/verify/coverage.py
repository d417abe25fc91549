"""That a dataset holds all that its grid asks for, and nothing else."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from diceatlas.dataset import layout
from diceatlas.dataset.families import FAMILIES, Values
from diceatlas.dataset.grid import Grid
from diceatlas.dataset.marks import later_mechanics
from diceatlas.dataset.tables import OUTCOME_TABLES
from diceatlas.dataset.verify.faults import Fault
from diceatlas.mechanics import MECHANICS


def labels_in(connection: sqlite3.Connection, table: str) -> list[str]:
    """Every roll that has rows in the table, or that `rolls` says should have."""
    query = f"SELECT DISTINCT roll FROM {table} UNION SELECT roll FROM rolls WHERE mechanic = ?"
    return [str(label) for (label,) in connection.execute(query, [table])]


def _entries(grid: Grid, name: str) -> list[Values]:
    return [FAMILIES[name].stored(point) for point in grid.region(name).points()]


def check_coverage(folder: Path, grid: Grid, name: str) -> Iterator[Fault]:
    """`name` is a kind of block."""
    entries = _entries(grid, name) if name in FAMILIES else []
    with closing(layout.open_read_only(folder / layout.DATABASE)) as connection:
        if name == "expressions":
            wanted, present = set(grid.expressions), set(labels_in(connection, name))
            # A listed roll stayed here if its own table did not exist yet.
            for later in later_mechanics(connection):
                wanted.update(map(MECHANICS[later].label_of, _entries(grid, later)))
            tables = [table.name for table in OUTCOME_TABLES]
            homeless = f"SELECT roll FROM rolls WHERE mechanic NOT IN ({','.join('?' * len(tables))})"
            yield from (
                Fault("rolls", roll, "its mechanic is no table") for (roll,) in connection.execute(homeless, tables)
            )
        elif name in MECHANICS:
            wanted, present = set(map(MECHANICS[name].label_of, entries)), set(labels_in(connection, name))
        elif name == "entropy":
            wanted = {f"1d{sides}" for (sides,) in entries}
            listed = connection.execute("SELECT roll, roll IN (SELECT roll FROM rolls) FROM entropy")
            present = {roll for roll, is_roll in listed if roll in wanted or not is_roll}
        else:
            key = ", ".join(parameter.name for parameter in FAMILIES[name].parameters)
            wanted = {", ".join(map(str, entry)) for entry in entries}
            present = {", ".join(map(str, row)) for row in connection.execute(f"SELECT {key} FROM {name}")}
    yield from (Fault(name, entry, "the grid asks for it, and it is missing") for entry in sorted(wanted - present))
    yield from (Fault(name, entry, "the grid does not ask for it") for entry in sorted(present - wanted))
