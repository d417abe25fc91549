"""Times random rules at ten dice, and prints those that pass a limit: `python -m tests.benchmarks.hunt [seeds]`."""

import random
import sys

from tests.random_rules import ChainedReadingsWriter, MixedPoolWriter

import diceatlas

SECONDS = 1


def is_stopped(rule):
    """Whether the rule passes the limit. None if it has a fault."""
    try:
        diceatlas.odds(rule, seconds=SECONDS)
    except diceatlas.NotationError as error:
        return True if "the limit is" in str(error) else None
    return False


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 100)
    # A mixed pool has two or three parts, each of fewer dice than this.
    writers = (ChainedReadingsWriter, 10), (MixedPoolWriter, 7)
    rules = (writer(random.Random(seed), dice=dice, sides=10).rule() for writer, dice in writers for seed in seeds)
    results = {rule: result for rule in rules if (result := is_stopped(rule)) is not None}
    stopped = sorted(filter(results.get, results), key=len)
    for rule in stopped:
        print(rule.replace("\n", "; "))
    print(f"{len(stopped)} of {len(results)} rules need more than {SECONDS} s. They are above, shortest first.")
