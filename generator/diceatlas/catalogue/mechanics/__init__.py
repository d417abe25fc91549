"""One file per outcome table, each with a MECHANIC."""

from importlib import import_module
from pkgutil import iter_modules

from diceatlas.catalogue.mechanic import Mechanic

# Found by their files, so that a new one needs no list to be edited.
_FOUND = (import_module(f"{__name__}.{module.name}").MECHANIC for module in iter_modules(__path__))
MECHANICS: dict[str, Mechanic] = {
    mechanic.name: mechanic for mechanic in sorted(_FOUND, key=lambda found: (found.order, found.name))
}


def mechanic_of(label: str) -> tuple[Mechanic, tuple[int, ...]] | None:
    """The table and parameters of a canonical spelling; None if it belongs in `expressions`."""
    for mechanic in MECHANICS.values():
        if point := mechanic.point_of(label):
            return mechanic, point
    return None
