import functools
import importlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._errors import ArgumentError

PathOrBytes: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview
ShapeSet: TypeAlias = str | Sequence[int] | Mapping[str, Sequence[int]]

# By tg_type.
_TYPES = (
    *("int8", "uint8", "int16", "int32", "int64", "float32", "bool"),
    *("float16", "bfloat16", "float64", "uint16", "uint32", "uint64"),
)
_ONNX_NAMES = {"float32": "float", "float64": "double"}


@functools.cache
def dtype_of(code: int) -> np.dtype[Any]:
    if _TYPES[code] == "bfloat16":  # NumPy knows the name once this has been imported.
        importlib.import_module("ml_dtypes")
    return np.dtype(_TYPES[code])


@dataclass(frozen=True)
class TensorInfo:
    """An input or output. real = scale * (value - zero_point), where the scale is not 0."""

    name: str
    shape: list[Any]  # Integers, but a name or None for a size that the arrays will give.
    dtype: np.dtype[Any]
    scale: float
    zero_point: int

    @property
    def type(self) -> str:
        """As ONNX Runtime writes it, such as "tensor(int8)"."""
        return f"tensor({_ONNX_NAMES.get(self.dtype.name, self.dtype.name)})"


@dataclass(frozen=True)
class MemoryInfo:
    """What loading, and then each context, takes on the host and on an NPU."""

    model_host_bytes: int
    model_device_bytes: int
    context_host_bytes: int
    context_device_bytes: int


@dataclass(frozen=True)
class CacheInfo:
    """A state that grows, in positions. `why_copied` is None where it grows in place."""

    length: int
    limit: int
    why_copied: str | None


def path_bytes(path: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:  # C would stop there, and open another file.
        raise ArgumentError(f"the path {os.fspath(path)!r} has a null character")
    return encoded


def shape_text(shape: Sequence[int]) -> str:
    return "x".join(map(str, shape)) or "scalar"


def _shape_set_text(shapes: ShapeSet) -> str:
    if isinstance(shapes, Mapping):
        return ",".join(f"{name}={shape_text(shape)}" for name, shape in shapes.items())
    return shapes if isinstance(shapes, str) else shape_text(shapes)


def _source(
    model: PathOrBytes,
    backends: str | Sequence[str] | None = None,
    target: str | os.PathLike[str] | None = None,
    shapes: Sequence[ShapeSet] = (),
    numerics: str | None = None,
    outputs: Sequence[str] = (),
    place: Mapping[str, str] | None = None,
    signature: str | None = None,
    state: Mapping[str, str] | None = None,
    cache_limit: int | None = None,
    last_position: bool = False,
) -> _native.Source:
    if cache_limit is not None and not 0 < cache_limit < 2**31:
        raise ArgumentError(f"cache_limit is {cache_limit}, which is no count of positions")
    is_path = isinstance(model, str | os.PathLike)
    groups = [shapes] if isinstance(shapes, str | Mapping) else shapes
    return _native.Source(
        path_bytes(model) if isinstance(model, str | os.PathLike) else bytes(model),
        is_path,
        backends if backends is None or isinstance(backends, str) else ",".join(backends),
        None if target is None else path_bytes(target),
        [_shape_set_text(group) for group in groups],
        numerics,
        [outputs] if isinstance(outputs, str) else list(outputs),
        [f"{name}={backend}" for name, backend in (place or {}).items()],
        signature,
        [f"{output}={fed}" for output, fed in (state or {}).items()],
        cache_limit or 0,
        last_position,
    )


def memory_needed(
    model: PathOrBytes, *, threads: int = 1, max_batch: int = 1, **options: Any
) -> MemoryInfo:
    """Known before loading. The options are those of `Model`, less the device."""
    return MemoryInfo(*_native.memory_needed(_source(model, **options), threads, max_batch))


class Model:
    """A package or a source model, loaded. Any number of contexts share its weights.

    A package runs as it was compiled unless an option says otherwise; a source model defaults to
    the cpu backend. Each of `shapes` makes a shape group. `numerics` is "tflite", "tflm" or
    "litert", and `outputs` names the tensors to stop at. `place` maps layers or operator types
    to backends. `signature` picks one of a TFLite model's. `state` maps outputs to the inputs
    that they feed in the next run; one that grows holds up to `cache_limit` positions. With
    `last_position`, a decoder gives only the logits of its last token.
    """

    def __init__(
        self,
        model: PathOrBytes,
        backends: str | Sequence[str] | None = None,
        *,
        target: str | os.PathLike[str] | None = None,
        device: int | None = None,
        shapes: Sequence[ShapeSet] = (),
        numerics: str | None = None,
        outputs: Sequence[str] = (),
        place: Mapping[str, str] | None = None,
        signature: str | None = None,
        state: Mapping[str, str] | None = None,
        cache_limit: int | None = None,
        last_position: bool = False,
    ) -> None:
        choices = (numerics, outputs, place, signature, state, cache_limit, last_position)
        source = _source(model, backends, target, shapes, *choices)
        self._native = native = _native.Model(source, -1 if device is None else device)
        info = native.info()
        self.device: int = info[0]
        self._counts = info[1:3]
        self.shape_groups: int = info[3]
        self._has_free_batch, self._has_state, self._can_resize, self._runs_in_stages = info[4:]
        self.signature, self.signatures = native.signatures()

    def get_inputs(self, shape_group: int = 0) -> list[TensorInfo]:
        return [self._tensor(False, i, shape_group) for i in range(self._counts[0])]

    def get_outputs(self, shape_group: int = 0) -> list[TensorInfo]:
        return [self._tensor(True, i, shape_group) for i in range(self._counts[1])]

    def _tensor(self, is_output: bool, index: int, group: int = 0) -> TensorInfo:
        name, code, shape, scale, zero_point = self._native.tensor(is_output, index, group)
        return TensorInfo(name, shape, dtype_of(code), scale, zero_point)

    def _index(self, is_output: bool, key: str | int) -> int:
        if isinstance(key, str):
            if "\ufffd" in key:  # It stands for bytes of the model's name that are not UTF-8.
                for index in range(self._counts[is_output]):
                    if self._tensor(is_output, index).name == key:
                        return index
            return self._native.find(is_output, key)
        self._native.tensor(is_output, key, 0)  # Refuses one that is out of range.
        return key % self._counts[is_output]
