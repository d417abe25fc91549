"""AnyDice programs against dyceum. Each side runs in a process of its own, after a warm-up on another program."""

import json
import subprocess
import sys
import time
from statistics import geometric_mean

from tests.benchmarks.measuring import report, verdict
from tests.dyceum_peer import differ, run_by_dyceum
from tests.programs import CASES

import diceatlas

_TURNS = 3


def timed(name):
    # This loads the interpreter and FLINT, as dyceum's side has loaded its own.
    diceatlas.outputs("output 200d20 + d{1, 3}", dialect="anydice")
    start = time.perf_counter()
    outputs = diceatlas.outputs(CASES[name].at(CASES[name].size), dialect="anydice")
    seconds = time.perf_counter() - start
    chances = [
        [label, [[row.outcome, float(row.probability)] for row in odds.outcomes]] for label, odds in outputs.items()
    ]
    print(json.dumps([seconds, chances]))


def _ours(name):
    command = [sys.executable, "-c", f"from {__name__} import timed; timed({name!r})"]
    seconds, outputs = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return seconds, [(label, dict(pairs)) for label, pairs in outputs]


def run(scratch):
    rows, ratios = [], []
    for name, case in CASES.items():
        turns = [(_ours(name), *run_by_dyceum([case.at(case.size)])) for _ in range(_TURNS)]
        (ours, found), (theirs, expected) = (min(side, key=lambda turn: turn[0]) for side in zip(*turns, strict=True))
        if differ(found, expected):
            raise RuntimeError(f"{name}: dyceum gives other chances")
        ratios.append(theirs / ours)
        rows.append((name, f"{ours * 1000:.1f}", f"{theirs * 1000:.1f}", f"{ratios[-1]:.1f}x", ""))
    mean = geometric_mean(ratios)
    rows.append(("Geometric mean; goal 10", "", "", f"{mean:.1f}x", verdict(mean >= 10)))
    report("AnyDice programs, in process after a warm-up (ms)", ("program", "ours", "dyceum", "faster by", ""), *rows)
