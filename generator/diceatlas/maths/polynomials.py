"""Distributions as polynomials: the coefficient of x^t is the ways of outcome t.

FLINT's are dense, and cost by their span. `Sparse` ones cost by their number of terms, for outcomes that lie far apart.
A short one is *packed* into one of Python's own integers, with its coefficients side by side (Kronecker substitution).
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from diceatlas.budget import check, expect
from diceatlas.maths import costs
from diceatlas.maths.distribution import Distribution

# A flint.fmpz_poly or a Sparse. One count uses only one of the two.
Polynomial: TypeAlias = Any
Ring: TypeAlias = Callable[[Sequence[int]], Polynomial]
# Python multiplies integers this long in a tenth of the time that FLINT takes to load.
MOST_PACKED_BITS = 2**18


def dense(coefficients: Sequence[int] = ()) -> Polynomial:
    # Loaded on first use, so that small rolls start faster.
    from flint import fmpz_poly

    return fmpz_poly(list(coefficients))


class Sparse:
    """A polynomial held as its terms, with as much of fmpz_poly's interface as the counts use."""

    def __init__(self, coefficients: Sequence[int] = ()) -> None:
        self.terms = {exponent: ways for exponent, ways in enumerate(coefficients) if ways}

    @classmethod
    def of(cls, terms: Iterable[tuple[int, int]]) -> "Sparse":
        made = cls()
        made.terms = dict(terms)
        check()
        return made

    def __bool__(self) -> bool:
        return any(self.terms.values())

    def __call__(self, one: int) -> int:
        return sum(self.terms.values())

    def __getitem__(self, exponent: int) -> int:
        return self.terms.get(exponent, 0)

    def __setitem__(self, exponent: int, ways: int) -> None:
        self.terms[exponent] = ways

    def __add__(self, other: "Sparse") -> "Sparse":
        result = Sparse.of(self.terms.items())
        for exponent, ways in other.terms.items():
            result.terms[exponent] = result.terms.get(exponent, 0) + ways
        return result

    def __mul__(self, other: "Sparse | int") -> "Sparse":
        if isinstance(other, int):
            return Sparse.of((exponent, ways * other) for exponent, ways in self.terms.items())
        return self.mul_low(other, None)

    def mul_low(self, other: "Sparse", length: int | None) -> "Sparse":
        product: defaultdict[int, int] = defaultdict(int)
        short, long = sorted((self.terms, other.terms), key=len)
        for x, x_ways in short.items():
            for y, y_ways in long.items():
                if length is None or x + y < length:
                    product[x + y] += x_ways * y_ways
            check()
        return Sparse.of(product.items())

    def left_shift(self, places: int) -> "Sparse":
        return Sparse.of((exponent + places, ways) for exponent, ways in self.terms.items())

    def right_shift(self, places: int) -> "Sparse":
        return Sparse.of((exponent - places, ways) for exponent, ways in self.terms.items() if exponent >= places)

    def truncate(self, length: int) -> "Sparse":
        return Sparse.of((exponent, ways) for exponent, ways in self.terms.items() if exponent < length)


def ring_for(faces: int, span: int, kept: int, bits: float) -> Ring:
    """The cheaper kind of polynomial for the total of `kept` values, each one of `faces` that lie within `span`."""
    if costs.is_sparse(faces, span, kept):
        return Sparse
    expect(0, costs.dense_bytes(kept * span, bits))
    return dense


def to_polynomial(counts: Iterable[tuple[int, int]], lowest: int, step: int = 1, ring: Ring = dense) -> Polynomial:
    terms = [((outcome - lowest) // step, ways) for outcome, ways in counts]
    if ring is Sparse:
        return Sparse.of(terms)
    coefficients = [0] * (max(terms)[0] + 1 if terms else 0)
    for exponent, ways in terms:
        coefficients[exponent] += ways
    return dense(coefficients)


def from_polynomial(counts: Polynomial, lowest: int, total: int, step: int = 1) -> Distribution:
    if isinstance(counts, Sparse):
        return Distribution.from_counts({lowest + step * place: ways for place, ways in counts.terms.items()}, total)
    return Distribution.from_run(lowest, list(map(int, counts.coeffs())), total, step)


def slot_bytes(most: int) -> int:
    """The room that each coefficient takes when it is packed, if none is above this."""
    return most.bit_length() // 8 + 1


def to_packed(roll: Distribution, step: int, width: int) -> int:
    """A roll as one integer, in which each coefficient takes `width` bytes."""
    lowest = roll.lowest
    slots = [bytes(width)] * ((roll.highest - lowest) // step + 1)
    for outcome, ways in roll:
        slots[(outcome - lowest) // step] = ways.to_bytes(width, "little")
    return int.from_bytes(b"".join(slots), "little")


def unpacked(packed: int, width: int) -> list[int]:
    """The coefficients of a packed polynomial, each of which takes `width` bytes."""
    raw, read = packed.to_bytes((packed.bit_length() + 7) // 8, "little"), int.from_bytes
    check()
    return [read(raw[start : start + width], "little") for start in range(0, len(raw), width)]
