"""Writes models/: ONNX files that quantize their input, or that quantizing ruins. Needs onnx."""

import sys
from pathlib import Path

import numpy as np
import onnx

sys.path.append(str(Path(__file__).parents[1] / "onnx_oracle"))
from builder import Builder

FOLDER = Path(__file__).parent / "models"


def behind_quantize_linear(scale, zero_point):
    def fill(b):
        x = b.Reshape(b.Transpose(b.input(1, 3, 4, 4), perm=[0, 2, 3, 1]), [1, 48])
        x = b.DequantizeLinear(b.QuantizeLinear(x, scale, zero_point), scale, zero_point)
        return [b.dense(x, 48, 2)]

    return fill


def small_difference(b, x):
    """Of two large columns, which 8 bits cannot take."""
    return b.MatMul(
        b.MatMul(x, np.float32([[1, 1, 1], [0, 0.002, 0], [0, 0, 0.002], [0, 0, 0]])),
        np.float32([[-500, -500], [500, 0], [0, 500]]),
    )


def second_output(b):
    x = b.input(16, 4)
    return [b.dense(x, 4, 8), small_difference(b, x)]


def class_only(b):
    return [b.ArgMax(small_difference(b, b.input(16, 4)), axis=1)]


def large_offset(b):
    return [b.Add(small_difference(b, b.input(16, 4)), 6.0)]


def scores_beside_boxes(b):
    x = b.input(16, 4)
    return [b.Concat(b.Mul(b.dense(x, 4, 4), 300.0), b.Sigmoid(small_difference(b, x)), axis=1)]


def not_a_number(b):
    """Small values round to 0, and then 0 is divided by 0."""
    x = b.MatMul(b.input(16, 4), np.diag(np.float32([1, 1, 1, 1e-4])))
    return [b.Div(x, b.Abs(x))]


def sound_ranking(b):
    """Near ties change places, which harms nothing."""
    return b.TopK(b.dense(b.input(16, 4), 4, 200), [100], outputs=2)[1:]


def sound_but_faint(b):
    """A detector that finds nothing: its scores are far below its steps."""
    scores = b.MatMul(b.input(16, 4), b.weights(4, 8, spread=20))
    return [b.Sigmoid(b.Sub(scores, 200.0))]


MODELS = {
    "linear_0_to_255": behind_quantize_linear(1.0, np.uint8(0)),
    "linear_minus_1_to_1": behind_quantize_linear(2 / 255, np.uint8(128)),
    "linear_symmetric_1": behind_quantize_linear(1 / 127, np.int8(0)),
} | {
    fill.__name__: fill
    for fill in (
        second_output,
        class_only,
        large_offset,
        scores_beside_boxes,
        not_a_number,
        sound_ranking,
        sound_but_faint,
    )
}

if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, fill in MODELS.items():
        builder = Builder()
        onnx.save(builder.model(*fill(builder)), FOLDER / f"{name}.onnx")
