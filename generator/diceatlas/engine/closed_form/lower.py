"""Lowers a roll's normal form to closed forms."""

from dataclasses import replace

from diceatlas.engine.closed_form import forms, pools
from diceatlas.engine.closed_form.forms import Form
from diceatlas.language import normal_form
from diceatlas.language.normal_form import Pick


def lower(roll: normal_form.Roll) -> Form:
    match roll:
        case normal_form.Number(value):
            return forms.Constant(value)
        case normal_form.Pool():
            return pools.form_of(roll)
        case normal_form.LargestMatch(pool):
            return pools.LargestMatch(pool)
        case normal_form.Middle(die):
            return lower(normal_form.Pool(3, die, picks=(Pick("kh", 2), Pick("kl", 1))))
        case normal_form.Nth(rank, of):
            return lower(replace(of, picks=(*of.picks, Pick("kh", rank), Pick("kl", 1))))
        case normal_form.Extreme(name, members):
            return lower(normal_form.Group(members, (Pick("kh" if name == "max" else "kl", 1),)))
        case normal_form.Group(members, picks):
            return _group([lower(member) for member in members], *normal_form.kept_ranks(picks, len(members)))
        case normal_form.Absolute(of):
            return forms.Absolute(lower(of))
        case normal_form.Negation(of):
            return forms.Arithmetic(forms.Constant(0), (forms.ArithmeticStep("-", lower(of), 0),))
        case normal_form.Arithmetic(first, steps):
            lowered = (forms.ArithmeticStep(step.sign, lower(step.operand), step.position) for step in steps)
            return forms.Arithmetic(lower(first), tuple(lowered))


def _group(members: list[Form], first: int, stop: int) -> Form:
    if stop - first < len(members):
        return forms.Kept(tuple(members), first, stop)
    return forms.Arithmetic(members[0], tuple(forms.ArithmeticStep("+", member, 0) for member in members[1:]))
