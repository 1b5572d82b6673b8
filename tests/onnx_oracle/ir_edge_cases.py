"""For each OpenVINO layer, small graphs that put edge values of one element type through it."""

from collections import defaultdict
from functools import cache

import edge_values
import numpy as np
from builder import openvino
from edge_values import PORT_TYPES, edges, pairs

ops = openvino().opset16
factory_of = cache(openvino().utils.node_factory.NodeFactory)
CASES = defaultdict(list)
FLOATS = ("float32",)
SIGNED = ("float32", "int8", "int16", "int32", "int64")
NUMBERS = (*SIGNED, "uint8")
INT64 = np.iinfo(np.int64)


class Edges:
    """Calling it adds a layer. Arrays and lists become constants."""

    def __init__(self, dtype, seed):
        self.dtype = np.dtype(dtype)
        self.is_float = self.dtype.kind == "f"
        self.random = np.random.default_rng(seed)
        self.fixes_operands = seed % 2 == 1
        self.parameters, self.inputs, self.arrays = [], [], []
        self.slack = 0

    def __call__(self, op, *inputs, opset="opset16", **attributes):
        nodes = [x if hasattr(x, "get_element_type") else ops.constant(np.array(x)) for x in inputs]
        return factory_of(opset).create(op, nodes, attributes)

    def own(self, values):
        return np.array(values, self.dtype)

    def given(self, array):
        """Computed, unless this seed has constants after the first."""
        self.arrays.append(array := np.array(array))
        if self.fixes_operands and self.inputs:
            return array
        self.inputs.append(array)
        self.parameters.append(ops.parameter(array.shape, array.dtype))
        return self.parameters[-1]

    def drawn(self, *shape, **options):
        """The plugin moves int64 as int32."""
        dtype = np.int32 if self.dtype == np.int64 else self.dtype
        return self.given(self.own(edge_values.drawn(self.random, dtype, shape, **options)))

    def ordinary(self, *shape):
        return self.given(edge_values.ordinary(self.random, self.dtype, shape))

    def spotted(self, *shape, **options):
        self.slack = 2e-5
        return self.given(edge_values.spotted(self.random, self.dtype, shape, **options))

    def pairs(self, keep=None):
        return map(self.given, pairs(self.dtype, self.dtype, keep))

    def edges(self, keep=lambda x: ...):
        return self.given(edges(self.dtype)[keep(edges(self.dtype))])


def case(names, types=FLOATS):
    """Registers `fill(e, op)` for each of those layers."""

    def register(fill):
        for name in names.split():
            CASES[name] += [(fill, dtype) for dtype in types]
        return fill

    return register


def table(types, **fills):
    for name, fill in fills.items():
        case(name, types)(fill)


def name_of(dtype):
    return "boolean" if dtype == "bool" else openvino().Type(np.dtype(dtype)).to_string()


# Functions of elements.


@case(
    "Acos Acosh Asin Asinh Atan Atanh Ceiling Cos Cosh Erf Exp Floor HSigmoid HSwish Log Mish "
    "Sigmoid Sin Sinh SoftPlus SoftSign Sqrt Swish Tan Tanh"
)
@case("Abs Identity Relu Sign", NUMBERS)
@case("Negative", SIGNED)
@case("LogicalNot", ["bool"])
def of_one(e, op):
    def is_defined(x):
        """An int8 has no 128. The plugin copies int64 as int32."""
        return (x != -128) & ((op != "Identity") | e.is_float | (np.abs(x.astype(float)) < 2**31))

    return e(op, e.edges(is_defined))


@case(
    "Add Equal Greater GreaterEqual Less LessEqual Maximum Minimum Multiply NotEqual Subtract",
    NUMBERS,
)
@case("SquaredDifference", ("float32", "int32", "int64"))  # The plugin's 8-bit one gives no square.
@case("LogicalAnd LogicalOr LogicalXor", ["bool"])
@case("PRelu")
def of_two(e, op):
    exact = {
        "Add": np.add,
        "Multiply": np.multiply,
        "Subtract": np.subtract,
        "SquaredDifference": lambda a, b: (a - b) ** 2,
    }.get(op)

    def fits(a, b):
        """An integer that overflows wraps or saturates, depending on OpenVINO's kernel."""
        if e.is_float or not exact:
            return ...
        result = exact(a.astype(float), b.astype(float))
        is_narrow = (a == a.astype(np.int32)) & (b == b.astype(np.int32))
        return (
            is_narrow
            & (result >= max(edges(e.dtype)[0], -(2**24)))
            & (result <= min(edges(e.dtype)[-1], 2**24))
        )

    return e(op, *e.pairs(fits))


