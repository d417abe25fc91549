"""The served dataset: its open files, its stored rolls, and searching them."""
