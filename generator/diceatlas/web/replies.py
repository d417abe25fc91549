"""What a page gives back, in no framework's terms."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Self

JSON = "application/json; charset=utf-8"
CSV = "text/csv; charset=utf-8"
TEXT = "text/plain; charset=utf-8"
HTML = "text/html; charset=utf-8"
_FILE_TYPES = {
    "csv": CSV,
    "json": JSON,
    "md": TEXT,
    "svg": "image/svg+xml",
    "png": "image/png",
    "parquet": "application/vnd.apache.parquet",
}
FORMAT_NAMES = {"csv": "CSV", "json": "JSON", "md": "Markdown", "svg": "SVG", "png": "PNG", "parquet": "Parquet"}


class PageError(Exception):
    """Bad input that is not notation. `links` are (text, address) pairs that may mend it.

    `field` names the argument that is at fault.
    """

    def __init__(self, message: str, status: int = 400, links: Sequence[tuple[str, str]] = (), field: str = "") -> None:
        super().__init__(message, status, links, field)
        self.message, self.status, self.links, self.field = message, status, links, field

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Reply:
    """An HTTP response."""

    body: bytes
    content_type: str = HTML
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def redirect(cls, address: str) -> Self:
        return cls(b"", TEXT, 302, {"location": address})

    @classmethod
    def error_as_json(cls, message: str, status: int, **details: object) -> Self:
        return cls(json.dumps({"ok": False, "error": message, "status": status, **details}).encode(), JSON, status)


def as_file(body: str | bytes, extension: str, name: str, *identity: object, is_saved: bool = False) -> Reply:
    """A reply that is a named file. Its name keeps only safe characters, so a digest keeps different things apart."""
    stem = re.sub("[^0-9A-Za-z]+", "_", name)[:60].strip("_")
    if stem != name or identity:
        stem = f"{stem or 'table'}-{sha256(ascii((name, identity)).encode()).hexdigest()[:6]}"
    disposition = "attachment" if is_saved or extension == "parquet" else "inline"
    headers = {"content-disposition": f'{disposition}; filename="{stem}.{extension}"'}
    return Reply(
        body if isinstance(body, bytes) else body.encode(errors="replace"), _FILE_TYPES[extension], 200, headers
    )
