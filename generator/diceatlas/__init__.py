"""Exact dice probabilities. The names in `__all__` are the Python interface; every submodule is private."""

from diceatlas._odds import Chance, Odds, Outcome, odds, table
from diceatlas.language.errors import NotationError

__all__ = ["Chance", "NotationError", "Odds", "Outcome", "odds", "table"]
