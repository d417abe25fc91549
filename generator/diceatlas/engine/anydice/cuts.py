"""Where AnyDice's rules cut a count short, and the notes that say so."""

from typing import TypeAlias

from diceatlas.engine.anydice.algebra import Algebra
from diceatlas.engine.anydice.values import Dice, Die

# The note of each cut.
Cuts: TypeAlias = frozenset[str]

NO_CUTS = Cuts()
DROPPED = Cuts(
    [
        "Some throws gave no result, or the empty die. As in AnyDice, they are left out and the other chances are "
        "scaled up."
    ]
)
_MOST_FACES_SPELT = 30


def too_deep(depth: int) -> Cuts:
    return Cuts(
        [
            f"Calls more than {depth:,} deep were cut off, as in AnyDice, and gave the empty die. For more, "
            'set "maximum function depth" to a higher number.'
        ]
    )


def explosion(algebra: Algebra, dice: Dice, depth: int) -> Cuts:
    """The note that an explosion is cut short, with our spelling of the same one with no limit."""
    times = {1: "once", 2: "twice"}.get(depth, f"{depth:,} times")
    return Cuts([f"[explode] throws again at most {times}, as in AnyDice. {_unlimited(algebra, dice.summed)}"])


def _unlimited(algebra: Algebra, dice: Dice) -> str:
    whole = algebra.counted(dice)
    if len(whole.odds) == 1:
        return "With no limit, this die would never stop."
    if faces := _spelt(whole):
        return (
            f"With no limit, that die is 1{faces}! in our notation, or 1{faces}!! among dice that are kept or counted."
        )
    if not all(spelt := [_spelt(die) for die, _ in dice.terms]):
        return "With no limit, it needs our notation: ! after a die, or a rule with repeat until."
    roll = "+".join(f"{throws}{faces}" for (_, throws), faces in zip(dice.terms, spelt, strict=True))
    roll += f"{dice.shift:+}" if dice.shift else ""
    return (
        f"With no limit, it is this rule of ours: let last = {roll}; let total = last; "
        f"repeat until last < {whole.odds.highest}; set last = {roll}; set total = total + last; end; total"
    )


def _spelt(die: Die) -> str:
    """A die in our notation, such as `d6` or `d{0,0,1}`. Empty if that would be long."""
    if is_plain(die):
        return f"d{len(die.odds)}"
    if die.error or die.odds.total > _MOST_FACES_SPELT:
        return ""
    return f"d{{{','.join(str(face) for face, ways in die.odds for _ in range(ways))}}}"


def is_plain(die: Die) -> bool:
    """Whether its faces run from 1 up, and are equally likely."""
    return die.odds.lowest == 1 and die.odds.total == len(die.odds) == die.odds.highest
