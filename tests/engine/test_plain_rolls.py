"""Random expression trees against brute force and against icepool, and the corners of exploding dice."""

import operator
import random
from collections import Counter
from fractions import Fraction
from functools import reduce
from itertools import product
from math import log2, sqrt

import icepool
import pytest

from diceatlas import odds
from diceatlas.language.parser import parse_rule
from diceatlas.recount.rolls import recount

DICE = {"2": [1, 2], "3": [1, 2, 3], "4": [1, 2, 3, 4], "F": [-1, 0, 1], "{1,1,3}": [1, 1, 3], "{-2,0,5}": [-2, 0, 5]}
SIGNS = {">=": operator.ge, "<=": operator.le, "=": operator.eq}
OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": lambda x, y: int(Fraction(x, y))}


def chances(text):
    return {row.outcome: row.probability for row in odds(text).outcomes}


def every_throw(rule, *parts):
    """Brute force: each part maps its outcomes to their chances."""
    result = Counter()
    for throw in product(*(part.items() for part in parts)):
        result[rule(*(face for face, _ in throw))] += reduce(operator.mul, (chance for _, chance in throw))
    return dict(result)


class Roll:
    """One roll three ways: as text, by brute force, and in icepool."""

    def __init__(self, text, brute, peer):
        self.text, self.brute, self.peer = text, brute, peer

    @classmethod
    def of(cls, text, rule, *parts):
        brute = every_throw(rule, *(part.brute for part in parts))
        return cls(text, brute, icepool.map(rule, *(part.peer for part in parts)))


def random_picks(rng, size):
    """The modifiers, and the places that they leave in a list sorted from low to high."""
    text, places = "", list(range(size))
    while len(places) > 1 and rng.random() < 0.6:
        kind, n = rng.choice(["kh", "kl", "dh", "dl"]), rng.randint(1, len(places) - 1)
        text += f"{kind}{n}"
        places = {"kh": places[-n:], "kl": places[:n], "dh": places[:-n], "dl": places[n:]}[kind]
    return text, places


def random_pool(rng):
    name, dice = rng.choice(list(DICE)), rng.randint(1, 5)
    faces, text = DICE[name], f"{dice}d{name}"
    die, peer = {face: Fraction(faces.count(face), len(faces)) for face in faces}, icepool.Die(faces)
    if rng.random() < 0.2:
        text, peer = f"{text}ro<={faces[0]}", peer.reroll([faces[0]], depth=1)
        die = every_throw(lambda first, second: second if first == faces[0] else first, die, die)
    elif rng.random() < 0.1:
        text, peer = f"{text}rr={faces[-1]}", peer.reroll([faces[-1]], depth="inf")
        die = {face: chance / (1 - die[faces[-1]]) for face, chance in die.items() if face != faces[-1]}
    pool = peer.pool(dice)
    if rng.random() < 0.1:
        return Roll(
            f"match({text})", every_throw(lambda *t: max(Counter(t).values()), *[die] * dice), pool.largest_count()
        )
    picks, places = random_picks(rng, dice)
    text, pool = text + picks, pool[places[0] : places[-1] + 1]
    if rng.random() < 0.15:
        nth = rng.randint(1, len(places))
        return Roll(f"{nth}@{text}", every_throw(lambda *t: sorted(t)[places[-nth]], *[die] * dice), pool[-nth])
    score, total = int, pool.sum()
    if rng.random() < 0.25:
        sign, face = rng.choice(list(SIGNS)), rng.choice(faces)
        text, score = f"{text}cs{sign}{face}", lambda shown: int(SIGNS[sign](shown, face))
        total = pool.sum(map=score)
    return Roll(text, every_throw(lambda *t: sum(score(sorted(t)[place]) for place in places), *[die] * dice), total)


