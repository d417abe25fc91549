"""Each game against a literal reading of its rule, throw by throw."""

import csv
import io
import json
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import product

import pytest

from diceatlas.catalogue.games import GAMES
from support import cases, cli


def dice(*sides):
    return product(*(range(1, count + 1) for count in sides))


def d20s(variant):
    count, pick = {"standard": (1, 0), "advantage": (2, 1), "disadvantage": (2, 0), "middle": (3, 1)}[variant]
    return (sorted(throw)[pick] for throw in dice(*[20] * count))


def dnd5e_check(variant, modifier, dc):
    return ("failure" if die + modifier < dc else "success" for die in d20s(variant))


def dnd5e_attack(variant, modifier, ac):
    return ({1: "miss", 20: "critical"}.get(die, "miss" if die + modifier < ac else "hit") for die in d20s(variant))


def pathfinder2e(variant, modifier, dc):
    steps = ["critical_failure"] * 2 + ["failure", "success"] + ["critical_success"] * 2
    for die in range(1, 21):
        total = die + modifier
        yield steps[1 + (total > dc - 10) + (total >= dc) + (total >= dc + 10) + (die == 20) - (die == 1)]


def pbta(variant, modifier, _):
    for throw in map(sorted, dice(6, 6) if variant == "standard" else dice(6, 6, 6)):
        total = sum(throw[-2:] if variant == "advantage" else throw[:2]) + modifier
        yield "miss" if total <= 6 else "partial" if total <= 9 else "full"


def blades(variant, pool, _):
    for throw in dice(*[6] * (pool or 2)):
        read = {4: "partial", 5: "partial", 6: "success"}.get(max(throw) if pool else min(throw), "failure")
        yield "critical" if pool and throw.count(6) > 1 else read


def fate(variant, skill, difficulty):
    for throw in product((-1, 0, 1), repeat=4):
        shifts = sum(throw) + skill - difficulty
        yield "failure" if shifts < 0 else {0: "tie", 1: "success", 2: "success"}.get(shifts, "style")


def daggerheart(variant, modifier, difficulty):
    for hope, fear, d6 in dice(12, 12, 6):
        total = hope + fear + modifier + d6 * {"standard": 0, "advantage": 1, "disadvantage": -1}[variant]
        read = f"{'failure' if total < difficulty else 'success'}_{'fear' if fear > hope else 'hope'}"
        yield "critical" if hope == fear else read


def year_zero(variant, pool, needed):
    stays = {"standard": range(1, 7), "pushed": (6,), "pushed_banes": (1, 6)}[variant]
    for throw in dice(*[6] * 2 * pool):
        final = [first if first in stays else second for first, second in zip(throw[:pool], throw[pool:], strict=True)]
        yield "failure" if final.count(6) < needed else "success"


def year_zero_step(variant, sides, needed):
    for throw in dice(sides, 1 if variant == "none" else int(variant[1:])):
        yield "failure" if sum((die >= 6) + (die >= 10) for die in throw) < needed else "success"


def savage_worlds(variant, sides, target):
    def aced(faces, top):
        return faces[0] + (aced(faces[1:], top) if faces[0] == top and faces[1:] else 0)

    # Three throws of a d4 reach 12, which settles every target up to 8.
    for trait, wild in product(dice(*[sides] * 3), dice(6, 6) if variant == "wild_card" else [(0,)]):
        best = max(aced(trait, sides), aced(wild, 6))
        read = "failure" if best < target else "success" if best < target + 4 else "raise"
        yield "critical_failure" if trait[0] == wild[0] == 1 else read


def shadowrun(variant, pool, needed):
    for throw in dice(*[6] * pool):
        hits, ones = throw.count(5) + throw.count(6), throw.count(1)
        glitch = ones > pool / 2 or (variant == "4e" and ones == pool / 2)
        read = ("failure" if hits < needed else "success") + "_glitch" * glitch
        yield "critical_glitch" if glitch and not hits else read


def chronicles(variant, pool, _):
    again = 11 if variant == "no_again" else int(variant.split("_")[0])
    # Every die that earns another is itself a hit, so pool + 4 dice settle whether there are five. 7 stands for 1 to 7.
    for stream in product((7, 8, 9, 10), repeat=pool + 4):
        owed, hits = pool, 0
        for die in stream:
            if owed:
                owed, hits = owed - (die < again), hits + (die >= 8)
        yield Counter({"exceptional" if hits >= 5 else "success" if hits else "failure": 7 ** stream.count(7)})


def vampire5(variant, pool, needed):
    for throw in dice(*[10] * pool):
        hunger, pairs = throw[: int(variant[-1])], throw.count(10) // 2
        if sum(die >= 6 for die in throw) + 2 * pairs >= needed:
            yield "success" if not pairs else "messy_critical" if 10 in hunger else "critical"
        else:
            yield "bestial_failure" if 1 in hunger else "failure"


