"""Avrae: operators apply in the order typed, k3 keeps the threes, and only the final total is truncated."""

import re
from itertools import groupby
from typing import ClassVar

from diceatlas.dialects.amounts import Amount, CannotCountError, UnreadableError, over_one_divisor
from diceatlas.dialects.dice import FaceSet, TermBuilder
from diceatlas.dialects.reader import Reader

_SELECTOR = r"(?P<sign>[<>])?(?P<end>(?<![<>])[hl])?(?P<face>[0-9]{1,18})"


class Avrae(Reader):
    """The reader of Avrae's rolls."""

    name = "Avrae"
    commands = "!r|!roll"
    products = r"\*|//|/|%"
    dies: ClassVar = {"%": tuple(range(0, 100, 10))}
    has_blank_dice = False
    _edge = ""
    # The latest dice or set that was read, with its total. A bracket round just that passes its members on.
    _latest: tuple[str, TermBuilder] | None = None

    def translation(self) -> str:
        # Before it rolls, Avrae takes adv and dis to mean two of the leading d20.
        edge = re.search(r"(?<!\S)(adv|dis)(?!\S)", self.user_text)
        if not edge and (loose := re.search(r"(?<!\S)(adv|dis)(?:advantage|antage)?(?!\S)", self.text)):
            self.surprise("Only adv and dis count in Avrae, spelt just so and in lower case.")
            edge = loose if self.as_meant else None
        if edge and not self.is_wary:
            self._edge, blank = "kh" if edge[1] == "adv" else "kl", " " * len(edge[0])
            self.text, self.user_text = (
                text[: edge.start()] + blank + text[edge.end() :] for text in (self.text, self.user_text)
            )
        return super().translation()

    def whole(self, amount: Amount, start: int, end: int, question: str) -> str:
        self.is_unusual |= not amount.is_whole or "%" in self.text
        return amount.quotient

    def remainder(self, dividend: str, divisor: str, quotient: str = "floor({}/{})") -> Amount:
        return super().remainder(dividend, divisor, quotient)

    def expression(self) -> Amount:
        amount, is_comparison = super().expression(), False
        while sign := self.take(r"\s*(==|>=|<=|!=|<|>)"):
            self.is_unusual |= is_comparison
            (left, right), _ = over_one_divisor(amount, super().expression())
            amount, is_comparison = Amount(f"{f'({left})' if is_comparison else left} {sign[1]} {right}"), True
        return amount

    def bracket(self) -> Amount | None:
        if not self.take(r"\("):
            return None
        members = self.listed(self.expression, r"\)")
        is_set = bool(members[1:]) or self.text[: self.start - 1].rstrip().endswith(",")
        inner = (
            self._latest[1]
            if not is_set and self._latest and self._latest[0] == members[0].text and members[0].is_whole
            else None
        )
        if is_set or re.match("[kp][<>hl0-9]", self.text[self.start :]):
            return Amount(self._operated(inner or self.group(members), "k|p"))
        amount = members[0] if members[0].constant is not None else members[0]._replace(text=f"({members[0].text})")
        self._latest = (amount.text, inner) if inner else None
        return amount

    def signed(self) -> Amount:
        has_sign = re.match(r"\s*[-+]", self.text[self.start :])
        amount = super().signed()
        self._latest = None if has_sign else self._latest
        return amount

    def dice(self, rolled: Amount | None = None) -> TermBuilder | None:
        dice = super().dice(rolled)
        edge, self._edge = self._edge, ""
        if edge and not (dice and dice.text == "1d20"):
            raise UnreadableError("Avrae gives adv and dis only to a roll that starts with 1d20. Take the word out.")
        if edge and dice:
            dice.text, dice.size = "2d20", 2
            self.text = f"{self.text[: self.start]}{edge}1{self.text[self.start :]}"
            self.user_text = f"{self.user_text[: self.start]}{edge}1{self.user_text[self.start :]}"
        return dice

    def operated(self, dice: TermBuilder) -> str:
        return self._operated(dice, "rr|ro|ra|e|mi|ma|k|p")

    def _operated(self, dice: TermBuilder, names: str) -> str:
        found = list(iter(lambda: self.take(f"(?P<name>{names}){_SELECTOR}"), None))
        # Like operators in a row are one, which takes whatever any of them selects.
        for name, run in groupby(filter(None, found), lambda operator: operator["name"]):
            operators = list(run)
            with self.counting():
                if name in ("mi", "ma"):
                    _limit(dice, operators)
                elif any(operator["end"] for operator in operators):
                    _by_rank(dice, name, operators)
                else:
                    self._by_face(dice, name, FaceSet(list(map(self.condition, operators))))
        self._latest = dice.total, dice
        return dice.total

    def _by_face(self, dice: TermBuilder, name: str, chosen: FaceSet) -> None:
        if name in ("k", "p"):
            self.is_unusual = True
            dice.filter(chosen, keeps=name == "k")
        elif name in ("ro", "rr"):
            dice.reroll(chosen, once=name == "ro")
        elif name == "e":
            dice.explode(chosen)
        else:
            dice.explode_once(chosen, most=1)


def _limit(dice: TermBuilder, operators: list[re.Match[str]]) -> None:
    for operator in operators:
        if operator["sign"] or operator["end"]:
            raise UnreadableError("mi and ma take a plain number, as in mi2.")
        dice.limit("max" if operator["name"] == "mi" else "min", int(operator["face"]))


def _by_rank(dice: TermBuilder, name: str, operators: list[re.Match[str]]) -> None:
    if operators[1:]:
        raise CannotCountError(
            f"Avrae joins two {name} operators into one, and with ties its result depends on the order of the dice. "
            "Use one, or k and then p."
        )
    end, amount = operators[0]["end"], int(operators[0]["face"])
    if name in ("k", "p"):
        dice.pick(("k" if name == "k" else "d") + end, amount)
    elif name == "ro":
        dice.reroll_ranked(end, amount)
    elif name == "ra" and amount:
        dice.explode_once(None, most=1)
    elif amount:
        raise CannotCountError(f"{name}{end} always finds another die, so it cannot be counted. Name a face.")
