"""The parser of AnyDice programs. Its errors say what was found; `dialects/anydice` adds what was probably meant."""

import re
from typing import NamedTuple

from diceatlas.language.anydice import ast
from diceatlas.language.anydice.ast import Block, Node
from diceatlas.language.anydice.errors import ProgramError, ProgramSyntaxError
from diceatlas.language.errors import line_of
from diceatlas.language.limits import MAX_PROGRAM_CHARACTERS, MAX_PROGRAM_DIGITS, MAX_PROGRAM_NESTING
from diceatlas.user_text import did_you_mean, excerpt

_TOKEN = re.compile(
    r"""(?:[\s\ufeff\u200b]|\\[^\\]*\\)*+
    (?: (?P<number>[0-9]+) | (?P<variable>[A-Z_]+) | (?P<word>[a-z]+) | (?P<string>"[^"]*")
      | (?P<sign>\.\.|[<>!]=|.) | (?P<end>\Z) )""",
    re.VERBOSE | re.DOTALL,
)
_LEVELS = (("&", "|"), ("=", "!=", "<", ">", "<=", ">="), ("+", "-"), ("*", "/"), ("^",), ("@",), ("d",))
_PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS) for sign in signs}
CLOSING = {"(": ")", "[": "]", "{": "}"}
_OPTIONS = (ast.POSITION_ORDER, ast.EXPLODE_DEPTH, ast.FUNCTION_DEPTH)
_LEGACY = (
    "'legacy' runs a formula from AnyDice's first version, which is not read here. Write the roll as a plain output, "
    "as in: output 1d4+1d6."
)


class Token(NamedTuple):
    """A piece of a program: a number, variable, word, string or sign, or the end."""

    kind: str
    text: str
    start: int
    end: int


def tokens_of(text: str) -> list[Token]:
    """The tokens of any text, without its comments. A character that has no place in a program is a sign."""
    tokens = []
    for found in _TOKEN.finditer(text):
        kind = str(found.lastgroup)
        tokens.append(Token(kind, found[kind], found.start(kind), found.end()))
        if kind == "end":
            break
    return tokens


def parse_program(text: str) -> ast.Program:
    if len(text) > MAX_PROGRAM_CHARACTERS:
        message = f"That is {len(text):,} characters; the limit for a program is {MAX_PROGRAM_CHARACTERS:,}."
        raise ProgramError(f"{message} Split it into several.", text, MAX_PROGRAM_CHARACTERS)
    return ast.Program(_Parser(text).program())


