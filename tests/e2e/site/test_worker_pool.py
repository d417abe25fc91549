"""Heavy work: its queue is bounded, light pages pass it by, and it stops with its client."""

import asyncio
import os
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from urllib.parse import urlencode, urlsplit

import httpx
import pytest

from diceatlas.web.workers.pool import MOST_WAITING, Queue
from support import serving

ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) select {} from n"


def query(sql, extension=""):
    return f"/dice{extension}?{urlencode({'sql': sql})}"


def descendants(pid):
    listing = subprocess.run(["ps", "-A", "-o", "pid=,ppid=,stat="], capture_output=True, text=True, check=True)
    parents = {int(row[0]): int(row[1]) for row in map(str.split, listing.stdout.splitlines()) if row[2][0] != "Z"}
    workers = [child for child, parent in parents.items() if parent == pid]
    return workers, [child for child, parent in parents.items() if parent in workers]


def wait_for_jobs(server, count):
    for _ in range(400):
        if len(descendants(server.pid)[1]) == count:
            return
        time.sleep(0.05)
    pytest.fail(f"there were never {count} jobs")


@contextmanager
def asking(url, path):
    """A client that reads nothing, and hangs up at the end."""
    with socket.create_connection((urlsplit(url).hostname, urlsplit(url).port)) as client:
        client.sendall(f"GET {path} HTTP/1.1\r\nHost: test\r\n\r\n".encode())
        yield


@pytest.fixture
def watched(large, tmp_path):
    with (
        (tmp_path / "log").open("w") as log,
        serving(large, stderr=log, with_process=True) as (url, server),
        httpx.Client(base_url=url, trust_env=False, timeout=60) as site,
    ):
        yield url, server, site


def test_light_work_passes_stalled_exports_which_stop_in_silence_when_abandoned(watched, tmp_path):
    url, server, site = watched
    with ExitStack() as clients:
        for _ in range(Queue.EXPORT.workers + 1):
            clients.enter_context(asking(url, "/dice/outcomes.json?_shape=array&_col=ways&_where=1"))
            clients.enter_context(asking(url, query(ENDLESS.format("i, printf('%1000d', i)"), ".csv")))
        wait_for_jobs(server, Queue.EXPORT.workers)
        for path in ("/roll?q=3d6", "/roll?q=50d100", "/dice/nds.csv?roll=3d6", query("select 1"), "/dice"):
            assert site.get(path).status_code == 200
    wait_for_jobs(server, 0)
    assert len(site.get("/dice/nds.csv?sides=100").text.splitlines()) == 1 + sum(99 * n + 1 for n in range(50, 56))
    assert (tmp_path / "log").read_text() == ""


def test_the_queue_is_bounded(watched):
    url, server, site = watched

    async def crowd():
        async with httpx.AsyncClient(base_url=url, trust_env=False, timeout=60) as client:
            slow = query(ENDLESS.format("count(*)"), ".json")
            requests = [asyncio.ensure_future(client.get(slow)) for _ in range(3 * MOST_WAITING)]
            first = await next(asyncio.as_completed(requests))
            light = await client.get("/roll?q=3d6")
            for request in requests:
                request.cancel()
            await asyncio.gather(*requests, return_exceptions=True)
            return first, light

    first, light = asyncio.run(crowd())
    assert first.status_code == 429
    assert "retry-after" in first.headers
    assert light.status_code == 200
    wait_for_jobs(server, 0)
    assert site.get(query("select 1", ".json")).json()["rows"] == [[1]]


def test_an_export_is_refused_before_its_first_byte_or_else_looks_broken(large_site):
    def failing_at(row):
        return query(ENDLESS.format(f"printf('%100d', i), abs(-9223372036854775807 - (i = {row}))"), ".csv")

    early = large_site.get(failing_at(5000))
    assert early.status_code == 400
    assert early.json()["error"] == "integer overflow"
    with pytest.raises(httpx.RemoteProtocolError):
        large_site.get(failing_at(100_000))


def test_wide_rows_cut_a_page_short_and_it_says_so(large_site):
    found = large_site.get(query(ENDLESS.format("printf('%500000d', i)"), ".json")).json()
    assert len(found["rows"]) == 4
    assert found["truncated"]


def test_a_dead_worker_is_replaced_and_none_outlives_the_server(watched):
    _, server, site = watched
    for worker in descendants(server.pid)[0]:
        os.kill(worker, signal.SIGKILL)
    while descendants(server.pid)[0]:
        time.sleep(0.02)
    assert site.get(query("select 1", ".json")).json()["rows"] == [[1]]
    (worker,) = descendants(server.pid)[0]
    server.kill()
    for _ in range(200):
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(worker)], capture_output=True, text=True).stdout
        if state.strip()[:1] in ("", "Z"):
            return
        time.sleep(0.05)
    pytest.fail("a worker outlived the server")
