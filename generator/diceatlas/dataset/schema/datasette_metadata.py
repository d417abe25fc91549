"""The declarations as Datasette metadata."""

from html import escape
from typing import Any
from urllib.parse import urlencode

from diceatlas.about import LICENSE_URL
from diceatlas.catalogue.contents import Catalogue
from diceatlas.catalogue.relations import Relation
from diceatlas.dataset.manifest import DESCRIPTION, TITLE
from diceatlas.dataset.schema.queries import QUERIES, CannedQuery

_WIDE_FROM_COLUMNS = 8


def _table(relation: Relation) -> dict[str, Any]:
    return {
        "description": relation.description,
        "columns": {column.name: column.description for column in relation.columns},
        "sortable_columns": relation.sortable_columns,
        "size": 50 if len(relation.columns) >= _WIDE_FROM_COLUMNS else 100,
    }


def _query(query: CannedQuery) -> dict[str, Any]:
    link = f'<a href="?{escape(urlencode(query.example))}">Example</a>' if query.example else "Example"
    return {
        "title": query.title,
        "description": f"{query.description} Example: {query.worked}",
        "description_html": f"<p>{escape(query.description)}</p><p>{link}: {escape(query.worked)}</p>",
        "params": list(query.example),
        "hide_sql": True,
        "sql": query.sql,
    }


def datasette_metadata(catalogue: Catalogue, database: str = "dice") -> dict[str, Any]:
    tables = {name: _table(relation) for name, relation in catalogue.relations.items()}
    return {
        "title": TITLE,
        "description": DESCRIPTION,
        "license": "CC0 1.0",
        "license_url": LICENSE_URL,
        "databases": {
            database: {
                "description": DESCRIPTION,
                "tables": {**tables, "sqlite_stat1": {"hidden": True}, "sqlite_stat4": {"hidden": True}},
                "queries": {name: _query(query) for name, query in QUERIES.items()},
            }
        },
    }
