"""The games with tables of their own, against a source's figure or a literal count."""

from collections import Counter
from fractions import Fraction
from itertools import product
from math import comb, perm

from diceatlas import odds
from diceatlas.catalogue.games import GAMES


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
