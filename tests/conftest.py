"""Settings for every test."""

import os

from hypothesis import settings

# The commands wrap their text to the terminal, whose width must not decide a test.
os.environ["COLUMNS"] = "100"
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")
