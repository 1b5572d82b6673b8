"""Operators that combine or rank the values along axes."""

import numpy as np
from case import NUMBERS, covers
from model_builder import type_code


def reduce(c, data, own, result, axes=None):
    """An axis may be named twice."""
    if axes is None:
        axes = [c.axis(data.ndim) for _ in range(c.between(1, data.ndim))]
        axes = axes[0] if c.chance(0.15) else axes
    inputs = [c.model.input(data, *own), c.ints(axes)]
    c.emit(inputs, c.output(result), "ReducerOptions", keepDims=c.chance())


@covers("MEAN SUM", NUMBERS)
def mean_or_sum(c):
    reach = c.power(0, 4)
    own = c.around(reach)
    result = c.around(reach * (c.power(1, 4) if c.name == "SUM" else 1))
    is_pool = c.chance(0.25)  # The kernels have paths of their own for that.
    data = c.values([c.between(1, 2), *c.shape(3, 3)] if is_pool else c.shape())
    if (c.name, c.kind) == ("SUM", "int16"):  # TensorFlow Lite neither rescales nor saturates it.
        data, result = (data // np.int32(data.size)).astype(np.int16), own
    elif c.chance(0.3):
        result = own
    reduce(c, data, own, result, [1, 2] if is_pool else None)


@covers("REDUCE_MAX REDUCE_MIN", NUMBERS)
def extremum(c):
    own = c.quantization()
    reduce(c, c.values(c.shape()), own, own)


@covers("REDUCE_ANY REDUCE_ALL", "bool")
def logical(c):
    reduce(c, c.rng.random(c.shape()) < (0.15 if c.name == "REDUCE_ANY" else 0.85), (), ())


@covers("REDUCE_PROD", "float32 int32 int64")
def product(c):
    # Most factors are 1 or -1, so that nothing overflows.
    data = c.rng.choice([-1.0, 1.0], c.shape())
    data.flat[c.rng.integers(0, data.size, 12)] = c.rng.uniform(1, 4.5, 12)
    reduce(c, data.astype(c.dtype), (), ())


def with_ties(c, shape):
    return c.rng.choice(c.values([c.pick(3, 50)]), shape)


@covers("ARG_MAX ARG_MIN", "float32 int8 uint8 int32 bool")
def arg_extremum(c):
    shape, dtype = c.shape(), c.pick(np.int32, np.int64)
    axis = c.axis(len(shape))
    inputs = [
        c.model.input(with_ties(c, shape), *c.quantization()),
        c.ints(c.pick(axis, [axis]), c.index_type()),
    ]
    options = "ArgMaxOptions" if c.name == "ARG_MAX" else "ArgMinOptions"
    c.emit(inputs, c.model.output(dtype), options, outputType=type_code(dtype))


@covers("TOPK_V2", NUMBERS)
def top_k(c):
    shape, own = [*c.shape(0, 2), c.between(1, 3 * c.size)], c.quantization()
    inputs = [c.model.input(with_ties(c, shape), *own), c.ints(c.between(1, shape[-1]))]
    c.emit(inputs, [c.output(own), c.model.output(np.int32)])


@covers("CUMSUM", "float32 int32 int64")
def cumsum(c):
    shape = c.shape()
    inputs = [c.input(shape), c.ints(c.axis(len(shape)))]
    c.emit(inputs, c.output(), "CumsumOptions", exclusive=c.chance(), reverse=c.chance())
