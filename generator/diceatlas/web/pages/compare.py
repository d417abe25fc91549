"""/compare, and its figures and chart as files"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from diceatlas.answers.answer import Answer, Query, answers, read_query
from diceatlas.answers.outputs import with_output
from diceatlas.budget import check, expect
from diceatlas.engine.model import Model, Output, Probability, Target
from diceatlas.language.caution import labelled
from diceatlas.language.errors import NotationError, OutputError, changed_lines
from diceatlas.language.normal_form import Question
from diceatlas.language.parser import parse, parse_roll
from diceatlas.language.settings import in_words
from diceatlas.language.spelling import spell
from diceatlas.maths.costs import multiplication
from diceatlas.maths.figures import equivalent_die
from diceatlas.maths.sums import contest
from diceatlas.render import figure_tables
from diceatlas.render.charts.distributions import VIEWS, Series
from diceatlas.render.charts.files import CHART_FORMATS, Picture
from diceatlas.render.charts.pictures import compared
from diceatlas.render.figure_tables import Cell, FigureTable, Line
from diceatlas.render.notes import notes_of, notes_of_outputs, tail_note, user_text_notes
from diceatlas.render.numbers import figure, one_in, percent_of
from diceatlas.render.verdict import approximate_percent
from diceatlas.web.limits import ROLL_BUDGET
from diceatlas.web.pages.problems import with_local_command
from diceatlas.web.pages.request import PageRequest, as_arguments, chosen_arguments
from diceatlas.web.replies import PageError, Reply, as_file

MOST_ROLLS = 8
_FILES = {"csv": "CSV", "md": "Markdown", "svg": "Chart as SVG", "png": "Chart as PNG"}
_MOST_OUTPUTS = 20
_MOST_OUTCOMES_LISTED = 200
_TAILS_LEFT_OUT = "Head to head leaves out an unbounded roll's far tail, so it is within 2e-12 of the truth."
_ONE_THROW = (
    "The outputs of one rule come from the same throw, so they are not set head to head. Its own page crosses any two."
)
_FIGURES = ("Mean", "Spread", "Median", "Lowest", "Highest", "Entropy (bits)", "Equivalent die")


@dataclass(eq=False)
class _Box:
    """One roll as it was typed, with its answers or its fault. `outputs` are all that its rule names."""

    text: str
    answers: Sequence[Answer] = ()
    outputs: Sequence[Output] = ()
    error: NotationError | None = None
    command: str | None = None
    notes: Sequence[str] = ()
    offers: list[tuple[str, str]] = field(default_factory=list)

    def name(self, boxes: Sequence["_Box"]) -> str:
        """What a note calls it. A rule with outputs is known by a title of its own, or else by its place."""
        first, titles = self.answers[0], [box.answers[0].heading.title for box in boxes if box.answers]
        if not self.outputs:
            return first.name
        is_unique = first.heading.title and titles.count(first.heading.title) == 1
        return first.heading.title if is_unique else f"Roll {boxes.index(self) + 1}"


class _Entry(NamedTuple):
    """One of the things that are compared: a roll, or an output of the rule in some `box`."""

    name: str
    answer: Answer
    box: int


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
    if model.lists_outputs:
        box.outputs = [one.output for one in answers(query, ROLL_BUDGET)] if model.is_program else model.outputs
        if request.output is None and len(box.outputs) > _MOST_OUTPUTS:
            message = f"This has {len(box.outputs)} outputs, and the limit here is {_MOST_OUTPUTS}. Choose one."
            raise OutputError(message, box.text)
        found = answers(Query(with_output(model, request.output), query.settings), ROLL_BUDGET)
        if all(one.is_empty for one in found):
            raise OutputError("This has no outcomes, so there is nothing to compare. Choose another output.", box.text)
        box.answers = [one for one in found if not one.is_empty]
        box.notes = [*_facts(found), *notes_of_outputs(found)]
        return target
    if not _asks_about_a_roll(model):
        box.answers = [answer := request.atlas.find(query).answer]
        box.notes = [*_facts([answer]), *notes_of(answer, with_own=not answer.is_exact)]
        return target
    if (reached := _reached(model)) is None:
        parse_roll(model.text)
    if target not in (None, reached):
        message = f"This asks to reach {reached}, and Target is {target}. All the rolls share one Target."
        raise NotationError(message, box.text, offers=[] if request.dialect else [model.label])
    box.answers = [answer := replace(request.atlas.find(read_query(model.label)).answer, model=model)]
    taken = f"The question {model.outputs[0].question} is shown as this roll, with {reached} as the Target."
    box.notes = [taken, *answer.notes, *([] if answer.is_exact else filter(None, [tail_note(answer)]))]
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
        output=request.output,
        view=request.text("view"),
        target=target,
        **as_arguments(request.settings),
    )


def _entries(boxes: Sequence[_Box]) -> list[_Entry]:
    entries = []
    for place, box in enumerate(boxes):
        for answer in box.answers:
            rule = box.name(boxes) * (len(boxes) > 1)
            name = ": ".join(filter(None, (rule, answer.output.label))) if answer.output.name else answer.name
            entries.append(_Entry(name, answer, place))
    return entries


def _notes(request: PageRequest, boxes: Sequence[_Box], entries: Sequence[_Entry]) -> list[str]:
    filled = [box for box in boxes if box.answers]
    settings = [name for name in request.settings if any(name.lower() in box.answers[0].settings for box in filled)]
    known = ["q", "dialect", "view", "target", "add", *as_arguments(dict.fromkeys(settings))]
    known += ["output"] * any(box.outputs for box in boxes)
    return [
        *(labelled(box.name(boxes), note) for box in filled for note in box.notes),
        *[_TAILS_LEFT_OUT] * (len(filled) > 1 and any(entry.answer.rows.tail for entry in entries)),
        *[_ONE_THROW] * any(box.answers[1:] and not box.answers[0].model.is_program for box in filled),
        *request.ignored(known, lists=["q"]),
    ]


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
    entries, labels = _entries(boxes), [box.text for box in boxes]
    fault = problem or next((box.error for box in boxes if box.error), None)
    if request.format and (fault or not entries):
        raise fault or PageError("There is no roll to compare. Give some, as in ?q=1d20&q=3d6.")
    notes, title = _notes(request, boxes, entries), " vs ".join(entry.name for entry in entries)
    named = [(entry.name, entry.answer) for entry in entries]
    tables = (
        [*_edges(entries, target), _figures(entries), *_contests(entries), _outcomes(entries, view)] if entries else []
    )
    if request.format:
        for box in boxes:
            first = box.answers[0]
            asked = user_text_notes(first.model.user_text, box.name(boxes), first.label)
            notes += [labelled(box.name(boxes), note) for note in asked]
        body: str | bytes
        if request.format in CHART_FORMATS:
            body = Picture([compared(named, view)], title, notes=notes).content(request.format)
        else:
            body = (figure_tables.as_markdown if request.format == "md" else figure_tables.all_as_csv)(tables, notes)
        return as_file(body, request.format, title, labels, view, target)
    shown_target = request.text("target") if problem else request.whole("target")
    blank = max(len(request.raw_all("q")) + bool(request.raw("add")), len(boxes) + 1, 3)
    shared = {"dialect": request.dialect, "output": request.output, **request.setting_arguments}
    return request.render(
        "compare",
        400 if fault else 200,
        boxes=[*boxes, *[_Box("")] * (min(blank, MOST_ROLLS) - len(boxes))],
        removals=[
            _address(request, [*labels[:place], *labels[place + 1 :]], shown_target) for place in range(len(labels))
        ],
        title=title,
        outputs=list({output.name: output for box in boxes for output in box.outputs}.values()),
        link={"q": labels, "target": shown_target, **shared},
        files=[
            (name, _address(request, labels, target, f"/compare.{kind}")) for kind, name in _FILES.items() if not fault
        ],
        links=[
            request.atlas.url(
                "/roll",
                q=one.model.user_text.text,
                dialect=request.dialect,
                output=one.output.name,
                **chosen_arguments(one.model, one.settings),
            )
            for _, one, _ in entries
        ],
        problem=problem,
        notes=notes,
        view=view,
        views=VIEWS,
        chart=compared(named, view) if entries else None,
        tables=tables,
    )


def _facts(found: Sequence[Answer]) -> Iterator[str]:
    if settings := found[0].settings:
        yield f"It is shown with {in_words(settings)}."
    for names in dict.fromkeys(answer.result_names for answer in found if answer.result_names):
        numbered = ", ".join(f"{place} is {result}" for place, result in enumerate(names))
        yield f"Its results are compared by their order: {numbered}."


def _figures(entries: Sequence[_Entry]) -> FigureTable:
    lines = []
    for name, answer, _ in entries:
        summary = answer.summary
        moments = ["none", "none"] if answer.result_names else [figure(summary.mean), figure(summary.stdev)]
        ends = ("…" if end is None else str(end) for end in (summary.min_outcome, summary.max_outcome))
        entropy = [figure(summary.entropy_bits), f"d{equivalent_die(summary.entropy_bits):.2f}"]
        lines.append(Line(name, list(map(Cell, (*moments, str(summary.median), *ends, *entropy)))))
    return FigureTable("Side by side", ["Roll", *_FIGURES], lines)


def _edges(entries: Sequence[_Entry], target: int | None) -> list[FigureTable]:
    if target is None:
        return []
    chances = [_reaching(entry.answer, target) for entry in entries]
    lines = [
        Line(entry.name, list(map(Cell, _edge(chance, chances[0] if place else None))))
        for place, (entry, chance) in enumerate(zip(entries, chances, strict=True))
    ]
    return [FigureTable(f"Reaching {target} or more", ["Roll", "Chance", f"Edge over {entries[0].name}"], lines)]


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


def _contests(entries: Sequence[_Entry]) -> list[FigureTable]:
    """Each against each. Two outputs of one rule read the same throw, so they are left out, unlike a program's."""
    lines = []
    for (name, first, box), (other_name, second, other_box) in combinations(entries, 2):
        if box == other_box and not first.model.is_program:
            continue
        expect(len(first.rows) * multiplication(first.rows.total.bit_length(), second.rows.total.bit_length()) / 1e8)
        total = first.rows.total * second.rows.total
        percent = approximate_percent if first.rows.tail or second.rows.tail else percent_of
        cells = [Cell(percent(Fraction(ways, total))) for ways in contest(first.rows, second.rows)]
        lines.append(Line(f"{name} vs {other_name}", cells))
    return [FigureTable("Head to head", ["First against second", "Win", "Tie", "Lose"], lines)] * bool(lines)


def _outcomes(entries: Sequence[_Entry], view: str) -> FigureTable:
    """The table of the chart's own values."""
    series = [Series(name, answer.rows, view, answer.summary) for name, answer, _ in entries]
    outcomes = sorted({outcome for one in series for outcome in one.outcomes})
    step, title = -(-len(outcomes) // _MOST_OUTCOMES_LISTED), f"Chance of {VIEWS[view].lower()} each outcome"
    if step > 1:
        title += f" (one in {step:,} of the {len(outcomes):,} drawn; each roll's own page has all)"
    check()
    lines = [Line(str(outcome), [Cell(one.tip(outcome)) for one in series]) for outcome in outcomes[::step]]
    return FigureTable(title, ["Outcome", *(one.name for one in series)], lines)
