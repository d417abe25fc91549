"""Any filter, sort, page and export of Datasette's pages gives the rows of the same query on the file."""

import csv
import io
import operator
import random
import sqlite3
from contextlib import closing
from urllib.parse import urlencode

import pytest
from datasette.app import Datasette

from support import Page, fetch

KEYS = {
    "nds": ["dice", "sides", "outcome"],
    "face_counts": ["dice", "sides", "comparison", "face", "outcome"],
    "rolls": ["roll"],
    "entropy": ["roll"],
    "second_highest": ["dice", "sides", "nth", "outcome"],
    "outcomes": ["roll", "outcome"],
}
COUNTS = ("ways", "total_ways", "tail_ways")
LOOKUPS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le, "not": operator.ne}


@pytest.fixture(scope="module")
def tables(large):
    with closing(sqlite3.connect(large / "dice.db")) as db:
        db.row_factory = sqlite3.Row
        return {name: [dict(row) for row in db.execute(f"SELECT * FROM {name}")] for name in KEYS}


def random_selection(rng, name, rows):
    """Arguments, and the rows that they should give, worked out in Python."""
    arguments = []
    while len(rows) > 4000 or not arguments:
        column, lookup = rng.choice(list(rows[0])), rng.choice([*LOOKUPS, "exact"])
        value, read = rng.choice(rows)[column], int if column in COUNTS else lambda same: same
        holds = LOOKUPS.get(lookup, operator.eq)
        kept = [r for r in rows if None not in (r[column], value) and holds(read(r[column]), read(value))]
        if len(kept) > 200:
            arguments, rows = [*arguments, (f"{column}__{lookup}", str(value))], kept
    rows = sorted(rows, key=lambda row: [row[column] for column in KEYS[name]])
    if name == "outcomes" or rng.random() < 0.85:
        column, falling = rng.choice([c for c in rows[0] if c not in COUNTS]), rng.random() < 0.5
        rows.sort(key=lambda row: (row[column] is not None, row[column]), reverse=falling)
        arguments.append(("_sort_desc" if falling else "_sort", column))
    return arguments, rows


def as_csv_rows(rows):
    return [{name: "" if value is None else str(value) for name, value in row.items()} for row in rows]


def csv_rows(response):
    assert response.status_code == 200, response.text
    return list(csv.DictReader(io.StringIO(response.text)))


def paged(site, address):
    rows = []
    while address:
        page = site.get(address).json()
        rows, address = rows + page["rows"], page["next_url"]
    return rows


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("name", KEYS)
def test_pages_and_exports_equal_the_file(name, seed, tables, large_site):
    arguments, expected = random_selection(random.Random(f"{name}{seed}"), name, tables[name])
    query = urlencode(arguments)
    assert paged(large_site, f"/dice/{name}.json?{query}&_shape=objects&_size={len(expected) // 9}") == expected
    assert csv_rows(large_site.get(f"/dice/{name}.csv?{query}")) == as_csv_rows(expected)
    assert large_site.get(f"/dice/{name}.json?{query}&_shape=array").json() == expected
    assert f"{len(expected):,} rows" in large_site.get(f"/dice/{name}?{query}").text


@pytest.mark.parametrize("sort", ["_sort=probability", "_sort_desc=at_least", "_sort_desc=surprisal_bits"])
def test_paging_by_a_tiny_float(sort, tables, large_site):
    rows = paged(large_site, f"/dice/nds.json?roll=200d6&{sort}&_size=9")
    assert sorted(row[3] for row in rows) == list(range(200, 1201))


def test_paging_with_an_or_in_a_typed_condition(large_site):
    rows = paged(large_site, "/dice/nds.json?" + urlencode({"_where": "roll = '30d6' or roll = '3d6' -- two"}))
    assert [row[3] for row in rows] == [*range(3, 19), *range(30, 181)]


def export_links(page):
    return [link for link in page.links if ".json?" in link or ".csv?" in link]


def length_of(response):
    if ".csv" in response.url.path or "_nl" in response.url.params:
        return len(response.text.splitlines()) - (".csv" in response.url.path)
    body = response.json()
    return len(body.get("rows", body) if isinstance(body, dict) else body)


