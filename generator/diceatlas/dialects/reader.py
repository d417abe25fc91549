"""What the rollers share: arithmetic, labels and a command before the roll."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import count
from typing import ClassVar, TypeVar

from diceatlas.dialects.amounts import Amount, CannotCountError, UnreadableError, combined, over_one_divisor, rounded
from diceatlas.dialects.dice import TermBuilder, custom_die
from diceatlas.language.errors import AmbiguityError, NotationError
from diceatlas.language.limits import MAX_SIDES
from diceatlas.language.normal_form import Condition
from diceatlas.language.source_text import plain_characters, whole_word_at
from diceatlas.user_text import printable

T = TypeVar("T")

_NUMBER = r"[0-9]{1,18}(?![0-9])"
_UNKNOWABLE = re.compile(r"[@%?]\{[^}]*\}?|@[a-z_][\w.\-]*|\{\{.*?\}\}|[0-9]+t\[[^\]]*\]")
_WRAPPINGS = (("```", "```"), ("`", "`"), ("[[", "]]"))


class NeedsRoundingError(NotationError):
    """The roller's result may be a fraction, and we count only whole numbers."""


class UnknowableError(NotationError):
    """The text holds a value that only its roller could fill in."""


class UncountedError(NotationError):
    """The `roller` would take the whole text, and we cannot count what it does."""

    roller = ""


def without_labels(text: str) -> str:
    """The text with spaces in place of each [label]."""
    return re.sub(r"(?<!\[)\[[^\[\]]*\]", lambda label: " " * len(label[0]), text)


