"""Each private thing in Datasette that web/adapter leans on. When an upgrade breaks one, its test names it."""

import asyncio
import inspect
import sqlite3
import sys

import pytest
from datasette import hookimpl
from datasette.app import Datasette
from datasette.database import Database, Results
from datasette.filters import Filters
from datasette.plugins import pm
from datasette.utils import path_from_row_pks

from diceatlas.web.sql import filters
from diceatlas.web.sql.cursors import read_key, spell_key
from support import fetch


@pytest.fixture
def plain(tmp_path):
    """A Datasette with no atlas in it, and a record of its statements."""
    connection = sqlite3.connect(tmp_path / "plain.db")
    connection.executescript("""
        CREATE TABLE t (a INTEGER, b TEXT, PRIMARY KEY (a, b)); CREATE VIEW v AS SELECT * FROM t;
        INSERT INTO t VALUES (1, 'x'), (2, 'y');
    """)
    connection.close()
    datasette = Datasette(immutables=[str(tmp_path / "plain.db")])
    database, main_statements = datasette.get_database("plain"), []
    execute = database.execute

    def recording(sql, params=None, truncate=False, **options):
        main_statements.extend([sql] * truncate)
        return execute(sql, params, truncate, **options)

    database.execute = recording
    return datasette, main_statements


def test_only_a_pages_main_statement_is_truncated_and_it_ends_as_we_expect(plain):
    datasette, main_statements = plain
    fetch(datasette, "/plain/t?_where=(1)&_facet=a&_size=5", "/plain/v?_sort=a&_next=1&_size=5", "/plain?sql=select+1")
    assert main_statements == [
        "select a, b from t where (1) order by a, b limit 6",
        "select a, b from v order by a limit 6 offset 1",
        "select 1",
    ]


def test_known_counts_size_and_hash_are_believed(plain):
    datasette, _ = plain
    database = datasette.get_database("plain")
    datasette.inspect_data = {"plain": {"tables": {"t": {"count": 77}}}}
    database._cached_table_counts, database.cached_size, database.cached_hash = {"t": 88}, 5, "abc"
    assert fetch(datasette, "/plain/t.json")[0].json()["filtered_table_rows_count"] == 77
    assert asyncio.run(database.table_counts()) == {"t": 88}
    assert database.size == 5
    assert database.hash == "abc"


def test_preparing_a_connection_gives_named_rows(plain):
    connection = sqlite3.connect(":memory:")
    plain[0]._prepare_connection(connection, "plain")
    assert connection.execute("SELECT 1 AS one").fetchone()["one"] == 1


def test_the_signatures_that_we_override_or_call():
    assert list(inspect.signature(Database.execute).parameters)[1:5] == [
        "sql",
        "params",
        "truncate",
        "custom_time_limit",
    ]
    assert list(inspect.signature(Results).parameters) == ["rows", "truncated", "description"]


def test_we_know_every_filter_that_the_form_offers():
    assert {key for key, *_ in Filters([]).lookups()} == set(filters._LOOKUPS)


def test_keys_are_spelt_as_datasette_spells_them():
    values = ["1d6+1d4", "a b,~.%/é$null", "-1.5e-07"]
    spelt = path_from_row_pks(dict(enumerate(values)), range(3), False)
    assert spell_key(values) == spelt
    assert read_key(spelt) == values


def test_the_exception_handler_draws_tracebacks_only_with_its_own_rich():
    assert "rich" in vars(sys.modules["datasette.handle_exception"])


def test_a_function_from_another_plugin_still_works(tiny):
    class Plugin:
        __name__ = "twice"

        @hookimpl
        def prepare_connection(self, conn):
            conn.create_function("twice", 1, lambda value: 2 * value)

    pm.register(Plugin(), name="twice")
    try:
        paths = ("/dice.json?sql=select+twice(4)", "/dice.csv?sql=select+twice(4)&_header=off")
        page, export = fetch(Datasette(immutables=[str(tiny / "dice.db")]), *paths)
    finally:
        pm.unregister(name="twice")
    assert page.json()["rows"] == [[8]]
    assert export.text == "8\r\n"


def test_the_list_of_tables_leaves_out_one_that_is_not_allowed(tiny):
    metadata = {"databases": {"dice": {"tables": {"pools": {"allow": False}}}}}
    (page,) = fetch(Datasette(immutables=[str(tiny / "dice.db")], metadata=metadata), "/dice")
    assert 'href="/dice/doubles"' in page.text
    assert 'href="/dice/pools"' not in page.text
