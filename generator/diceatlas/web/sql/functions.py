"""dice_fraction, dice_chance and exact_sum, for SQL typed into the served database."""

import re
import sqlite3
from fractions import Fraction
from functools import lru_cache, partial
from typing import NoReturn

from diceatlas.answers.answer import answer, read_query
from diceatlas.language.errors import NotationError, OutputError, OverBudgetError
from diceatlas.maths.digits import fraction_text, from_digits, to_digits
from diceatlas.user_text import printable
from diceatlas.web.limits import SQL_BUDGET, local_command

_MOST_DIGITS = 1_000_000


@lru_cache(maxsize=256)
def _chance(question: str, output: str | None) -> tuple[Fraction | None, bool]:
    found = answer(read_query(question, output=output), SQL_BUDGET)
    return found.chance or (None, False)


class SqlFunctions:
    """Registers the functions on a connection, and keeps the `problem` that sqlite3 would hide."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        # Each statement runs in a fork of its own, so this is never left over from another.
        self.problem: str | None = None
        for arguments in (1, 2):
            connection.create_function("dice_fraction", arguments, self._fraction, deterministic=True)
            connection.create_function("dice_chance", arguments, self._probability, deterministic=True)
        connection.create_aggregate("exact_sum", 1, partial(_ExactSum, self))  # type: ignore[arg-type]

    def refuse(self, problem: str) -> NoReturn:
        self.problem = problem
        raise ValueError(problem)

    def _ask(self, question: object, output: object) -> tuple[Fraction, bool]:
        try:
            chance, is_exact = _chance(str(question), None if output is None else str(output))
        except OutputError as error:
            self.refuse(f"{error} An output's name is the second argument, as in dice_chance('...', 'hit').")
        except OverBudgetError as error:
            self.refuse(f"{error} That is the limit in SQL; run it yourself with: {local_command(str(question))}")
        except NotationError as error:
            self.refuse(str(error))
        if chance is None:
            kind = "is a roll" if output is None else "output has no chance"
            self.refuse(f"That {kind}, and a question is needed, such as '3d6 >= 11'.")
        return chance, is_exact

    def _fraction(self, question: object, output: object = None) -> str | None:
        if question is None:
            return None
        chance, is_exact = self._ask(question, output)
        return fraction_text(chance) if is_exact else None

    def _probability(self, question: object, output: object = None) -> float | None:
        return None if question is None else float(self._ask(question, output)[0])


class _ExactSum:
    """The aggregate behind exact_sum."""

    def __init__(self, functions: SqlFunctions) -> None:
        self._functions = functions
        self._total = 0

    def step(self, ways: object) -> None:
        if isinstance(ways, int):
            self._total += ways
        elif isinstance(ways, str) and len(ways) <= _MOST_DIGITS and re.fullmatch("-?[0-9]+", ways):
            self._total += from_digits(ways)
        elif ways is not None:
            self._functions.refuse(f"exact_sum adds whole numbers, such as ways, not {printable(str(ways)[:30])}.")

    def finalize(self) -> str:
        return to_digits(self._total)
