"""/"""

from diceatlas.catalogue.rule_relations import is_of_a_rule
from diceatlas.dataset.schema.queries import QUERIES
from diceatlas.web.pages.examples import EXAMPLE_RULES
from diceatlas.web.pages.request import PageRequest
from diceatlas.web.replies import TEXT, Reply

EXAMPLES = ("3d6", "4d6kh3", "2d20kh1+5 >= 15", "3d6!", "10d10cs>=8", "2d6+1 > 1d12", "mid20", "100d100")
_SUMS = ("nds", "fudge", "pairs", "difference", "exploding", "reroll_once")
_GAMES = ("games", "game_odds", "rules")


def page(request: PageRequest) -> Reply:
    counts, catalogue = request.atlas.info.row_counts, request.atlas.info.catalogue
    relations, outcome_tables = catalogue.relations, [table.name for table in catalogue.outcome_tables]
    rules = [name for name in relations if is_of_a_rule(name)]
    picks = [name for name in outcome_tables if name not in (*_SUMS, "expressions")] + ["second_highest"]
    overviews = ("rolls", "outcomes", "expressions", *_GAMES)
    groups = {
        "Rules with a table of their own": rules,
        "Adding dice up": _SUMS,
        "Keeping, picking and counting": picks,
        "All rolls, and games": overviews,
        "Reference": [name for name in relations if name not in (*_SUMS, *picks, *overviews, *rules)],
    }
    return request.render(
        "home",
        examples=EXAMPLES,
        groups={title: [relations[name] for name in names if counts.get(name)] for title, names in groups.items()},
        example_rule=next(iter(EXAMPLE_RULES.values())),
        counts=counts,
        queries=QUERIES.values(),
        files=request.atlas.info.files,
    )


def robots(request: PageRequest) -> Reply:
    """/robots.txt. Every filter and roll is a link, so a crawler would never finish."""
    closed = (request.atlas.table_url(), request.atlas.url("/download/"), request.atlas.url("/-/"), "/*?")
    return Reply(("User-agent: *\n" + "".join(f"Disallow: {path}\n" for path in closed)).encode(), TEXT)
