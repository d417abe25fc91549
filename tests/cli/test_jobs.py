"""`diceatlas table` on several workers, and its progress."""

import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest

from diceatlas.answers import batches
from diceatlas.answers.table import RuleTable
from diceatlas.budget import Budget
from diceatlas.engine import constant_conditions
from support import ATTACK, COMMAND, cli

CONTEST = "setting a = 1..4; setting b = 1..3; setting bonus = 0..2; count((a)d6, face + bonus > highest((b)d6))"
OUTPUTS = (
    "setting n = 1..9; let p = (n)d6!!; output top = highest(p); output never = lowest(p) < 1; output few = size(p)"
)


@pytest.fixture
def chunks(monkeypatch):
    """Sends even a small table to the workers, and gives the number of chunks that each time took."""
    made, on_workers = [], batches.results_in_order

    def noting(tasks, *others):
        made.append(len(every := list(tasks)))
        return on_workers(every, *others)

    monkeypatch.setattr(batches, "results_in_order", noting)
    monkeypatch.setattr(batches, "_SPELL_SECONDS", 0)
    monkeypatch.setattr(batches, "_SECONDS_WORTH_A_WORKER", 0)
    return made


@pytest.mark.parametrize(
    "arguments",
    [
        (CONTEST, "--csv"),
        (CONTEST, "--near", "50%", "--target", "2"),
        (OUTPUTS, "--json"),
        (OUTPUTS, "--summary", "--target", "90"),
        ("--game", "blades", "--compact"),
        ("3d6", "1d6!", "2d6 > 12", "1d1", "--json"),
    ],
)
def test_workers_give_the_same_table_and_notes(arguments, chunks):
    alone = cli("table", *arguments, "--jobs", 1)
    assert (alone.exit_code, chunks) == (0, [])
    assert cli("table", *arguments, "--jobs", 3).output == alone.output
    assert chunks[0] > 1


def test_workers_draw_the_same_chart(chunks, tmp_path):
    for jobs in (1, 2):
        assert cli("table", ATTACK, "--out", tmp_path / f"{jobs}.svg", "--jobs", jobs).exit_code == 0
    assert chunks
    assert (tmp_path / "1.svg").read_text() == (tmp_path / "2.svg").read_text()


@pytest.mark.parametrize(
    ("value", "note"),
    [("(n)d6 > 200", "can never hold"), ("size((n)d6)", "only one outcome at each setting"), ("(n)d6 > 170", None)],
)
def test_notes_come_from_what_the_workers_saw(value, note, chunks, monkeypatch):
    monkeypatch.setattr(constant_conditions, "NOTES_BUDGET", Budget(steps=0))
    said = cli("table", f"setting n = 1..30; {value}", "--csv", "--jobs", 2).stderr
    assert chunks
    assert note in said if note else not said


def test_the_first_setting_that_fails_is_the_one_named(chunks):
    result = cli("table", "setting n = 1..40; 1d6 / ((n - 17) * (n - 38))", "--jobs", 4)
    assert chunks
    assert result.exit_code == 2
    assert "with n = 17" in result.stderr
    assert "Traceback" not in result.output


def test_a_quick_table_starts_no_worker(monkeypatch):
    monkeypatch.setattr(batches, "results_in_order", None)
    monkeypatch.setattr(batches, "_SPELL_SECONDS", 1000)
    assert cli("table", CONTEST, "--jobs", 2).exit_code == 0


def test_progress_rises_to_the_whole_table(chunks):
    reports = []
    results = list(batches.evaluate_tables([RuleTable.read(CONTEST)], 2, lambda *report: reports.append(report)))
    assert [result.values for result in results] == [
        (a, b, c) for a in (1, 2, 3, 4) for b in (1, 2, 3) for c in (0, 1, 2)
    ]
    assert reports == sorted(reports)
    assert reports[-1] == (36, 36)
    assert len(set(reports)) > 10


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_terminal_shows_the_time_left_and_the_rows_stay_clean(jobs, tmp_path):
    start = "from diceatlas.answers import batches; batches._SPELL_SECONDS = batches._SECONDS_WORTH_A_WORKER = 0"
    start += "; from diceatlas.cli import main; main()"
    ours, theirs = pty.openpty()
    with (tmp_path / "rows.csv").open("w") as rows:
        command = [COMMAND[0], "-c", start, "table", CONTEST, "--csv", "--jobs", jobs]
        process = subprocess.Popen(command, stdout=rows, stderr=theirs, env={**os.environ, "TERM": "xterm"})
    os.close(theirs)
    shown = b""
    with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
        while more := terminal.read(4096):
            shown += more
    assert process.wait() == 0
    assert re.search(r"Counting .* \d+% \d+:\d\d:\d\d left", re.sub(r"\x1b\[[\d;?]*\w", "", shown.decode()))
    assert (tmp_path / "rows.csv").read_text() == cli("table", CONTEST, "--csv").stdout
