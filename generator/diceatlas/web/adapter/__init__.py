"""All that touches Datasette. Each private thing of Datasette's that is used here has a test, in test_adapter.py."""
