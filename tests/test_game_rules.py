"""The games with tables of their own, against a source's figure or a literal count; and finding games by name."""

import json
import re
from collections import Counter
from fractions import Fraction
from itertools import product
from math import comb, perm

from diceatlas import odds
from diceatlas.catalogue.games import GAMES
from diceatlas.catalogue.games.lookup import games_named
from support import ROOT, Page, cli

FIRST_NAMES = json.loads((ROOT / "tests" / "released" / "format-1" / "game-names.json").read_text())


def game(key, **settings):
    return odds(GAMES[key].text, settings)


def chances(found):
    return {row.outcome: row.probability for row in found.outcomes if row.ways}


def enumerated(value, *dice):
    counts = Counter(value(*throw) for throw in product(*dice))
    return {outcome: Fraction(ways, counts.total()) for outcome, ways in counts.items()}


def test_genesys():
    dice = [
        faces.split()
        for faces in (
            "- - S SA AA A",
            "- - F F T T",
            "- S S SS A A SA AA",
            "- F FF T T T TT FT",
            "- S S SS SS A SA SA SA AA AA S",
            "- F F FF FF T T FT FT TT TT F",
        )
    ]
    one_of_each = dict.fromkeys(("boost", "setback", "ability", "difficulty", "proficiency", "challenge"), 1)
    for read, value in {
        "result": lambda text: int(text.count("S") > text.count("F")),
        "net_successes": lambda text: text.count("S") - text.count("F"),
        "net_advantage": lambda text: text.count("A") - text.count("T"),
    }.items():
        expected = enumerated(lambda *faces, value=value: value("".join(faces)), *dice)
        assert chances(game("genesys", read=read, **one_of_each)) == expected


def test_a_push_locks_ones_on_base_and_gear_dice_only(site):
    chance = game("year_zero_push", base=2, gear=1, skill=2).chance.fraction
    assert chance == 1 - Fraction(26, 36) ** 3 * Fraction(25, 36) ** 2
    assert round(float(chance), 4) == 0.8183
    assert "/games/year_zero_push" in Page(site.get("/games/year_zero")).links


def test_warhammer_is_binomial():
    through = Fraction(4, 6) * Fraction(3, 6) * Fraction(2, 6)
    expected = {k: comb(10, k) * through**k * (1 - through) ** (10 - k) for k in range(11)}
    assert chances(game("warhammer40k", attacks=10, hit=3, wound=4, save=3)) == expected


def test_one_roll_engine():
    assert game("one_roll_engine", dice=5).at_least(2) == 1 - Fraction(perm(10, 5), 10**5)
    highest = enumerated(
        lambda *dice: max([0, *(d for d in dice if d >= 3 and dice.count(d) > 1)]), *[range(1, 11)] * 4
    )
    assert chances(game("one_roll_engine", read="height", dice=4, difficulty=3)) == highest


def test_cortex_prime():
    expected = enumerated(
        lambda *dice: sum(sorted(d for d in dice if d > 1)[-2:]), *(range(1, s + 1) for s in (4, 6, 8, 8))
    )
    assert chances(game("cortex_prime", fours=1)) == expected
    assert expected[0] == Fraction(1, 1536)


def test_roll_and_keep():
    # One die reaches 15 with a ten and then 5 or more.
    assert game("l5r", rolled=3, kept=1, target=15).chance.fraction == 1 - (1 - Fraction(6, 100)) ** 3
    # Short of 10, no die has exploded.
    short = enumerated(lambda *dice: sum(sorted(dice)[1:]) < 10, *[range(1, 11)] * 3)[True]
    assert game("l5r", rolled=3, kept=2, target=10).chance.fraction == 1 - short


def test_a_risk_battle_has_its_published_odds():
    assert round(game("risk_battle", attackers=5, defenders=3).chance.probability, 3) == 0.769
    assert game("risk_battle", attackers=1, defenders=1).chance.fraction == Fraction(15, 36)


def test_damage_per_round():
    fighter = {"weapon": "2d6", "modifier": 4, "bonus": 7, "armor": 15, "attacks": 2}
    assert game("dnd5e_damage", **fighter).mean == 15
    hit, critical = 1 - Fraction(7, 20) ** 2, 1 - Fraction(19, 20) ** 2
    assert game("dnd5e_damage", roll="advantage", **fighter).mean == 2 * (11 * hit + 7 * critical)


def squeezed(name):
    return re.sub(r"[\W_]+", "", name.casefold())


def test_every_name_and_fragment_that_found_one_game_still_finds_it():
    names = {key: list(map(squeezed, entry["names"])) for key, entry in FIRST_NAMES.items()}
    whole = [name for own in names.values() for name in own]
    for part in {
        name[start:stop] for name in whole for start in range(len(name)) for stop in range(start + 2, start + 9)
    } | set(whole):
        found = [key for key, own in names.items() if part in own] or [
            key
            for key, own in names.items()
            if any(part in n if len(part) > 2 else len(part) == 2 and n.startswith(part) for n in own)
        ]
        if len(found) == 1:
            assert [game.key for game in games_named(part, GAMES)] == found, part


def test_every_game_is_found_by_its_own_names_and_every_variant_by_its_label():
    for game_ in GAMES.values():
        assert all(games_named(name, GAMES) == [game_] for name in (game_.key, game_.name, *game_.heading.aliases))
    for key, entry in FIRST_NAMES.items():
        for variant, label in entry["variants"].items():
            table = GAMES[key].table.narrowed(GAMES[key].without_absent({"variant": label}))
            assert table.ranges.get("variant", ["standard"]) == [variant]


def test_the_command_prints_a_rule_and_counts_past_the_range():
    assert odds(cli("game", "blades", "--rule").stdout, {"rating": 1}).chance.fraction == Fraction(1, 2)
    result = cli("game", "blades", "--rating", 11, "--json")
    assert json.loads(result.stdout)["odds"][0]["probability"] == 2**-11
    assert "outside the values" in result.stderr
    assert cli("game", "risk battle", "--set", "attackers=1", "--set", "defenders=1").stdout.split()[-1] == "41.67%"
    assert " d8 " in cli("game", "savage_worlds").stdout
