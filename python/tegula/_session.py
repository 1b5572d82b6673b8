import functools
import json
import os
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import by_value, read_flexible, with_batch
from ._errors import ArgumentError, RequestStopped
from ._model import CacheInfo, Model, PathOrBytes, TensorInfo
from ._onnx_runtime import (
    IOBinding,
    ModelMetadata,
    OrtValue,
    Providers,
    RunOptions,
    SessionOptions,
    get_available_providers,
    warn_of_missing,
)
from ._request import Priority, Rows, is_by_instruction, priority_code, timeout_ms
from ._sizes import Chooser
from ._stream import Stream

Feed: TypeAlias = Mapping[Any, ArrayLike]
Arrays: TypeAlias = list[NDArray[Any]]
_Result = TypeVar("_Result")


class _Lane:
    """One caller's contexts, with what they ran last: most calls repeat that."""

    __slots__ = ("_fixed", "_flexible", "_max_batch", "_model", "_threads", "context", "signature")

    def __init__(self, model: Model, threads: int, max_batch: int | None) -> None:
        """With no `max_batch`, it starts with a flexible context."""
        self._model = model
        self._threads = threads
        self._max_batch = max_batch or 0
        self.context = _native.Context(model._native, threads, max_batch or 1, max_batch is None)
        self._fixed = None if max_batch is None else self.context
        self._flexible = self.context if max_batch is None else None
        self.signature: _native.Signature | None = None

    def use_fixed(self, batch: int, room: int) -> None:
        """A new context has room for that batch."""
        if self._fixed is None or batch > self._max_batch:
            self._fixed = _native.Context(self._model._native, self._threads, room, False)
            self._max_batch = room
        self._change_to(self._fixed)

    def use_flexible(self) -> None:
        if self._flexible is None:
            self._flexible = _native.Context(self._model._native, self._threads, 1, True)
        self._change_to(self._flexible)

    def _change_to(self, context: _native.Context) -> None:
        if context is not self.context:
            if self._model._has_state:
                context.copy_state(self.context)
            self.context, self.signature = context, None


