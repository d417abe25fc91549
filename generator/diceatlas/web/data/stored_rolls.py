"""Answers read from the tables."""

import sqlite3
from dataclasses import fields

from diceatlas.answers.answer import Answer, Query
from diceatlas.budget import expect
from diceatlas.catalogue.contents import STANDARD
from diceatlas.engine.model import Result
from diceatlas.maths.digits import all_to_digits, from_digits
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.figures import shape
from diceatlas.maths.listing import Listing, Summary

_TABLE_NAMES = {table.name for table in STANDARD.outcome_tables}
# To read it, and then to draw or export it.
_SECONDS_A_ROW = 6e-6


def roll_row(connection: sqlite3.Connection, label: str) -> sqlite3.Row | None:
    row: sqlite3.Row | None = connection.execute("SELECT * FROM rolls WHERE roll = ?", [label]).fetchone()
    return row


def stored_rows(connection: sqlite3.Connection, roll: sqlite3.Row) -> Distribution:
    table = roll["mechanic"] if roll["mechanic"] in _TABLE_NAMES else "outcomes"
    if roll["min_outcome"] is not None and roll["max_outcome"] is not None and table != "expressions":
        expect((roll["max_outcome"] - roll["min_outcome"]) * _SECONDS_A_ROW)
    cursor = connection.cursor()
    cursor.row_factory = None
    query = f"SELECT outcome, ways FROM {table} WHERE roll = ? ORDER BY outcome"
    outcomes, ways = zip(*cursor.execute(query, [roll["roll"]]), strict=True)
    expect(len(ways) * _SECONDS_A_ROW)
    return Distribution(outcomes, list(map(from_digits, ways)), from_digits(roll["total_ways"]))


def stored_answer(connection: sqlite3.Connection, query: Query) -> Answer | None:
    """A query's answer from the tables. None if its roll is not stored, or if the rows cannot settle its question."""
    model = query.model
    if model.is_rule or not (roll := roll_row(connection, model.label)):
        return None
    listing = Listing(stored_rows(connection, roll), bool(roll["is_exact"]), roll["min_outcome"], roll["max_outcome"])
    result = Result(model.outputs[0], (), listing)
    if result.chance and not result.chance.is_exact:
        return None
    return Answer(model, result, Summary(*(roll[field.name] for field in fields(Summary))))


def shape_of(rows: Distribution) -> str | None:
    """What `rolls.shape` would be for a roll that is not stored."""
    return None if rows.tail else shape(rows, all_to_digits(rows.ways, rows.total))
