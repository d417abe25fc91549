"""Groups outcomes into ranges, where there are too many to show one by one."""

from bisect import bisect_left
from itertools import accumulate

from diceatlas.maths.distribution import Distribution


def range_edges(rows: Distribution, ranges: int, tail_one_in: int) -> list[int]:
    """Where each range starts among the rows, and where the last ends.

    There are up to so many `ranges` of equal length, and one more for each far tail.
    """
    through, far = list(accumulate(rows.ways)), rows.total // tail_one_in
    start, stop = bisect_left(through, far), min(bisect_left(through, rows.total - far) + 1, len(rows))
    step = -(-(stop - start) // ranges)
    return sorted({0, *range(start, stop, step), stop, len(rows)})


def range_name(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}..{last}"
