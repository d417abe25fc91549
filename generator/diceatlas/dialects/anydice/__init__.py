"""Telling an AnyDice program from other text, and what a broken one probably meant."""
