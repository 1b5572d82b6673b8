"""The cases of families/ again, with edge values among their data or extreme scales."""

from dataclasses import dataclass

import numpy as np
from case import GENERATORS, QUANTIZED, Case, is_quantized
from coverage_table import BROKEN_IN_TFLITE, WITHOUT_REFERENCE_KERNEL
from families.arithmetic import COMPARISONS
from families.movement import add_to_input
from families.recurrent import TANH
from families.reductions import reduce
from model_builder import ModelBuilder, type_code
from oracles import run_apart
from random_models import Example

LARGEST = np.finfo(np.float32).max
FLOATS = {
    "nan": [np.nan],
    "infinite": [np.inf, -np.inf],
    "tiny": [0.0, -0.0, 1e-40, -1e-40, 1.2e-38, -1e-30],
    "ties": [0.5, -0.5, 1.5, -2.5, 127.5, -128.5, 255.5, 32767.5, 1.0, -1.0, 88.5, -104.0],
    "halves": [2049.0, 2051.0, 65519.0, 65520.0, 1.00048828125, 3e-8, 2.0**-25, 6.1e-5, -0.1],
    "large": [2.0**24 + 2, -(2.0**24), 2.0**23 + 1, 2.0**31, -(2.0**31), 3e9, 5e18, -7e18, 1e30],
    "huge": [3e38, -3e38, 1e38, 2e19],
}
WEIGHTED = {"CONV_2D", "CONV_3D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV"}
RECURRENT = {"LSTM", "RNN", "SVDF", "UNIDIRECTIONAL_SEQUENCE_LSTM", "UNIDIRECTIONAL_SEQUENCE_RNN"}
# They add up many floats. Whether such a sum overflows depends on its order.
SUMMING = WEIGHTED | RECURRENT | {"ADD_N", "BATCH_MATMUL", "CUMSUM", "MEAN", "REDUCE_PROD", "SUM"}
SUMMING |= {"AVERAGE_POOL_2D", "L2_POOL_2D", "LOCAL_RESPONSE_NORMALIZATION", "RESIZE_BILINEAR"}
SUMMING |= {"RFFT2D", "SCATTER_ND"}
NOT_FINITE = {"nan", "infinite"}
# By operator, or by operator and kind: the themes for which TensorFlow Lite defines no result.
UNDEFINED = {
    "TOPK_V2": {"nan"},  # Its heap has no order with NaN.
    "TFLite_Detection_PostProcess": {"nan"},  # Nor has its sort.
    "RFFT2D": NOT_FINITE | {"large"},  # Which bins overflow depends on the algorithm.
    # Equal scores leave their heaps in no defined order, unless they are too low to count.
    "NON_MAX_SUPPRESSION_V4": set(FLOATS) - {"tiny"},
    "NON_MAX_SUPPRESSION_V5": set(FLOATS) - {"tiny"},
    "ADD_N": {"infinite"},  # It clamps each partial sum, so infinities of both signs cancel.
    "RELU6": {"nan"},  # Its reference kernel gives 0, and its default kernel NaN, as tegula does.
    "HARD_SWISH": {"huge"},  # Its reference kernel overflows, and its default kernel does not.
    ("QUANTIZE", "float32"): NOT_FINITE | {"large", "huge"},  # It casts the steps to int32 first.
}
# The scales beyond which the oracle shifts past a word's width, or overflows a float.
SCALES = {
    **dict.fromkeys(COMPARISONS.split(), (0, 0.9)),
    ("EXP", "int16"): (0, 2.0**-9),
    ("RELU6", "int16"): (2.0**-24, np.inf),
    "HARD_SWISH": (2.0**-8, 0.5),
}
# The edges at which the oracle does not fail the run or trap.
DOMAINS = {
    "DIV": lambda x: isinstance(x, float) or x not in (0, -1, 129),  # Or shift past 31 bits.
    "FLOOR_DIV": lambda x: x not in (0, -1),
    "FLOOR_MOD": lambda x: x not in (0, -1),
    "RSQRT": lambda x: isinstance(x, float) or x > 0,
}


