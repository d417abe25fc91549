"""Floats, summary figures and their display."""

from decimal import Decimal, localcontext
from fractions import Fraction
from math import inf, log2, sqrt

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diceatlas.maths import figures
from diceatlas.maths.digits import from_digits, to_digits
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.sums import add, contest, dice_sum

weights = st.integers(1, 50) | st.integers(1, 10**400)
distributions = st.dictionaries(st.integers(-20, 20), weights, min_size=1, max_size=9).map(Distribution.from_counts)
symmetric = distributions.map(lambda roll: add(roll, roll.mirrored()))


def true_surprisal(ways, total):
    with localcontext(prec=900):
        return float(-(Decimal(ways) / Decimal(total)).ln() / Decimal(2).ln())


@given(distributions | symmetric)
def test_each_chance_is_the_rounded_quotient_of_integers(roll):
    columns = figures.columns(roll)
    for index, (outcome, ways) in enumerate(roll):
        assert columns.ways[index] == str(ways)
        assert columns.probability[index] == float(Fraction(ways, roll.total))
        assert columns.at_least[index] == float(Fraction(sum(w for x, w in roll if x >= outcome), roll.total))
        assert columns.at_most[index] == float(Fraction(sum(w for x, w in roll if x <= outcome), roll.total))


@pytest.mark.parametrize(("ways", "total"), [(1, 6**1000), (10**40 - 1, 10**40), (1, 3), (2, 3), (3, 10**310), (7, 7)])
def test_surprisal_keeps_its_digits_at_both_extremes(ways, total):
    assert figures.surprisal(ways, total) == pytest.approx(true_surprisal(ways, total), rel=1e-13, abs=0)


def test_an_impossible_outcome_has_infinite_surprisal_and_adds_no_entropy():
    columns = figures.columns(Distribution((0, 1, 2), (0, 1, 1), 2))
    assert columns.surprisal_bits == [inf, 1, 1]
    assert columns.entropy_bits == 1


def test_the_mirror_shares_the_strings_and_floats_of_a_symmetric_roll():
    columns = figures.columns(dice_sum(30, 6))
    assert columns.ways[7] is columns.ways[-8]
    assert columns.surprisal_bits[7] is columns.surprisal_bits[-8]


def test_equal_counts_on_uneven_outcomes_are_not_symmetric():
    assert not Distribution.from_counts({1: 1, 2: 1, 9: 1}).is_symmetric


@given(st.integers(1, 40), st.integers(2, 40))
def test_the_moments_of_a_sum(dice, sides):
    moments = figures.moments(dice_sum(dice, sides))
    assert moments.mean == Fraction(dice * (sides + 1), 2)
    assert moments.skewness == 0
    assert moments.stdev == pytest.approx(sqrt(dice * (sides**2 - 1) / 12), rel=1e-14)


def test_the_moments_of_a_lopsided_coin():
    moments = figures.moments(Distribution.from_counts({0: 9, 1: 1}))
    assert moments.mean == Fraction(1, 10)
    assert moments.stdev == 0.3
    assert moments.skewness == pytest.approx(0.8 / 0.3)


@given(distributions, st.integers(-99, 99), st.integers(1, 99))
def test_shape_ignores_a_constant_and_a_common_factor_but_not_a_stretch(roll, shift, factor):
    def shape(counts):
        rows = Distribution.from_counts(counts)
        return figures.shape(rows, figures.columns(rows).ways)

    assert shape({x + shift: ways * factor for x, ways in roll}) == shape(dict(roll))
    assert len(roll) == 1 or shape({2 * x: ways for x, ways in roll}) != shape(dict(roll))


@given(distributions, distributions)
def test_a_contest_against_every_pair(first, second):
    pairs = [(x - y, a * b) for x, a in first for y, b in second]
    signs = (lambda gap: gap > 0, lambda gap: gap == 0, lambda gap: gap < 0)
    assert contest(first, second) == tuple(sum(ways for gap, ways in pairs if sign(gap)) for sign in signs)


def test_digits_past_pythons_limit():
    assert to_digits(10**5000 + 7) == "1" + "0" * 4999 + "7"
    assert from_digits("9" * 5000) == 10**5000 - 1


def test_a_fair_die_is_its_own_equivalent():
    assert [figures.equivalent_die(log2(sides)) for sides in (1, 6, 1000000)] == [1, 6, 1000000]
