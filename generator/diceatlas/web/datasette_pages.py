"""Our frame and additions on Datasette's own pages, in this Datasette only."""

from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, FileSystemLoader
from markupsafe import Markup

from diceatlas import formatting
from diceatlas.maths.figures import equivalent_die
from diceatlas.notation.errors import printable
from diceatlas.web.charts import Series, distribution_chart
from diceatlas.web.site import Site
from diceatlas.web.stored import roll_row, stored_rows

_OVERRIDES = Path(__file__).parent / "templates" / "diceatlas" / "overrides"


def prepare_templates(environment: Any, site: Site) -> None:
    async def chart_of_one_roll(rows: list[Any], request: Any, next_url: str | None) -> tuple[str, Markup] | None:
        """If the page is filtered to one roll, whether by its label or by its parameters."""
        if not rows or not {"roll", "outcome"} <= set(rows[0].keys()) or len({row["roll"] for row in rows}) > 1:
            return None
        filters = {name.removesuffix("__exact") for name in request.args if not name.startswith("_")}
        parameters = set(rows[0].keys()[1 : rows[0].keys().index("outcome")])
        if not filters or (next_url and "roll" not in filters and not (parameters and parameters <= filters)):
            return None
        label = rows[0]["roll"]
        counted = await site.read(lambda db: (roll := roll_row(db, label)) and stored_rows(db, roll))
        if not counted:
            return None
        return label, await site.live.off_the_loop(lambda: distribution_chart(Series(label, counted, "exactly")))

    def link_key_cells(rows: list[Any]) -> str:
        """Datasette does not offer a table's single key column to render_cell."""
        for cell in (row.cells[0] for row in rows):
            if cell["value_type"] == "pk":
                cell["value"] = site.cells.render(cell["column"], cell["raw"]) or cell["value"]
        return ""

    environment.loader = ChoiceLoader([FileSystemLoader(_OVERRIDES), environment.loader])
    environment.globals["atlas"] = {
        "site": site,
        "url": site.url,
        "table_url": site.table_url,
        "chart_of_one_roll": chart_of_one_roll,
        "link_key_cells": link_key_cells,
        "figure": formatting.figure,
        "byte_size": formatting.byte_size,
        "equivalent_die": equivalent_die,
        "printable": printable,
    }
