"""AnyDice's built-in functions."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

from diceatlas.budget import check
from diceatlas.engine.anydice import cuts, pools
from diceatlas.engine.anydice.operators import Operators
from diceatlas.engine.anydice.values import EMPTY, Dice, Value, as_dice, is_empty
from diceatlas.language.anydice.ast import Signature
from diceatlas.maths.distribution import Distribution


class Context(Operators):
    """What the built-in functions know of a run: its operators, its explode depth, and the cuts made so far."""

    explode_depth = 2
    cuts = cuts.NO_CUTS


class Builtin(NamedTuple):
    """A built-in function, with the kind of each parameter.

    `run` takes the Context and the arguments. Dice that are given for a number or a sequence are gone through throw by
    throw, as for any function, unless the `shortcut` gives the answer at once. It gives None where it does not apply.
    """

    kinds: str
    run: Callable[..., Value]
    shortcut: Callable[..., Dice | None] = lambda *_: None


def _count(_: Context, wanted: tuple[int, ...], sequence: tuple[int, ...]) -> int:
    if len(wanted) > 8 and len(sequence) > 8:
        return sum(map(Counter(wanted).__getitem__, sequence))
    return sum(map(sequence.count, wanted)) if len(wanted) < len(sequence) else sum(map(wanted.count, sequence))


def _count_in_dice(context: Context, first: Any, second: Any) -> Dice | None:
    # It counts pairs, so the two sequences can change places.
    wanted, dice = (second, first) if isinstance(first, Dice) else (first, second)
    if isinstance(wanted, Dice):
        return None
    return context.remembered(("count", wanted, dice), lambda: pools.counted_in(context.algebra, Counter(wanted), dice))


def _dice_contain(context: Context, dice: Any, number: Any) -> Dice | None:
    if not isinstance(dice, Dice):
        numbers = set(dice)
        return context.algebra.mapped(number, lambda total: +(total in numbers))
    if isinstance(number, Dice):
        return None
    return as_dice(context.binary(">", _count_in_dice(context, (number,), dice) or 0, 0))


def _explode(context: Context, dice: Dice) -> Dice:
    if is_empty(dice):
        return EMPTY
    key, arguments = (dice, context.explode_depth), (context.algebra, dice, context.explode_depth)
    if not (note := context.algebra.cache.get(("note", key))):
        context.algebra.cache.keep(("note", key), note := cuts.explosion(*arguments))
    context.cuts |= note
    return context.remembered(("explode", key), pools.exploded, *arguments)


def _kept(context: Context, dice: Dice, first: int, keep: int) -> Dice:
    if is_empty(dice):
        return EMPTY
    return context.remembered(("kept", dice, first, keep), pools.kept, context.algebra, dice, first, first + keep)


def _highest(context: Context, keep: int, dice: Dice) -> Dice:
    return _kept(context, dice, 0, keep) if keep > 0 else Dice(1, ())


def _lowest(context: Context, keep: int, dice: Dice) -> Dice:
    return _kept(context, dice, dice.size - keep, keep) if keep > 0 else Dice(1, ())


def _middle(context: Context, keep: int, dice: Dice) -> Dice:
    """The middle dice. Where one more is left out at one end than at the other, it is the lowest."""
    return _kept(context, dice, (dice.size - keep) // 2, keep)


def _best_of_sequences(is_highest: bool, _: Context, keep: int, *sequences: tuple[int, ...]) -> int:
    return sum(sorted((number for sequence in sequences for number in sequence), reverse=is_highest)[: max(keep, 0)])


def _best_of_pools(is_highest: bool, context: Context, keep: Any, *given: Any) -> Dice | None:
    if isinstance(keep, Dice):
        return None
    mixed = [one for one in given if isinstance(one, Dice)]
    numbers = Counter(number for one in given if not isinstance(one, Dice) for number in one)
    mixed += [Dice(size, (), number) for number, size in numbers.items()]
    ranks = range(sum(dice.size for dice in mixed))[:: 1 if is_highest else -1][: max(keep, 0)]
    key = ("best", ranks, *mixed)
    return context.remembered(key, pools.weighted_total, context.algebra, mixed, dict.fromkeys(ranks, 1))


def _higher(left: Distribution, right: Distribution) -> Distribution:
    """The higher of two rolls, which is at most a number when both are. `kept_of_group` is slower for just two."""
    outcomes = sorted({*left.outcomes, *right.outcomes})
    each = [accumulate([ways.get(outcome, 0) for outcome in outcomes]) for ways in (dict(left), dict(right))]
    at_most = [first * second for first, second in zip(*each, strict=True)]
    return Distribution.from_counts({
        outcome: through - below for outcome, below, through in zip(outcomes, [0, *at_most], at_most, strict=False)
    })  # fmt: skip


def _lower(left: Distribution, right: Distribution) -> Distribution:
    return _higher(left.mirrored(), right.mirrored()).mirrored()


def _of_two_dice(count: Callable[[Distribution, Distribution], Distribution], context: Context, *both: Value) -> Dice:
    left, right = map(as_dice, both)
    return context.remembered((count, left, right), context.algebra.combined, left, right, count)


def _maximum(context: Context, dice: Dice) -> int:
    check()
    _, terms, shift = dice.summed
    return shift + sum([die.odds.highest * throws for die, throws in terms])


def _total(_: Context, dice: Dice) -> Dice:
    """What comes of any reordering of a throw, since a sequence that a throw gives is added up."""
    return dice.summed


def _best_of_several(word: str, sequences: int) -> tuple[Signature, Builtin]:
    signature: Sequence[str | None] = (word, None, "of", None, *("and", None) * (sequences - 1))
    run, shortcut = partial(_best_of_sequences, word == "highest"), partial(_best_of_pools, word == "highest")
    return tuple(signature), Builtin("n" + "s" * sequences, run, shortcut)


SORT, COUNT, CONTAINS = ("sort", None), ("count", None, "in", None), (None, "contains", None)
BUILTINS: dict[Signature, Builtin] = {
    ("absolute", None): Builtin("n", lambda _, x: abs(x), lambda context, dice: context.algebra.mapped(dice, abs)),
    CONTAINS: Builtin("sn", lambda _, sequence, number: +(number in sequence), _dice_contain),
    COUNT: Builtin("ss", _count, _count_in_dice),
    ("explode", None): Builtin("d", _explode),
    ("highest", None, "of", None): Builtin("nd", _highest),
    ("lowest", None, "of", None): Builtin("nd", _lowest),
    ("middle", None, "of", None): Builtin("nd", _middle),
    ("highest", "of", None, "and", None): Builtin("nn", lambda _, x, y: max(x, y), partial(_of_two_dice, _higher)),
    ("lowest", "of", None, "and", None): Builtin("nn", lambda _, x, y: min(x, y), partial(_of_two_dice, _lower)),
    **dict(_best_of_several(word, sequences) for word in ("highest", "lowest") for sequences in (2, 3)),
    ("maximum", "of", None): Builtin("d", _maximum),
    ("reverse", None): Builtin("s", lambda _, sequence: sequence[::-1], _total),
    SORT: Builtin("s", lambda context, sequence: tuple(sorted(sequence, reverse=context.highest_first)), _total),
}
