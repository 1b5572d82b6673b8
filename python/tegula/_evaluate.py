"""The command `eval`, in this process."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ._errors import ArgumentError
from ._model import PathOrBytes
from ._session import Feed
from ._toolchain import Path, _call, _Data, _data_of

# One sample or a batch of them, perhaps with their true classes.
Item: TypeAlias = ArrayLike | Feed | tuple[ArrayLike | Feed, ArrayLike]


def evaluate(
    model: PathOrBytes, data: Path | Item | Iterable[Item], **options: Any
) -> dict[str, Any]:
    """Gives what `tegula eval --json` prints.

    `data` is a path, `(samples, classes)`, samples alone, or an iterable such as a DataLoader.
    """
    for keyword in ("against", "labels", "truth"):
        if not isinstance(options.get(keyword), str | os.PathLike | None):
            raise ArgumentError(f"{keyword} must be the path of a file")
    if isinstance(data, str | os.PathLike):
        return _call("evaluate", model, b"", None, options | {"data": data})
    is_one_item = _is_samples(data) or (isinstance(data, tuple) and _is_pair(data))
    items: Any = [data] if is_one_item else data
    inputs: list[_Data] = []
    classes: list[bytes] = []
    for item in items:
        samples, truth = item if _is_pair(item) else (item, [])
        inputs += _data_of(samples)
        classes += _classes_in(truth)
    if not inputs:
        raise ArgumentError("there is no sample to evaluate")
    return _call("evaluate", model, b"", None, options, inputs, classes)


def _is_samples(item: Any) -> bool:
    return isinstance(item, Mapping) or len(getattr(item, "shape", ())) > 0


def _is_pair(item: Any) -> bool:
    """A DataLoader gives its pairs as lists."""
    if not isinstance(item, tuple | list) or len(item) != 2:
        return False
    first = item[0]
    return _is_samples(first[0] if isinstance(first, list) and first else first)


def _classes_in(truth: ArrayLike) -> list[bytes]:
    array = np.asarray(truth)
    if array.ndim == 2 and array.shape[1] > 1:
        is_highest = array == array.max(axis=1, keepdims=True)
        if array.max() > 1 or (is_highest.sum(axis=1) != 1).any():
            raise ArgumentError("a row of the classes does not mark exactly one class")
        array = array.argmax(axis=1)
    if array.dtype == np.bool_:
        array = array.astype(np.int64)
    return [x if isinstance(x, bytes) else str(x).encode() for x in array.ravel().tolist()]
