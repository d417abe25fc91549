"""Numbers as people read them."""

import pytest

from diceatlas.render import numbers as formatting


@pytest.mark.parametrize(
    ("ways", "total", "percent", "one_in"),
    [
        (0, 6, "0%", "never"),
        (6, 6, "100%", "1"),
        (1, 32, "3.13%", "32"),
        (1, 216, "0.463%", "216"),
        (5, 36, "13.89%", "7.2"),
        (10**30 - 1, 10**30, ">99.99%", "1.00"),
        (1, 8 * 10**900, "1.25e-899%", "8.00e900"),
    ],
)
def test_display_never_rounds_to_never_or_always(ways, total, percent, one_in):
    assert formatting.percent(ways, total) == percent
    assert formatting.one_in(ways, total) == one_in
