"""Operators with constant weights and random settings, on maps that are stored channels last."""

import numpy as np
import onnx
import pytest
import tegula
from builder import Builder, assert_close, onnx_runtime, openvino_ir

CHANNELS, HEIGHT, WIDTH = 8, 6, 10


def pick(b, *choices):
    return choices[b.random.integers(len(choices))]


def some(b, count, low, high):
    return b.random.integers(low, high + 1, count).tolist()


def with_axes(b, x):
    """The map with one, two or three axes after its channels."""
    shape = pick(b, [60], [6, 10], [6, 10], [3, 4, 5])
    return b.Reshape(x, [2, CHANNELS, *shape]), len(shape)


def conv(b, x):
    x, axes = with_axes(b, x)
    return b.conv(
        x,
        CHANNELS,
        16,
        some(b, axes, 1, 2),
        group=pick(b, 1, 2, 8),
        pads=some(b, 2 * axes, 0, 2),
        strides=some(b, axes, 1, 3),
        dilations=some(b, axes, 1, 2),
    )


def conv_transpose(b, x):
    x, axes = with_axes(b, x)
    group, strides = pick(b, 1, 2, 8), some(b, axes, 1, 3)
    weights = b.weights(CHANNELS, 2, *some(b, axes, 2, 4))
    extra = [int(b.random.integers(stride)) for stride in strides]
    return b.ConvTranspose(
        x,
        weights,
        b.weights(2 * group),
        group=group,
        strides=strides,
        pads=some(b, 2 * axes, 0, 1),
        output_padding=extra,
        dilations=some(b, axes, 1, 2),
    )


def pool(b, x):
    x, axes = with_axes(b, x)
    window = {
        "kernel_shape": some(b, axes, 2, 3),
        "strides": some(b, axes, 1, 2),
        "pads": some(b, 2 * axes, 0, 1),
        "ceil_mode": pick(b, 0, 1),
    }
    return (
        b.MaxPool(x, **window)
        if pick(b, 0, 1)
        else b.AveragePool(x, count_include_pad=pick(b, 0, 1), **window)
    )


def resize(b, x):
    settings = {
        "mode": pick(b, "nearest", "linear", "cubic"),
        "coordinate_transformation_mode": pick(
            b, "half_pixel", "align_corners", "asymmetric", "pytorch_half_pixel"
        ),
    }
    if pick(b, 0, 1):
        return b.Resize(x, "", "", [2, CHANNELS, *some(b, 2, 2, 19)], **settings)
    return b.Resize(x, "", [1.0, 1, pick(b, 0.5, 2, 3), pick(b, 0.5, 1.5, 2)], **settings)


def reshape(b, x):
    shape = pick(
        b,
        [2, 2, 4, 60],
        [16, 60],
        [2, 48, 10],
        [2, 8, 1, 2, 30],
        [-1],
        [1, 2, 8, 6, 1, 10],
        [4, 4, 60],
    )
    x = b.Transpose(b.Reshape(x, shape), perm=b.random.permutation(len(shape)).tolist())
    return b.Softmax(x, axis=int(b.random.integers(len(shape))))


def reduction(b, x):
    op = pick(b, b.ReduceMean, b.ReduceSum, b.ReduceMax, b.ReduceL2, b.ReduceL1, b.ReduceLogSumExp)
    return op(
        x,
        b.random.choice(4, pick(b, 1, 2, 3), replace=False) - pick(b, 0, 4),
        keepdims=pick(b, 0, 1),
    )


def broadcast(b, x):
    shape = [pick(b, 1, size) for size in (2, CHANNELS, HEIGHT, WIDTH)][pick(b, 0, 1, 2, 3) :]
    operands = [x, b.input(*shape) if pick(b, 0, 1) else b.weights(*shape)]
    return pick(b, b.Add, b.Sub, b.Mul, b.Max)(*operands[:: pick(b, 1, -1)])


def cut_and_join(b, x):
    axis = pick(b, 1, 2, 3, -1)
    parts = b.Split(x, axis=axis, num_outputs=2, outputs=2)
    return b.Concat(parts[1], b.Slice(x, [-2], [-100], [axis], [-2]), parts[0], axis=axis)


def matmul(b, x):
    return b.MatMul(
        x,
        pick(
            b,
            b.weights(WIDTH, 3),
            b.weights(WIDTH),
            b.weights(CHANNELS, WIDTH, 2),
            b.Transpose(x, perm=[0, 1, 3, 2]),
        ),
    )


