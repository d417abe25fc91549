"""Broken programs, and those that would never end."""

import ast
import sys

import pytest

import diceatlas
from diceatlas.budget import Budget, metered
from diceatlas.language.errors import OverBudgetError
from support import ROOT


def error_of(text, dialect="anydice", **options):
    with pytest.raises(diceatlas.NotationError) as caught:
        diceatlas.outputs(text, dialect=dialect, **options)
    return caught.value


def odds_of(text, dialect="anydice"):
    return [odds.outcomes for odds in diceatlas.outputs(text, dialect=dialect).values()]


@pytest.mark.parametrize(
    ("text", "line", "cause", "meant"),
    [
        ("output d4\nOutput 2d6", 2, "lower case", "output d4 output 2d6"),
        ("OUTPUT: 3d6", 1, "lower case", "output 3d6"),
        ("output 2D6 + D4", 1, "lower-case d", "output 2d6 + d4"),
        ("output d6 named “Sword”", 1, "curly", "output d6"),
        ("output 2 * (d6 + 1\noutput d4", 1, "'(' is never closed", "output 2 * (d6 + 1) output d4"),
        ('output [lowest 1 of 2d6 named "x"', 1, "'[' is never closed", "output 2@2d6"),
        ("output [highest 3 of 4d6 + 1", 1, "never closed", "output [highest 3 of 4d6] + 1"),
        ("loop N over {1, 2} {\n output Nd4", 1, "'{' is never closed", "output d4 output 2d4"),
        ("output d4\noutput d{1, 5)", 2, "cannot close", "output d4 output d{1, 5}"),
        ("output d6 + 1)", 1, "closes nothing", "output d6 + 1"),
        ("output d6\noutput\n", 2, "nothing after it", "output d6"),
        ("output d6 +\noutput d4", 1, "nothing after it", "output d6 output d4"),
        ("output d6 named Long sword", 1, "quotes", "output d6"),
        ("output highest 3 of 4d6", 1, "square brackets", "output {1..3}@4d6"),
        ("output (count 6 in 3d6) + 1", 1, "square brackets", "output 3d(d6 = 6) + 1"),
        ("function: twice X:n { result: 2 * X }\noutput twice d4", 2, "square brackets", "output 2 * d4"),
        ("output [2d6 + 1] * 2", 1, "round ones", "output (2d6 + 1) * 2"),
        ("output [highest of 2d20]", 1, "takes a number", "output 1@2d20"),
        ("X = 3\noutput Xd6", 1, "with a colon", "output 3d6"),
        ("size: 3\noutput size d6", 1, "capitals", "output 3d6"),
        ("A1: 2\nA2: 3\noutput A1dA2", 1, "no digits", "output 2d3"),
        ("3d6", 1, "after the word output", "output 3d6"),
        ("X: 2d6", 1, "no output", "output 2d6"),
        ('// output d4 named "old"\noutput d6', 1, "backslashes", "output d6"),
        ("outpt d6", 1, "Did you mean output", "output d6"),
        ("output 4d6kh3", 1, "another notation", "output {1..3}@4d6"),
        ("output 4d6dl1 + 2d20kl", 1, "another notation", "output {1..3}@4d6 + 2@2d20"),
        ("output 3dF", 1, "another notation", "output 3d3 - 6"),
        ("output max(d4, d6)", 1, "another notation", "output [highest 1 of d4 and d6]"),
        ("output 4d6 drop lowest", 1, "with a call", "output {1..3}@4d6"),
        ("output d6 * 1.5", 1, "whole numbers", "output d{1, 3, 4, 6, 7, 9}"),
        ("output d4, d6", 1, "one value", "output d4 output d6"),
        (
            "function: f X {\n if X > 4 { result: X }\n result: 0\n}\noutput [f d6]",
            2,
            "not been thrown",
            "output d{0:4, 5, 6}",
        ),
        (
            "function: f {\n X: d6\n if X > 4 { result: X }\n result: 0\n}\noutput [f]",
            3,
            "not been thrown",
            "output d{0:4, 5, 6}",
        ),
        ("X: d6\nif X > 4 { output X } else { output 0 }", 2, "not been thrown", "output d{0:4, 5, 6}"),
        ("if d2 = 1 { output 5 } else { output 7 }", 1, "not been thrown", "output d{5, 7}"),
    ],
)
def test_a_slip_gets_its_line_its_cause_and_what_was_meant(text, line, cause, meant):
    error = error_of(text)
    assert (error.line, cause in error.message) == (line, True), error.message
    assert str(error).startswith(f"Line {line}, ")
    assert odds_of(error.offers[0]) == odds_of(meant)
    assert all(odds_of(offer) for offer in error.offers)


