"""Convolutions, matrix products and pools."""

import numpy as np
from case import QUANTIZED, covers

SAME, VALID = 0, 1
WEIGHTED = f"float32 float16 hybrid {QUANTIZED} int16_bias32"


def window(c, dilates):
    """The input's and the kernel's height and width, and options. A SAME kernel may be longer."""
    fields = {"padding": c.pick(SAME, VALID), **c.activation()}
    image, kernel = [], []
    for axis in "HW":
        length, dilation = c.length(), c.pick(1, 1, 2, 3) if dilates else 1
        most = min(5, c.size if fields["padding"] == SAME else (length - 1) // dilation + 1)
        image.append(length)
        kernel.append(c.between(1, most))
        fields[f"stride{axis}"] = c.pick(1, 1, 2, 3)
        if dilates:
            fields[f"dilation{axis}Factor"] = dilation
    return image, kernel, fields


def weighted(c, data_shape, weight_shape, axis, per_channel):
    """Data, weights and bias, and an output that is scaled so that results spread over its type."""
    model, channels = c.model, weight_shape[axis]
    depth = np.prod(weight_shape) / channels
    own = c.quantization()
    data = c.input(data_shape, own)
    scales = c.power(-9, -7, channels if per_channel and c.kind != "uint8" else 1)
    if c.kind in ("float32", "float16"):
        reals = (c.values(weight_shape) / np.sqrt(4 * depth)).astype(c.kind)
        weights = model.constant(reals)
        if c.kind == "float16":
            halves, weights = weights, model.tensor(weight_shape, np.float32)
            model.operator("DEQUANTIZE", [halves], [weights])
    elif c.kind == "uint8":
        weights = model.constant(c.values(weight_shape), scales, c.between(100, 156))
    elif c.kind == "int4":
        scales *= 16
        weights = model.int4_constant(c.integers(-7, 7, weight_shape), scales, axis=axis)
    else:
        weights = model.constant(c.integers(-127, 127, weight_shape, np.int8), scales, axis=axis)
    if c.is_float:
        return [data, weights, model.constant(c.values([channels]))], c.output()
    steps = 256 if c.dtype == np.int16 else 1
    most = 500 if c.kind == "int4" else 9000 * steps
    bias = c.integers(-most, most, [channels], np.int64 if c.kind == "int16" else np.int32)
    reach = own[0] * steps * 128 * np.sqrt(depth + 1) * c.power(-1.5, 0.5)
    return [data, weights, model.constant(bias, scales * own[0])], c.output(c.around(reach))


def bias_type(c):
    """The converter states it where it is not the usual one."""
    return {"quantizedBiasType": 2} if c.kind == "int16_bias32" else {}


@covers("CONV_2D", f"{WEIGHTED} int4")
def conv_2d(c):
    image, kernel, fields = window(c, dilates=True)
    per_channel, channels = c.chance(0.7), c.length()
    groups = 1 if c.kind == "hybrid" and not per_channel else c.pick(1, 1, 1, 2, 3)
    data_shape = [c.between(1, 2), *image, channels * groups]
    tensors = weighted(c, data_shape, [groups * c.length(), *kernel, channels], 0, per_channel)
    c.emit(*tensors, "Conv2DOptions", **fields, **bias_type(c))


@covers("DEPTHWISE_CONV_2D", f"float32 float16 hybrid {QUANTIZED} int4")
def depthwise_conv_2d(c):
    image, kernel, fields = window(c, dilates=True)
    channels, multiplier = c.length(), c.pick(1, 1, 1, 2, 3, 8)
    shapes = [c.between(1, 2), *image, channels], [1, *kernel, channels * multiplier]
    tensors = weighted(c, *shapes, 3, c.kind == "hybrid" or c.chance(0.7))
    c.emit(*tensors, "DepthwiseConv2DOptions", depthMultiplier=multiplier, **fields)


@covers("FULLY_CONNECTED", f"{WEIGHTED} int4")
def fully_connected(c):
    shape, keep = c.shape(1, 3), c.chance()
    depth = shape[-1] if keep else int(np.prod(shape[c.between(0, len(shape) - 1) :]))
    inputs, output = weighted(c, shape, [c.between(1, 2 * c.size), depth], 0, c.chance())
    if c.chance(0.3):
        inputs[2] = -1
    fields = {"asymmetricQuantizeInputs": c.kind == "hybrid" and c.chance(), **c.activation()}
    c.emit(inputs, output, "FullyConnectedOptions", keepNumDims=keep, **fields, **bias_type(c))


@covers("TRANSPOSE_CONV", WEIGHTED)
def transpose_conv(c):
    result, kernel, fields = window(c, dilates=False)
    image = [
        -(-(length if fields["padding"] == SAME else length - taps + 1) // fields[f"stride{axis}"])
        for length, taps, axis in zip(result, kernel, "HW", strict=True)
    ]
    batch, depth, channels = c.between(1, 2), c.length(), c.length()
    shapes = [batch, *image, depth], [channels, *kernel, depth]
    (data, weights, bias), output = weighted(c, *shapes, 0, c.kind == "hybrid" or c.chance(0.7))
    inputs = [c.ints([batch, *result, channels]), weights, data]
    if c.kind == "int16_bias32" or c.chance(0.7):
        inputs.append(bias)
    c.emit(inputs, output, "TransposeConvOptions", **fields, **bias_type(c))


@covers("BATCH_MATMUL", "float32 hybrid int8 int16")
def batch_matmul(c):
    # With more batch axes, the hybrid kernel takes the scales of the wrong rows.
    rank = c.between(0, 1) if c.kind == "hybrid" else c.pick(0, 1, 1, 2, 3)
    batch = [c.between(1, 3) for _ in range(rank)]
    rows, depth, columns, adj_x, adj_y = c.length(), c.length(), c.length(), c.chance(), c.chance()
    left, right = (
        (c.broadcast_from(batch) if c.chance(0.4) else batch) + matrix[:: -1 if adjoint else 1]
        for matrix, adjoint in (([rows, depth], adj_x), ([depth, columns], adj_y))
    )
    owns = [c.around(c.power(0, 3)) for _ in range(2)]
    if c.kind == "hybrid":
        weights = c.model.constant(c.integers(-127, 127, right, np.int8), c.power(-9, -7))
        inputs = [c.input(left), weights]
    else:
        inputs = c.operands([c.values(left), c.values(right)], owns)
    result = ()
    if c.is_quantized:
        result = c.around(
            owns[0][0] * owns[1][0] * 2.0 ** (16 * c.dtype.itemsize) * np.sqrt(depth) / 4
        )
    fields = {"asymmetricQuantizeInputs": c.kind == "hybrid" and c.chance()}
    c.emit(inputs, c.output(result), "BatchMatMulOptions", adjX=adj_x, adjY=adj_y, **fields)


@covers("AVERAGE_POOL_2D MAX_POOL_2D", f"float32 {QUANTIZED}")
@covers("L2_POOL_2D", "float32")
def pool(c):
    image, (height, width), fields = window(c, dilates=False)
    own = c.quantization()
    data = c.input([c.between(1, 2), *image, c.length()], own)
    c.emit([data], c.output(own), "Pool2DOptions", filterHeight=height, filterWidth=width, **fields)
