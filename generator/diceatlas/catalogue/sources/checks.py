"""The entropy of a check that passes a given percentage of the time."""

from math import log

from diceatlas.catalogue.faults import Approx
from diceatlas.catalogue.parameters import Parameter
from diceatlas.catalogue.records import Row
from diceatlas.catalogue.relations import Relation, logarithm_column
from diceatlas.catalogue.source import Source
from diceatlas.maths.distribution import Distribution
from diceatlas.maths.figures import entropy

_PERCENT = Parameter("percent", "Chance of passing, from 0 to 100.", range(101), optional=True)


class Checks(Source):
    """The source of `checks`."""

    parameters = (_PERCENT,)
    table = Relation(
        "checks",
        "Hit-or-miss checks",
        "The entropy of a check that passes a given percentage of the time.",
        (
            _PERCENT.column,
            logarithm_column("entropy_bits", "How unpredictable the check is: 1 at 50%, 0 when it is certain."),
        ),
        ("percent",),
    )

    def rows(self, percent: int) -> list[Row]:
        return [{"entropy_bits": entropy(Distribution.from_run(0, [100 - percent, percent], 100))}]

    def recount(self, percent: int) -> list[Row]:
        return [{"entropy_bits": Approx(-sum(p / 100 * log(p / 100, 2) for p in (percent, 100 - percent) if p))}]
