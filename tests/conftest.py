"""Settings for every test."""

import gc
import os

from hypothesis import settings

# The commands wrap their text to the terminal, whose width must not decide a test.
os.environ["COLUMNS"] = "100"
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")
# Counting makes millions of small tuples, and by default each few hundred set off a search for garbage.
gc.set_threshold(100_000)
