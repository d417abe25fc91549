"""Reading a built dataset: which build its files come from, and what it holds."""
