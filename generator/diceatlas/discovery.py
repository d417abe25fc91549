"""Finds the files of a package, so that a new mechanic or game needs no list to be edited."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any


def declared_in(package: str, name: str) -> list[Any]:
    """The object called `name` in each module of the package whose own name has no leading underscore."""
    modules = (module.name for module in iter_modules(import_module(package).__path__))
    return [getattr(import_module(f"{package}.{module}"), name) for module in modules if module[0] != "_"]
