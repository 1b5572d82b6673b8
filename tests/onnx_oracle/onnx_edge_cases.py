"""For each ONNX operator, small graphs that put edge values of one element type through it."""

from collections import defaultdict

import edge_values
import numpy as np
from builder import Builder
from edge_values import PORT_TYPES, edges, pairs
from onnx import TensorProto, helper, numpy_helper

CASES = defaultdict(list)
INT64 = np.iinfo(np.int64)


class Edges(Builder):
    """It draws values of `dtype`, and gives them to the operator as `held_in`."""

    def __init__(self, dtype, seed, held_in=None):
        super().__init__(23, seed)
        self.dtype, self.held_in = np.dtype(dtype), np.dtype(held_in or dtype)
        self.is_float = self.dtype.kind == "f"
        self.fixes_operands = seed % 2 == 1
        self.arrays = []
        self.slack = 0

    def fixed(self, array):
        array = np.asarray(array)
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def own(self, values):
        return self.fixed(np.asarray(values, self.dtype).astype(self.held_in))

    def given(self, array):
        """Computed, unless this seed has constants after the first. Any type can be gathered."""
        self.arrays.append(array := np.asarray(array))
        if self.fixes_operands and self.inputs:
            return self.fixed(array)
        name = f"x{len(self.inputs)}"
        if array.dtype.name in PORT_TYPES:
            self.inputs[name] = array
            return name
        self.inputs[name] = np.arange(array.size).reshape(array.shape)
        return self.Gather(self.fixed(array.ravel()), name)

    def of(self, array):
        return self.given(np.asarray(array, self.dtype).astype(self.held_in))

    def drawn(self, *shape, **options):
        return self.of(edge_values.drawn(self.random, self.dtype, shape, **options))

    def ordinary(self, *shape):
        return self.of(edge_values.ordinary(self.random, self.dtype, shape))

    def spotted(self, *shape, **options):
        self.slack = 2e-2 if self.dtype.itemsize == 2 else 2e-5
        return self.of(edge_values.spotted(self.random, self.dtype, shape, **options))

    def pairs(self, keep=None):
        return map(self.of, pairs(self.dtype, self.dtype, keep))

    def edges(self, keep=lambda x: ...):
        values = edges(self.dtype)
        return self.of(values[keep(values)])

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def apply(self, op, *inputs, **attributes):
        domain, _, name = op.rpartition(".")
        return getattr(self, name)(*inputs, **attributes, **({"domain": domain} if domain else {}))


def case(names):
    """Registers `fill(e, op)` for each of those operators."""

    def register(fill):
        for name in names.split():
            CASES[name].append(fill)
        return fill

    return register


def table(**fills):
    for name, fill in fills.items():
        CASES[name].append(lambda e, _, fill=fill: fill(e))


