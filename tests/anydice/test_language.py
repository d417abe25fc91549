"""What AnyDice programs give: as known, by formula, and as dyceum has it."""

from collections import Counter
from fractions import Fraction
from itertools import product
from math import comb

import pytest

import diceatlas
from diceatlas.budget import Budget, metered
from diceatlas.engine.anydice import rounding
from dyceum_peer import differ, run_by_dyceum
from programs import CASES


def run(text, **settings):
    return diceatlas.outputs(text, settings, dialect="anydice")


def chances(odds):
    return {row.outcome: row.probability for row in odds.outcomes}


def last(text):
    return chances([*run(text).values()][-1])


def evenly(*outcomes):
    return {outcome: Fraction(count, len(outcomes)) for outcome, count in Counter(outcomes).items()}


# Each program's last output, as equally likely outcomes. They are model-written, from the language's rules.
BY_HAND = [
    ("output 2 + 3 * 4 ^ 2 - 1", [49]),
    ("output 2 ^ 3 ^ 2", [64]),
    ("output -3 ^ 2", [9]),
    ("output 1 | 1 & 0", [0]),
    ("output 3 > 2 > 1", [0]),
    ("output -9 / 2", [-4]),
    ("output 9 / 0", [0]),
    ("output 3 ^ (d3 - 2)", [0, 1, 3]),
    ("output !(d3 - 1)", [1, 0, 0]),
    ("output #-905 + 10 * #{4, 4} + 100 * #(7d6)", [723]),
    ("output {1, 3}@-905", [-14]),
    ('set "position order" to "lowest first" output 1@905', [5]),
    ("output {7, 1..2:2, d3, 5..4, 9:-1}", [7, 1, 2, 1, 2, 1, 2, 3]),
    ("output {5, 6, 6} >= 6", [2]),
    ("output {2, 9} < {3}", [1]),
    ("output {5, 6} = d{11, 5}", [0, 1]),
    ("output -2d2", [-2, -3, -3, -4]),
    ("output d-2 + d0 + 0d6", [-2, -1]),
    ("output d2d2", [1, 1, 2, 2, 2, 3, 3, 4]),
    ("output 1@2d(d2 + 10)", [11, 12, 12, 12]),
    ("X: d2 output X - X", [-1, 0, 0, 1]),
    ("output {2, 2}@2d2", [2, 2, 2, 4]),
    ("output d{} + 4 - d{}", [4]),
    ("output d{} * 4", []),
    ("output [highest 2 of 3d2]", [2, 3, 3, 3, 4, 4, 4, 4]),
    ("output [lowest 2 of 3d2]", [2, 2, 2, 2, 3, 3, 3, 4]),
    ("output [middle 1 of 2d2]", [1, 2, 2, 2]),
    ("output [highest 1 of 2d2 and d{0, 5}]", [1, 2, 2, 2, 5, 5, 5, 5]),
    ("output [count {2, 2} in 2d2]", [0, 2, 2, 4]),
    ("output [2d2 contains d2]", [0, 1, 1, 1]),
    ("output [explode d2]", [1, 1, 1, 1, 3, 3, 5, 6]),
    ("output [maximum of 3d{-4, -2}] + [absolute -1]", [-5]),
    ("output 1@[reverse [sort {4, 9, 2}]]", [2]),
    ("function: absolute X { result: 7 } output [absolute -1]", [7]),
    ("function: twice X:n { result: X + X } output [twice d2]", [2, 4]),
    ("function: twice X:d { result: X + X } output [twice d2]", [2, 3, 3, 4]),
    ("function: gap S:s { result: 1@S - 2@S } output [gap 2d2]", [0, 1]),
    ("function: big X:n { if X > 1 { result: X } } output [big d3]", [2, 3]),
    ("function: in { result: K } function: out K:n { result: [in] } K: 9 output [out d2] + K", [10, 11]),
    ("function: f { K: 1 result: K } K: 5 output [f] + K", [6]),
    ("function: down { result: 2 + [down] } output [down]", [20]),
    # A variable keeps its value from one throw of a call to the next, but a parameter does not.
    ("function: run X:n { T: T + X result: T } T: 0 output [run d3]", [1, 3, 6]),
    ("function: f X:n and Y:n { Y: Y + 1 result: Y } output [f d2 and 0]", [1]),
    (
        "function: f X:n and Y:n { I: I + 1 result: I * 100 + X * 10 + Y } I: 0 output [f d2 and d2]",
        [111, 221, 312, 422],
    ),
    ("T: 0 loop X over {1..4} { if X = 2 { T: T + 10 } else if X > 2 { T: T + 1 } else { T: 100 } } output T", [112]),
    ("output 1 \\ output 2 \\ + 1", [2]),
    # A call that was remembered at one depth, or under one definition or option, must not be used at another.
    ("function: f { result: 1 + [f] } function: g { result: [f] } output [f] output [g]", [9]),
    ("function: f { result: 1 } function: g { result: [f] } output [g] function: f { result: 2 } output [g]", [2]),
    ('function: f { result: 1@12 } output [f] set "position order" to "lowest first" output [f]', [2]),
]


