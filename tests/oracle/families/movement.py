"""Operators that move, pick or make values."""

import numpy as np
from case import NUMBERS, QUANTIZED, covers, with_size
from model_builder import record, schema, type_code

ALL = f"{NUMBERS} bool"


def move(c, shape, parameters=(), options=None, count=1, **fields):
    own = c.quantization()
    inputs = [c.input(shape, own), *parameters]
    c.emit(inputs, [c.output(own) for _ in range(count)], options, **fields)


@covers("RESHAPE", ALL)
def reshape(c):
    shape = c.shape()
    new_shape = [int(n) for n in c.rng.permutation(shape)][c.between(0, len(shape) - 1) :]
    new_shape[c.between(0, len(new_shape) - 1)] = -1
    if c.chance():
        move(c, shape, [c.ints(new_shape)])
    else:
        ignored = [c.ints(0)] if c.chance() else []  # It is no list.
        move(c, shape, ignored, "ReshapeOptions", newShape=new_shape)


@covers("SQUEEZE", ALL)
def squeeze(c):
    shape = [n if c.chance() else 1 for n in c.shape()]
    ones = [i - c.pick(0, len(shape)) for i, n in enumerate(shape) if n == 1 and c.chance(0.6)]
    move(c, shape, [], "SqueezeOptions", squeezeDims=ones)


@covers("EXPAND_DIMS", ALL)
def expand_dims(c):
    shape = c.shape(0, 4)
    axis = c.axis(len(shape) + 1)
    move(c, shape, [c.ints(c.pick(axis, [axis]))])


