"""One file per game, each with a GAME."""

from diceatlas.discovery import declared_in
from diceatlas.games._base import Game

GAMES: dict[str, Game] = {game.key: game for game in sorted(declared_in(__name__, "GAME"), key=lambda found: found.key)}
