"""Runs the command, as `python -m diceatlas`."""

from diceatlas.cli import main

if __name__ == "__main__":
    main(prog_name="diceatlas")
