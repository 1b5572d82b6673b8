"""`compile`, `export`, `verify` and `split`, in this process. Keywords are their flags."""

import io
import json
import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._errors import ArgumentError
from ._model import PathOrBytes, _source, path_bytes
from ._session import Feed

Path: TypeAlias = str | os.PathLike[str]
Calibration: TypeAlias = Path | Iterable[ArrayLike | Feed]
# An input's name or else its index, and a .npy file.
_Data: TypeAlias = tuple[str | None, int, bytes]

_SOURCE_KEYWORDS = (
    "backends",
    "target",
    "shapes",
    "numerics",
    "outputs",
    "place",
    "signature",
    "state",
    "cache_limit",
    "last_position",
)
# Twice what calibration uses, so that thinning never leaves it short.
_MOST_SAMPLES, _MOST_SAMPLE_BYTES = 2000, 2 << 30


def compile(model: PathOrBytes, path: Path, **options: Any) -> dict[str, Any]:
    """Writes a package, and gives what `tegula compile --json` prints."""
    return _call("compile", model, path_bytes(path), None, options)


def export(model: PathOrBytes, path: Path, **options: Any) -> dict[str, Any]:
    """Writes a .tflite or an .onnx file, and gives what `tegula export --json` prints."""
    return _call("export", model, path_bytes(path), None, options)


def verify(model: PathOrBytes, input_feed: Feed | None = None, **options: Any) -> dict[str, Any]:
    """Gives what `tegula verify --json` prints. A difference raises nothing: read `matches`."""
    return _call("verify", model, b"", input_feed, options)


def split(
    model: PathOrBytes, folder: Path, input_feed: Feed | None = None, **options: Any
) -> dict[str, Any]:
    """Writes blobs and C source, and gives their manifest. The feed goes into the example."""
    return _call("split", model, path_bytes(folder), input_feed, options)


def _call(
    command: str,
    model: PathOrBytes,
    place: bytes,
    feed: Feed | None,
    options: dict[str, Any],
    data: Sequence[_Data] = (),
    true_classes: Sequence[bytes] = (),
) -> dict[str, Any]:
    if (shape := options.pop("shape", None)) is not None:
        options["shapes"] = [*options.get("shapes", ()), shape]
    given = {key: options.pop(key, None) for key in _SOURCE_KEYWORDS}
    source = _source(model, **{key: value for key, value in given.items() if value is not None})
    samples: list[_Data] = []
    if not isinstance(options.get("calibration"), str | os.PathLike | None):
        samples = _samples_of(options.pop("calibration"))
    # A layer's name may hold a comma, so each is a setting of its own.
    kept = options.pop("keep_float", None) or ()
    settings = [
        _setting("keep_float", name) for name in ([kept] if isinstance(kept, str) else kept)
    ]
    settings += [_setting(key, v) for key, v in options.items() if v is not None and v is not False]
    inputs = [*data] if feed is None else _data_of(feed)
    text, notes = _native.run_tool(
        command, source, place, settings, samples, inputs, [*true_classes]
    )
    for note in notes.splitlines():
        logging.getLogger("tegula").info("%s", note)
    result: dict[str, Any] = json.loads(text)
    return result


def _setting(keyword: str, value: Any) -> bytes:
    name = keyword.replace("_", "-").encode()
    if value is True:
        return name
    if isinstance(value, Sequence | np.ndarray) and not isinstance(value, str):
        value = ",".join(map(str, value))
    return name + b"=" + path_bytes(value if isinstance(value, os.PathLike) else str(value))


def _data_of(item: ArrayLike | Feed) -> list[_Data]:
    feed = item if isinstance(item, Mapping) else {0: item}
    data: list[_Data] = []
    for key, value in feed.items():
        array = np.asarray(value)
        if array.dtype.kind not in "biuf":
            raise ArgumentError(f"input {key!r} needs numbers, but its array is {array.dtype}")
        np.save(file := io.BytesIO(), array)
        data.append(
            (key, 0, file.getvalue()) if isinstance(key, str) else (None, key, file.getvalue())
        )
    return data


def _samples_of(items: Any) -> list[_Data]:
    """Of a long iterator, evenly spread items are kept, so that memory stays bounded."""
    kept: list[list[_Data]] = []
    step = size = 0
    for number, item in enumerate([items] if isinstance(items, np.ndarray | Mapping) else items):
        if number % (1 << step) != 0:
            continue
        kept.append(_data_of(item))
        size += sum(len(data[2]) for data in kept[-1])
        if len(kept) > _MOST_SAMPLES or size > _MOST_SAMPLE_BYTES:
            kept, step, size = kept[::2], step + 1, size // 2
    return [data for item in kept for data in item]
