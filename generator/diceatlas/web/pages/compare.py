"""/compare, and its figures and chart as files"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import combinations

from diceatlas.answers.answer import Answer, Query, read_query
from diceatlas.budget import check, expect
from diceatlas.engine.model import Model, Probability, Target
from diceatlas.language.caution import labelled
from diceatlas.language.errors import NotationError, changed_lines
from diceatlas.language.normal_form import Question
from diceatlas.language.parser import parse, parse_roll
from diceatlas.language.settings import in_words
from diceatlas.language.spelling import spell
from diceatlas.maths.costs import multiplication
from diceatlas.maths.figures import equivalent_die
from diceatlas.maths.sums import contest
from diceatlas.render import figure_tables
from diceatlas.render.figure_tables import Cell, FigureTable, Line
from diceatlas.render.notes import notes_of, tail_note, user_text_notes
from diceatlas.render.numbers import figure, one_in, percent_of
from diceatlas.render.verdict import approximate_percent
from diceatlas.web.charts.distributions import VIEWS, Series, overlay_chart
from diceatlas.web.limits import ROLL_BUDGET
from diceatlas.web.pages.problems import with_local_command
from diceatlas.web.pages.request import PageRequest, as_arguments
from diceatlas.web.replies import PageError, Reply, as_file

MOST_ROLLS = 8
_FILES = {"csv": "CSV", "md": "Markdown", "svg": "Chart as SVG"}
_MOST_OUTCOMES_LISTED = 200
_TAILS_LEFT_OUT = "Head to head leaves out an unbounded roll's far tail, so it is within 2e-12 of the truth."
_FIGURES = ("Mean", "Spread", "Median", "Lowest", "Highest", "Entropy (bits)", "Equivalent die")


@dataclass
class _Box:
    """One roll as it was typed, with its answer or its fault."""

    text: str
    answer: Answer | None = None
    error: NotationError | None = None
    command: str | None = None
    notes: Sequence[str] = ()
    offers: list[tuple[str, str]] = field(default_factory=list)


def _read(text: str, request: PageRequest) -> Query:
    """A box's query. A rule takes those of the settings that it has."""
    query = read_query(text, dialect=request.dialect)
    own = {name: value for name, value in request.settings.items() if name.lower() in query.settings}
    return read_query(text, own, request.dialect) if own else query


def _asks_about_a_roll(model: Model) -> bool:
    return not model.is_rule and bool(model.outputs[0].question)


def _reached(model: Model) -> int | None:
    """The number that a question asks the roll on its left to reach, if that is what it asks."""
    question, target = parse(model.text), model.outputs[0].success
    if not isinstance(question, Question) or not target or spell(question.left) != model.label:
        return None
    return {">=": target.value, ">": target.value + 1}.get(target.comparison)


def is_comparable(model: Model) -> bool:
    return not _asks_about_a_roll(model) or _reached(model) is not None


def _fill(box: _Box, request: PageRequest, target: int | None) -> int | None:
    """Fills a box, and gives the comparison's target. A question's own number is that, if there is no other."""
    query = _read(box.text, request)
    model = query.model
    if not _asks_about_a_roll(model):
        box.answer = request.atlas.find(query).answer
        box.notes = [*_facts(box.answer), *notes_of(box.answer, with_tail=not box.answer.is_exact)]
        return target
    if (reached := _reached(model)) is None:
        parse_roll(model.text)
    if target not in (None, reached):
        message = f"This asks to reach {reached}, and Target is {target}. All the rolls share one Target."
        raise NotationError(message, box.text, offers=[] if request.dialect else [model.label])
    box.answer = replace(request.atlas.find(read_query(model.label)).answer, model=model)
    taken = f"The question {model.outputs[0].question} is shown as this roll, with {reached} as the Target."
    box.notes = [taken, *box.answer.notes, *([] if box.answer.is_exact else filter(None, [tail_note(box.answer)]))]
    return reached


