"""Checks each source's rows, and that a dataset holds all that its grid asks for and nothing else."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from diceatlas.catalogue.faults import Fault, Finding, differences
from diceatlas.catalogue.source import ListedSource, Source
from diceatlas.catalogue.sources.rules import RULES
from diceatlas.dataset import layout
from diceatlas.dataset.grid.blocks import Grid


def check_entries(folder: Path, source: Source, keys: Sequence[Any], is_full: bool) -> Iterator[Finding]:
    with closing(layout.open_read_only(folder / layout.DATABASE)) as connection:
        yield from (source.check_in_full if is_full else source.check)(connection, keys)


def check_coverage(folder: Path, grid: Grid, source: Source) -> Iterator[Fault]:
    wanted = set(map(source.key_of, grid.entries(source)))
    with closing(layout.open_read_only(folder / layout.DATABASE)) as connection:
        missing, extra = source.missing(connection, wanted), set(source.stored_keys(connection)) - wanted
    for keys, problem in (
        (missing, "the grid asks for it, and it is missing"),
        (extra, "the grid does not ask for it"),
    ):
        yield from (Fault(source.name, words, problem) for words in sorted(map(source.in_words, keys)))


def check_texts(folder: Path, grid: Grid) -> Iterator[Fault]:
    wanted = {
        row["name"]: row
        for source in grid.catalogue.sources
        if isinstance(source, ListedSource)
        for row in source.texts()
    }
    with closing(layout.open_read_only(folder / layout.DATABASE)) as connection:
        for values in connection.execute(RULES.in_key_order()):
            stored = dict(zip(RULES.column_names, values, strict=True))
            expected = wanted.pop(stored["name"], None)
            problems = differences(stored, expected) if expected else ["the grid does not ask for it"]
            yield from (Fault(RULES.name, stored["name"], problem) for problem in problems)
    yield from (Fault(RULES.name, name, "the grid asks for it, and it is missing") for name in wanted)
