"""How time and memory grow with the batch and with the pixels."""

from pathlib import Path

import numpy as np
import onnx
from builder import Builder
from race import Entry, race

# Batch, height and width: a base, and ten times its batch or its pixels.
SIZES = [(1, 160, 160), (10, 160, 160), (1, 400, 640)]


def bottleneck(size: tuple[int, int, int], in_bytes: bool, path: Path) -> Entry:
    """A stem and one block, as in MobileNetV2."""
    b = Builder()

    def stored(x: object) -> object:
        step = (np.float32(0.05), np.int8(0))
        return b.DequantizeLinear(b.QuantizeLinear(x, *step), *step) if in_bytes else x

    def conv(x: object, inputs: int, outputs: int, kernel: int, **attributes: object) -> object:
        weights = stored(b.weights(outputs, inputs, kernel, kernel, spread=inputs**-0.5 / kernel))
        return stored(b.Conv(x, weights, pads=[kernel // 2] * 4, **attributes))

    stem = conv(stored(b.input(size[0], 3, *size[1:])), 3, 24, 3, strides=[2, 2])
    x = conv(conv(conv(stem, 24, 144, 1), 1, 144, 3, group=144), 144, 24, 1)
    onnx.save(b.model(b.GlobalAveragePool(stored(b.Add(x, stem)))), path)
    np.savez(path.with_suffix(".npz"), **b.inputs)
    return Entry("tegula", path, 1, path.with_suffix(".npz"))


def growth_rows(scratch: Path, rounds: int) -> list[list[str]]:
    rows = []
    for kind, in_bytes in (("int8", True), ("float32", False)):
        paths = [scratch / f"{kind}_{i}.onnx" for i in range(len(SIZES))]
        entries = [bottleneck(s, in_bytes, path) for s, path in zip(SIZES, paths, strict=True)]
        base, *larger = race(entries, rounds)
        rows.append([kind])
        for entry in larger:
            rows[-1] += [f"{entry.times(base):.1f}", f"{entry.peak_bytes / base.peak_bytes:.1f}"]
    return rows