def _boxes(request: PageRequest, target: int | None) -> tuple[list[_Box], int | None]:
    texts, boxes = request.texts("q"), []
    for place, text in enumerate(texts):
        boxes.append(box := _Box(text))
        try:
            target = _fill(box, request, target)
        except NotationError as error:
            box.error, box.command = with_local_command(request, error)
            for offer in box.error.offers:
                mended = [*texts[:place], offer, *texts[place + 1 :]]
                box.offers.append((changed_lines(text, offer), _address(request, mended, request.text("target"))))
    return boxes, target


def _address(request: PageRequest, rolls: Sequence[str], target: object, path: str = "/compare") -> str:
    return request.atlas.url(
        path,
        q=rolls,
        dialect=request.dialect,
        view=request.text("view"),
        target=target,
        **as_arguments(request.settings),
    )


def page(request: PageRequest) -> Reply:
    texts, view = request.texts("q"), request.choice("view", VIEWS, "exactly")
    if len(texts) > MOST_ROLLS:
        fewer = [("The first eight", request.atlas.url("/compare", q=texts[:MOST_ROLLS]))]
        raise PageError(f"That is {len(texts)} rolls; the limit is {MOST_ROLLS}. Leave some out.", links=fewer)
    problem, target = None, None
    try:
        target = request.whole("target", label="Target")
    except PageError as error:
        problem = error
    boxes, target = _boxes(request, target)
    answers, labels = [box.answer for box in boxes if box.answer], [box.text for box in boxes]
    fault = problem or next((box.error for box in boxes if box.error), None)
    if request.format and (fault or not answers):
        raise fault or PageError("There is no roll to compare. Give some, as in ?q=1d20&q=3d6.")
    settings = as_arguments({name: "" for name in request.settings if any(name.lower() in a.settings for a in answers)})
    notes = [
        *(labelled(box.answer.name, note) for box in boxes if box.answer for note in box.notes),
        *[_TAILS_LEFT_OUT] * (len(answers) > 1 and any(answer.rows.tail for answer in answers)),
        *request.ignored(["q", "dialect", "view", "target", "add", *settings], lists=["q"]),
    ]
    series = [Series(answer.name, answer.rows, view, answer.summary) for answer in answers]
    tables = [*_edges(answers, target), _figures(answers), *_contests(answers), *_outcomes(series)] if answers else []
    if request.format:
        notes += [
            labelled(one.name, note)
            for one in answers
            for note in user_text_notes(one.model.user_text, one.name, one.label)
        ]
        if request.format == "svg":
            body = overlay_chart(series).as_svg(notes)
        else:
            body = figure_tables.as_markdown(tables, notes) if request.format == "md" else _as_csv(tables, notes)
        return as_file(body, request.format, " vs ".join(answer.name for answer in answers), labels, view, target)
    shown_target = request.text("target") if problem else request.whole("target")
    blank = max(len(request.raw_all("q")) + bool(request.raw("add")), len(boxes) + 1, 3)
    return request.render(
        "compare",
        400 if fault else 200,
        boxes=[*boxes, *[_Box("")] * (min(blank, MOST_ROLLS) - len(boxes))],
        removals=[
            _address(request, [*labels[:place], *labels[place + 1 :]], shown_target) for place in range(len(labels))
        ],
        answers=answers,
        link={"q": labels, "dialect": request.dialect, "target": shown_target, **as_arguments(request.settings)},
        files=[
            (name, _address(request, labels, target, f"/compare.{kind}")) for kind, name in _FILES.items() if not fault
        ],
        links=[
            request.atlas.url(
                "/roll", q=one.model.user_text.text, dialect=request.dialect, **as_arguments(one.settings)
            )
            for one in answers
        ],
        problem=problem,
        notes=notes,
        view=view,
        views=VIEWS,
        chart=overlay_chart(series) if series else None,
        tables=tables,
    )


