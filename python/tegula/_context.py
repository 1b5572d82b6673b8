import json
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import by_value, fit, read_flexible, with_batch
from ._devices import Buffer
from ._model import CacheInfo, Model
from ._request import Priority, Rows, is_by_instruction, priority_code, timeout_ms


class Context:
    """Inputs, outputs and state that last from run to run, for one thread at a time.

    Inputs and outputs go by name or index. `InferenceSession` is simpler where nothing is to stay
    on a device.
    """

    def __init__(self, model: Model, *, threads: int = 1, max_batch: int = 1) -> None:
        self._model = model
        self._is_flexible = model.shape_groups == 0
        self._native = _native.Context(model._native, threads, max_batch, self._is_flexible)
        self._written: dict[int, tuple[int, ...]] = {}
        self._last = (0, 1)

    def write(self, input: str | int, value: ArrayLike) -> None:
        index = self._model._index(False, input)
        array = by_value(value, self._model._tensor(False, index))
        if self._is_flexible:
            self._native.set_shape(index, list(array.shape))
        else:
            fit(self._model, {index: array.shape})
        self._native.write(index, array)
        self._written[index] = array.shape

    def read(self, output: str | int) -> NDArray[Any]:
        index = self._model._index(True, output)
        if self._is_flexible:
            return read_flexible(self._native, index)
        group, batch = self._last
        tensor = self._model._tensor(True, index, group)
        array = np.empty(with_batch(tensor.shape, batch), tensor.dtype)
        self._native.read(index, array)
        return array

    def bind_input(self, input: str | int, buffer: Buffer) -> None:
        index = self._model._index(False, input)
        self._native.bind(False, index, buffer._native)
        self._written.pop(index, None)

    def bind_output(self, output: str | int, buffer: Buffer) -> None:
        self._native.bind(True, self._model._index(True, output), buffer._native)

    def chain(self, input: str | int, producer: "Context", output: str | int) -> None:
        """Makes the input whatever the producer's output holds when this context runs."""
        index = self._model._index(False, input)
        self._native.chain(index, producer._native, producer._model._index(True, output))
        self._written.pop(index, None)

    def run(
        self,
        *,
        shape_group: int | None = None,
        batch: int | None = None,
        priority: Priority = "normal",
        timeout: float | None = None,
        profile: bool = False,
    ) -> None:
        """The shape group and the batch default to those of the arrays that were written."""
        group, count = (0, 1) if self._is_flexible else fit(self._model, self._written)
        chosen = (group if shape_group is None else shape_group, count if batch is None else batch)
        self._native.run(*chosen, priority_code(priority), timeout_ms(timeout), profile)
        self._last = chosen

    def stop(self) -> None:
        """From another thread: ends the run, which raises `RequestStopped`."""
        self._native.stop()

    def reset_state(self) -> None:
        self._native.reset_state()

    @property
    def cache(self) -> CacheInfo:
        return CacheInfo(*self._native.cache())

    def truncate_cache(self, length: int) -> None:
        """Forgets all but the first so many positions."""
        self._native.truncate_cache(length)

    def profile(self, by: Rows = "layer") -> dict[str, Any]:
        """Of the last run, which had `profile=True`. The keys are those of `tegula profile`."""
        result: dict[str, Any] = json.loads(self._native.profile(is_by_instruction(by)))
        return result
