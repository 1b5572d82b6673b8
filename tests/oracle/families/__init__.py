"""Generators that each add one case with random parameters to a model."""

from . import activations, arithmetic, control, movement, recurrent, reductions, signals, windows

__all__ = [
    "activations",
    "arithmetic",
    "control",
    "movement",
    "recurrent",
    "reductions",
    "signals",
    "windows",
]
