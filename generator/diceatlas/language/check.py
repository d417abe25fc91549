"""Checks, before anything is thrown, that words are not used as numbers, and catches likely slips."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from diceatlas.budget import check
from diceatlas.language import ast
from diceatlas.language.ast import Heading, Node
from diceatlas.language.builtins import BUILTINS, ArgumentKind
from diceatlas.language.errors import NotationError
from diceatlas.language.source_text import SourceText
from diceatlas.user_text import did_you_mean, excerpt, nearest


class Sort(Enum):
    NUMBER = auto()
    QUESTION = auto()
    NUMBERED_WORD = auto()
    WORD = auto()
    SYMBOLS = auto()


class Kind(NamedTuple):
    """`words` are those that it can hold, each with a place where it is written. `is_many`: it may be several dice."""

    sort: Sort
    words: frozenset[tuple[str, int]] = frozenset()
    is_many: bool = False

    @property
    def is_number(self) -> bool:
        return self.sort not in (Sort.WORD, Sort.SYMBOLS)


_NUMBER, _QUESTION = Kind(Sort.NUMBER), Kind(Sort.QUESTION)


class TypeChecker:
    def __init__(self, source: SourceText, heading: Heading, face_words: set[str]) -> None:
        self._source, self._heading, self._face_words = source, heading, face_words
        self._known = heading.words | face_words
        self._kinds: dict[ast.Variable, Kind] = {}
        self._uses: dict[tuple[object, ...], Kind] = {}

    def is_question(self, body: ast.Block) -> bool:
        """Checks the whole rule."""
        kind, results, at = self.kind(body), self._heading.results, body.value.at
        if kind.sort is Sort.SYMBOLS or kind.is_many:
            raise self._no_total(kind, at)
        if kind.is_number and results:
            message = "This rule names its results, so its value must be one of them, and this is a number."
            raise self._source.error(f'{message} Write, say: if ... then "{results[-1]}" else "{results[0]}".', at)
        words = sorted(kind.words if not kind.is_number else (), key=lambda pair: (pair[1], pair[0]))
        for word, place in words:
            if word not in results:
                listed = ", ".join(dict.fromkeys(f'"{text}"' for text, _ in words))
                mend = did_you_mean(word, results) if results else f"List them, worst first, as in: results {listed}."
                raise self._source.error(f"'{excerpt(word)}' is not among the rule's results. {mend}", place)
        return kind.sort is Sort.QUESTION

    def kind(self, node: Node) -> Kind:
        check()
        match node:
            case ast.Word(text):
                return Kind(Sort.WORD, frozenset([(text, node.at)]))
            case ast.Name(ast.Setting() as setting):
                if not setting.has_words:
                    return _NUMBER
                words = frozenset((str(value), setting.at) for value in setting.values)
                return Kind(Sort.NUMBERED_WORD if setting.numbers else Sort.WORD, words)
            case ast.Name(ast.Variable() as variable):
                return self._kinds.get(variable, _NUMBER)
            case ast.DefinitionCall(definition, arguments):
                return self._use(definition, arguments)
            case ast.SymbolDice(count, faces):
                self._number(count)
                is_one = isinstance(count, ast.Number) and count.value == 1
                return Kind(Sort.SYMBOLS, frozenset((word, node.at) for face in faces for word in face), not is_one)
            case ast.Of(count, value):
                self._number(count)
                return self._as_pool(self._one(value))
            case ast.BuiltinCall():
                return self._call(node)
            case ast.Comparison():
                self._comparison(node)
                return _QUESTION
            case ast.If(branches, otherwise):
                for condition, _ in branches:
                    self._number(condition)
                values = [*(value for _, value in branches), otherwise]
                return self._joined([(self.kind(value), value) for value in values])
            case ast.Block(statements, value):
                self._statements(statements)
                return self.kind(value)
        for part in node.parts:
            self._number(part)
        return _QUESTION if isinstance(node, ast.Logic | ast.Not) else _NUMBER

    def _statements(self, statements: Sequence[Node]) -> None:
        for statement in statements:
            match statement:
                case ast.Let(variable, value):
                    self._kinds[variable] = self.kind(value)
                case ast.Set(variable, value):
                    self._kinds[variable] = self._joined([(self._kinds[variable], value), (self.kind(value), value)])
                case ast.Given(condition):
                    self._number(condition)
                case ast.Repeat(_, limit, body):
                    # What one pass sets, the next reads.
                    settled = None
                    while settled != (settled := [self._kinds[variable] for variable in statement.changed]):
                        self._number(limit)
                        self._statements(body)

    def _use(self, definition: ast.Definition, arguments: Sequence[Node]) -> Kind:
        given = [self.kind(argument) for argument in arguments]
        # Its body may read any earlier name, but only the words among them can change what it gives.
        key = (
            definition,
            *given,
            *(pair for pair in self._kinds.items() if pair[1].words and pair[0].at < definition.at),
        )
        if key not in self._uses:
            self._kinds.update(zip(definition.parameters, given, strict=True))
            self._uses[key] = self.kind(definition.body)
        return self._uses[key]

    def _joined(self, kinds: Sequence[tuple[Kind, Node]]) -> Kind:
        def join(left: Kind, right: tuple[Kind, Node]) -> Kind:
            kind, node = right
            if left.is_number != kind.is_number:
                message = "This mixes a word with a number. Give words in every case, or numbers in every case."
                raise self._source.error(message, node.at)
            if left.is_number:
                return _QUESTION if left.sort is kind.sort is Sort.QUESTION else _NUMBER
            sort = Sort.WORD if left.sort is kind.sort is Sort.WORD else Sort.SYMBOLS
            return Kind(sort, left.words | kind.words, left.is_many or kind.is_many)

        return reduce(join, kinds[1:], kinds[0][0])

    def _no_total(self, kind: Kind, at: int) -> NotationError:
        example = min(kind.words, default=("hit", 0))[0]
        return self._source.error(
            f'Symbol dice have no total. Count one word, as in count(p, "{excerpt(example)}").', at
        )

    def _number(self, node: Node) -> None:
        kind = self.kind(node)
        if kind.sort is Sort.SYMBOLS or kind.is_many:
            raise self._no_total(kind, node.at)
        if not kind.is_number:
            word = excerpt(min(kind.words)[0])
            message = f'A number is needed here, and this is a word. Compare it, as in ... = "{word}", which is 1 or 0.'
            raise self._source.error(message, node.at)

    def _one(self, node: Node) -> Kind:
        if (kind := self.kind(node)).is_many:
            raise self._source.error("One value is needed here, and several symbol dice have no total.", node.at)
        return kind

    @staticmethod
    def _as_pool(kind: Kind) -> Kind:
        return _NUMBER if kind.is_number else kind._replace(is_many=True)

    def _refuse_typo(self, node: Node, likely: Kind) -> None:
        if isinstance(node, ast.Word) and node.text not in self._known:
            near = nearest(node.text, [word for word, _ in likely.words]) or nearest(node.text, self._known)
            offers = self._source.replaced(node.at, node.end, f'"{near}"') if near else []
            mend = f"Did you mean {near}?" if near else "Check its spelling and its capitals."
            raise self._source.error(
                f"No setting, result or face has the word '{excerpt(node.text)}'. {mend}", node.at, offers
            )

    def _comparison(self, node: ast.Comparison) -> None:
        operands = [node.first, *(step.operand for step in node.steps)]
        kinds = list(map(self.kind, operands))
        for index, step in enumerate(node.steps):
            sides = [
                (operands[place], kinds[place], kinds[other])
                for place, other in ((index, index + 1), (index + 1, index))
            ]
            for operand, kind, other in sides:
                is_equality = step.sign in ("=", "!=")
                if kind.sort is Sort.SYMBOLS or kind.is_many:
                    raise self._no_total(kind, operand.at)
                names_a_number = other.sort is Sort.NUMBERED_WORD and isinstance(operand, ast.Word)
                if not kind.is_number and not is_equality:
                    raise self._source.error("Words have no order. Compare them with = or !=.", step.at)
                if not kind.is_number and other.is_number and not names_a_number:
                    raise self._source.error("This compares a word with a number, which are never equal.", step.at)
                self._refuse_typo(operand, other)

    def _call(self, node: ast.BuiltinCall) -> Kind:
        signature, pools = BUILTINS[node.name], []
        for index, argument in enumerate(node.arguments):
            takes = signature.of_argument(index)
            self._refuse_slip(node, takes, argument)
            if takes is ArgumentKind.POOL:
                pools.append((self.kind(argument), argument))
            elif node.face:
                die = pools[0][0]._replace(is_many=False)
                self._kinds[node.face] = _NUMBER if die.is_number else die
                if takes is ArgumentKind.FACE:
                    return self._as_pool(self._one(argument))
                self._test(argument, die)
            else:
                self._number(argument)
        return self._as_pool(self._joined(pools)) if pools and signature.gives_pool else _NUMBER

    def _test(self, test: Node, die: Kind) -> None:
        kind = self.kind(test)
        if kind.sort is not Sort.WORD or kind.is_many:
            if kind.sort is Sort.NUMBERED_WORD or (isinstance(test, ast.Number) and die.is_number):
                offers = self._source.replaced(test.at, test.at, "face = ", "face >= ")
                raise self._source.error("Say what the face is to be, as in face = 6 or face >= 5.", test.at, offers)
            self._number(test)
        elif die.is_number:
            raise self._source.error("These dice have numbers, not words. Test them, as in face >= 4.", test.at)
        else:
            self._refuse_typo(test, die)

    def _refuse_slip(self, call: ast.BuiltinCall, takes: ArgumentKind, argument: Node) -> None:
        source = self._source
        if takes is ArgumentKind.AMOUNT and isinstance(argument, ast.DiceTerm):
            start, end = source.text.index("(", call.at) + 1, call.end - 1
            offers = source.replaced(start, end, f"pool({source.text[start:end]})")
            message = f"The second part of {call.name} says how many, and this is dice. To put dice together, use pool."
            raise source.error(f"{message} For a rolled amount, give it a name with let.", argument.at, offers)
        if takes not in (ArgumentKind.POOL, ArgumentKind.NUMBERS) or call.name == "pool":
            return
        is_count = isinstance(argument, ast.DiceTerm) and any(modifier.name == "cs" for modifier in argument.modifiers)
        if (is_count or isinstance(argument, ast.Arithmetic)) and _has_dice(argument):
            text = source.text[argument.at : argument.end]
            readings = [f"pool({text})"]
            if isinstance(argument, ast.Arithmetic) and all(step.sign == "+" for step in argument.steps):
                edges = [argument.at - 1, *(step.at for step in argument.steps), argument.end]
                parts = (source.text[start + 1 : end].strip() for start, end in pairwise(edges))
                readings.insert(0, f"pool({', '.join(parts)})")
            message = f"{call.name} looks at single dice, and this gives only one number."
            if isinstance(argument, ast.Arithmetic) and _is_dice_and_a_bonus(argument):
                raise self._misplaced_bonus(call, argument, message)
            message += " To put dice together, use pool."
            raise source.error(message, argument.at, source.replaced(argument.at, argument.end, *readings))

    def _misplaced_bonus(self, call: ast.BuiltinCall, argument: ast.Arithmetic, problem: str) -> NotationError:
        """In a pool, the bonus would be one more die, which nobody means."""
        source, cut = self._source, argument.steps[0].at
        dice, bonus = source.text[argument.at : cut].rstrip(), source.text[cut : argument.end]
        if call.name in ("highest", "lowest"):
            moved = f"({source.text[call.at : argument.at]}{dice}{source.text[argument.end : call.end]}{bonus})"
            mend, offers = "Add to it outside the bracket.", source.replaced(call.at, call.end, moved)
        else:
            added = f"each({dice}, face{bonus})"
            mend, offers = "To add to every die, use each.", source.replaced(argument.at, argument.end, added)
        return source.error(f"{problem} {mend}", argument.at, offers)


def _is_dice_and_a_bonus(node: ast.Arithmetic) -> bool:
    are_numbers = all(isinstance(step.operand, ast.Number) for step in node.steps)
    return node.is_sum and are_numbers and isinstance(node.first, ast.DiceTerm)


def _has_dice(node: Node) -> bool:
    """Whether dice are thrown in this arithmetic itself, and not merely inside a function in it."""
    if isinstance(node, ast.Arithmetic | ast.Negation):
        return any(map(_has_dice, node.parts))
    return isinstance(node, ast.DiceTerm)
