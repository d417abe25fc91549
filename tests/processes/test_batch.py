"""Running many tasks on several workers."""

from functools import partial

from diceatlas.processes.batch import results_in_order


def test_large_tasks_with_large_results_do_not_block_each_other():
    tasks = [partial(bytes.upper, bytes([letter]) * 2_000_000) for letter in b"abcdefgh"]
    with results_in_order(tasks, 2) as results:
        assert b"".join(result[:1] for result in results) == b"ABCDEFGH"
