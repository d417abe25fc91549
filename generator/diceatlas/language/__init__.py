"""Dice notation: text to tree, and back to its spelling and plain English. It counts nothing."""
