"""/downloads"""

import re

from diceatlas.catalogue.relations import quoted
from diceatlas.catalogue.sources.rules import PREFIX
from diceatlas.web.pages.request import Visit
from diceatlas.web.replies import Reply


def page(visit: Visit) -> Reply:
    holdings, base = visit.atlas.holdings, visit.asked.origin + visit.atlas.url("/download/")
    return visit.render(
        "downloads", files=holdings.files, base=base, manifest=holdings.manifest, example=_example(visit)
    )


def _example(visit: Visit) -> dict[str, object] | None:
    """For the snippets: a table with rows and a Parquet file, and a value to look up in it."""
    holdings = visit.atlas.holdings
    filled = [file.table for file in holdings.files if file.table and file.rows]
    for name in sorted(filled, key=lambda name: (name != "nds", not name.startswith(PREFIX))):
        relation = holdings.relations[name]
        column = relation.column_names[0]
        query = f"SELECT {quoted(column)} FROM {quoted(name)}"
        usual = visit.atlas.connection.execute(f"{query} WHERE roll = '3d6'").fetchone() if name == "nds" else None
        (value,) = usual or visit.atlas.connection.execute(query).fetchone()
        if "ways" in relation.column_names and re.fullmatch(r"[\w +@!<>=-]+", str(value)):
            return {"table": name, "column": column, "value": value}
    return None
