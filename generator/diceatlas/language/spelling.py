"""The canonical spelling of a roll. It is a key in stored datasets, so it must never change."""

from diceatlas.language import normal_form
from diceatlas.language.normal_form import Arithmetic, Condition, Die, Pick, Pool, Question, Roll


def spell(roll: Roll | Question) -> str:
    match roll:
        case Question(left, comparison, right):
            return f"{spell(left)} {comparison} {spell(right)}"
        case normal_form.Number(value):
            return str(value)
        case Pool():
            return _pool(roll)
        case normal_form.Group(members, picks):
            return "{" + ",".join(map(spell, members)) + "}" + _picks(picks)
        case normal_form.Middle(die):
            return "mid" + spell_faces(die)
        case normal_form.Nth(rank, of):
            return f"{rank}@{spell(of)}"
        case normal_form.LargestMatch(pool):
            return f"match({spell(pool)})"
        case normal_form.Extreme(name, members):
            return f"{name}({','.join(map(spell, members))})"
        case normal_form.Absolute(of):
            return f"abs({spell(of)})"
        case normal_form.Negation(of):
            return f"-({spell(of)})" if isinstance(of, Arithmetic) else f"-{spell(of)}"
        case Arithmetic(first, steps):
            return _operand(first, roll) + "".join(step.sign + _operand(step.operand, roll) for step in steps)


def spell_faces(die: Die) -> str:
    if die.is_fudge:
        return "F"
    return "{" + ",".join(map(str, die.faces)) + "}" if die.faces else str(die.sides)


def _operand(operand: Roll, chain: Arithmetic) -> str:
    binds_no_tighter = isinstance(operand, Arithmetic) and (operand.is_sum or not chain.is_sum)
    return f"({spell(operand)})" if binds_no_tighter else spell(operand)


def _picks(picks: tuple[Pick, ...]) -> str:
    return "".join(f"{pick.kind}{pick.count}" for pick in picks)


def _pool(pool: Pool) -> str:
    text = f"{pool.dice}d{spell_faces(pool.die)}"
    if reroll := pool.reroll:
        text += f"{'ro' if reroll.once else 'rr'}{reroll.on.sign}{reroll.on.value}"
    if explode := pool.explode:
        text += "!!" if explode.compounds else "!"
        if explode.on != Condition(">=", pool.die.values[-1]):
            text += f"{explode.on.sign.removeprefix('=')}{explode.on.value}"
    text += _picks(pool.picks)
    return text + (f"cs{pool.count.sign}{pool.count.value}" if pool.count else "")
