"""/downloads"""

import re

from diceatlas.catalogue.relations import quoted
from diceatlas.catalogue.rule_relations import RULE_PREFIX
from diceatlas.web.pages.request import PageRequest
from diceatlas.web.replies import Reply


def page(request: PageRequest) -> Reply:
    info, base = request.atlas.info, request.data.origin + request.atlas.url("/download/")
    return request.render("downloads", files=info.files, base=base, manifest=info.manifest, example=_example(request))


def _example(request: PageRequest) -> dict[str, object] | None:
    """An example for the snippets: a table with rows and a Parquet file, and a value to look up in it."""
    info = request.atlas.info
    filled = [file.table for file in info.files if file.table and file.rows]
    for name in sorted(filled, key=lambda name: (name != "nds", not name.startswith(RULE_PREFIX))):
        relation = info.relations[name]
        column = relation.column_names[0]
        query = f"SELECT {quoted(column)} FROM {quoted(name)}"
        usual = request.atlas.connection.execute(f"{query} WHERE roll = '3d6'").fetchone() if name == "nds" else None
        (value,) = usual or request.atlas.connection.execute(query).fetchone()
        if "ways" in relation.column_names and re.fullmatch(r"[\w +@!<>=-]+", str(value)):
            return {"table": name, "column": column, "value": value}
    return None
