"""Operators that only the host has, or whose sizes depend on the data. As in composed_cases.py."""

import numpy as np
from composed_cases import case
from onnx import TensorProto, helper

INTEGERS = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64")


def any_bits(b, dtype, *shape):
    limits = np.iinfo(dtype)
    return b.given(b.random.integers(limits.min, limits.max, shape, dtype, endpoint=True))


@case("BitwiseAnd BitwiseOr BitwiseXor BitwiseNot")
def bitwise(b):
    dtype = b.pick(*INTEGERS)
    shapes = [(3, 4)] if b.op.endswith("Not") else [(3, 4), b.pick((4,), (2, 3, 1))]
    return b.apply(*(any_bits(b, dtype, *shape) for shape in shapes))


@case("BitShift")
def bit_shift(b):
    dtype = np.dtype(b.pick("uint8", "uint32", "uint64"))
    counts = b.random.integers(0, 8 * dtype.itemsize, 9, dtype)
    return b.apply(any_bits(b, dtype, 2, 9), b.given(counts), direction=b.pick("LEFT", "RIGHT"))


@case("BitCast")
def bit_cast(b):
    return b.apply(b.input(2, 5), to=b.pick(TensorProto.INT32, TensorProto.UINT32))


@case("Cast")
def wide_and_narrow_ports(b):
    inputs = [b.given(b.weights(7, spread=50).astype(t)) for t in ("float16", "float64")]
    inputs += [b.input(7, dtype=t, high=60_000) for t in ("uint16", "uint32", "uint64")]
    types = [TensorProto.FLOAT16, TensorProto.DOUBLE, TensorProto.FLOAT]
    whole = [TensorProto.UINT16, TensorProto.UINT32, TensorProto.UINT64]
    return [b.apply(x, to=b.pick(*types)) for x in inputs] + [
        b.apply(x, to=b.pick(*whole)) for x in inputs[2:]
    ]


def joining(b):
    return b.pick("none", "add", "mul", "max", "min")


@case("Scatter ScatterElements")
def scatter_elements(b):
    axis, join = b.pick(0, 1, -1), "none" if b.op == "Scatter" else joining(b)
    b.opset = 10 if b.op == "Scatter" else 18
    # Only a reduction defines what two updates of one place give.
    places = b.random.integers(-4, 4, (4, 4, 4))
    if join == "none":
        places = b.random.random(places.shape).argsort(axis)
    return b.apply(
        b.input(4, 4, 4),
        b.given(places[:3, :2, :3].copy()),
        b.input(3, 2, 3),
        axis=axis,
        **({} if join == "none" else {"reduction": join}),
    )


