"""Spellings, refusals and limits."""

import unicodedata
from fractions import Fraction

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from diceatlas import NotationError, odds
from diceatlas.answers.answer import answer, read_query
from diceatlas.budget import Budget
from support import cases


@pytest.mark.parametrize("case", cases("questions"), ids=lambda case: case["ask"])
def test_known_answers(case):
    found = odds(case["ask"])
    if "chance" in case:
        assert found.chance.fraction == Fraction(case["chance"])
    elif found.tail_probability:
        assert found.mean == pytest.approx(float(Fraction(case["mean"])), rel=1e-12)
    else:
        assert found.mean == Fraction(case["mean"])


CANONICAL = {
    "3d6": ["3D6", "3 d 6", "3W6", "３ｄ６", "/roll 3d6", "/r 3d6", "[[3d6]]", " (( 3d6 )) ", "3d6\u00a0", "--3d6"],
    "1d100": ["d%", "D100"],
    "4dF": ["4df"],
    "3d6*10": ["3d6×10", "3d6x10", "3d6 X 10"],
    "2d6*5": ["2d6 x 5"],
    "1d20-1": ["d20−1", "d20 – 1"],
    "2d20kh1": ["2d20kh", "2d20k", "2d20dl"],
    "4d6kh3": ["4d6k3", "4d6d1", "4d6dl1"],
    "4d6kl3": ["4d6dh1"],
    "3d6!dl1": ["3d6!d1"],
    "3d6!!kh2": ["3d6!!d1"],
    "3d20dh1dl1": ["3d20dhdl"],
    "10d10cs>=8": ["10d10cs>7", "10d10cs≥8"],
    "5d6cs<=2": ["5d6cs<3", "5d6cs≤2"],
    "5d6cs=1": ["5d6cs1", "5d6cs==1"],
    "2d6ro<=1": ["2d6ro1", "2d6ro=1"],
    "1d10!": ["d10!>=10", "d10!10"],
    "1d6+1d12": ["d12+d6", "(1d12)+(1d6)"],
    "1d12+1d6+3": ["(1d12+1d6)+3", "1d12+(1d6+3)"],
    "abs(1d6-1d10)": ["ABS(d10 - d6)"],
    "1d4-(1d6+1d8)": ["d4-(d8+d6)"],
    "2*(1d6/2)": ["2*((d6)/2)"],
    "2d{-1,0,0,2}": ["2d{2, 0, -1, 0}"],
    "{1d8!,1d6!}kh1": ["{ d8!, d6! }dl"],
}


@pytest.mark.parametrize("canonical", CANONICAL)
def test_the_canonical_spelling(canonical):
    assert {odds(text).roll for text in (canonical, *CANONICAL[canonical])} == {canonical}


def test_the_plain_english_reading():
    assert odds("4d6d1").description == "roll four d6, keep the highest three, add them"


@pytest.mark.parametrize(
    ("text", "position", "offers"),
    [
        ("2d6r1", 3, ["2d6ro1", "2d6rr1"]),
        ("2d6ro<2", 5, ["2d6ro<=2", "2d6ro<=1"]),
        ("5d10x10", 4, ["5d10!", "5d10*10"]),
        ("1d4!>=13", 3, ["1d4! >= 13"]),
        ("3d6!=10", 3, ["3d6! = 10", "3d6 != 10"]),
        ("8d6 d4", 4, ["8d6+1d4", "8d6d4"]),
        ("2d10-", 4, ["abs(1d10-1d10)"]),
        ("4d6 kh3", 4, ["4d6kh3"]),
        ("4d6kh3ro1", 6, ["4d6ro1kh3", "each(4d6kh3, if face = 1 then 1d6 else face)"]),
        ("2d6 3", 4, ["2d6+3"]),
        ("(1d6+1", 0, ["(1d6+1)"]),
        ("3d6 please", 4, []),
        ("d0", 1, []),
        ("1d1!", 3, []),
        ("1d6rr<=6", 3, []),
        ("4d6kh5", 3, []),
        ("5@4d6", 0, []),
        ("1d6/(1d2-1)", 3, []),
        ("1d6/(1d6!-500)", 3, []),
        ("1.5d6", 1, []),
        ("1d6²", 3, []),
    ],
)
def test_refusals_point_at_the_place_and_offer_the_mend(text, position, offers):
    with pytest.raises(NotationError) as caught:
        odds(text)
    assert caught.value.position == position
    assert list(caught.value.offers) == offers
    assert f"\n  {text}\n  {' ' * position}^" in str(caught.value)
    assert all(odds(offer).roll for offer in offers)


def test_a_comparison_on_a_pool_tests_the_total_and_offers_the_count():
    found = odds("10d10>=7")
    assert found.chance.fraction == 1
    assert found.notes[0].endswith("10d10cs>=7")
    assert odds("3d6>=11").notes == ()


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("1+" * 10_000 + "1", "20,000"),
        ("let a = " + "(" * 33 + "1" + ")" * 33 + "; a", "32 levels"),
        ("1001d6", "1,000 dice"),
        ("1d1000001", "1,000,000 sides"),
        ("1d6*9007199254740992", "2^53"),
        ("1000d1000000", "the limit is 20 seconds"),
        ("1000d100kh500", "the limit is 20 seconds"),
        ("1d6! >= 1000000000", "the limit is 20 seconds"),
    ],
    ids=lambda value: value[:20],
)
def test_a_limit_is_named(text, limit):
    with pytest.raises(NotationError) as caught:
        odds(text)
    assert limit in caught.value.message


@pytest.mark.parametrize(
    ("text", "mean"),
    [
        ("1000d6", 3500),
        ("200d100", 10100),
        ("100d100+100d20", 6100),
        ("1+" * 499 + "1", 500),
        ("(" * 32 + "1" + ")" * 32, 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_large_rolls_inside_the_limits(text, mean):
    assert odds(text).mean == mean


PIECES = [
    *"d0126!k<>=(){},+-*/x@F%w. ×−≥３²\x00é",
    "\ud800",
    "3d6",
    "kh",
    "dl",
    "ro",
    "rr",
    "cs",
    "mid",
    "max(",
    "match(",
    "[[",
]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | st.text(max_size=12))
@example("@{\x00")
@example("1d20 + %{\x1b[2J}")
def test_random_text_raises_only_our_error(text):
    try:
        found = answer(read_query(text), Budget(0.2, 50))
    except NotationError as error:
        assert not {"Cc", "Cs"} & set(map(unicodedata.category, str(error).replace("\n", "")))
    else:
        assert odds(found.label).roll == found.label
