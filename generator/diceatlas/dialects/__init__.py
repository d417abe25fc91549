"""Other tools' text. Each roller's reader translates to our notation; `anydice/` finds the slips in a program."""

from pathlib import PurePath

ROLLERS = {"roll20": "Roll20", "foundry": "Foundry", "avrae": "Avrae"}
ANYDICE = "anydice"
DIALECTS = {**ROLLERS, ANYDICE: "AnyDice"}


def dialect_of_file(path: str | PurePath | None) -> str | None:
    """The dialect that a file's ending names, if it names one."""
    return ANYDICE if str(path).lower().endswith(f".{ANYDICE}") else None
