"""Every page against Datasette's page for the small checks table, and a short load on loopback."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle, islice
from statistics import median

import httpx
from tests.benchmarks.measuring import DICEATLAS, report, verdict, whole_process
from tests.support import serving

FLOOR = "/dice/checks"
PAGES = [
    "/", "/roll?q=4d6kh3", "/roll?q=3d6>=11", "/roll?q=7d6kh4%2B2", "/roll?q=100d100", "/roll.json?q=4d6kh3",
    "/compare?q=1d20&q=mid20&q=3d6&target=12", "/find?chance=65", "/find?min=3&max=18", "/grid",
    "/grid?mechanic=face_counts", "/downloads", "/about", "/games", "/games/daggerheart", "/games/cthulhu7",
    "/dice/nds?roll=3d6", "/dice/nds?roll=100d100",
]  # fmt: skip
CLIENTS, SECONDS, ROUNDS = 8, 20, 11


def timed(client, path):
    start = time.perf_counter()
    client.get(path).raise_for_status()
    return time.perf_counter() - start


def load(url, paths, offset):
    deadline, requests, errors = time.monotonic() + SECONDS, 0, 0
    with httpx.Client(base_url=url, trust_env=False, timeout=30) as client:
        for path in islice(cycle(paths), offset, None):
            if time.monotonic() > deadline:
                break
            requests += 1
            try:
                timed(client, path)
            except httpx.HTTPError:
                errors += 1
    return requests, errors


def run(scratch):
    whole_process(*DICEATLAS, "build", "--out", scratch)
    with closing(sqlite3.connect(scratch / "dice.db")) as db:
        names = db.execute(
            "SELECT name FROM sqlite_schema WHERE type != 'index' AND name NOT LIKE 'sqlite%'"
        ).fetchall()
    paths = [*PAGES, *(f"/dice/{name}" for (name,) in names)]
    with serving(scratch) as url, httpx.Client(base_url=url, trust_env=False, timeout=30) as client:
        rounds = [{path: timed(client, path) for path in paths} for _ in range(ROUNDS)]
        times = {path: median(one[path] for one in rounds) for path in paths}
        report(
            f"Pages (median of {ROUNDS}); goal 4x {FLOOR}",
            *(
                (path, f"{t * 1000:.0f} ms", f"{t / times[FLOOR]:.1f}x", verdict(t <= 4 * times[FLOOR]))
                for path, t in times.items()
            ),
        )
        with ThreadPoolExecutor(CLIENTS) as clients:
            results = list(clients.map(lambda number: load(url, paths, 5 * number), range(CLIENTS)))
        requests, errors = map(sum, zip(*results, strict=True))
        report(
            f"{CLIENTS} clients for {SECONDS} s", (f"{requests:,} requests", f"{errors} errors", verdict(not errors))
        )