def parts(c):
    """A shape, an axis of it, and the sizes of some parts along that axis."""
    shape = c.shape()
    sizes = [c.between(1, c.size // 2 + 1) for _ in range(c.between(1, 4))]
    return shape, c.axis(len(shape)), sizes


@covers("CONCATENATION", ALL)
def concatenation(c):
    (shape, axis, sizes), own = parts(c), c.quantization()
    # Only uint8 may be rescaled on the way.
    owns = [c.quantization() if c.kind == "uint8" and c.chance() else own for _ in sizes]
    inputs = c.operands([c.values(with_size(shape, axis, size)) for size in sizes], owns)
    c.emit(inputs, c.output(own), "ConcatenationOptions", axis=axis)


@covers("PACK", NUMBERS)
def pack(c):
    shape, own, count = c.shape(0, 4), c.quantization(), c.between(1, 4)
    inputs = c.operands([c.values(shape) for _ in range(count)], [own] * count)
    c.emit(inputs, c.output(own), "PackOptions", valuesCount=count, axis=c.axis(len(shape) + 1))


@covers("UNPACK", f"float32 {QUANTIZED} int32 bool")
def unpack(c):
    shape, axis, sizes = parts(c)
    count = len(sizes)
    move(c, with_size(shape, axis, count), [], "UnpackOptions", count, num=count, axis=axis)


@covers("SPLIT", f"float32 {QUANTIZED} int32")
def split(c):
    (shape, axis, sizes), own = parts(c), c.quantization()
    inputs = [c.ints(axis), c.input(with_size(shape, axis, sizes[0] * len(sizes)), own)]
    c.emit(inputs, [c.output(own) for _ in sizes], "SplitOptions", numSplits=len(sizes))


@covers("SPLIT_V", NUMBERS)
def split_v(c):
    shape, axis, sizes = parts(c)
    shape = with_size(shape, axis, sum(sizes))
    if c.chance():
        sizes[c.between(0, len(sizes) - 1)] = -1
    parameters = [c.ints(sizes, c.index_type()), c.ints(axis)]
    move(c, shape, parameters, "SplitVOptions", len(sizes), numSplits=len(sizes))


@covers("SLICE", ALL)
def plain_slice(c):
    shape, dtype = c.shape(), c.index_type()
    begin = [c.between(0, n // 2) for n in shape]
    sizes = [c.pick(-1, c.between(1, n - at)) for n, at in zip(shape, begin, strict=True)]
    move(c, shape, [c.ints(begin, dtype), c.ints(sizes, dtype)])


def slice_entry(c, length):
    """Begin, end and stride that take at least one element, and the masks to set."""
    if c.chance(0.15):
        at = c.axis(length)
        return at, at + 1, 1, ["shrinkAxisMask"]
    while True:
        begin, end = c.between(-length - 1, length + 1), c.between(-length - 1, length + 1)
        stride = c.pick(1, 1, 1, 2, 3, -1, -2)
        masks = [mask for mask in ("beginMask", "endMask") if c.chance(0.3)]
        taken = slice(None if "beginMask" in masks else begin, None if "endMask" in masks else end)
        if range(length)[taken.start : taken.stop : stride]:
            return begin, end, stride, masks


@covers("STRIDED_SLICE", ALL)
def strided_slice(c):
    shape = c.shape()
    entries = [slice_entry(c, length) for length in shape]
    if c.chance(0.25):
        first = c.between(0, len(shape) - 1)
        entries[first : c.between(first + 1, len(shape))] = [(0, 0, 1, ["ellipsisMask"])]
    if len(shape) < 5 and c.chance(0.25):
        entries.insert(c.between(0, len(entries)), (0, 0, 1, ["newAxisMask"]))
    *lists, masks = zip(*entries, strict=True)
    fields = {}
    for position, names in enumerate(masks):
        for name in names:
            fields[name] = fields.get(name, 0) | 1 << position
    move(c, shape, [c.ints(each) for each in lists], "StridedSliceOptions", **fields)


@covers("TRANSPOSE", ALL)
def transpose(c):
    shape = c.shape()
    order = [axis - c.pick(0, 0, 0, len(shape)) for axis in c.rng.permutation(len(shape))]
    move(c, shape, [c.ints(order)])


@covers("PAD PADV2", NUMBERS)
def pad(c):
    shape, own = c.shape(), c.quantization()
    amounts = c.rng.choice([0, 0, 0, 1, 2], [len(shape), 2])
    inputs = [c.input(shape, own), c.ints(amounts, c.index_type())]
    if c.name == "PADV2":
        inputs.append(c.model.constant(c.values([]), *own))
    c.emit(inputs, c.output(own))


@covers("MIRROR_PAD", NUMBERS)
def mirror_pad(c):
    shape, symmetric = c.shape(1, 4), c.between(0, 1)
    amounts = [[c.between(0, min(n - 1 + symmetric, 2)) for _ in range(2)] for n in shape]
    move(c, shape, [c.ints(amounts, c.index_type())], "MirrorPadOptions", mode=symmetric)


@covers("TILE", "float32 int8 uint8 int32 int64 bool")
def tile(c):
    shape = c.shape(1, 4)
    move(c, shape, [c.ints([c.pick(1, 1, 2, 3) for _ in shape], c.index_type())])


@covers("BROADCAST_TO", ALL)
def broadcast_to(c):
    shape = c.shape()
    move(c, c.broadcast_from(shape), [c.ints(shape, c.index_type())])


@covers("REVERSE_V2", ALL)
def reverse(c):
    shape = c.shape()
    first = c.between(0, len(shape) - 1)  # TensorFlow Lite takes only neighbouring axes.
    move(c, shape, [c.ints(range(first, c.between(first, len(shape) - 1) + 1))])


def gather_with(c, shape, indices, options=None, **fields):
    own = c.quantization()
    inputs = c.operands([c.values(shape), indices.astype(c.index_type())], [own, ()])
    c.emit(inputs, c.output(own), options, **fields)


@covers("GATHER", ALL)
def gather(c):
    shape = c.shape(1, 4)
    axis = c.between(0, len(shape) - 1)
    batch = c.pick(0, c.between(0, axis))
    own = [c.between(1, 3) for _ in range(c.between(0, 2))]
    indices = c.integers(0, shape[axis] - 1, shape[:batch] + own, np.int64)
    axis -= c.pick(0, len(shape))
    gather_with(c, shape, indices, "GatherOptions", axis=axis, batchDims=batch)


@covers("GATHER_ND", ALL)
def gather_nd(c):
    shape = c.shape(1, 4)
    depth, own = c.between(1, len(shape)), [c.between(1, 3) for _ in range(c.between(0, 2))]
    gather_with(c, shape, c.rng.integers(0, shape[:depth], [*own, depth]))


@covers("EMBEDDING_LOOKUP", "float32 int8 hybrid")
def embedding_lookup(c):
    shape, own = c.shape(2, 3), c.quantization()
    indices = c.model.input(c.integers(0, shape[0] - 1, [c.length()], np.int32))
    if c.kind == "hybrid":
        scales = c.power(-8, -5, c.pick(1, shape[0]))
        c.tflm_misreads = len(scales) > 1
        table = c.model.constant(c.integers(-127, 127, shape, np.int8), scales)
    else:
        table = c.model.constant(c.values(shape), *own)
    c.emit([indices, table], c.output(own))


@covers("ONE_HOT", "float32 int8 uint8 int32 int64 bool")
def one_hot(c):
    shape, depth, own = c.shape(0, 3), c.length(), c.quantization()
    on, off = c.values([2]) if c.kind != "bool" else (True, False)
    inputs = [c.model.input(c.integers(-1, depth, shape, c.index_type())), c.ints(depth)]
    inputs += [c.model.constant(np.array(value, c.dtype), *own) for value in (on, off)]
    c.emit(inputs, c.output(own), "OneHotOptions", axis=c.between(-1, len(shape)))


@covers("DEPTH_TO_SPACE SPACE_TO_DEPTH", "float32 int8 uint8 int32 int64")
def depth_and_space(c):
    block = c.pick(1, 2, 2, 3)
    factors = [1, 1, 1, block**2] if c.name == "DEPTH_TO_SPACE" else [1, block, block, 1]
    options = c.name.title().replace("_", "") + "Options"
    move(c, np.multiply(c.shape(4, 4), factors), [], options, blockSize=block)


@covers("SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND", NUMBERS)
def space_and_batch(c):
    blocks = np.array([c.between(1, 3) for _ in range(c.pick(1, 2, 2))])
    counts = np.array([c.between(1, c.size // 2) for _ in blocks])
    edges = np.array(
        [[c.pick(0, c.between(0, min((n - 1) // 2, 2))) for _ in "ab"] for n in blocks * counts]
    )
    batch, channels = c.between(1, 2), c.between(1, c.size // 2)
    if c.name == "SPACE_TO_BATCH_ND":
        c.tflm_misreads = c.is_quantized and edges.any()  # It pads with 0, not the zero point.
        shape = [batch, *(blocks * counts - edges.sum(1)), channels]
    else:
        shape = [batch * blocks.prod(), *counts, channels]
    move(c, shape, [c.ints(blocks), c.ints(edges)])


@covers("RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", f"float32 {QUANTIZED}")
def resize(c):
    shape = [c.between(1, 2), c.length(), c.length(), c.between(1, c.size // 2)]
    result = c.pick([2 * n for n in shape[1:3]], [c.between(1, 2 * c.size) for _ in "hw"])
    fields = c.pick({}, {"alignCorners": True}, {"halfPixelCenters": True})
    move(c, shape, [c.ints(result)], c.name.title().replace("_", "") + "Options", **fields)


@covers("SHAPE", "float32 int8")
def shape_of(c):
    dtype = c.index_type()
    inputs = [c.input(c.shape(), c.quantization())]
    c.emit(inputs, c.model.output(dtype), "ShapeOptions", outType=type_code(dtype))


@covers("FILL", "float32 int8 int16 int32 int64 bool")
def fill(c):
    own = c.quantization()
    c.emit([c.ints(c.shape(), c.index_type()), c.input([], own)], c.output(own))


@covers("ZEROS_LIKE", "float32 int32 int64")
def zeros_like(c):
    move(c, c.shape())


def add_to_input(c, made, shape, own=()):
    """Gives a model that only makes a constant something to run."""
    output = c.output(own and (own[0] * 2, own[1]))
    c.model.operator("ADD", [c.input(shape, own), made], [output], "AddOptions")


@covers("RANGE", "float32 int32 int64")
def arange(c):
    start, count = c.between(-20, 20), c.between(1, 2 * c.size)
    step = c.pick(1, -1) * (c.pick(0.25, 0.3, 1.5) if c.is_float else c.between(1, 4))
    limit = start + step * (count - 0.5 if c.is_float else count)
    made = c.model.tensor([count], c.dtype)
    c.emit([c.ints(value, c.dtype) for value in (start, limit, step)], made)
    add_to_input(c, made, [count])


def compressed_level(segments, indices):
    return record(
        "DimensionMetadata",
        format=schema.DimensionType.SPARSE_CSR,
        arraySegmentsType=schema.SparseIndexVector.Int32Vector,
        arraySegments=record("Int32Vector", values=segments.tolist()),
        arrayIndicesType=schema.SparseIndexVector.Uint8Vector,
        arrayIndices=record("Uint8Vector", values=indices.tolist()),
    )


@covers("DENSIFY", "float32 int8")
def densify(c):
    block, own = c.pick([], [1, 4], [2, 2]), c.quantization()
    kept = c.rng.random([c.length(), c.length()]) < 0.4
    kept.flat[c.between(0, kept.size - 1)] = True
    shape = np.multiply(kept.shape, block or 1).tolist()
    sparse = c.model.constant(c.values([kept.sum(), *block]), *own)
    levels = [record("DimensionMetadata", denseSize=size) for size in [len(kept), *block]]
    levels.insert(1, compressed_level(np.append(0, kept.sum(1).cumsum()), kept.nonzero()[1]))
    tensor = c.model.graph.tensors[sparse]
    tensor.shape = shape
    tensor.sparsity = record(
        "SparsityParameters",
        traversalOrder=list(range(len(levels))),
        blockMap=list(range(len(block))),
        dimMetadata=levels,
    )
    made = c.model.tensor(shape, c.dtype, *own)
    c.emit([sparse], made)
    add_to_input(c, made, shape, own)


@covers("RANK", "float32")
def rank_of(c):
    c.emit([c.input(c.shape())], c.model.output(np.int32))


@covers("BROADCAST_ARGS", "int32 int64")
def broadcast_args(c):
    shapes = [c.ints(c.broadcast_from(shape), c.dtype) for shape in [c.shape(1, 4)] * 2]
    shape = c.model.tensor([], c.dtype)
    c.emit(shapes, shape)
    c.model.operator("BROADCAST_TO", [c.input([]), shape], [c.output()])


@covers("DYNAMIC_UPDATE_SLICE", "float32 int8 int32")
def dynamic_update_slice(c):
    shape, own = c.shape(1, 4), c.quantization()
    part = [c.between(1, size) for size in shape]
    starts = c.ints([c.between(-1, size) for size in shape])
    c.emit([c.input(shape, own), c.input(part, own), starts], c.output(own))


@covers("HASHTABLE_LOOKUP", "float32 int32")
def hashtable_lookup(c):
    keys = np.unique(c.integers(-9, 9, [c.length()], np.int32))
    wanted = c.model.input(c.integers(-9, 9, [c.length() + 4], np.int32))
    table = c.input([len(keys), *c.shape(1, 2)])
    c.model.operator(
        "HASHTABLE_LOOKUP", [wanted, c.ints(keys), table], [c.output(), c.model.output(np.uint8)]
    )
