"""The answer to bad input: the command's message, with its offers as links."""

from dataclasses import replace

from diceatlas.catalogue.games.lookup import games_like
from diceatlas.engine.queries import refuse_if_past_every_budget
from diceatlas.language.errors import NotationError, OverBudgetError, changed_lines
from diceatlas.web.limits import local_command
from diceatlas.web.pages.request import Visit, as_arguments
from diceatlas.web.replies import PageError, Reply


def refusal(visit: Visit, error: NotationError | PageError) -> Reply:
    if isinstance(error, NotationError):
        return _refuse_roll(visit, error)
    if visit.format:
        reply = Reply.error_as_json(error.message, error.status, title=None)
    else:
        reply = visit.render("problem", error.status, message=error.message, links=error.links)
    return replace(reply, headers={"retry-after": "5"}) if error.status == 429 else reply


def with_local_command(visit: Visit, error: NotationError, command: str = "odds") -> tuple[NotationError, str | None]:
    """What is too heavy for the site may not be for the command, unless it plainly is."""
    if not isinstance(error, OverBudgetError):
        return error, None
    try:
        refuse_if_past_every_budget(error.text)
    except NotationError as past_every_limit:
        return past_every_limit, None
    return error, local_command(error.text, visit.settings, command)


def _refuse_roll(visit: Visit, error: NotationError) -> Reply:
    error, command = with_local_command(visit, error)
    if visit.format:
        message = f"{error} Run it yourself with: {command}" if command else str(error)
        place = {"position": error.position, "line": error.line, "column": error.column}
        return Reply.error_as_json(message, 400, **place, offers=error.offers)
    links = [(changed_lines(error.text, offer), _with_offer(visit, offer)) for offer in error.offers]
    links += [(game.name, visit.atlas.url(f"/games/{game.key}")) for game in games_like(error.text, visit.atlas.games)]
    return visit.render("problem", 400, links=links, command=command, message=error.message, error=error)


def _with_offer(visit: Visit, offer: str) -> str:
    return visit.atlas.url(
        "/roll", q=offer, dialect=visit.dialect, view=visit.text("view"), **as_arguments(visit.settings)
    )