@case("ScatterND")
def scatter_points(b):
    join = joining(b)
    flat = b.random.choice(12, 6, replace=join != "none")
    points = np.stack([flat // 4 - b.pick(0, 3), flat % 4], -1).reshape(2, 3, 2)
    return b.apply(b.input(3, 4, 5), b.given(points), b.input(2, 3, 5), reduction=join)


@case("TensorScatter")
def cache_update(b):
    mode = b.pick("linear", "circular")
    starts = b.input(2, dtype=np.int64, high=4 if mode == "linear" else 9)
    return b.apply(b.input(2, 3, 5, 4), b.input(2, 3, 2, 4), b.maybe(starts), mode=mode)


@case("MaxUnpool")
def unpool(b):
    window = {"kernel_shape": [2, 2], "strides": [2, 2]}
    return b.apply(*b.MaxPool(b.input(2, 3, 6, 4), outputs=2, **window), **window)


@case("RandomNormal RandomUniform RandomNormalLike RandomUniformLike")
def noise(b):
    """With a seed, a first run gives ONNX Runtime's numbers."""
    b.opset = 21
    x, seed = b.input(3, 7), float(b.some(1, 1, 999)[0])
    spread = {"mean": 2.0, "scale": 3.0} if "Normal" in b.op else {"low": -1.0, "high": 4.0}
    if b.op.endswith("Like"):
        return b.apply(x, seed=seed, **spread)
    return b.Add(x, b.apply(shape=[3, 7], seed=seed, **spread))


@case("Bernoulli Multinomial")
def certain_draws(b):
    """Each outcome is certain, since the runtimes draw differently."""
    b.opset = 21
    is_chosen = np.eye(5, dtype=np.float32)[b.some(3, 0, 4)]
    if b.op == "Bernoulli":
        return b.apply(b.given(is_chosen), seed=1.0)
    return b.apply(b.given(is_chosen * 200), sample_size=4, seed=1.0)


@case("LSTM GRU RNN")
def long_recurrence(b):
    gates, directions = {"LSTM": 4, "GRU": 3, "RNN": 1}[b.op], b.pick(1, 2)
    b.opset = 21
    return b.apply(
        b.input(600, 2, 2),
        *(b.weights(directions, 3 * gates, depth, spread=0.3) for depth in (2, 3)),
        b.weights(directions, 6 * gates),
        b.maybe(b.given(np.int32([600, 41]))),
        direction="bidirectional" if directions == 2 else b.pick("forward", "reverse"),
        hidden_size=3,
        outputs=2,
    )


@case("LinearAttention")
def linear_attention(b):
    rule = b.pick("linear", "gated", "delta", "gated_delta")
    return b.apply(
        *(b.given(b.weights(2, 11, width, spread=0.3)) for width in (16, 8, 6)),
        b.maybe(b.input(2, 2, 4, 3)),
        b.given(-abs(b.weights(2, 11, 8))) if "gated" in rule else "",
        b.given(np.float32(b.random.random((2, 11, 2)))) if "delta" in rule else "",
        q_num_heads=4,
        kv_num_heads=2,
        update_rule=rule,
        outputs=2,
    )


@case("GroupedMatMul")
def grouped_product(b):
    groups = b.input(5, 2, dtype=np.int64, high=3)
    return b.apply(b.input(5, 4), b.weights(3, 4, 4), groups, b.weights(3, 4), transB=b.pick(0, 1))


@case("LogCumSumExp")
def running_log_sum(b):
    return b.apply(b.given(b.weights(3, 9, spread=b.pick(1, 200))), axis=b.pick(0, -1))


@case("Optional OptionalGetElement OptionalHasElement")
def optional(b):
    b.opset = 18
    held = b.Optional(b.input(2, 3))
    return [b.OptionalGetElement(held), b.OptionalHasElement(held)]


# From here on, the data decides a size or a branch. A few seeds leave nothing.


@case("NonZero", in_stages=True)
def non_zero(b):
    x = b.input(3, 4, 2)
    places = b.apply(b.Greater(x, b.pick(0.0, 1.0, 9.0)))
    return [places, b.Exp(b.GatherND(x, b.Transpose(places)))]


@case("Compress", in_stages=True)
def compress(b):
    mask = b.given(b.random.random(4) < 0.5)
    return b.Neg(b.apply(b.input(4, 5), mask, **b.pick({}, {"axis": 0}, {"axis": -1})))


@case("Unique", in_stages=True)
def unique(b):
    x = b.input(7, 2, dtype=np.int64, high=b.pick(2, 5))
    return b.apply(x, sorted=b.pick(0, 1), outputs=4, **b.pick({}, {"axis": 0}))


@case("NonMaxSuppression", in_stages=True)
def suppression(b):
    kept = b.apply(
        b.given(np.float32(b.random.uniform(0, 3, (2, 30, 4)))),
        b.input(2, 3, 30),
        [b.pick(0, 3, 50, 2**62)],
        [b.pick(0.1, 0.5)],
        b.maybe([b.pick(0.0, 9.0)]),
        center_point_box=b.pick(0, 1),
    )
    return [kept, b.Gather(b.input(30, 2), b.Gather(kept, 2, axis=1))]


@case("Range TopK", in_stages=True)
def computed_counts(b):
    count = b.Add(b.input(1, dtype=np.int64, high=6), [1])
    if b.op == "TopK":
        return b.apply(b.input(2, 7), count, outputs=2)
    return b.apply(-2, b.Squeeze(count), 2)


def body(nodes, inputs, outputs):
    ports = [[helper.make_empty_tensor_value_info(x) for x in side] for side in (inputs, outputs)]
    return helper.make_graph([helper.make_node(*node) for node in nodes], "body", *ports)


@case("If", in_stages=True)
def branch(b):
    """Only one branch fits the input."""
    is_wide = b.pick(True, False)
    x, shape = b.input(2, 6 if is_wide else 5), b.input(2, dtype=np.int64)
    b.inputs[shape] = np.int64([3, 4])
    x = b.Reshape(x, b.given(np.int64([2, -1])))  # Or ONNX Runtime would check both as it loads.
    return b.apply(
        b.given(np.array(is_wide)),
        then_branch=body([("Reshape", [x, shape], ["wide"])], [], ["wide"]),
        else_branch=body([("MatMul", [x, b.name_of(b.weights(5, 3))], ["y"])], [], ["y"]),
    )


@case("Loop", in_stages=True)
def growing_loop(b):
    """It doubles a list until its sum is past a limit."""
    x, limit = b.given(np.float32(b.random.uniform(0.5, 2, 2))), b.name_of(b.pick(9.0, 300.0))
    nodes = [
        ("Concat", ["list", "list"], ["longer"]),
        ("ReduceSum", ["longer"], ["total"]),
        ("Less", ["total", limit], ["goes_on"]),
    ]
    graph = body(nodes, ["i", "go", "list"], ["goes_on", "longer", "total"])
    graph.node[0].attribute.append(helper.make_attribute("axis", 0))
    for port, kind in zip(graph.input[:2], (TensorProto.INT64, TensorProto.BOOL), strict=True):
        port.type.CopyFrom(helper.make_tensor_type_proto(kind, []))
    return b.apply("", np.array(True), x, body=graph, outputs=2)
