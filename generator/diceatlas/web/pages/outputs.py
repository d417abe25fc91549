"""A rule's outputs on a page: side by side, and the cross table of any two."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from diceatlas.answers.answer import Answer, JointAnswer, Query, joint_answer
from diceatlas.language.errors import NotationError
from diceatlas.language.settings import in_words
from diceatlas.render import exports
from diceatlas.render.charts.files import CHART_FORMATS
from diceatlas.render.charts.frame import Chart
from diceatlas.render.charts.pictures import joint_picture, numbers_chart, outputs_overlay
from diceatlas.render.charts.result_bars import Bar, bars_of
from diceatlas.render.cross_tables import cross_table
from diceatlas.render.figure_tables import FigureTable, as_markdown
from diceatlas.render.notes import joint_notes, notes_of_outputs, user_text_notes
from diceatlas.render.output_tables import at_least_tables, summary_table
from diceatlas.render.verdict import Verdict, verdict
from diceatlas.web.limits import ROLL_BUDGET
from diceatlas.web.pages.request import PageRequest, chosen_arguments
from diceatlas.web.replies import FORMAT_NAMES, PageError, Reply, as_file

_MOST_SMALL_CHARTS = 12
# Each link holds the whole rule. Past this, an output is chosen from the form's list.
_MOST_LINKS = 24
_MOST_CHARACTERS_IN_LINKS = 200_000
Links = list[tuple[str, str]]


class Card(NamedTuple):
    """One output as a page shows it beside the others. Any `address` leads to that output alone."""

    answer: Answer
    verdict: Verdict | None
    bars: list[Bar]
    chart: Chart | None
    address: str


class CrossTable(NamedTuple):
    """The cross table that is asked for, or else the `problem` with it."""

    names: Sequence[str]
    table: FigureTable | None = None
    notes: Sequence[str] = ()
    files: Sequence[tuple[str, str]] = ()
    problem: str = ""


class OutputsView(NamedTuple):
    """All that outputs.html shows."""

    cards: list[Card]
    overlay: Chart | None
    chart_files: Links
    cross: CrossTable

    @property
    def status(self) -> int:
        return 400 if self.cross.problem else 200


class ProgramView(NamedTuple):
    """All that program_outputs.html shows. Any `links` lead to each output alone."""

    overlay: Chart
    chart_files: Links
    summary: FigureTable
    links: list[str]
    at_least: list[FigureTable]
    status: int = 200


def outputs_view(
    request: PageRequest, answers: Sequence[Answer], view: str, link: Mapping[str, object]
) -> OutputsView | ProgramView:
    """The outputs on the page of this request, which `link` gives again."""
    url, first = request.atlas.url, answers[0]
    user_text, numbers = first.model.user_text, sum(not answer.output.outcome_names for answer in answers)
    of_roll = {"q": user_text.text, "dialect": user_text.dialect, **chosen_arguments(first.model, first.settings)}

    def files(kinds: Sequence[str], **arguments: object) -> Links:
        return [(FORMAT_NAMES[kind], url(f"/roll.{kind}", **of_roll, **arguments)) for kind in kinds]

    if first.model.is_program:
        has_links = len(answers) * len(user_text.text) <= _MOST_CHARACTERS_IN_LINKS
        links = [url("/roll", **of_roll, output=one.output.name) for one in answers if has_links]
        chart, tables = outputs_overlay(answers, view)[0], list(at_least_tables(answers))
        return ProgramView(chart, files(CHART_FORMATS, view=view), summary_table(answers), links, tables)
    cards = [
        Card(
            answer,
            verdict(answer),
            bars := bars_of(answer),
            None if bars or numbers > _MOST_SMALL_CHARTS else numbers_chart(answer, view),
            "" if answers[_MOST_LINKS:] else url(request.data.path, **link, output=answer.output.name),
        )
        for answer in answers
    ]
    cross = CrossTable([name.strip().lower() for text in request.texts("joint") for name in text.split(",")])
    if cross.names:
        try:
            joint = joint_answer(Query(first.model, first.settings), cross.names, ROLL_BUDGET)
        except NotationError as error:
            cross = cross._replace(problem=error.message)
        else:
            table, grouped = cross_table(joint)
            on_the_page = notes_of_outputs(answers)
            notes = [note for note in joint_notes(joint) if note not in on_the_page]
            downloads = files(("csv", "json", "md", *CHART_FORMATS), joint=",".join(cross.names))
            cross = CrossTable(cross.names, table, [*notes, *grouped], downloads)
    overlay = outputs_overlay(answers, view)[0] if numbers > 1 else None
    return OutputsView(cards, overlay, files(CHART_FORMATS, view=view), cross)


def joint_file(request: PageRequest, query: Query) -> Reply:
    """The cross table of the two outputs that the request names, as a file."""
    kind = str(request.format)
    if kind == "parquet":
        raise PageError("A cross table does not come as Parquet. Ask for .csv or .json.")
    joint = joint_answer(query, request.texts("joint"), ROLL_BUDGET)
    names = [output.name for output in joint.result.outputs]
    return as_file(_content(joint, kind), kind, "_".join(names), joint.model.label, joint.settings)


def _content(joint: JointAnswer, kind: str) -> str | bytes:
    if kind in CHART_FORMATS:
        return joint_picture(joint).content(kind)
    if kind == "json":
        return "".join(exports.joint_as_json(joint))
    model = joint.model
    notes = [*[f"With {in_words(joint.settings)}."] * bool(joint.settings), *joint_notes(joint)]
    notes += user_text_notes(model.user_text, "", model.label)
    if kind == "csv":
        return "".join(exports.joint_as_csv(joint, " ".join(notes)))
    table, grouped = cross_table(joint)
    return as_markdown([table], [*grouped, *notes])
