"""Rules that are short to write and hard to count, against icepool; and how the time for `rounds` grows."""

from itertools import pairwise

import icepool
from icepool import Die, Pool, d
from tests.benchmarks.measuring import in_a_new_process, report, verdict
from tests.benchmarks.side_by_side import HEADINGS, Case, compared

import diceatlas


def split(n, die, holds, read):
    """`read` of a pool of n dice, and of how many of them show a face that `holds`."""
    inside, outside = (Die([face for face in die.outcomes() if holds(face) is wanted]) for wanted in (True, False))
    return (n @ die.map(holds)).map(lambda met: read([inside] * met, [outside] * (n - met)))


def ranked(dice, end, amount):
    """So many of the highest or lowest of a list of dice."""
    return getattr(Pool(dice), end)(amount)


def rerolled(n, is_missed, end):
    return split(n, d(10), is_missed, lambda missed, kept: ranked(kept + [d(10)] * len(missed), end, 4).sum())


def cancelled(n, bad, end, is_hit):
    def hits(bads, others):
        return ranked(bads + others, end, len(others)).keep_outcomes(is_hit).size() if others else 0

    return split(n, d(10), lambda face: face == bad, hits)


def as_many_as(n, holds, end):
    return split(n, d(10), holds, lambda met, others: ranked(met + others, end, len(met)).sum() if met else 0)


def face_to_face(n, faces, sign):
    @icepool.multiset_function
    def both(a, b):
        return a.versus_all(sign, b).size(), b.versus_all(sign, a).size()

    pool = d(20).pool(n).keep_outcomes(faces)
    return both(pool, pool).map(lambda first, second: first - second)


def lowest_rerolled(n):
    def total(negated, dice):
        return dice @ d(10) + ((n - dice) @ (d(10 + negated) - negated) if dice < n else 0)

    return (-d(10)).pool(n).highest_outcome_and_count().map(total)


def by_listing(n, read):
    return d(10).pool(n).expand().map(read, star=False)


def added_to_each(faces):
    return Pool([face + d(4) for face in faces]).highest(2).sum()


def beats_a_die(n):
    def given(top, dice):
        lower = (n - dice) @ (d(top - 1) > d(10)) if dice < n else 0
        return top + dice @ (d(10) < top) + lower

    return d(10).pool(n).highest_outcome_and_count().map(given)


def mixed(n):
    return Pool({d(sides): n for sides in (4, 6, 8, 10, 12)})