@case("Divide FloorMod Mod", NUMBERS)
def quotient(e, op):
    def is_defined(a, b):
        if not e.is_float:
            return (b != 0) & ((b != -1) | (a != np.iinfo(a.dtype).min))
        # OpenVINO takes a remainder from the rounded quotient, so it has none past 2^24.
        return (op == "Divide") | (np.abs(a / b) < 100) & np.isfinite(b) & (np.abs(b) > 0.2) & (
            a % 0.25 == 0
        ) & (b % 0.25 == 0) & (np.abs(a) < 2**24)

    a, b = e.pairs(is_defined)
    return [e(op, a, b), *([e(op, a, b, m_pythondiv=False)] if op == "Divide" else [])]


@case("Power", NUMBERS)
def power(e, op):
    def fits(a, b):
        """OpenVINO takes an integer power in floats."""
        sizes = np.abs(a.astype(float) ** b.astype(float)), np.abs(b.astype(float))
        return e.is_float | (np.maximum(*sizes) < min(edges(e.dtype)[-1], 2**24))

    return [
        e(op, *e.pairs(fits)),
        *(e(op, e.edges(), e.own(y)) for y in (0.5, -1, 2) if e.is_float),
    ]


@case("Clamp", NUMBERS)
def clamp(e, op):
    limits = [
        (0, 2**31 - 1),
        (-1, 300),
        (-2.5, 7.5),
        (0.5, 2**24 + 1),
        (-1e300, 1e300),
        (-3e9, 40000),
    ]
    return [e(op, e.edges(), min=float(low), max=float(high)) for low, high in limits]


@case("Convert ConvertLike", PORT_TYPES)
def convert(e, op):
    def to(x, name):
        if op == "Convert":
            return e(op, x, destination_type=name_of(name))
        return e(op, x, np.zeros(1, name))

    # Past int32, a float's cast is not defined. An integer stops at 65504 in OpenVINO's float16.
    x = e.edges(lambda x: np.abs(x.astype(float)) < (2**31 if e.is_float else 65520))
    results = [to(x, name) for name in PORT_TYPES]
    # The plugin skips a round trip through float16, and only Convert has reference code.
    floats = ("float16", "float64") if op == "Convert" else ()
    return results + [to(to(e.edges() if e.is_float else x, name), "float32") for name in floats]


@case("FakeQuantize")
def fake_quantize(e, op):
    x = e.given(e.own([*edges(e.dtype)[1:], *e.random.uniform(-2, 2, 40)])[:, None].repeat(4, 1))
    limits = [(-1.1, 1.37, 0, 4), (1.1, -1.37, 0, 4), (0.5, 0.5, -1, 1), (0, 3.1, 5, -5)]
    return [
        *(e(op, x, *map(e.own, four), levels=5) for four in limits),
        e(op, x, *(e.given(column[None]) for column in e.own(limits).T), levels=256),
    ]


table(
    FLOATS,
    Elu=lambda e, op: e(op, e.edges(), alpha=0.5),
    Gelu=lambda e, op: [e(op, e.edges(), approximation_mode=mode) for mode in ("ERF", "TANH")],
    # OpenVINO takes NaN to 1.
    HardSigmoid=lambda e, op: e(op, e.edges(lambda x: x == x), e.own(0.25), e.own(0.5)),
    Round=lambda e, op: e(op, e.edges(), mode="half_to_even"),
    Selu=lambda e, op: e(op, e.edges(), e.own([1.5]), e.own([2])),
)

# Along axes.

NO_AXES = np.zeros(0, np.int64)


@case("ReduceL1 ReduceMean ReduceProd ReduceSum ReduceL2", ("float32", "int32", "int64"))
def reduction(e, op):
    return [e(op, e.spotted(4, 3, 5), axes, keep_dims=False) for axes in ([1], [0, -1], NO_AXES)]


@case("ReduceMax ReduceMin", NUMBERS)
@case("ReduceLogicalAnd ReduceLogicalOr", ["bool"])
def extreme(e, op):
    # Whether OpenVINO keeps a NaN depends on its place in the row.
    return [e(op, e.drawn(40, size, nan=False), [1], keep_dims=True) for size in (1, 3)]


@case("TopK", NUMBERS)
def top_k(e, op):
    x = e.drawn(20, 6, nan=False)
    return [
        e(op, x, 3, axis=1, mode=mode, sort="value", index_element_type="i32", stable=True)
        for mode in ("max", "min")
    ]


@case("LogSoftmax Softmax")
def of_rows(e, op):
    # The plugin gives numbers for some rows that hold NaN or +inf.
    rows = pairs(e.dtype, e.dtype, lambda a, b: (op == "Softmax") | np.isfinite(np.maximum(a, b)))
    return e(op, e.given(np.stack(rows, 1)), axis=1)