class Reader:
    """Translates one text, as its roller would roll it or else `as_meant`, without the roller's `surprises`.

    A reader that `is_wary` takes no trailing words for a label: nobody has said that the text is its roller's.
    After reading, `is_unusual` says that few would mean the text so, and `is_implausible` that nobody would who could
    mean anything else. `has_question` says that it ends with a comparison that is ours, and not the roller's.
    """

    name: ClassVar[str]
    commands: ClassVar[str]
    functions: ClassVar[tuple[str, ...]] = ()
    products: ClassVar[str] = "[*/%]"
    dies: ClassVar[dict[str, tuple[int, ...]]] = {}
    # Whether a die with no sides shows 0. Macros use that to put a number where dice are needed.
    has_blank_dice: ClassVar[bool] = True
    trailing_label: ClassVar[str] = r"\s+[^\W\d].*"

    def __init__(self, user_text: str, *, is_wary: bool, as_meant: bool = False) -> None:
        self.user_text, self.is_wary, self.as_meant = user_text, is_wary, as_meant
        self.is_unusual = self.is_implausible = self.has_question = False
        self.surprises: list[str] = []
        self.remarks: list[str] = []
        self._uncounted: UncountedError | None = None
        self.text, self.start, self.label = plain_characters(user_text), 0, ""
        self._terms: list[TermBuilder] = []
        self.names = (f"dice_{number}" for number in count(1))

    def translation(self) -> str:
        self._unwrap()
        start = self.start
        if unknowable := _UNKNOWABLE.search(without_labels(self.text)):
            named = printable(self.user_text[unknowable.start() : unknowable.end()])
            message = f"{named[:60]} is filled in by the roller, so it cannot be counted. Put its value in its place."
            raise UnknowableError(message, self.user_text, unknowable.start())
        try:
            amount, end = self.expression(), self.start
            question = self._question()
            self._finish()
            if self._uncounted:
                raise self._uncounted
            if self.is_wary and any(term.has_odd_count for term in self._terms):
                raise AmbiguityError("Keeping more dice than there are, or none, is likelier a slip.", self.user_text)
            return self.whole(amount, start, end, question) + question
        except UnreadableError as error:
            raise NotationError(str(error), self.user_text, min(self.start, len(self.user_text))) from None
        except RecursionError:
            raise NotationError("This nests too deeply. Use fewer brackets.", self.user_text) from None

    def surprise(self, words: str) -> None:
        """The roller does something here that the writer is unlikely to have meant."""
        self.surprises += [words] * (words not in self.surprises)
        self.is_unusual = True

    @contextmanager
    def counting(self) -> Iterator[None]:
        """Reading goes on past what cannot be counted, to learn whether the roller would take the rest."""
        try:
            yield
        except CannotCountError as error:
            self._uncounted = self._uncounted or UncountedError(
                str(error), self.user_text, min(self.start, len(self.user_text))
            )
            self._uncounted.roller = self.name

    def _question(self) -> str:
        if not (sign := self.take(r"\s+([<>]=?|==?)")):
            return ""
        self.has_question = True
        return f" {sign[1]} {self.expression().whole('A target')}"

    def _unwrap(self) -> None:
        for opening, closing in _WRAPPINGS:
            inner = self.text[self.start :].strip()
            if (
                inner.startswith(opening)
                and inner.endswith(closing)
                and closing not in inner[len(opening) : -len(closing)][:-1]
            ):
                self.start = self.text.index(opening, self.start) + len(opening)
                self.text = self.text[: self.text.rindex(closing)]
        self.take(rf"\s*(?:{self.commands})\s+")

    def _finish(self) -> None:
        rest = self.text[len(self.text[: self.start].rstrip()) :]
        if not rest.strip():
            return
        is_label = re.fullmatch(self.trailing_label, rest, re.DOTALL) and not re.match(r"\s*[dw][0-9%]", rest)
        if not is_label or (self.is_wary and not re.fullmatch(r"\s+#(?!.*d[0-9]).*", rest)):
            self.take(r"\s*")
            raise self.not_taken()
        self.label = self.user_text[len(self.text) - len(rest) : len(self.text)].strip()

    def not_taken(self) -> UnreadableError:
        if not self.text[self.start :].strip():
            return UnreadableError("The roll stops too early. Finish it.")
        is_comparison = self.text[self.start] in "<>=" and not self.text[: self.start].endswith(" ")
        mend = "To ask about the total, put a space before it." if is_comparison else "Check it."
        return UnreadableError(
            f"'{whole_word_at(self.user_text, self.start)}' cannot be read here as {self.name}'s. {mend}"
        )

    def whole(self, amount: Amount, start: int, end: int, question: str) -> str:
        if amount.is_whole:
            return amount.text
        offers = [f"{how}({self.user_text[start:end].strip()}){question}" for how in ("floor", "ceil")]
        message = f"{self.name} keeps the fraction of a division, and outcomes here are whole numbers. Round it."
        raise NeedsRoundingError(message, self.user_text, max(self.text.find("/", start), start), offers)

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := re.compile(pattern).match(self.text, self.start):
            self.start = found.end()
        return found

    def need(self, pattern: str) -> re.Match[str]:
        if not (found := self.take(pattern)):
            self.take(r"\s*")
            raise self.not_taken()
        return found

    def listed(self, item: Callable[[], T], closing: str) -> list[T]:
        items = [item()]
        while self.take(r"\s*,") and not re.match(rf"\s*{closing}", self.text[self.start :]):
            items.append(item())
        self.need(rf"\s*{closing}")
        return items

    def expression(self) -> Amount:
        amount = self.product()
        while sign := self.take(r"\s*([-+])"):
            amount = combined(amount, sign[1], self.product())
        return amount

    def product(self) -> Amount:
        amount = self.signed()
        while sign := self.take(rf"\s*({self.products})"):
            other = self.signed()
            if sign[1] == "%":
                amount = self.remainder(amount.whole("What is divided"), other.whole("A divisor"))
            else:
                amount = combined(amount, sign[1][0], other)
                amount = rounded("floor", amount) if sign[1] == "//" else amount
        return amount

    def remainder(self, dividend: str, divisor: str, quotient: str = "({}/{})") -> Amount:
        top, bottom = next(self.names), next(self.names)
        return Amount(
            f"(let {top} = {dividend}; let {bottom} = {divisor}; {top}-{bottom}*{quotient.format(top, bottom)})"
        )

    def signed(self) -> Amount:
        if sign := self.take(r"\s*([-+])"):
            amount = self.signed()
            if sign[1] == "+":
                return amount
            return (
                Amount(f"(-({amount.text}))", amount.divisor)
                if amount.constant is None
                else Amount.of(-amount.constant)
            )
        self.take(r"\s*")
        amount = self.value()
        self.take(r"(?:\s*\[(?!\[)[^\]]*\])*")
        return amount

    def value(self) -> Amount:
        if function := self.take(rf"({'|'.join(self.functions) or '(?!)'})\("):
            return self._call(function[1], self.listed(self.expression, r"\)"))
        if dice := self.dice():
            return Amount(self.operated(dice))
        return self.bracket() or Amount.of(Fraction(self.need(r"[0-9]{1,18}(\.[0-9]{1,9})?(?![0-9])|\.[0-9]{1,9}")[0]))

    def _call(self, name: str, arguments: list[Amount]) -> Amount:
        if name in ("min", "max"):
            texts, divisor = over_one_divisor(*arguments)
            return Amount(f"{name}({', '.join(texts)})", divisor)
        if arguments[1:]:
            raise UnreadableError(f"{name} takes one value. Leave out the others.")
        (amount,) = arguments
        return Amount(f"abs({amount.text})", amount.number_below()) if name == "abs" else rounded(name, amount)

    def bracket(self) -> Amount | None:
        """Or dice, if it turns out to say how many."""
        if not (opening := self.take(r"\(|\[\[")):
            return None
        amount = self.expression()
        self.need(r"\s*\)" if opening[0] == "(" else r"\s*\]\]")
        if dice := self.dice(amount):
            return Amount(self.operated(dice))
        return amount if amount.constant is not None else amount._replace(text=f"({amount.text})")

    def dice(self, rolled: Amount | None = None) -> TermBuilder | None:
        special = "".join(f"|{re.escape(letter)}" for letter in self.dies)
        if not (found := self.take(rf"({'' if rolled else f'{_NUMBER}|'})d({_NUMBER}{special}|(?=\())")):
            return None
        many = rolled or Amount.of(Fraction(found[1] or 1))
        size = None if many.constant is None or not many.is_whole else int(many.constant)
        how_many = str(size) if size and size > 0 else f"({many.whole('A number of dice')})"
        faces: tuple[int, ...] | range
        if found[2] in self.dies:
            faces = self.dies[found[2]]
            die = "dF" if faces == (-1, 0, 1) else "d100" if len(faces) == 100 else custom_die(faces)
        else:
            sides = Amount.of(Fraction(found[2])) if found[2] else self._sides()
            if sides.constant == 0 and not self.is_wary and (size == 0 or self.has_blank_dice):
                self._terms.append(TermBuilder(f"{how_many}d{{0}}", size, "d{0}", (0,), self.names))
                return self._terms[-1]
            if (sides.constant is not None and sides.constant < 1) or (self.is_wary and size == 0):
                raise UnreadableError("A term needs at least one die, of at least one side.")
            faces = range(1, min(int(sides.constant), MAX_SIDES) + 1) if sides.constant is not None else ()
            die = f"d{sides.text}" if faces else f"d({sides.text})"
        self._terms.append(TermBuilder(how_many + die, size, die, faces, self.names))
        return self._terms[-1]

    def _sides(self) -> Amount:
        self.need(r"\(")
        sides = self.expression()
        self.need(r"\s*\)")
        sides.whole("A number of sides")
        return sides

    def group(self, members: list[Amount]) -> TermBuilder:
        totals = ",".join(member.whole("Each member of a group") for member in members)
        self._terms.append(
            TermBuilder(f"{{{totals}}}" if members[1:] else f"{{({totals})+0}}", len(members), "", (), self.names)
        )
        return self._terms[-1]

    def condition(self, found: re.Match[str]) -> Condition:
        """The condition in a match that has groups called sign and face."""
        return Condition.of(found["sign"] or "=", int(found["face"]))

    def operated(self, dice: TermBuilder) -> str:
        raise NotImplementedError
