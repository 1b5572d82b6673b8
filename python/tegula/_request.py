"""A request's options, as the native module takes them."""

import math
from typing import Literal, TypeAlias

from ._errors import ArgumentError

Priority: TypeAlias = Literal["low", "normal", "high"]
Rows: TypeAlias = Literal["layer", "instruction"]

_PRIORITIES = {"low": -1, "normal": 0, "high": 1}
_LONGEST_MS = 2**32 - 1


def priority_code(priority: Priority) -> int:
    if priority not in _PRIORITIES:
        raise ArgumentError(f"the priority must be low, normal or high, not {priority!r}")
    return _PRIORITIES[priority]


def timeout_ms(seconds: float | None) -> int:
    if seconds is None:
        return 0
    if not seconds > 0:
        raise ArgumentError(f"the timeout must be above 0 seconds, not {seconds}")
    return math.ceil(min(1000 * seconds, _LONGEST_MS))


def is_by_instruction(by: Rows) -> bool:
    if by not in ("layer", "instruction"):
        raise ArgumentError(f"a profile is by layer or by instruction, not by {by!r}")
    return by == "instruction"
