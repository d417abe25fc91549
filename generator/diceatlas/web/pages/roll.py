"""/roll, /roll.json and /roll.csv"""

import re
import sqlite3
from bisect import bisect_left
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from datasette import Response

from diceatlas import exports
from diceatlas.formatting import figure, one_in, percent
from diceatlas.games._lookup import games_named
from diceatlas.maths.digits import fraction_text
from diceatlas.maths.figures import surprisal
from diceatlas.notation.errors import NotationError
from diceatlas.notation.questions import Answer
from diceatlas.verdict import verdict
from diceatlas.web.catalogue import USUAL_DICE
from diceatlas.web.charts import VIEWS, Series, distribution_chart
from diceatlas.web.pages.visit import Visit
from diceatlas.web.stored import roll_row, shape_of

_PAGE_ROWS = 100
_MOST_TWINS = 12


async def page(visit: Visit) -> Any:
    site, typed = visit.site, visit.request.args.get("q", "")
    try:
        query = await site.query(typed)
    except NotationError:
        if not (games := games_named(typed)):
            raise
        return Response.redirect(site.url("/games", q=typed) if games[1:] else site.url(f"/games/{games[0].key}"))
    view, start = visit.choice("view", VIEWS, "exactly"), visit.whole("from")
    answer, is_stored = await site.find(query)
    stored, twins = await site.read(lambda connection: _in_the_atlas(connection, answer))
    rows, first = answer.rows, _first_row(answer, start)

    def draw() -> dict[str, object]:
        chart = distribution_chart(Series(answer.label, rows, view), query.target)
        return {"chart": chart, "table": list(_table(answer, first)), "verdict": verdict(answer), "notes": answer.notes}

    return await visit.render(
        "roll",
        answer=answer,
        asked=answer.question or answer.label,
        is_stored=is_stored,
        stored=stored,
        twins=twins,
        view=view,
        views=VIEWS,
        start=start,
        lower=rows.outcomes[max(first - _PAGE_ROWS, 0)] if first else None,
        higher=rows.outcomes[first + _PAGE_ROWS] if first + _PAGE_ROWS < len(rows) else None,
        **await site.live.off_the_loop(draw),
    )


async def export(visit: Visit) -> Any:
    answer, _ = await visit.site.find(await visit.site.query(visit.request.args.get("q", "")))
    if visit.request.url_vars["format"] == "json":
        body = await visit.site.live.off_the_loop(lambda: "".join(exports.as_json(answer)))
        return Response(body, content_type="application/json; charset=utf-8")
    body = await visit.site.live.off_the_loop(lambda: "".join(exports.as_csv(answer)))
    name = re.sub("[^0-9A-Za-z]+", "_", answer.label)[:60].strip("_")
    headers = {"content-disposition": f'attachment; filename="{name}.csv"'}
    return Response(body, headers=headers, content_type="text/csv; charset=utf-8")


def _first_row(answer: Answer, start: int | None) -> int:
    """A long table opens around the target or the median, where the rows that matter are."""
    rows, target = answer.rows, answer.query.target
    if start is not None:
        return min(bisect_left(rows.outcomes, start), len(rows) - 1)
    middle = bisect_left(rows.outcomes, target.value if target else answer.summary.median)
    return max(min(middle - _PAGE_ROWS // 2, len(rows) - _PAGE_ROWS), 0)


def _table(answer: Answer, first: int) -> Iterator[dict[str, object]]:
    rows, total, target = answer.rows, answer.rows.total, answer.query.target
    below = sum(rows.ways[:first])
    for outcome, ways in rows.rows(first, first + _PAGE_ROWS):
        yield {
            "outcome": outcome,
            "chance": percent(ways, total),
            "fraction": fraction_text(Fraction(ways, total)) if answer.is_exact else None,
            "one_in": one_in(ways, total),
            "at_least": percent(total - below, total),
            "at_most": percent(below + ways, total),
            "surprisal": figure(surprisal(ways, total)),
            "counts": bool(target and target.holds(outcome)),
        }
        below += ways


def _in_the_atlas(connection: sqlite3.Connection, answer: Answer) -> tuple[sqlite3.Row | None, list[tuple[str, int]]]:
    """The roll's own row, and the rolls of the same shape, each with the constant that it lies below this one."""
    stored = roll_row(connection, answer.label)
    twins = connection.execute(
        f"SELECT roll, ? - min_outcome FROM rolls WHERE shape = ? AND roll != ? "
        f"ORDER BY is_common DESC, sides NOT IN ({','.join(USUAL_DICE)}), dice, length(roll), roll LIMIT ?",
        [answer.rows.lowest, stored["shape"] if stored else shape_of(answer.rows), answer.label, _MOST_TWINS],
    )
    return stored, [(roll, shift) for roll, shift in twins]
