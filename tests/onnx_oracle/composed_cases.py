"""Operators that are lowered to many primitives, with random settings and ordinary values.

Each case gives the outputs of a small graph. ONNX Runtime answers for it, or ONNX's reference code
where that has no kernel.
"""

import numpy as np
from builder import Builder, onnx_runtime
from onnx import TensorProto, helper, parser, shape_inference
from onnx.reference import ReferenceEvaluator

CASES = {}
IN_STAGES = set()
NEWER_THAN_ONNX_RUNTIME = ("CausalConvWithState", "GeGLU", "SwiGLU", "BitCast", "GroupedMatMul")
NEWER_THAN_ONNX_RUNTIME += ("LinearAttention", "LogCumSumExp")


class Composer(Builder):
    def __init__(self, op, seed):
        super().__init__(29 if op in NEWER_THAN_ONNX_RUNTIME else 24, seed)
        self.op = op
        self.types_outputs = op.startswith(("Bit", "Cast"))  # Or they have their widened types.

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def some(self, count, low, high):
        return self.random.integers(low, high + 1, count).tolist()

    def given(self, array):
        self.inputs[name := f"x{len(self.inputs)}"] = array
        return name

    def maybe(self, value):
        return self.pick(value, "")

    def apply(self, *inputs, **attributes):
        domain, _, name = self.op.rpartition(".")
        return getattr(self, name)(*inputs, **attributes, **({"domain": domain} if domain else {}))

    def steps(self, *shape):
        """Within 7 bits, since ONNX Runtime's products of more can saturate."""
        return self.random.integers(-60, 60, shape, np.int8)

    def scales(self, *shape):
        return self.random.uniform(0.005, 0.02, shape)


def case(names, in_stages=False):
    def register(fill):
        IN_STAGES.update(names.split() * in_stages)
        CASES.update(dict.fromkeys(names.split(), fill))
        return fill

    return register


def built(op, seed):
    b = Composer(op, seed)
    outputs = CASES[op](b)
    model = b.model(*([outputs] if isinstance(outputs, str) else outputs))
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return shape_inference.infer_shapes(model) if b.types_outputs else model, b.inputs


def expected_of(op, model, inputs):
    # ONNX Runtime's Col2Im departs from the definition where the two sides' pads differ, and its
    # Bernoulli gives 1 where the definition gives 0.
    is_defined = op in (*NEWER_THAN_ONNX_RUNTIME, "Bernoulli", "Col2Im")
    oracle = ReferenceEvaluator if is_defined else onnx_runtime
    return oracle(model).run(None, inputs)


# Sampling and moving.


@case("GridSample")
def grid_sample(b):
    mode = b.pick("nearest", "linear", "cubic")
    axes = 2 if mode == "cubic" else b.pick(2, 3)
    return b.apply(
        b.input(2, 3, *b.some(axes, 2, 5)),
        b.input(2, *b.some(axes, 1, 4), axes),
        mode=mode,
        padding_mode=b.pick("zeros", "border", "reflection"),
        align_corners=b.pick(0, 1),
    )


@case("AffineGrid")
def affine_grid(b):
    axes = b.pick(2, 3)
    theta = b.input(2, axes, axes + 1)
    return b.apply(theta, [2, 1, *b.some(axes, 2, 4)], align_corners=b.pick(0, 1))


@case("RoiAlign")
def roi_align(b):
    b.opset = 16
    corners = b.random.uniform(-4, 14, (5, 2))
    boxes = np.float32(np.hstack([corners, corners + b.random.uniform(0, 9, (5, 2))]))
    return b.apply(
        b.input(2, 3, 6, 7),
        b.given(boxes),
        b.input(5, dtype=np.int64),
        coordinate_transformation_mode=b.pick("half_pixel", "output_half_pixel"),
        mode=b.pick("avg", "max"),
        output_height=b.pick(1, 2),
        output_width=3,
        sampling_ratio=b.pick(1, 2, 3),
        spatial_scale=0.5,
    )


