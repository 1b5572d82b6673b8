"""Which program runs arrays of given shapes, and how many times."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from . import _native
from ._arrays import fit
from ._devices import devices
from ._errors import ArgumentError
from ._model import Model

Shapes = tuple[tuple[int, ...], ...]

# Of a batch's inputs. Past this a whole batch gains little, and its memory would only grow.
_MOST_WHOLE_ELEMENTS = 1 << 22


class Fixed(NamedTuple):
    group: int
    batch: int


class Chooser:
    """Compiles a source for the arrays, or repeats the model's program where that is right."""

    def __init__(
        self,
        model: Model,
        max_batch: int | None,
        backends: str | Sequence[str] | None,
        has_shapes: bool,
    ) -> None:
        self._model = model
        self._max_batch = max_batch
        self._has_shapes = has_shapes
        self._repeats: bool | None = None
        self._groups = [model.get_inputs(group) for group in range(model.shape_groups)]
        host = devices()[0] if model._can_resize else None
        listed = [backends] if isinstance(backends, str) else list(backends or ())
        self._is_on_host = (
            host is not None and model.device == host.index and listed in ([], [host.backend])
        )
        self.is_always_flexible = model.shape_groups == 0 or model._runs_in_stages

    def choose(self, shapes: Shapes) -> Fixed | None:
        """None for a flexible context."""
        if self.is_always_flexible:
            return None
        batch = self._batch_along_first_axes(shapes)
        if self._model._can_resize and batch is None and not self._has_shapes:
            return None
        # The host is faster on a whole batch. For a device, compiling again costs more than that.
        is_whole = self._is_on_host and sum(map(math.prod, shapes)) <= _MOST_WHOLE_ELEMENTS
        if batch is not None and batch > 1 and is_whole and self._max_batch is None:
            return None
        try:
            fixed = Fixed(*fit(self._model, dict(enumerate(shapes))))
        except ArgumentError:
            if batch is None:
                raise
            self._check_limit(shapes, batch)
            return None
        self._check_limit(shapes, fixed.batch)
        if fixed.batch == 1 or batch is None or (not is_whole and self.may_repeat()):
            return fixed
        return None

    def may_repeat(self) -> bool:
        """With no source to compile there is no other way, and a context says why it refuses."""
        if not self._model._can_resize:
            return True
        if self._repeats is None:
            try:
                _native.Context(self._model._native, 1, 2, False)
                self._repeats = True
            except ArgumentError:
                self._repeats = False
        return self._repeats

    def _batch_along_first_axes(self, shapes: Shapes) -> int | None:
        """Rounded up. None unless the shapes are a group's but for first axes that are free."""
        if not (self._model._can_resize and self._model._has_free_batch):
            return None
        for tensors in self._groups:
            pairs = list(zip(shapes, (t.shape for t in tensors), strict=True))
            if all(len(a) == len(own) and list(a[1:]) == own[1:] for a, own in pairs):
                return max((-(-a[0] // int(own[0])) for a, own in pairs if own), default=1)
        return None

    def _check_limit(self, shapes: Shapes, batch: int) -> None:
        limit = self._max_batch or (batch if self._model._has_free_batch else 1)
        if batch > limit:
            raise ArgumentError(
                f"the arrays have shapes {list(shapes)}, a batch of {batch} "
                f"where the session's maximum is {limit}; create it with max_batch={batch}"
            )
