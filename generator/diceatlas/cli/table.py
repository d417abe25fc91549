"""diceatlas table"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING

import click

from diceatlas.cli import options, rule_options
from diceatlas.render.sheets import aligned

if TYPE_CHECKING:
    from diceatlas.dataset.write.small_tables import SmallTable


@click.command(context_settings=rule_options.TAKES_A_RULE)
@click.argument("rule", nargs=-1)
@rule_options.file
@options.given_once("--game", metavar="NAME", help="Count one of the games.")
@click.option("--set", "settings", multiple=True, metavar="NAME=VALUES", help="Other values, as in skill=2..5.")
@rule_options.dialect
@options.as_json
@options.as_csv
@click.option("--md", "as_markdown", is_flag=True, help="Print the readable table as Markdown.")
@options.given_once(
    "--out", type=click.Path(path_type=Path), metavar="FILE", help="Write a .parquet, .db, .json, .csv or .md."
)
def table(
    rule: tuple[str, ...],
    file: str | None,
    game: str | None,
    settings: tuple[str, ...],
    dialect: str | None,
    as_json: bool,
    as_csv: bool,
    as_markdown: bool,
    out: Path | None,
) -> None:
    """Count a rule or a game at every combination of its settings, or several rolls. Needs no dataset.

    \b
    Examples: diceatlas table 'setting dice = 1..6; match((dice)d6) >= 2'
              diceatlas table --file heist.dice --set skill=2..5 --csv
              diceatlas table 3d6 4d6kh3 2d20kh1 --out odds.parquet
    """
    from diceatlas.dataset.write import small_files

    options.refuse_several_formats(json=as_json, csv=as_csv, md=as_markdown)
    printed = "json" if as_json else "csv" if as_csv else "md" if as_markdown else None
    kind = small_files.kind_of(out, printed) if out else printed
    with rule_options.naming_the_file(file):
        found = _counted(rule, file, game, rule_options.read_settings(settings), dialect)
    options.print_notes(found.notes if kind == "csv" else [])
    if out and kind:
        size = small_files.write_whole(out, small_files.content(found, kind))
        click.echo(f"Wrote {len(found.columns['outcome']):,} rows to {out} ({size:,} bytes).")
    elif kind:
        click.echo(small_files.content(found, kind).decode(), nl=False)
    else:
        paragraphs = [*found.headings, *(f"Note: {note}" for note in found.notes)]
        lines = [fill(paragraph, min(options.terminal_width(), 100)) for paragraph in paragraphs]
        click.echo("\n".join([*lines, *[""] * bool(lines), *aligned(found.readable(), left=0)]))


def _counted(
    words: Sequence[str], file: str | None, game: str | None, settings: Mapping[str, str], dialect: str | None
) -> "SmallTable":
    from diceatlas.answers.table import RuleTable
    from diceatlas.dataset.write.small_tables import of_rolls, of_rule
    from diceatlas.engine.model import read_user_text

    if game is not None:
        from diceatlas.catalogue.games import GAMES
        from diceatlas.catalogue.games.lookup import find_game

        if words or file or dialect:
            raise click.UsageError("Give --game, or a rule, not both.")
        chosen = find_game(game, GAMES)
        return of_rule(chosen.table.narrowed(chosen.without_absent(settings)))
    text = rule_options.rule_text(words, file)
    if words[1:]:
        if settings:
            raise click.UsageError("--set is for one rule. Put the rule in quotes, or leave out --set.")
        if lone := next((word for word in words if not any(map(str.isalpha, word)) or word[0] in "+*/<>="), None):
            raise click.UsageError(f"Each argument is a roll of its own, and '{lone}' has no dice. Put each in quotes.")
        return of_rolls([RuleTable.of(read_user_text(word, dialect)) for word in words])
    return of_rule(RuleTable.of(read_user_text(text, dialect), settings))
