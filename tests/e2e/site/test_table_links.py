"""No link or form on a later page of a table leads to a list that lacks rows."""

import re
import sqlite3
from contextlib import closing

import httpx
import pytest

from support import Page

LATER = "This is a later page"


def count_in_the_file(folder, table, arguments):
    """These pages filter only by equality and by `_where`."""
    conditions = [f"({value})" for name, value in arguments.multi_items() if name == "_where"]
    equal = [(name.removesuffix("__exact"), value) for name, value in arguments.multi_items() if name[0] != "_"]
    where = " AND ".join(["1", *conditions, *(f"{name} = ?" for name, _ in equal)])
    with closing(sqlite3.connect(folder / "dice.db")) as db:
        return db.execute(f"SELECT count(*) FROM {table} WHERE {where}", [value for _, value in equal]).fetchone()[0]


def next_link(page):
    return next((link for link in page.links if "_next=" in link), None)


def rows_listed(site, url):
    """From this address to the end of its list."""
    response = site.get(url)
    if url.path.endswith(".csv") or "_nl" in url.params:
        return len(response.text.splitlines()) - url.path.endswith(".csv")
    if url.path.endswith(".json"):
        body = response.json()
        return len(body.get("rows", body) if isinstance(body, dict) else body)
    page = Page(response)
    following = next_link(page)
    return max(len(page.rows) - 1, 0) + (rows_listed(site, httpx.URL(following)) if following else 0)


def forms_of(page):
    """The address that each form leads to if nothing in it is changed."""
    forms = []
    for tag, attributes in page.tags:
        if tag == "form":
            forms.append(httpx.URL(attributes["action"]))
        elif tag == "input" and attributes.get("type") == "hidden":
            forms[-1] = forms[-1].copy_add_param(attributes["name"], attributes["value"])
    return forms


@pytest.mark.parametrize(
    ("table", "query", "kinds"),
    [
        ("nds", "sides=20&_where=dice<5&_facet=dice&_facet=sides&_size=45", 25),
        ("nds", "sides=6&_where=dice<8&_facet=dice&_sort_desc=probability&_size=60", 25),
        ("rolls", "_facet=mechanic&_size=120", 25),
        # A view, which is paged by number.
        ("outcomes", "roll=20d6&_facet=roll&_size=40", 12),
    ],
)
def test_every_link_from_a_later_page_gives_every_row(table, query, kinds, large, large_site):
    first = Page(large_site.get(f"/dice/{table}?{query}"))
    later = Page(large_site.get(next_link(first)))
    assert LATER not in first.text
    assert LATER in later.text
    assert (
        Page(large_site.get(re.search(r'href="([^"]+)">First page', later.html)[1].replace("&amp;", "&"))).rows
        == first.rows
    )

    links = [httpx.URL(link) for link in {*later.links} - {next_link(later)}]
    lists = [url for url in (*links, *forms_of(later)) if re.fullmatch(rf"/dice/{table}(\.\w+)?", url.path)]
    assert len(lists) >= kinds
    for url in lists:
        expected = count_in_the_file(large, table, url.params)
        if expected < 400:
            assert rows_listed(large_site, url) == expected, url
        else:
            # Too long to page through, so it must at least start at the start.
            assert "_next" not in url.params, url
            assert LATER not in Page(large_site.get(url)).text, url
    (sql,) = (url for url in links if "sql" in url.params)
    assert rows_listed(large_site, sql) == count_in_the_file(large, table, httpx.QueryParams(query))
