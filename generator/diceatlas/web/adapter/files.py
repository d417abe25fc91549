"""Sends a snapshot's file, with Range requests.

The libraries' file responses open by path, and so would switch to a rebuilt dataset in mid-download.
"""

import asyncio
import re
from typing import Any

from diceatlas.web.adapter.etags import CACHE_CONTROL, failed_condition
from diceatlas.web.adapter.headers import headers_of
from diceatlas.web.data.snapshot import OpenFile

_PIECE_BYTES = 2**20


def _wanted(header: str, size: int) -> range | None:
    """The bytes asked for, empty if none exist. None for a request to be ignored, such as several ranges."""
    found = re.fullmatch(r"bytes=([0-9]{0,30})-([0-9]{0,30})", header.strip().lower())
    if not found or not (found[1] or found[2]):
        return None
    if not found[1]:
        return range(max(size - int(found[2]), 0), size)
    if found[2] and int(found[2]) < int(found[1]):
        return None
    return range(min(int(found[1]), size), min(int(found[2] or size) + 1, size))


async def send_file(request: Any, send: Any, file: OpenFile, name: str, media_type: str, version: str) -> None:
    size, tag = file.status.st_size, f'"{version}"'
    headers = {
        "content-type": media_type,
        "content-disposition": f'attachment; filename="{name}"',
        "accept-ranges": "bytes",
        "etag": tag,
        "cache-control": CACHE_CONTROL,
    }
    status, part = 200, range(size)
    # Only GET has ranges (RFC 9110, 14.2).
    is_ranged = request.method == "GET" and request.headers.get("if-range", tag) == tag
    wanted = _wanted(request.headers.get("range", ""), size) if is_ranged else None
    if failed := failed_condition(headers_of(request), tag):
        status, part = failed, range(0)
    elif wanted is not None:
        status, part = 206 if wanted else 416, wanted
        headers["content-range"] = f"bytes {wanted[0]}-{wanted[-1]}/{size}" if wanted else f"bytes */{size}"
    if status != 304:
        headers["content-length"] = str(len(part))
    encoded = [(key.encode(), value.encode()) for key, value in headers.items()]
    await send({"type": "http.response.start", "status": status, "headers": encoded})
    for start in part[::_PIECE_BYTES] if request.method != "HEAD" else ():
        piece = await asyncio.to_thread(file.read, start, min(_PIECE_BYTES, part.stop - start))
        await send({"type": "http.response.body", "body": piece, "more_body": True})
    await send({"type": "http.response.body", "body": b""})
