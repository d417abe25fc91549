"""/rule, and its table as /rule.csv, .json, .md and .parquet"""

from diceatlas.engine.tables import RuleTable
from diceatlas.language.errors import NotationError, changed_lines
from diceatlas.language.settings import Chosen, SettingError, choose
from diceatlas.web.pages.examples import EXAMPLE_RULES
from diceatlas.web.pages.problems import with_local_command
from diceatlas.web.pages.request import SETTING, Visit
from diceatlas.web.pages.rule_sheet import RuleSheet, exact_rows, figures_context, sheet_file, table_context
from diceatlas.web.replies import PageError, Reply


def _text(visit: Visit) -> str:
    """A browser sends each line end as two characters."""
    return visit.typed("q").replace("\r\n", "\n")


def _chosen(visit: Visit, table: RuleTable) -> tuple[Chosen, list[str]]:
    """The rule may have been edited since its settings were chosen. What no longer fits is named, and left out."""
    fitting, notes = {}, []
    for name, value in visit.settings.items():
        try:
            choose(table.rule.heading, {name: value})
            fitting[name] = value
        except SettingError as error:
            notes.append(f"{error.message} That choice was left out.")
    return choose(table.rule.heading, fitting), notes


def page(visit: Visit) -> Reply:
    text = _text(visit) if visit.text("q") else next(iter(EXAMPLE_RULES.values()))
    context: dict[str, object] = {"text": text, "examples": EXAMPLE_RULES, "prefix": SETTING}
    try:
        table = RuleTable.read_as_typed(text, dialect=visit.dialect)
        chosen, left_out = _chosen(visit, table)
        sheet = RuleSheet(visit, table, chosen, table.rule.heading.title)
        context |= {"controls": sheet, "left_out": left_out}
        context |= figures_context(sheet)
        context |= table_context(sheet, "/rule", {"q": text, "dialect": visit.dialect})
    except PageError as problem:
        return visit.render("rule", 400, **context, message=problem.message)
    except NotationError as found:
        error, command = with_local_command(visit, found, "table" if "answer" in context else "odds")
        kept = {"dialect": visit.dialect, **visit.setting_arguments}
        offers = [(changed_lines(text, offer), visit.atlas.url("/rule", q=offer, **kept)) for offer in error.offers]
        return visit.render("rule", 400, **context, message=error.message, error=error, links=offers, command=command)
    return visit.render("rule", **context)


def export(visit: Visit) -> Reply:
    """Exact rows come for every value of each setting that is not given."""
    table = RuleTable.read_as_typed(_text(visit), dialect=visit.dialect)
    title = table.rule.heading.title
    if visit.format in ("md", "svg"):
        return sheet_file(RuleSheet(visit, table, choose(table.rule.heading, visit.settings), title))
    return exact_rows(table.narrowed(visit.settings), title or "rule", str(visit.format))
