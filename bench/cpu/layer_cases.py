"""Models of one layer each, in ordinary and awkward shapes, as PyTorch would export them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from builder import Builder

Shape = tuple[int, ...]


class LayerBuilder(Builder):
    """In bytes, the layer stands between ONNX's dequantizing and quantizing nodes."""

    STEP = (np.float32(0.05), np.int8(0))

    def __init__(self, in_bytes: bool) -> None:
        super().__init__(opset=20)
        self.in_bytes = in_bytes

    def data(self, *shape: int) -> Any:
        if not self.in_bytes:
            return self.input(*shape)
        return self.DequantizeLinear(self.input(*shape, dtype=np.int8, high=100), *self.STEP)

    def learned(self, *shape: int) -> Any:
        if not self.in_bytes:
            return self.weights(*shape, spread=0.1)
        values = self.random.integers(-64, 64, shape, np.int8)
        return self.DequantizeLinear(values, np.float32(0.002), np.int8(0))

    def result(self, y: Any) -> Any:
        return self.QuantizeLinear(y, *self.STEP) if self.in_bytes else y


@dataclass
class Case:
    name: str
    build: Callable[[LayerBuilder], Any]
    has_bytes: bool = False


def text(shape: Shape) -> str:
    return "x".join(map(str, shape))


def on(op: str, shapes: list[Shape], *constants: Any, has_bytes: bool = False, **set_: Any) -> Case:
    words = [op, *map(text, shapes), *map(str, constants), *(f"{k}={v}" for k, v in set_.items())]
    return Case(
        " ".join(words),
        lambda b: getattr(b, op)(*(b.data(*shape) for shape in shapes), *constants, **set_),
        has_bytes,
    )


