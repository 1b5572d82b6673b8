"""Operators that combine tensors element by element."""

import numpy as np
from case import NUMBERS, QUANTIZED, covers

COMPARISONS = "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL"


def pair(c, highest_rank=5):
    """Two operands, and the largest magnitude of each."""
    owns = [c.quantization(), c.quantization()]
    arrays = [c.values(shape) for shape in c.operand_shapes(2, highest_rank)]
    reaches = [own[0] * 0.6 * 256.0**c.dtype.itemsize if own else 1 for own in owns]
    return c.operands(arrays, owns), reaches


def away_from_zero(c, shape, low, high):
    return np.asarray(c.rng.uniform(low, high, shape) * c.rng.choice([-1, 1], shape))


@covers("ADD SUB MUL", NUMBERS)
def add_sub_mul(c):
    inputs, reaches = pair(c)
    reach = np.prod(reaches) / 2 if c.name == "MUL" else sum(reaches)
    fields = c.activation()
    c.tflm_misreads = (c.name, c.kind) == ("ADD", "int32") and any(fields.values())
    if c.name != "MUL" and c.kind == "int16":
        fields["potScaleInt16"] = False
    c.emit(inputs, c.output(c.around(reach)), f"{c.name.title()}Options", **fields)


@covers("ADD SUB", "int16_pot")
def add_sub_by_shifts(c):
    shape, scale = c.shape(), 2.0 ** c.between(-14, -10)
    owns = [(scale, 0), (scale / 2 ** c.between(0, 4), 0)][:: c.pick(1, -1)]
    inputs = c.operands([c.values(shape), c.values(shape)], owns)
    options = f"{c.name.title()}Options"
    c.emit(inputs, c.output((scale, 0)), options, potScaleInt16=True, **c.activation())


@covers("DIV", "float32 int32 uint8 int8")
def div(c):
    shapes = c.operand_shapes()
    owns, result = [(), ()], ()
    arrays = [c.values(shapes[0]), c.encode(away_from_zero(c, shapes[1], 1, 30), ())]
    if c.is_quantized:
        # A small dividend or a small multiplier would make TensorFlow Lite shift by more than 31.
        middle = 128 if c.kind == "uint8" else 0
        owns = [(c.power(-6, -3), middle + c.between(-20, 20)) for _ in shapes]
        arrays = [
            c.encode(away_from_zero(c, shape, least, 107) * own[0], own)
            for shape, own, least in zip(shapes, owns, (16, 1), strict=True)
        ]
        result = owns[0][0] / owns[1][0] / c.power(3.1, 6), middle + c.between(-40, 40)
    c.emit(c.operands(arrays, owns), c.output(result), "DivOptions", **c.activation())


@covers("ADD_N", "float32 int32")
def add_n(c):
    shape, count = c.shape(), c.between(2, 5)
    c.emit(c.operands([c.values(shape) for _ in range(count)], [()] * count), c.output())


@covers("SQUARED_DIFFERENCE", "float32 int32 int8")
def squared_difference(c):
    inputs, reaches = pair(c, 4)
    c.emit(inputs, c.output(c.spanning(0, sum(reaches) ** 2 * c.power(-1, 1))))


@covers("PRELU", "float32 int8 uint8")
def prelu(c):
    shape, reach = c.shape(1, 4), c.power(0, 4)
    slopes = c.values(shape if c.chance(0.2) else c.broadcast_from(shape))
    inputs = [c.input(shape, c.around(reach)), c.model.constant(slopes, *c.around(0.7))]
    c.emit(inputs, c.output(c.around(reach)))


@covers("MAXIMUM MINIMUM", NUMBERS)
def extremum(c):
    own = c.quantization()
    c.emit(c.operands([c.values(shape) for shape in c.operand_shapes()], [own] * 2), c.output(own))


@covers("FLOOR_DIV", "float32 int8 int16 int32")
@covers("FLOOR_MOD", "float32 int8 int16 int32 int64")
def floor_division(c):
    """Here int8 and int16 are plain integers."""
    left, right = c.operand_shapes(2, 4)
    arrays = [away_from_zero(c, left, 0, 127), away_from_zero(c, right, 1, 20)]
    c.emit(c.operands([c.encode(array, ()) for array in arrays], [(), ()]), c.output())


@covers("POW", "float32 int32")
def power(c):
    left, right = c.operand_shapes(2, 4)
    if not c.is_float:
        arrays = [c.integers(-9, 9, left), c.integers(0, 8, right)]
    elif c.chance():
        arrays = [away_from_zero(c, left, 0.5, 3), c.integers(-2, 3, right)]
    else:
        arrays = [c.rng.uniform(0.3, 4, left), c.rng.uniform(-2, 2, right)]
    c.emit(c.operands([c.encode(array, ()) for array in arrays], [(), ()]), c.output())


@covers(COMPARISONS, "float32 int8 uint8 int32 int64")
@covers("EQUAL NOT_EQUAL", "bool")
@covers("EQUAL LESS GREATER_EQUAL", "int16")
def comparison(c):
    first = c.around(4)
    owns = [first, c.pick(first, c.around(4))]
    if (c.name, c.kind) == ("EQUAL", "int16"):  # TensorFlow Lite ignores the scales there.
        owns[1] = first
    # Few distinct values, so that there are ties and near ties.
    reals = [c.rng.integers(-2, 3, shape) for shape in c.operand_shapes(2, 4)]
    arrays = [c.encode(array, own) for array, own in zip(reals, owns, strict=True)]
    c.emit(c.operands(arrays, owns), c.model.output(np.bool_))


@covers("LOGICAL_AND LOGICAL_OR LOGICAL_NOT", "bool")
def logical(c):
    count = 1 if c.name == "LOGICAL_NOT" else 2
    arrays = [c.values(shape) for shape in c.operand_shapes(count, 4)]
    c.emit(c.operands(arrays, [()] * count), c.output())


@covers("SELECT SELECT_V2", f"float32 {QUANTIZED} int32 int64 bool")
def select(c):
    shapes, own = c.operand_shapes(3), c.quantization()
    if c.name == "SELECT":
        shape = c.shape()
        shapes = [c.pick(shape, shape, shape[:1], []), shape, shape]
    arrays = [c.values(shapes[0], np.bool_), c.values(shapes[1]), c.values(shapes[2])]
    c.emit(c.operands(arrays, [(), own, own]), c.output(own))
