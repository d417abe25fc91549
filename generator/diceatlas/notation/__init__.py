"""Dice notation: text to tree to distribution."""
