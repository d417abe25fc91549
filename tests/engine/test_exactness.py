"""Explosions and long repeats: each is exact wherever the manual says so, with its value from a formula."""

from fractions import Fraction

import pytest

from diceatlas import NotationError, odds

SIXTH = Fraction(1, 6)


def d6_reaches(target):
    """The chance that an exploding d6 comes to this much or more."""
    sixes, rest = divmod(max(target - 1, 0), 6)
    return SIXTH**sixes * Fraction(6 - rest, 6)


@pytest.mark.parametrize("target", [-1, 0, 1])
def test_a_target_of_zero_is_a_target(target):
    found = odds("let r = 1d6!; r - 200")
    assert found.at_least(target) == d6_reaches(200 + target)
    assert found.at_most(target) == 1 - d6_reaches(201 + target)
    assert found.exactly(target) == d6_reaches(200 + target) - d6_reaches(201 + target)


@pytest.mark.parametrize("sides", [20, 300])
def test_bounds_of_minus_one_and_minus_two_are_told_apart(sides):
    """Python gives the two numbers one hash."""
    expected = sum(map(d6_reaches, range(1, sides + 1))) / sides
    assert odds(f"let r = 1d6! - 1d{sides}; r >= 0").chance.fraction == expected


@pytest.mark.parametrize(
    "unread",
    [
        'let p = each(2d{"a","b"}, face)',
        'let p = each(2d6, if face > 3 then "a" else "b")',
        'let p = each(2d{"a","b"}, face); define never = p; let q = p',
        'let p = 2d{"a","b"}; repeat 2 times; set p = each(2d{"a","b"}, face); end',
    ],
)
def test_symbol_dice_that_are_never_read_change_nothing(unread):
    assert odds(f"{unread}; 1").mean == 1


@pytest.mark.parametrize("passes", [510, 2000])
@pytest.mark.parametrize(
    "rule",
    [
        "let x = 0; repeat until x = {0} or 1d6 = 6; set x = x + 1; end; x = {0}",
        "let x = {0}; repeat until x <= 0 or 1d6 = 6; set x = x - 1; end; x = 0",
        "repeat until rounds = {0} or 1d6 = 6; end; rounds = {0}",
    ],
)
def test_a_long_run_of_passes_is_followed_to_its_end(rule, passes):
    assert odds(rule.format(passes)).chance.fraction == Fraction(5, 6) ** passes


def test_rounds_with_a_far_cap_has_a_top():
    found = odds("repeat until rounds = 510 or 1d6 = 6; end; rounds")
    assert found.outcomes[-1].outcome == 510
    assert found.outcomes[-1].probability == Fraction(5, 6) ** 510


@pytest.mark.parametrize(
    ("step", "goal", "chance"),
    [
        ("1d{-1,1}", 1000, Fraction(1, 1000)),
        ("1d{-1,0,1}", 3000, Fraction(1, 3000)),
        ("1d{-1,-1,1}", 700, Fraction(1, 2**700 - 1)),
    ],
)
def test_the_gamblers_ruin(step, goal, chance):
    found = odds(f"let x = 1; repeat until x = 0 or x = {goal}; set x = x + {step}; end; x")
    assert {row.outcome: row.probability for row in found.outcomes} == {0: 1 - chance, goal: chance}


@pytest.mark.parametrize(
    "rule",
    [
        "let x = 0; repeat until x < 600 and 1d2 = 1; set x = min(x + 1, 600); end; x",
        "let x = 0; repeat until x < 600 and 1d2 = 1; set x = x + 1; end; x",
        "let x = 0; repeat until x > -600 and 1d2 = 1; set x = x - 1d2; end; rounds",
        "let x = 0; let n = 0; repeat until x < 50 and 1d2 = 1; set x = min(x + 1, 50); set n = n + 1; end; n",
        "let x = 0; repeat until x >= 0 and 1d2 = 1; set x = if x < 0 or 1d6 = 1 then -1 else x + 1; end; x",
        "let hp = 200; repeat until hp = 0; set hp = hp - 1d6; end; rounds",
        "let a = 0; repeat until a < 0; set a = a + 1d6; end; a",
    ],
)
def test_a_repeat_that_may_never_end_is_refused(rule):
    with pytest.raises(NotationError, match="may never end"):
        odds(rule)


