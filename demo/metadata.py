"""Writes into a TFLite model, as TFLite Metadata, that it takes pixels divided by 255.

`train.py` uses it. Run alone, it does that to the float model and leaves the weights as they are.
"""

from collections.abc import Sequence
from pathlib import Path

import flatbuffers
from tensorflow.lite.python import schema_py_generated as schema
from tensorflow.lite.tools import flatbuffer_utils

NAME = b"TFLITE_METADATA"
# The tags of two unions, and a colour space.
NORMALIZATION_OPTIONS = 1
IMAGE_PROPERTIES = 2
GRAYSCALE = 2


class Writer:
    """TensorFlow has no classes for this schema, so fields go by their slots."""

    def __init__(self) -> None:
        self.out = flatbuffers.Builder()

    def floats(self, values: Sequence[float]) -> int:
        self.out.StartVector(4, len(values), 4)
        for value in reversed(values):
            self.out.PrependFloat32(value)
        return int(self.out.EndVector())

    def list_of(self, table: int) -> int:
        self.out.StartVector(4, 1, 4)
        self.out.PrependUOffsetTRelative(table)
        return int(self.out.EndVector())

    def table(self, offsets: dict[int, int], first_byte: int = 0) -> int:
        self.out.StartObject(max(offsets, default=0) + 1)
        for slot, offset in offsets.items():
            self.out.PrependUOffsetTRelativeSlot(slot, offset, 0)
        self.out.PrependUint8Slot(0, first_byte, 0)
        return int(self.out.EndObject())


def grey_picture_metadata(mean: float, deviation: float) -> bytes:
    w = Writer()
    normalization = w.table({0: w.floats([mean]), 1: w.floats([deviation])})
    process_units = w.list_of(w.table({1: normalization}, NORMALIZATION_OPTIONS))
    content = w.table({1: w.table({}, GRAYSCALE)}, IMAGE_PROPERTIES)
    picture = w.table({0: w.out.CreateString("picture"), 3: content, 4: process_units})
    classes = w.table({0: w.out.CreateString("classes")})
    subgraph = w.table({2: w.list_of(picture), 3: w.list_of(classes)})
    model = w.table({0: w.out.CreateString("Fashion-MNIST"), 3: w.list_of(subgraph)})
    w.out.Finish(model, b"M001")
    return bytes(w.out.Output())


def with_metadata(flatbuffer: bytes) -> bytes:
    model = flatbuffer_utils.convert_bytearray_to_object(bytearray(flatbuffer))
    entry = next((entry for entry in model.metadata if entry.name == NAME), None)
    if entry is None:
        entry = schema.MetadataT()
        entry.name, entry.buffer = NAME, len(model.buffers)
        model.metadata.append(entry)
        model.buffers.append(schema.BufferT())
    model.buffers[entry.buffer].data = list(grey_picture_metadata(0, 255))
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


if __name__ == "__main__":
    path = Path(__file__).parent / "fashion_float.tflite"
    path.write_bytes(with_metadata(path.read_bytes()))
