"""The games that share `game_odds`: those whose settings are among variant, rating and difficulty."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from diceatlas.answers.table import stored_result
from diceatlas.catalogue.faults import Fault
from diceatlas.catalogue.games.game import SHARED_SETTINGS, Game
from diceatlas.catalogue.parameters import Values
from diceatlas.catalogue.records import Row, RowBuffer
from diceatlas.catalogue.relations import Column, Relation, count_column
from diceatlas.catalogue.source import EntrySize, ListedSource
from diceatlas.catalogue.sources.rules import errors_in, text_row
from diceatlas.engine.model import Result
from diceatlas.errors import BadInputError
from diceatlas.maths.digits import from_digits, to_digits
from diceatlas.maths.distribution import Distribution

_USUAL_BITS = 60

GAMES_TABLE = Relation(
    "games",
    "Games",
    "The game systems in game_odds, with their rules.",
    (
        Column("game", str, "The game's key."),
        Column("name", str, "The game's name, which belongs to its publisher."),
        Column("rule", str, "How the dice are read."),
        Column("rating_meaning", str, "What game_odds.rating stands for in this game."),
        Column("difficulty_meaning", str, "What game_odds.difficulty stands for in this game."),
    ),
    ("game",),
)
GAME_ODDS = Relation(
    "game_odds",
    "Odds in games",
    "The chance of each result of a game's roll. One setting's results exclude each other and sum to exactly 1.",
    (
        Column("game", str, "The key of the games table."),
        Column("variant", str, "Which form of the roll; standard if the game has only one."),
        Column("rating", int, "What the player brings: see games.rating_meaning."),
        Column("difficulty", int, "What they are up against: see games.difficulty_meaning; 0 if there is none."),
        Column("result", str, "The result's name."),
        Column("result_order", int, "The result's place, from 0 for the worst."),
        Column("is_success", int, "1 for a success, a partial one included; null for Risk.", nullable=True),
        count_column("ways", "Exact number of ways, in decimal digits; 0 for an impossible result."),
        count_column("total_ways", "The common denominator of this setting, in decimal digits."),
        Column("probability", float, "Chance of exactly this result."),
        Column("at_least", float, "Chance of this result or a better one."),
    ),
    ("game", "variant", "rating", "difficulty", "result_order"),
)


def _result_facts(game: Game) -> list[Row]:
    first = game.table.first_success
    return [
        {"result": result, "result_order": place, "is_success": None if first is None else int(place >= first)}
        for place, result in enumerate(game.table.outcome_names)
    ]


def odds_rows(game: Game, results: Iterable[Result]) -> Iterator[Row]:
    facts = _result_facts(game)
    for result in results:
        if not result.listing.is_exact or result.rows.tail:
            raise BadInputError(f"{game.key} is not exact, and a game in game_odds must be. Cap its dice with min.")
        setting, total = game.shared_settings(result.values), result.rows.total
        at_least, total_ways = total, to_digits(total)
        for fact, ways in zip(facts, result.rows.ways, strict=True):
            figures = {"probability": ways / total, "at_least": at_least / total}
            yield {"game": game.key, **setting, **fact, "ways": to_digits(ways), "total_ways": total_ways, **figures}
            at_least -= ways


def stored_odds(connection: sqlite3.Connection, game: Game, values: Values) -> tuple[Result] | None:
    """A game's result at one choice of settings, from a dataset. None if it is not stored."""
    query = "SELECT ways FROM game_odds WHERE (game, variant, rating, difficulty) = (?, ?, ?, ?) ORDER BY result_order"
    stored = connection.execute(query, [game.key, *game.shared_settings(values).values()])
    if not (counts := [from_digits(ways) for (ways,) in stored]):
        return None
    return (stored_result(game.table.output, values, Distribution(range(len(counts)), counts, sum(counts))),)


def _in_key_order(game: Game) -> list[tuple[int | str, ...]]:
    return sorted(product(*game.table.ranges.values()), key=lambda values: [*game.shared_settings(values).values()])


@dataclass(frozen=True)
class GameOdds(ListedSource):
    """The source of `game_odds` and `games`. An entry is a whole game."""

    games: Mapping[str, Game]
    table = GAME_ODDS
    most_entries_a_chunk = most_entries_a_check = 1

    def for_a_worker(self, entries: Sequence[Values]) -> "GameOdds":
        return GameOdds({key: game for key, game in self.games.items() if (key,) in entries})

    def entries(self) -> list[Values]:
        return [(key,) for key in sorted(self.games)]

    def blocks(self) -> Iterator[tuple[str, Mapping[str, object]]]:
        if self.games:
            yield "games", {"game": sorted(self.games)}

    def texts(self) -> list[Row]:
        return [text_row(game) for game in self.games.values()]

    def measure(self, key: str) -> EntrySize:
        table = self.games[key].table
        return EntrySize(table.size * len(table.outcome_names), _USUAL_BITS)

    def count(self, entries: Sequence[Values], records: RowBuffer) -> None:
        for game in (self.games[str(key)] for (key,) in entries):
            records.add_row("games", game.about)
            with errors_in(f"{game.key}.dice"):
                for row in odds_rows(game, map(game.table.evaluate, _in_key_order(game))):
                    records.add_row(self.name, row)

    def in_words(self, key: Values) -> str:
        return str(key[0])

    def stored_keys(self, connection: sqlite3.Connection) -> list[Values]:
        return list(connection.execute("SELECT game FROM games UNION SELECT game FROM game_odds"))

    def missing(self, connection: sqlite3.Connection, wanted: set[Values]) -> set[Values]:
        return wanted.difference(connection.execute("SELECT game FROM games"))

    def check(self, connection: sqlite3.Connection, keys: Sequence[Values]) -> Iterator[Fault]:
        for (key,) in keys:
            stored: dict[Values, list[Row]] = {}
            for row in connection.execute(GAME_ODDS.in_key_order("game"), [key]):
                named = dict(zip(GAME_ODDS.column_names, row, strict=True))
                stored.setdefault(tuple(named[name] for name in SHARED_SETTINGS), []).append(named)
            problems = list(_game_problems(game, stored)) if (game := self.games.get(str(key))) else []
            for setting, problem in (*problems, *((setting, "there is no such setting") for setting in stored)):
                yield Fault(self.name, "{} ({}, rating {}, difficulty {})".format(key, *setting), problem)


def _game_problems(game: Game, stored: dict[Values, list[Row]]) -> Iterator[tuple[Values, str]]:
    """Recounts every setting of a game, and takes each out of `stored`."""
    from diceatlas.catalogue.sources import rule_checks

    facts, recount = _result_facts(game), rule_checks.new_recounts(game.text)[0]
    for values in _in_key_order(game):
        setting = tuple(game.shared_settings(values).values())
        rows = stored.pop(setting, [])
        if [(row["result_order"], row["result"]) for row in rows] != list(enumerate(game.table.outcome_names)):
            problems = ["its results are not the game's, in order"]
        elif not (problems := list(rule_checks.malformed_counts(rows))):
            truth = recount.count(dict(zip(game.table.ranges, values, strict=True)))
            counts = {place: from_digits(row["ways"]) for place, row in enumerate(rows)}
            problems += rule_checks.own_figures(rows, "result_order", facts)
            problems += rule_checks.against_recount(counts, from_digits(rows[0]["total_ways"]), True, truth)
        yield from ((setting, problem) for problem in problems)
