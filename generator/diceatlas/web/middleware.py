"""Mends requests for Datasette's own pages of our database."""

import re
from typing import Any
from urllib.parse import parse_qs

from datasette import Response

from diceatlas.dataset.queries import QUERIES
from diceatlas.dataset.tables import RELATIONS
from diceatlas.web.database import WANTS_EVERY_ROW
from diceatlas.web.site import Site


class Middleware:
    def __init__(self, app: Any, site: Site) -> None:
        self._app, self._site = app, site
        self._ours = re.compile(rf".*?/{re.escape(site.database.route)}(?:/(?P<name>\w+))?(?:\.(?P<format>\w+))?")

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        page = self._ours.fullmatch(scope["path"]) if scope["type"] == "http" else None
        if not page:
            await self._app(scope, receive, send)
            return
        name, query = page["name"], scope.get("query_string", b"")
        arguments = parse_qs(query.decode("latin-1"))
        if problem := _problem(name, arguments):
            await (await self._refusal(problem, page["format"])).asgi_send(send)
            return
        extra = []
        if name in RELATIONS:
            # Suggested facets scan a whole table.
            if self._site.datasette.setting("suggest_facets") and "_nosuggest" not in arguments:
                extra.append(b"_nosuggest=1")
            # The plain CSV link would stop at 1,000 rows with no sign of it.
            if (
                page["format"] == "csv"
                and arguments.get("_size") == ["max"]
                and not {"_next", "_stream"} & set(arguments)
            ):
                extra.append(b"_stream=on")
        is_export = page["format"] == "csv" if name is None else name in QUERIES and page["format"] in ("csv", "json")
        token = WANTS_EVERY_ROW.set(is_export)
        try:
            await self._app({**scope, "query_string": b"&".join(filter(None, [query, *extra]))}, receive, send)
        finally:
            WANTS_EVERY_ROW.reset(token)

    async def _refusal(self, problem: str, file_format: str | None) -> Any:
        if file_format:
            return Response.json({"ok": False, "error": problem, "status": 400}, status=400)
        await self._site.datasette.invoke_startup()
        page = await self._site.datasette.render_template("diceatlas/problem.html", {"message": problem})
        return Response.html(page, status=400)


def _problem(name: str | None, arguments: dict[str, list[str]]) -> str | None:
    """What Datasette would answer with status 500."""
    relation = RELATIONS.get(name or "")
    for number in ("_timelimit", *(["_next"] if relation and relation.select else [])):
        if not all(re.fullmatch("[0-9]{1,15}", value) for value in arguments.get(number, ())):
            return f"{number} must be a whole number."
    sorts = [arguments[key][0] for key in ("_sort", "_sort_desc") if key in arguments]
    if not relation or not sorts:
        return None
    if len(sorts) > 1:
        return "Use _sort or _sort_desc, not both."
    if sorts[0] not in (sortable := relation.sortable_columns):
        why = "Counts are text, where 9 sorts above 27. " if sorts[0] in relation.column_names else ""
        return f"{name} cannot be sorted by {sorts[0]}. {why}Sort by one of: {', '.join(sortable)}."
    return None