# Movement.

table(
    PORT_TYPES,
    Broadcast=lambda e, op: [
        e(op, e.drawn(20, 1), [2, 20, 3], mode="numpy"),
        e(op, e.drawn(4), [4, 3], [0], mode="explicit"),
    ],
    Concat=lambda e, op: e(op, e.drawn(2, 9), e.drawn(3, 9), axis=0),
    DepthToSpace=lambda e, op: e(op, e.drawn(1, 8, 2, 3), block_size=2, mode="depth_first"),
    Gather=lambda e, op: [
        e(op, e.drawn(2, 200), e.given(np.array([[-100, 2], [-1, 0]], index)), 1, batch_dims=batch)
        for index, batch in (("int8", 0), ("int32", 1))
    ],
    GatherElements=lambda e, op: e(op, e.drawn(3, 9), e.given([[0, 8], [3, 0], [1, 1]]), axis=1),
    GatherND=lambda e, op: e(
        op, e.drawn(3, 4, 5), e.given([[-3, 3], [2, -4], [-1, -1]]), batch_dims=0
    ),
    Pad=lambda e, op: [
        *(
            e(op, e.drawn(2, 5), [1, -1], [0, 2], np.array(fill), pad_mode="constant")
            for fill in edges(e.dtype)[[0, -1]]
        ),
        *(
            e(op, e.drawn(3, 4), [2, -2], [-1, 3], pad_mode=mode)
            for mode in ("edge", "reflect", "symmetric")
        ),
    ],
    Reshape=lambda e, op: e(op, e.drawn(2, 3, 4), [0, -1], special_zero=True),
    ScatterNDUpdate=lambda e, op: e(op, e.drawn(3, 4, 2), [[-3, 3], [2, -4]], e.drawn(2, 2)),
    Select=lambda e, op: e(op, e.given(e.random.random(40) < 0.5), e.drawn(40), e.drawn(3, 1)),
    ShapeOf=lambda e, op: e(op, e.drawn(2, 3), output_type="i32"),
    ShuffleChannels=lambda e, op: e(op, e.drawn(1, 6, 2, 2), axis=1, group=2),
    Slice=lambda e, op: [
        e(op, e.drawn(9), [start], [end], [step], [0])
        for start, end, step in (
            (INT64.min, INT64.max, 2),
            (INT64.max, INT64.min, -3),
            (1, 5, 100),
            (-100, -100, -1),
        )
    ],
    SpaceToDepth=lambda e, op: e(op, e.drawn(1, 2, 4, 6), block_size=2, mode="blocks_first"),
    Split=lambda e, op: e(op, e.drawn(6, 4), 0, num_splits=3),
    Squeeze=lambda e, op: [e(op, e.drawn(1, 20, 1), axes) for axes in ([-1], NO_AXES)],
    StridedSlice=lambda e, op: ops.strided_slice(
        e.drawn(4, 9),
        [-1, 2**31 - 1],
        [0, -(2**31)],
        [1, -2],
        [0, 0],
        [0, 0],
        [0, 0],
        [1, 0],
        [0, 0],
    ),
    Tile=lambda e, op: e(op, e.drawn(4, 5), [2, 1, 3]),
    Transpose=lambda e, op: e(op, e.drawn(2, 3, 4), NO_AXES),
    Unsqueeze=lambda e, op: e(op, e.drawn(20), [-1, 0]),
    VariadicSplit=lambda e, op: e(op, e.drawn(7, 4), 0, [2, -1, 1]),
)


@case("Range", ("float32", "int32", "int64"))
def count(e, op):
    limits = [(2**24 + 1, 2**24 + 9, 3), np.float32([0.5, 7.9, 2.5])][e.is_float :]
    shift = e.given(e.own(0))
    return [e("Add", e(op, *each, output_type=name_of(e.dtype)), shift) for each in limits]


# Sums of products, windows and normalisation.

WINDOW = {"strides": [2, 2], "pads_begin": [1, 0], "pads_end": [0, 1]}


@case("Convolution ConvolutionBackpropData GroupConvolution GroupConvolutionBackpropData")
def convolution(e, op):
    weights = e.ordinary(2, 2, 2, 3, 3) if "Group" in op else e.ordinary(4, 4, 3, 3)
    return e(op, e.spotted(1, 4, 12, 12), weights, dilations=[1, 1], **WINDOW)


@case("AdaptiveAvgPool AdaptiveMaxPool AvgPool MaxPool")
def pool(e, op):
    x = e.spotted(1, 2, 7, 8, **({"spots": [np.inf]} if "Max" in op else {}))
    if op.startswith("Adaptive"):
        return e(op, x, [3, 5], **({"index_element_type": "i32"} if "Max" in op else {})).output(0)
    rest = {"dilations": [1, 1]} if op == "MaxPool" else {"exclude-pad": True}
    return e(op, x, kernel=[2, 3], **WINDOW, **rest, opset="opset14").output(0)