def random_roll(rng, depth):
    kind = rng.choice(["pool", "number", "operation", "operation", "unary", "extreme", "group"]) if depth else "pool"
    if kind == "pool":
        return random_pool(rng)
    if kind == "number":
        value = rng.randint(0, 9)
        return Roll(str(value), {value: Fraction(1)}, icepool.Die([value]))
    first, second = random_roll(rng, depth - 1), random_roll(rng, depth - 1)
    if kind == "operation":
        sign = rng.choice("+-*" if 0 in second.brute else "+-*/")
        return Roll.of(f"({first.text}){sign}({second.text})", OPERATIONS[sign], first, second)
    if kind == "unary":
        name, rule = rng.choice([("abs", abs), ("-", operator.neg)])
        return Roll.of(f"{name}({first.text})", lambda value: rule(value), first)
    if kind == "extreme":
        rule = rng.choice([min, max])
        return Roll.of(f"{rule.__name__}({first.text},{second.text})", lambda x, y: rule(x, y), first, second)
    members = [random_pool(rng) for _ in range(rng.randint(2, 4))]
    picks, places = random_picks(rng, len(members))
    text = "{" + ",".join(member.text for member in members) + "}" + picks
    return Roll.of(text, lambda *totals: sum(sorted(totals)[place] for place in places), *members)


@pytest.mark.parametrize("seed", range(10))
def test_random_trees(seed):
    rng = random.Random(seed)
    for _ in range(25):
        roll = random_roll(rng, rng.randint(0, 2))
        peer = {outcome: Fraction(ways, roll.peer.denominator()) for outcome, ways in roll.peer.items() if ways}
        counts, total = recount(parse_rule(roll.text).body.value, 0)
        assert chances(roll.text) == roll.brute == peer, roll.text
        assert chances(odds(roll.text).roll) == roll.brute == {x: Fraction(w, total) for x, w in counts.items()}


@pytest.mark.parametrize(
    ("text", "rule", "sides"),
    [
        ("{d2,d3,d4,d5,d3}dh1dl2", lambda *t: sum(sorted(t)[2:4]), (2, 3, 4, 5, 3)),
        ("{d2,d3,d4,d5,d3}dh1dl1", lambda *t: sum(sorted(t)[1:4]), (2, 3, 4, 5, 3)),
        ("7d3dh2dl2", lambda *t: sum(sorted(t)[2:5]), (3,) * 7),
        ("mid5", lambda *t: sorted(t)[1], (5,) * 3),
    ],
)
def test_keeping_from_the_middle(text, rule, sides):
    assert chances(text) == every_throw(rule, *(dict.fromkeys(range(1, s + 1), Fraction(1, s)) for s in sides))


def chains(sides, explodes, depth=9):
    """Every run of faces that one die can show, up to a length."""
    going = [face for face in range(1, sides + 1) if explodes(face)]
    runs = Counter()
    for length in range(depth):
        for start, last in product(product(going, repeat=length), set(range(1, sides + 1)) - set(going)):
            runs[tuple(sorted((*start, last)))] += Fraction(1, sides ** (length + 1))
    return runs


D4, D6, D6_FROM_5, D6_ON_3 = (
    chains(s, rule) for s, rule in [(4, (4).__eq__), (6, (6).__eq__), (6, (4).__lt__), (6, (3).__eq__)]
)


@pytest.mark.parametrize(
    ("text", "rule", "dice", "is_exact"),
    [
        ("2d4!", lambda a, b: sum(a + b), (D4, D4), True),
        ("1d6!>=5", sum, (D6_FROM_5,), True),
        ("3d4!kh2", lambda a, b, c: sum(sorted(a + b + c)[-2:]), (D4,) * 3, True),
        ("3d4!!kh2", lambda *runs: sum(sorted(map(sum, runs))[-2:]), (D4,) * 3, True),
        ("2d4!!kl1", lambda *runs: min(map(sum, runs)), (D4, D4), True),
        ("2d6!>=5kh2", lambda a, b: sum(sorted(a + b)[-2:]), (D6_FROM_5,) * 2, True),
        ("2d6!3kh2", lambda a, b: sum(sorted(a + b)[-2:]), (D6_ON_3,) * 2, True),
        ("2d6!dl1", lambda a, b: sum(sorted(a + b)[1:]), (D6, D6), True),
        ("2d6!cs>=5", lambda a, b: sum(face >= 5 for face in a + b), (D6, D6), True),
        ("2d6!>=5cs=6", lambda a, b: (a + b).count(6), (D6_FROM_5,) * 2, True),
        ("2d6!!cs>=8", lambda *runs: sum(sum(run) >= 8 for run in runs), (D6, D6), True),
        ("2@2d6!", lambda a, b: sorted(a + b)[-2], (D6, D6), True),
        ("max(1d4!,1d6!)-3", lambda a, b: max(sum(a), sum(b)) - 3, (D4, D6), True),
        ("(1d4!-1)*1d6!", lambda a, b: (sum(a) - 1) * sum(b), (D4, D6), True),
        ("(1d6!-3)/2", lambda a: int((sum(a) - 3) / 2), (D6,), True),
        ("min(1d6!,10)", lambda a: min(sum(a), 10), (D6,), True),
        ("1d6!-1d4!", lambda a, b: sum(a) - sum(b), (D6, D4), False),
        ("2d6!kl1", lambda a, b: min(a + b), (D6, D6), False),
    ],
)
def test_explosions_against_runs_of_faces(text, rule, dice, is_exact):
    found, brute = odds(text), every_throw(rule, *dice)
    unseen, tail = 1 - sum(brute.values()), 0 if is_exact else found.tail_probability
    assert found.is_exact == is_exact
    assert found.tail_probability < 1e-12
    assert unseen < 2e-4
    listed = {row.outcome: row.probability for row in found.outcomes}
    for outcome in {*listed, *brute}:
        assert -max(tail, 1e-12 * (outcome not in listed)) <= listed.get(outcome, 0) - brute.get(outcome, 0) <= unseen


