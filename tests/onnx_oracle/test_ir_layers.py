"""Layers and settings of IR that converting an ONNX file never makes."""

import numpy as np
import pytest
import tegula
from builder import Builder, assert_close, openvino, openvino_ir

ops, first_ops = openvino().opset15, openvino().opset1
random = Builder().weights


def transposed(mode, shape, groups):
    if groups:
        return lambda x: ops.group_convolution_backprop_data(
            x, random(2, 4, 2, 3, 3), [2, 2], shape, auto_pad=mode
        )
    return lambda x: ops.convolution_backprop_data(
        x, random(8, 4, 3, 3), [2, 2], shape, auto_pad=mode
    )


def average(pad, rounding):
    return lambda x: ops.avg_pool(x, [2, 2], [pad, pad], [pad, pad], [3, 3], False, rounding)


LAYERS = {
    **{
        f"transposed-{mode}-{shape}-{groups}": transposed(mode, shape and np.array(shape), groups)
        for mode in ("same_upper", "same_lower", "explicit", "valid")
        for shape in (None, (24, 32), (22, 31))
        for groups in (False, True)
    },
    **{
        f"average-{pad}-{rounding}": average(pad, rounding)
        for pad in (0, 1)
        for rounding in ("ceil", "ceil_torch", "floor")
    },
    "same_lower": lambda x: ops.convolution(
        x, random(4, 8, 2, 3), [2, 2], [0, 0], [0, 0], [1, 1], "same_lower"
    ),
    "adaptive_average": lambda x: ops.adaptive_avg_pool(x, np.array([5, 1])),
    "adaptive_maximum": lambda x: ops.adaptive_max_pool(x, np.array([3, 7]), "i32").output(0),
    "attention": lambda x: ops.scaled_dot_product_attention(x, x, x, ops.constant(random(12, 12))),
    "causal_attention": lambda x: ops.scaled_dot_product_attention(x, x, x, causal=True),
    "batch_norm_1": lambda x: first_ops.batch_norm_inference(
        x, random(8), random(8), random(8), abs(random(8)), 1e-3
    ),
    "shuffle": lambda x: ops.shuffle_channels(x, 1, 2),
    "strided_slice": lambda x: ops.strided_slice(
        x, [0, 2, -1], [0, 3, 1], [1, 1, -2], [1, 0, 0], [1, 0, 0], [], [0, 1, 0]
    ),
}


@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_matches_openvino(name, tmp_path):
    inputs = {0: random(1, 8, 12, 16)}
    x = ops.parameter(inputs[0].shape, np.float32)
    model = openvino().Model([ops.result(LAYERS[name](x))], [x])
    expected = openvino_ir(model, tmp_path / "model.xml")(inputs)
    assert_close(tegula.InferenceSession(tmp_path / "model.xml").run(None, inputs), expected)


def test_the_first_interpolate_does_not_mix_integers(tmp_path):
    """Its ties would round otherwise than OpenVINO's."""
    x = ops.parameter([1, 2, 9, 8], np.uint8)
    y = first_ops.interpolate(x, np.int64([14, 19]), {"axes": [2, 3], "mode": "linear"})
    openvino().save_model(openvino().Model([ops.result(y)], [x]), str(tmp_path / "model.xml"))
    with pytest.raises(tegula.Error, match="it mixes integers"):
        tegula.InferenceSession(tmp_path / "model.xml")
