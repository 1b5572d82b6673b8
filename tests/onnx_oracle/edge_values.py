"""Values at the edges of each element type, and how results from them are compared."""

import numpy as np
import tegula

BACKENDS = (["reference"], ["cpu"], ["mcu"], ["npu", "cpu"])
PORT_TYPES = ("float32", "int8", "uint8", "int16", "int32", "int64", "bool")

SIZES = [0, 1e-42, 1e-30, 1e-7, 0.1, 0.5, 0.9999999, 1, 1.5, 2, 2.5, 3, 7, 17.25, 89, 100, 255.5]
SIZES += [2049, 65519, 65520, 2**24 + 1, 3e9, 2**53 + 2, 5e18, 1e20, 3e38, np.inf]
WHOLE = [0, 1, 2, 3, 7, 11, 100, 127, 255, 2**15, 2**24 + 1, 2**31, 2**32 + 5, 2**53 + 1, 2**62 + 1]


def edges(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return np.array([np.nan, *SIZES, *(-float(size) for size in SIZES)]).astype(dtype)
    limits = np.iinfo(dtype)
    values = {*WHOLE, *(-n for n in WHOLE), limits.min, limits.min + 1, limits.max - 1, limits.max}
    return np.array(sorted(n for n in values if limits.min <= n <= limits.max), dtype)


def pairs(first, second, keep=None):
    """Every edge of one type with every edge of the other."""
    a, b = (grid.ravel() for grid in np.meshgrid(edges(first), edges(second)))
    with np.errstate(all="ignore"):
        kept = keep(a, b) if keep else slice(None)
    return a[kept], b[kept]


def drawn(random, dtype, shape, nan=True):
    values = edges(dtype)
    return random.choice(values if nan else values[values == values], shape)


def ordinary(random, dtype, shape):
    """Small values, none of them 0."""
    kind = np.dtype(dtype).kind
    sizes = random.uniform(0.25, 2, shape) if kind == "f" else random.integers(1, 6, shape)
    return np.asarray(sizes * (1 if kind == "u" else random.choice([-1, 1], shape))).astype(dtype)


def spotted(random, dtype, shape, spots=(np.nan, np.inf, -np.inf)):
    """For sums, whose order would show in huge values: ordinary floats, and a few that are not."""
    values = ordinary(random, dtype, shape)
    if values.dtype.kind == "f":
        values.flat[random.choice(values.size, len(spots), replace=False)] = spots
    return values


def is_same(got, wanted, slack=0):
    """Integers are equal. Floats are near, and NaN or infinite in the same places."""
    assert got.shape == wanted.shape
    if wanted.dtype.kind != "f":
        return got == wanted
    relative, absolute = {2: (2e-3, 2e-4), 4: (1e-4, 2e-6), 8: (1e-9, 1e-12)}[wanted.itemsize]
    with np.errstate(all="ignore"):
        return np.isclose(
            got, wanted.astype(float), max(relative, slack), max(absolute, slack), True
        )


def assert_same(got, wanted, inputs, slack=0):
    wrong = np.flatnonzero(~is_same(got, wanted, slack))
    columns = [x for x in inputs if x.shape == wanted.shape][:2]
    rows = [
        f"{[x.flat[i].item() for x in columns] or i} gives {got.flat[i]}, not {wanted.flat[i]}"
        for i in wrong[:8]
    ]
    assert not rows, f"{len(wrong)} of {wanted.size} differ: " + "; ".join(rows)


def on_each_backend(model, inputs, needs_host=False):
    """Yields the outputs. A microcontroller has no functions of float64."""
    for names in BACKENDS:
        try:
            session = tegula.InferenceSession(
                model, names + ["cpu"] * (needs_host and names == ["mcu"])
            )
        except tegula.Error as error:
            if names == ["mcu"] and "in float64 it has kernels only" in str(error):
                continue
            raise
        yield session.run(None, inputs)
