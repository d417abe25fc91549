"""/rule, and its table as /rule.csv, .json, .md and .parquet"""

from diceatlas.answers.table import RuleTable
from diceatlas.engine.model import read_user_text
from diceatlas.language.errors import NotationError, changed_lines
from diceatlas.language.settings import SettingError, SettingValues, resolve
from diceatlas.web.pages.examples import EXAMPLE_RULES
from diceatlas.web.pages.problems import with_local_command
from diceatlas.web.pages.request import SETTING, PageRequest
from diceatlas.web.pages.rule_sheet import RuleSheet, exact_rows, figures_context, sheet_file, table_context
from diceatlas.web.replies import PageError, Reply


def _text(request: PageRequest) -> str:
    """The rule's text. A browser sends each line end as two characters."""
    return request.raw("q").replace("\r\n", "\n")


def _chosen(request: PageRequest, table: RuleTable) -> tuple[SettingValues, list[str]]:
    """The chosen settings, and a note for each that is left out as it no longer fits the edited rule."""
    fitting, notes = {}, []
    for name, value in request.settings.items():
        try:
            resolve(table.heading, {name: value})
            fitting[name] = value
        except SettingError as error:
            notes.append(f"{error.message} That choice was left out.")
    return resolve(table.heading, fitting), notes


def page(request: PageRequest) -> Reply:
    text = _text(request) if request.text("q") else next(iter(EXAMPLE_RULES.values()))
    context: dict[str, object] = {"text": text, "examples": EXAMPLE_RULES, "prefix": SETTING}
    try:
        table = RuleTable.of(read_user_text(text, request.dialect))
        chosen, left_out = _chosen(request, table)
        sheet = RuleSheet(request, table, chosen, table.heading.title)
        context |= {"controls": sheet, "left_out": left_out}
        context |= figures_context(sheet)
        context |= table_context(sheet, "/rule", {"q": text, "dialect": request.dialect})
    except PageError as problem:
        return request.render("rule", 400, **context, message=problem.message)
    except NotationError as found:
        error, command = with_local_command(request, found, "table" if "answer" in context else "odds")
        kept = {"dialect": request.dialect, **request.setting_arguments}
        offers = [(changed_lines(text, offer), request.atlas.url("/rule", q=offer, **kept)) for offer in error.offers]
        return request.render("rule", 400, **context, message=error.message, error=error, links=offers, command=command)
    return request.render("rule", **context)


def export(request: PageRequest) -> Reply:
    """The rule as a file. Exact rows come for every value of each setting that is not given."""
    table = RuleTable.of(read_user_text(_text(request), request.dialect))
    title = table.heading.title
    if request.format in ("md", "svg"):
        return sheet_file(RuleSheet(request, table, resolve(table.heading, request.settings), title))
    return exact_rows(table.narrowed(request.settings), title or "rule", str(request.format))
