"""The recount: a second, literal way of counting, for `diceatlas verify` and the tests.

It reads the parser's AST, and shares nothing else with the engine, so that no slip can be in both. `make lint` checks.
"""
