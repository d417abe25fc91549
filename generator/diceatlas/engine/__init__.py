"""Counts rolls and rules. The layers above import only `engine.model`."""
