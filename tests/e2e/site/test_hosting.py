"""The site behind a proxy and a cache, and called from elsewhere."""

import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlencode, urljoin, urlsplit
from urllib.request import ProxyHandler, build_opener

import httpx
import pytest
from datasette.app import Datasette

from support import ROOT, Page, cli, fetch, serving

STARTS = (
    "",
    "rule",
    "games/blades",
    "roll?q=3d6",
    "dice",
    "dice/nds?_facet=sides&_size=5",
    "dice?sql=select+*+from+nds",
    "dice/chance",
    "nowhere",
)
REDIRECTS = (
    "games/Blades",
    "roll?q=fate",
    "dice/nds?_filter_column=dice&_filter_op=exact&_filter_value=3",
    "dice/nds?_sort=dice&_sort_by_desc=on",
    "games/",
)
LONGEST_RULE = "1d6 # " + "骰" * 19_990


def assert_stays_inside(site, origin, base):
    for path in REDIRECTS:
        response = site.get(origin + base + path)
        assert response.status_code == 302, path
        followed = site.get(urljoin(str(response.url), response.headers["location"]))
        assert followed.status_code == 200, path
        assert followed.url.path.startswith(base), path
    addresses = set()
    for path in STARTS:
        page = Page(site.get(origin + base + path), 404 if path == "nowhere" else 200)
        found = (tag.get(name) for _, tag in page.tags for name in ("href", "src", "action", "formaction"))
        addresses.update(urljoin(origin + base + path, address) for address in found if address)
    ours = sorted(address for address in addresses if urlsplit(address).hostname == "127.0.0.1")
    assert [address for address in ours if not address.startswith(origin + base)] == []
    one_of_each = {
        (urlsplit(a).path, *re.findall(r"[?&]([\w.]+)=", a)): a
        for a in ours
        if "/download/" not in a and not a.endswith("/roll")
    }
    assert [
        address
        for address in one_of_each.values()
        if site.get(address, follow_redirects=True).status_code != 200 and "nowhere" not in address
    ] == []
    assert (
        site.get(f"{origin}{base}dice/nds.json?_size=5").json()["next_url"].startswith(f"{origin}{base}dice/nds.json")
    )


@contextmanager
def nginx(configuration, folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    own_folders = "".join(
        f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    served = configuration.replace("listen 80;", f"listen 127.0.0.1:{port};").replace("/var/cache/nginx", str(folder))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}} "
        f"http {{ access_log off; {own_folders} {served} }}"
    )
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    assert program, "install nginx"
    with subprocess.Popen([program, "-e", "stderr", "-p", folder, "-c", folder / "nginx.conf"]) as server:
        try:
            for _ in range(200):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


@pytest.mark.browser
@pytest.mark.parametrize("strips", [False, True])
def test_behind_nginx_as_the_manual_sets_it_up(tiny, tmp_path, strips):
    (configuration,) = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs" / "hosting.md").read_text(), re.DOTALL)
    with serving(tiny, flags=["--base-url", "/atlas/"]) as url, httpx.Client(trust_env=False, timeout=60) as site:
        upstream = url.removesuffix("/atlas") + "/" * strips
        with nginx(configuration.replace("http://127.0.0.1:8001", upstream), tmp_path) as origin:
            assert_stays_inside(site, origin, "/atlas/")
            # httpx takes no address this long.
            assert (
                build_opener(ProxyHandler({})).open(f"{origin}/atlas/rule?{urlencode({'q': LONGEST_RULE})}").status
                == 200
            )
            assert site.get(f"{origin}/atlas/download/nds.parquet", headers={"range": "bytes=0-3"}).content == b"PAR1"


def test_a_base_may_share_the_databases_name(tiny):
    flags = ["--base-url", "dice", "--title", "<Our> odds"]
    with serving(tiny, flags=flags) as url, httpx.Client(trust_env=False, timeout=60) as site:
        assert_stays_inside(site, origin := url.removesuffix("/dice"), "/dice/")
        assert site.get(f"{origin}/dice/nds").text.count("/dice/dice/nds") > 3
        assert "&lt;Our&gt; odds</title>" in site.get(f"{url}/games").text
    assert cli("serve", tiny, "--base-url", "/a b/").exit_code == 2


