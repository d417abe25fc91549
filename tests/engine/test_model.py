"""One roll or rule has one answer, whether it is asked for alone or as a table."""

import random
from fractions import Fraction

import pytest

from diceatlas import odds, table
from random_rules import random_roll


def exploding_d6(total):
    """The chance of this total: so many sixes, and then one other face."""
    return Fraction(1, 6 ** (total // 6 + 1)) if total > 0 and total % 6 else 0


def chances_in(rows):
    return {row["outcome"]: Fraction(int(row["ways"]), int(row["total_ways"])) for row in rows if row["ways"] != "0"}


def assert_table_agrees(text, settings=None):
    alone, rows = odds(text, settings), table(text, settings).to_pylist()
    if alone.question:
        assert rows[1]["is_exact"] == (alone.chance.fraction is not None), text
        assert rows[1]["probability"] == alone.chance.probability, text
        assert alone.chance.fraction in (None, chances_in(rows).get(1, 0)), text
    else:
        assert {row["is_exact"] for row in rows} == {alone.is_exact}, text
        assert chances_in(rows) == {row.outcome: row.probability for row in alone.outcomes if row.ways}, text


@pytest.mark.parametrize(
    ("roll", "chance_of"),
    [
        ("1d6!*1d6!", lambda n: sum(exploding_d6(k) * exploding_d6(n // k) for k in range(1, n + 1) if n % k == 0)),
        ("abs(1d6!-3)", lambda n: sum(map(exploding_d6, {3 - n, 3 + n}))),
    ],
)
def test_a_roll_is_exact_both_alone_and_in_a_table(roll, chance_of):
    rows = table(roll).to_pylist()
    assert rows[0]["is_exact"] == 1
    assert rows[0]["tail_probability"] < 1e-12
    assert chances_in(rows) == {n: chance_of(n) for n in range(rows[-1]["outcome"] + 1) if chance_of(n)}
    assert_table_agrees(roll)


def test_a_question_is_exact_though_the_difference_that_it_lists_is_not():
    beaten = sum(exploding_d6(total) for face in range(1, 21) for total in range(face)) / 20
    assert odds("1d20 > 1d6!").chance.fraction == beaten
    assert not odds("1d20 > 1d6!").is_exact
    assert_table_agrees("1d20 > 1d6!")


def test_a_target_past_the_rows_is_exact_too():
    assert odds("abs(1d6!-3)").at_least(598) == Fraction(1, 6**100)


@pytest.mark.parametrize("text", ["1d6!-1d6!", "3d6!kl1", "1d6! > 1d8!", "1d4! >= 401", "3d6 >= 19", "7"])
def test_edge_cases_agree(text):
    assert_table_agrees(text)


def test_a_roll_keeps_its_count_of_throws_and_a_table_reduces_it():
    assert odds("2d{1,1,2,2}").total_ways == 16
    assert table("2d{1,1,2,2}")["total_ways"].to_pylist() == ["4"] * 3


@pytest.mark.parametrize("seed", range(30))
def test_random_rolls_agree(seed):
    rng = random.Random(seed)
    roll, _, _ = random_roll(rng)
    assert_table_agrees(roll)
    assert_table_agrees(f"{roll} {rng.choice(['>=', '<', '='])} {rng.choice([rng.randint(0, 12), '1d8'])}")


def test_two_like_terms_are_two_throws_and_a_name_is_one():
    assert odds("let n = 0; 1d6 + n = 1d6 + n").chance.fraction == Fraction(1, 6)
    assert odds("define r = 1d6; r = r").chance.fraction == Fraction(1, 6)
    assert odds("let r = 1d6; r = r").chance.fraction == 1


def test_a_settings_word_is_still_a_word_after_a_definition_and_a_pool_function():
    rule = 'setting s = "a" = 1, "b" = 2; define w = s; let y = w; size(y) + (y = "a")'
    assert [odds(rule, {"s": word}).mean for word in "ab"] == [2, 1]
