"""Single rolls: against icepool, and as a whole process."""

import sys
from statistics import median

from tests.benchmarks.measuring import DICEATLAS, in_a_new_process, report, verdict, whole_process

# Depth 12 leaves about 1e-12 out, as our listing does.
AGAINST_ICEPOOL = {
    "100d100": ("100 @ d(100)", 100),
    "60d20kh30": ("d(20).highest(60, 30)", 1),
    "10d10!!kh5": ("d(10).explode(depth=12).highest(10, 5)", 1),
    "match(30d20)": ("d(20).pool(30).largest_count()", 1),
}
INSIDE_THE_LIMITS = ("1000d6", "200d100", "60d20kh30", "10d10!!kh5", "100d100+100d20", "match(30d20)")
NEAR_THE_LIMIT = ("1d1000000", "1000d100", "100d100kh50", "3d{1,2,9000000}kh2", "1d6!*350+1d6!", "1d6!*1d6!*1d6!")
SUMS = """
from diceatlas.maths.sums import add, dice_sum
from diceatlas.recount.counts import added
left, right = dice_sum(100, 100), dice_sum(100, 20)
"""


def run(scratch):
    rows = []
    for roll, (peer, factor) in AGAINST_ICEPOOL.items():
        ours = median(in_a_new_process("from diceatlas import odds", f"odds({roll!r})") for _ in range(3))
        theirs = in_a_new_process("from icepool import d", peer)
        rows.append(
            (
                roll,
                f"{ours:.3f}",
                f"{theirs:.3f}",
                f"{theirs / ours:.1f}x",
                f"{factor}x",
                verdict(theirs > factor * ours),
            )
        )
    report("In process, cold caches (s)", ("roll", "ours", "icepool", "faster by", "goal", ""), *rows)

    ours, floor = (
        median(whole_process(*command).seconds for _ in range(9))
        for command in ((*DICEATLAS, "odds", "3d6"), (sys.executable, "-c", "pass"))
    )
    report(
        "Whole process (s)",
        ("diceatlas odds 3d6", f"{ours:.3f}", f"{ours / floor:.1f}x an empty Python", verdict(ours < 0.3)),
    )

    rows = []
    for roll in (*INSIDE_THE_LIMITS, *NEAR_THE_LIMIT):
        seconds, megabytes = whole_process(*DICEATLAS, "odds", roll, "--json")
        goal = verdict(seconds < 5 and megabytes < 1000) if roll in INSIDE_THE_LIMITS else ""
        rows.append((roll, f"{seconds:.2f}", f"{megabytes:.0f}", goal))
    report("Whole process with --json; goal 5 s and 1 GB", ("roll", "s", "MB", ""), *rows)

    flint, plain = (in_a_new_process(SUMS, call) for call in ("add(left, right)", "added(dict(left), dict(right))"))
    report(
        "100d100+100d20 (s)",
        ("FLINT, import included", f"{flint:.3f}", ""),
        ("Python's integers", f"{plain:.3f}", f"{plain / flint:.0f}x"),
    )
