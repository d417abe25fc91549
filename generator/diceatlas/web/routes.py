"""Which page answers which path, and what becomes of bad input."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

from datasette import Response

from diceatlas.notation.errors import NotationError
from diceatlas.web.pages import about, compare, downloads, find, games, grid, home, roll
from diceatlas.web.pages.problems import refusal
from diceatlas.web.pages.visit import PageError, Visit
from diceatlas.web.site import Site

_PAGES: dict[str, Callable[[Visit], Awaitable[Any]]] = {
    r"/": home.page,
    r"/roll": roll.page,
    r"/roll\.(?P<format>json|csv)": roll.export,
    r"/compare": compare.page,
    r"/find": find.page,
    r"/grid(?:\.(?P<format>csv|md))?": grid.page,
    r"/games": games.index,
    r"/games/(?P<game>[^/]+)": games.page,
    r"/downloads": downloads.page,
    r"/download/(?P<file>.+)": downloads.file,
    r"/about": about.page,
    r"/robots\.txt": home.robots,
}


def routes(site: Site) -> list[tuple[str, Any]]:
    def view(page: Callable[[Visit], Awaitable[Any]]) -> Any:
        async def respond(request: Any, send: Any) -> Any:
            if request.method not in ("GET", "HEAD"):
                return Response.text("The atlas is read-only.", status=405, headers={"allow": "GET, HEAD"})
            visit = Visit(site, request, send)
            await visit.require("view-database")
            try:
                return await page(visit)
            except (NotationError, PageError) as error:
                return await refusal(visit, error)

        return respond

    # Datasette's own download of the database opens it by path, which a rebuild may have changed.
    pages = {**_PAGES, rf"/{re.escape(site.database.route)}\.db": downloads.file}
    return [(f"^{pattern}$", view(page)) for pattern, page in pages.items()]