@pytest.mark.parametrize(
    ("rule", "mean"),
    [
        ("let n = 0; repeat until 1d6 = 6; set n = n + 1d2; end; n", 7.5),
        ("let n = 0; repeat until 1d6 = 6 or n = 50000; set n = n + 1; end; n", 5),
        ("let n = 1; repeat until 1d6 = 6; set n = n + n; end; n > 100", (5 / 6) ** 7),
        ("let x = 0; let n = 0; repeat until 1d3 = 1; set n = n + 1; set x = x + n; end; x", 6),
        # Two points ahead wins, so a 2 in 3 player has odds of 4 to 1.
        (
            "let a = 0; let b = 0; repeat until abs(a - b) = 2; let w = 1d3 > 1; set a = a + w; "
            "set b = b + 1 - w; end; a > b",
            0.8,
        ),
    ],
)
def test_a_repeat_with_too_many_states_is_approximate_and_says_so(rule, mean):
    found = odds(rule)
    assert not found.is_exact
    assert found.mean == pytest.approx(mean, rel=1e-9)
    assert "within" in found.notes[-1]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("repeat 1000000000000 times; end; 1", "needs days"),
        ("repeat until rounds = 1000000000000; end; 1", "passes, too many"),
        ("let x = 1000000000000; repeat until x <= 0; set x = x - 1d6; end; x", "passes, too many"),
    ],
)
def test_far_too_many_passes_are_refused_without_being_tried(rule, cause):
    with pytest.raises(NotationError, match=cause):
        odds(rule)


def test_a_name_that_only_counts_the_passes_is_as_exact_as_rounds():
    rows = chances("let n = 3; repeat until 1d6 = 6; set n = n + 2; end; n")
    assert rows == {3 + 2 * made: SIXTH * (1 - SIXTH) ** made for made in range(len(rows))}


def test_the_rounds_of_a_d100_are_exact():
    found = odds("repeat until 1d100 = 1; end; rounds")
    assert found.is_exact
    for made in (0, 1, 299, 300, 301, 302, 2700):
        assert found.at_least(made) == Fraction(99, 100) ** made


def test_rounds_too_long_to_be_exact_are_within_the_promise():
    found = odds("repeat until 1d1000 = 1; end; rounds")
    assert not found.is_exact
    assert "no exact fractions" in found.notes[0]
    assert sum(abs(float(row.probability) - 0.999**row.outcome / 1000) for row in found.outcomes) < 1e-12
    assert 0.999 ** len(found.outcomes) < 1e-12


@pytest.mark.parametrize("sides", [6, 1000, 1_000_000])
@pytest.mark.parametrize(
    ("repeat", "tests"), [("repeat until 1d{} = 1; end", 11), ("let r = 0; repeat until r = 1; set r = 1d{}; end", 10)]
)
def test_a_question_about_the_first_rounds_is_exact_for_any_die(repeat, tests, sides):
    assert odds(f"{repeat.format(sides)}; rounds <= 10").chance.fraction == 1 - Fraction(sides - 1, sides) ** tests


def chances(text):
    found = odds(text)
    assert found.is_exact, text
    return {row.outcome: row.probability for row in found.outcomes}


