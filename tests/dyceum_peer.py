"""dyceum, another implementation of AnyDice, in a process of its own. make installs it beside the other packages."""

import json
import os
import subprocess
import sys
from pathlib import Path

FOLDER = Path(sys.prefix) / "dyceum"
_SCRIPT = """
import json, sys, time, warnings
from dyceum.anydice import run

warnings.simplefilter("ignore")
run("output d2")
found = []
for program in json.load(sys.stdin):
    start = time.perf_counter()
    outputs = run(program)
    seconds = time.perf_counter() - start
    chances = [[label, [[x, ways / die.total] for x, ways in die.items() if ways]] for label, die in outputs]
    found.append([seconds, chances])
json.dump(found, sys.stdout)
"""


def run_by_dyceum(programs):
    """For each program: the seconds that it took, and each output's label and chances."""
    assert FOLDER.exists(), "dyceum is not installed. Run make test once, which does that."
    done = subprocess.run(
        [sys.executable, "-c", _SCRIPT],
        input=json.dumps(list(programs)),
        env={**os.environ, "PYTHONPATH": str(FOLDER)},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return [
        (seconds, [(label, dict(pairs)) for label, pairs in outputs]) for seconds, outputs in json.loads(done.stdout)
    ]


def differ(ours, theirs):
    """Whether two lists of labels and chances differ by more than 1e-9."""
    return [label for label, _ in ours] != [label for label, _ in theirs] or any(
        abs(first.get(outcome, 0) - second.get(outcome, 0)) > 1e-9
        for (_, first), (_, second) in zip(ours, theirs, strict=True)
        for outcome in {*first, *second}
    )
