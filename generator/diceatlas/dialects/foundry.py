"""Foundry: modifiers apply in the order typed, < and > are strict, r rerolls once and x explodes."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import ClassVar, NamedTuple

from diceatlas.dialects.amounts import Amount, CannotCountError
from diceatlas.dialects.dice import FaceSet, TermBuilder
from diceatlas.dialects.reader import Reader
from diceatlas.language.normal_form import Condition

_PICKS = {"k": "kh", "kh": "kh", "kl": "kl", "d": "dl", "dh": "dh", "dl": "dl"}
_AGAIN = ("r", "rr", "x", "xo")
_LIMITS = ("min", "max")
_COUNTS = ("cs", "cf", "even", "odd")
_DEDUCTIONS = ("df", "sf")
_SCORES = (*_COUNTS, *_DEDUCTIONS, "ms")
_OF_PLAIN_DICE = (*_PICKS, *_AGAIN, *_LIMITS, *_SCORES)
# By the die: what it is called, and the only modifiers that Foundry heeds on it.
_OF_OTHERS: dict[str, tuple[str, Collection[str]]] = {
    "": ("a group", (*_PICKS, "cs", "cf")),
    "dF": ("Fate dice", (*_PICKS, "r", "rr")),
    "d{0,1}": ("coins", ()),
}
_DIGITS = "[0-9]{1,18}"
_POINT = rf"(?:(?P<sign>[<>]=?|=)(?=-?[0-9]))?(?P<face>(?(sign)-?){_DIGITS})?"
_NUMBERS_AFTER = {
    **dict.fromkeys((*_PICKS, *_LIMITS), f"(?P<face>{_DIGITS})?"),
    **dict.fromkeys(_AGAIN, f"(?:(?P<cap>{_DIGITS})(?=[<>=]))?{_POINT}"),
    **dict.fromkeys(("cs", "cf", "ms", *_DEDUCTIONS), _POINT),
}


class _Modifier(NamedTuple):
    """One of Foundry's modifiers. `face` is its number, and `cap` the most dice that it may reroll or explode."""

    name: str
    sign: str = "="
    face: int | None = None
    cap: int | None = None

    def faces(self, usual: int) -> FaceSet:
        return FaceSet([Condition.of(self.sign, usual if self.face is None else self.face)])


def _split(letters: str, names: Collection[str]) -> list[str]:
    """Run-together letters as modifiers' names, the longest first, for as far as they go."""
    found: list[str] = []
    while name := max((name for name in names if letters.startswith(name)), key=len, default=""):
        found.append(name)
        letters = letters.removeprefix(name)
    return found


