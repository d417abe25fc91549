"""/roll, and its table and chart as files"""

import sqlite3
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from diceatlas.answers.answer import Answer, read_query
from diceatlas.budget import check
from diceatlas.catalogue.games.lookup import games_named
from diceatlas.language.errors import NotationError
from diceatlas.language.settings import in_words
from diceatlas.maths.digits import fraction_text
from diceatlas.maths.figures import surprisal
from diceatlas.render import exports
from diceatlas.render.figure_tables import Cell, FigureTable, Line, as_markdown
from diceatlas.render.notes import notes_of, user_text_notes
from diceatlas.render.numbers import figure, one_in, percent
from diceatlas.render.verdict import at_least_percent, at_most_percent, verdict
from diceatlas.web.charts.axes import Chart
from diceatlas.web.charts.distributions import VIEWS, Series, distribution_chart
from diceatlas.web.charts.result_bars import bars_of
from diceatlas.web.data.atlas import Atlas
from diceatlas.web.data.finder import USUAL_DICE
from diceatlas.web.data.stored_rolls import roll_row, shape_of, stored_rows
from diceatlas.web.pages.compare import is_comparable
from diceatlas.web.pages.request import PageRequest, as_arguments
from diceatlas.web.replies import JSON, Reply, as_file

_PAGE_ROWS = 100
_MOST_TWINS = 12
_MOST_ROWS_OF_A_TWIN = 100_000
_MARKDOWN_COLUMNS = {"chance": "Chance", "at_least": "At least", "at_most": "At most", "one_in": "1 in"}
_LONGEST_TITLE = 90


def page(request: PageRequest) -> Reply:
    atlas, user_text = request.atlas, request.raw("q")
    try:
        query = read_query(user_text, request.settings, request.dialect)
    except NotationError:
        if not (games := games_named(user_text, atlas.games)):
            raise
        return Reply.redirect(atlas.url("/games", q=user_text) if games[1:] else atlas.url(f"/games/{games[0].key}"))
    view, start = request.choice("view", VIEWS, "exactly"), request.whole("from", label="Start at")
    answer, is_stored = atlas.find(query)
    stored, twins = _in_the_atlas(atlas.connection, answer)
    rows, first = answer.listed, _first_row(answer, start)
    # As it was typed, or its notes would be lost on the way.
    link = {"q": user_text, "dialect": request.dialect, **as_arguments(query.settings)}
    return request.render(
        "roll",
        answer=answer,
        title=_title(answer),
        link=link,
        compared=link if is_comparable(query.model) else {"q": answer.label},
        bars=bars_of(answer),
        is_stored=is_stored,
        stored=stored,
        twins=twins,
        view=view,
        views=VIEWS,
        start=start,
        lower=rows.outcomes[max(first - _PAGE_ROWS, 0)] if first else None,
        higher=rows.outcomes[first + _PAGE_ROWS] if first + _PAGE_ROWS < len(rows) else None,
        chart=_chart(answer, view),
        table=list(_table(answer, first, _PAGE_ROWS)),
        verdict=verdict(answer),
        notes=[*notes_of(answer), *request.ignored(["q", "dialect", "view", "from", *as_arguments(request.settings)])],
    )


def export(request: PageRequest) -> Reply:
    answer, _ = request.atlas.find(read_query(request.raw("q"), request.settings, request.dialect))
    if request.format == "json":
        return Reply("".join(exports.as_json([answer])).encode(), JSON)
    title = answer.name if answer.is_rule else answer.question or answer.label
    settings, chance = answer.settings, verdict(answer)
    notes = [f"With {in_words(settings)}."] * bool(settings) + notes_of(answer)
    notes += [f"The chance is {chance.percent}."] if chance else []
    notes += user_text_notes(answer.model.user_text, title, answer.label)
    if request.format == "svg":
        body = _chart(answer, request.choice("view", VIEWS, "exactly")).as_svg(notes)
    elif request.format == "md":
        rows = _table(answer, 0, len(answer.listed))
        lines = [Line(str(row["name"]), [Cell(str(row[name])) for name in _MARKDOWN_COLUMNS]) for row in rows]
        body = as_markdown([FigureTable(title, ["Outcome", *_MARKDOWN_COLUMNS.values()], lines)], notes)
    else:
        exactness = "" if answer.rows.tail or not answer.is_exact else "The ways are exact."
        body = "".join(exports.as_csv([answer], " ".join([f"{title}.", *notes, exactness]).strip()))
    identity = [answer.label, settings] if answer.is_rule else []
    return as_file(body, str(request.format), title, *identity, is_saved=request.format == "csv")


