"""What each of our answers says to caches and to other origins."""

from typing import Any

from diceatlas.web.adapter.etags import CACHE_CONTROL, failed_condition

OPEN_TO_ALL = {
    "access-control-allow-origin": "*",
    "access-control-expose-headers": (
        "accept-ranges, content-disposition, content-length, content-range, etag, link, retry-after, x-truncated"
    ),
}
PREFLIGHT = {
    "access-control-allow-methods": "GET, HEAD, OPTIONS",
    "access-control-allow-headers": "*, authorization, content-type, if-match, if-none-match, if-range, range",
    "access-control-max-age": "86400",
}


def headers_of(request: Any) -> dict[str, str]:
    """A request's headers. Lines of one name are joined into one list."""
    headers: dict[str, str] = {}
    for key, value in request.scope["headers"]:
        name, text = key.decode("latin-1").lower(), value.decode("latin-1")
        headers[name] = f"{headers[name]}, {text}" if name in headers else text
    return headers


def cache_headers(request: Any, tag: str) -> dict[str, str]:
    """The headers for caches. What a signed-in visitor may see is not for a shared one."""
    return {"etag": tag, "cache-control": f"private, {CACHE_CONTROL}" if request.actor else CACHE_CONTROL}


class HeaderWriter:
    """Stands in for ASGI's `send`, and adds the headers for caches and other origins.

    With no `tag`, the answer may differ from one request to the next, and is not to be kept. A download has a strong
    tag of its own, and has weighed the conditions itself.
    """

    def __init__(self, request: Any, send: Any, tag: str | None, is_open: bool) -> None:
        self._request, self._send, self._tag, self._is_open = request, send, tag, is_open
        self._is_replaced = False

    async def __call__(self, message: dict[str, Any]) -> None:
        if self._is_replaced:
            return
        if message["type"] != "http.response.start":
            await self._send(message)
            return
        status, sent = message["status"], [(bytes(key).lower(), value) for key, value in message["headers"]]
        added = dict(OPEN_TO_ALL) if self._is_open else {}
        if b"etag" not in dict(sent):
            tag = self._tag if status in (200, 304) and self._request.method != "OPTIONS" else None
            added |= cache_headers(self._request, tag) if tag else {"cache-control": "no-store"}
            # A cache would take any other header of a 304 for that of the answer that it holds.
            if tag and (failed := failed_condition(headers_of(self._request), tag)):
                status, sent, self._is_replaced = failed, [], True
        headers = [pair for pair in sent if pair[0].decode() not in added]
        headers += [(key.encode(), value.encode()) for key, value in added.items()]
        await self._send({**message, "status": status, "headers": headers})
        if self._is_replaced:
            await self._send({"type": "http.response.body", "body": b""})
