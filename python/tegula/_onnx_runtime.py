"""The names that scripts for ONNX Runtime use, so that `import tegula as ort` serves them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._errors import ArgumentError
from ._model import TensorInfo

# Each is a name, or a name with its options.
Providers: TypeAlias = Sequence[str | tuple[str, Any]]


def get_available_providers() -> list[str]:
    """There is one. It is `backends` that chooses where layers run."""
    return ["CPUExecutionProvider"]


def get_device() -> str:
    return "CPU"


def set_default_logger_severity(severity: int) -> None:
    """Has no effect: notes go to Python's logger `tegula`."""


def warn_of_missing(providers: Providers | None) -> None:
    for provider in providers or ():
        name = provider if isinstance(provider, str) else provider[0]
        if name not in get_available_providers():
            warnings.warn(f"provider {name!r} is not available; see `backends`", stacklevel=3)


class GraphOptimizationLevel:
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode:
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


@dataclass(slots=True)
class SessionOptions:
    """Only `intra_op_num_threads` has an effect. Above 0, it is the session's `threads`."""

    intra_op_num_threads: int = 0
    inter_op_num_threads: int = 0
    graph_optimization_level: int = GraphOptimizationLevel.ORT_ENABLE_ALL
    execution_mode: int = ExecutionMode.ORT_SEQUENTIAL
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    enable_profiling: bool = False
    use_deterministic_compute: bool = False
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""

    def add_session_config_entry(self, key: str, value: str) -> None:
        """Has no effect."""


@dataclass(slots=True)
class RunOptions:
    """None of them has an effect."""

    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""

    def add_run_config_entry(self, key: str, value: str) -> None:
        """Has no effect."""


@dataclass(frozen=True)
class ModelMetadata:
    """What an ONNX file says of itself. For another format it is all empty."""

    producer_name: str = ""
    graph_name: str = ""
    domain: str = ""
    description: str = ""
    graph_description: str = ""
    version: int = 2**63 - 1  # As ONNX Runtime has it for a model with none.
    custom_metadata_map: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def _of(metadata: dict[str, str]) -> "ModelMetadata":
        names = ("producer_name", "graph_name", "domain", "description", "graph_description")
        texts: dict[str, Any] = {name: metadata.pop(f"onnx:{name}", "") for name in names}
        version = int(metadata.pop("onnx:version", ModelMetadata.version))
        return ModelMetadata(**texts, version=version, custom_metadata_map=metadata)


def _check_host(device_type: str) -> None:
    if device_type.lower() != "cpu":
        raise ArgumentError(f"arrays lie on 'cpu', not on {device_type!r}")


class OrtValue:
    """An array on the host. It shares its memory with the array that it was made from."""

    def __init__(self, array: ArrayLike) -> None:
        self._array = np.asarray(array)

    @staticmethod
    def ortvalue_from_numpy(
        numpy_obj: ArrayLike, device_type: str = "cpu", device_id: int = 0
    ) -> "OrtValue":
        _check_host(device_type)
        return OrtValue(numpy_obj)

    @staticmethod
    def ortvalue_from_shape_and_type(
        shape: Sequence[int], element_type: DTypeLike, device_type: str = "cpu", device_id: int = 0
    ) -> "OrtValue":
        return OrtValue.ortvalue_from_numpy(np.zeros(shape, element_type), device_type)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return (np.array if copy else np.asarray)(self._array, dtype)

    def numpy(self) -> NDArray[Any]:
        return self._array

    def shape(self) -> list[int]:
        return list(self._array.shape)

    def data_type(self) -> str:
        return TensorInfo("", [], self._array.dtype, 0, 0).type

    def device_name(self) -> str:
        return "cpu"

    def is_tensor(self) -> bool:
        return True

    def update_inplace(self, np_arr: NDArray[Any]) -> None:
        own = self._array
        if (np_arr.shape, np_arr.dtype) != (own.shape, own.dtype):
            raise ArgumentError(
                f"the value is {own.dtype} {own.shape}, not {np_arr.dtype} {np_arr.shape}"
            )
        own[...] = np_arr


class IOBinding:
    """The inputs and outputs of `run_with_iobinding`."""

    def __init__(self) -> None:
        self._inputs: dict[str, ArrayLike] = {}
        self._outputs: dict[str, OrtValue | None] = {}
        self._results: list[OrtValue] = []

    def bind_cpu_input(self, name: str, arr_on_cpu: ArrayLike) -> None:
        self._inputs[name] = arr_on_cpu

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self._inputs[name] = ortvalue.numpy()

    def bind_output(self, name: str, device_type: str = "cpu", device_id: int = 0) -> None:
        _check_host(device_type)
        self._outputs[name] = None

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._outputs[name] = ortvalue

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._outputs.clear()

    def get_outputs(self) -> list[OrtValue]:
        return list(self._results)

    def copy_outputs_to_cpu(self) -> list[NDArray[Any]]:
        return [value.numpy().copy() for value in self._results]

    def _take(self, arrays: list[NDArray[Any]]) -> None:
        self._results = []
        for bound, array in zip(self._outputs.values(), arrays, strict=True):
            if bound is not None:
                bound.update_inplace(array)
            self._results.append(OrtValue(array) if bound is None else bound)
