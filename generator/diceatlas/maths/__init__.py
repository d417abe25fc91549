"""Exact counting on integers. Knows nothing of notation, storage or serving."""
