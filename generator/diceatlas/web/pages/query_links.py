"""Links from a canned query, which reads only stored rolls in their one spelling, to the page that reads any."""

from collections.abc import Mapping

from diceatlas.language.errors import NotationError
from diceatlas.language.parser import parse_roll
from diceatlas.language.spelling import spell
from diceatlas.user_text import whole_number
from diceatlas.web.data.atlas import Atlas


def roll_page_for(query: str, given: Mapping[str, str], atlas: Atlas) -> tuple[str, str] | None:
    """The text and address of a link that answers the same question."""
    names = {"chance": ["roll"], "entropy_by_outcome": ["roll"], "versus": ["first", "second"]}.get(query, [])
    try:
        labels = [spell(parse_roll(given[name])) for name in names]
    except NotationError:
        return None
    if query == "versus":
        return " against ".join(labels), atlas.url("/compare", q=labels)
    if query == "chance":
        target, modifier = whole_number(given["target"]), whole_number(given["modifier"].strip() or "0")
        if target is None or modifier is None:
            return None
        labels = [f"{labels[0]}{f'{modifier:+}' if modifier else ''} >= {target}"]
    return (labels[0], atlas.url("/roll", q=labels[0])) if labels else None
