"""Distributions as FLINT polynomials: the coefficient of x^t is the ways of outcome t."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from diceatlas.maths.distribution import Distribution

if TYPE_CHECKING:
    from flint import fmpz_poly


def polynomial(coefficients: Sequence[int] = ()) -> "fmpz_poly":
    # Loaded on first use, so that small rolls start faster.
    from flint import fmpz_poly

    return fmpz_poly(list(coefficients))


def to_polynomial(counts: Iterable[tuple[int, int]], lowest: int, step: int = 1) -> "fmpz_poly":
    terms = [((outcome - lowest) // step, ways) for outcome, ways in counts]
    coefficients = [0] * (max(terms)[0] + 1 if terms else 0)
    for exponent, ways in terms:
        coefficients[exponent] += ways
    return polynomial(coefficients)


def from_polynomial(counts: "fmpz_poly", lowest: int, total: int, step: int = 1) -> Distribution:
    return Distribution.from_run(lowest, list(map(int, counts.coeffs())), total, step)
