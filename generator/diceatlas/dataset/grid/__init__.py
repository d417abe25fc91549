"""Grids: which rolls and rules a dataset holds, read from a file and sized before any work."""
