"""Arithmetic on dice: sums, mixtures and functions of their outcomes."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from math import gcd, lcm, log2
from typing import Any

from diceatlas.budget import check, expect, foresee
from diceatlas.engine.anydice.rounding import ROUNDED_BITS, SHORT_BITS, Allowance, rounded
from diceatlas.engine.anydice.values import EMPTY, Dice, Die, Terms
from diceatlas.language.anydice.errors import RunError
from diceatlas.language.limits import MAX_POOL, MAX_SIDES
from diceatlas.maths import costs, sums
from diceatlas.maths.costs import Size
from diceatlas.maths.distribution import Distribution

_ZERO = Die(Distribution.certain(0))
# Dice with no more faces than this are looked up by them, so that equal ones are the same Die.
_FEW_FACES = 200
_MOST_CACHED_BYTES = 150e6
_FEW_PARTS = 8
_MOST_OUTCOMES = 10**8


class Cache(dict[Hashable, Any]):
    """What has been worked out. All is forgotten once it takes too much room."""

    size = 0.0

    def keep(self, key: Hashable, value: Any, size: float = 0) -> None:
        self.size += 300 + size
        if self.size > _MOST_CACHED_BYTES:
            self.clear()
            self.size = size
        self[key] = value


def bytes_of(value: object) -> float:
    """About the room that a value keeps in use."""
    if isinstance(value, Die):
        return len(value.odds) * (80 + value.odds.total.bit_length() / 7)
    if isinstance(value, Dice):
        return sum([bytes_of(die) for die, _ in value.terms])
    return 16 * len(value) if isinstance(value, tuple) else 0


class Algebra:
    """The arithmetic of one run, which remembers what it has counted. No method takes the empty die."""

    def __init__(self) -> None:
        self.cache, self.allowance = Cache(), Allowance()

    def die(self, odds: Distribution, error: float = 0.0) -> Dice:
        """One die with these odds."""
        if len(odds) == 1:
            return Dice(1, (), odds.lowest)
        if error:
            return Dice(1, ((rounded(Die(odds, error)), 1),))
        if (bits := odds.total.bit_length()) > SHORT_BITS:
            expect(costs.seconds(costs.gcd(bits, bits)))
        odds = odds.reduced()
        if len(odds) > _FEW_FACES:
            return Dice(1, ((Die(odds), 1),))
        if not (found := self.cache.get(key := (tuple(odds.outcomes), tuple(odds.ways)))):
            self.cache.keep(key, found := Dice(1, ((Die(odds), 1),)), 2 * bytes_of(found))
        return found

    def with_faces(self, counts: Mapping[int, int]) -> Dice:
        """A die that has each number on so many faces."""
        return self.die(Distribution.from_counts(counts)) if counts else EMPTY

    def with_sides(self, sides: int) -> Dice:
        """The die of `d6`. That of `d-6` runs from -6 to -1, and that of `d0` shows 0."""
        if not (found := self.cache.get(sides)):
            if abs(sides) > MAX_SIDES:
                raise RunError(f"The limit is {MAX_SIDES:,} sides on a die. Use a smaller one.")
            found = self.die(sums.dice_sum(1, abs(sides) or 1, min(sides, 1)))
            self.cache.keep(sides, found, bytes_of(found))
        return found

    def counted(self, dice: Dice) -> Die:
        """The total of some dice, with its outcomes counted."""
        _, terms, shift = dice.summed
        die = self._sum_of(terms)
        if not shift:
            return die
        outcomes = die.odds.outcomes
        if isinstance(outcomes, range):
            outcomes = range(outcomes.start + shift, outcomes.stop + shift, outcomes.step)
        else:
            check()
            outcomes = [outcome + shift for outcome in outcomes]
        return Die(Distribution(outcomes, die.odds.ways, die.odds.total), die.error)

    def _sum_of(self, terms: Terms) -> Die:
        if not terms:
            return _ZERO
        if len(terms) == 1 and terms[0][1] == 1:
            return terms[0][0]
        if not (found := self.cache.get(terms)):
            if len(terms) == 1:
                found = self._power(*terms[0])
            else:
                # A running total has all but its last term counted already.
                cut = len(terms) - 1 if terms[:-1] in self.cache else len(terms) // 2
                found = self._convolved(self._sum_of(terms[:cut]), self._sum_of(terms[cut:]))
            self.cache.keep(terms, found, bytes_of(found))
        return found

    def _power(self, die: Die, throws: int) -> Die:
        odds = die.odds
        if throws * len(odds) > _MOST_OUTCOMES:
            raise RunError("This adds up too many dice to count. Use fewer or smaller ones.")
        if throws * odds.total.bit_length() > (2 * ROUNDED_BITS if die.error else SHORT_BITS):
            size, step = Size.of(odds), sums.spacing(odds)
            length = min(throws * (size.span - 1) // step + 1, costs.multisets(len(odds), throws), _MOST_OUTCOMES)
            is_plain = len(odds) == odds.total == size.span
            work = costs.power(Size(0, min(size.span // step, length), size.count, size.bits), throws, plain=is_plain)
            if die.error or not self.allowance.covers(Size(0, length, length, throws * size.bits), work):
                expect(0, length * 3 * ROUNDED_BITS)
                return self._rounded_power(rounded(die), throws)
        return Die(sums.repeated(odds, throws), throws * die.error)

    def _rounded_power(self, die: Die, throws: int) -> Die:
        if throws == 1 or throws * die.odds.total.bit_length() <= 2 * ROUNDED_BITS:
            return rounded(Die(sums.repeated(die.odds, throws), throws * die.error))
        half = self._rounded_power(die, throws // 2)
        whole = _rounded_sum(half, half)
        return _rounded_sum(whole, die) if throws % 2 else whole

    def _convolved(self, left: Die, right: Die) -> Die:
        if not (left.error or right.error) and self._covers_both(left, right, costs.addition):
            return Die(sums.add(left.odds, right.odds))
        return _rounded_sum(left, right)

    def _covers_both(self, left: Die, right: Die, work: Callable[[Size, Size], float]) -> bool:
        if (bits := left.odds.total.bit_length() + right.odds.total.bit_length()) <= SHORT_BITS:
            return True
        length = len(left.odds) + len(right.odds)
        sizes = (Size(0, min(size.span, _MOST_OUTCOMES), size.count, size.bits) for size in map(_size, (left, right)))
        return self.allowance.covers(Size(0, length, length, bits), work(*sizes))

    def add(self, left: Dice, right: Dice) -> Dice:
        (_, terms, shift), (_, others, other_shift) = left.summed, right.summed
        if terms and others:
            check()
            merged = dict(terms)
            for die, throws in others:
                merged[die] = merged.get(die, 0) + throws
            terms = tuple(merged.items())
        return Dice(1, terms or others, shift + other_shift)

    def negated(self, dice: Dice) -> Dice:
        """A pool of as many dice, with the sign of each face changed."""
        terms = []
        for die, throws in dice.terms:
            if not (mirrored := self.cache.get(die)):
                self.cache.keep(die, mirrored := Die(die.odds.mirrored(), die.error), bytes_of(die))
                check()
            terms.append((mirrored, throws))
        return Dice(dice.size, tuple(terms), -dice.shift)

    def pool(self, size: int, dice: Dice) -> Dice:
        """`size` throws of the total of some dice. One throw of a pool is still that pool, and none is a die of 0."""
        if size == 1:
            return dice
        if abs(size) > MAX_POOL:
            raise RunError(f"The limit is {MAX_POOL:,} dice in a pool. Use fewer.")
        _, terms, shift = dice.summed if size >= 0 else self.negated(dice.summed)
        return Dice(abs(size), terms, shift) if size else Dice(1, ())

    def rolled_number_of(self, sizes: Dice, dice: Dice) -> Dice:
        """The total of as many throws of `dice` as `sizes` comes to."""
        numbers = self.counted(sizes)
        # This refuses the largest pool at once, if it is over the limit.
        self.pool(max(-numbers.odds.lowest, numbers.odds.highest), dice)
        total = self.counted(self._throws_of(list(numbers.odds), dice.summed, 0))
        return self.die(total.odds, total.error + numbers.error)

    def _throws_of(self, numbers: Sequence[tuple[int, int]], die: Dice, taken: int) -> Dice:
        """As `rolled_number_of`, with `taken` fewer throws. Those that half of the numbers share are added once."""
        if len(numbers) <= _FEW_PARTS:
            return self.mixture({self.pool(number - taken, die): ways for number, ways in numbers})
        parts: defaultdict[Dice, int] = defaultdict(int)
        for half in (numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]):
            least, most = half[0][0] - taken, half[-1][0] - taken
            shared = least if least > 0 else min(most, 0)
            part = self.add(self._throws_of(half, die, taken + shared), self.pool(shared, die))
            parts[part] += sum([ways for _, ways in half])
        return self.mixture(parts)

    def mapped(self, dice: Dice, function: Callable[[int], int]) -> Dice:
        """The die that shows a function of the total of some dice."""
        die = self.counted(dice)
        return self.die(_gathered(map(function, die.odds.outcomes), die.odds), die.error)

    def combined(self, left: Dice, right: Dice, count: Callable[[Distribution, Distribution], Distribution]) -> Dice:
        """The die that `count` makes of the odds of two totals."""
        first, second = self.counted(left), self.counted(right)
        if first.error or second.error or not self._covers_both(first, second, _in_one_pass):
            first, second = rounded(first), rounded(second)
        check()
        return self.die(count(first.odds, second.odds), first.error + second.error)

    def mixture(self, parts: Mapping[Dice, int], error: float = 0.0) -> Dice:
        """The die that is the total of each part in so many ways. `error` is that of those ways."""
        if len(parts) == 1:
            return next(iter(parts)).summed
        # Parts that differ only by a constant are one sum of two dice.
        shifts: defaultdict[Terms, dict[int, int]] = defaultdict(dict)
        for dice, ways in parts.items():
            _, terms, shift = dice.summed
            own = shifts[terms]
            own[shift] = own.get(shift, 0) + ways
        weighted = []
        for terms, own in shifts.items():
            if len(own) == 1:
                ((shift, ways),) = own.items()
                weighted.append((ways, self._sum_of(terms), shift))
            else:
                spread = Die(Distribution.from_counts(own))
                weighted.append(
                    (spread.odds.total, self._convolved(self._sum_of(terms), spread) if terms else spread, 0)
                )
        error += max([die.error for _, die, _ in weighted])
        if error or not (scales := self._exact_scales(weighted)):
            weighted = [(ways, rounded(die), shift) for ways, die, shift in weighted]
            total = sum([ways for ways, _, _ in weighted])
            scales = [(ways << 2 * ROUNDED_BITS + 40) // (total * die.odds.total) or 1 for ways, die, _ in weighted]
            error += max([die.error for _, die, _ in weighted]) + len(weighted) * 2.0**-ROUNDED_BITS
        counts: dict[int, int] = {}
        get = counts.get
        for scale, (_, die, shift) in zip(scales, weighted, strict=True):
            expect(len(die.odds) * 2e-7)
            for outcome, ways in die.odds:
                counts[outcome + shift] = get(outcome + shift, 0) + ways * scale
        return self.die(Distribution.from_counts(counts), error)

    def _exact_scales(self, weighted: Sequence[tuple[int, Die, int]]) -> list[int]:
        """What brings each part's ways to a common total. Empty if they would be too long."""
        common, lengths = 1, [len(die.odds) for _, die, _ in weighted]
        weight_bits = max([ways for ways, _, _ in weighted]).bit_length()
        for total in {die.odds.total: None for _, die, _ in weighted}:
            if (bits := common.bit_length() + total.bit_length()) > SHORT_BITS and not self.allowance.covers(
                Size(0, 0, 1, bits), costs.gcd(common.bit_length(), total.bit_length())
            ):
                return []
            common = lcm(common, total)
        bits, part_bits = common.bit_length() + weight_bits, log2(weighted[-1][1].odds.total)
        work = sum(lengths) * costs.multiplication(bits - part_bits, part_bits) + 2 * costs.gcd(bits, bits)
        if not self.allowance.covers(Size(0, 0, max(lengths), bits), work):
            return []
        foresee(costs.seconds(work))
        scales = [ways * (common // die.odds.total) for ways, die, _ in weighted]
        factor = gcd(*scales)
        return [scale // factor for scale in scales]


def _size(die: Die) -> Size:
    return Size.of(die.odds)


def _in_one_pass(left: Size, right: Size) -> float:
    bits = left.bits + right.bits
    return (left.count + right.count) * costs.multiplication(left.bits, right.bits) + costs.gcd(bits, bits)


def _rounded_sum(left: Die, right: Die) -> Die:
    left, right = rounded(left), rounded(right)
    return rounded(Die(sums.add(left.odds, right.odds), left.error + right.error))


def _gathered(outcomes: Iterable[int], odds: Distribution) -> Distribution:
    """The distribution in which each of these outcomes has the ways of the one in its place."""
    return sums.gather(zip(outcomes, odds.ways, strict=True), odds.total)
