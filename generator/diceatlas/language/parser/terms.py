"""Parses dice terms: their count, their die and their modifiers."""

import re
from collections.abc import Callable

from diceatlas.language import ast, normal_form
from diceatlas.language.ast import Modifier, Node
from diceatlas.language.limits import MAX_DICE, MAX_SIDES
from diceatlas.language.parser.diagnosis import in_double_quotes
from diceatlas.language.parser.modifiers import ModifierToken, as_modifier, as_pool, read_number, take_modifiers, whole
from diceatlas.language.parser.scanner import Scanner, Token
from diceatlas.language.parser.scopes import SymbolTable
from diceatlas.user_text import printable

_FACES = r"(?:[0-9]+|%|f|\{ *[-+]?[0-9]+(?: *, *[-+]?[0-9]+)* *\})"
_START_OF_A_DIE = rf"(?: *(?={_FACES}|\{{\s*\")|(?=\())"
DIE_LETTER = re.compile(rf"[dw]{_START_OF_A_DIE}")
MIDDLE = re.compile(rf"mid{_START_OF_A_DIE}")
QUOTED = re.compile(r'"[^"\n]*"?')
_PLAIN_FACES = re.compile(_FACES)


def quoted_text(scanner: Scanner, what: str) -> Token:
    """The text between a pair of quotes, and the place of the first."""
    token = scanner.take(QUOTED, needed=True)
    if not token:
        offers = in_double_quotes(scanner.source, scanner.ahead())
        raise scanner.source.error(f'{what} should stand here, in double quotes: "like this".', scanner.ahead(), offers)
    if len(token.text) < 2 or not token.text.endswith('"'):
        offers = scanner.source.replaced(token.end, token.end, '"')
        raise scanner.source.error('This quote is never closed. End it with " on the same line.', token.start, offers)
    if printable(token.text) != token.text:
        raise scanner.source.error("This holds a control character. Type it again as plain text.", token.start)
    return Token(token.text[1:-1], token.start)


class TermParser:
    """The parser of dice terms. It gathers the words of symbol dice in `face_words`."""

    def __init__(self, scanner: Scanner, names: SymbolTable, bracket: Callable[[], Node]) -> None:
        self._scanner, self._source, self._names, self._bracket = scanner, scanner.source, names, bracket
        self.face_words: set[str] = set()

    def modifiers(self) -> list[ModifierToken]:
        return take_modifiers(self._scanner, self._bracket, lambda word: bool(self._names.find(word)))

    def term(self, start: int, count: Node | Token | None) -> Node:
        """Parses a term from just after its d. A count that was written in plain digits is a Token."""
        dice = None
        if not isinstance(count, Node):
            dice = whole(count.text) if count else 1
            if dice < 1:
                offers = self._source.replaced(start, count.end, "(0)") if count else []
                raise self._source.error(
                    "A term needs at least one die. For an empty pool, write (0)d6.", start, offers
                )
            if dice > MAX_DICE:
                raise self._source.error(f"The limit is {MAX_DICE:,} dice in a term. Throw fewer.", start)
            count = ast.Number(dice, start=start, end=start)
        if not (die := self._die()):
            return self._symbols(start, count)
        written, literal = self.modifiers(), None
        if dice and isinstance(die, normal_form.Die) and not any(modifier.bracket for modifier in written):
            literal = as_pool(self._source, dice, die, written)
        modifiers = tuple(as_modifier(self._source, modifier) for modifier in written)
        return ast.DiceTerm(count, die, modifiers, literal, start=start, end=self._scanner.position)

    def middle(self, start: int) -> Node:
        if not (die := self._die()):
            raise self._source.error("Symbol dice have no order, so they have no middle.", start)
        three, two, one = (ast.Number(value, start=start, end=start) for value in (3, 2, 1))
        modifiers = (Modifier("kh", "", two), Modifier("kl", "", one))
        literal = normal_form.Middle(die) if isinstance(die, normal_form.Die) else None
        return ast.DiceTerm(three, die, modifiers, literal, start=start, end=self._scanner.position)

    def _die(self) -> normal_form.Die | Node | None:
        """The die that stands here, or the bracket for its sides. None for a symbol die."""
        scanner = self._scanner
        if scanner.text.startswith("(", scanner.position):
            return self._bracket()
        if not (token := scanner.take_touching(_PLAIN_FACES)):
            return None
        if token.text == "f":
            return normal_form.FUDGE
        if token.text.startswith("{"):
            values = sorted(read_number(self._source, face, token.start) for face in token.text[1:-1].split(","))
            return normal_form.Die(len(values), tuple(values))
        sides = 100 if token.text == "%" else whole(token.text)
        if sides < 1:
            raise self._source.error("A die needs at least one side.", token.start)
        if sides > MAX_SIDES:
            raise self._source.error(f"The limit is {MAX_SIDES:,} sides. Use a smaller die.", token.start)
        return normal_form.Die(sides)

    def _symbols(self, start: int, count: Node) -> Node:
        scanner, faces = self._scanner, []
        scanner.take_mark("{")
        while True:
            faces.append(tuple(sorted(quoted_text(scanner, "Each face of a symbol die").text.split())))
            if not scanner.take_mark(",", needed=True):
                break
        if not scanner.take_mark("}", needed=True):
            raise self._source.error("A comma or a closing } is missing here.", scanner.position)
        end = scanner.position
        if self.modifiers():
            message = "Symbol dice have no order or top face, so they take no modifier. Use each or only."
            raise self._source.error(message, end)
        self.face_words.update(word for face in faces for word in face)
        return ast.SymbolDice(count, tuple(faces), start=start, end=end)
