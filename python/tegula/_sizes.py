"""Which program runs arrays of given shapes, and how many times."""

import functools
from typing import NamedTuple

from . import _native
from ._arrays import fit
from ._errors import ArgumentError
from ._model import Model

Shapes = tuple[tuple[int, ...], ...]

# Each has packed weights of its own.
_MOST_RESIZED_MODELS = 8


class Choice(NamedTuple):
    model: Model
    group: int = 0
    batch: int = 1


class Chooser:
    """Repeats the model's program only where that is right, and else compiles it for the arrays."""

    def __init__(self, model: Model, max_batch: int | None) -> None:
        self._model = model
        self._max_batch = max_batch
        self._resized = functools.lru_cache(_MOST_RESIZED_MODELS)(model._resized)
        self._repeats: bool | None = None

    def choose(self, shapes: Shapes) -> Choice:
        try:
            group, batch = fit(self._model, dict(enumerate(shapes)))
        except ArgumentError:
            count = self._batch_along_free_axes(shapes)
            if count is None:
                raise
            self._check_limit(shapes, count)
            return Choice(self._resized(shapes))
        self._check_limit(shapes, batch)
        if batch == 1 or self.may_repeat():
            return Choice(self._model, group, batch)
        return Choice(self._resized(shapes))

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

    def _batch_along_free_axes(self, shapes: Shapes) -> int | None:
        """Rounded up. None unless the shapes are a group's but for their first axes."""
        for group in range(self._model.shape_groups if self._model._can_resize else 0):
            pairs = list(zip(shapes, (t.shape for t in self._model.get_inputs(group)), strict=True))
            if all(len(a) == len(own) and list(a[1:]) == own[1:] for a, own in pairs):
                return max(-(-a[0] // own[0]) for a, own in pairs if own)
        return None

    def _check_limit(self, shapes: Shapes, batch: int) -> None:
        limit = self._max_batch or (batch if self._model._has_free_batch else 1)
        if batch > limit:
            raise ArgumentError(
                f"the arrays have shapes {list(shapes)}, a batch of {batch} "
                f"where the session's maximum is {limit}; create it with max_batch={batch}"
            )