def themes_of(operator, kind):
    if is_quantized(Case(None, None, operator, kind, 0).dtype):
        themes = {"limits", "scales"}
    else:
        themes = {"limits"} if kind in ("int32", "int64", "bool") else set(FLOATS)
    if operator in SUMMING:
        themes -= {"huge"}
    if kind == "hybrid":  # It casts each input's steps to int32.
        themes -= NOT_FINITE
    return sorted(themes - UNDEFINED.get(operator, set()) - UNDEFINED.get((operator, kind), set()))


def integer_edges(dtype):
    info = np.iinfo(dtype)
    edges = [info.min, info.min + 1, info.max - 1, info.max, 0, 1, -1]
    edges += [sign * (2**bits + 1) for bits in (7, 8, 15, 24, 31, 53) for sign in (1, -1)]
    return [edge for edge in edges if info.min <= edge <= info.max]


class EdgeCase(Case):
    def __init__(self, model, rng, name, kind, size, theme):
        super().__init__(model, rng, name, kind, size)
        self.theme = theme
        self.is_undefined = False

    def with_edges(self, array):
        """Few enough that NaN and infinity leave most results alone, so that a spread shows."""
        if array.dtype == np.bool_ or array.dtype != self.dtype:
            return array
        if self.is_float:
            edges = [edge for theme in self.theme.split() for edge in FLOATS[theme]]
        else:
            edges = integer_edges(array.dtype)
        edges = list(filter(DOMAINS.get(self.name, lambda _: True), edges))
        count = self.between(0, 2) if self.name in SUMMING and self.is_float else array.size
        array = np.array(array)
        places = self.rng.integers(0, array.size, count)
        array.flat[places] = self.rng.choice(np.array(edges, array.dtype), count)
        return array

    def values(self, shape, dtype=None):
        return self.with_edges(super().values(shape, dtype))

    def encode(self, reals, quantization):
        return self.with_edges(super().encode(reals, quantization))

    def integers(self, low, high, shape, dtype=None):
        array = super().integers(low, high, shape, dtype)
        is_bias = self.name in WEIGHTED and array.dtype.itemsize >= 4
        if is_bias and self.theme == "limits":
            array[0] = self.pick(2**24 + 1, 2**30) * self.pick(1, -1)
        return array

    def emit(self, inputs, outputs, options=None, **fields):
        if self.name in RECURRENT and NOT_FINITE & set(self.theme.split()):
            # Their clamps turn NaN into a limit, and into which one depends on the processor.
            fields |= {name: 0.0 for name in fields if name.endswith("Clip")}
            fields["fusedActivationFunction"] = TANH
        if self.name == "BATCH_MATMUL" and fields["adjX"]:
            # Its kernel reads past a transposed batch that shares one right matrix.
            left, right = (np.prod(self.model.graph.tensors[i].shape[:-2]) for i in inputs)
            self.is_undefined = left > right == 1
        return super().emit(inputs, outputs, options, **fields)

    def spanning(self, low, high, dtype=None):
        usual = super().spanning(low, high, dtype)
        if not usual or self.theme != "scales":
            return usual
        info = np.iinfo(dtype or self.dtype)
        zero_point = 0 if info.bits == 16 else self.pick(usual[1], info.min, info.max)
        scale = usual[0] * np.float32(2.0 ** self.pick(-14, -7, -3, 0, 3, 7))
        low, high = SCALES.get((self.name, self.kind), SCALES.get(self.name, (0, np.inf)))
        return np.float32(np.clip(scale, low, high)), zero_point


def cast(c):
    """To every type, and to float16 and back. The kind is the source's."""
    for name in ("bool", "int8", "uint8", "int16", "int32", "int64", "float32", "float16"):
        dtype, data = np.dtype(name), c.values([24])
        if c.is_float and dtype.kind in "iu":
            info = np.iinfo(dtype)
            if name != "int32":  # NaN has no defined result there,
                data = np.where(np.isnan(data), np.float32(0), data)
            if name in ("int8", "int64"):  # nor has a value that these cannot hold.
                data = np.where(np.abs(data) < info.max, data, np.float32(1))
        source = c.model.input(data)
        if name == "float16":
            halves = c.model.tensor([24], dtype)
            c.model.operator("CAST", [source], [halves])
            source, dtype = halves, np.dtype(np.float32)
        c.emit([source], c.model.output(dtype), "CastOptions", outDataType=type_code(dtype))


