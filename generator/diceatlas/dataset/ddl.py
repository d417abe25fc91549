"""The declarations as SQLite statements."""

from sqlalchemy.dialects import sqlite
from sqlalchemy.schema import CreateIndex, CreateTable, ExecutableDDLElement

from diceatlas.dataset.tables import RELATIONS, TABLES


def _text(statement: ExecutableDDLElement) -> str:
    lines = str(statement.compile(dialect=sqlite.dialect())).replace("\t", "    ").splitlines()
    return "\n".join(line.rstrip() for line in lines if line.strip())


def table_statements(name: str) -> list[str]:
    """The table, then its indexes. They are sorted because their order shows in the file's bytes."""
    table = TABLES[name]
    indexes = sorted(table.indexes, key=lambda index: str(index.name))
    return [_text(CreateTable(table)), *(_text(CreateIndex(index)) for index in indexes)]


def schema_statements(build_id: str) -> list[str]:
    views = (view for view in RELATIONS.values() if view.select)
    return [
        *(statement for name in TABLES for statement in table_statements(name)),
        *(f"CREATE VIEW {view.name} AS\n{view.select}".format(build_id=build_id) for view in views),
    ]
