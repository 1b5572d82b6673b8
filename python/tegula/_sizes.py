"""Which program runs arrays of given shapes, and how many times."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

from . import _native
from ._arrays import fit
from ._devices import devices
from ._errors import ArgumentError, Error
from ._model import Model, shape_text

Shapes = tuple[tuple[int, ...], ...]

# They share their packed weights, so each costs only its structure.
_MOST_RESIZED_MODELS = 128
# Of a batch's inputs. Past this a whole batch gains little, and its memory would only grow.
_MOST_WHOLE_ELEMENTS = 1 << 22


class Choice(NamedTuple):
    model: Model
    group: int = 0
    batch: int = 1


class Chooser:
    """Compiles a source for the arrays, or repeats the model's program where that is right."""

    def __init__(
        self, model: Model, max_batch: int | None, backends: str | Sequence[str] | None
    ) -> None:
        self._model = model
        self._backends = [backends] if isinstance(backends, str) else list(backends or ())
        self._max_batch = max_batch
        self._resized = functools.lru_cache(_MOST_RESIZED_MODELS)(model._resized)
        self._repeats: bool | None = None

    def choose(self, shapes: Shapes) -> Choice:
        if self._model.shape_groups == 0:
            self._check_fixed_sizes(shapes)
            return Choice(self._resized(shapes))
        try:
            group, batch = fit(self._model, dict(enumerate(shapes)))
        except ArgumentError:
            count = self._batch_along_free_axes(shapes)
            if count is None:
                raise
            self._check_limit(shapes, count)
            return Choice(self._resized(shapes))
        self._check_limit(shapes, batch)
        repeated = Choice(self._model, group, batch)
        if batch == 1 or not self._model._can_resize:
            return repeated
        # The host is faster on a whole batch. For a device, compiling again costs more than that.
        is_small = sum(map(math.prod, shapes)) <= _MOST_WHOLE_ELEMENTS
        host = devices()[0]
        is_on_host = self._model.device == host.index and self._backends in ([], [host.backend])
        if not (is_on_host and is_small) and self.may_repeat():
            return repeated
        try:
            return Choice(self._resized(shapes))
        except Error:
            if self.may_repeat():
                return repeated
            raise

    def may_repeat(self) -> bool:
        """With no source to compile there is no other way, and a context says why it refuses."""
        if not self._model._can_resize:
            return True
        if self._repeats is None:
            try:
                _native.Context(self._model._native, 1, 2)
                self._repeats = True
            except ArgumentError:
                self._repeats = False
        return self._repeats

    def _check_fixed_sizes(self, shapes: Shapes) -> None:
        for shape, tensor in zip(shapes, self._model.get_inputs(), strict=True):
            if len(shape) != len(tensor.shape) or any(
                isinstance(own, int) and own != size
                for own, size in zip(tensor.shape, shape, strict=True)
            ):
                raise ArgumentError(
                    f"input '{tensor.name}' is {tensor.shape}, but the array is {shape_text(shape)}"
                )

    def _batch_along_free_axes(self, shapes: Shapes) -> int | None:
        """Rounded up. None unless the shapes are a group's but for their first axes."""
        for group in range(self._model.shape_groups if self._model._can_resize else 0):
            pairs = list(zip(shapes, (t.shape for t in self._model.get_inputs(group)), strict=True))
            if all(len(a) == len(own) and list(a[1:]) == own[1:] for a, own in pairs):
                return max(-(-a[0] // int(own[0])) for a, own in pairs if own)
        return None

    def _check_limit(self, shapes: Shapes, batch: int) -> None:
        limit = self._max_batch or (batch if self._model._has_free_batch else 1)
        if batch > limit:
            raise ArgumentError(
                f"the arrays have shapes {list(shapes)}, a batch of {batch} "
                f"where the session's maximum is {limit}; create it with max_batch={batch}"
            )
