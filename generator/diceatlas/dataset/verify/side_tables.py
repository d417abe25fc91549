"""The tables that are not outcomes, each against a second way of working it out."""

import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from fractions import Fraction
from functools import cache
from itertools import product
from math import log, prod
from pathlib import Path
from typing import Any

from diceatlas.dataset import layout
from diceatlas.dataset.verify import arithmetic
from diceatlas.dataset.verify.faults import Fault, Near, differences
from diceatlas.games import GAMES
from diceatlas.games._base import Game, Kinds, Part, Setting
from diceatlas.maths.digits import to_digits
from diceatlas.notation.parser import parse_roll
from diceatlas.recount.interpreter import recount

Key = tuple[Any, ...]
_GAME_DEPTH_BITS = 130


def _select(folder: Path, query: str, *parameters: object) -> Iterator[sqlite3.Row]:
    with closing(layout.open_read_only(folder / layout.DATABASE)) as connection:
        connection.row_factory = sqlite3.Row
        yield from connection.execute(query, parameters)


def _doubles(smaller: int, larger: int) -> dict[str, Any]:
    # The faces that both dice have.
    ways, total = len(range(1, larger + 1)[:smaller]), larger * smaller
    return {"ways": str(ways), "total_ways": str(total), "probability": ways / total}


def _pool(dice: int, sides: int) -> dict[str, Any]:
    counts = {
        "permutations": prod([sides] * dice),
        "combinations": prod(range(sides, sides + dice)) // prod(range(1, dice + 1)),
        "all_different": prod(range(sides, sides - dice, -1)),
    }
    return {name: to_digits(count) for name, count in counts.items()}


def _check(percent: int) -> dict[str, Any]:
    return {"entropy_bits": Near(-sum(p / 100 * log(p / 100, 2) for p in (percent, 100 - percent) if p))}


def _single_die(label: str) -> dict[str, Any]:
    found = re.fullmatch("1d([1-9][0-9]*)", label)
    if not found:
        raise ValueError("it is neither in rolls nor a single die")
    return arithmetic.entropy_row(int(found[1]), Near(log(int(found[1]), 2)))


# For each: the query, how many leading columns are the key, and the rest of the row from that key.
SIDE_TABLES: dict[str, tuple[str, int, Callable[..., dict[str, Any]]]] = {
    "doubles": ("SELECT * FROM doubles", 2, _doubles),
    "pools": ("SELECT * FROM pools", 2, _pool),
    "checks": ("SELECT * FROM checks", 1, _check),
    "entropy": ("SELECT * FROM entropy WHERE roll NOT IN (SELECT roll FROM rolls)", 1, _single_die),
}


def check_side_table(folder: Path, table: str) -> Iterator[Fault]:
    query, key_length, expected = SIDE_TABLES[table]
    for row in _select(folder, query):
        subject = ", ".join(f"{name} {row[name]}" for name in row.keys()[:key_length])
        try:
            yield from (
                Fault(table, subject, problem) for problem in differences(dict(row), expected(*row[:key_length]))
            )
        except (ArithmeticError, KeyError, TypeError, ValueError) as error:
            yield Fault(table, subject, f"this row should not exist: {error}")


@cache
def _readings(part: Part) -> tuple[dict[Any, int], int]:
    if not isinstance(part, Kinds):
        counts, total = recount(parse_roll(part), _GAME_DEPTH_BITS)
        return dict(counts), total
    if not part.dice:
        return {(0,) * len(part.kinds): 1}, 1
    # One die more than the pool before.
    fewer, total = _readings(part._replace(dice=part.dice - 1))
    tallies: Counter[Key] = Counter()
    for (tally, ways), face in product(fewer.items(), range(1, part.sides + 1)):
        tallies[tuple(count + (face in kind) for count, kind in zip(tally, part.kinds, strict=True))] += ways
    return tallies, total * part.sides


def _recounted_settings(game: Game) -> Iterator[tuple[Setting, Counter[str], int]]:
    for variant, rating in product(game.variants, game.rating.values):
        parts, totals = zip(*map(_readings, game.dice(variant, rating)), strict=True)
        throws = [
            (readings, prod(part[reading] for part, reading in zip(parts, readings, strict=True)))
            for readings in product(*parts)
        ]
        for difficulty in game.difficulty.values:
            setting, counts = Setting(variant, rating, difficulty), Counter[str]()
            for readings, ways in throws:
                counts[game.result(setting, *readings)] += ways
            yield setting, counts, prod(totals)


def check_game(folder: Path, key: str) -> Iterator[Fault]:
    stored: dict[Key, list[sqlite3.Row]] = {}
    for row in _select(folder, "SELECT * FROM game_odds WHERE game = ? ORDER BY result_order", key):
        stored.setdefault(tuple(row[1:4]), []).append(row)

    def named(setting: Iterable[object]) -> str:
        return "{} ({}, rating {}, difficulty {})".format(key, *setting)

    if game := GAMES.get(key):
        for setting, counts, total in _recounted_settings(game):
            problems = _setting_problems(game, stored.pop(setting, []), counts, total)
            yield from (Fault("game_odds", named(setting), problem) for problem in problems)
    yield from (Fault("game_odds", named(setting), "there is no such setting") for setting in stored)


def _setting_problems(game: Game, rows: list[sqlite3.Row], counts: Counter[str], throws: int) -> Iterator[str]:
    if [(row["result_order"], row["result"]) for row in rows] != list(enumerate(game.results)):
        yield "its results are not the game's, in order"
        return
    if not all(re.fullmatch("0|[1-9][0-9]{0,999}", row[name]) for row in rows for name in ("ways", "total_ways")):
        yield "ways must be plain digits"
        return
    ways = [int(row["ways"]) for row in rows]
    if not (total := sum(ways)):
        yield "no result has any ways"
        return
    unseen = Fraction(throws - counts.total(), throws)
    for order, row in enumerate(rows):
        expected = {
            "total_ways": str(total),
            "is_success": game.is_success(row["result"]),
            "probability": ways[order] / total,
            "at_least": sum(ways[order:]) / total,
        }
        yield from (f"{row['result']}: {problem}" for problem in differences(dict(row), expected))
        if not 0 <= Fraction(ways[order], total) - Fraction(counts[row["result"]], throws) <= unseen:
            yield f"{row['result']}: ways differ from the recount"
