"""A roll in plain English, so that a reader can see whether it is the one they meant."""

from diceatlas.language import normal_form
from diceatlas.language.normal_form import Arithmetic, Condition, Die, Pick, Pool, Roll
from diceatlas.language.spelling import spell_faces

_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_PLACES = ("", "second ", "third ", "fourth ", "fifth ", "sixth ", "seventh ", "eighth ", "ninth ", "tenth ")
_VERBS = {"+": "add", "-": "subtract", "*": "multiply by", "/": "divide by"}
COMPARISON_WORDS = {">=": "at least", ">": "more than", "<=": "at most", "<": "less than", "=": "exactly"}


def describe(roll: Roll) -> str:
    match roll:
        case normal_form.Number(value):
            return f"take {value}"
        case Pool(count=Condition() as count):
            return f"{_handling(roll)}, count those that show {_faces(count)}"
        case Pool() | normal_form.Group():
            return _handling(roll) + (", add them" if _keeps_several(roll) else "")
        case normal_form.Middle(die):
            return f"roll {_dice(3, die)}, take the middle one"
        case normal_form.Nth(rank, of):
            return f"{_handling(of)}, take the {_place(rank)}highest"
        case normal_form.LargestMatch(pool):
            return f"{_handling(pool)}, count the largest set of equal dice"
        case normal_form.Extreme(name, members):
            return f"take the {'highest' if name == 'max' else 'lowest'} of {_list(members)}"
        case normal_form.Absolute(of):
            return f"{describe(of)}, then ignore any minus sign"
        case normal_form.Negation(of):
            return (
                f"take {_noun(roll)}" if isinstance(of, normal_form.Number) else f"{describe(of)}, then flip the sign"
            )
        case Arithmetic(first, steps):
            return describe(first) + "".join(
                f", then {_VERBS[step.sign]} {_noun(step.operand)}"
                + (" and drop any fraction" if step.sign == "/" else "")
                for step in steps
            )


def _number(count: int) -> str:
    return _NUMBERS[count] if count < len(_NUMBERS) else str(count)


def _place(rank: int) -> str:
    if rank <= len(_PLACES):
        return _PLACES[rank - 1]
    suffix = "th" if rank % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(rank % 10, "th")
    return f"{rank}{suffix} "


def _dice(count: int, die: Die) -> str:
    noun = "die" if count == 1 else "dice"
    if die.is_fudge:
        return f"{_number(count)} Fudge {noun}"
    return f"{_number(count)} " + (f"{noun} with faces {spell_faces(die)}" if die.faces else f"d{die.sides}")


def _faces(on: Condition, die: Die | None = None) -> str:
    alone = on.sign == "=" or (die and on.value == die.values[-1 if on.sign == ">=" else 0])
    return str(on.value) if alone else f"{on.value} or {'higher' if on.sign == '>=' else 'lower'}"


def _pick(pick: Pick) -> str:
    words = f"{'keep' if pick.kind[0] == 'k' else 'drop'} the {'highest' if pick.kind[1] == 'h' else 'lowest'}"
    return words if pick.count == 1 else f"{words} {_number(pick.count)}"


def _handling(roll: Pool | normal_form.Group) -> str:
    """The words for all that happens to the dice before they are read."""
    if isinstance(roll, normal_form.Group):
        return ", ".join([f"roll {_list(roll.members)}", *map(_pick, roll.picks)])
    steps = [f"roll {_dice(roll.dice, roll.die)}"]
    if reroll := roll.reroll:
        steps.append(f"reroll any {_faces(reroll.on, roll.die)} {'once' if reroll.once else 'until none is left'}")
    if explode := roll.explode:
        faces = _faces(explode.on, roll.die)
        again = "roll again and add to the same die" if explode.compounds else "roll an extra die"
        steps.append(f"{again} for every {faces}" + (" (rerolled in the same way)" if reroll else ""))
    return ", ".join([*steps, *map(_pick, roll.picks)])


def _keeps_several(roll: Pool | normal_form.Group) -> bool:
    size = roll.dice + roll.grows if isinstance(roll, Pool) else len(roll.members)
    first, stop = normal_form.kept_ranks(roll.picks, size)
    return stop - first > 1


def _noun(roll: Roll) -> str:
    """A roll as the object of a verb."""
    match roll:
        case normal_form.Number(value):
            return str(value)
        case normal_form.Negation(normal_form.Number(value)):
            return str(-value)
        case Pool(dice, die) if roll.is_bare:
            return _dice(dice, die) if dice == 1 else f"the total of {_dice(dice, die)}"
    return f"({describe(roll)})"


def _list(members: tuple[Roll, ...]) -> str:
    *others, last = map(_noun, members)
    return f"{', '.join(others)} and {last}" if others else last
