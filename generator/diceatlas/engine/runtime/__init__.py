"""The runtime: turns the IR into functions that count."""