def conv(
    shape: Shape, outputs: int, kernel: Shape, stride: int = 1, dilation: int = 1, group: int = 1
) -> Case:
    def build(b: LayerBuilder) -> Any:
        return b.Conv(
            b.data(*shape),
            b.learned(outputs, shape[1] // group, *kernel),
            pads=[size // 2 * dilation for size in kernel] * 2,
            strides=[stride] * len(kernel),
            dilations=[dilation] * len(kernel),
            group=group,
        )

    settings = {"stride": stride, "dilation": dilation, "groups": group}
    rest = "".join(f", {key} {value}" for key, value in settings.items() if value != 1)
    return Case(f"Conv {text(shape)} to {outputs}, {text(kernel)}{rest}", build, True)


def learned(op: str, shape: Shape, *weights: Shape, has_bytes: bool = False, **set_: Any) -> Case:
    return Case(
        f"{op} {text(shape)}, weights {text(weights[0])}",
        lambda b: getattr(b, op)(b.data(*shape), *(b.learned(*own) for own in weights), **set_),
        has_bytes,
    )


def products() -> Iterator[Case]:
    for inputs, outputs in ((1, 1), (1, 32), (2, 5), (3, 16), (5, 3), (32, 1), (32, 3), (64, 64)):
        yield conv((1, inputs, 96, 96), outputs, (3, 3))
    for inputs, outputs in ((3, 3), (4, 32), (64, 2), (96, 24), (256, 256)):
        yield conv((1, inputs, 56, 56), outputs, (1, 1))
    yield conv((1, 3, 224, 224), 64, (7, 7), stride=2)
    yield conv((1, 3, 224, 224), 96, (16, 16), stride=16)
    yield conv((1, 1, 128, 128), 1, (11, 11))
    yield conv((1, 64, 33, 33), 64, (1, 7))
    yield conv((1, 128, 20, 20), 128, (3, 3), dilation=12)
    yield conv((1, 512, 7, 7), 512, (3, 3))
    yield conv((16, 16, 16, 16), 16, (3, 3))
    for groups in (2, 16, 32, 64, 128):
        yield conv((1, 128, 28, 28), 128, (3, 3), group=groups)
    for channels, size in ((3, 5), (5, 3), (96, 7), (64, 15)):
        yield conv((1, channels, 56, 56), channels, (size, size), group=channels)
    yield conv((1, 96, 56, 56), 96, (3, 3), stride=2, group=96)
    yield conv((1, 96, 33, 33), 96, (3, 3), dilation=4, group=96)
    yield conv((1, 16, 56, 56), 64, (3, 3), group=16)
    yield conv((1, 1, 48000), 64, (251,), stride=16)
    yield conv((1, 64, 8000), 64, (7,), dilation=9)
    yield conv((1, 256, 500), 256, (31,), group=256)
    yield conv((1, 16, 8, 28, 28), 32, (3, 3, 3))
    yield learned("ConvTranspose", (1, 64, 32, 32), (64, 32, 2, 2), strides=[2, 2])
    yield learned("ConvTranspose", (1, 32, 64, 64), (32, 3, 4, 4), strides=[2, 2])
    yield learned("ConvTranspose", (1, 128, 200), (128, 64, 16), strides=[8])
    for rows, depth, columns in (
        (1, 1024, 1000),
        (4, 768, 768),
        (128, 384, 1536),
        (4096, 3, 3),
        (2000, 256, 1),
    ):
        yield learned("MatMul", (rows, depth), (depth, columns), has_bytes=True)
    yield on("MatMul", [(12, 128, 64), (12, 64, 128)], has_bytes=True)
    yield on("MatMul", [(8, 1, 64), (8, 64, 512)], has_bytes=True)
    yield on("MatMul", [(2000, 4, 4), (2000, 4, 4)])
    yield learned("LSTM", (50, 1, 64), (1, 512, 64), (1, 512, 128), hidden_size=128)
    yield learned("GRU", (50, 1, 64), (1, 384, 64), (1, 384, 128), hidden_size=128)


def windows() -> Iterator[Case]:
    for op in ("MaxPool", "AveragePool"):
        for channels, side, size, stride in (
            (1, 256, 2, 2),
            (1, 256, 3, 1),
            (3, 128, 3, 2),
            (5, 96, 9, 1),
            (64, 112, 3, 2),
            (128, 20, 13, 1),
        ):
            yield on(
                op,
                [(1, channels, side, side)],
                kernel_shape=[size] * 2,
                strides=[stride] * 2,
                pads=[(size - 1) // 2] * 4,
                has_bytes=True,
            )
        yield on(op, [(1, 2, 48000)], kernel_shape=[160], strides=[80])
    for shape in ((1, 3, 128, 128), (1, 1280, 7, 7)):
        yield on("GlobalAveragePool", [shape], has_bytes=True)
    for shape in ((1, 1, 128, 128), (1, 3, 128, 128), (1, 64, 40, 40)):
        for mode in ("nearest", "linear"):
            yield on("Resize", [shape], "", [1.0, 1.0, 2.0, 2.0], mode=mode)
    yield on("GridSample", [(1, 32, 64, 64), (1, 64, 64, 2)])
    yield on("GridSample", [(400, 1, 16, 24), (400, 7, 7, 2)])


def elements() -> Iterator[Case]:
    picture = (1, 32, 64, 64)
    for op in ("Relu", "Sigmoid", "Tanh", "HardSwish", "LeakyRelu"):
        yield on(op, [picture], has_bytes=True)
    for op in ("Gelu", "Erf", "Exp", "Softplus", "Mish", "Elu", "Sin", "Floor", "Reciprocal"):
        yield on(op, [picture])
    yield Case(f"Sqrt of Abs {text(picture)}", lambda b: b.Sqrt(b.Abs(b.data(*picture))))
    yield Case(f"Log of Abs {text(picture)}", lambda b: b.Log(b.Abs(b.data(*picture))))
    for op in ("Add", "Mul"):
        for other in (picture, (1, 32, 1, 1), (1, 1, 64, 64), (1,)):
            yield on(op, [picture, other], has_bytes=True)
    for op, first, second in (
        ("Sub", (30000, 3), (3,)),
        ("Div", (30000, 3), (30000, 1)),
        ("Max", (400, 1, 2), (1, 200, 2)),
        ("Greater", picture, picture),
        ("PRelu", picture, (32, 1, 1)),
    ):
        yield on(op, [first, second])
    yield on("Pow", [picture], 3.0)
    yield on("Cast", [picture], to=6)
    yield on("Cast", [picture], to=10)
    yield on("QuantizeLinear", [picture], 0.05)
    yield on("Clip", [picture], 0.0, 6.0)


def reductions() -> Iterator[Case]:
    for shape, axis in (
        ((128, 768), 1),
        ((768, 128), 0),
        ((30000, 3), 1),
        ((30000, 3), 0),
        ((1, 21, 64, 64), 1),
        ((1, 100000), 1),
    ):
        for op in ("ReduceMean", "ReduceMax"):
            yield on(op, [shape], [axis])
        for op in ("Softmax", "ArgMax"):
            yield on(op, [shape], axis=axis)
    yield on("Softmax", [(128, 768)], has_bytes=True)
    yield on("LogSoftmax", [(128, 768)])
    yield on("CumSum", [(128, 768)], 1)
    yield Case("TopK 1x50000, 100", lambda b: b.TopK(b.data(1, 50000), [100], outputs=2)[0])
    for shape in ((128, 768), (8000, 8)):
        yield learned("LayerNormalization", shape, shape[1:], shape[1:])
    yield learned("InstanceNormalization", (1, 32, 64, 64), (32,), (32,))
    yield on("LpNormalization", [(128, 768)])


def movements() -> Iterator[Case]:
    for shape, order in (
        ((512, 512), [1, 0]),
        ((1, 256, 256, 3), [0, 3, 1, 2]),
        ((1, 3, 256, 256), [0, 2, 3, 1]),
        ((1, 128, 12, 64), [0, 2, 1, 3]),
        ((1, 2, 58, 28, 28), [0, 2, 1, 3, 4]),
    ):
        yield on("Transpose", [shape], perm=order, has_bytes=True)
    yield on("Concat", [(1, 32, 64, 64)] * 2, axis=1, has_bytes=True)
    yield on("Concat", [(30000, 1)] * 4, axis=1, has_bytes=True)
    yield on("Slice", [(1, 3, 256, 256)], [0, 1], [256, 256], [2, 3], [2, 2])
    yield on("Slice", [(8400, 85)], [0], [4], [1])
    for mode in ("constant", "reflect"):
        yield on("Pad", [(1, 16, 96, 96)], [0, 0, 2, 2] * 2, mode=mode)
    yield on("DepthToSpace", [(1, 48, 64, 64)], blocksize=4, mode="CRD")
    yield on("SpaceToDepth", [(1, 3, 256, 256)], blocksize=2)
    yield on("Expand", [(512, 1)], [512, 256])
    yield on("Tile", [(64, 3)], [16, 32])
    for shape, axis in (((5000, 256), 0), ((256, 5000), 1)):
        yield Case(
            f"Gather {text(shape)}, 500 along {axis}",
            lambda b, shape=shape, axis=axis: b.Gather(
                b.data(*shape), b.input(500, dtype=np.int64, high=5000), axis=axis
            ),  # type: ignore[misc]
        )
    yield Case(
        "Where 400x400", lambda b: b.Where(b.input(400, 400, dtype=np.bool_), b.data(400, 400), 0.0)
    )


def all_cases() -> Iterator[Case]:
    for family in (products, windows, elements, reductions, movements):
        yield from family()
