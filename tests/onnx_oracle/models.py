"""Small models of each kind. Each function fills a builder, and gives the outputs' names."""

import numpy as np
from builder import Builder
from onnx import TensorProto, helper


def classifier(b):
    x = b.Relu(b.batch_norm(b.conv(b.input(1, 3, 20, 20), 3, 8, strides=[2, 2]), 8))
    x = b.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1])
    y = b.Clip(b.batch_norm(b.conv(x, 8, 8, group=8), 8), 0.0, 6.0)
    x = b.Relu(b.Add(x, b.conv(y, 8, 8, (1, 1))))
    return [b.Gemm(b.Flatten(b.GlobalAveragePool(x)), b.weights(5, 8), b.weights(5), transB=1)]


def detector(b):
    def silu(x):
        return b.Mul(x, b.Sigmoid(x))

    fine = silu(b.conv(b.input(1, 3, 16, 16), 3, 8, strides=[2, 2]))
    coarse = b.LeakyRelu(b.conv(fine, 8, 8, strides=[2, 2]), alpha=0.1)
    coarse = b.Mul(coarse, b.HardSigmoid(b.conv(b.GlobalAveragePool(coarse), 8, 8, (1, 1))))
    x = b.Concat(b.Resize(coarse, "", [1.0, 1, 2, 2]), fine, axis=1)
    x = b.conv(b.AveragePool(x, kernel_shape=[3, 3]), 16, 12, (1, 1), group=2)
    return [b.Transpose(b.Reshape(x, [1, 2, 6, -1]), perm=[0, 1, 3, 2]), coarse]


def segmenter(b):
    top = b.PRelu(b.conv(b.input(1, 1, 12, 12), 1, 4), b.weights(4, 1, 1, spread=0.2))
    x = b.HardSwish(
        b.conv(b.Pad(top, [0, 0, 0, 0, 0, 0, 1, 1]), 4, 8, strides=[2, 2], pads=[0] * 4)
    )
    x = b.ConvTranspose(
        x, b.weights(8, 4, 4, 4, spread=0.1), b.weights(4), strides=[2, 2], pads=[1] * 4
    )
    x = b.conv(b.Concat(b.Relu(b.batch_norm(x, 4)), top, axis=1), 8, 3)
    return [b.Softmax(b.Resize(x, "", "", [1, 3, 17, 15], mode="linear"), axis=1)]


def encoder(b):
    tokens, mask = b.input(2, 6, dtype=np.int64, high=20), b.input(2, 6, dtype=np.int64)
    x = b.LayerNormalization(b.Gather(b.weights(20, 16), tokens), b.weights(16), b.weights(16))
    heads = b.Concat(b.Slice(b.Shape(x), [0], [2]), [4, 4], axis=0)
    q, k, v = (b.Transpose(b.Reshape(b.dense(x, 16, 16), heads), perm=[0, 2, 1, 3]) for _ in "qkv")
    penalty = b.Mul(b.Sub(1.0, b.Cast(b.Unsqueeze(mask, [1, 2]), to=TensorProto.FLOAT)), -1e4)
    scores = b.Add(b.Div(b.MatMul(q, b.Transpose(k, perm=[0, 1, 3, 2])), 2.0), penalty)
    mixed = b.Reshape(b.Transpose(b.MatMul(b.Softmax(scores), v), perm=[0, 2, 1, 3]), [0, 0, -1])
    x = b.Add(x, b.dense(mixed, 16, 16))
    y = b.dense(x, 16, 32)
    y = b.Mul(b.Mul(y, b.Add(b.Erf(b.Div(y, 2**0.5)), 1.0)), 0.5)
    return [b.Add(x, b.dense(y, 32, 16))]


def recogniser(b):
    x = b.Transpose(b.Relu(b.conv(b.input(2, 3, 9), 3, 4, (3,), strides=[2])), perm=[2, 0, 1])
    parameters = (b.weights(2, 12, 4), b.weights(2, 12, 3), b.weights(2, 24))
    x, _, cell = b.LSTM(
        x, *parameters, np.int32([5, 3]), hidden_size=3, direction="bidirectional", outputs=3
    )
    x = b.Reshape(b.Transpose(x, perm=[0, 2, 1, 3]), [0, 0, -1])
    x, last = b.GRU(
        x,
        b.weights(1, 9, 6),
        b.weights(1, 9, 3),
        "",
        "",
        b.input(1, 2, 3),
        hidden_size=3,
        linear_before_reset=1,
        outputs=2,
    )
    return [b.LogSoftmax(b.dense(b.Squeeze(x, [1]), 3, 4)), last, cell]


def opset_7(b):
    b.opset = 7
    x = b.Pad(b.input(1, 3, 6, 6), pads=[0, 0, 1, 2, 0, 0, 2, 1], mode="reflect")
    x = b.Clip(b.conv(x, 3, 4, (2, 2), auto_pad="SAME_LOWER"), min=-1.0, max=1.0)
    x = b.Upsample(
        b.Slice(b.Dropout(x), starts=[1], ends=[-2], axes=[3]), scales=[1.0, 1.0, 2.0, 2.0]
    )
    first, second = b.Split(b.LRN(x, size=3), axis=1, split=[1, 3], outputs=2)
    return [b.Softmax(first), b.Unsqueeze(b.ReduceMax(second, axes=[2], keepdims=0), axes=[0])]


def branches(b):
    def branch(op):
        node = helper.make_node(op, [x], [op])
        return helper.make_graph(
            [node], op, [], [helper.make_tensor_value_info(op, TensorProto.FLOAT, None)]
        )

    x = b.conv(b.input(1, 2, 4, 4), 2, 3)
    x = b.If(
        b.Equal(b.Gather(b.Shape(x), 1), 3), then_branch=branch("Tanh"), else_branch=branch("Neg")
    )
    return [
        b.If(
            b.Less(b.ReduceSum(x, keepdims=0), 0.0),
            then_branch=branch("Exp"),
            else_branch=branch("Abs"),
        )
    ]


CNNS = [classifier, detector, segmenter]
ALL = [*CNNS, encoder, recogniser, opset_7, branches]


def build(fill, seed=0):
    """The model and its inputs."""
    builder = Builder(seed=seed)
    return builder.model(*fill(builder)), builder.inputs


def samples_like(inputs, count):
    random = np.random.default_rng(1)
    return [
        {
            name: random.standard_normal(x.shape, np.float32) if x.dtype.kind == "f" else x
            for name, x in inputs.items()
        }
        for _ in range(count)
    ]
