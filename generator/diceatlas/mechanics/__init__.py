"""One file per outcome table, each with a MECHANIC."""

from diceatlas.discovery import declared_in
from diceatlas.mechanics._base import Mechanic

MECHANICS: dict[str, Mechanic] = {
    mechanic.name: mechanic
    for mechanic in sorted(declared_in(__name__, "MECHANIC"), key=lambda found: (found.order, found.name))
}


def home_of(label: str) -> tuple[Mechanic, tuple[int, ...]] | None:
    """The table and parameters of a canonical spelling; None if it belongs in `expressions`."""
    for mechanic in MECHANICS.values():
        if point := mechanic.point_of(label):
            return mechanic, point
    return None