@pytest.mark.parametrize(
    ("path", "rows", "links"),
    [
        ("/dice/nds?roll=20d6", 101, 6),
        ("/dice/nds?roll=50d100&_next=50,100,2000&_size=7", 4951, 6),
        ("/dice/outcomes?roll=50d100&_next=100", 4951, 5),
        ("/dice?sql=select+*+from+nds+where+roll+=+'50d100'", 4951, 2),
        ("/dice/entropy_by_outcome?roll=50d100", 4951, 2),
    ],
)
def test_every_export_link_gives_every_row(path, rows, links, large_site):
    found = export_links(Page(large_site.get(path)))
    assert [length_of(large_site.get(link)) for link in found[:links]] == [rows] * links


@pytest.mark.parametrize("shape", ["array", "arrayfirst", "object", "array&_nl=on"])
def test_a_bare_shape_is_whole_unless_a_page_is_asked_for_and_then_says_so(shape, large_site):
    whole, page = (large_site.get(f"/dice/nds.json?roll=20d6&_shape={shape}{more}") for more in ("", "&_size=100"))
    assert length_of(whole) == 101
    assert "x-truncated" not in whole.headers
    assert length_of(page) == 100
    assert page.headers["x-truncated"] == "true"
    assert length_of(large_site.get(page.links["next"]["url"])) == 1


def test_streamed_json_is_what_datasette_would_write(large_site):
    sql = urlencode({"sql": "select 1e999 a, x'ff' b, '[1]' c, 'é\"' d, null e", "_json": "c"})
    for path in ("/dice/nds.json?roll=3d6&_shape=object", f"/dice.json?{sql}&_shape=objects"):
        page, streamed = (large_site.get(path + more).json() for more in ("&_size=100", "&_stream=on"))
        assert page.get("rows", page) == streamed.get("rows", streamed)
        assert page.keys() == streamed.keys()


def test_a_cut_query_says_so(large_site):
    path = "?sql=select+*+from+nds"
    assert "Only the first 1,000 rows" in large_site.get(f"/dice{path}").text
    response = large_site.get(f"/dice.json{path}")
    assert response.json()["truncated"]
    assert response.headers["x-truncated"] == "true"
    short = large_site.get("/dice/nds.csv?_size=5&_dl=1")
    assert "only-5-rows" in short.headers["content-disposition"]
    assert length_of(short) == 5


def test_whole_tables_stream(tables, large_site):
    by_chance = sorted(tables["outcomes"], key=lambda row: (row["probability"], row["roll"], row["outcome"]))
    assert csv_rows(large_site.get("/dice/outcomes.csv?_sort=probability&_size=max")) == as_csv_rows(by_chance)
    assert len(csv_rows(large_site.get("/dice.csv?sql=select+*+from+nds"))) == len(tables["nds"])


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("gt=9", lambda ways: ways > 9),
        ("gte=9.5", lambda ways: ways >= 10),
        ("lt=1e1", lambda ways: ways < 10),
        ("lte=010", lambda ways: ways <= 10),
        ("gt=-1", lambda ways: True),
        ("lte=-0.5", lambda ways: False),
        ("exact=27.0", lambda ways: ways == 27),
        ("in=3,021", lambda ways: ways in (3, 21)),
        (f"lt={'9' * 40}", lambda ways: True),
    ],
)
def test_counts_are_filtered_as_numbers(condition, holds, large_site):
    ways = [1, 3, 6, 10, 15, 21, 25, 27, 27, 25, 21, 15, 10, 6, 3, 1]
    found = large_site.get(f"/dice/nds.json?roll=3d6&ways__{condition}").json()
    assert [int(row[4]) for row in found["rows"]] == list(filter(holds, ways))
    # The page's own SQL gives the same in the editor.
    again = large_site.get("/dice.json", params={"sql": found["query"]["sql"], **found["query"]["params"]})
    assert again.json()["rows"] == found["rows"]


