"""Finding games by name."""

import json
import re

from diceatlas import odds
from diceatlas.catalogue.games import GAMES
from diceatlas.catalogue.games.lookup import games_named
from support import ROOT

FIRST_NAMES = json.loads((ROOT / "tests" / "released" / "format-1" / "game-names.json").read_text())


def game(key, **settings):
    return odds(GAMES[key].text, settings)


def squeezed(name):
    return re.sub(r"[\W_]+", "", name.casefold())


def test_every_name_and_fragment_that_found_one_game_still_finds_it():
    names = {key: list(map(squeezed, entry["names"])) for key, entry in FIRST_NAMES.items()}
    whole = [name for own in names.values() for name in own]
    for part in {
        name[start:stop] for name in whole for start in range(len(name)) for stop in range(start + 2, start + 9)
    } | set(whole):
        found = [key for key, own in names.items() if part in own] or [
            key
            for key, own in names.items()
            if any(part in n if len(part) > 2 else len(part) == 2 and n.startswith(part) for n in own)
        ]
        if len(found) == 1:
            assert [game.key for game in games_named(part, GAMES)] == found, part


def test_every_game_is_found_by_its_own_names_and_every_variant_by_its_label():
    for game_ in GAMES.values():
        assert all(games_named(name, GAMES) == [game_] for name in (game_.key, game_.name, *game_.heading.aliases))
    for key, entry in FIRST_NAMES.items():
        for variant, label in entry["variants"].items():
            table = GAMES[key].table.narrowed(GAMES[key].without_absent({"variant": label}))
            assert table.ranges.get("variant", ["standard"]) == [variant]
