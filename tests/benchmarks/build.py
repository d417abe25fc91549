"""The batch job: against the bare insert, against icepool, and as it scales."""

import json
import shutil
from itertools import pairwise
from statistics import median

from tests.benchmarks.measuring import DICEATLAS, in_a_new_process, report, verdict, whole_process

from diceatlas.dataset.manifest import read_manifest

NDS = '[[nds]]\ndice = "1..100"\nsides = [2, 3, 4, 6, 8, 10, 12, 20, 100]\n[[nds]]\ndice = "1..10"\nsides = "2..100"'
TEN_TIMES = '[[nds]]\ndice = "1..100"\nsides = "2..65"'
POINTS = """
from diceatlas.dataset.grid.file import load_grid
points = list(load_grid({grid!r}).region("nds").points())
"""
FLOOR_SETUP = """
import sqlite3
from diceatlas.catalogue.contents import STANDARD
from diceatlas.dataset.schema.ddl import table_statements
from diceatlas.dataset.write.sqlite import PRAGMAS
rows = sqlite3.connect({source!r}).execute("SELECT * FROM nds").fetchall()
table, *indexes = table_statements(STANDARD.tables["nds"])
db = sqlite3.connect({target!r})
for statement in [*(f"PRAGMA {{pragma}}" for pragma in PRAGMAS), table]:
    db.execute(statement)
"""
INSERT, INDEX = (
    'db.executemany("INSERT INTO nds VALUES (?,?,?,?,?,?,?,?,?)", rows)\n',
    "list(map(db.execute, indexes))\n",
)
MATHS = "from diceatlas.maths import figures, sums; from diceatlas.maths.distribution import Distribution"
ICEPOOL = "for n, s in points: (n @ d(s)).quantities()"
MIRRORED = "for n, s in points: figures.columns(sums.dice_sum(n, s))"
UNMIRRORED = (
    "for n, s in points: "
    "figures.unmirrored_columns(Distribution.from_run(n, sums.lowest_sums(n, s, n * (s - 1) + 1), s**n))"
)
GAMES = """
from diceatlas.catalogue.games import GAMES, format_1_ranges
from diceatlas.catalogue.records import RowBuffer
from diceatlas.catalogue.sources.game_odds import GameOdds
"""
COUNT_GAMES = "GameOdds(GAMES).count([[key] for key in format_1_ranges()], RowBuffer())"
SETTINGS = "setting dice = 1..10\nsetting target = 1..{}\nlet roll = (dice)d6\nmin(roll, target) + (match(roll) > 2)"
ROUNDS = 5


def built(grid, folder, *flags):
    shutil.rmtree(folder, ignore_errors=True)
    return whole_process(*DICEATLAS, "build", "--grid", grid, "--out", folder, *flags)


def megabytes_written(folder):
    return sum(resource.bytes for resource in read_manifest(folder).resources.values()) / 1e6


def nds_rows(folder):
    return read_manifest(folder).resources["parquet/nds.parquet"].rows


def floor(folder, steps):
    target = folder / "floor.db"
    target.unlink(missing_ok=True)
    return in_a_new_process(
        FLOOR_SETUP.format(source=str(folder / "dice.db"), target=str(target)), steps + "db.commit()"
    )


