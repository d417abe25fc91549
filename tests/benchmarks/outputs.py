"""Ten outputs of one rule, against the same ten as rules apart. Both sides are warmed up on a smaller case first."""

import json
import subprocess
import sys
import time

from tests.benchmarks.measuring import report, verdict

import diceatlas

READINGS = [
    "sum(p)", "highest(p)", "lowest(p)", "highest(p, 3)", "2@p", "count(p, face >= 8)", "count(p, face = 1)",
    "match(p)", "straight(p)", "sets(p, 2)",
]  # fmt: skip
COUNTS = [f"count(p, face >= {face})" for face in range(1, 11)]
FIGHT = """let hero = {n}; let ogre = {n}; let crits = 0
repeat until hero <= 0 or ogre <= 0
  let r = 1d20
  set ogre = max(ogre - (if r >= 9 then 1d8 else 0), 0)
  set crits = min(crits + (r = 20), 2)
  set hero = max(hero - (if ogre > 0 and 1d20 >= 12 then 1d10 else 0), 0)
end"""
ENDS = [
    "ogre = 0",
    "hero",
    "ogre",
    "hero >= 5",
    "hero >= 10",
    "ogre <= 3",
    "ogre <= 6",
    "crits",
    "crits = 2",
    "hero - ogre",
]
# Name: the lines that come first, for a size; the ten values; the size to warm up on, and the one to time.
CASES = {
    "Ten readings of 15d10": ("let p = {n}d10", READINGS, 4, 15),
    "Ten readings of 5d10": ("let p = {n}d10", READINGS, 4, 5),
    "Successes in 20d10 at ten targets": ("let p = {n}d10", COUNTS, 2, 20),
    "Ten thresholds of one contest": (
        "let p = {n}d10; let won = wins(p, {n}d10)",
        [f"won > {n}" for n in range(10)],
        2,
        10,
    ),
    "Ten ends of one fight": (FIGHT, ENDS, 3, 20),
}


def timed(name, side):
    """Run in a process of its own, so that neither side finds the answer in a cache."""
    start, values, small, size = CASES[name]

    def means(n):
        lines = start.format(n=n)
        if side == "apart":
            return [diceatlas.odds(f"{lines}; {value}").mean for value in values]
        rule = "; ".join([lines, *(f"output value_{place} = {value}" for place, value in enumerate(values))])
        return [found.mean for found in diceatlas.outputs(rule).values()]

    means(small)
    began = time.perf_counter()
    found = means(size)
    print(json.dumps([time.perf_counter() - began, list(map(float, found))]))


def _once(name, side):
    command = [sys.executable, "-c", f"from tests.benchmarks.outputs import timed; timed({name!r}, {side!r})"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def run(scratch):
    rows = []
    for name in CASES:
        turns = [[_once(name, side) for side in ("together", "apart")] for _ in range(5)]
        (together, means), (apart, same_means) = map(min, zip(*turns, strict=True))
        if means != same_means:
            raise RuntimeError(f"{name}: the means are {means} and {same_means}, so these are different rules")
        rows.append(
            (
                name,
                f"{together * 1000:.1f}",
                f"{apart * 1000:.1f}",
                f"{together / apart:.2f}",
                verdict(together <= apart),
            )
        )
    report("Ten outputs, in process after a warm-up (ms)", ("rule", "together", "apart", "ratio; goal 1", ""), *rows)
