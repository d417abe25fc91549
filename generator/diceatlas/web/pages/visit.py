"""One request, and reading its arguments."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

from datasette import Response

from diceatlas.notation.errors import printable
from diceatlas.notation.limits import MAX_OUTCOME
from diceatlas.web.site import Site


class PageError(Exception):
    """Bad input that is not notation. `links` are (text, address) pairs that may mend it."""

    def __init__(self, message: str, status: int = 400, links: Sequence[tuple[str, str]] = ()) -> None:
        super().__init__(message)
        self.status, self.links = status, links


@dataclass(frozen=True)
class Visit:
    site: Site
    request: Any
    send: Any

    async def require(self, action: str) -> None:
        checks = [(action, self.site.database.name), ("view-database", self.site.database.name), "view-instance"]
        await self.site.datasette.ensure_permissions(self.request.actor, checks)

    async def render(self, template: str, status: int = 200, /, **context: object) -> Any:
        page = await self.site.datasette.render_template(f"diceatlas/{template}.html", context, self.request)
        return Response.html(page, status=status)

    def text(self, name: str) -> str:
        return str(self.request.args.get(name, "")).strip()

    def texts(self, name: str) -> list[str]:
        return [text for text in self.request.args.getlist(name) if text.strip()]

    def refusal(self, name: str, wanted: str) -> PageError:
        return PageError(f"{name} must be {wanted}, and '{printable(self.text(name)[:40])}' is not.")

    def choice(self, name: str, options: Iterable[str], default: str) -> str:
        options, chosen = list(options), self.text(name).lower().replace("-", "_") or default
        if chosen not in options:
            raise self.refusal(name, f"one of {', '.join(options)}")
        return chosen

    def _numeral(self, name: str) -> str:
        text = self.text(name).replace("−", "-")
        return re.sub("[\uff01-\uff5e]", lambda wide: normalize("NFKC", wide[0]), text)

    def whole(self, name: str, low: int = -MAX_OUTCOME, high: int = MAX_OUTCOME) -> int | None:
        if not (text := self._numeral(name)):
            return None
        if not re.fullmatch("[-+]?[0-9]{1,17}", text) or not low <= int(text) <= high:
            raise self.refusal(name, "a whole number" + (f" from {low:,} to {high:,}" if low > -MAX_OUTCOME else ""))
        return int(text)

    def number(self, name: str, low: float, high: float) -> float | None:
        if not (text := self._numeral(name).removesuffix("%").strip()):
            return None
        if not re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)", text) or not low <= float(text) <= high:
            raise self.refusal(name, f"a number from {low:,.0f} to {high:,.0f}, with a point for decimals")
        return float(text)