def einsum(b, x):
    equation, *shapes = pick(
        b,
        ("nchw,oc->nohw", (5, CHANNELS)),
        ("...ij,...kj->...ik", (2, CHANNELS, 3, WIDTH)),
        ("bchw,hh,w->cb", (HEIGHT, HEIGHT), (WIDTH,)),
        ("dcba",),
        ("nc...,k", (3,)),
    )
    return b.Einsum(
        x,
        *(b.input(*shape) if pick(b, 0, 1) else b.weights(*shape) for shape in shapes),
        equation=equation,
    )


OPERATORS = {
    "einsum": einsum,
    "cast": lambda b, x: b.CastLike(b.Cast(b.Mul(x, 9.0), to=pick(b, 3, 6, 7, 9)), x),
    **{
        f.__name__: f
        for f in (
            conv,
            conv_transpose,
            pool,
            resize,
            reshape,
            reduction,
            broadcast,
            cut_and_join,
            matmul,
        )
    },
    "pad": lambda b, x: b.Pad(
        x, [0, *some(b, 3, 0, 2)] * 2, mode=pick(b, "constant", "edge", "reflect")
    ),
    "gather": lambda b, x: b.Gather(
        x, pick(b, -1, [1, 0, -1], [[0, 1], [1, 1]]), axis=pick(b, 0, 1, 2, 3)
    ),
    "tile": lambda b, x: b.Expand(
        b.Tile(b.ReduceMin(x, [pick(b, 1, 2)]), some(b, 4, 1, 2)), [2, 1, 1, 1, 1]
    ),
    "arg_max": lambda b, x: b.ArgMax(x, axis=pick(b, 1, 2, 3), keepdims=pick(b, 0, 1)),
    "top_k": lambda b, x: b.TopK(x, [3], axis=pick(b, 1, 2, 3), outputs=2)[pick(b, 0, 1)],
    "blocks": lambda b, x: b.SpaceToDepth(
        b.DepthToSpace(x, blocksize=2, mode=pick(b, "CRD", "DCR")), blocksize=4
    ),
    "running_sum": lambda b, x: b.CumSum(x, np.int64(pick(b, 0, 1, 2, -1))),
    "instance_norm": lambda b, x: b.InstanceNormalization(
        x, b.weights(CHANNELS), b.weights(CHANNELS)
    ),
    "group_norm": lambda b, x: b.GroupNormalization(
        x, b.weights(CHANNELS), b.weights(CHANNELS), num_groups=pick(b, 1, 2, 8)
    ),
    "layer_norm": lambda b, x: b.LayerNormalization(
        x, b.weights(HEIGHT, WIDTH), b.weights(HEIGHT, WIDTH), axis=2
    ),
    "lp_norm": lambda b, x: b.LpNormalization(x, axis=pick(b, 1, 3)),
    "where": lambda b, x: b.Where(b.Less(b.input(WIDTH), x), b.weights(CHANNELS, 1, 1), x),
    "activation": lambda b, x: pick(
        b, b.Elu, b.Selu, b.Gelu, b.Mish, b.Softplus, b.Softsign, b.HardSwish, b.Tanh
    )(x),
}


def built(name, seed):
    b = Builder(seed=seed)
    x = b.conv(b.input(2, 3, HEIGHT, WIDTH), 3, CHANNELS)
    return b.model(OPERATORS[name](b, x)), b.inputs


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.parametrize("name", OPERATORS)
def test_an_operator_matches_onnx_runtime(name, seed):
    model, inputs = built(name, seed)
    expected = onnx_runtime(model).run(None, inputs)
    for backend in ("reference", "cpu"):
        assert_close(
            tegula.InferenceSession(model.SerializeToString(), [backend]).run(None, inputs),
            expected,
        )


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("name", sorted(OPERATORS.keys() - {"einsum"}))
def test_its_ir_matches_openvino(name, seed, tmp_path):
    model, inputs = built(name, seed)
    onnx.save(model, tmp_path / "model.onnx")
    expected = openvino_ir(tmp_path / "model.onnx", tmp_path / "model.xml", half=seed % 2 == 0)(
        inputs
    )
    if np.shape(expected[0]) != onnx_runtime(model).run(None, inputs)[0].shape:
        with pytest.raises(tegula.Error, match="wholly in the padding"):
            tegula.InferenceSession(tmp_path / "model.xml")
        return
    assert_close(
        tegula.InferenceSession(tmp_path / "model.xml").run(None, inputs),
        list(map(np.array, expected)),
    )
