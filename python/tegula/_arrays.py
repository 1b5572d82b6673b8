"""Arrays as users have them, to arrays as a model takes them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import ArgumentError
from ._model import Model, TensorInfo, dtype_of, shape_text


def _kind_of(dtype: np.dtype[Any]) -> str:
    return "f" if dtype.name == "bfloat16" else dtype.kind


def by_value(value: ArrayLike, tensor: TensorInfo) -> NDArray[Any]:
    """Dense, aligned and of the input's type. Only floats for a float input may be rounded."""
    array = np.asarray(value)
    if array.dtype is tensor.dtype and array.flags.c_contiguous and array.flags.aligned:
        return array
    kind, wanted = _kind_of(array.dtype), tensor.dtype
    problem = f"input '{tensor.name}' is {wanted}, but the array is {array.dtype}"
    if kind not in "biuf":
        raise ArgumentError(problem)
    if _kind_of(wanted) != "f" and array.dtype.newbyteorder("=") != wanted:
        if kind == "f" and tensor.scale:
            raise ArgumentError(
                f"{problem}; quantize it with scale {tensor.scale} "
                f"and zero point {tensor.zero_point}"
            )
        if {array.dtype.name, wanted.name} == {"int8", "uint8"}:
            raise ArgumentError(f"{problem}; convert it, minding the zero point")
        with np.errstate(invalid="ignore"):
            if not np.array_equal(array.astype(wanted), array):
                raise ArgumentError(f"{problem} with values that {wanted} cannot hold")
    return np.require(array, wanted, ["C", "A", "E"]).view(wanted)


def read_flexible(context: _native.Context, output: int) -> NDArray[Any]:
    code, shape = context.output(output)
    array = np.empty(shape, dtype_of(code))
    context.read(output, array)
    return array


def with_batch(shape: list[int], batch: int) -> tuple[int, ...]:
    return (shape[0] * batch, *shape[1:]) if shape else ()


def fit(model: Model, shapes: dict[int, tuple[int, ...]]) -> tuple[int, int]:
    """The shape group and the batch that these inputs' shapes ask for, with the fewest repeats."""
    groups = [model.get_inputs(group) for group in range(model.shape_groups)]
    found = []
    for group, tensors in enumerate(groups):
        batch = 1
        for index, shape in shapes.items():
            if shape and tensors[index].shape:
                batch = max(shape[0] // tensors[index].shape[0], 1)
        if all(with_batch(tensors[i].shape, batch) == shape for i, shape in shapes.items()):
            found.append((batch, group))
    if found:
        batch, group = min(found)
        return group, batch
    given = ", ".join(f"'{groups[0][i].name}' {shape_text(shape)}" for i, shape in shapes.items())
    known = " or ".join(",".join(shape_text(t.shape) for t in tensors) for tensors in groups)
    raise ArgumentError(f"the arrays have shapes {given}, but the model takes {known}")
