"""Our frame and additions on Datasette's own pages, in this Datasette only."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, FileSystemLoader

from diceatlas.render.charts.frame import Chart
from diceatlas.web.adapter.mount import Mount
from diceatlas.web.pages.games import notes_of_table
from diceatlas.web.pages.roll import stored_chart
from diceatlas.web.replies import PageError

_OVERRIDES = Path(__file__).parent.parent / "templates" / "diceatlas" / "overrides"


def prepare_templates(environment: Any, mount: Mount) -> None:
    async def chart_of_one_roll(rows: list[Any], filters: set[str], next_url: str | None) -> tuple[str, Chart] | None:
        """The label and chart for a page that is filtered to one roll, by its label or by its parameters."""
        if not rows or not {"roll", "outcome"} <= set(rows[0].keys()) or len({row["roll"] for row in rows}) > 1:
            return None
        parameters = set(rows[0].keys()[1 : rows[0].keys().index("outcome")])
        if not filters or (next_url and "roll" not in filters and not (parameters and parameters <= filters)):
            return None
        label = rows[0]["roll"]
        # The rows matter more than their chart, so a busy site leaves it out.
        with suppress(PageError):
            if chart := await mount.do(partial(stored_chart, label), ("chart", label)):
                return label, chart
        return None

    async def notes_of_rule(table: str) -> list[str]:
        with suppress(PageError):
            return await mount.do(partial(notes_of_table, table), ("notes", table))
        return []

    def link_key_cells(rows: list[Any]) -> str:
        """Links the cells of a table's single key column, which Datasette does not offer to render_cell."""
        for cell in (row.cells[0] for row in rows):
            if cell["value_type"] == "pk":
                cell["value"] = mount.cells.render(None, cell["column"], cell["raw"]) or cell["value"]
        return ""

    environment.loader = ChoiceLoader([FileSystemLoader(_OVERRIDES), environment.loader])
    environment.globals["atlas"] = {
        **mount.atlas.template_helpers,
        "database": mount.database.name,
        "chart_of_one_roll": chart_of_one_roll,
        "notes_of_rule": notes_of_rule,
        "link_key_cells": link_key_cells,
    }
