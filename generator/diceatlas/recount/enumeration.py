"""Enumeration: finds every way that some plain code can go, by running it once for each combination of its throws."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from math import gcd, lcm
from typing import Any

from diceatlas.budget import check
from diceatlas.recount.counts import Recount

# How the code throws: it says what may come up, and is given one of those values. What may come up is a function, so
# that it is not worked out again in each run.
Throw = Callable[[Callable[[], Recount]], Any]
# A value, its ways, and the total that those are out of.
Weighted = tuple[Any, int, int]


class _NothingCameUpError(Exception):
    """All that a throw could give lies further down an explosion than was followed."""


def every_run(code: Callable[[Throw], Any]) -> Iterator[Weighted]:
    """What the code gives in each run, with the chance of that run."""
    # For each throw of the present run: the values that are still to be tried, the present one last, and their total.
    path: list[tuple[list[tuple[Any, int]], int]] = []
    depth, ways, total = 0, 1, 1

    def throw(possible: Callable[[], Recount]) -> Any:
        nonlocal depth, ways, total
        if depth == len(path):
            found = possible()
            if not found.counts:
                raise _NothingCameUpError
            path.append((list(found.counts.items()), found.total))
        untried, out_of = path[depth]
        value, share = untried[-1]
        depth, ways, total = depth + 1, ways * share, total * out_of
        return value

    while True:
        depth, ways, total = 0, 1, 1
        with suppress(_NothingCameUpError):
            yield code(throw), ways, total
        check()
        while path and len(path[-1][0]) == 1:
            path.pop()
        if not path:
            return
        path[-1][0].pop()


def added_up(runs: Iterable[Weighted]) -> Recount:
    """The chances of equal values added together, over their least common denominator."""
    by_total: defaultdict[int, defaultdict[Any, int]] = defaultdict(lambda: defaultdict(int))
    for value, ways, total in runs:
        by_total[total][value] += ways
    common, counts = lcm(*by_total), Counter[Any]()
    for total, some in by_total.items():
        counts.update({value: ways * (common // total) for value, ways in some.items()})
    factor = gcd(common, *counts.values())
    return Recount({value: ways // factor for value, ways in counts.items()}, common // factor)


def combined(left: Recount, right: Recount, function: Callable[[Any, Any], Any]) -> Recount:
    """A function of two independent values."""
    counts: defaultdict[Any, int] = defaultdict(int)
    for second, share in right.counts.items():
        for first, ways in left.counts.items():
            counts[function(first, second)] += ways * share
            check()
    return Recount(counts, left.total * right.total)


def one_by_one(dice: Iterable[Recount], start: Any, add: Callable[[Any, Any], Any]) -> Recount:
    """Throws the dice in turn, and adds each to what the earlier ones came to."""
    so_far = Recount({start: 1}, 1)
    for die in dice:
        so_far = combined(so_far, die, add)
    return so_far
