"""Every float and figure from its integers, worked out apart from the code that made them."""

import hashlib
from collections.abc import Iterator
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from itertools import accumulate
from math import fsum, gcd, inf, log, log1p, log2
from typing import Any

from diceatlas.catalogue.faults import Approx
from diceatlas.maths.digits import to_digits
from diceatlas.recount.counts import Counts

_WIDE = Context(prec=30, Emin=MIN_EMIN, Emax=MAX_EMAX)


def surprisal_of(ways: int, total: int) -> float:
    if 2 * ways > total:
        return log1p((total - ways) / ways) / log(2)
    halvings = max(total.bit_length() - ways.bit_length(), 0)
    return halvings + log2(total / (ways << halvings))


def entropy_of(counts: Counts, total: int) -> float:
    return fsum(ways / total * surprisal_of(ways, total) for ways in counts.values())


def chance_columns(counts: Counts, total: int) -> dict[str, Iterator[float]]:
    return {
        "probability": (ways / total for ways in counts.values()),
        "at_least": ((total - below) / total for below in accumulate(counts.values(), initial=0)),
        "at_most": (ways / total for ways in accumulate(counts.values())),
    }


def _decimal(top: int, bottom: int) -> Decimal:
    spare = max(min(top.bit_length(), bottom.bit_length()) - 200, 0)
    return _WIDE.divide(top >> spare, bottom >> spare)


def moment_figures(counts: Counts, total: int, *, is_whole: bool) -> dict[str, Any]:
    """The mean, spread, skewness and entropy. Counts that are not the whole roll must lack far less than 1e-12."""
    mass = sum(counts.values())
    mean = Fraction(sum(outcome * ways for outcome, ways in counts.items()), mass)
    # About the nearest whole number, which keeps the integers short; then moved to the mean.
    centre = round(mean)
    first, second, third = (sum((x - centre) ** power * ways for x, ways in counts.items()) for power in (1, 2, 3))
    variance = _decimal(second * mass - first**2, mass**2)
    lean = _decimal(third * mass**2 - 3 * first * second * mass + 2 * first**3, mass**3)
    stdev = _WIDE.sqrt(variance)
    skewness = float(_WIDE.divide(lean, _WIDE.multiply(variance, stdev))) if variance else inf
    relative, slack = (1e-12, 1e-320) if is_whole else (1e-9, 1e-12)
    return {
        "mean": float(mean) if is_whole else Approx(float(mean), relative, slack),
        "stdev": Approx(float(stdev), relative, slack),
        "skewness": None if abs(skewness) == inf else Approx(skewness, relative, 1e-320 if is_whole else 1e-9),
        "entropy_bits": Approx(entropy_of(counts, total), relative, 1e-300 if is_whole else slack),
    }


def rank_figures(counts: Counts, total: int, doubt: int = 0) -> dict[str, Any]:
    """The median, the mode and the symmetry, give or take `doubt` ways."""
    through = zip(counts, accumulate(counts.values()), strict=True)
    likeliest = max(counts.values())
    ends = round(Fraction(2 * sum(outcome * ways for outcome, ways in counts.items()), total))
    return {
        "median": next((outcome for outcome, ways in through if 2 * (ways + doubt) >= total), None),
        "mode": min(outcome for outcome, ways in counts.items() if ways + doubt >= likeliest),
        "is_symmetric": int(all(abs(counts.get(ends - x, 0) - ways) <= doubt for x, ways in counts.items())),
    }


def shape_of(counts: Counts) -> str:
    """The shape hash, as docs/format.md defines it."""
    factor, lowest = gcd(*counts.values()), min(counts)
    offsets = [outcome - lowest for outcome in counts] if max(counts) - lowest >= len(counts) else []
    text = ",".join(map(str, offsets)) + ";" + ",".join(to_digits(ways // factor) for ways in counts.values())
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def entropy_row(outcomes: int | None, bits: Approx) -> dict[str, Any]:
    return {
        "outcomes": outcomes,
        "entropy_bits": bits,
        "max_entropy_bits": Approx(log(outcomes) / log(2)) if outcomes else None,
        "equivalent_die": Approx(2**bits.value, 30 * bits.relative),
    }
