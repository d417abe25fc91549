"""Numbers for people, rounded from exact integers. Nothing possible shows as 0%, nothing uncertain as 100%."""

from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_UP, Context, Decimal
from fractions import Fraction


def _rounded(top: int, bottom: int, digits: int) -> Decimal:
    spare = max(min(top.bit_length(), bottom.bit_length()) - 128, 0)
    return Context(digits, ROUND_HALF_UP, MIN_EMIN, MAX_EMAX).divide(top >> spare, bottom >> spare)


def percent(ways: int, total: int) -> str:
    """A chance as a percentage: to two decimal places, or below 1% to three figures."""
    if 0 < 100 * ways < total:
        small = _rounded(100 * ways, total, 3).normalize()
        return f"{small:f}%" if small.adjusted() >= -4 else f"{small:.2e}%"
    return fixed_percent(ways, total, 2)


def fixed_percent(ways: int, total: int, places: int) -> str:
    """A chance as a percentage to so many places, for narrow tables. Halves round up, as rulebooks do."""
    if ways in (0, total):
        return "100%" if ways else "0%"
    whole = 100 * 10**places
    units = (2 * ways * whole + total) // (2 * total)
    sign = "<" if units == 0 else ">" if units == whole else ""
    return f"{sign}{Decimal(min(max(units, 1), whole - 1)).scaleb(-places):f}%"


def short_of_certain(chance: Fraction) -> Fraction:
    """A chance kept a sliver away from 0 and 1, so that it shows as "<0.1%" or ">99.9%" and never as 0% or 100%."""
    sliver = Fraction(1, 10**12)
    return min(max(chance, sliver), 1 - sliver)


def uncertain_percent(chance: Fraction, places: int) -> str:
    """As `fixed_percent`, for a chance that may have come to 0 or 1 but is not known to be exactly that."""
    chance = short_of_certain(chance)
    return fixed_percent(chance.numerator, chance.denominator, places)


def percent_of(chance: Fraction) -> str:
    return percent(chance.numerator, chance.denominator)


def one_in(ways: int, total: int) -> str:
    """The N of "1 in N"."""
    if not ways:
        return "never"
    if total >= 10**9 * ways:
        return f"{_rounded(total, ways, 3):.2e}".replace("e+", "e")
    if total >= 1000 * ways:
        return f"{(2 * total + ways) // (2 * ways):,}"
    rounded = _rounded(total, ways, 3)
    return f"{rounded:,f}" if total % ways else str(total // ways)


def figure(value: float | Fraction) -> str:
    """A number to three decimal places, or below 0.01 to three figures. Halves round up here too."""
    exact = Decimal(repr(float(value)))
    if abs(exact) < Decimal("0.01"):
        return f"{float(Context(3, ROUND_HALF_UP).plus(exact)):.3g}"
    return fixed_figure(value, 3).rstrip("0").rstrip(".")


def fixed_figure(value: float | Fraction, places: int) -> str:
    rounded = Decimal(repr(float(value))).quantize(Decimal(1).scaleb(-places), context=Context(400, ROUND_HALF_UP))
    return f"{rounded:,f}"


def byte_size(size: float) -> str:
    unit, scale = next((pair for pair in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6)) if size >= pair[1]), ("kB", 1e3))
    return f"{size / scale:,.1f} {unit}"
