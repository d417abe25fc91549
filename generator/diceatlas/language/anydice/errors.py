"""The errors of an AnyDice program."""

from diceatlas.language.errors import NotationError


class ProgramError(NotationError):
    """A program that cannot be answered. Its message always gives its line."""

    @property
    def _gives_its_line(self) -> bool:
        return self.position is not None


class ProgramSyntaxError(ProgramError):
    """Text that is no program. `opened` is the place of the innermost bracket that was open there, if any was."""

    opened: int | None = None


class RunError(ProgramError):
    """A program that parses, but cannot be run. Where it is raised with no position, the interpreter gives it one."""


class UnsetError(RunError):
    """A variable is read that has no value."""


class UnknownFunctionError(RunError):
    """A call that matches no function. It `has_no_words` if its brackets hold one value and nothing else."""

    has_no_words = False


class DiceInTestError(RunError):
    """An `if` whose condition is dice. `names` are the variables in it that hold dice."""

    names: tuple[str, ...] = ()


class NoOutputError(RunError):
    """A program that ends without any output."""
