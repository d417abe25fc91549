"""Explosions and long repeats: each is exact wherever the manual says so, with its value from a formula."""

from fractions import Fraction

import pytest

from diceatlas import odds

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
