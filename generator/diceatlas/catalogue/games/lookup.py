"""Finds games by the names that people give them."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches

from diceatlas.catalogue.games import format_1_ranges
from diceatlas.catalogue.games.game import Game
from diceatlas.errors import BadInputError
from diceatlas.user_text import match_key, printable

NOT_AFFILIATED = "Game names belong to their publishers. Dice Atlas is not affiliated with any of them."
Games = Mapping[str, Game]


class GameError(BadInputError):
    """No one game has this name. `suggestions` are those that may have been meant."""

    def __init__(self, message: str, suggestions: Iterable[Game] = ()) -> None:
        super().__init__(message)
        self.suggestions = list(suggestions)


def _names(game: Game) -> list[str]:
    return [match_key(name) for name in (game.key, game.name, *game.heading.aliases)]


def _is_part(wanted: str, name: str) -> bool:
    return wanted in name if len(wanted) > 2 else len(wanted) == 2 and name.startswith(wanted)


def _named(wanted: str, games: Iterable[Game]) -> list[Game]:
    names = {game: _names(game) for game in games}
    exact = [game for game in names if wanted and wanted in names[game]]
    return exact or [game for game in names if any(_is_part(wanted, name) for name in names[game])]


def games_named(text: str, games: Games) -> list[Game]:
    """The game of exactly this name, or else those whose name contains it.

    What finds one game among those of the first release keeps finding it, whatever has been added since.
    """
    if text in games:
        return [games[text]]
    first = _named(match_key(text), (games[key] for key in format_1_ranges() if key in games))
    return first if len(first) == 1 else _named(match_key(text), games.values())


def games_like(text: str, games: Games) -> list[Game]:
    by_name = {name: game for game in games.values() for name in _names(game)}
    return list(dict.fromkeys(by_name[name] for name in get_close_matches(match_key(text)[:60], by_name, 3, 0.7)))


def find_game(text: str, games: Games) -> Game:
    found = games_named(text, games)
    if len(found) == 1:
        return found[0]
    shown = printable(text[:60])
    problem = f"More than one game is called '{shown}'." if found else f"There is no game called '{shown}'."
    if near := found or games_like(text, games):
        raise GameError(f"{problem} Did you mean {' or '.join(game.key for game in near)}?", near)
    raise GameError(f"{problem} The games are: {', '.join(games)}.")