@pytest.mark.parametrize(("text", "outcomes"), BY_HAND)
def test_a_program_gives_what_was_worked_out_by_hand(text, outcomes):
    assert last(text) == evenly(*outcomes)


def test_programs_agree_with_dyceum():
    texts = [*(text for text, _ in BY_HAND), *(case.at(case.small) for case in CASES.values())]
    for text, (_, expected) in zip(texts, run_by_dyceum(texts), strict=True):
        assert not differ([(name, chances(odds)) for name, odds in run(text).items()], expected), text


@pytest.mark.parametrize(
    ("text", "outcome"), [("output 0 ^ -1", -(2**63)), ("output [highest 2 of {1, 5} and {3, 2}]", 8)]
)
def test_corners_that_dyceum_has_otherwise(text, outcome):
    assert last(text) == {outcome: 1}


def test_labels_are_filled_in_and_names_are_unique():
    text = """N: 2 P: 3d4 Q: d{1, 3} S: {1}
        output 1 named "[N] [P] [Q] [S] [n] [N + 1]"
        output 1 output 1 named "a (2)" output 1 named "a" output 1 named "a" output 1 named "output 2" """
    assert list(run(text)) == ["2 3d4 d{?} {?} [n] [N + 1]", "output 2", "a (2)", "a", "a (3)", "output 2 (2)"]


def test_only_a_variable_that_is_assigned_once_to_a_whole_number_is_a_setting():
    text = """A: 1 B: -2 SUM: 1 + 1 TWICE: 1 TWICE: 2 LOOPED: 0 DIE: d6
        loop LOOPED over {1} { INNER: 5 }
        function: f { A: 7 result: A + B }
        output A + [f]"""
    (odds,) = run(text, A=10, b=0).values()
    assert (dict(odds.settings), odds.mean) == ({"a": 10, "b": 0}, 17)


def test_a_cut_is_noted_on_the_outputs_that_it_reaches():
    found = run("""
        function: down { result: 1 + [down] }
        function: odd X:n { if X = 1 { result: X } }
        function: read { result: BOOM }
        BOOM: [explode d8]
        output [down] named "deep"
        output [down] + 1 named "remembered"
        output [odd d2] named "dropped"
        output [read] > 9 named "exploded"
        output 2d6 named "plain"
        BOOM: d8
        output [read] named "plain again"
    """)
    assert {name: len(odds.notes) for name, odds in found.items()} == dict(zip(found, [1, 1, 1, 1, 0, 0], strict=True))
    assert "more than 10 deep" in found["deep"].notes[0]
    assert "scaled up" in found["dropped"].notes[0]
    assert "at most twice" in found["exploded"].notes[0]


@pytest.mark.parametrize("dice", ["d6", "d{0, 0, 1}", "2d4", "d4 + d6 - 1", "d{-1..2}"])
def test_the_unlimited_spelling_of_an_explosion_is_the_same_roll(dice):
    (odds,) = run(f'set "explode depth" to 40 output [explode {dice}]').values()
    _, is_die, rest = odds.notes[0].partition("that die is ")
    ours = rest.split()[0] if is_die else odds.notes[0].partition("rule of ours: ")[2]
    unlimited = chances(diceatlas.odds(ours))
    assert all(abs(unlimited.get(outcome, 0) - chance) < 1e-11 for outcome, chance in chances(odds).items())


def binomial(dice, chance):
    return {hits: comb(dice, hits) * chance**hits * (1 - chance) ** (dice - hits) for hits in range(dice + 1)}


