"""How big a grid is, and whether it is inside the limits, without expanding it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from math import prod

from diceatlas.catalogue.parameters import values_at
from diceatlas.catalogue.source import Listed, Measure, Source
from diceatlas.dataset.grid.blocks import Grid, Sampler, every_value
from diceatlas.errors import BadInputError

DEFAULT_MAX_ROWS = 100_000_000
_STRATA = 10
_MANY_BLOCKS = 50
_COUNTED_ONE_BY_ONE_UP_TO = 100_000
_SAMPLES_BEFORE_GIVING_UP = 20_000


def stored_bytes(rows: float, bits: float) -> float:
    """SQLite and Parquet together, fitted to the default grid."""
    return rows * (92 + 0.46 * bits)


@dataclass
class Extent:
    rolls: int = 0
    rows: int = 0
    bytes: float = 0
    is_exact: bool = True

    def add(self, count: int, measure: Measure) -> None:
        self.rolls += count
        self.rows += count * measure.rows
        self.bytes += stored_bytes(count * measure.rows, measure.bits)
        self.is_exact &= measure.is_exact


def _strata(run: range) -> Iterator[tuple[int, int]]:
    edges = sorted({run.start + len(run) * part // _STRATA for part in range(_STRATA + 1)})
    return (((start + stop - index % 2) // 2, stop - start) for index, (start, stop) in enumerate(pairwise(edges)))


def _ends_and_middle(run: range) -> Iterator[tuple[int, int]]:
    return ((value, 1) for value in dict.fromkeys((run[-1], run[len(run) // 2], run[0])))


def _measure(grid: Grid, source: Source, sampler: Sampler, max_rows: int) -> Extent:
    extent = Extent(is_exact=sampler is every_value)
    for sampled, (point, weight) in enumerate(grid.region(source.name).walk(sampler)):
        extent.add(weight, source.measure(*values_at(point, source.parameters)))
        if extent.rows > 2 * max_rows and sampled > _SAMPLES_BEFORE_GIVING_UP:
            break
    return extent


def _check_work(grid: Grid, source: Source) -> None:
    """Work peaks at an end or the middle of each run of values."""
    for point, _ in grid.region(source.name).walk(_ends_and_middle):
        try:
            source.refuse_if_too_big(values_at(point, source.parameters))
        except BadInputError as error:
            raise BadInputError(f"{grid.place_of(source.name, point)}: {error}") from None


def _check_rows(grid: Grid, extents: dict[str, Extent], max_rows: int, margin: float = 1) -> None:
    rows = sum(extent.rows for extent in _with_derived(grid, extents).values())
    if rows > max_rows * margin:
        largest = max(extents, key=lambda name: extents[name].rows)
        raise BadInputError(
            f"{grid.origin}: it makes about {rows:,} rows or more, most of them in [[{largest}]], and the limit is "
            f"{max_rows:,}. Narrow that block, or raise the limit with --max-rows."
        )


def _with_derived(grid: Grid, extents: dict[str, Extent]) -> dict[str, Extent]:
    """By table, with those that follow from the rest."""
    tables, catalogue = dict(extents), grid.catalogue
    if odds := tables.get("game_odds"):
        tables["games"] = Extent(0, odds.rolls, 800 * odds.rolls)
    if rules := len(catalogue.stored_games):
        tables["rules"] = Extent(0, rules, 3000 * rules)
    outcome_tables = [extent for name, extent in extents.items() if catalogue.by_name[name].holds_rolls]
    rolls = sum(extent.rolls for extent in outcome_tables)
    is_exact = all(extent.rolls <= _COUNTED_ONE_BY_ONE_UP_TO for extent in outcome_tables)
    single_dice = extents.get("entropy", Extent()).rows
    tables["rolls"] = Extent(rolls, rolls, 400 * rolls, is_exact)
    tables["entropy"] = Extent(0, rolls + single_dice, 80 * (rolls + single_dice), is_exact and not single_dice)
    return tables


def survey(grid: Grid, max_rows: int = DEFAULT_MAX_ROWS) -> dict[str, Extent]:
    """The extent of each table that the grid fills. Raises BadInputError past a limit."""
    extents: dict[str, Extent] = {}
    ranged = [source for source in grid.catalogue.sources if source.name in grid.blocks]
    for source in ranged:
        if len(blocks := grid.blocks[source.name]) > _MANY_BLOCKS:
            # Untangling thousands of overlaps is slow, and the widest block alone may settle it.
            widest = max(blocks, key=lambda block: prod(sum(map(len, runs)) for runs in block))
            alone = _measure(replace(grid, blocks={source.name: [widest]}), source, _strata, max_rows)
            _check_rows(grid, {source.name: alone}, max_rows, margin=1.5)
        extents[source.name] = _measure(grid, source, _strata, max_rows)
        _check_rows(grid, extents, max_rows, margin=1.5)
    for source in ranged:
        _check_work(grid, source)
    for source in ranged:
        if extents[source.name].rolls <= _COUNTED_ONE_BY_ONE_UP_TO:
            extents[source.name] = _measure(grid, source, every_value, max_rows)
    for source in grid.catalogue.sources:
        for count, measure in source.sizes() if isinstance(source, Listed) else ():
            extents.setdefault(source.name, Extent()).add(count, measure)
    _check_rows(grid, extents, max_rows)
    return _with_derived(grid, extents)