def test_an_offer_keeps_labels_and_comments():
    text = 'Output 2D6 named "Output 2D6" \\ Output 2D6 \\'
    assert error_of(text).offers == ('output 2d6 named "Output 2D6" \\ Output 2D6 \\',)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("output 1\noutput X", 2, "X has no value"),
        ('output 1 named "[X]"', 1, "The label has [X]"),
        ("output [hihgest 1 of 2d6 or 3]", 1, "no function called [hihgest ? of ? or ?]"),
        ('output legacy "1d4+1d6"', 1, "'legacy'"),
        ("if {1} { output 1 }", 1, "this is a sequence"),
        ("loop X over 3 { output X }", 1, "this is a number"),
        ("output {1..d6}", 1, "cannot be dice"),
        ("output d2@3d6", 1, "cannot be dice"),
        ('set "explode depth" to 0\noutput 1', 1, "from 1 up"),
        ('set "explode dept" to 1', 1, "Did you mean explode depth"),
        ("function: f {\n output 1\n}", 2, "inside a function"),
        ("function: f { result: 1\n X: 2 }\noutput [f]", 2, "a result ends its block"),
        ("output 1 \\ note", 1, "comment is never closed"),
        ("output 3d6 >=", 1, "nothing after it"),
        ("output 4d6D1", 1, "is needed"),
        ("X: d6\nif X > 4 { output X }", 2, "not been thrown"),
        ("", 1, "no output"),
    ],
)
def test_a_fault_whose_meaning_is_unclear_gets_its_cause_and_no_offer(text, line, cause):
    error = error_of(text)
    assert (error.line, cause in error.message, error.offers) == (line, True, ()), error.message


def test_with_no_dialect_another_notation_is_also_offered_as_ours():
    assert error_of("output 3d6!", None).offers == ("output 3d[explode d6]", "3d6!")
    assert error_of("output 3d6!").offers == ("output 3d[explode d6]",)


@pytest.mark.parametrize("text", ["output hits = 3d6 +", "let p = 3d6\noutput p", "output Hits = 4d6 + Bonus"])
def test_a_broken_rule_is_not_taken_for_a_program(text):
    assert type(error_of(text, None)).__name__ != "ProgramError"


def test_text_that_is_ours_stays_ours():
    assert list(diceatlas.outputs("output X = 3d6")) == ["x"]
    assert diceatlas.odds("2d6[damage output]+3").mean == 10
    (odds,) = diceatlas.outputs("X: 3\noutput X = 3d6").values()
    assert (odds.notes, odds.mean.denominator) == (("Read as an AnyDice program.",), 216)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("output {1..1000000000000}", "2,000,000 numbers"),
        ("X: {1} loop I over {1..99} { X: {X, X} } output X", "2,000,000 numbers"),
        ("output 9 ^ (9 ^ 9)", "300 digits"),
        ("X: 2 loop I over {1..99} { X: X * X } output X", "300 digits"),
        ("output d100 ^ d1000", "300 digits"),
        ("output d1000000000", "1,000,000 sides"),
        ("output 1000000000d6", "1,000,000 dice"),
        ("X: d6 loop I over {1..999} { X: X + X } output X", "too many dice"),
        ('set "maximum function depth" to 999999 function: f N:n { result: [f N + 1] } output [f 1]', "5,000 calls"),
        ('set "explode depth" to 99999999 output [explode d6]', "lower depth"),
        ("loop I over {1..2001} { output I }", "2,000 outputs"),
        ("output " + "(" * 200 + "1" + ")" * 200, "100 brackets"),
        ("output 1" + " " * 100_000, "100,000"),
        ("function: f S:s { result: S > {9} } output [f 30d30]", "needs days"),
        ("loop I over {1..2000} { output d1000000 + I }", "seconds to count"),
    ],
)
def test_what_is_plainly_too_big_is_refused_by_name(text, cause):
    limit = sys.getrecursionlimit()
    assert cause in error_of(text).message
    assert sys.getrecursionlimit() == limit


@pytest.mark.parametrize(
    "endless",
    [
        "loop A over {1..999999} { loop B over {1..999999} { X: A + B } }",
        'set "maximum function depth" to 99 function: f N:n { result: [f 2 * N] + [f 2 * N + 1] } X: [f 1]',
        "S: {1..999999} loop A over S { X: S + 1 }",
    ],
)
def test_endless_work_stops_at_the_budget_and_names_its_line(endless):
    with metered(Budget(steps=3000)):
        error = error_of(f"output 1\n{endless}")
    assert (type(error), error.line) == (OverBudgetError, 2)


def test_the_largest_program_runs():
    text = "loop I over {1..1999} { output I }\noutput " + "1+" * 49_000 + "0"
    assert [*diceatlas.outputs(text.ljust(100_000)).values()][1999].mean == 49_000


def test_no_source_file_runs_text_as_python():
    calls = {
        node.func.id
        for path in (ROOT / "generator").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    }
    assert "sum" in calls
    assert not calls & {"eval", "exec", "compile"}
