"""Roll20: < and > include the number, a bare comparison counts dice, and cs and cf only colour the result."""

import re
from collections import defaultdict
from typing import ClassVar

from diceatlas.dialects.amounts import Amount, CannotCountError, UnreadableError
from diceatlas.dialects.dice import FaceSet, TermBuilder
from diceatlas.dialects.reader import Reader
from diceatlas.language.normal_form import Condition

_POINT = r"(?:(?P<sign>[<>]=?|=)|(?!-))(?P<face>-?[0-9]{1,18})"
_OPERATOR = rf"(?P<name>!!|!p|!|ro|r(?!r)|cs|cf|f)(?:{_POINT})?"
_PICK = r"(?P<name>[kd][hl]?)(?P<amount>[0-9]{1,9})"
_TARGET = r"\s*(?P<sign>[<>]=?|=)\s*(?P<face>-?[0-9]{1,18})(?![0-9d])"
_LAST_AND_APART = r"\s+(?:[<>]=?|=)\s*-?[0-9]+(?:\s*$|\s+[^\s+*/%)}-]|\s*\[)"
_PICKS = {"k": "kh", "d": "dl"}


class Roll20(Reader):
    """The reader of Roll20's rolls."""

    name = "Roll20"
    commands = r"/(?:r|roll|gr|gmroll)"
    functions = ("floor", "ceil", "round", "abs")
    dies: ClassVar = {"f": (-1, 0, 1)}
    # Numbers and signs may be read as part of the roll, unless a backslash comes first.
    trailing_label = r"\s*\\.*|\s+(?:#|[^\W\d])[^0-9()+*/%-]*"

    def condition(self, found: re.Match[str]) -> Condition:
        return Condition.of({"<": "<=", ">": ">="}.get(found["sign"], found["sign"] or "="), int(found["face"]))

    def _operators(self, dice: TermBuilder) -> dict[str, list[Condition]]:
        """Applies all but the counting, in Roll20's order whatever order they are typed in."""
        chosen, picks = defaultdict[str, list[Condition]](list), []
        while True:
            if found := self.take(_PICK):
                picks.append((_PICKS.get(found["name"], found["name"]), int(found["amount"])))
            elif found := self.take(_OPERATOR):
                end = -1 if found["name"] in ("!", "!!", "!p", "cs") else 0
                chosen[found["name"]].append(self.condition(found) if found["face"] else dice.end(end))
            elif not chosen.get("target") and (found := self._target()):
                chosen["target"].append(self.condition(found))
            elif not self.take(r"s[ad]?(?![a-z])"):
                break
        with self.counting():
            _reroll_and_explode(dice, chosen)
        for kind, amount in picks:
            dice.pick(kind, amount)
        return chosen

    def _target(self) -> re.Match[str] | None:
        if re.compile(_LAST_AND_APART).match(self.text, self.start):
            if self.as_meant:
                return None
            self.surprises.append("Roll20 counts the dice that meet a comparison, and does not test their total.")
        return self.take(_TARGET)

    def operated(self, dice: TermBuilder) -> str:
        chosen = self._operators(dice)
        # A critical range belongs to an attack; on a pool, cs is far more likely a count.
        self.is_unusual |= "cs" in chosen and (dice.size != 1 or len(dice.faces) not in (20, 100))
        if target := chosen.get("target"):
            self.is_unusual |= bool(dice.faces) and target[0].value not in dice.faces
        return _counted(dice, chosen)

    def value(self) -> Amount:
        if not self.take(r"\{"):
            return super().value()
        start, members = self.start, self.listed(self.expression, r"\}")
        if members[1:]:
            dice = self.group(members)
            return Amount(_counted(dice, self._operators(dice)))
        if not re.match(rf"{_PICK}|\s*[<>=]", self.text[self.start :]):
            return members[0]._replace(text=f"({members[0].text})")
        self.start = start
        return Amount(self._die_by_die())

    def _die_by_die(self) -> str:
        """A group with no comma goes by its dice. Numbers added to one term go to each die that is counted."""
        terms: list[TermBuilder] = []
        added = 0
        while not self.take(r"\s*\}"):
            sign = self.take(r"\s*([-+]?)\s*")
            assert sign
            if sign[1] != "-" and (dice := self.dice()):
                if self._operators(dice).get("target"):
                    raise UnreadableError("A count inside a group cannot be kept from or counted again.")
                terms.append(dice)
            else:
                added += int(sign[1] + self.need(r"[0-9]{1,18}(?![0-9d])")[0])
            self.take(r"(?:\s*\[[^\]]*\])*")
        if len(terms) == 1:
            (pool,) = terms
        else:
            pool = TermBuilder(f"pool({', '.join(term.text for term in terms) or '(0)d6'})", None, "", (), self.names)
            pool.forget_modifiers()
        chosen = self._operators(pool)
        if not chosen.get("target"):
            return f"({pool.text}{added:+})" if added else pool.text
        if len(terms) != 1:
            raise UnreadableError("Roll20 counts a group with no comma only if it holds one dice term. Add commas.")
        shifted = {name: [Condition(one.sign, one.value - added) for one in ones] for name, ones in chosen.items()}
        return _counted(pool, shifted)


def _reroll_and_explode(dice: TermBuilder, chosen: dict[str, list[Condition]]) -> None:
    for kinds in (("r", "ro"), ("!", "!!", "!p")):
        if sum(kind in chosen for kind in kinds) > 1:
            raise CannotCountError(f"{' and '.join(k for k in kinds if k in chosen)} cannot be counted together.")
    for name in ("r", "ro", "!", "!!", "!p"):
        if name in chosen and name[0] == "r":
            dice.reroll(FaceSet(chosen[name]), once=name == "ro")
        elif name in chosen and name == "!p":
            dice.penetrate(FaceSet(chosen[name]))
        elif name in chosen:
            dice.explode(FaceSet(chosen[name]), name, rerolls_added_dice=True)


def _counted(dice: TermBuilder, chosen: dict[str, list[Condition]]) -> str:
    if target := chosen.get("target"):
        return dice.counted(FaceSet(target), FaceSet(chosen["f"]) if chosen.get("f") else None)
    if chosen.get("f"):
        raise UnreadableError("f takes failures from a count of successes, so it needs a target, as in 5d6>4f1.")
    return dice.total
