"""Models whose data decides a size or a branch, each with several lists of inputs."""

import numpy as np
from model_builder import ModelBuilder, empty_graph

RAMP = np.float32([[-2, 0.5, 0], [3, -1, 4]])


def where():
    b = ModelBuilder()
    x, mask, places = b.input(RAMP), b.tensor([], bool), b.output(np.int64)
    b.operator("GREATER", [x, b.constant(np.float32([0]))], [mask])
    b.operator("WHERE", [mask], [places])
    b.operator("GATHER_ND", [x, places], [b.output(np.float32)])
    return b, [[RAMP], [-RAMP], [abs(RAMP) + 1]]


def doubling_until_large():
    b = ModelBuilder()
    main = b.graph
    for is_condition in (True, False):
        b.graph = empty_graph()
        b.model.subgraphs.append(b.graph)
        x = b.input(np.float32([1]))
        if is_condition:
            b.operator("LESS", [x, b.constant(np.float32([1000]))], [b.output(bool)])
        else:
            b.operator("ADD", [x, x], [b.output(np.float32)], "AddOptions")
    b.graph = main
    parts = {"condSubgraphIndex": 1, "bodySubgraphIndex": 2}
    b.operator("WHILE", [b.input(np.float32([1]))], [b.output(np.float32)], "WhileOptions", **parts)
    return b, [[np.float32([start])] for start in (3, 2000, 1e-20)]


def computed_split():
    b = ModelBuilder()
    inputs = [b.input(RAMP), b.input(np.int32([1, 2])), b.input(np.array(1, np.int32))]
    b.operator(
        "SPLIT_V", inputs, [b.output(np.float32) for _ in "ab"], "SplitVOptions", numSplits=2
    )
    choices = (([1, 2], 1), ([2, -1], 1), ([1, 1], 0))
    return b, [[RAMP, np.int32(sizes), np.array(axis, np.int32)] for sizes, axis in choices]


ALL = (where, doubling_until_large, computed_split)