@case("DeformConv")
def deform_conv(b):
    group, offset_group = b.pick(1, 2), b.pick(1, 2)
    return b.apply(
        b.input(2, 4, 5, 6),
        b.weights(6, 4 // group, 3, 2),
        b.input(2, offset_group * 12, 3, 4),
        b.maybe(b.weights(6)),
        b.input(2, offset_group * 6, 3, 4) if b.pick(0, 1) else "",
        group=group,
        offset_group=offset_group,
        pads=[1, 0, 1, 0],
        strides=[2, 1],
        dilations=[1, 2],
    )


@case("Col2Im")
def col2im(b):
    axes = b.pick(1, 2, 3)
    image, block, strides, dilations = (
        np.array(b.some(axes, *limits)) for limits in ((5, 6), (1, 3), (1, 2), (1, 2))
    )
    pads = b.some(2 * axes, 0, 1)
    counts = (image + pads[:axes] + pads[axes:] - dilations * (block - 1) - 1) // strides + 1
    columns = b.input(2, 2 * block.prod(), counts.prod())
    return b.apply(columns, image, block, pads=pads, strides=strides, dilations=dilations)


@case("MaxPool")
def places_of_maxima(b):
    axes = b.pick(1, 2, 3)
    return b.apply(
        b.Round(b.input(2, 3, *b.some(axes, 4, 6))),
        kernel_shape=b.some(axes, 2, 3),
        strides=b.some(axes, 1, 2),
        pads=b.some(2 * axes, 0, 1),
        storage_order=b.pick(0, 1),
        outputs=2,
    )


@case("CenterCropPad")
def center_crop_pad(b):
    return b.apply(b.input(5, 2, 6), b.some(2, 1, 9), axes=[-1, 0])


@case("ReverseSequence")
def reverse_sequence(b):
    time = b.pick(0, 1)
    lengths = b.given(b.random.integers(1, 5, 4))
    return b.apply(b.input(4, 4, 3), lengths, time_axis=time, batch_axis=1 - time)


# Signals.


@case("DFT")
def dft(b):
    inverse, onesided = b.pick(0, 1), b.pick(0, 1)
    parts = inverse + 1 if onesided else b.pick(1, 2)
    length = "" if inverse and onesided else b.maybe(b.pick(4, 7, 12))
    x = b.input(2, 6, 9, parts)
    return b.apply(x, length, b.pick(1, 2, -2), inverse=inverse, onesided=onesided)


@case("STFT")
def stft(b):
    length = b.pick(15, 16, 20)
    window = b.input(length) if b.pick(0, 1) else b.maybe(b.weights(length))
    return b.apply(b.input(2, 70, 1), b.pick(4, 9), window, length, onesided=b.pick(0, 1))


@case("BlackmanWindow HammingWindow HannWindow")
def window(b):
    size = b.pick(7, 16)
    return b.Mul(b.input(size), b.apply(size, periodic=b.pick(0, 1)))


@case("MelWeightMatrix")
def mel_matrix(b):
    matrix = b.apply(b.pick(8, 20), 64, 16000, b.pick(0.0, 125.0), 7600.0)
    return b.MatMul(b.input(3, 33), matrix)


@case("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(b):
    rest = b.some(b.pick(0, 1, 2), 2, 3)
    return b.apply(
        b.input(7, 4, *rest),
        b.input(7, *rest, dtype=np.int64, high=4),
        *([np.abs(b.weights(4))] if b.pick(0, 1) else []),
        reduction=b.pick("none", "sum", "mean"),
        **b.pick({}, {"ignore_index": 2}),
    )


# Sequences.


@case("ConcatFromSequence SequenceAt SequenceErase SequenceLength SplitToSequence")
def cut_sequence(b):
    x = b.input(3, 7)
    if b.pick(0, 1):
        parts = b.SplitToSequence(x, b.pick(2, [3, 3, 1]), axis=1)
        whole = b.ConcatFromSequence(b.SequenceErase(parts, b.pick(0, -2)), axis=-1)
    else:
        parts = b.SplitToSequence(x, axis=b.pick(0, -1), keepdims=b.pick(0, 1))
        whole = b.ConcatFromSequence(b.SequenceErase(parts), axis=b.pick(0, -1), new_axis=1)
    return whole, b.SequenceAt(parts, b.pick(1, -1)), b.SequenceLength(parts)


@case("SequenceEmpty SequenceInsert")
def grown_sequence(b):
    body = parser.parse_graph(
        """g (int64 i, bool go, float[2] x, seq(float[2]) list)
           => (bool on, float[2] y, seq(float[2]) longer) {
             on = Identity(go)
             y = Sin(x)
             longer = SequenceInsert(list, y)
           }"""
    )
    x = b.input(2)
    first = b.SequenceEmpty(dtype=TensorProto.FLOAT)
    _, grown = b.Loop(b.pick(1, 4), True, x, first, body=body, outputs=2)
    return b.ConcatFromSequence(b.SequenceInsert(grown, x, b.pick(0, -1, 1)), axis=0)


@case("SequenceConstruct SequenceMap")
def mapped_sequence(b):
    body = parser.parse_graph("g (float[n] a, float[1] k) => (float[n] y) { y = Mul(a, k) }")
    items = b.SequenceConstruct(b.input(2), b.weights(3), b.input(1))
    return b.ConcatFromSequence(b.SequenceMap(items, b.input(1), body=body), axis=0)


# Fusions.


@case("com.microsoft.FusedConv")
def fused_conv(b):
    name, parameters = b.pick(
        ("Relu", []), ("LeakyRelu", [0.2]), ("Clip", [-0.5, 1.0]), ("HardSigmoid", [0.3, 0.4])
    )
    return b.apply(
        b.input(1, 3, 5, 5),
        b.weights(4, 3, 3, 3),
        b.weights(4),
        *([b.input(1, 4, 5, 5)] if b.pick(0, 1) else []),
        pads=[1] * 4,
        activation=name,
        **({"activation_params": parameters} if parameters else {}),
    )


@case("com.microsoft.FusedGemm")
def fused_gemm(b):
    activation = b.pick({"activation": "Tanh"}, {"activation": "Elu", "activation_alpha": 0.3})
    operands = b.input(3, 5), b.weights(4, 5), b.weights(4)
    return b.apply(*operands, transB=1, alpha=b.pick(1.0, 0.5), **activation)


@case("com.microsoft.FusedMatMul")
def fused_matmul(b):
    flags = {key: b.pick(0, 1) for key in ("transA", "transB", "transBatchA", "transBatchB")}
    return b.apply(b.input(3, 3, 3, 3), b.input(3, 3, 3, 3), alpha=0.5, **flags)


@case("com.microsoft.DynamicQuantizeMatMul com.microsoft.MatMulIntegerToFloat")
def quantized_matmul(b):
    columns = b.pick((), (5,))
    weights, scales, zeros = b.steps(8, 5), b.scales(*columns), b.steps(*columns) // 20
    x, bias = b.input(2, 3, 8), b.maybe(b.weights(5))
    if "Dynamic" in b.op:
        return b.apply(x, weights, scales, zeros, bias)
    steps, scale, zero = b.DynamicQuantizeLinear(x, outputs=3)
    return b.apply(steps, weights, scale, scales, zero, zeros, bias)


@case("com.microsoft.DynamicQuantizeLSTM")
def quantized_lstm(b):
    direction = b.pick("forward", "reverse", "bidirectional")
    ways = 2 if direction == "bidirectional" else 1
    shape = b.pick((ways,), (ways, 20))
    return b.apply(
        b.input(4, 2, 6),
        b.steps(ways, 6, 20),
        b.steps(ways, 5, 20),
        b.weights(ways, 40),
        "",
        b.maybe(b.weights(ways, 2, 5)),
        "",
        "",
        *(x for _ in range(2) for x in (b.scales(*shape), np.zeros(shape, np.int8))),
        direction=direction,
        hidden_size=5,
        outputs=3,
    )


@case("com.microsoft.BiasGelu com.microsoft.FastGelu")
def gelu_of_sum(b):
    return b.apply(b.input(2, 3, 8), b.weights(8))


@case("com.microsoft.QuickGelu")
def quick_gelu(b):
    return b.apply(b.input(3, 8), **b.pick({}, {"alpha": 1.0}))


@case("GeGLU SwiGLU")
def gated(b):
    setting = {"approximate": "tanh"} if b.op == "GeGLU" else {"alpha": 1.5}
    return b.apply(b.input(3, 8), b.input(3, 8), **b.pick({}, setting))


@case("CausalConvWithState")
def causal_conv(b):
    dilation = b.pick(1, 2)
    x, weights = b.input(2, 3, b.pick(1, 6)), b.weights(3, 1, 3)
    past = [b.input(2, 3, 2 * dilation)] if b.pick(0, 1) else []
    activation = b.pick("none", "silu")
    return b.apply(
        x, weights, b.weights(3), *past, dilation=dilation, activation=activation, outputs=2
    )


@case("SimplifiedLayerNormalization")
def simplified_norm(b):
    return b.apply(b.input(2, 3, 8), b.weights(8), axis=-1, epsilon=0.1)


@case("com.microsoft.SkipLayerNormalization com.microsoft.SkipSimplifiedLayerNormalization")
def skip_norm(b):
    rows = [b.weights(8) for _ in range(b.pick(1, 2) if "Simplified" in b.op else b.pick(1, 2, 3))]
    outputs = b.apply(b.input(2, 3, 8), b.input(2, 3, 8), *rows, epsilon=0.1, outputs=4)
    b.nodes[-1].output[1:3] = ["", ""]
    return outputs[::3]


@case("com.microsoft.EmbedLayerNormalization")
def embed_norm(b):
    tokens, segments = (b.input(2, 5, dtype=np.int32, high=high) for high in (9, 2))
    mask = b.given(np.int32(np.arange(5) < [[3], [5]]))
    tables = (b.weights(rows, 8) for rows in (9, 6, 2))
    return b.apply(
        tokens, segments, *tables, b.weights(8), b.weights(8), mask, epsilon=1e-3, outputs=3
    )


# Attention.


def mask_of(b, keys):
    """None, a flag for each key, or each row's length."""
    kept = np.int32(np.arange(keys) < [[keys - 2], [keys]])
    mask = b.pick(None, kept, kept.sum(1, dtype=np.int32))
    return "" if mask is None else b.given(mask)


@case("com.microsoft.Attention com.microsoft.QAttention")
def self_attention(b):
    x, bias, causal = b.input(2, 5, 8), b.weights(24), b.pick(0, 1)
    settings = {"num_heads": 2, "unidirectional": causal}
    if b.op.endswith("QAttention"):
        steps, scale, zero = b.DynamicQuantizeLinear(x, outputs=3)
        weights = b.steps(8, 24)
        return b.apply(steps, weights, bias, scale, 0.01, mask_of(b, 5), zero, **settings)
    weights = b.weights(8, 24, spread=0.4)
    if causal:
        past = b.input(2, 2, 2, 3, 4)
        return b.apply(x, weights, bias, mask_of(b, 8), past, outputs=2, **settings)
    mask = b.given(np.int32([4, 5, 1, 2])) if b.pick(0, 0, 1) else mask_of(b, 5)
    return b.apply(x, weights, bias, mask, "", b.maybe(b.weights(1, 2, 5, 5)), **settings)


@case("com.microsoft.MultiHeadAttention")
def multi_head_attention(b):
    return b.apply(
        b.input(2, 3, 8),
        b.input(2, 5, 8),
        b.input(2, 5, 6),
        b.maybe(b.weights(22)),
        mask_of(b, 5),
        b.maybe(b.weights(2, 2, 3, 5)),
        num_heads=2,
        **b.pick({}, {"scale": 0.3}),
    )


@case("RotaryEmbedding")
def rotary_embedding(b):
    turned = b.pick(4, 8)
    return b.apply(
        b.input(*b.pick((2, 3, 5, 8), (2, 5, 24))),
        b.weights(9, turned // 2),
        b.weights(9, turned // 2),
        b.input(2, 5, dtype=np.int64, high=9),
        interleaved=b.pick(0, 1),
        num_heads=3,
        rotary_embedding_dim=turned,
    )