def test_typed_sql_still_compares_counts_as_text(large_site):
    assert large_site.get("/dice.json?sql=select+*+from+nds+where+roll='3d6'+and+ways>9").json()["rows"] == []


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/nds/3d6", 404, "dice,sides,outcome"),
        ("/outcomes/1", 404, "is a view"),
        ("/nds/1,2,x", 404, "not found"),
        ("/ndz", 404, "Did you mean nds?"),
        ("/fudge?outcome__gt=²", 400, "holds numbers"),
        ("/nds?side=6", 400, "Did you mean sides?"),
        ("/nds?sides__gtt=6", 400, "Did you mean gt?"),
        ("/nds?sides__in=[6", 400, "not a list"),
        ("/nds?_next=3", 400, "first page"),
        ("/nds?_next=a,b,c", 400, "first page"),
        ("/nds?_facet=side", 400, "Did you mean sides?"),
        ("/nds?_facet={", 400, "to facet by"),
        ("/nds?_through=1", 400, "no foreign keys"),
        ("/nds?_size=x", 400, "_size"),
        ("/nds?_where=nonsense(", 400, "syntax error"),
        ("/nds?_col=nope", 400, "nope"),
        ("/nds?outcome__lt=" + "9" * 400, 200, "rows"),
        ("/nds?_sort=&_sort_by_desc=on", 302, ""),
    ],
)
def test_odd_addresses_get_plain_answers(path, status, words, large_site):
    assert words in Page(large_site.get(f"/dice{path}"), status).text
    name, _, query = path.partition("?")
    for extension in ("json", "csv"):
        assert large_site.get(f"/dice{name}.{extension}?{query}").status_code == status


@pytest.mark.parametrize(
    ("sql", "advice"),
    [
        ("delete from nds", "starts with SELECT"),
        ("select count(*) from nds a, nds b, nds c", "download dice.db"),
        ("select printf('%400000000d', 1)", "more memory"),
        ("select 1; select 2", "one statement"),
    ],
)
def test_a_refused_query_keeps_its_editor_and_gives_advice(sql, advice, large_site):
    page = Page(large_site.get("/dice", params={"sql": sql, "_timelimit": 1000}), 400)
    assert advice in page.text
    assert sql in page.text
    assert 'id="sql-editor"' in page.html
    assert "sql_time_limit_ms" not in page.text


def test_facets_count_the_whole_selection_on_any_page_and_need_no_menu(tables, large_site):
    assert "/dice/nds?dice=3&_facet=sides#facet-sides" in Page(large_site.get("/dice/nds?dice=3")).links
    results = large_site.get("/dice/nds.json?_facet=sides&_next=50,100,2000").json()["facet_results"]["sides"]
    expected = {sides: sum(row["sides"] == sides for row in tables["nds"]) for sides in (4, 6, 20, 100)}
    assert {result["value"]: result["count"] for result in results["results"]} == expected


def test_a_facet_that_times_out_says_to_filter_first(large):
    datasette = Datasette(immutables=[str(large / "dice.db")], settings={"facet_time_limit_ms": 1})
    assert "Add a filter first" in fetch(datasette, "/dice/outcomes?_facet=ways")[0].text


def test_with_streaming_off_the_links_work_and_say_what_they_give(large):
    datasette = Datasette(immutables=[str(large / "dice.db")], settings={"allow_csv_stream": False})
    short, long = map(Page, fetch(datasette, "/dice/nds?roll=20d6", "/dice/nds"))
    assert "only the first 1,000" not in short.text
    assert "only the first 1,000" in long.text
    whole, cut = (fetch(datasette, *export_links(page)[:2]) for page in (short, long))
    assert [(length_of(response), "x-truncated" in response.headers) for response in whole] == [(101, False)] * 2
    assert [(length_of(response), "x-truncated" in response.headers) for response in cut] == [(1000, True)] * 2


def test_exports_obey_permissions(large):
    denied = {"databases": {"dice": {"allow_sql": False, "tables": {"nds": {"allow": False}}}}}
    paths = ("/dice/nds.csv", "/dice.csv?sql=select+1", "/dice/fudge.csv?_where=1", "/dice/fudge.csv")
    responses = fetch(Datasette(immutables=[str(large / "dice.db")], metadata=denied), *paths)
    assert [response.status_code for response in responses] == [403, 403, 403, 200]


@pytest.mark.parametrize("shape", ["array", "objects", "array&_nl=on", "array&_stream=on"])
def test_two_columns_of_one_name_are_both_kept(shape, large_site):
    sql = "select a.roll, b.roll, 7 as roll_2 from rolls a, rolls b where a.roll = '1d6' and b.roll = '2d6'"
    body = large_site.get(f"/dice.json?{urlencode({'sql': sql})}&_shape={shape}").json()
    row = body if "_nl" in shape else body["rows"][0] if shape == "objects" else body[0]
    assert row == {"roll": "1d6", "roll_3": "2d6", "roll_2": 7}
