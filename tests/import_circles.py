"""For `make lint`: fails if any modules of a package import each other, however indirectly.

Imports inside functions and under TYPE_CHECKING count too.
"""

import sys
from graphlib import CycleError, TopologicalSorter

import grimp

if __name__ == "__main__":
    graph = grimp.build_graph(sys.argv[1], cache_dir=None)
    try:
        TopologicalSorter({name: graph.find_modules_that_directly_import(name) for name in graph.modules}).prepare()
    except CycleError as circle:
        sys.exit("These modules import each other: " + " -> ".join(circle.args[1]))
    print(f"No import circle among {len(graph.modules)} modules.")