class _Parser:
    """A recursive descent over the tokens of one text."""

    def __init__(self, text: str) -> None:
        self.text, self.waiting = text, tokens_of(text)[::-1]
        self.token = self.waiting.pop()
        self.last = Token("sign", "", 0, 0)
        self.opened: list[Token] = []
        self.prefixes = 0
        self.in_function = False

    def take(self) -> Token:
        self.last, self.token = self.token, self.waiting.pop() if self.waiting else self.token
        return self.last

    def takes(self, text: str) -> bool:
        """Takes the next token if it is this one. AnyDice needs no space after a keyword, as in `outputd6`."""
        kind, found, start, end = self.token
        if found != text:
            if not (kind == "word" and found.startswith(text) and found[len(text) :] in ("d", "dd", "if")):
                return False
            self.waiting.append(Token(kind, found[len(text) :], start + len(text), end))
            self.token = Token(kind, text, start, start + len(text))
        self.take()
        return True

    def error(self, message: str, position: int | None = None) -> ProgramSyntaxError:
        error = ProgramSyntaxError(message, self.text, self.token.start if position is None else position)
        error.opened = self.opened[-1].start if self.opened else None
        return error

    def unexpected(self, wanted: str) -> ProgramSyntaxError:
        kind, text, start, _ = self.token
        if text in ('"', "\\"):
            what = "quote" if text == '"' else "comment"
            return self.error(f"This {what} is never closed. End it with another {text}.")
        if text == "legacy":
            return self.error(_LEGACY)
        if kind == "end":
            return self.error(f"The program ends after '{excerpt(self.last.text)}', where {wanted}.", self.last.end)
        whole = re.compile(r"\w+|.", re.DOTALL).match(self.text, start)
        return self.error(f"'{excerpt(whole[0] if whole and kind != 'string' else text)}' stands where {wanted}.")

    def expect(self, text: str, example: str) -> None:
        if not self.takes(text):
            raise self.unexpected(f"'{text}' is needed, as in {example}")

    def open(self) -> None:
        self.opened.append(self.take())
        if len(self.opened) > MAX_PROGRAM_NESTING:
            raise self.error(f"The limit is {MAX_PROGRAM_NESTING} brackets inside each other. Put parts in variables.")

    def close(self, others: str = "") -> int:
        opening = self.opened[-1]
        if self.token.text != (closing := CLOSING[opening.text]):
            place = f"the '{opening.text}' of line {line_of(self.text, opening.start)}"
            raise self.unexpected(f"{others}a '{closing}' is needed to close {place}")
        self.opened.pop()
        return self.take().end

    def program(self) -> Block:
        statements = []
        while self.token.kind != "end":
            statements.append(self.statement())
        return tuple(statements)

    def block(self, example: str) -> Block:
        if self.token.text != "{":
            raise self.unexpected(f"'{{' is needed, as in {example}")
        self.open()
        statements: list[Node] = []
        while self.token.kind != "end" and self.token.text not in ("}", ")", "]"):
            if statements and isinstance(statements[-1], ast.Result):
                raise self.unexpected("a '}' is needed, since a result ends its block")
            statements.append(self.statement())
        self.close()
        return tuple(statements)

    def statement(self) -> Node:
        kind, text, start, end = self.token
        # A capital that starts a word, as in prose, is no variable.
        if kind == "variable" and not (self.text[end : end + 1].islower() and self.text[end] != "d"):
            self.take()
            self.expect(":", f"{excerpt(text)}: 3d6")
            return ast.Assignment(start, (value := self.expression()).end, text, value)
        if self.takes("if"):
            return self.conditional(start)
        if self.takes("loop"):
            return self.loop(start)
        if self.takes("result"):
            if not self.in_function:
                raise self.error("A result belongs inside a function. To show a value here, write output.", start)
            self.expect(":", "result: 1")
            return ast.Result(start, (value := self.expression()).end, value)
        for keyword, rest in (("output", self.output), ("function", self.function), ("set", self.option)):
            if self.takes(keyword):
                if self.in_function:
                    mend = "Write result: there instead, or move it" if keyword == "output" else "Move it"
                    raise self.error(f"'{keyword}' cannot stand inside a function. {mend} after the last }}.", start)
                return rest(start)
        if text in CLOSING.values():
            raise self.error(f"This '{text}' closes nothing. Take it out, or open a bracket before it.")
        starts = "result:, if, loop" if self.in_function else "output, function:, if, loop, set"
        raise self.unexpected(f"a statement should start, with {starts} or a variable such as X:")

    def output(self, start: int) -> Node:
        value, label = self.expression(), None
        if self.takes("named"):
            label = self.string('a label in quotes is needed, as in named "Attack"')
        return ast.Output(start, self.last.end, value, label)

    def string(self, wanted: str) -> str:
        if self.token.kind != "string":
            raise self.unexpected(wanted)
        return self.take().text[1:-1]

    def conditional(self, start: int) -> Node:
        example = "if X > 3 { ... }"
        branches, otherwise = [(self.expression(), self.block(example))], None
        while otherwise is None and self.takes("else"):
            if self.takes("if"):
                branches.append((self.expression(), self.block(example)))
            else:
                otherwise = self.block("else { ... }")
        return ast.If(start, self.last.end, tuple(branches), otherwise or ())

    def loop(self, start: int) -> Node:
        example = "loop N over {1..6} { ... }"
        if self.token.kind != "variable":
            raise self.unexpected(f"a variable in capitals is needed, as in {example}")
        name = self.take().text
        self.expect("over", example)
        over, body = self.expression(), self.block(example)
        return ast.Loop(start, self.last.end, name, over, body)

    def function(self, start: int) -> Node:
        example = "function: double X:n { result: 2 * X }"
        self.expect(":", example)
        signature: list[str | None] = []
        parameters = []
        while self.token.kind in ("word", "variable"):
            kind, text, *_ = self.take()
            signature.append(text if kind == "word" else None)
            if kind == "variable":
                parameters.append(ast.Parameter(text, self.parameter_kind() if self.takes(":") else "?"))
        self.in_function = True
        body = self.block(example)
        self.in_function = False
        return ast.Function(start, self.last.end, tuple(signature), tuple(parameters), body)

    def parameter_kind(self) -> str:
        if self.token.text not in ("n", "s", "d", "?"):
            raise self.unexpected("n, s or d is needed, for a number, a sequence or dice")
        return self.take().text

    def option(self, start: int) -> Node:
        option = self.string('an option in quotes is needed, as in set "explode depth" to 3')
        if option not in _OPTIONS:
            message = f"There is no option called '{excerpt(option)}'. {did_you_mean(option, _OPTIONS)}"
            raise self.error(message, self.last.start)
        self.expect("to", 'set "explode depth" to 3')
        if option != ast.POSITION_ORDER:
            return ast.Set(start, (value := self.expression()).end, option, value)
        orders = f'"{ast.HIGHEST_FIRST}" or "{ast.LOWEST_FIRST}"'
        if (order := self.string(f"{orders} is needed")) not in (ast.HIGHEST_FIRST, ast.LOWEST_FIRST):
            raise self.error(f"The position order is {orders}. Choose one of those.", self.last.start)
        return ast.Set(start, self.last.end, option, order)

    def expression(self, level: int = 0) -> Node:
        start, left = self.token.start, self.operand()
        while (own := _PRECEDENCE.get(self.token.text, -1)) >= level:
            sign = self.take().text
            right = self.expression(own + 1)
            left = ast.Binary(start, self.last.end, sign, left, right)
        return left

    def operand(self) -> Node:
        kind, text, start, end = self.token
        if kind == "number":
            if len(text) > MAX_PROGRAM_DIGITS:
                raise self.error(f"The limit is {MAX_PROGRAM_DIGITS} digits in a number. Use a smaller one.")
            self.take()
            return ast.Number(start, end, int(text))
        if kind == "variable":
            self.take()
            return ast.Variable(start, end, text)
        if text == "(":
            self.open()
            inner = self.expression()
            inner.start, inner.end = start, self.close()
            return inner
        if text == "{":
            return self.braces(start)
        if text == "[":
            return self.call(start)
        if text in ("+", "-", "!", "#", "d", "dd"):
            return self.prefixed(text[0], start)
        raise self.unexpected("a value is needed, such as 3, d6, {1..3}, X or [highest 3 of 4d6]")

    def prefixed(self, sign: str, start: int) -> Node:
        self.takes(sign)
        self.prefixes += 1
        if self.prefixes > MAX_PROGRAM_NESTING:
            raise self.error(f"The limit is {MAX_PROGRAM_NESTING} signs before one value. Take some out.")
        operand = self.operand()
        self.prefixes -= 1
        if sign == "d":
            return ast.Binary(start, self.last.end, sign, ast.Number(start, start, 1), operand)
        return ast.Prefix(start, self.last.end, sign, operand)

    def braces(self, start: int) -> Node:
        self.open()
        elements: list[ast.Element] = []
        while self.takes(",") if elements else self.token.text != "}":
            first = self.expression()
            last = self.expression() if self.takes("..") else None
            elements.append(ast.Element(first, last, self.expression() if self.takes(":") else None))
        return ast.Braces(start, self.close("a ',' or "), tuple(elements))

    def call(self, start: int) -> Node:
        self.open()
        signature: list[str | None] = []
        arguments = []
        while self.token.kind in ("word", "number", "variable") or self.token.text in (*CLOSING, "+", "-", "!", "#"):
            is_word = self.token.kind == "word" and self.token.text != "d"
            signature.append(self.take().text if is_word else None)
            if not is_word:
                arguments.append(self.expression())
        return ast.Call(start, self.close(), tuple(signature), tuple(arguments))
