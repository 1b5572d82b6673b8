"""Models of many random cases of one operator, with what an oracle makes of them."""

from dataclasses import dataclass

import numpy as np
from case import GENERATORS, Case
from coverage_table import BROKEN_IN_TFLITE, WITHOUT_REFERENCE_KERNEL
from model_builder import ModelBuilder
from oracles import Refused, run_oracle


@dataclass(frozen=True)
class Recipe:
    """All that decides a case, whichever others share its model."""

    operator: str
    kind: str
    seed: int
    size: int

    def add_to(self, model):
        rng = np.random.default_rng([self.seed, *f"{self.operator} {self.kind}".encode()])
        case = Case(model, rng, self.operator, self.kind, self.size)
        GENERATORS[self.operator, self.kind](case)
        return case


@dataclass
class Example:
    flatbuffer: bytes
    feeds: list  # The inputs of each step.
    expected: list  # The outputs of each step.
    notes: list  # What made each output.


def example_of(recipes, numerics):
    model, notes = ModelBuilder(), []
    for recipe in recipes:
        note = f"{recipe}\n{recipe.add_to(model).note}"
        notes += [note] * (len(model.graph.outputs) - len(notes))
    operator, feeds = recipes[0].operator, model.feeds()
    is_reference = operator not in WITHOUT_REFERENCE_KERNEL
    if numerics == "tflm":  # It infers no shapes.
        model.set_output_shapes(run_oracle("litert", model.serialize(), feeds[:1], is_reference)[0])
    flatbuffer = model.serialize()
    if numerics == "tflite" and any((operator, each.kind) in BROKEN_IN_TFLITE for each in recipes):
        numerics = "litert"
    return Example(flatbuffer, feeds, run_oracle(numerics, flatbuffer, feeds, is_reference), notes)


def is_accepted(recipe):
    try:
        example_of([recipe], "tflm")
    except Refused:
        return False
    return True


def accepted_example(recipes, numerics):
    """TFLite Micro takes only some cases. The others must take them all."""
    if numerics != "tflm":
        return example_of(recipes, numerics)
    recipes = [recipe for recipe in recipes if not recipe.add_to(ModelBuilder()).tflm_misreads]
    assert recipes, "TFLite Micro misreads every case"
    try:
        return example_of(recipes, numerics)
    except Refused as refusal:
        recipes = list(filter(is_accepted, recipes))
        assert recipes, f"TFLite Micro refuses every case: {refusal}"
    return example_of(recipes, numerics)