def test_a_plain_datasettes_title_is_respected(tiny):
    (page,) = fetch(Datasette(immutables=[str(tiny / "dice.db")], metadata={"title": "Our odds"}), "/games")
    assert "Games · Our odds</title>" in page.text


DATA = (
    "/roll.json?q=3d6",
    "/roll.json?q=oops",
    "/grid.csv",
    "/dice/nds.csv",
    "/dice.json?sql=select+1",
    "/download/nds.parquet",
)


def test_with_cors_every_data_route_answers_other_origins(tiny, site):
    asking = {
        "origin": "http://127.0.0.1:1",
        "access-control-request-method": "GET",
        "access-control-request-headers": "range",
    }
    with serving(tiny, flags=["--cors"]) as url, httpx.Client(base_url=url, trust_env=False) as open_site:
        for path in DATA:
            answer, preflight = open_site.get(path), open_site.options(path, headers=asking)
            assert answer.headers.get_list("access-control-allow-origin") == ["*"], path
            assert "content-range" in answer.headers["access-control-expose-headers"]
            assert preflight.status_code == 200
            assert "range" in preflight.headers["access-control-allow-headers"]
    assert "access-control-allow-origin" not in site.get(DATA[0]).headers


@pytest.mark.parametrize(
    "path", ["/", "/roll.json?q=3d6", "/dice/nds?roll=3d6", "/dice/nds.csv", "/download/mid.parquet"]
)
def test_conditional_requests(site, large_site, path):
    answer = site.get(path)
    tag = answer.headers["etag"]
    assert "must-revalidate" in answer.headers["cache-control"]
    assert large_site.get(path).headers["etag"] != tag
    for header in (tag, "W/" + tag.removeprefix("W/"), f'"other", {tag}', "*"):
        again = site.get(path, headers={"if-none-match": header})
        assert again.status_code == 304
        assert again.content == b""
        assert again.headers["etag"] == tag
    assert site.get(path, headers={"if-none-match": '"other"'}).status_code == 200
    assert site.get(path, headers={"if-match": '"other"', "range": "bytes=0-3"}).status_code == 412


def test_a_range_is_ignored_on_head_and_kept_under_a_matching_tag(site):
    probe = site.head("/download/mid.parquet", headers={"range": "bytes=0-"})
    whole = site.get("/download/mid.parquet").content
    assert probe.status_code == 200
    assert probe.headers["content-length"] == str(len(whole))
    assert probe.headers["accept-ranges"] == "bytes"
    assert "content-range" not in probe.headers
    headers = {"if-match": probe.headers["etag"], "range": "bytes=-4"}
    assert site.get("/download/mid.parquet", headers=headers).content == b"PAR1"
    assert site.get("/nowhere", headers={"if-none-match": "*"}).status_code == 404


@pytest.mark.parametrize("path", ["/roll?q=3d6", "/roll.json?q=3d6", "/dice/nds.csv?roll=3d6", "/download/mid.parquet"])
def test_a_304_gives_a_cache_no_other_type_to_store(site, path):
    first = site.get(path).headers
    for tag in (first["etag"], "*"):
        again = site.get(path, headers={"if-none-match": tag})
        assert again.status_code == 304
        assert again.headers.get("content-type") in (None, first["content-type"])


@pytest.mark.parametrize(("path", "status"), [("/roll?q=3d", 400), ("/games/nope", 404), ("/dice/nds?nope=1", 400)])
def test_another_addresss_tag_does_not_hide_an_error(site, path, status):
    for tag in (site.get("/roll?q=3d6").headers["etag"], "*"):
        assert site.get(path, headers={"if-none-match": tag}).status_code == status


@pytest.mark.parametrize("path", ["/dice.json?sql=select+random()", "/dice/mid.json?_where=random()>0"])
def test_typed_sql_is_run_every_time(site, path):
    for tag in (site.get("/roll?q=3d6").headers["etag"], "*"):
        again = site.get(path, headers={"if-none-match": tag})
        assert again.status_code == 200
        assert again.headers.get("etag") is None
        assert again.headers["cache-control"] == "no-store"
