"""Every mechanic against enumeration of its plain rule, and large rolls against a second formula."""

from collections import Counter
from fractions import Fraction
from itertools import product
from math import comb

import pytest

import diceatlas
from diceatlas.catalogue.mechanics import MECHANICS, mechanic_of
from diceatlas.catalogue.parameters import values_at
from diceatlas.dataset.grid.blocks import Region
from diceatlas.maths.listing import Listing
from diceatlas.recount.counts import Recount

each_mechanic = pytest.mark.parametrize("mechanic", MECHANICS.values(), ids=MECHANICS)


def entries(mechanic, span):
    block = tuple((p.limits if p.choices else span(p),) for p in mechanic.parameters)
    return [values_at(point, mechanic.parameters) for point in Region(mechanic.parameters, [block]).points()]


def small_entries(mechanic):
    return [values for values in entries(mechanic, lambda _: range(1, 7)) if mechanic.bits(values) < 12.5]


def counted(mechanic, values):
    result = mechanic.count(*values)
    return result.rows if isinstance(result, Listing) else result


def throws(mechanic, values):
    return product(*(faces for count, faces in mechanic.thrown(*values) for _ in range(count)))


@each_mechanic
def test_the_fast_counter_agrees_with_the_plain_rule(mechanic):
    assert len(small_entries(mechanic)) >= 5
    for values in small_entries(mechanic):
        scores = Counter(mechanic.score(throw, *values) for throw in throws(mechanic, values))
        total, rows = scores.total(), counted(mechanic, values)
        if mechanic.is_unbounded:
            del scores[None]
            near = {outcome: Fraction(ways, rows.total) for outcome, ways in rows if outcome <= max(scores)}
            assert near == {outcome: Fraction(ways, total) for outcome, ways in scores.items()}, values
        else:
            assert dict(rows) == scores, values
            assert rows.total == total, values
            assert mechanic.rows(*values) == len(scores), values


@each_mechanic
def test_a_label_is_notation_for_the_same_roll_and_has_one_home(mechanic):
    for values in small_entries(mechanic):
        label, rows = mechanic.label_of(values), counted(mechanic, values)
        odds = diceatlas.odds(label)
        assert odds.roll == label
        assert odds.total_ways == rows.total
        assert {row.outcome: row.ways for row in odds.outcomes} == dict(rows)
        assert [other for other in MECHANICS.values() if other.point_of(label)] == [mechanic] == [mechanic_of(label)[0]]


@pytest.mark.parametrize("mechanic", [m for m in MECHANICS.values() if m.recount], ids=lambda m: m.name)
def test_the_second_formula_agrees_on_large_rolls(mechanic):
    large = entries(mechanic, lambda p: {"dice": range(23, 25), "sides": range(11, 13)}.get(p.name, range(1, 24)))
    assert large
    for values in large:
        rows, again = counted(mechanic, values), mechanic.recount(*values)
        counts, total = again if isinstance(again, Recount) else (again, sum(again.values()))
        assert [ways * total for ways in rows.ways] == [counts[outcome] * rows.total for outcome in rows.outcomes]


@pytest.mark.parametrize(("dice", "sides"), [(25, 6), (100, 20), (40, 99), (301, 2)])
def test_large_sums_against_the_alternating_sum(dice, sides):
    for total, ways in MECHANICS["nds"].count(dice, sides):
        terms = range((total - dice) // sides + 1)
        assert ways == sum((-1) ** k * comb(dice, k) * comb(total - sides * k - 1, dice - 1) for k in terms)


def two_d6(term, total):
    return sum((-1) ** k * comb(2, k) * term(total - 6 * k) for k in range((total - 2) // 6 + 1))


@pytest.mark.parametrize(
    ("published", "gives", "question", "right", "really"),
    [
        (lambda: two_d6(lambda t: comb(t - 1, t - 2), 9), 4, "2d6 >= 9", 10, "2d6 = 9"),
        (lambda: two_d6(lambda t: comb(t, t - 2), 10), 33, "2d6 >= 10", 6, "2d6 <= 10"),
        (lambda: two_d6(lambda t: comb(t - 1, 2), 7), 15, "2d6 <= 7", 21, "2d6 < 7"),
        (lambda: 4**3 + 3 * 4**2 * (6 - 4), 160, "2@3d6 = 4", 52, "2@3d6 <= 4"),
        (lambda: comb(2, 2) * 2**2 * (6 - 2) ** (2 - 1), 16, "2d6cs<=2 = 2", 4, None),
    ],
)
def test_the_wrong_formulas_that_circulate(published, gives, question, right, really):
    def ways(text):
        odds = diceatlas.odds(text)
        return odds.chance.fraction * odds.total_ways

    assert published() == gives
    assert ways(question) == right
    assert really is None or ways(really) == gives
