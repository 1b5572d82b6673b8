"""IR layers with random settings and ordinary values, most of which need the host."""

import numpy as np
from builder import openvino
from ir_edge_cases import Edges, ops

CASES = {}


class Maker(Edges):
    def __init__(self, seed):
        super().__init__("float32", seed)
        self.fixes_operands = False

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def flags(self, names):
        return {name: self.pick(False, True) for name in names.split()}

    def between(self, low, high, *shape):
        return self.given(np.float32(self.random.uniform(low, high, shape)))

    def boxes(self, *shape, reach=1.0):
        corners = self.random.uniform(0, 0.6, (*shape, 2))
        sizes = self.random.uniform(0.1, 0.4, corners.shape)
        return np.float32(np.concatenate([corners, corners + sizes], -1) * reach)


def case(names):
    def register(fill):
        CASES.update(dict.fromkeys(names.split(), fill))
        return fill

    return register


@case("IsFinite IsInf IsNaN")
def kind_of_float(e, op):
    signs = e.flags("detect_negative detect_positive") if op == "IsInf" else {}
    return e(op, e.spotted(20), **signs)


@case("Einsum")
def einsum(e, op):
    equation = e.pick("bij,bjk->bik", "...ij,...kj->...ki", "abc,abc->a")
    return e(op, e.ordinary(2, 3, 3), e.ordinary(2, 3, 3), equation=equation)


@case("RandomUniform")
def narrow_noise(e, op):
    """The generators differ, so only the range shows."""
    low = e.pick(-3, 5)
    limits = np.float32(low + 0.25), np.float32(low + 0.75)
    noise = e(op, [2, 50], *limits, output_type="f32", global_seed=1, op_seed=2)
    return e("Add", e("Floor", noise), e.ordinary(50))


@case("STFT")
def stft(e, op):
    window = np.float32(e.random.random(e.pick(8, 5)))
    signal = e.ordinary(*e.pick((40,), (2, 40)))
    return e(op, signal, window, 8, e.pick(2, 5), **e.flags("transpose_frames"))


@case("NonZero")
def non_zero(e, op):
    return e(op, e("Relu", e.between(-1, e.pick(0, 1, 1), 3, 5)), output_type=e.pick("i32", "i64"))


@case("ScatterElementsUpdate")
def scatter(e, op):
    join = e.pick("none", "sum", "prod", "min", "max", "mean")
    places = e.random.integers(0, 4, (3, 4))
    if join == "none":
        places = e.random.random((3, 4)).argsort(1)
    inputs = e.ordinary(3, 4), e.given(places[:, :3].copy()), e.ordinary(3, 3)
    return e(op, *inputs, 1, reduction=join, use_init_val=True)


@case("NonMaxSuppression")
def suppression(e, op):
    return e(
        op,
        e.given(e.boxes(2, 20)),
        e.between(0, 1, 2, 3, 20),
        [e.pick(2, 30)],
        np.float32([0.3]),
        np.float32([0.4]),
        box_encoding=e.pick("corner", "center"),
        output_type=e.pick("i32", "i64"),
        **e.flags("sort_result_descending"),
    )


@case("ROIAlign")
def roi_align(e, op):
    return e(
        op,
        e.ordinary(2, 3, 9, 8),
        e.given(e.boxes(4, reach=16)),
        e.given(np.int32([0, 1, 1, 0])),
        pooled_h=2,
        pooled_w=3,
        sampling_ratio=e.pick(0, 2),
        spatial_scale=0.5,
        mode="avg",
        aligned_mode=e.pick("asymmetric", "half_pixel_for_nn", "half_pixel"),
    )


@case("PriorBox PriorBoxClustered")
def priors(e, op):
    settings = {"offset": 0.5, "variance": [0.1, 0.1, 0.2, 0.2], **e.flags("clip")}
    step = e.pick(0.0, 16.0)
    if op == "PriorBox":
        settings |= e.flags("flip min_max_aspect_ratios_order")
        settings |= {"min_size": [9.0, 20.0], "max_size": [18.0, 31.0], "aspect_ratio": [2.0, 3.0]}
        settings["step"] = step
    else:
        settings |= {"width": [9.0, 20.0], "height": [14.0, 7.0], "step_w": step, "step_h": step}
    return e("Add", e(op, [3, 4], [48, 60], **settings), e.ordinary(2, 1))


@case("DetectionOutput")
def detections(e, op):
    shares = e.pick(True, True, False)
    anchors = np.stack([e.boxes(12).ravel(), np.tile(np.float32([0.1, 0.1, 0.2, 0.2]), 12)])
    return e(
        op,
        e.between(-1, 1, 2, 48 if shares else 144),
        e.between(0, 1, 2, 36),
        anchors[None],
        background_label_id=e.pick(0, 2),
        code_type="caffe.PriorBoxParameter." + e.pick("CORNER", "CENTER_SIZE"),
        confidence_threshold=e.pick(0.2, 0.8),
        keep_top_k=[e.pick(4, 30)],
        top_k=e.pick(5, 20),
        nms_threshold=0.3,
        normalized=True,
        share_location=shares,
        **e.flags("clip_after_nms clip_before_nms"),
    )


@case("If")
def branch(e, _):
    node = ops.if_op(e.given(e.pick(True, False)).output(0))
    inner = [ops.parameter([2, 3], np.float32) for _ in range(2)]
    results = [
        ops.result(e("Exp", inner[0])),
        ops.result(e("ReduceSum", inner[1], [1], keep_dims=True)),
    ]
    node.set_then_body(openvino().Model(results[:1], inner[:1]))
    node.set_else_body(openvino().Model(results[1:], inner[1:]))
    node.set_input(e.ordinary(2, 3).output(0), *inner)
    return [node.set_output(*results)]


@case("Loop TensorIterator")
def loop(e, op):
    steps, stride = e.pick(3, 40), e.pick(1, -1) if op == "TensorIterator" else 1
    step, state, gain = (ops.parameter([2, 1, 3], np.float32) for _ in range(3))
    after = ops.result(e("Tanh", e("Add", e("Multiply", state, gain), step)))
    if op == "Loop":
        node = ops.loop(ops.constant(np.int64(steps)).output(0), ops.constant(True).output(0))
        goes_on = ops.result(ops.constant(True))
        node.set_function(openvino().Model([after, goes_on], [step, state, gain]))
        node.set_special_body_ports([-1, 1])
    else:
        node = ops.tensor_iterator()
        node.set_function(openvino().Model([after], [step, state, gain]))
    walk = (0, 1, 1, -1, 1) if stride == 1 else (-1, -1, 1, 0, 1)
    node.set_sliced_input(step, e.ordinary(2, steps, 3).output(0), *walk)
    node.set_merged_input(state, e.ordinary(2, 1, 3).output(0), after.output(0))
    node.set_invariant_input(gain, e.between(-0.9, 0.9, 2, 1, 3).output(0))
    last = node.get_iter_value(after.output(0), -1)
    return [last, node.get_concatenated_slices(after.output(0), *walk)]
