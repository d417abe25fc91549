"""Writing files: a whole dataset from a grid, or one small table."""
