"""Spectra, volumes, and operators that choose or write at computed places."""

import numpy as np
from case import covers


@covers("RFFT2D", "float32")
def spectrum(c):
    """It covers COMPLEX_ABS, REAL and IMAG too. Its kernel takes only powers of two."""
    lengths = [c.pick(1, 1, 2, 4), c.pick(2, 8, 16)]
    shape = [*c.shape(0, 2), *(c.between(max(n - 3, 1), n + 2) for n in lengths)]
    bins = c.model.tensor([], np.complex64)
    c.emit([c.input(shape), c.ints(lengths)], bins)
    for part in ("COMPLEX_ABS", "REAL", "IMAG"):
        c.model.operator(part, [bins], [c.output()])


@covers("CONV_3D", "float32")
def volume(c):
    fields, sizes, kernel = {"padding": c.between(0, 1), **c.activation()}, [], []
    for axis in "DHW":
        taps, dilation = c.between(1, 3), c.pick(1, 1, 2)
        fields |= {f"stride{axis}": c.between(1, 2), f"dilation{axis}Factor": dilation}
        kernel.append(taps)
        sizes.append((taps - 1) * dilation + c.between(1, 3))
    depth, channels = c.between(1, 3), c.length()
    inputs = [c.input([c.between(1, 2), *sizes, depth])]
    inputs += [c.model.constant(c.values(s)) for s in ([*kernel, depth, channels], [channels])]
    c.emit(inputs[: c.between(2, 3)], c.output(), "Conv3DOptions", **fields)


@covers("SCATTER_ND", "float32 int8 uint8 int32 int64")
def scatter(c):
    shape, own = c.shape(1, 3), c.quantization()
    depth, count = c.between(1, len(shape)), c.length()
    indices = c.model.input(np.int32(c.rng.integers(0, shape[:depth], [count, depth])))
    c.emit([indices, c.input([count, *shape[depth:]], own), c.ints(shape)], c.output(own))


@covers("NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5", "float32")
def suppression(c):
    count, is_soft = 3 * c.length(), c.name.endswith("5")
    limits = [c.rng.uniform(0.05, 0.6), c.rng.uniform(0, 0.5), c.pick(0, 0.3)][: 2 + is_soft]
    inputs = [c.model.input(np.float32(c.rng.random(shape))) for shape in ([count, 4], [count])]
    inputs += [c.ints(c.between(1, count + 2))]
    inputs += [c.model.constant(np.array(limit, np.float32)) for limit in limits]
    types = [np.int32, *[np.float32] * is_soft, np.int32]
    c.emit(inputs, [c.model.output(dtype) for dtype in types])
