"""Tables over thousands of settings: against loops in icepool, and on one core against two."""

import json
import subprocess
import sys
import time
from functools import cache
from itertools import product

from icepool import d
from tests.benchmarks.measuring import DICEATLAS, report, verdict, whole_process

import diceatlas

CONTEST = """setting a = 1..{n}; setting b = 1..{n}; setting bonus = -5..5; setting need = 1..4
let p = (a)d10; let q = (b)d10; count(p, face + bonus > highest(q)) >= need"""
PAIRED = "setting a = 1..16; setting b = 1..16; setting need = 1..8; wins((a)d10, (b)d10) >= need"
TURNS = 5


def ours(n):
    return diceatlas.table(CONTEST.format(n=n), summary=True)["chance"].to_pylist()


def chances(n, successes):
    """The other side's highest die is shared by every setting, and each count of successes by every `need`."""
    highest = {b: d(10).highest(b) for b in range(1, n + 1)}
    found = []
    for a, b, bonus in product(highest, highest, range(-5, 6)):
        count = highest[b].map(lambda top: successes(a, top - bonus))  # noqa: B023
        found += [float(count.probability(">=", need)) for need in range(1, 5)]
    return found


def above(dice, face):
    return dice @ (d(10) > face)


SIDES = {
    "ours": ours,
    "shared": lambda n: chances(n, above),
    "cached": lambda n: chances(n, cache(above)),
}


def timed(side):
    """Run in a process of its own, after a warm-up."""
    SIDES[side](1)
    start = time.perf_counter()
    found = SIDES[side](8)
    print(json.dumps([time.perf_counter() - start, found]))


def _once(side):
    command = [sys.executable, "-c", f"from {__name__} import timed; timed({side!r})"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def run(scratch):
    turns = [list(map(_once, SIDES)) for _ in range(TURNS)]
    (seconds, found), (shared, same), (cached, also_same) = map(min, zip(*turns, strict=True))
    if not found == same == also_same:
        raise RuntimeError("The chances differ, so these are different tables")
    report(
        f"A contest at {len(found):,} settings, on one core, in process after a warm-up (s)",
        ("ours", f"{seconds:.2f}", "", ""),
        (
            "icepool, sharing the highest die and each count",
            f"{shared:.2f}",
            f"{shared / seconds:.1f}x ours; goal 5x",
            verdict(shared >= 5 * seconds),
        ),
        ("icepool, also caching each pool by the face to beat", f"{cached:.2f}", f"{cached / seconds:.1f}x ours", ""),
    )

    for title, rule in (("That table", CONTEST.format(n=8)), ("Paired dice at 2,048 settings", PAIRED)):
        command = [*DICEATLAS, "table", rule, "--csv", "--jobs"]
        turns = [[whole_process(*command, jobs) for jobs in (1, 2)] for _ in range(3)]
        one, two = (sorted(costs)[1] for costs in zip(*turns, strict=True))
        report(
            f"{title}, as a whole command (median of 3)",
            ("one job", f"{one.seconds:.2f} s", f"{one.megabytes:.0f} MB", ""),
            (
                "two jobs",
                f"{two.seconds:.2f} s",
                f"{two.megabytes:.0f} MB",
                f"{one.seconds / two.seconds:.2f}x as fast",
            ),
        )