def _chart(answer: Answer, view: str) -> Chart:
    chart = distribution_chart(Series(_title(answer), answer.rows, view, answer.summary), answer.target)
    if answer.result_names:
        words = answer.heading.words_for
        chart = replace(chart, x_ticks=[(x, words(answer.result_names[int(str(place))])) for x, place in chart.x_ticks])
    return chart if answer.is_exact else replace(chart, note=f"{chart.note} Approximate, to within 1e-12.".strip())


def _title(answer: Answer) -> str:
    if not answer.is_rule:
        return answer.question or answer.label
    return answer.name if answer.heading.title or len(answer.name) <= _LONGEST_TITLE else "Your rule"


def stored_chart(label: str, atlas: Atlas) -> Chart | None:
    roll = roll_row(atlas.connection, label)
    return distribution_chart(Series(label, stored_rows(atlas.connection, roll), "exactly")) if roll else None


def _first_row(answer: Answer, start: int | None) -> int:
    """The first row to show. A long table opens around the target or the median, where the rows that matter are."""
    rows, target = answer.listed, answer.target
    if start is not None:
        return min(bisect_left(rows.outcomes, start), len(rows) - 1)
    middle = bisect_left(rows.outcomes, target.value if target else answer.summary.median)
    return max(min(middle - _PAGE_ROWS // 2, len(rows) - _PAGE_ROWS), 0)


def _table(answer: Answer, first: int, length: int) -> Iterator[dict[str, object]]:
    rows, total, target = answer.listed, answer.rows.total, answer.target
    below = sum(rows.ways[:first])
    for outcome, ways in rows.rows(first, first + length):
        yield {
            "outcome": outcome,
            "name": answer.heading.words_for(answer.result_names[outcome] if answer.result_names else outcome),
            "chance": percent(ways, total),
            "fraction": fraction_text(Fraction(ways, total)) if answer.is_exact else None,
            "one_in": one_in(ways, total) if ways else "never",
            "at_least": at_least_percent(total - below, total, answer.summary.min_outcome is not None),
            "at_most": at_most_percent(below + ways, total, outcome == answer.summary.max_outcome),
            "surprisal": figure(surprisal(ways, total)) if ways else "",
            "counts": bool(target and target.holds(outcome)),
        }
        below += ways
        check()


def _in_the_atlas(connection: sqlite3.Connection, answer: Answer) -> tuple[sqlite3.Row | None, list[tuple[str, int]]]:
    """The roll's own row, and the rolls of the same shape, each with the constant that it lies below this one."""
    if answer.result_names or (answer.is_rule and answer.question):
        return None, []
    stored = roll_row(connection, answer.label)
    if not stored and len(answer.rows) > _MOST_ROWS_OF_A_TWIN:
        return None, []
    twins = connection.execute(
        f"SELECT roll, ? - min_outcome FROM rolls WHERE shape = ? AND roll != ? "
        f"ORDER BY is_common DESC, sides NOT IN ({','.join(USUAL_DICE)}), dice, length(roll), roll LIMIT ?",
        [answer.rows.lowest, stored["shape"] if stored else shape_of(answer.rows), answer.label, _MOST_TWINS],
    )
    return stored, [(roll, shift) for roll, shift in twins]
