"""Resource variables and detection."""

import numpy as np
from case import covers


@covers("ASSIGN_VARIABLE", "float32 int8 int16 int32")
def ring_buffer(c):
    """As in a streaming model. It covers CALL_ONCE, VAR_HANDLE and READ_VARIABLE too."""
    model, own = c.model, c.quantization()
    name = f"ring{len(model.graph.tensors)}"
    kept, fresh, width = c.between(1, 4), c.between(1, 2), c.length() + 1
    shape = [kept, width]

    def handle():
        resource = model.tensor([], None)
        model.operator(
            "VAR_HANDLE", [], [resource], "VarHandleOptions", container="", sharedName=name
        )
        return resource

    with model.initializer():
        model.operator("ASSIGN_VARIABLE", [handle(), model.constant(c.values(shape), *own)], [])
    resource, joined = handle(), c.output(own)
    before, after = (model.tensor(shape, c.dtype, *own) for _ in range(2))
    model.operator("READ_VARIABLE", [resource], [before])
    parts = [before, c.input([fresh, width], own)]
    model.operator("CONCATENATION", parts, [joined], "ConcatenationOptions", axis=0)
    model.operator("SLICE", [joined, c.ints([fresh, 0]), c.ints(shape)], [after])
    c.emit([resource, after], [])
    if c.chance():  # A read must see the assignment before it.
        again = c.output(own)
        model.graph.tensors[again].shape = shape
        model.operator("READ_VARIABLE", [resource], [again])
    model.steps = 4


@covers("TFLite_Detection_PostProcess", "float32")
def detection(c):
    is_regular, classes, most = c.chance(), c.between(1, 4), c.between(1, c.size)
    # Fast NMS leaves unused rows undefined, so there are enough clusters apart to fill them all.
    clusters, each = most + c.between(0, 2), c.between(2, 4)
    count = clusters * each
    centres = np.repeat(np.arange(clusters), each)[:, None] + c.rng.uniform(0, 0.1, [count, 2])
    anchors = np.hstack([centres, c.rng.uniform(0.25, 0.35, [count, 2])]) / clusters
    scores = c.rng.uniform(0, 1, [1, count, classes + c.between(0, 1)])
    threshold = c.rng.uniform(0.1, 0.9 if is_regular else 0.6)
    if not is_regular:
        scores[0, ::each, -1] = c.rng.uniform(threshold + 0.01, 1, clusters)
    inputs = [
        c.model.input(c.rng.uniform(-1, 1, [1, count, 4]).astype(np.float32)),
        c.model.input(scores.astype(np.float32)),
        c.model.constant(anchors.astype(np.float32)),
    ]
    c.emit(
        inputs,
        [c.output() for _ in range(4)],
        max_detections=most,
        max_classes_per_detection=1 if is_regular else c.between(1, classes),
        detections_per_class=c.between(1, 5),
        use_regular_nms=is_regular,
        nms_score_threshold=threshold,
        nms_iou_threshold=c.rng.uniform(0.2, 0.7),
        num_classes=classes,
        y_scale=10.0,
        x_scale=c.pick(10.0, 8.0),
        h_scale=5.0,
        w_scale=c.pick(5.0, 4.0),
    )