def highest(dice, sides):
    return {face: Fraction(face**dice - (face - 1) ** dice, sides**dice) for face in range(1, sides + 1)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("output [count 1 in 55d20]", binomial(55, Fraction(1, 20))),
        ("output [count d20 in 55d20]", binomial(55, Fraction(1, 20))),
        ("output [40d20 contains 7]", {0: Fraction(19, 20) ** 40, 1: 1 - Fraction(19, 20) ** 40}),
        ("output [highest 1 of 30d12 and 20d12]", highest(50, 12)),
        ("function: f S:s { result: S >= 15 } output [f 40d20]", binomial(40, Fraction(3, 10))),
        ("function: f S:s { result: 1@S } output [f 40d20]", highest(40, 20)),
        ("function: f A:s and B:s { result: 1@[sort {A, B}] } output [f 9d12 and 9d12]", highest(18, 12)),
        (
            "function: f S:s { T: 0 loop X over S { T: T + (X > 9) } result: T } output [f 30d12]",
            binomial(30, Fraction(1, 4)),
        ),
        ("function: f S:s at T:n { result: S = T } output [f 25d10 at d10]", binomial(25, Fraction(1, 10))),
        (
            "function: g S:s { result: S = 1 } function: f S:s { result: [g S] } output [f 40d8]",
            binomial(40, Fraction(1, 8)),
        ),
        (
            "function: f A:n and B:n and C:n { result: (A > 500) + (B > 500) + (C > 500) } "
            "output [f d1000 and d1000 and d1000]",
            binomial(3, Fraction(1, 2)),
        ),
        ('set "maximum function depth" to 60 function: f { result: 1 + [f] + [f] } output [f]', {2**60 - 1: 1}),
        ("output d{0:999999999999, 1}", binomial(1, Fraction(1, 10**12))),
    ],
)
def test_a_shortcut_keeps_a_large_case_to_few_steps(text, expected):
    with metered(Budget(steps=20_000)):
        assert last(text) == expected


def test_ways_that_would_be_too_long_are_rounded_and_marked():
    # Each pass squares the chance of a 0, so the exact ways would have a billion bits.
    text = "X: d{0:999999999, 1} loop I over {1..25} { X: [highest of X and X] } output X output 2d6"
    rounded, plain = run(text).values()
    assert (rounded.is_exact, plain.is_exact) == (False, True)
    assert 0 < rounded.tail_probability < 1e-12
    assert float(chances(rounded)[0]) == pytest.approx(2.718281828459045 ** (-(2**25) * 1.0000000005e-9), abs=1e-13)


ROUNDED = [
    "output 300d{1, 2, 2, 5, 6, 6, 6, 9, 9, 9, 9}",
    "output (d40)d(100d{0:6, 1:5})",
    'set "explode depth" to 500 output [explode d6]',
    "X: 500d{0:6, 1} output [highest 2 of 3dX] > X + 70",
    "X: 500d{0:6, 1} function: f N:n { if N > 90 { result: N / 9 + (X > N) } } output [f X]",
]


@pytest.mark.parametrize("text", ROUNDED)
def test_rounded_chances_fall_short_by_no_more_than_the_tail(text, monkeypatch):
    (exact,) = run(text).values()
    monkeypatch.setattr(rounding, "_SECONDS_IN_ALL", -1)
    (near,) = run(text).values()
    assert (exact.is_exact, near.is_exact) == (True, False)
    found, tail = chances(near), 1 - sum(chances(near).values())
    assert tail < 1e-12
    assert all(0 <= chance - found.get(outcome, 0) <= tail for outcome, chance in chances(exact).items())


def test_rounding_is_refused_where_only_its_error_would_be_left(monkeypatch):
    monkeypatch.setattr(rounding, "_SECONDS_IN_ALL", -1)
    with pytest.raises(diceatlas.NotationError, match="not be within 1e-12"):
        run("function: f N:n { if N < 3 { result: N } } output [f 2000d{0, 1}]")


def test_mixed_pools_are_as_every_throw_has_them():
    throws = list(product(*[range(1, 5)] * 2, range(1, 7), (0, 3, 3)))
    assert last("output [lowest 3 of 2d4 and d6 and d{0, 3, 3}]") == evenly(*(sum(sorted(one)[:3]) for one in throws))


def test_ranges_inside_ranges_do_not_double_the_work():
    nested = "{" * 30 + "1" + "..1}" * 30
    assert diceatlas.odds(f"output {nested}", dialect="anydice").mean == 1