@pytest.mark.parametrize(
    ("rule", "chance"),
    [
        ("let p = 3d6!!; highest(p) >= 8", 1 - (1 - d6_reaches(8)) ** 3),
        ("let p = 3d6!!; highest(p) >= 500", 1 - (1 - d6_reaches(500)) ** 3),
        ("let p = 3d6!!; lowest(p) >= 8", d6_reaches(8) ** 3),
        ("highest(3 of 1d6!) >= 8", 1 - (1 - d6_reaches(8)) ** 3),
        ("count(3d6!!, face >= 8) = 3", d6_reaches(8) ** 3),
        ("highest(pool(1d6!!, 1d4!!)) >= 8", 1 - (1 - d6_reaches(8)) * Fraction(15, 16)),
        ("highest(pool(1d6!!, 1d1000)) >= 900", 1 - (1 - d6_reaches(900)) * Fraction(899, 1000)),
        ("let a = 1d6!; define b = 1d6!; {a, b}kh1 >= 8", 1 - (1 - d6_reaches(8)) ** 2),
        ("size(1d6!) >= 4", SIXTH**3),
        # A 9 is as good as a reroll, so a 10 comes once in nine.
        ("count(1d10!>=9, face = 10) >= 2", Fraction(1, 81)),
        ("let p = 1d6!; count(p, face = 6) >= 2 and count(p, face = 1) = 0", SIXTH**2 * Fraction(4, 5)),
        ("sum(each(1d6!, face - 1)) >= 5", SIXTH),
    ],
)
def test_a_pool_of_exploding_dice_is_exact(rule, chance):
    assert odds(rule).chance.fraction == chance


@pytest.mark.parametrize(
    ("rule", "roll"),
    [
        ("min(5, count(5d10!, face >= 8))", "min(5, 5d10!cs>=8)"),
        ("count(5d10!>=9, face >= 8)", "5d10!>=9cs>=8"),
        ("let p = 4d10!>=8; highest(p, 3)", "4d10!>=8kh3"),
        ("let p = 4d6!; 2@p", "2@4d6!"),
        ("let p = 3d6!!; highest(p, 2)", "3d6!!kh2"),
        ("let p = 3d6!dl1; count(p, face >= 3)", "3d6!dl1cs>=3"),
    ],
)
def test_an_exploding_pool_has_the_rows_of_its_plain_roll(rule, roll):
    assert chances(rule) == chances(roll)


@pytest.mark.parametrize("rule", ["min(a, b)", "{a, b}kl1", "2@{a, b}", "min(a, b, 300)", "3@{a, b, 300}"])
def test_the_lesser_of_two_exploding_rolls_is_exact(rule):
    found = odds(f"let a = 1d6!; let b = 1d6! + 3; {rule}")
    assert found.is_exact
    assert all(row.at_least == d6_reaches(row.outcome) * d6_reaches(row.outcome - 3) for row in found.outcomes)
    assert (found.outcomes[-1].outcome == 300) == ("300" in rule)


@pytest.mark.parametrize(("rule", "top"), [("{a, 500, 400}kl2", 900), ("min(a, 500 + (1d8! > 3))", 501)])
def test_an_exploding_roll_that_is_dropped_when_high_has_a_top(rule, top):
    found = odds(f"let a = 1d6!; {rule}")
    assert found.outcomes[-1].outcome == top
    assert found.outcomes[-1].at_most == 1


def test_a_pool_with_both_kinds_of_explosion_is_answered():
    """A d4 that explodes on 4 leaves a third of a further die on average, and the !! die is always one die."""
    found = odds("let p = pool(1d4!, 1d6!!); highest(p) + size(p)")
    highest = sum(1 - (1 - d6_reaches(n)) * (1 - Fraction(max(5 - n, 0), 4)) for n in range(1, 200))
    assert found.mean == pytest.approx(float(highest + 2 + Fraction(1, 3)), rel=1e-9)


@pytest.mark.parametrize(("dice", "mean"), [(0, Fraction(4, 3)), (2, Fraction(7, 3))])
def test_symbols_and_numbers_are_counted_in_one_sum(dice, mean):
    rule = f'let s = ({dice})d{{"a", "b"}}; let p = 2d3; count(p, face >= 2) + count(s, "b")'
    assert odds(rule).mean == mean


def test_an_inner_repeat_may_start_from_rounds():
    inner = "(let b = rounds; repeat until b > 3 or 1d6 > 1; set b = 1d3; end; b)"
    found = odds(f"let a = 0; repeat until 1d8 > 1; set a = highest(only({inner}, face < 7), 2); end; a = 1")
    # The last pass starts from 0, 1, 2 or 3, and one time in six that is replaced by a d3.
    expected = sum(Fraction(7, 8 ** (start + 2)) * (SIXTH / 3 + 5 * SIXTH * (start == 1)) for start in range(4))
    assert found.chance.probability == pytest.approx(float(expected), abs=1e-12)
