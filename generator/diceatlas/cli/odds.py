"""diceatlas odds"""

import sys

import click

from diceatlas.answers.answer import answer, read_query
from diceatlas.cli import options, rule_options
from diceatlas.render import exports
from diceatlas.render.notes import notes_of
from diceatlas.render.terminal import as_text


@click.command(context_settings=rule_options.TAKES_A_RULE)
@click.argument("expression", nargs=-1)
@rule_options.file
@click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="Choose one of the rule's settings.")
@rule_options.dialect
@options.as_json
@options.as_csv
def odds(
    expression: tuple[str, ...],
    file: str | None,
    settings: tuple[str, ...],
    dialect: str | None,
    as_json: bool,
    as_csv: bool,
) -> None:
    """Answer one roll, question or rule exactly. Needs no dataset.

    \b
    Examples: diceatlas odds 4d6kh3
              diceatlas odds '2d20kh1+5 >= 15'
              diceatlas odds --file heist.dice --set skill=4
    """
    options.refuse_several_formats(json=as_json, csv=as_csv)
    with rule_options.naming_the_file(file):
        text = rule_options.rule_text(expression, file)
        found = answer(read_query(text, rule_options.read_settings(settings), dialect))
    if as_csv:
        options.print_notes(notes_of(found))
    if as_json or as_csv:
        sys.stdout.writelines(exports.as_json(found) if as_json else exports.as_csv(found))
    else:
        has_blocks = (sys.stdout.encoding or "").lower().startswith("utf")
        click.echo("\n".join(as_text(found, options.terminal_width(), has_blocks)))
    sys.stdout.flush()
