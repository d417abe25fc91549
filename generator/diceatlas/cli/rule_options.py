"""How `odds` and `table` are given a rule and its settings."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from diceatlas.cli import options
from diceatlas.dialects import DIALECTS, dialect_of_file
from diceatlas.errors import BadInputError
from diceatlas.language.errors import NotationError
from diceatlas.text_files import read_text, read_text_file
from diceatlas.user_text import excerpt, printable

# Unknown options pass through, so that a roll may begin with a minus sign.
TAKES_A_RULE = {"ignore_unknown_options": True, "help_option_names": ["--help"]}
file = options.given_once(
    "--file", "file", metavar="FILE", help="Read the rule or program from a file; - is standard input."
)
dialect = options.given_once(
    "--dialect", type=click.Choice(list(DIALECTS), case_sensitive=False), help="Read the text as this tool does."
)
output = options.given_once("--output", metavar="NAME", help="Only this one of the rule's outputs.")
view = options.given_once(
    "--view",
    type=click.Choice(["exactly", "at_least", "at_most"], case_sensitive=False),
    help="What a chart of outcomes shows.  [default: exactly]",
)


def refuse_unknown_options(words: Sequence[str]) -> None:
    flags = [flag for option in click.get_current_context().command.params for flag in option.opts if flag[0] == "-"]
    for word in words:
        name = word.partition("=")[0]
        if name.startswith("--") and name[2:].replace("-", "").isalpha() and name[2:].lower() not in ("df", "midf"):
            raise click.NoSuchOption(name, possibilities=flags)


def rule_text(words: Sequence[str], path: str | None) -> str:
    refuse_unknown_options(words)
    if words and path is not None:
        raise click.UsageError("Give a rule or --file, not both.")
    if path is not None:
        return read_text(sys.stdin.buffer, "standard input") if path == "-" else read_text_file(Path(path), path)
    if not words:
        raise click.UsageError("Give a roll or a rule, such as 3d6, or --file with its file.")
    if len(words) == 1 and (words[0].lower().endswith(".dice") or dialect_of_file(words[0])):
        raise BadInputError(f"That looks like a file. To read it, use: --file {printable(words[0])}")
    return " ".join(words)


def read_settings(pairs: Sequence[str]) -> dict[str, str]:
    settings: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise BadInputError(
                f"--set needs a name and a value, as in --set skill=4, and '{excerpt(pair)}' is not that."
            )
        if (name := name.strip().lower()) in settings:
            raise BadInputError(f"--set gives {excerpt(name)} twice. Keep one; a table takes a list, as in skill=2,4.")
        settings[name] = value
    return settings


@contextmanager
def naming_the_file(path: str | None) -> Iterator[None]:
    try:
        yield
    except NotationError as error:
        raise (error if path in (None, "-") else BadInputError(f"{path}: {error}")) from None