def test_exploding_rows_are_exactly_icepools_below_its_depth():
    die = icepool.d(10).explode(depth=6)
    for text, peer in (("3d10!", 3 @ die), ("5d10!!kh3", die.highest(5, 3)), ("1d10!*2+1d4", die * 2 + icepool.d(4))):
        assert {x: p for x, p in chances(text).items() if x < 60} == {x: peer.probability(x) for x in peer if x < 60}


def test_a_question_is_exact_far_past_the_listed_rows():
    assert odds("1d4! >= 401").chance.fraction == Fraction(1, 4**100)
    assert odds("401 <= 1d4!").chance.fraction == Fraction(1, 4**100)
    assert odds("1d4!").at_least(401) == Fraction(1, 4**100)
    assert odds("1d4! = 400").chance.fraction == 0
    assert odds("max(1d4!,1d4!)+5 > 405").chance.fraction == 1 - (1 - Fraction(1, 4**100)) ** 2


def test_a_roll_that_an_explosion_can_lower_says_that_it_is_approximate():
    found = odds("1d6!-1d6! = 0")
    assert found.chance.fraction is None
    assert abs(found.chance.probability - 1 / 7) <= found.tail_probability
    assert "no exact fractions" in found.notes[0]
    assert found.mean == 0
    assert found.median == 0
    assert odds("1d6!-1d6!+1d2").median == 1


@pytest.mark.parametrize("sides", [2, 6, 100])
def test_the_figures_of_an_unbounded_roll(sides):
    found, chance = odds(f"1d{sides}!"), 1 / sides
    variance = sides**2 * chance / (1 - chance) ** 2 + ((sides - 1) ** 2 - 1) / 12
    assert found.mean == pytest.approx(sides * (sides + 1) / (2 * (sides - 1)), rel=1e-13)
    assert found.stdev == pytest.approx(sqrt(variance), rel=1e-13)
    assert found.entropy_bits == pytest.approx(log2(sides) / (1 - chance), rel=1e-13)


def test_a_spread_that_lies_wholly_in_the_far_tail():
    # Past 600, which one roll in 6^100 reaches, the excess is another exploding d6.
    assert odds("max(1d6!,600)").stdev == pytest.approx(sqrt((10.64 + 4.2**2) / 6**100), rel=1e-9, abs=0)


@pytest.mark.parametrize(("again", "cap"), [(10, 30), (9, 30), (8, 40)])
def test_a_large_exploding_pool_counts_its_successes(again, cap):
    """Long enough to be added as packed polynomials. A die scores k by exploding k times, or by a last success."""
    explodes, succeeds = Fraction(11 - again, 10), Fraction(again - 8, 10)
    die = [Fraction(7, 10), *(explodes ** (k - 1) * (explodes * Fraction(7, 10) + succeeds) for k in range(1, cap))]
    pool = [1] + [0] * (cap - 1)
    for dice in range(1, 26):
        pool = [sum(pool[total - k] * die[k] for k in range(total + 1)) for total in range(cap)]
        assert chances(f"min({dice}d10!>={again}cs>=8, {cap})") == dict(enumerate([*pool, 1 - sum(pool)]))
