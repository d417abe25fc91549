"""Notes go wherever the answer goes: to every page, command and file."""

import json
import re
import sqlite3
from contextlib import closing
from html import unescape
from itertools import product

import httpx
import pyarrow.parquet as pq
import pytest

from diceatlas import odds
from support import Page, build_grid, cli, serving

SLIP = "let r = 2d6; r = 7 or 11"
TRAVELLERS = [
    (SLIP, None, "stands alone beside"),
    ("/r 5d6>4 # Shooting", None, "ask for 5d6cs>=4"),
    ("1d20+5 advantage", "avrae", "Only adv and dis count"),
    ("4d6xkh3", "foundry", "splits the run-together"),
]


def plain(response):
    """Its words, whatever the format's escapes and line breaks."""
    assert response.status_code == 200, response.text
    text = response.text if "json" not in response.headers["content-type"] else str(response.json())
    return " ".join(unescape(re.sub(r"</?(?:a|code)\b[^>]*>|\\(?=\W)", "", text)).split())


@pytest.mark.parametrize(("text", "dialect", "words"), TRAVELLERS)
@pytest.mark.parametrize("path", ["/roll", "/compare", "/rule"])
def test_notes_and_the_typed_text_reach_every_page_and_export(site, path, text, dialect, words):
    arguments = {"q": [text, "1d4"] if path == "/compare" else text, **({"dialect": dialect} if dialect else {})}
    page = Page(site.get(path, params=arguments))
    # Those that carry on with this answer, as its offers do not.
    onward = {link for link in page.links if text in httpx.URL(link).params.get_list("q")}
    files = {link for link in page.links if re.match(rf"{path}\.\w+\?", link)}
    assert len(files) > 2
    assert files <= onward
    assert path != "/roll" or any(link.startswith("/compare?") for link in onward)
    for response in (site.get(path, params=arguments), *map(site.get, onward)):
        if not response.url.path.endswith((".db", ".parquet", ".png")):
            assert words in plain(response), response.url
            assert text in plain(response), response.url


def test_compare_keeps_each_pasted_text_in_its_box_with_its_own_note(site):
    texts = ["/r 5d6>4", "/r 6d6>4"]
    page = Page(site.get("/compare", params={"q": texts}))
    assert [box["value"] for tag, box in page.tags if tag == "input" and box.get("name") == "q"][:2] == texts
    offers = [httpx.URL(link).params.get("q") for link in page.links]
    assert {"5d6cs>=4", "6d6cs>=4"} <= set(offers)


def test_an_argument_that_is_given_twice_is_named(site):
    assert "more than once" in Page(site.get("/roll?q=1d6&q=1d8")).text


@pytest.mark.parametrize(("text", "dialect", "words"), TRAVELLERS)
def test_notes_and_the_typed_text_reach_the_commands_and_their_files(text, dialect, words, tmp_path):
    flags = ["--dialect", dialect] if dialect else []
    assert odds(text, dialect=dialect).typed == text
    for command, form in product(["odds", "table"], [[], ["--csv"], ["--json"]]):
        assert words in cli(command, text, *flags, *form).output
    assert json.loads(cli("odds", text, *flags, "--json").stdout)["typed"] == text
    for name in ("a.json", "a.md", "a.parquet", "a.db"):
        assert cli("table", text, *flags, "--out", tmp_path / name).exit_code == 0
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection:
        stored = str(connection.execute("select * from about").fetchall())
    in_parquet = str(pq.read_metadata(tmp_path / "a.parquet").metadata)
    for about in (stored, in_parquet, (tmp_path / "a.json").read_text(), (tmp_path / "a.md").read_text()):
        assert words in about
        assert text in about


def test_a_slip_in_a_grid_is_named_by_the_build_and_on_the_rules_pages(tmp_path):
    folder = build_grid(tmp_path, f'[[rules]]\nname = "craps"\ntext = "{SLIP}"')
    assert "stands alone" in cli("build", "--grid", tmp_path / "grid.toml", "--out", folder, "--jobs", 1).stderr
    with serving(folder) as url, httpx.Client(base_url=url, trust_env=False) as client:
        for path in ("/games/craps", "/dice/rule_craps", "/games/craps.csv"):
            assert "stands alone" in plain(client.get(path)), path
