"""The Python interface."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from math import inf
from types import MappingProxyType
from typing import TYPE_CHECKING

from diceatlas.answers.answer import Answer, answer, read_query
from diceatlas.engine.model import Target, read_user_text
from diceatlas.language.errors import OverBudgetError
from diceatlas.maths.figures import surprisal
from diceatlas.render.notes import notes_of

if TYPE_CHECKING:
    import pyarrow


@dataclass(frozen=True, slots=True)
class Chance:
    """The answer to a question. `fraction` is None when it is not exact."""

    fraction: Fraction | None
    probability: float


@dataclass(frozen=True, slots=True)
class Outcome:
    """One row of a distribution. `result` is its name, if the rule names its results."""

    outcome: int
    ways: int
    probability: Fraction
    at_least: Fraction
    at_most: Fraction
    surprisal_bits: float
    result: str | None = None


@dataclass(frozen=True)
class Odds:
    """A roll's distribution. For a question, `chance` answers it and the rest describes the roll.

    `mean` is a Fraction unless the roll is unbounded; it and `stdev` are None for named results. When
    `is_exact` is false, every probability is within `tail_probability` of the truth.
    """

    roll: str
    description: str
    question: str | None
    notes: tuple[str, ...]
    is_exact: bool
    tail_probability: float
    stdev: float | None
    median: int
    entropy_bits: float
    # These can pass 4,300 digits, which repr() refuses.
    mean: Fraction | float | None = field(repr=False)
    chance: Chance | None = field(repr=False)
    total_ways: int = field(repr=False)
    _answer: Answer = field(repr=False, compare=False)

    @property
    def typed(self) -> str:
        """The text as it was given."""
        return self._answer.model.user_text.text

    @property
    def settings(self) -> Mapping[str, int | str]:
        """The value of each of the rule's settings."""
        return MappingProxyType(self._answer.settings)

    @property
    def given(self) -> Chance | None:
        """The chance that what the rule is `given` holds."""
        return None if self._answer.given is None else _chance(self._answer.given, self.is_exact)

    @cached_property
    def outcomes(self) -> tuple[Outcome, ...]:
        """Every listed outcome, lowest first."""
        rows, results, total = self._answer.listed, self._answer.result_names, self.total_ways
        return tuple(
            Outcome(
                outcome,
                ways,
                Fraction(ways, total),
                Fraction(total - through + ways, total),
                Fraction(through, total),
                surprisal(ways, total) if ways else inf,
                results[outcome] if results else None,
            )
            for (outcome, ways), through in zip(rows, accumulate(rows.ways), strict=True)
        )

    def exactly(self, target: int) -> Fraction:
        return self._chance_of(Target("=", target))

    def at_least(self, target: int) -> Fraction:
        return self._chance_of(Target(">=", target))

    def at_most(self, target: int) -> Fraction:
        return self._chance_of(Target("<=", target))

    def _chance_of(self, target: Target) -> Fraction:
        """The chance of a target. It is exact if the rows are, however far past them the target lies."""
        model = self._answer.model
        chance, is_exact = model.chance(self._answer.result, target)
        if self.is_exact and not is_exact:
            message = f"{target.value} is too far past the rows to count exactly. Use a nearer target."
            raise OverBudgetError(message, model.text)
        return chance


def _chance(chance: Fraction, is_exact: bool) -> Chance:
    return Chance(chance if is_exact else None, float(chance))


def odds(expression: str, settings: Mapping[str, int | str] | None = None, *, dialect: str | None = None) -> Odds:
    """Count a roll such as `4d6kh3`, a question such as `2d20kh1 >= 15`, or a rule at one choice of its settings.

    With a `dialect` (roll20, foundry or avrae), the roll is read as that roller reads it.
    Raises NotationError, a ValueError, for text that is unclear, invalid or past a limit.
    """
    found = answer(read_query(expression, settings, dialect))
    return Odds(
        roll=found.label,
        description=found.description,
        question=found.question,
        notes=tuple(map(str, notes_of(found))),
        is_exact=found.is_exact,
        tail_probability=found.tail_probability,
        stdev=None if found.result_names else found.summary.stdev,
        median=found.summary.median,
        entropy_bits=found.summary.entropy_bits,
        mean=None if found.result_names else found.summary.mean,
        chance=_chance(*found.chance) if found.chance else None,
        total_ways=found.rows.total,
        _answer=found,
    )


def table(text: str, settings: Mapping[str, object] | None = None, *, dialect: str | None = None) -> "pyarrow.Table":
    """Count a rule at every combination of its settings. `settings` gives others: a value, a list, a range or "2..5".

    Raises NotationError as `odds` does.
    """
    from diceatlas.answers.table import RuleTable
    from diceatlas.dataset.write.small_files import as_arrow
    from diceatlas.dataset.write.small_tables import counted

    return as_arrow(counted(RuleTable.of(read_user_text(text, dialect), settings), None))
