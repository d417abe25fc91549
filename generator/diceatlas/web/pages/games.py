"""/games, /games/<game>, and a game's table and chart as files"""

import re
from functools import partial
from urllib.parse import unquote

from diceatlas.catalogue.games import GAMES, lookup
from diceatlas.catalogue.games.game import SHARED_SETTINGS, Game
from diceatlas.catalogue.sources.game_odds import stored_odds
from diceatlas.catalogue.sources.rules import PREFIX, RuleSource
from diceatlas.language.errors import NotationError
from diceatlas.language.settings import choose
from diceatlas.render.rule_tables import given_notes
from diceatlas.web.data.atlas import Atlas
from diceatlas.web.pages.request import Visit, as_arguments
from diceatlas.web.pages.rule_sheet import RuleSheet, Stored, exact_rows, figures_context, sheet_file, table_context
from diceatlas.web.replies import PageError, Reply


def _is_shipped(game: Game) -> bool:
    return game.key in GAMES and GAMES[game.key].heading.title == game.heading.title


def index(visit: Visit) -> Reply:
    games = visit.atlas.games
    named = lookup.games_named(visit.text("q"), games)
    listed = sorted(named or games.values(), key=lambda game: game.name.casefold())
    return visit.render(
        "games",
        own=[game for game in listed if not _is_shipped(game)],
        shipped=[game for game in listed if _is_shipped(game)],
        is_narrowed=bool(named),
        near=[] if named else lookup.games_like(visit.text("q"), games),
        notice=lookup.NOT_AFFILIATED,
    )


def _stored(atlas: Atlas, game: Game) -> Stored:
    if isinstance(source := atlas.holdings.catalogue.by_name.get(PREFIX + game.key), RuleSource):
        return partial(source.stored_entry, atlas.connection)
    return partial(stored_odds, atlas.connection, game) if game.fits_game_odds else lambda values: None


def notes_of_table(name: str, atlas: Atlas) -> list[str]:
    """For Datasette's page of a rule's own table."""
    source = atlas.holdings.catalogue.by_name.get(name)
    return [*given_notes(source.game.table), *source.game.table.notes] if isinstance(source, RuleSource) else []


def _given(visit: Visit, game: Game) -> dict[str, str]:
    """Here a setting may also be given by its bare name."""
    bare = {name: visit.text(name) for name in (*SHARED_SETTINGS, *game.table.ranges) if visit.text(name)}
    return game.without_absent(bare | visit.settings)


def page(visit: Visit) -> Reply:
    atlas, name = visit.atlas, unquote(visit.variable("game") or "")
    try:
        game = lookup.find_game(name, atlas.games)
    except lookup.GameError as error:
        links = [(near.name, atlas.url(f"/games/{near.key}")) for near in error.suggestions]
        raise PageError(str(error), 404, links or [("All games", atlas.url("/games"))]) from None
    path, stored = f"/games/{game.key}", _stored(atlas, game)
    if name != game.key and not visit.format:
        return Reply.redirect(atlas.url(path) + f"?{visit.query_string}".rstrip("?"))
    context: dict[str, object] = {"game": game, "prefix": "", "is_shipped": _is_shipped(game)}
    try:
        if visit.format not in (None, "md", "svg"):
            return exact_rows(game.table.narrowed(_given(visit, game)), game.key, str(visit.format), stored)
        sheet = RuleSheet(
            visit,
            game.table,
            choose(game.heading, _given(visit, game)),
            game.name,
            stored,
            [*game.table.ranges, *SHARED_SETTINGS],
        )
        if visit.format:
            return sheet_file(sheet)
        context |= figures_context(sheet) | table_context(sheet, path, {})
    except (NotationError, PageError) as error:
        if visit.format:
            raise PageError(error.message) from None
        controls = RuleSheet(visit, game.table, choose(game.heading, {}), game.name)
        typed = {name: visit.text(name) or visit.settings.get(name) for name in game.table.ranges}
        return visit.render("game", 400, **context, controls=controls, typed=typed, message=error.message)
    mentioned = re.findall(r"\w+_\w+", " ".join(game.heading.notes))
    own_table = PREFIX + game.key in atlas.holdings.relations
    fixed = sheet.heat_map.fixed if sheet.heat_map else {}
    filters = {f"{setting}__exact": value for setting, value in fixed.items()}
    return visit.render(
        "game",
        **context,
        controls=sheet,
        see_also=[atlas.games[key] for key in mentioned if key in atlas.games],
        rows=atlas.table_url(PREFIX + game.key, **filters)
        if own_table
        else atlas.table_url("game_odds", game=game.key, **fixed),
        copy=atlas.url("/rule", q=game.text, **as_arguments(sheet.chosen)),
        notice=lookup.NOT_AFFILIATED,
    )