@case("Interpolate", ("float32", "uint8", "int8"))
def interpolate(e, op):
    def resized(x, mode):
        return ops.interpolate(x, np.float32([2, 2]), mode, "scales", axes=[2, 3])

    x = e.spotted(1, 2, 9, 8, spots=[np.nan]) if e.is_float else e.drawn(1, 2, 9, 8)
    return [resized(x, mode) for mode in ("nearest", "linear", "linear_onnx", "cubic")]


@case("Interpolate", ("float32", "uint8"))
def first_interpolate(e, op):
    x = e.ordinary(1, 2, 9, 8) if e.is_float else e.drawn(1, 2, 9, 8)
    return [
        e(op, x, sizes, opset="opset1", axes=[2, 3], mode=mode, align_corners=aligns)
        for mode in (("nearest", "linear") if e.is_float else ("nearest",))
        for sizes in ([14, 19], [4, 5])
        for aligns in (False, True)
    ]


@case("GridSample")
def grid_sample(e, op):
    e.slack = 2e-5
    x, grid = e.ordinary(1, 2, 5, 4), e.given(e.own(e.random.uniform(-2, 2, (1, 3, 6, 2))))
    return [
        e(op, x, grid, mode=mode, padding_mode=padding, align_corners=aligns)
        for mode in ("nearest", "bilinear", "bicubic")
        for padding in ("zeros", "border", "reflection")
        for aligns in (False, True)
    ]


@case("GRUCell GRUSequence LSTMCell LSTMSequence RNNCell RNNSequence")
def recurrent(e, op):
    e.slack = 2e-5
    functions = {"G": ["sigmoid", "tanh"], "L": ["sigmoid", "relu", "tanh"], "R": ["tanh"]}[op[0]]
    rows = 5 * {"G": 3, "L": 4, "R": 1}[op[0]]
    settings = {"hidden_size": 5, "activations": functions}
    if op[0] == "G":
        settings["linear_before_reset"] = e.fixes_operands
    time, ways, lengths = [], [], []
    if op.endswith("Sequence"):
        time, ways, lengths = [4], [2], [np.int32([4, 2, 4])]
        settings["direction"] = "bidirectional"

    def some(*shape):
        return e.own(e.random.uniform(-1, 1, shape))

    x = e.given(some(3, *time, 6))
    states = [e.given(some(3, *ways, 5)) for _ in range(2 if op[0] == "L" else 1)]
    biases = some(*ways, rows + 5 * settings.get("linear_before_reset", 0))
    weights = some(*ways, rows, 6), some(*ways, rows, 5), biases
    return e(op, x, *states, *lengths, *weights, **settings)


@case("NormalizeL2")
def normalize(e, op):
    x = e.spotted(8, 5, spots=[np.inf, 0])
    return [
        e(op, x, axes, eps=1e-3, eps_mode=mode)
        for axes in ([1], NO_AXES)
        for mode in ("add", "max")
    ]


table(
    ("float32", "int32", "int64"),
    CumSum=lambda e, op: e(op, e.spotted(6, 7), 1, exclusive=True, reverse=True),
    MatMul=lambda e, op: e(
        op, e.spotted(2, 6, 4), e.ordinary(3, 4), transpose_a=False, transpose_b=True
    ),
)
table(
    FLOATS,
    BatchNormInference=lambda e, op: e(
        op,
        e.spotted(2, 3, 4),
        *map(e.own, ([0, 1, -2], [1, 2, 3], [3, 2, 1], [1, 0, 3])),
        epsilon=1e-3,
    ),
    GroupNormalization=lambda e, op: e(
        op, e.spotted(4, 4, 3), e.ordinary(4), e.ordinary(4), num_groups=2, epsilon=1e-5
    ),
    LRN=lambda e, op: e(op, e.spotted(1, 6, 4, 4), [1], alpha=0.5, beta=0.75, bias=1.0, size=3),
    MVN=lambda e, op: [
        e(op, e.spotted(8, 5), axes, normalize_variance=divides, eps=1e-3, eps_mode=mode)
        for axes in ([1], NO_AXES)
        for divides, mode in ((True, "inside_sqrt"), (True, "outside_sqrt"), (False, "inside_sqrt"))
    ],
    ScaledDotProductAttention=lambda e, op: e(
        op,
        e.spotted(1, 2, 4, 3, spots=[np.nan]),
        e.ordinary(1, 2, 4, 3),
        e.ordinary(1, 2, 4, 3),
        causal=True,
    ),
)
