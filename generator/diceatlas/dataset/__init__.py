"""From a grid to SQLite and Parquet, and checking the result."""