def code_of(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


# Functions of elements.


@case(
    "Abs Acos Acosh Asin Asinh Atan Atanh Ceil Celu Cos Cosh Dropout Elu Erf Exp Floor Gelu "
    "HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Log Mish Neg Not Reciprocal Relu Round "
    "Selu Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu "
    "Expm1 Log1p com.microsoft.Gelu"
)
def of_one(e, op):
    # ONNX Runtime's sign of a NaN is NaN in float32, but 0 in float16.
    return e.apply(op, e.edges(lambda x: (x == x) | (op != "Sign" or e.dtype != np.float16)))


@case("Celu Elu HardSigmoid LeakyRelu Selu Swish ThresholdedRelu")
def with_alpha(e, op):
    return [e.apply(op, e.edges(), alpha=alpha) for alpha in (-1.5, 3.0)]


@case("Add And Equal Greater GreaterOrEqual Less LessOrEqual Max Mean Min Mul Or PRelu Sub Sum Xor")
def of_two(e, op):
    return e.apply(op, *e.pairs(lambda a, b: ~np.isinf(a + b) | np.isinf(a) | (op != "Mean")))


@case("Add Div Max Min Mul Sub")
def with_one_constant(e, op):
    x = e.edges(lambda x: (x != 0) & (x != -1) | e.is_float)
    limits = [edges(e.dtype)[-1], 3]
    return [e.apply(op, *both) for y in limits for both in ((x, e.own(y)), (e.own(y), x))]


def has_quotient(a, b):
    """An integer's quotient by 0, and the least integer's by -1, are not defined."""
    return ... if a.dtype.kind == "f" else (b != 0) & ((b != -1) | (a != np.iinfo(a.dtype).min))


@case("Div")
def quotient(e, _):
    return e.Div(*e.pairs(has_quotient))


@case("Mod")
def modulo(e, _):
    a, b = e.pairs(has_quotient)
    return [e.Mod(a, b, fmod=fmod) for fmod in ([1] if e.is_float else [0, 1])]


@case("Pow")
def power(e, _):
    def fits(a, b):
        """An integer power that its type cannot hold is not defined."""
        # ONNX Runtime rounds integer exponents and powers to float64, and tegula does not.
        is_exact = (b.dtype.kind == "f") | (np.abs(b.astype(float)) < 2**53)
        if e.is_float:
            return is_exact
        most = min(np.iinfo(a.dtype).max, 2**62 if b.dtype.kind == "f" else 2**53)
        return is_exact & (np.abs(a.astype(float) ** b.astype(float)) < most)

    results = []
    for other in ("float32", "float64", "int32", "int64"):
        a, b = pairs(e.dtype, other, fits)
        results.append(e.Pow(e.of(a), e.given(b)))
    x = e.edges() if e.is_float else e.of([1, 3, 7, 11 if e.dtype.itemsize == 8 else 2])
    powers = (0.5, 2, 3, -1, 17 if e.dtype.itemsize == 8 else 11)
    return results + [e.Pow(x, np.float32(exponent)) for exponent in powers]


@case("Clip")
def clip(e, _):
    x = e.edges()
    limits = [edge_values.drawn(e.random, e.dtype, 2) for _ in range(12)]
    return [
        e.Clip(x),
        *(e.Clip(x, e.own(low), e.own(high)) for low, high in limits),
        *(e.Clip(x, e.of(low)) for low, _ in limits[:3]),
        *(e.Clip(x, "", e.own(high)) for _, high in limits[:3]),
    ]


@case("Cast CastLike")
def cast(e, op):
    results = []
    for name in (*PORT_TYPES, "uint16", "uint32", "float16", "float64"):

        def fits(x, to=name):
            """A float that an integer type cannot hold has no defined cast."""
            if not e.is_float or np.dtype(to).kind not in "iu":
                return ...
            return (x.astype(float) >= np.iinfo(to).min) & (x.astype(float) < np.iinfo(to).max)

        x = e.edges(fits)
        like = e.fixed(np.zeros(1, name))
        results.append(e.Cast(x, to=code_of(name)) if op == "Cast" else e.CastLike(x, like))
    narrow = e.Cast(e.edges(), to=TensorProto.BFLOAT16)
    return [*results, e.Cast(e.Identity(narrow), to=TensorProto.FLOAT)]


@case("Shrink")
def shrink(e, _):
    e.slack = 1e-6  # ONNX Runtime computes every type in float32.
    x = e.edges(lambda x: e.is_float | (np.abs(x.astype(float)) < 2**23))
    return [e.Shrink(x), e.Shrink(x, bias=1.5, lambd=2.5)]


@case("Gelu")
def gelu_by_tanh(e, _):
    e.slack = 1e-7  # ONNX's definition has its constants in float32.
    return e.Gelu(e.edges(), approximate="tanh")


table(
    IsInf=lambda e: e.IsInf(e.edges(), detect_negative=0),
    Where=lambda e: e.Where(e.given(e.random.random(40) < 0.5), e.drawn(40), e.drawn(3, 1)),
)

# Along axes.


@case(
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMean ReduceProd ReduceSum ReduceSumSquare"
)
def reduction(e, op):
    x = e.spotted(4, 3, 5)
    if op == "ReduceProd" and e.dtype.kind == "u":
        return e.apply(op, x, [1])
    if op == "ReduceLogSum":
        x = e.Abs(x)
    return [
        e.apply(op, x, [1]),
        e.apply(op, x, [0, -1], keepdims=0),
        e.apply(op, x, noop_with_empty_axes=1),
    ]


@case("ReduceL1 ReduceL2 ReduceLogSumExp ReduceMean ReduceSum")
def reduction_of_two(e, op):
    def fits(a, b):
        """ONNX Runtime adds integers in float64. Beside -inf, it forgets to lower the exponent."""
        if e.is_float:
            return (np.minimum(a, b) != -np.inf) | (op != "ReduceLogSumExp")
        most = 2**53 if e.dtype.kind == "i" else np.iinfo(a.dtype).max
        return np.abs(a.astype(float)) + np.abs(b.astype(float)) < most

    return e.apply(op, e.of(np.stack(pairs(e.dtype, e.dtype, fits), 1)), [1], keepdims=0)


@case("ReduceMax ReduceMin")
def extreme(e, op):
    # Whether ONNX Runtime keeps a NaN depends on its place in the row.
    return [e.apply(op, e.drawn(40, size, nan=False), [1]) for size in (1, 3)]


@case("ArgMax ArgMin")
def best_index(e, op):
    x = e.drawn(40, 4, nan=False)  # ONNX does not say where NaN ranks.
    return [e.apply(op, x, axis=1, select_last_index=last) for last in (0, 1)]


@case("TopK")
def top_k(e, _):
    x = e.drawn(20, 6, nan=False)
    return [y for largest in (0, 1) for y in e.TopK(x, [3], largest=largest, outputs=2)]


@case("CumProd CumSum")
def running(e, op):
    x = e.spotted(6, 7) if e.is_float else e.drawn(6, 7)
    return [e.apply(op, x, 1, exclusive=flag, reverse=e.pick(0, 1)) for flag in (0, 1)]


@case("Hardmax LogSoftmax Softmax")
def of_rows(e, op):
    def is_defined(a, b):
        """NaN has no rank. In float64, ONNX Runtime takes a number for the logarithm of NaN."""
        return np.isfinite(a + b) | (op == "Softmax" or (op, e.dtype) == ("LogSoftmax", "float32"))

    return e.apply(op, e.of(np.stack(pairs(e.dtype, e.dtype, is_defined), 1)))


# Movement.

table(
    Concat=lambda e: e.Concat(e.drawn(2, 9), e.drawn(3, 9), axis=0),
    Constant=lambda e: e.Concat(
        e.drawn(2),
        e.Constant(value=numpy_helper.from_array(edges(e.dtype).astype(e.held_in))),
        axis=0,
    ),
    ConstantOfShape=lambda e: [
        e.ConstantOfShape(
            e.Shape(e.drawn(2)), value=numpy_helper.from_array(limit.astype(e.held_in))
        )
        for limit in (edges(e.dtype)[:1], edges(e.dtype)[-1:])
    ],
    DepthToSpace=lambda e: e.DepthToSpace(e.drawn(1, 8, 2, 3), blocksize=2),
    Expand=lambda e: e.Expand(e.drawn(20, 1), [2, 1, 3]),
    EyeLike=lambda e: [e.EyeLike(e.drawn(3, 4), k=k) for k in (-1, 2**40)],
    Flatten=lambda e: e.Flatten(e.drawn(2, 3, 4), axis=-1),
    Gather=lambda e: e.Gather(e.drawn(3, 9), e.given([-3, 2, -1, 0])),
    GatherElements=lambda e: e.GatherElements(e.drawn(3, 9), e.given([[-9, 8], [-1, 0]]), axis=1),
    GatherND=lambda e: e.GatherND(e.drawn(3, 4, 5), e.given([[-3, 3], [2, -4], [-1, -1]])),
    NonZero=lambda e: e.NonZero(e.own(edges(e.dtype))),
    OneHot=lambda e: [
        e.OneHot(e.given(edges(indices)[1:]), 4, e.drawn(2)) for indices in ("int64", "int32")
    ],
    Pad=lambda e: [
        *(e.Pad(e.drawn(2, 5), [1, -1, 0, 2], e.own(fill)) for fill in edges(e.dtype)[[0, -1]]),
        *(e.Pad(e.drawn(3, 6), [2, -1, -1, 3], mode=mode) for mode in ("edge", "wrap")),
        e.Pad(e.drawn(4, 6), [2, -1, -1, 3], mode="reflect"),
    ],
    Reshape=lambda e: e.Reshape(e.drawn(2, 3, 4), [0, -1]),
    ScatterND=lambda e: e.ScatterND(e.drawn(3, 4, 2), [[-3, 3], [2, -4]], e.drawn(2, 2)),
    Shape=lambda e: e.Sub(e.Shape(e.drawn(2, 3, 4), start=-(2**40), end=-1), [5]),
    Size=lambda e: e.Sub(e.Size(e.drawn(2, 3)), 7),
    Slice=lambda e: [
        e.Slice(e.drawn(9), [start], [end], [0], [step])
        for start, end, step in (
            (INT64.min, INT64.max, 2),
            (INT64.max, INT64.min, -3),
            (1, 5, INT64.max),
            (-100, -100, -1),
        )
    ],
    SpaceToDepth=lambda e: e.SpaceToDepth(e.drawn(1, 2, 4, 6), blocksize=2),
    Split=lambda e: e.Split(e.drawn(7, 4), num_outputs=3, outputs=3),
    Squeeze=lambda e: e.Squeeze(e.drawn(1, 20, 1)),
    Tile=lambda e: e.Tile(e.drawn(4, 5), [2, 3]),
    Transpose=lambda e: e.Transpose(e.drawn(2, 3, 4)),
    Trilu=lambda e: [e.Trilu(e.drawn(5, 6), e.given(k), upper=e.pick(0, 1)) for k in (-1, 2**40)],
    Unsqueeze=lambda e: e.Unsqueeze(e.drawn(20), [-1, 0]),
)


@case("Range")
def count(e, _):
    if e.is_float:
        return e.Range(e.own(2**10), e.own(2**10 - 4.5), e.own(-1.5))
    low, high = (int(limit) for limit in edges(e.dtype)[[0, -1]] // 256)
    return [e.Range(*map(e.own, each)) for each in ((high - 7, high, 3), (low + 4, low, -1))]


def subgraph(nodes, inputs, outputs):
    def ports(types):
        return [helper.make_tensor_value_info(name, code, None) for name, code in types.items()]

    return helper.make_graph(nodes, "inner", ports(inputs), ports(outputs))


@case("If Loop Scan")
def control(e, op):
    own, node = code_of(e.held_in), helper.make_node
    x = e.drawn(3, 9)
    if op == "If":
        first, second = (
            subgraph([node("Identity", [y], [y + "_"])], {}, {y + "_": own})
            for y in (x, e.drawn(3, 9))
        )
        return e.If(e.given(e.pick(False, True)), then_branch=first, else_branch=second)
    copies = [node("Identity", ["row"], ["next"]), node("Identity", ["last"], ["slice"])]
    if op == "Scan":
        body = subgraph(copies, {"last": own, "row": own}, {"next": own, "slice": own})
        return e.Scan(e.drawn(9), x, body=body, num_scan_inputs=1, outputs=2)
    body = subgraph(
        [node("Gather", [x, "i"], ["row"]), node("Identity", ["go"], ["on"]), *copies],
        {"i": TensorProto.INT64, "go": TensorProto.BOOL, "last": own},
        {"on": TensorProto.BOOL, "next": own, "slice": own},
    )
    for port in body.input[:2]:
        port.type.tensor_type.shape.SetInParent()
    return e.Loop(3, True, e.drawn(9), body=body, outputs=2)


# Sums of products, windows and normalisation.


def factors(e, *shape):
    return e.spotted(*shape) if e.is_float else e.drawn(*shape)


table(
    MatMul=lambda e: [
        e.MatMul(factors(e, 2, 6, 4), e.ordinary(*shape)) for shape in ((4, 3), (2, 4, 3), (4,))
    ],
    Gemm=lambda e: [
        e.Gemm(e.spotted(6, 4), e.ordinary(4, 5), e.spotted(5), **settings)
        for settings in ({}, {"alpha": 2.0, "beta": 0.5}, {"beta": 0.0})
    ],
    Einsum=lambda e: [
        e.Einsum(e.spotted(*first), *(e.ordinary(*shape) for shape in rest), equation=equation)
        for equation, first, *rest in (
            ("ij,jk->ik", (6, 3), (3, 2)),
            ("ij,jk->ik", (6, 1), (3, 2)),
            ("ij,ij->i", (6, 3), (1, 1)),
            ("bij,bij->b", (6, 1, 3), (1, 4, 1)),
            ("...j,...j,j", (6, 1, 1), (1, 2, 1), (3,)),
            ("ii->i", (5, 5)),
        )
    ],
    Conv=lambda e: [
        e.Conv(
            e.spotted(1, 4, 12, 12),
            e.ordinary(4, 4 // group, 3, 3),
            e.ordinary(4),
            group=group,
            pads=[1] * 4,
            dilations=[step, 1],
        )
        for group, step in ((1, 1), (4, 1), (2, 2))
    ],
    ConvTranspose=lambda e: [
        e.ConvTranspose(
            e.spotted(1, 2, *[7] * axes),
            e.ordinary(2, 2, *[size] * axes),
            strides=[2] * axes,
            dilations=[step] * axes,
        )
        for axes, size, step in ((1, 3, 1), (2, 3, 1), (2, 1, 1), (2, 2, 3), (3, 2, 2))
    ],
    BatchNormalization=lambda e: e.BatchNormalization(
        e.spotted(2, 3, 4), e.of([0, 1, -2]), e.ordinary(3), e.ordinary(3), e.of([1, 0, 3])
    ),
    GroupNormalization=lambda e: e.GroupNormalization(
        e.spotted(4, 4, 3), e.ordinary(4), e.ordinary(4), num_groups=2
    ),
    InstanceNormalization=lambda e: e.InstanceNormalization(
        e.spotted(3, 3, 5), e.ordinary(3), e.ordinary(3)
    ),
    # ONNX Runtime's running sum carries NaN to every later channel, so each window has them all.
    LRN=lambda e: e.LRN(e.spotted(1, 3, 4, 4, spots=[np.nan]), size=5, alpha=0.5),
    LayerNormalization=lambda e: e.LayerNormalization(
        e.spotted(8, 5), e.ordinary(5), e.ordinary(5)
    ),
    LpNormalization=lambda e: [
        e.LpNormalization(e.of(np.stack(pairs(e.dtype, e.dtype), 1)), p=p) for p in (1, 2)
    ],
    MeanVarianceNormalization=lambda e: e.MeanVarianceNormalization(e.spotted(2, 6, 2, 3)),
    RMSNormalization=lambda e: e.RMSNormalization(e.spotted(8, 5), e.ordinary(5)),
)


@case("AveragePool LpPool MaxPool")
def pool(e, op):
    # ONNX Runtime's maximum starts from the least finite float, and its NaN depends on the kernel.
    x = (
        e.spotted(1, 2, 7, 8, **({"spots": [np.inf]} if op == "MaxPool" else {}))
        if e.is_float
        else e.drawn(1, 2, 7, 8)
    )
    return [
        e.apply(op, x, kernel_shape=[2, 3], pads=[1, 0, 0, 2], dilations=[step, 1])
        for step in (1, 2)
    ]


@case("GlobalAveragePool GlobalLpPool GlobalMaxPool")
def global_pool(e, op):
    return e.apply(
        op, e.spotted(2, 4, 2, 3, spots=[np.inf, -np.inf] + [np.nan] * ("Max" not in op))
    )


@case("Resize")
def resize(e, _):
    nearest = e.Resize(e.drawn(1, 2, 3, 4), "", [1, 1, 2, 1.5])
    if e.dtype.kind == "b":
        return nearest
    if not e.is_float:
        x = e.of(e.random.integers(0, 128, (1, 1, 8, 8)))
        linear = e.Resize(x, "", [1, 1, 2, 2.0], mode="linear")
        return [
            nearest,
            linear,
            e.Resize(x, "", [1, 1, 0.5, 0.5], mode="linear", antialias=1, exclude_outside=1),
        ]
    # ONNX Runtime also spreads NaN along an axis that keeps its size, so those have one element.
    return [
        nearest,
        *(
            e.Resize(e.spotted(*shape), "", scales, **settings)
            for shape, scales, settings in (
                ((1, 1, 14), [1, 1, 2.0], {"mode": "linear"}),
                ((7, 8), [2, 1.5], {"mode": "linear"}),
                ((1, 2, 6, 7), [1, 1, 3, 2.0], {"mode": "linear"}),
                ((1, 1, 4, 5, 6), [1, 1, 2, 2, 2.0], {"mode": "linear"}),
                ((1, 2, 12, 11), [1, 1, 2, 2.0], {"mode": "cubic"}),
                ((1, 2, 16, 20), [1, 1, 0.5, 0.4], {"mode": "linear", "antialias": 1}),
            )
        ),
    ]


@case("Upsample")
def upsample(e, _):
    return e.Upsample(e.drawn(1, 2, 3, 4), [1, 1, 2, 2.0])


@case("Attention")
def attention(e, _):
    mask = np.tril(np.ones((4, 4), bool))
    queries = e.spotted(1, 2, 4, 3, spots=[np.nan])
    return e.Attention(queries, e.ordinary(1, 2, 4, 3), e.ordinary(1, 2, 4, 3), e.given(mask))


@case("GRU LSTM RNN")
def recurrent(e, op):
    rows = 2 * {"RNN": 1, "GRU": 3, "LSTM": 4}[op]
    x = edge_values.ordinary(e.random, e.dtype, (4, 3, 2))
    x[3, 0], x[1, 1, 0] = np.nan, 1e4  # The NaN lies past the end of its sequence.
    e.slack = 2e-2 if e.dtype.itemsize == 2 else 2e-5
    weights = e.of(x), e.ordinary(1, rows, 2), e.ordinary(1, rows, 2)
    return e.apply(
        op,
        *weights,
        "",
        e.given(np.int32([3, 4, 0])),
        e.ordinary(1, 3, 2),
        hidden_size=2,
        outputs=2,
    )


# Quantized operators. Scales of few digits make many ties.


def steps(e, *shape):
    limits = np.iinfo(e.dtype)
    return e.random.integers(limits.min, limits.max, shape, e.dtype, endpoint=True)


def scaling(e, low=10, high=50):
    return np.float32(e.random.integers(low, high) / 1000), e.own(steps(e))


@case("QuantizeLinear com.microsoft.QuantizeLinear")
def quantize(e, op):
    x = e.given(edges("float32")[1:].reshape(-1, 2))  # NaN has no defined step.
    zero = e.Identity(e.own(edges(e.dtype)[e.pick(0, 2, -1)]))
    return [e.apply(op, x, 1.0, zero), e.apply(op, x, [0.2, 1e-30], e.own(steps(e, 2)), axis=1)]


@case("DequantizeLinear com.microsoft.DequantizeLinear")
def dequantize(e, op):
    zero = e.own(0 if e.dtype == np.int32 else edges(e.dtype)[-1])
    return [e.apply(op, e.edges(), scale, zero) for scale in (0.1, -2.0, 0.0, 1e36, 1e-40)]


@case("DynamicQuantizeLinear")
def dynamic(e, _):
    rows = [0, -0.0], [1e-30, 3e-30], [-3e37, 1e38], [-127.5, 0.5, 1.5, 127.5], [-5, -1]
    return [y for row in rows for y in e.DynamicQuantizeLinear(e.of(row), outputs=3)]


@case("ConvInteger MatMulInteger")
def raw_products(e, op):
    shapes = ((1, 3, 5, 5), (2, 3, 3, 3)) if op == "ConvInteger" else ((5, 40), (40, 3))
    return e.apply(op, *(e.drawn(*shape) for shape in shapes), e.own(steps(e)), e.own(steps(e)))


@case("QLinearConv QLinearMatMul com.microsoft.QGemm")
def scaled_products(e, op):
    shapes = ((1, 3, 9, 9), (4, 3, 3, 3)) if op == "QLinearConv" else ((50, 20), (20, 4))
    both = [part for shape in shapes for part in (e.drawn(*shape), *scaling(e))]
    bias = e.fixed(np.int32([0, -700, 2**31 - 2**22, 2**22 - 2**31]))
    result = scaling(e, 200, 900)
    rest = {"QLinearConv": (*result, bias), "QLinearMatMul": result}.get(op, (bias, *result))
    return e.apply(op, *both, *rest)


@case("com.microsoft.QLinearAdd com.microsoft.QLinearMul")
def quantized_pairs(e, op):
    column = np.arange(256).astype(e.dtype)[:, None]
    square = np.repeat(column, 256, 1)
    return [
        e.apply(op, e.of(a), *scaling(e), e.of(b), *scaling(e), *scaling(e))
        for a, b in (
            (square, square.T),
            (column, square.T),
            (square.T, column),
            (column, column[77, 0]),
            (column[5], column),
        )
    ]


@case("com.microsoft.QLinearLeakyRelu com.microsoft.QLinearSigmoid com.microsoft.QLinearConcat")
def quantized_function(e, op):
    x = e.of(np.arange(256).astype(e.dtype))
    if op.endswith("Concat"):
        return e.apply(op, *scaling(e), x, *scaling(e), x, *scaling(e), axis=0)
    return e.apply(op, x, *scaling(e), *scaling(e, 3, 20))


@case("com.microsoft.QLinearSoftmax")
def quantized_softmax(e, op):
    return e.apply(
        op,
        e.of(steps(e, 200, 5)),
        *scaling(e),
        1 / 256,
        e.own(edges(e.dtype)[0]),
        axis=-1,
        opset=13,
    )


@case("com.microsoft.QLinearAveragePool com.microsoft.QLinearGlobalAveragePool")
def quantized_average(e, op):
    x, own = e.of(steps(e, 1, 300, 6, 6)), scaling(e)
    windows = [
        {"kernel_shape": [size] * 2, "pads": [pad] * 4} for size, pad in ((2, 0), (3, 1), (6, 0))
    ]
    return [
        e.apply(op, x, *own, *result, **window)
        for window in ([{}] if "Global" in op else windows)
        for result in (own, scaling(e))
    ]
