"""A hash of a table's values that no file format, batch size or library version can change.

docs/format.md defines it.
"""

import hashlib

import pyarrow as pa
import pyarrow.compute as pc

from diceatlas.catalogue.relations import Relation


def _fixed_width(array: pa.Array) -> memoryview:
    width = array.type.bit_width // 8
    return memoryview(array.buffers()[1])[array.offset * width : (array.offset + len(array)) * width]


class ContentHash:
    """The running hash of one table, fed a batch of rows at a time."""

    def __init__(self, relation: Relation) -> None:
        # For each column: its nulls, its lengths (text only) and its values.
        self._streams = {
            column.name: [hashlib.sha256() for _ in range(3)] for column in relation.columns if not column.is_logarithm
        }

    def update(self, batch: pa.RecordBatch) -> None:
        for name, (nulls, lengths, values) in self._streams.items():
            array = batch.column(name)
            nulls.update(_fixed_width(array.is_null().cast(pa.uint8())))
            array = array.drop_null()
            if not len(array):
                continue
            if pa.types.is_string(array.type):
                lengths.update(_fixed_width(pc.binary_length(array)))
                offsets = memoryview(array.buffers()[1]).cast("B")[: 4 * (array.offset + len(array) + 1)].cast("i")
                values.update(memoryview(array.buffers()[2])[offsets[array.offset] : offsets[-1]])
            else:
                values.update(_fixed_width(array))

    def hexdigest(self) -> str:
        lines = (f"{name} {' '.join(s.hexdigest() for s in streams)}\n" for name, streams in self._streams.items())
        return hashlib.sha256("".join(lines).encode()).hexdigest()
