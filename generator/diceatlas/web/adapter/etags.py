"""Entity tags and conditional requests, as RFC 9110 has them."""

import re
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from diceatlas.about import version

# A cache may keep an answer, and must ask before each use whether it is still the present build's.
CACHE_CONTROL = "max-age=0, must-revalidate"
_TAG = re.compile(r'(?:W/)?"[^"]*"')


def site_version(build_id: str, *settings: object) -> str:
    """A name for the dataset, the code that shows it, and how that is set up."""
    digest = sha256(ascii([version(), settings]).encode())
    for path in sorted(Path(__file__).parents[2].rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.read_bytes())
    return f"{build_id}-{digest.hexdigest()[:8]}"


def lists_tag(header: str, tag: str) -> bool:
    """Whether a header lists this tag, by weak comparison."""
    return tag.removeprefix("W/") in (listed.removeprefix("W/") for listed in _TAG.findall(header))


def failed_condition(headers: Mapping[str, str], tag: str) -> int | None:
    """The status to send in place of a successful answer, if any."""
    if (wanted := headers.get("if-match", "*").strip()) != "*" and (tag[0] == "W" or tag not in _TAG.findall(wanted)):
        return 412
    unwanted = headers.get("if-none-match", "")
    return 304 if unwanted.strip() == "*" or lists_tag(unwanted, tag) else None