def cthulhu7(variant, skill, _):
    for units, *tens in product(range(10), repeat=2 if variant == "standard" else 2 + int(variant[-1])):
        roll = (max if "penalty" in variant else min)(10 * ten + units or 100 for ten in tens)
        levels = ((1, "critical"), (skill // 5, "extreme"), (skill // 2, "hard"), (skill, "regular"), (100, "failure"))
        yield "fumble" if roll == 100 or (roll >= 96 and skill < 50) else next(n for top, n in levels if roll <= top)


def gurps(variant, skill, _):
    for roll in map(sum, dice(6, 6, 6)):
        if roll <= min(max(skill - 10, 4), 6):
            yield "critical_success"
        elif roll >= min(skill + 10, 17 if skill <= 15 else 18):
            yield "critical_failure"
        else:
            yield "success" if roll <= min(skill, 16) else "failure"


def ironsworn(variant, modifier, _):
    for action, *challenge in dice(6, 10, 10):
        score = min(action + modifier, 10)
        read = "strong_hit" if score > max(challenge) else "weak_hit" if score > min(challenge) else "miss"
        yield read + "_match" * (challenge[0] == challenge[1])


def age(variant, modifier, target):
    for a, b, c in dice(6, 6, 6):
        yield "failure" if a + b + c + modifier < target else "stunt" if a in (b, c) or b == c else "success"


def risk(variant, attackers, defenders):
    for attack, defence in product(dice(*[6] * attackers), dice(*[6] * defenders)):
        pairs = zip(sorted(attack)[::-1], sorted(defence)[::-1], strict=False)
        yield f"defender_loses_{sum(a > d for a, d in pairs)}"


SETTINGS = {
    dnd5e_check: ([-5, 3, 15], [5, 15, 30]),
    dnd5e_attack: ([-5, 3, 15], [5, 15, 30]),
    pathfinder2e: (range(-2, 36), range(5, 51)),
    pbta: (range(-3, 6), [0]),
    blades: (range(5), [0]),
    fate: (range(-2, 9), range(-2, 11)),
    daggerheart: ([-3, 2, 10], [5, 15, 30]),
    year_zero: ([1, 2], [1, 2, 3]),
    year_zero_step: ([6, 8, 10, 12], range(1, 5)),
    savage_worlds: ([4, 6], [2, 4, 6, 8]),
    shadowrun: (range(1, 6), range(1, 4)),
    chronicles: ([1, 2], [0]),
    vampire5: ([1, 3, 4], [1, 4, 6]),
    cthulhu7: ([1, 4, 49, 50, 97, 99], [0]),
    gurps: (range(3, 21), [0]),
    ironsworn: (range(10), [0]),
    age: ([-2, 3, 10], range(7, 22)),
    risk: ([1, 2, 3], [1, 2]),
}


@pytest.fixture(scope="module")
def stored(db):
    settings = defaultdict(dict)
    for row in db.execute("SELECT * FROM game_odds"):
        settings[tuple(row[:4])][row["result"]] = Fraction(int(row["ways"]), int(row["total_ways"]))
    return settings


def possible(results):
    return {result: chance for result, chance in results.items() if chance}


def test_every_game_has_a_literal_rule_here():
    assert {rule.__name__ for rule in SETTINGS} == {key for key, game in GAMES.items() if game.fits_game_odds}


@pytest.mark.parametrize("rule", SETTINGS, ids=lambda rule: rule.__name__)
def test_against_enumeration(rule, stored):
    for setting in product(GAMES[rule.__name__].table.ranges.get("variant", ["standard"]), *SETTINGS[rule]):
        counts = Counter()
        for result in rule(*setting):
            counts.update([result] if isinstance(result, str) else result)
        expected = {result: Fraction(ways, counts.total()) for result, ways in counts.items()}
        assert possible(stored[rule.__name__, *setting]) == expected, setting


@pytest.mark.parametrize("case", cases("games"), ids=lambda case: case["game"])
def test_known_values(case, stored):
    results = stored[case["game"], case["variant"], case["rating"], case["difficulty"]]
    assert possible(results) == {result: Fraction(chance) for result, chance in case["results"].items()}


def test_every_setting_lists_every_result_and_sums_to_one(stored):
    assert Counter(game for game, *_ in stored)["pathfinder2e"] == 38 * 46
    for (game, *_), results in stored.items():
        assert tuple(results) == GAMES[game].table.outcome_names
        assert sum(results.values()) == 1


def test_a_partial_success_is_a_success_and_risk_has_none(db):
    flags = {
        (game, result): flag for game, result, flag in db.execute("SELECT game, result, is_success FROM game_odds")
    }
    assert [flags["blades", result] for result in ("failure", "partial", "success", "critical")] == [0, 1, 1, 1]
    assert flags["risk", "defender_loses_2"] is None


def test_the_command_exports_the_stored_rows(db):
    rows = [dict(row) for row in db.execute("SELECT * FROM game_odds WHERE game = 'risk'")]
    assert json.loads(cli("game", "risk", "--json").stdout)["odds"] == rows
    exported = list(csv.DictReader(io.StringIO(cli("game", "risk", "--csv").stdout)))
    assert [row["ways"] for row in exported] == [row["ways"] for row in rows]
