"""The part of /find that searches a game's or a rule's settings for a chance or a mean."""

from typing import NamedTuple

from diceatlas.answers.nearest import USUAL_ROWS, Goal, nearest, read_goal
from diceatlas.answers.summary import SummaryTable, read_target
from diceatlas.answers.table import RuleTable
from diceatlas.catalogue.games.game import Game
from diceatlas.catalogue.games.lookup import GameError, find_game
from diceatlas.language.errors import NotationError
from diceatlas.render import rule_tables
from diceatlas.render.figure_tables import Cell, FigureTable, Line
from diceatlas.web.data.atlas import Atlas
from diceatlas.web.limits import ROLL_BUDGET, TABLE_BUDGET
from diceatlas.web.pages.games import stored_results
from diceatlas.web.pages.request import PageRequest, as_arguments
from diceatlas.web.pages.rule_files import results_for_summary
from diceatlas.web.replies import PageError

_MOST_ROWS = 1000


class SettingsSearch(NamedTuple):
    """A search of one game's settings: the rows that it found, the address of each, or else its `problem`."""

    game: Game | None = None
    table: FigureTable | None = None
    links: list[str] | None = None
    notes: list[str] | None = None
    problem: str = ""


def goal_text(request: PageRequest) -> str:
    """The goal as `--near` takes it, from `near`, or else from the `chance` or `mean` of a search for rolls."""
    chance = request.text("chance").removesuffix("%")
    return request.text("near") or (f"{chance}%" if chance else request.text("mean"))


def search_settings(request: PageRequest) -> SettingsSearch:
    game = None
    try:
        game = find_game(request.text("rule"), request.atlas.games)
        return _search(request, game) if goal_text(request) else SettingsSearch(game)
    except (NotationError, PageError) as error:
        return SettingsSearch(game, problem=error.message)
    except GameError as error:
        return SettingsSearch(problem=str(error))


def _search(request: PageRequest, game: Game) -> SettingsSearch:
    table = game.table.narrowed(game.without_absent(request.settings)).with_output(request.output)
    target = read_target([table.model], request.text("target") or None)
    goal = read_goal(goal_text(request), table.model.outputs, target)
    most = request.whole("top", 1, _MOST_ROWS, "Rows") or USUAL_ROWS
    with table.model.metered(TABLE_BUDGET):
        found = nearest(_summary(request.atlas, game, table, goal), goal, most)
    headings, *rows = rule_tables.readable_summary(table.heading, found, table.constants)
    lines = [Line(str(place), list(map(Cell, row))) for place, row in enumerate(rows, 1)]
    chosen = (as_arguments(dict(zip(table.ranges, row.values, strict=True))) for row in found.rows)
    links = [
        request.atlas.url(f"/games/{game.key}", output=None if table.model.is_program else row.output.name, **settings)
        for row, settings in zip(found.rows, chosen, strict=True)
    ]
    known = ["rule", "near", "target", "output", "top", *request.setting_arguments]
    known += [name for name in ("chance", "mean") if request.text(name) and not request.text("near")][:1]
    notes = [*rule_tables.given_notes(table), *table.notes, *goal.notes, *rule_tables.summary_notes(found)]
    title = f"{game.name}: the {len(lines):,} nearest of {table.size:,} settings, by {goal.figure}"
    return SettingsSearch(game, FigureTable(title, ["Rank", *headings], lines), links, notes + request.ignored(known))


def _summary(atlas: Atlas, game: Game, table: RuleTable, goal: Goal) -> SummaryTable:
    """The table's summary: from the dataset's own if that has all that is asked, and otherwise from its rows."""
    source = atlas.info.catalogue.rule_source(game.key)
    ranges = {name: set(values) for name, values in table.ranges.items()}
    is_stored = all(values <= set(game.table.ranges[name]) for name, values in ranges.items())
    if not (source and source.has_summary and is_stored and goal.target is None) or table.model.is_program:
        return SummaryTable.of(table, results_for_summary(table, stored_results(atlas, game)), goal.target, ROLL_BUDGET)
    rows = [
        row
        for row in source.stored_summary(atlas.connection)
        if row.output in table.model.outputs and all(map(set.__contains__, ranges.values(), row.values))
    ]
    return SummaryTable(table.ranges, table.model.lists_outputs, rows)
