"""Functions of one tensor, and conversions."""

import numpy as np
from case import QUANTIZED, covers
from model_builder import type_code

# The kinds, and roughly the largest result for inputs up to x.
SIGNED = {
    "RELU": (f"float32 {QUANTIZED}", lambda x: x),
    "RELU6": (f"float32 {QUANTIZED}", lambda x: min(x, 6)),
    "RELU_N1_TO_1": ("float32 int8 uint8", lambda x: 1),
    "RELU_0_TO_1": ("float32 int8 uint8", lambda x: 1),
    "LEAKY_RELU": (f"float32 {QUANTIZED}", lambda x: x),
    "HARD_SWISH": ("float32 int8 uint8", lambda x: x),
    "ELU": ("float32 int8", lambda x: x),
    "GELU": (f"float32 {QUANTIZED}", lambda x: x),
    "EXP": ("float32 int8 int16", lambda x: np.exp(min(x, 4))),
    "ABS": ("float32 int8 int16 int32", lambda x: x),
    "NEG": ("float32 int32 int64", lambda x: x),
    "SQUARE": ("float32", lambda x: x * x),
    "SIN": ("float32", lambda x: 1),
    "COS": ("float32", lambda x: 1),
}


def long_shape(c):
    """Enough elements to meet most entries of a table."""
    return [*(c.between(1, 2) for _ in range(c.between(0, 3))), c.between(4, 8) * c.size]


def signed(c):
    reach = c.power(0, 3.3)
    own, result = c.around(reach), c.around(SIGNED[c.name][1](reach))
    if c.name.startswith("RELU") and c.chance(0.3):
        result = own
    options, fields = None, {}
    if c.name == "LEAKY_RELU":
        options, fields = "LeakyReluOptions", {"alpha": c.pick(0.1, 0.2, c.rng.uniform(0.01, 1.5))}
    elif c.name == "GELU":
        options, fields = "GeluOptions", {"approximate": c.chance()}
    c.emit([c.input(long_shape(c), own)], c.output(result), options, **fields)


for name, (kinds, _) in SIGNED.items():
    covers(name, kinds)(signed)


@covers("LOG SQRT RSQRT", "float32 int8 int16")
def positive(c):
    top = c.power(0, 6)
    own = c.spanning(-top * c.pick(0, 0, 0.3), top)
    data = c.encode(c.rng.uniform(top / 100, top, long_shape(c)), own)
    low, high = {"LOG": (-5, 5), "SQRT": (0, top**0.5), "RSQRT": (0, 6 / top**0.5)}[c.name]
    result = c.spanning(low, high * c.power(-0.5, 0.5))
    c.emit([c.model.input(data, *own)], c.output(result))


@covers("FLOOR CEIL ROUND", "float32")
@covers("SIGN", "float32 int32")
def stepped(c):
    data = c.encode(c.rng.integers(-12, 13, long_shape(c)) / c.pick(2, 4, 2.37), ())
    c.emit([c.model.input(data)], c.output())


def fixed_output(c, signed_range):
    """What TensorFlow Lite demands of results from 0, or from -1, to 1."""
    if not c.is_quantized:
        return ()
    if c.kind.startswith("int16"):
        return 2.0**-15, 0
    lowest = np.iinfo(c.dtype).min
    return (1 / 128, lowest + 128) if signed_range else (1 / 256, lowest)


@covers("LOGISTIC TANH", f"float32 {QUANTIZED} int16_pot")
def sigmoid(c):
    own = (2.0 ** c.between(-13, -10), 0) if c.kind == "int16_pot" else c.around(c.power(0, 4))
    c.emit([c.input(long_shape(c), own)], c.output(fixed_output(c, c.name == "TANH")))


def rows(c):
    return [*(c.between(1, 3) for _ in range(c.between(0, 3))), c.between(2, 3 * c.size)]


@covers("SOFTMAX", f"float32 {QUANTIZED} int8_to_int16")
def softmax(c):
    data = c.input(rows(c), c.around(c.power(-1, 6)))
    if c.kind == "int8_to_int16":
        output = c.model.output(np.int16, 2.0**-16, -32768)
    else:
        output = c.output(fixed_output(c, signed_range=False))
    c.emit([data], output, "SoftmaxOptions", beta=c.pick(1.0, 1.0, 0.3, 2.0))


@covers("LOG_SOFTMAX", "float32 int8 uint8")
def log_softmax(c):
    result = (1 / 16, np.iinfo(c.dtype).max) if c.is_quantized else ()
    c.emit([c.input(rows(c), c.around(c.power(0, 4)))], c.output(result))


@covers("L2_NORMALIZATION", "float32 int8 uint8")
def l2_normalization(c):
    output = c.output(fixed_output(c, signed_range=True))
    c.emit([c.input(rows(c), c.quantization())], output, "L2NormOptions")


def per_axis(c, shape, dtype):
    axis = c.between(0, len(shape) - 1)
    owns = [c.quantization(dtype) for _ in range(shape[axis])]
    return [own[0] for own in owns], [own[1] for own in owns], axis


@covers("QUANTIZE", f"float32 {QUANTIZED} int32")
def quantize(c):
    """The kind is the source's."""
    targets = {"float32": QUANTIZED, "int16": "int8 int16 int32", "int32": "int8 int16"}
    targets = targets.get(c.kind, "int8 uint8")
    shape, dtype = long_shape(c), np.dtype(c.pick(*targets.split()))
    result = c.quantization(dtype) or (c.power(-16, -10), 0)
    if c.is_float:
        # Half steps are where roundings differ.
        most = 300 * 256 ** (dtype.itemsize - 1)
        steps = c.rng.integers(-most, most, shape) / c.pick(2, 2.37)
        source = c.model.input((steps * result[0]).astype(np.float32))
        if c.chance(0.15):
            result = per_axis(c, shape, dtype)
    else:
        scale, zero_point = c.quantization() or (c.power(-13, -10), 0)
        if dtype.itemsize == c.dtype.itemsize and c.chance(0.4):
            scale = result[0]
        source = c.input(shape, (scale, zero_point))
    c.emit([source], c.model.output(dtype, *result))


@covers("DEQUANTIZE", QUANTIZED)
def dequantize(c):
    shape = c.shape(1, 3)
    is_per_axis = c.kind != "int16" and c.chance(0.2)
    c.tflm_misreads = is_per_axis
    own = per_axis(c, shape, c.dtype) if is_per_axis else c.quantization()
    c.emit([c.input(shape, own)], c.model.output(np.float32))


@covers("CAST", f"float32 {QUANTIZED} int32 int64 bool")
def cast(c):
    """The kind is the source's, and all integers are plain."""
    dtype = np.dtype(c.pick("float32", "int32", "int64", "bool", *QUANTIZED.split()))
    data = c.values(c.shape())
    if c.is_float:
        # A float that the result's type cannot hold has no defined result.
        data = np.trunc(data * 2) * 9.3
        data = np.clip(data, 0 if dtype == np.uint8 else -127.5, 127.5)
    fields = {"inDataType": type_code(c.dtype), "outDataType": type_code(dtype)}
    c.emit([c.model.input(data.astype(c.dtype))], c.model.output(dtype), "CastOptions", **fields)


@covers("LOCAL_RESPONSE_NORMALIZATION", "float32")
def response_normalization(c):
    fields = {
        "radius": c.between(0, 5),
        "bias": c.pick(1.0, 2.0),
        "alpha": 0.3,
        "beta": c.pick(0.5, 0.75),
    }
    c.emit([c.input(c.shape(4, 4))], c.output(), "LocalResponseNormalizationOptions", **fields)
