"""Seeded random programs against the recount. RANDOM_RULES=100 runs a hundred times as many."""

import os
from collections import Counter
from fractions import Fraction

import pytest

from diceatlas.budget import Budget, BudgetSpentError, metered
from diceatlas.engine.anydice import expansion
from diceatlas.engine.anydice.interpreter import run_program
from diceatlas.language.anydice.errors import RunError
from diceatlas.language.anydice.parser import parse_program
from diceatlas.recount.anydice import ProgramRecount
from random_programs import ProgramWriter, ReadingsWriter

each_batch = pytest.mark.parametrize("batch", range(int(os.environ.get("RANDOM_RULES", 1))))


def compared(text):
    program = parse_program(text)
    try:
        with metered(Budget(steps=60_000)):
            expected = ProgramRecount(program, {}).outputs
    except BudgetSpentError:
        return "passed over"
    except (TypeError, LookupError):
        with pytest.raises(RunError):
            run_program(program, {})
        return "refused"
    rows = [output.listing.rows for output in run_program(program, {})]
    assert [{outcome: Fraction(ways, one.total) for outcome, ways in one} for one in rows] == expected, text
    return "agreed"


def tally(writer, batch, size):
    return Counter(compared(writer(seed).program()) for seed in range(batch * size, (batch + 1) * size))


@each_batch
def test_every_construct_agrees_with_the_recount(batch):
    assert tally(ProgramWriter, batch, 1200)["agreed"] > 1100


@each_batch
@pytest.mark.parametrize("is_eager", [False, True])
def test_throws_that_are_run_in_groups_agree_with_the_recount(batch, is_eager, monkeypatch):
    if is_eager:
        # These pools are small, so without this the grouping would often not be thought worth it.
        monkeypatch.setattr(expansion, "_cost_of_following", lambda _: 1)
        monkeypatch.setattr(expansion, "_COST_OF_A_GROUP", 0)
        monkeypatch.setattr(expansion, "_LEAST_GAIN", 0.5)
    assert tally(ReadingsWriter, 2 * batch + is_eager, 150)["agreed"] > 120


@pytest.mark.parametrize(
    "body",
    [
        "T: 2 if 1@A = 6 { T: 4 } result: A >= T",
        "T: 2 R: 0 loop I over {1..(A = 6)} { R: A >= T T: T + 1 } result: R",
        "I: 2 loop I over {1..(A = 6)} { I: 5 } result: A >= I",
        "T: 0 loop X over A { T: T + (X > 3) } result: 10 * T + X",
        "T: 0 loop F over {2, 5} { loop X over A { T: T + (X = F) } } result: T",
        "result: A >= [twenty d2]",
        "result: A >= [twenty 1] - 16",
        "K: K + (A = 6) result: K",
        "if A = 6 { K: 1@A } result: K",
    ],
)
def test_bodies_that_are_easy_to_group_wrongly(body):
    text = f"K: 0 function: twenty X:n {{ result: 20 }} function: f A:s {{ {body} }} output [f 5d6]"
    assert compared(text) == "agreed"


def test_a_call_that_fitted_is_cut_short_when_it_is_made_again_further_down():
    text = """
        function: count down N:n { if N = 0 { result: 0 } result: 1 + [count down N - 1] }
        function: after N:n { if N = 0 { result: [count down 5] } result: [after N - 1] }
        output [count down 5] output [after 6] output [after 1]
    """
    assert compared(text) == "agreed"
