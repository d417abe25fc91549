"""Writers of random AnyDice programs, small enough for the recount."""

from random import Random

COMPARISONS = ("=", "!=", "<", ">", "<=", ">=")


class ProgramWriter:
    """Writes any construct, on numbers, sequences and dice alike. Some of its programs are errors."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.functions = []

    def pick(self, *choices):
        chosen = self.random.choice(choices)
        return chosen() if callable(chosen) else chosen

    def small(self, low=0, high=4):
        return str(self.random.randint(low, high))

    def dice(self):
        sides = self.pick(
            "2", "3", "4", "{0,1,1}", "{-1..1}", "{1:2,5}", "(2d2)", "-2", "0", "1", "{2,30,400}", "3", "{}"
        )
        return f"{self.pick('', '', '2', '3', '2', '0', '-2', '(d2)', '(d3-2)', '{1,1}')}d{sides}"

    def sequence(self, names, depth):
        def element():
            return self.pick(
                lambda: self.value(names, depth - 1),
                lambda: f"{self.small()}..{self.small()}",
                lambda: f"{self.small()}:{self.small(-1, 3)}",
                lambda: f"{self.small(0, 2)}..{self.small()}:2",
            )

        return "{" + ", ".join(element() for _ in range(self.random.randint(0, 3))) + "}"

    def value(self, names, depth):
        if depth <= 0:
            return self.pick(lambda: self.small(-2, 6), self.dice, *names, *names)

        def any_():
            return f"({self.value(names, depth - 1)})"

        def call():
            name, count = self.pick(*self.functions)
            return f"[{name} {' with '.join(any_() for _ in range(count))}]"

        return self.pick(
            lambda: self.value(names, 0),
            lambda: f"{any_()} {self.pick(*'+-*/&|+-')} {any_()}",
            lambda: f"{any_()} {self.pick(*COMPARISONS)} {any_()}",
            lambda: f"{self.value(names, 0)} + {self.value(names, 0)} * {self.value(names, 0)} > {any_()}",
            lambda: f"{any_()} ^ {self.pick('2', '0', '-1', 'd2')}",
            lambda: f"{self.pick(*'+-!#')}{any_()}",
            lambda: f"{self.pick(self.small, '{1,3}', '{1,2}', '{2,2}', '{}')}@{any_()}",
            lambda: f"{self.pick('1', '2', '(d2)')}d({any_()} > 1)",
            lambda: self.sequence(names, depth),
            lambda: f"[{self.pick('absolute', 'sort', 'reverse', 'maximum of', 'explode')} {any_()}]",
            lambda: f"[{self.pick('highest', 'lowest', 'middle')} {self.pick(self.small, 'd2')} of {any_()}]",
            lambda: f"[{self.pick('highest', 'lowest')} of {any_()} and {any_()}]",
            lambda: f"[{self.pick('highest', 'lowest')} {self.pick(self.small, 'd2')} of {any_()} and {any_()}]",
            lambda: f"[count {any_()} in {any_()}]",
            lambda: f"[{any_()} contains {any_()}]",
            *[call] * (4 if self.functions else 0),
        )

    def test(self, names):
        return f"[maximum of {self.pick(*names)}] {self.pick(*COMPARISONS)} {self.small()}"

    def function(self, name):
        parameters = ["A", "B"][: self.random.randint(1, 2)]
        heading = " with ".join(one + self.pick(":n", ":s", ":d", ":n", ":s", "", ":?") for one in parameters)
        names = [*parameters, "X", "Y"]
        if self.random.random() < 0.3:
            self.functions.append((name, len(parameters)))
        statements = [
            self.pick(
                lambda: f"{self.pick(*names)}: {self.value(names, 1)}",
                "Y: Y + 1",
                lambda: f"if {self.test(names)} {{ result: {self.value(names, 1)} }}",
                lambda: f"if {self.test(names)} {{ X: 2 }} else if {self.test(names)} {{ Y: A }} else {{ A: 1 }}",
                lambda: "loop X over {1..2} { A: A + X }",
            )
            for _ in range(self.random.randint(0, 2))
        ]
        last = f"result: {self.value(names, 2)}" if self.random.random() < 0.85 else ""
        self.functions.append((name, len(parameters)))
        return f"function: {name} {heading} {{ {' '.join(statements)} {last} }}"

    def option(self):
        return self.pick(
            'set "position order" to "lowest first"',
            'set "position order" to "highest first"',
            'set "explode depth" to 1',
            lambda: f'set "maximum function depth" to {self.small(1, 3)}',
            lambda: f"X: {self.value(['Y'], 1)}",
        )

    def program(self):
        lines = ['set "maximum function depth" to 3', f"X: {self.value([], 0)}", f"Y: {self.small()}"]
        lines += [self.function(name) for name in ("f", "g")[: self.random.randint(0, 2)]]
        output = f"output {self.value(['X', 'Y'], 2)}"
        return "\n".join([*lines, output, self.option(), output, f"loop Y over {{1, 2}} {{ {output} }}"])


class ReadingsWriter(ProgramWriter):
    """Writes functions that read a few figures of larger pools, so that their throws are run in groups."""

    def throw(self, pools):
        both = f"{{{', '.join(pools)}{self.pick('', '', '', ', 3', ', N')}}}"
        return (
            self.pick(*pools, *pools, f"[sort {both}]", f"[sort {both}]", both, "S")
            if self.mixes
            else self.pick(*pools)
        )

    def number(self, pools, depth=1):
        def known():
            return self.pick(self.small, self.small, "K", "I", "N", "T")

        def reading():
            throw = self.throw(pools)
            return self.pick(
                lambda: f"({throw} {self.pick(*COMPARISONS)} {known()})",
                lambda: f"({known()} {self.pick(*COMPARISONS)} {throw})",
                lambda: f"{self.pick('1', '1', '2', 'I', f'(#{throw})', '{1,2}', '{1,3}', '9')}@{throw}",
                lambda: f"[count {{{known()}, 4..5}} in {throw}]",
                lambda: f"[{throw} contains {known()}]",
                lambda: self.pick(f"({throw} + 0)", f"#{throw}", f"[top {throw}]", f"[odd 1@{throw}]", "[peek]"),
                known,
            )

        if not depth:
            return reading()
        inner = self.number(pools, depth - 1)
        return self.pick(
            inner,
            lambda: f"({inner} {self.pick(*COMPARISONS, *'+-*/&|')} {self.pick(reading, known, known)})",
            lambda: f"[{self.pick('highest', 'lowest')} of {inner} and {self.pick(reading, known)}]",
            f"[odd {inner}]",
        )

    def statement(self, pools, depth=1):
        def number():
            return self.number(pools)

        def inner():
            return self.statement(pools, depth - 1)

        simple = (
            lambda: f"T: {number()}",
            lambda: f"T: T + {number()}",
            lambda: f"if {number()} {{ result: {number()} }}",
        )
        if not depth:
            return self.pick(*simple)
        return self.pick(
            *simple,
            lambda: f"if {number()} > {self.small()} {{ {inner()} }} else {{ {inner()} }}",
            lambda: f"if {number()} {{ S: {self.throw(pools)} }}",
            lambda: f"if {number()} = 1 {{ result: {self.pick('d{}', 'd2 + T', self.throw(pools))} }}",
            lambda: f"loop I over {{1..{self.pick('2', '#A', number)}}} {{ {inner()} }}",
            lambda: f"loop J over {self.throw(pools)} {{ T: 2 * T if J {self.pick(*COMPARISONS)} 3 {{ T: T + 1 }} }}",
            lambda: f"loop I over {self.throw(pools)} {{ {inner()} }}",
            lambda: f"if {number()} > 2 {{ K: K + 1 }}",
        )

    def program(self):
        pools, self.mixes = self.pick(["A"], ["A"], ["A", "B"]), self.random.random() < 0.5
        given = [self.pick("4d6", "3d8", "5d{1,2,2,4,5,9}", "4d{-1..4}")]
        if pools[1:]:
            given = [self.pick("2d6", "3d4", "2d{1,1,3,5,6}"), self.pick("2d4", "d8", "2d{2..5}")]
        heading = " and ".join(f"{pool}:s" for pool in pools)
        body = " ".join(self.statement(pools) for _ in range(self.random.randint(0, 2)))
        return f"""
            {self.pick("", "", 'set "position order" to "lowest first"')}
            K: {self.small(1, 5)}
            function: top R:s {{ result: 1@R }}
            function: odd X:n {{ result: X - X / 2 * 2 }}
            function: peek {{ result: A >= K }}
            function: f {heading} at N:n {{ T: 0 I: 1 S: A {body} result: T + {self.number(pools)} }}
            output [f {" and ".join(given)} at {self.pick("3", "2", "d4", "2d2")}]
        """
