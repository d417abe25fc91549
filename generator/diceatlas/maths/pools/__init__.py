"""Readings of dice pools, counted face by face without listing the throws."""