class InferenceSession:
    """Runs a model on NumPy arrays, as ONNX Runtime's class of this name does.

    Any number of threads may call it at once. `max_batch` lets the first axis of the inputs be up
    to that many times the model's; it has no limit where the source leaves its batch open. ONNX
    Runtime's `sess_options` and `providers` may also stand second and third. Other options are
    those of `Model`.
    """

    def __init__(
        self,
        path: PathOrBytes,
        backends: str | Sequence[str] | SessionOptions | None = None,
        threads: int | Providers | None = 1,
        *,
        max_batch: int | None = None,
        sess_options: SessionOptions | None = None,
        providers: Providers | None = None,
        provider_options: object = None,
        **options: Any,
    ) -> None:
        if isinstance(backends, SessionOptions):
            backends, sess_options = None, backends
        if isinstance(threads, Sequence):
            providers = threads
        if threads is None or isinstance(threads, Sequence):
            threads = 1
        if sess_options is not None and sess_options.intra_op_num_threads > 0:
            threads = sess_options.intra_op_num_threads
        warn_of_missing(providers)
        self.model = Model(path, backends, **options)
        self._threads = threads
        self._max_batch = max_batch
        self._chooser = Chooser(self.model, max_batch, backends, bool(options.get("shapes")))
        self._inputs = self.model.get_inputs()
        self._names = [t.name for t in self._inputs]
        self._shows_size_names = not options.get("shapes")
        is_flexible = self._chooser.is_always_flexible
        if max_batch is None or (max_batch > 1 and (is_flexible or not self._chooser.may_repeat())):
            max_batch = 1
        self._lanes = [_Lane(self.model, threads, None if is_flexible else max_batch)]
        self._idle = list(self._lanes)
        self._stops = 0
        # State lives in one context, so its callers take turns.
        self._stream = Stream() if self.model._has_state else None
        if self._stream is not None:
            _with_state.add(self)

    def get_inputs(self, shape_group: int = 0) -> list[TensorInfo]:
        return self._with_size_names(False, self.model.get_inputs(shape_group))

    def get_outputs(self, shape_group: int = 0) -> list[TensorInfo]:
        return self._with_size_names(True, self.model.get_outputs(shape_group))

    def get_modelmeta(self) -> ModelMetadata:
        return ModelMetadata._of(self.model._native.metadata())

    def run(
        self,
        output_names: Sequence[str | int] | None,
        input_feed: Feed,
        run_options: RunOptions | None = None,
        *,
        priority: Priority = "normal",
        timeout: float | None = None,
    ) -> Arrays:
        """New arrays for the named outputs, or for all. The arrays choose the shape group."""
        chosen = [self.model._index(True, name) for name in output_names] if output_names else None
        results = self._run(
            input_feed,
            0 if priority == "normal" else priority_code(priority),
            0 if timeout is None else timeout_ms(timeout),
        )[0]
        return results if chosen is None else [results[index] for index in chosen]

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Feed,
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        return [OrtValue(array) for array in self.run(output_names, input_dict_ort_values)]

    def io_binding(self) -> IOBinding:
        return IOBinding()

    def run_with_iobinding(
        self, iobinding: IOBinding, run_options: RunOptions | None = None
    ) -> None:
        if not iobinding._outputs:
            raise ArgumentError("no output is bound")
        iobinding._take(self.run(list(iobinding._outputs), iobinding._inputs))

    def get_providers(self) -> list[str]:
        return get_available_providers()

    def run_async(
        self,
        output_names: Sequence[str | int] | None,
        input_feed: Feed,
        callback: Callable[[Future[Arrays]], object] | None = None,
        *,
        priority: Priority = "normal",
        timeout: float | None = None,
    ) -> Future[Arrays]:
        """Copies the inputs and returns. The callback gets the future, once that is done.

        A model with state serves its requests in the order in which they were sent.
        """
        feed = {name: np.array(value) for name, value in input_feed.items()}
        future: Future[Arrays] = Future()
        if callback is not None:
            future.add_done_callback(callback)
        stops = self._stops

        def serve() -> Callable[[], object]:
            if not future.set_running_or_notify_cancel():
                return lambda: None
            try:
                if self._stops != stops:
                    raise RequestStopped("the request was stopped")
                results = self.run(output_names, feed, priority=priority, timeout=timeout)
            except Exception as error:
                return functools.partial(future.set_exception, error)
            return functools.partial(future.set_result, results)

        if self._stream is None:
            threading.Thread(target=lambda: serve()(), name="tegula request").start()
        else:
            self._stream.queue(serve)
        return future

    def profile(self, input_feed: Feed | None = None, by: Rows = "layer") -> dict[str, Any]:
        """Runs once, on zeros if there is no feed, and leaves any state as it was.

        The keys are those of `tegula profile`.
        """
        if input_feed is None:
            if not all(isinstance(size, int) for t in self._inputs for size in t.shape):
                raise ArgumentError("the model has free sizes, so a profile needs a feed")
            input_feed = {i: np.zeros(t.shape, t.dtype) for i, t in enumerate(self._inputs)}
        result: dict[str, Any] = json.loads(self._run(input_feed, 0, 0, is_by_instruction(by))[1])
        return result

    def stop(self) -> None:
        """Ends this session's requests, which raise `RequestStopped`. Later ones run as usual."""
        self._stops += 1
        for lane in self._lanes:
            lane.context.stop()

    def reset_state(self) -> None:
        """Gives a model with state, such as a streaming one, the values that it starts with."""
        if self._stream is not None:
            self._in_turn(lambda context: context.reset_state())

    @property
    def cache(self) -> CacheInfo:
        """Of a model whose `state` grows, as a decoder's keys and values do."""
        return CacheInfo(*self._in_turn(lambda context: context.cache()))

    def truncate_cache(self, length: int) -> None:
        """Forgets all but the first so many positions."""
        self._in_turn(lambda context: context.truncate_cache(length))

    def _in_turn(self, act: Callable[[_native.Context], _Result]) -> _Result:
        stream = self._stream or Stream()
        stream.take_turn()
        try:
            return act(self._lanes[0].context)
        finally:
            stream.end_turn()

    def _run(
        self, feed: Feed, priority: int, timeout: int, by_instruction: bool | None = None
    ) -> tuple[Arrays, str]:
        stream = self._stream
        try:
            lane = self._idle.pop() if stream is None else self._lanes[0]
        except IndexError:
            lane = self._add_lane()
        if stream is not None:
            stream.take_turn()
        try:
            is_profiled = by_instruction is not None
            results = None
            if lane.signature is not None:
                results = lane.context.run_arrays(
                    lane.signature, feed, priority, timeout, is_profiled
                )
            if results is None:
                results = self._run_any(lane, feed, priority, timeout, is_profiled)
            return results, "" if by_instruction is None else lane.context.profile(by_instruction)
        finally:
            if stream is None:
                self._idle.append(lane)
            else:
                stream.end_turn()

    def _add_lane(self) -> _Lane:
        max_batch = None if self._chooser.is_always_flexible else 1
        self._lanes.append(lane := _Lane(self.model, self._threads, max_batch))
        return lane

    def _run_any(
        self, lane: _Lane, feed: Feed, priority: int, timeout: int, is_profiled: bool
    ) -> Arrays:
        stops = self._stops
        arrays = self._in_order(feed)
        fixed = self._chooser.choose(tuple(array.shape for array in arrays))
        if fixed is None:
            lane.use_flexible()
        else:
            lane.use_fixed(fixed.batch, 1 if fixed.batch == 1 else self._max_batch or fixed.batch)
        if self._stops != stops:  # Choosing may have taken a while.
            raise RequestStopped("the request was stopped")
        context = lane.context
        if fixed is None:
            context.run_flexibly(arrays, priority, timeout, is_profiled)
            return [read_flexible(context, i) for i in range(self.model._counts[1])]
        lane.signature, exact = self._signature_for(arrays, *fixed)
        results = context.run_arrays(lane.signature, exact, priority, timeout, is_profiled)
        assert results is not None
        return results

    def _signature_for(
        self, arrays: Arrays, group: int, batch: int
    ) -> tuple[_native.Signature, Feed]:
        """With the arrays under the names that it has for them."""
        inputs, outputs = (
            [(t.name, t.dtype, with_batch(t.shape, batch)) for t in tensors]
            for tensors in (self.model.get_inputs(group), self.model.get_outputs(group))
        )
        if len({name for name, _, _ in inputs}) < len(inputs):
            inputs = [(str(i), dtype, shape) for i, (_, dtype, shape) in enumerate(inputs)]
        feed = {name: arrays[i] for i, (name, _, _) in enumerate(inputs)}
        return _native.Signature(group, batch, inputs, outputs), feed

    def _with_size_names(self, is_output: bool, tensors: list[TensorInfo]) -> list[TensorInfo]:
        """As in ONNX Runtime, a size that the source names shows as that name."""
        for index, tensor in enumerate(tensors if self._shows_size_names else ()):
            names = self.model._native.size_names(is_output, index)
            tensor.shape[:] = [name or size for name, size in zip(names, tensor.shape, strict=True)]
        return tensors

    def _in_order(self, feed: Feed) -> Arrays:
        if not isinstance(feed, Mapping):
            raise ArgumentError("the feed must be a dict from the inputs' names to arrays")
        tensors = self._inputs
        if list(feed) == self._names:
            return [by_value(x, tensor) for x, tensor in zip(feed.values(), tensors, strict=True)]
        values = {self.model._index(False, name): value for name, value in feed.items()}
        if missing := [f"'{t.name}'" for i, t in enumerate(tensors) if i not in values]:
            raise ArgumentError(f"the feed lacks input {', '.join(missing)}")
        if len(values) < len(feed):
            raise ArgumentError("the feed gives one input twice")
        return [by_value(values[i], tensor) for i, tensor in enumerate(tensors)]


_with_state: weakref.WeakSet[InferenceSession] = weakref.WeakSet()


def _renew_streams() -> None:
    """A child has none of the threads that queued requests and locks belonged to."""
    for session in _with_state:
        session._stream = Stream()


os.register_at_fork(after_in_child=_renew_streams)