class Foundry(Reader):
    """The reader of Foundry's rolls."""

    name = "Foundry"
    commands = r"/(?:r|roll|gmr|gmroll|br|broll|blindroll|sr|selfroll|pr|publicroll)"
    functions = ("floor", "ceil", "round", "abs", "min", "max")
    dies: ClassVar = {"f": (-1, 0, 1), "c": (0, 1)}
    trailing_label = r"\s*#.*"

    def value(self) -> Amount:
        if self.take(r"\{"):
            members = self.listed(self.expression, r"\}")
            if members[1:] or re.match("[a-z]", self.text[self.start :]):
                return Amount(self.operated(self.group(members)))
            return members[0]._replace(text=f"({members[0].text})")
        return super().value()

    def _modifiers(self, dice: TermBuilder) -> Iterator[_Modifier]:
        """The modifiers that Foundry heeds. It takes a run of letters for one, and splits it if it knows no such."""
        kind, heeded = ("", _OF_PLAIN_DICE) if self.as_meant else _OF_OTHERS.get(dice.die, ("", _OF_PLAIN_DICE))
        while letters := re.match("[a-z]*", self.text[self.start :])[0]:  # type: ignore[index]
            if "".join(meant := _split(letters, _OF_PLAIN_DICE)) != letters:
                raise self.not_taken()
            self.start += len(letters)
            last = self._with_numbers(meant[-1])
            if self.as_meant or letters in heeded:
                yield from (*map(_Modifier, meant[:-1]), last)
                continue
            yield from map(_Modifier, split := _split(letters, heeded))
            if split != meant:
                self.surprise(f"Foundry ignores {letters.removeprefix(''.join(split))} on {kind}.")
            elif last != _Modifier(last.name):
                self.surprise(f"Foundry splits the run-together modifiers {letters}, and loses their numbers.")

    def _with_numbers(self, name: str) -> _Modifier:
        found = self.need(_NUMBERS_AFTER.get(name, ""))
        sign, face, cap = (found.groupdict().get(part) for part in ("sign", "face", "cap"))
        if face and face[0] == "-" and not self.as_meant:
            self.start, face = found.start("face"), None
            self.surprise("Foundry ends a modifier at a minus sign, and subtracts what follows.")
        return _Modifier(name, sign or "=", int(face) if face else None, int(cap) if cap else None)

    def operated(self, dice: TermBuilder) -> str:
        modifiers = list(self._modifiers(dice))
        scores = [modifier for modifier in modifiers if modifier.name in _SCORES]
        # On an attack roll, these are far more likely to be Roll20's critical ranges.
        is_attack = dice.size in (1, 2) and len(dice.faces) in (20, 100)
        self.is_implausible |= is_attack and any(modifier.name in ("cs", "cf") for modifier in modifiers[:-1])
        with self.counting():
            for place, modifier in enumerate(modifiers):
                earlier = {one.name for one in modifiers[:place]}
                if not earlier.isdisjoint(_LIMITS):
                    raise CannotCountError("After min or max, Foundry still tests the face that fell. Put them last.")
                if not earlier.isdisjoint(_SCORES) and modifier.name in (*_AGAIN, *_LIMITS):
                    raise CannotCountError(f"After a count, {modifier.name} mixes faces with successes. Put it first.")
                self._apply(dice, modifier)
            return self._scored(dice, scores)
        return dice.total

    def _apply(self, dice: TermBuilder, modifier: _Modifier) -> None:
        name, _, face, cap = modifier
        if name in _PICKS:
            dice.pick(_PICKS[name], face or 1)
        elif name in _LIMITS and face is not None:
            dice.limit("max" if name == "min" else "min", face)
        elif name in _LIMITS:
            self.surprise(f"Foundry ignores {name} with no number.")
        elif name in ("rr", "x") and cap not in (None, 1):
            raise CannotCountError(f"A cap of {cap} on {name} cannot be counted. Use 1, or leave it out.")
        elif name in ("r", "rr"):
            if face is None and dice.end(0).value != 1:
                self.surprise(f"With no number, Foundry's {name} rerolls a 1, which is the top face of a Fate die.")
            chosen = modifier.faces(dice.end(0).value if self.as_meant else 1)
            dice.reroll(chosen, once=name == "r") if cap is None else dice.reroll_some(chosen, cap)
        elif name == "x" and cap is None:
            dice.explode(modifier.faces(dice.end(-1).value))
        elif name in ("x", "xo"):
            dice.explode_once(modifier.faces(dice.end(-1).value), most=cap)

    def _scored(self, dice: TermBuilder, scores: Sequence[_Modifier]) -> str:
        match scores:
            case []:
                return dice.total
            case [_Modifier("ms", sign, int(face))]:
                return f"({face}-{dice.text})" if sign.startswith("<") else f"({dice.text}-({face}))"
            case [*earlier, last] if all(modifier.name in _COUNTS for modifier in scores):
                if earlier:
                    self.remarks.append(f"In Foundry each count replaces the one before, so only {last.name} counts.")
                if last.name in ("even", "odd"):
                    return f"count({dice.text}, face / 2 * 2 {'=' if last.name == 'even' else '!='} face)"
                return dice.counted(_counted_faces(dice, last))
            case [*earlier, last] if last.name in _DEDUCTIONS and [one.name for one in earlier] in ([], ["cs"]):
                value = "-1" if last.name == "df" else "-face"
                success = _counted_faces(dice, earlier[0]).test if earlier else ""
                if last.face is not None:
                    usual = f"({success})" if success else "face"
                    return dice.scored(f"if {last.faces(1).test} then {value} else {usual}")
                if success:
                    return dice.scored(f"if {success} then 1 else {value}")
        names = " with ".join(modifier.name for modifier in scores)
        raise CannotCountError(f"{names} cannot be counted as it stands. Use one count, and give each its number.")


def _counted_faces(dice: TermBuilder, count: _Modifier) -> FaceSet:
    """The faces that a count is of. With no number, a success is the top face and a failure is a 1."""
    return count.faces(dice.end(-1).value if count.name == "cs" and count.face is None else 1)