def run(scratch):
    grid, folder = scratch / "nds.toml", scratch / "out"
    grid.write_text(NDS)
    points = POINTS.format(grid=str(grid))
    builds, alone, index_first, index_last, counting = [], [], [], [], []
    # In turns, so that a slow spell of the machine falls on them all.
    for _ in range(ROUNDS):
        alone.append(built(grid, folder, "--jobs", 1).seconds)
        builds.append(built(grid, folder, "--jobs", 2))
        index_first.append(floor(folder, INDEX + INSERT))
        index_last.append(floor(folder, INSERT + INDEX))
        counting.append(in_a_new_process(points + "from icepool import d", ICEPOOL))
    ours, memory = median(cost.seconds for cost in builds), max(cost.megabytes for cost in builds)
    bare, written = min(median(index_first), median(index_last)), megabytes_written(folder)
    peer = median(counting) + bare
    report(
        f"The default nds grid, {nds_rows(folder):,} rows (s, median of {ROUNDS})",
        ("the whole build, two jobs", f"{ours:.2f}", "", ""),
        (
            "one job",
            f"{median(alone):.2f}",
            f"{median(alone) / ours:.2f}x ours; goal 1.6x",
            verdict(median(alone) >= 1.6 * ours),
        ),
        (
            "executemany, index before or after, the faster",
            f"{bare:.2f}",
            f"ours is {ours / bare:.2f}x; goal 1.5x",
            verdict(ours <= 1.5 * bare),
        ),
        (
            "icepool's counting and that insert",
            f"{peer:.2f}",
            f"{peer / ours:.1f}x ours; goal 8x",
            verdict(peer >= 8 * ours),
        ),
    )

    turns = [[in_a_new_process(points + MATHS, loop) for loop in (MIRRORED, UNMIRRORED)] for _ in range(ROUNDS)]
    halved, whole = map(median, zip(*turns, strict=True))
    report(
        "Counts, digits and floats of those rows (s)",
        ("half, mirrored", f"{halved:.2f}", ""),
        ("every outcome", f"{whole:.2f}", f"{whole / halved:.2f}x"),
    )

    grid.write_text(TEN_TIMES)
    large, growth = built(grid, folder), megabytes_written(folder) / written
    report(
        f"Ten times the rows ({nds_rows(folder):,})",
        (
            "time",
            f"{large.seconds:.1f} s",
            f"{large.seconds / ours:.1f}x, for {growth:.1f}x the bytes",
            verdict(large.seconds / ours <= growth),
        ),
        (
            "memory",
            f"{large.megabytes:.0f} MB",
            f"{large.megabytes / memory:.2f}x of {memory:.0f} MB",
            verdict(large.megabytes < 1.25 * memory),
        ),
    )

    listed = []
    for count in (400, 1600, 6400):
        grid.write_text(f"[[expressions]]\nroll = {json.dumps([f'2d6+{added}' for added in range(1, count + 1)])}")
        listed.append((count, built(grid, folder).seconds))
    report(
        "Listed expressions; goal: four times as many take at most four times as long",
        *(
            (f"{count:,}", f"{seconds:.1f} s", f"{seconds / fewer:.1f}x", verdict(seconds <= 4 * fewer))
            for (_, fewer), (count, seconds) in pairwise(listed)
        ),
    )

    rule, sizes = scratch / "settings.dice", []
    for targets in (200, 2000):
        rule.write_text(SETTINGS.format(targets))
        sizes.append(built(rule, folder))
    (few, little), (many, much) = sizes
    report(
        "A rule at 2,000 combinations of settings, and at ten times as many",
        ("time", f"{few:.1f} s", f"{many:.1f} s", f"{many / few:.1f}x", verdict(many <= 10 * few)),
        ("memory", f"{little:.0f} MB", f"{much:.0f} MB", f"{much / little:.2f}x", verdict(much < 1.25 * little)),
    )

    grid.write_text("[[nds]]\ndice = 1\nsides = 1000000")
    made, checked = built(grid, folder), whole_process(*DICEATLAS, "verify", folder)
    grid.write_text("[[nds]]\ndice = 3\nsides = 6")
    report(
        "One roll",
        ("build 3d6", f"{median(built(grid, folder).seconds for _ in range(ROUNDS)):.2f} s", ""),
        ("build 1d1000000", f"{made.megabytes:.0f} MB", ""),
        ("verify it; goal: no more", f"{checked.megabytes:.0f} MB", verdict(checked.megabytes <= made.megabytes)),
    )

    small, default = built("small", folder), built("default", folder)
    checked = whole_process(*DICEATLAS, "verify", folder)
    games = in_a_new_process(GAMES, COUNT_GAMES)
    report(
        "The shipped grids",
        ("build small", f"{small.seconds:.1f} s", f"{small.megabytes:.0f} MB", ""),
        (
            "build default; goal 300 MB a process",
            f"{default.seconds:.1f} s",
            f"{default.megabytes:.0f} MB",
            verdict(default.megabytes < 300),
        ),
        (
            "of which counting the 18 games of game_odds, on one core; goal 2 s",
            f"{games:.1f} s",
            "",
            verdict(games < 2),
        ),
        ("verify default", f"{checked.seconds:.1f} s", f"{checked.megabytes:.0f} MB", ""),
    )
