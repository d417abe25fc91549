"""/games, /games/<game>, and a game's table and chart as files"""

import re
from functools import partial
from urllib.parse import unquote

from diceatlas.catalogue.games import GAMES, lookup
from diceatlas.catalogue.games.game import SHARED_SETTINGS, Game
from diceatlas.catalogue.rule_relations import RULE_PREFIX
from diceatlas.catalogue.sources.game_odds import stored_odds
from diceatlas.catalogue.sources.rules import RuleSource
from diceatlas.language.errors import NotationError
from diceatlas.language.settings import resolve
from diceatlas.render.rule_tables import given_notes
from diceatlas.web.data.atlas import Atlas
from diceatlas.web.pages.request import PageRequest, as_arguments
from diceatlas.web.pages.rule_sheet import RuleSheet, Stored, exact_rows, figures_context, sheet_file, table_context
from diceatlas.web.replies import PageError, Reply


def _is_shipped(game: Game) -> bool:
    return game.key in GAMES and GAMES[game.key].heading.title == game.heading.title


def index(request: PageRequest) -> Reply:
    games = request.atlas.games
    named = lookup.games_named(request.text("q"), games)
    listed = sorted(named or games.values(), key=lambda game: game.name.casefold())
    return request.render(
        "games",
        own=[game for game in listed if not _is_shipped(game)],
        shipped=[game for game in listed if _is_shipped(game)],
        is_narrowed=bool(named),
        near=[] if named else lookup.games_like(request.text("q"), games),
        notice=lookup.NOT_AFFILIATED,
    )


def _stored(atlas: Atlas, game: Game) -> Stored:
    if isinstance(source := atlas.info.catalogue.by_name.get(RULE_PREFIX + game.key), RuleSource):
        return partial(source.stored_results, atlas.connection)
    return partial(stored_odds, atlas.connection, game) if game.fits_game_odds else lambda values: None


def notes_of_table(name: str, atlas: Atlas) -> list[str]:
    """The notes for Datasette's page of a rule's own table."""
    source = atlas.info.catalogue.by_name.get(name)
    return [*given_notes(source.game.table), *source.game.table.notes] if isinstance(source, RuleSource) else []


def _given(request: PageRequest, game: Game) -> dict[str, str]:
    """The settings that a request gives. Here one may also be given by its bare name."""
    bare = {name: request.text(name) for name in (*SHARED_SETTINGS, *game.table.ranges) if request.text(name)}
    return game.without_absent(bare | request.settings)


def page(request: PageRequest) -> Reply:
    atlas, name = request.atlas, unquote(request.variable("game") or "")
    try:
        game = lookup.find_game(name, atlas.games)
    except lookup.GameError as error:
        links = [(near.name, atlas.url(f"/games/{near.key}")) for near in error.suggestions]
        raise PageError(str(error), 404, links or [("All games", atlas.url("/games"))]) from None
    path, stored = f"/games/{game.key}", _stored(atlas, game)
    if name != game.key and not request.format:
        return Reply.redirect(atlas.url(path) + f"?{request.query_string}".rstrip("?"))
    context: dict[str, object] = {"game": game, "prefix": "", "is_shipped": _is_shipped(game)}
    try:
        if request.format not in (None, "md", "svg"):
            return exact_rows(game.table.narrowed(_given(request, game)), game.key, str(request.format), stored)
        sheet = RuleSheet(
            request,
            game.table,
            resolve(game.heading, _given(request, game)),
            game.name,
            stored,
            [*game.table.ranges, *SHARED_SETTINGS],
        )
        if request.format:
            return sheet_file(sheet)
        context |= figures_context(sheet) | table_context(sheet, path, {})
    except (NotationError, PageError) as error:
        if request.format:
            raise PageError(error.message) from None
        controls = RuleSheet(request, game.table, resolve(game.heading, {}), game.name)
        typed = {name: request.text(name) or request.settings.get(name) for name in game.table.ranges}
        return request.render("game", 400, **context, controls=controls, typed=typed, message=error.message)
    mentioned = re.findall(r"\w+_\w+", " ".join(game.heading.notes))
    own_table = RULE_PREFIX + game.key in atlas.info.relations
    fixed = sheet.heat_map.fixed if sheet.heat_map else {}
    filters = {f"{setting}__exact": value for setting, value in fixed.items()}
    return request.render(
        "game",
        **context,
        controls=sheet,
        see_also=[atlas.games[key] for key in mentioned if key in atlas.games],
        rows=atlas.table_url(RULE_PREFIX + game.key, **filters)
        if own_table
        else atlas.table_url("game_odds", game=game.key, **fixed),
        copy=atlas.url("/rule", q=game.text, **as_arguments(sheet.chosen)),
        notice=lookup.NOT_AFFILIATED,
    )
