"""The points of a sweep: each model, packaged once, with each mix of settings."""

import hashlib
import itertools
import json
import math
import tempfile
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._errors import ArgumentError, Error
from .journal import Outcome
from .program import PROGRAM, Refusal, WrongUsage, call
from .worker import is_fixed

MOST_POINTS = 100_000

Settings = dict[str, Any]


@dataclass(frozen=True)
class Model:
    name: str
    package: bytes = b""
    error: str = ""  # Why it has no package.


@dataclass(frozen=True)
class Point:
    model: Model
    settings: Settings
    target: Settings  # The content of a target file.
    key: str  # The same for points that must have the same outcome.


# Each point as it ends: with its outcome, or with why its last try failed.
Endings = Generator[tuple[Point, Outcome | BaseException], None, None]


def _value_of(text: str) -> Any:
    """A number or a truth value as in JSON, or else the text itself."""
    try:
        value = json.loads(text)
    except ValueError:
        return text
    is_plain = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_plain else text


def parse_axes(arguments: Sequence[str]) -> dict[str, list[Any]]:
    """From texts such as "columns=1,2,4"."""
    axes: dict[str, list[Any]] = {}
    for argument in arguments:
        key, _, listed = (part.strip() for part in argument.partition("="))
        texts = [text.strip() for text in listed.split(",")]
        if not key or "" in texts:
            raise ArgumentError(
                f"--vary {argument}: give a key and its values, as in columns=1,2,4"
            )
        if key in axes:
            raise ArgumentError(f"--vary names '{key}' twice; list all its values once")
        axes[key] = [_value_of(text) for text in dict.fromkeys(texts)]
    return axes


def targets_of(base: str | None, axes: Mapping[str, list[Any]]) -> list[tuple[Settings, Settings]]:
    """Each mix of settings with its target file. The last axis changes fastest."""
    if base is not None and "base" in axes:
        raise ArgumentError("--vary base takes the place of --target; give only one of them")
    whole = json.loads(call("targets", "--json", "--", base or "npu1"))
    whole.pop("sources", None)
    if is_fixed(base) or any(map(is_fixed, axes.get("base", []))):
        if axes.keys() - {"base", "arena_limit"}:
            raise ArgumentError("--vary: an Ethos-U has only the keys base and arena_limit")
        whole = {"base": base}
        if "arena_limit" in axes:
            whole["arena_limit"] = None
    for key in axes:
        if key not in whole and key != "base":
            raise ArgumentError(
                f"--vary: '{key}' is not a key of a target; `tegula targets npu1 --json` shows all"
            )
    count = math.prod(map(len, axes.values()))
    if count > MOST_POINTS:
        raise ArgumentError(f"--vary makes {count:,} targets, past the limit of {MOST_POINTS:,}")
    mixes = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    return [(mix, mix if "base" in mix else whole | mix) for mix in mixes]


def package(name: str, options: Sequence[str]) -> Model:
    """One file that workers can compile for any target, whatever files the model came in."""
    if not Path(name).exists():
        raise Error(f"{name}: there is no such file")
    with tempfile.TemporaryDirectory(prefix="tegula-sweep-") as folder:
        path = Path(folder, "model.tgl")
        try:
            call("compile", *options, "-o", str(path), "--backends", "reference", "--", name)
        except WrongUsage:
            raise
        except Refusal as refusal:
            return Model(name, error=str(refusal))
        return Model(name, path.read_bytes())


def make_points(
    models: Sequence[Model], targets: Sequence[tuple[Settings, Settings]], backends: str
) -> list[Point]:
    program = hashlib.sha256(PROGRAM.read_bytes()).hexdigest()
    points = []
    for model in models:
        content = hashlib.sha256(model.package).hexdigest()
        for settings, target in targets:
            facts = json.dumps([program, content, backends, target], sort_keys=True)
            points.append(
                Point(model, settings, target, hashlib.sha256(facts.encode()).hexdigest())
            )
    return points