def arange(c):
    """Integers that float32 cannot hold."""
    start = c.pick(2**24 + 1, -(2**31), 2**31 - 40, 2**31 - 40 if c.kind == "int32" else 2**52 + 1)
    made = c.model.tensor([10], c.dtype)
    c.emit([c.ints(value, c.dtype) for value in (start, start + 29, 3)], made)
    add_to_input(c, made, [10])


def quantize(c):
    dtype = np.dtype(c.pick(*QUANTIZED.split()))
    output = c.model.output(dtype, 2.0 ** c.between(-3, 0), 0 if dtype == np.int16 else 3)
    c.emit([c.input([40])], output)


def integer_power(c):
    """Results past 2^24. One past int32 is undefined."""
    bases, exponents = np.int32([[3, -7, 46339, 2**24 + 1, -2, 0], [19, 11, 2, 1, 31, 0]])
    c.emit(c.operands([bases, exponents], [(), ()]), c.output())


def arg_extremum(c):
    """Along the last axis, NaN makes its vector kernel give any number."""
    inputs = [c.input([c.length(), c.length() + 3]), c.ints(0)]
    options = c.name.title().replace("_", "") + "Options"
    c.emit(inputs, c.model.output(np.int32), options, outputType=type_code(np.int32))


def extremum(c):
    """Its reduction over all axes treats a first NaN differently."""
    data = c.values([c.between(1, 3), c.length()])
    if c.chance():
        data.flat[0] = c.pick(*FLOATS[c.theme.split()[0]])
    reduce(c, data, (), (), c.pick([0], [1], [0, 1], [0, 1]))


def product(c):
    reduce(c, c.values([3, c.between(1, 4)]), (), (), [1])


# Where the usual generator keeps clear of the edges.
OWN_GENERATORS = {
    **{key: cast for key in GENERATORS if key[0] == "CAST"},
    **{key: product for key in GENERATORS if key[0] == "REDUCE_PROD"},
    ("ARG_MAX", "float32"): arg_extremum,
    ("ARG_MIN", "float32"): arg_extremum,
    ("POW", "int32"): integer_power,
    ("QUANTIZE", "float32"): quantize,
    ("REDUCE_MAX", "float32"): extremum,
    ("REDUCE_MIN", "float32"): extremum,
    ("RANGE", "int32"): arange,
    ("RANGE", "int64"): arange,
}


@dataclass(frozen=True)
class EdgeRecipe:
    operator: str
    kind: str
    theme: str  # Of floats, it may be several.
    seed: int
    size: int = 5

    def add_to(self, model):
        rng = np.random.default_rng([self.seed, *f"{self.operator} {self.kind}".encode()])
        case = EdgeCase(model, rng, self.operator, self.kind, self.size, self.theme)
        with np.errstate(all="ignore"):
            (GENERATORS | OWN_GENERATORS)[self.operator, self.kind](case)
        return case


def with_infinities(array):
    """The reference kernels take "no activation" for a clamp to the finite floats. TensorFlow
    Lite's default kernels do not, and keep an infinity."""
    if array.dtype != np.float32:
        return array
    return np.where(np.abs(array) == LARGEST, np.copysign(np.float32(np.inf), array), array)


def example_of(recipes):
    model, notes = ModelBuilder(), []
    for recipe in recipes:
        note = f"{recipe}\n{recipe.add_to(model).note}"
        notes += [note] * (len(model.graph.outputs) - len(notes))
    is_broken = any((each.operator, each.kind) in BROKEN_IN_TFLITE for each in recipes)
    is_reference = recipes[0].operator not in WITHOUT_REFERENCE_KERNEL
    flatbuffer, feeds = model.serialize(), model.feeds()
    steps = run_apart("litert" if is_broken else "tflite", flatbuffer, feeds, is_reference)
    return Example(flatbuffer, feeds, [list(map(with_infinities, step)) for step in steps], notes)
