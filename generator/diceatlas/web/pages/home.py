"""/"""

from typing import Any

from datasette import Response

from diceatlas.dataset.queries import QUERIES
from diceatlas.dataset.tables import OUTCOME_TABLES, RELATIONS
from diceatlas.web.pages.downloads import offered_files
from diceatlas.web.pages.visit import Visit

EXAMPLES = ("3d6", "4d6kh3", "2d20kh1+5 >= 15", "3d6!", "10d10cs>=8", "2d6+1 > 1d12", "mid20", "100d100")
_SUMS = ("nds", "fudge", "pairs", "difference", "exploding", "reroll_once")
_GAMES = ("games", "game_odds")


async def page(visit: Visit) -> Any:
    counts = visit.site.snapshot.row_counts
    outcome_tables = [table.name for table in OUTCOME_TABLES]
    picks = [name for name in outcome_tables if name not in (*_SUMS, "expressions")] + ["second_highest"]
    overviews = ("rolls", "outcomes", "expressions", *_GAMES)
    groups = {
        "Adding dice up": _SUMS,
        "Keeping, picking and counting": picks,
        "All rolls, and games": overviews,
        "Reference": [name for name in RELATIONS if name not in (*_SUMS, *picks, *overviews)],
    }
    return await visit.render(
        "home",
        examples=EXAMPLES,
        groups={title: [RELATIONS[name] for name in names if name in counts] for title, names in groups.items()},
        counts=counts,
        queries=QUERIES.values(),
        files=offered_files(visit.site),
    )


async def robots(visit: Visit) -> Any:
    """Every filter and roll is a link, so a crawler would never finish."""
    closed = (visit.site.table_url(), visit.site.url("/download/"), visit.site.url("/-/"), "/*?")
    return Response.text("User-agent: *\n" + "".join(f"Disallow: {path}\n" for path in closed))
