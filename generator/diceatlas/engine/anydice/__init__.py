"""The interpreter of AnyDice programs."""
