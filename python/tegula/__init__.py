"""Compiles, runs and profiles models for edge devices."""

from . import _native
from ._context import Context
from ._devices import Buffer, DeviceInfo, add_npu, devices, stop_device
from ._errors import ArgumentError, Error, RequestStopped, RequestTimeout
from ._model import MemoryInfo, Model, TensorInfo, memory_needed
from ._session import InferenceSession
from ._toolchain import compile, split, verify

__version__ = _native.version()

__all__ = [
    "ArgumentError",
    "Buffer",
    "Context",
    "DeviceInfo",
    "Error",
    "InferenceSession",
    "MemoryInfo",
    "Model",
    "RequestStopped",
    "RequestTimeout",
    "TensorInfo",
    "add_npu",
    "compile",
    "devices",
    "memory_needed",
    "split",
    "stop_device",
    "verify",
]
