"""AnyDice's language: its syntax tree and its parser."""
