"""The answer to bad input: the command's message, with its offers as links."""

from typing import Any

from datasette import Response

from diceatlas.games._lookup import games_like
from diceatlas.notation.errors import NotationError, OverBudgetError
from diceatlas.web.live import BusyError, local_command
from diceatlas.web.pages.visit import PageError, Visit


async def refusal(visit: Visit, error: NotationError | PageError) -> Any:
    is_export = bool(visit.request.url_vars.get("format"))
    if isinstance(error, PageError):
        if is_export:
            return Response.json({"ok": False, "error": str(error), "status": error.status}, status=error.status)
        return await visit.render("problem", error.status, message=str(error), links=error.links)
    status, command = 429 if isinstance(error, BusyError) else 400, None
    if isinstance(error, OverBudgetError | BusyError):
        try:
            await visit.site.live.off_the_loop((await visit.site.query(error.text)).work)
            command = local_command(error.text)
        except NotationError as past_every_limit:
            error = past_every_limit
    if is_export:
        message = f"{error} Run it yourself with: {command}" if command else str(error)
        body = {"ok": False, "error": message, "status": status, "position": error.position, "offers": error.offers}
        return Response.json(body, status=status)
    links = [(offer, _with_offer(visit, error.text, offer)) for offer in error.offers]
    links += [(game.name, visit.site.url(f"/games/{game.key}")) for game in games_like(error.text)]
    context = {"message": error.message, "typed": error.text, "position": error.position}
    return await visit.render("problem", status, links=links, command=command, **context)


def _with_offer(visit: Visit, typed: str, offer: str) -> str:
    """The same page, with the faulty roll replaced."""
    rolls = [offer if text == typed else text for text in visit.texts("q")] or [offer]
    page = "/compare" if visit.request.path.endswith("/compare") else "/roll"
    return visit.site.url(page, q=rolls, view=visit.text("view"), target=visit.text("target"))