MIXED = "pool({n}d4, {n}d6, {n}d8, {n}d10, {n}d12)"
CLIFFS = {
    "Dice that tie for highest, of 10d12": Case(
        "let p = {n}d12; count(p, face = highest(p))",
        lambda n: d(12).pool(n).highest_outcome_and_count().marginals[1],
        2,
        10,
    ),
    "Dice that tie for lowest": Case(
        "let p = {n}d12; count(p, face = lowest(p))",
        lambda n: (-d(12)).pool(n).highest_outcome_and_count().marginals[1],
        2,
        10,
    ),
    "7d10 above the highest of 7d10": Case(
        "let p = {n}d10; let q = {n}d10; count(p, face > highest(q))",
        lambda n: d(10).highest(n).map(lambda top: n @ (d(10) > top)),
        2,
        7,
    ),
    "7d10 below the lowest of 7d10": Case(
        "let p = {n}d10; let q = {n}d10; count(p, face < lowest(q))",
        lambda n: d(10).lowest(n).map(lambda bottom: n @ (d(10) < bottom)),
        2,
        7,
    ),
    "Reroll the low dice of 8d10, keep the highest 4": Case(
        "let p = {n}d10; let miss = count(p, face < 6); highest(pool(only(p, face >= 6), (miss)d10), 4)",
        lambda n: rerolled(n, lambda face: face < 6, "highest"),
        2,
        8,
    ),
    "Reroll the high dice, keep the lowest 4": Case(
        "let p = {n}d10; let miss = count(p, face > 5); lowest(pool(only(p, face <= 5), (miss)d10), 4)",
        lambda n: rerolled(n, lambda face: face > 5, "lowest"),
        2,
        8,
    ),
    "Ones cancel the highest of 12d10": Case(
        "let p = {n}d10; let ones = count(p, face = 1); count(lowest(p, size(p) - ones), face >= 7)",
        lambda n: cancelled(n, 1, "lowest", range(7, 11)),
        2,
        12,
    ),
    "Tens cancel the lowest": Case(
        "let p = {n}d10; let tens = count(p, face = 10); count(highest(p, size(p) - tens), face <= 4)",
        lambda n: cancelled(n, 10, "highest", range(1, 5)),
        2,
        12,
    ),
    "A low die for each 8 or more in 10d10": Case(
        "let p = {n}d10; sum(lowest(p, count(p, face >= 8)))",
        lambda n: as_many_as(n, lambda face: face >= 8, "lowest"),
        2,
        10,
    ),
    "A high die for each 3 or less": Case(
        "let p = {n}d10; sum(highest(p, count(p, face <= 3)))",
        lambda n: as_many_as(n, lambda face: face <= 3, "highest"),
        2,
        10,
    ),
    "5d20 face to face with 5d20, high wins": Case(
        "let a = only({n}d20, face <= 18); let b = only({n}d20, face <= 18)"
        "; count(a, face > highest(b)) - count(b, face > highest(a))",
        lambda n: face_to_face(n, range(1, 19), ">"),
        1,
        5,
    ),
    "The same, low wins": Case(
        "let a = only({n}d20, face >= 3); let b = only({n}d20, face >= 3)"
        "; count(a, face < lowest(b)) - count(b, face < lowest(a))",
        lambda n: face_to_face(n, range(3, 21), "<"),
        1,
        5,
    ),
    # icepool goes as deep as our rows do, until 1e-12 is left.
    "Rounds until a d100 shows 1": Case(
        "repeat until 1d{n} = 1; end; rounds", lambda n: Die({0: 1, 1: n - 1}).explode(depth=round(27.6 * n)), 2, 100
    ),
}
# The slowest kinds of short rule that we know of. icepool lists the throws where it has no better way.
SLOWEST = {
    "Reroll the lowest of 10d10, and any that tie with it": Case(
        "let p = {n}d10; sum(each(p, if face = lowest(p) then 1d10 else face))", lowest_rerolled, 2, 10
    ),
    "Dice above the mean of 10d10": Case(
        "let p = {n}d10; count(p, face * size(p) > sum(p))",
        lambda n: by_listing(n, lambda dice: sum(face * n > sum(dice) for face in dice)),
        2,
        10,
    ),
    "Dice between the lowest and the highest": Case(
        "let p = {n}d10; count(p, lowest(p) < face < highest(p))",
        lambda n: by_listing(n, lambda dice: sum(dice[0] < face < dice[-1] for face in dice)),
        2,
        10,
    ),
    "A high die for each in the largest set": Case(
        "let p = {n}d10; sum(highest(p, match(p)))",
        lambda n: by_listing(n, lambda dice: sum(dice[-max(map(dice.count, dice)) :])),
        2,
        10,
    ),
    "Dice that each beat a d10, plus the highest": Case(
        "let p = {n}d10; count(p, face > 1d10) + highest(p)", beats_a_die, 2, 10
    ),
    "The lowest 20 of 60 mixed dice": Case(f"lowest({MIXED}, 20)", lambda n: mixed(n).lowest(20).sum(), 2, 12),
    "Dice that tie for highest, of 20 mixed dice": Case(
        f"let p = {MIXED}; count(p, face = highest(p))",
        lambda n: mixed(n).highest_outcome_and_count().marginals[1],
        1,
        4,
    ),
    # icepool goes as deep as our rows do, until 1e-12 is left.
    "The highest 3 of 5d6!! and 5d8!!": Case(
        "highest(pool({n}d6!!, {n}d8!!), 3)",
        lambda n: Pool({d(6).explode(depth=16): n, d(8).explode(depth=14): n}).highest(3).sum(),
        1,
        5,
    ),
    "A d4 added to each of the best 4 of 6d10, keep 2": Case(
        "let p = {n}d10; highest(each(highest(p, 4), face + 1d4), 2)",
        lambda n: d(10).pool(n).highest(4).expand().map(added_to_each, star=False),
        2,
        6,
    ),
}
CASES = CLIFFS | SLOWEST
WARM_UP = "from diceatlas import odds; odds('repeat until 1d20 = 1; end; rounds').to_json()"
ROUNDS = "repeat until 1d{} = 1; end; rounds"


def seconds_for(rule, attribute):
    """The time to count a rule and get this attribute of its odds, or call this method."""
    return min(in_a_new_process(WARM_UP, f"odds({rule!r}).{attribute}") for _ in range(3))


def digits_listed(rule):
    return sum(map(len, diceatlas.odds(rule).to_arrow()["ways"].to_pylist()))


def run(scratch):
    rows = [compared(__name__, name) for name in CLIFFS]
    title = "Cliffs, in process after a warm-up (ms); goal 1x"
    report(title, HEADINGS, *((*row, verdict(ratio >= 1)) for ratio, row in rows))
    rows = [compared(__name__, name) for name in SLOWEST]
    title = "The slowest kinds of short rule (ms); goal 1x"
    report(title, HEADINGS, *((*row, verdict(ratio >= 1)) for ratio, row in rows))

    rules = {sides: ROUNDS.format(sides) for sides in (25, 50, 100, 200)}
    digits = {sides: digits_listed(rule) for sides, rule in rules.items()}
    for form, attribute in (("JSON", "to_json()"), ("Fractions", "outcomes")):
        seconds, rows = {sides: seconds_for(rule, attribute) for sides, rule in rules.items()}, []
        for fewer, more in pairwise(rules):
            slower, longer = seconds[more] / seconds[fewer], digits[more] / digits[fewer]
            growth = f"{slower:.1f}x, for {longer:.1f}x the digits"
            rows.append((f"d{more}", f"{seconds[more]:.2f} s", growth, verdict(slower <= longer)))
        report(
            f"Rounds until a die shows 1, every row as {form}; goal: the time grows no faster than the digits listed",
            *rows,
            ("d1000, within 1e-12", f"{seconds_for(ROUNDS.format(1000), attribute):.2f} s", "", ""),
        )
    floor = seconds_for(f"{ROUNDS.format(6)} <= 10", "chance")
    report(
        "Whether that takes ten rounds or fewer; goal: no die takes twice as long as a d6",
        ("d6", f"{floor * 1000:.1f} ms", "", ""),
        *(
            (f"d{sides}", f"{seconds * 1000:.1f} ms", f"{seconds / floor:.1f}x", verdict(seconds < 2 * floor))
            for sides in (1000, 1_000_000)
            for seconds in [seconds_for(f"{ROUNDS.format(sides)} <= 10", "chance")]
        ),
    )
