"""What the generators in families/ draw their random parameters with.

A kind names the types of a case. Beside NumPy's names, where int8, uint8 and int16 are quantized:
  int16_bias32  16x8 with an int32 bias, where int16 has an int64 one
  int16_pot     scales that are powers of two
  int4          int8 data and int4 weights
  float16       float data and float16 weights
  hybrid        float data and int8 weights
"""

import numpy as np
from model_builder import type_code

GENERATORS = {}  # By operator and kind.
INDEX_TYPES = {type_code(dtype): dtype for dtype in (np.int32, np.int64)}
QUANTIZED = "int8 uint8 int16"
NUMBERS = f"float32 {QUANTIZED} int32 int64"
DATA_TYPES = {
    "int16_bias32": "int16",
    "int16_pot": "int16",
    "int8_to_int16": "int8",
    "int4": "int8",
    "float16": "float32",
    "hybrid": "float32",
}


def covers(operators, kinds):
    def register(generator):
        for operator in operators.split():
            for kind in kinds.split():
                assert (operator, kind) not in GENERATORS
                GENERATORS[operator, kind] = generator
        return generator

    return register


def is_quantized(dtype):
    return np.dtype(dtype).name in QUANTIZED.split()


def with_size(shape, axis, size):
    shape = list(shape)
    shape[axis] = size
    return shape


class Case:
    """One use of an operator in a model. `size` is the longest that a dimension gets."""

    def __init__(self, model, rng, name, kind, size):
        self.model, self.rng, self.name, self.kind, self.size = model, rng, name, kind, size
        self.dtype = np.dtype(DATA_TYPES.get(kind, kind))
        self.is_quantized = is_quantized(self.dtype)
        self.is_float = self.dtype == np.float32
        self.note = ""
        # TFLite Micro accepts some options that it does not implement, and ignores them.
        self.tflm_misreads = False

    def between(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def chance(self, probability=0.5):
        return bool(self.rng.random() < probability)

    def pick(self, *choices):
        return choices[self.between(0, len(choices) - 1)]

    def power(self, low, high, count=None):
        return np.float32(2.0 ** self.rng.uniform(low, high, count))

    def length(self):
        return self.between(1, self.size)

    def shape(self, lowest_rank=1, highest_rank=5):
        rank = self.between(lowest_rank, highest_rank)
        most = self.size if rank < 4 else max(self.size // (rank - 2), 2)
        return [self.between(1, most) for _ in range(rank)]

    def broadcast_from(self, shape):
        """A shape that broadcasts to this one."""
        return [n if self.chance() else 1 for n in shape][self.between(0, len(shape)) :]

    def operand_shapes(self, count=2, highest_rank=5):
        shape = self.shape(1, highest_rank)
        return [self.broadcast_from(shape) if self.chance(0.35) else shape for _ in range(count)]

    def axis(self, rank):
        return self.between(-rank, rank - 1)

    def activation(self):
        return {"fusedActivationFunction": self.pick(0, 0, 0, 1, 2, 3)}

    def spanning(self, low, high, dtype=None):
        """A scale and zero point for about this range; nothing for a type that has none."""
        dtype = dtype or self.dtype
        if not is_quantized(dtype):
            return ()
        low, high, info = min(low, 0), max(high, 0), np.iinfo(dtype)
        if dtype == np.int16:
            return np.float32(max(-low, high) / info.max), 0
        scale = np.float32((high - low) / 255)
        return scale, int(np.clip(round(info.min - low / scale), info.min, info.max))

    def around(self, reach, dtype=None):
        """For results of about this magnitude, so that some saturate."""
        share = self.rng.uniform(0.1, 0.9)
        width = 2 * reach * self.power(-0.7, 0.7)
        return self.spanning(-width * share, width * (1 - share), dtype)

    def quantization(self, dtype=None):
        share = self.pick(0, *self.rng.random(5))
        width = self.power(1, 5)
        return self.spanning(-width * share, width * (1 - share), dtype)

    def values(self, shape, dtype=None):
        dtype = np.dtype(dtype or self.dtype)
        if dtype == np.bool_:
            return np.asarray(self.rng.random(shape) < 0.5)
        if dtype.kind == "f":
            return np.asarray(self.rng.normal(0, 2, shape), dtype)
        if is_quantized(dtype):
            return self.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)
        return self.integers(-9999, 9999, shape, dtype)

    def integers(self, low, high, shape, dtype=None):
        return np.asarray(self.rng.integers(low, high + 1, shape), dtype or self.dtype)

    def encode(self, reals, quantization):
        """The values of this case's type that are nearest."""
        if quantization:
            info = np.iinfo(self.dtype)
            reals = np.clip(np.round(reals / quantization[0]) + quantization[1], info.min, info.max)
        return np.asarray(reals).astype(self.dtype)

    def input(self, shape, quantization=()):
        return self.model.input(self.values(shape), *quantization)

    def operands(self, arrays, quantizations):
        """At least one is an input; the others may be constants."""
        computed = self.between(0, len(arrays) - 1)
        return [
            (self.model.input if i == computed or self.chance() else self.model.constant)(a, *q)
            for i, (a, q) in enumerate(zip(arrays, quantizations, strict=True))
        ]

    def ints(self, values, dtype=np.int32):
        return self.model.constant(np.array(values, dtype))

    def index_type(self):
        return self.pick(np.int32, np.int32, np.int64)

    def output(self, quantization=()):
        return self.model.output(self.dtype, *quantization)

    def emit(self, inputs, outputs, options=None, **fields):
        outputs = outputs if isinstance(outputs, list) else [outputs]
        self.note = f"{self.name} {fields}"
        for role, indices in (("in", inputs), ("out", outputs)):
            self.note += "".join(f"\n  {role} {self.describe(i)}" for i in indices if i >= 0)
        return self.model.operator(self.name, inputs, outputs, options, **fields)

    def describe(self, index):
        tensor = self.model.graph.tensors[index]
        text = f"{tensor.name} {tensor.shape}" + (" constant" if tensor.buffer else "")
        if own := tensor.quantization:
            text += f" scales {own.scale[:3].tolist()} zero point {own.zeroPoint[0]}"
        elif tensor.buffer and tensor.type in INDEX_TYPES:
            data = self.model.model.buffers[tensor.buffer].data
            text += f" {data.view(INDEX_TYPES[tensor.type])[:12].tolist()}"
        return text
