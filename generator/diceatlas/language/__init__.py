"""The language of rolls and rules: from text to a tree, and back to its spelling and English. It counts nothing."""