def _as_csv(tables: Sequence[FigureTable], notes: Sequence[str]) -> str:
    """The tables as CSV, one under another, with an empty line between."""
    return "\n".join(figure_tables.as_csv(table, () if place else notes) for place, table in enumerate(tables))


def _facts(answer: Answer) -> Iterator[str]:
    if answer.settings:
        yield f"It is shown with {in_words(answer.settings)}."
    if answer.result_names:
        numbered = ", ".join(f"{place} is {result}" for place, result in enumerate(answer.result_names))
        yield f"Its results are compared by their order: {numbered}."


def _figures(answers: Sequence[Answer]) -> FigureTable:
    lines = []
    for answer in answers:
        summary = answer.summary
        moments = ["none", "none"] if answer.result_names else [figure(summary.mean), figure(summary.stdev)]
        ends = ("…" if end is None else str(end) for end in (summary.min_outcome, summary.max_outcome))
        entropy = [figure(summary.entropy_bits), f"d{equivalent_die(summary.entropy_bits):.2f}"]
        lines.append(Line(answer.name, list(map(Cell, (*moments, str(summary.median), *ends, *entropy)))))
    return FigureTable("Side by side", ["Roll", *_FIGURES], lines)


def _edges(answers: Sequence[Answer], target: int | None) -> list[FigureTable]:
    if target is None:
        return []
    chances = [_reaching(answer, target) for answer in answers]
    lines = [
        Line(answer.name, list(map(Cell, _edge(chance, chances[0] if place else None))))
        for place, (answer, chance) in enumerate(zip(answers, chances, strict=True))
    ]
    return [FigureTable(f"Reaching {target} or more", ["Roll", "Chance", f"Edge over {answers[0].name}"], lines)]


def _reaching(answer: Answer, value: int) -> Probability:
    return answer.model.chance(answer.result, Target(">=", value), ROLL_BUDGET)


def _edge(chance: Probability, baseline: Probability | None) -> tuple[str, str]:
    """A roll's chance, and how it stands against the first."""
    percent = (percent_of if chance.is_exact else approximate_percent)(chance.value)
    if not baseline:
        return percent, "the baseline"
    gap, is_exact = chance.value - baseline.value, chance.is_exact and baseline.is_exact
    if not gap or (not is_exact and abs(gap) < Fraction(2, 10**12)):
        return percent, "no difference" if is_exact else "too close to tell"
    change = "extra" if gap > 0 else "fewer"
    return percent, f"one {change} success in {one_in(abs(gap.numerator), gap.denominator)} rolls"


def _contests(answers: Sequence[Answer]) -> list[FigureTable]:
    lines = []
    for first, second in combinations(answers, 2):
        expect(len(first.rows) * multiplication(first.rows.total.bit_length(), second.rows.total.bit_length()) / 1e8)
        total = first.rows.total * second.rows.total
        percent = approximate_percent if first.rows.tail or second.rows.tail else percent_of
        cells = [Cell(percent(Fraction(ways, total))) for ways in contest(first.rows, second.rows)]
        lines.append(Line(f"{first.name} vs {second.name}", cells))
    return [FigureTable("Head to head", ["First against second", "Win", "Tie", "Lose"], lines)] * bool(lines)


def _outcomes(series: Sequence[Series]) -> list[FigureTable]:
    """The table of the chart's own values."""
    outcomes = sorted({outcome for one in series for outcome in one.outcomes})
    step, title = -(-len(outcomes) // _MOST_OUTCOMES_LISTED), f"Chance of {VIEWS[series[0].view].lower()} each outcome"
    if step > 1:
        title += f" (one in {step:,} of the {len(outcomes):,} drawn; each roll's own page has all)"
    check()
    lines = [Line(str(outcome), [Cell(one.tip(outcome)) for one in series]) for outcome in outcomes[::step]]
    return [FigureTable(title, ["Outcome", *(one.name for one in series)], lines)]
