"""Exact dice probabilities. The names in `__all__` are the Python interface; every submodule is private."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Chance", "NotationError", "Odds", "Outcome", "odds", "table"]

if TYPE_CHECKING:
    from diceatlas._odds import Chance, Odds, Outcome, odds, table
    from diceatlas.language.errors import NotationError
else:
    # The engine is loaded on first use: idle workers, and every Datasette that finds our plugin, import this package.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = import_module("diceatlas.language.errors" if name == "NotationError" else "diceatlas._odds")
        return globals().setdefault(name, getattr(module, name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
