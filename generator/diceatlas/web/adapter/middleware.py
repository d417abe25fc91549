"""Puts back a base that a proxy has stripped, and stops a request's work when its client hangs up."""

import asyncio
import re
from typing import Any
from urllib.parse import quote, unquote

from diceatlas.dataset.schema.queries import QUERIES
from diceatlas.web.adapter.mount import Mount
from diceatlas.web.adapter.routes import routes


class Middleware:
    """The ASGI wrapper around the whole of Datasette."""

    def __init__(self, app: Any, mount: Mount) -> None:
        self._app, self._mount = app, mount
        self._patterns = [re.compile(pattern) for pattern, _ in routes(mount)]

    def _is_ours(self, path: str) -> bool:
        """Whether a path with no base is one of ours. Under the base /dice/, /dice/nds is, and /dice/roll is not."""
        table = re.match(rf"/{re.escape(self._mount.database.route)}/([^/.]+)", path)
        if table and table[1] not in (*self._mount.relations, *QUERIES):
            return False
        return any(pattern.match(path) for pattern in self._patterns)

    def _with_base(self, scope: dict[str, Any]) -> dict[str, Any]:
        base = self._mount.atlas.addresses.base
        path = (scope.get("raw_path") or quote(scope["path"]).encode()).decode("latin-1").partition("?")[0]
        has_base = f"{path}/".startswith(base) and (not self._is_ours(path) or self._is_ours(path[len(base) - 1 :]))
        path = base + (path[len(base) :] if has_base else path[1:])
        return {**scope, "raw_path": path.encode("latin-1"), "path": unquote(path)}

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        if scope["type"] == "http" and self._mount.atlas.addresses.base != "/":
            scope = self._with_base(scope)
        if scope["type"] != "http" or scope["method"] not in ("GET", "HEAD"):
            await self._app(scope, receive, send)
            return
        self._mount.is_outdated()
        await _until_hung_up(self._app, scope, receive, send)


async def _until_hung_up(app: Any, scope: dict[str, Any], receive: Any, send: Any) -> None:
    messages: asyncio.Queue[Any] = asyncio.Queue(2)
    is_answered = False

    async def send_and_note(message: dict[str, Any]) -> None:
        nonlocal is_answered
        is_answered = message["type"] == "http.response.body" and not message.get("more_body")
        await send(message)

    async def watch() -> None:
        # Some servers and test clients repeat an empty body without waiting, so this never spins.
        while (message := await receive())["type"] != "http.disconnect":
            await messages.put(message)
        if not is_answered:
            work.cancel()

    work = asyncio.ensure_future(app(scope, messages.get, send_and_note))
    watcher = asyncio.ensure_future(watch())
    try:
        await asyncio.wait([work])
    finally:
        watcher.cancel()
        work.cancel()
    if not work.cancelled():
        work.result()
