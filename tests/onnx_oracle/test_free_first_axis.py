"""A free first axis gives ONNX Runtime's result, whether or not its rows interact."""

import numpy as np
import onnx
import pytest
import tegula
from builder import Builder, assert_close, onnx_runtime, openvino_ir
from command import command
from onnx import TensorProto

# Each step takes and gives [rows, WIDTH].
WIDTH = 4
SIZES = (1, 2, 3, 5, 7, 12, 1, 150)


def rows_of(b, x):
    return b.Gather(b.Shape(x), np.int64(0))


def as_float(b, value):
    return b.Cast(value, to=TensorProto.FLOAT)


def shape_with(b, x, before, after):
    return b.Concat(np.int64(before), b.Shape(x, end=1), np.int64(after), axis=0)


def recurrent(b, x, order):
    """`order` puts the rows first, as time, or second, as the batch."""
    steps = b.Transpose(b.Unsqueeze(x, [1]), perm=order)
    weights = [b.weights(1, 4 * WIDTH, WIDTH, spread=0.5) for _ in range(2)]
    return b.Reshape(b.LSTM(steps, *weights, hidden_size=WIDTH), [-1, WIDTH])


def with_token(b, x):
    token = b.Expand(b.weights(1, 1, WIDTH), shape_with(b, x, [], [1, 1]))
    return b.ReduceMax(b.Concat(token, b.Unsqueeze(x, [1]), axis=1), [1], keepdims=0)


def expanded_as_torch_does(b, x):
    sizes = shape_with(b, x, [], [-1])
    sizes = b.Where(b.Equal(sizes, [-1, -1]), [1, 1], sizes)
    return b.Add(x, b.Expand(b.weights(1, WIDTH), sizes))


def attention_within_rows(b, x):
    tokens = b.Reshape(x, [-1, 2, 2])
    scores = b.Softmax(b.MatMul(tokens, b.Transpose(tokens, perm=[0, 2, 1])))
    return b.Flatten(b.MatMul(scores, tokens))


def tokens_first(b, x):
    merged = b.Reshape(b.Transpose(b.Reshape(x, [-1, 2, 2]), perm=[1, 0, 2]), [-1, 2])
    apart = b.Reshape(b.dense(merged, 2, 2), shape_with(b, x, [2], [2]))
    return b.Flatten(b.Transpose(apart, perm=[1, 0, 2]))


def squeezed(b, x):
    """One row loses its axis too, so the softmax goes along another."""
    return b.Reshape(b.Softmax(b.Squeeze(b.Reshape(x, [-1, 2, 1, 2])), axis=1), [-1, WIDTH])


def doubled_where(b, x, condition):
    return b.Mul(x, b.Where(condition, np.float32(2), np.float32(1)))


def only_the_first(b, x, count):
    """Later rows are zero."""
    kept = b.Slice(x, [0], [count], [0])
    missing = b.Sub(b.Shape(x, end=1), b.Shape(kept, end=1))
    return b.Pad(kept, b.Concat([0, 0], missing, [0], axis=0))


def positions(b, x):
    return b.Unsqueeze(b.Range(np.int64(0), rows_of(b, x), np.int64(1)), [1])


INDEPENDENT = {
    "dense": lambda b, x: b.dense(x, WIDTH, WIDTH),
    "tanh": lambda b, x: b.Tanh(x),
    "softmax": lambda b, x: b.Softmax(x),
    "cumsum": lambda b, x: b.CumSum(x, np.int64(1)),
    "layer_norm": lambda b, x: b.LayerNormalization(x, b.weights(WIDTH)),
    "conv": lambda b, x: b.Flatten(b.conv(b.Reshape(x, [-1, 1, 2, 2]), 1, 1)),
    "shape_arithmetic": lambda b, x: b.Reshape(b.Relu(x), shape_with(b, x, [], [-1])),
    "weights_first": lambda b, x: b.Transpose(b.MatMul(b.weights(WIDTH, WIDTH), b.Transpose(x))),
    "gather": lambda b, x: b.Gather(x, [3, 1, 0, 2], axis=1),
    "lstm_batch": lambda b, x: recurrent(b, x, [1, 0, 2]),
    "token": with_token,
    "expand": expanded_as_torch_does,
    "attention_within_rows": attention_within_rows,
    "tokens_first": tokens_first,
}
MIXING = {
    "softmax_0": lambda b, x: b.Softmax(x, axis=0),
    "cumsum_0": lambda b, x: b.CumSum(x, np.int64(0)),
    "centred": lambda b, x: b.Sub(x, b.ReduceMean(x, [0])),
    "attention": lambda b, x: b.MatMul(b.Softmax(b.MatMul(x, b.Transpose(x))), x),
    "lstm_time": lambda b, x: recurrent(b, x, [0, 1, 2]),
    "reversed": lambda b, x: b.Slice(x, [-1], [-(2**62)], [0], [-1]),
    "minus_first": lambda b, x: b.Sub(x, b.Gather(x, np.int64(0))),
    "minus_last": lambda b, x: b.Sub(x, b.Gather(x, np.int64(-1))),
    "sorted": lambda b, x: b.TopK(x, b.Shape(x, end=1), axis=0, outputs=2)[0],
    "triangle": lambda b, x: b.Trilu(x),
    "scrambled": lambda b, x: b.Reshape(b.Transpose(x), [-1, WIDTH]),
    "arange": lambda b, x: b.Add(x, as_float(b, positions(b, x))),
    "table": lambda b, x: b.Add(x, b.Slice(b.weights(200, WIDTH), [0], b.Shape(x, end=1), [0])),
    "over_count": lambda b, x: b.Div(x, as_float(b, rows_of(b, x))),
    "over_size": lambda b, x: b.Div(x, as_float(b, b.Size(x))),
    "at_most_two": lambda b, x: b.Mul(x, as_float(b, b.Min(rows_of(b, x), np.int64(2)))),
    "at_least_9": lambda b, x: b.Mul(x, as_float(b, b.Max(rows_of(b, x), np.int64(9)))),
    "if_one": lambda b, x: doubled_where(b, x, b.Equal(rows_of(b, x), np.int64(1))),
    "if_five": lambda b, x: doubled_where(b, x, b.Equal(rows_of(b, x), np.int64(5))),
    "if_many": lambda b, x: doubled_where(b, x, b.Greater(rows_of(b, x), np.int64(100))),
    "if_sevens": lambda b, x: doubled_where(
        b, x, b.Equal(b.Mod(rows_of(b, x), np.int64(7)), np.int64(0))
    ),
    "first_100": lambda b, x: only_the_first(b, x, 100),
    "first_row_set": lambda b, x: b.ScatterND(x, [[0]], b.weights(1, WIDTH)),
    "squeeze": squeezed,
}
# These end a graph, since they change its shape.
ENDINGS = {
    "gram": lambda b, x: b.MatMul(x, b.Transpose(x)),
    "squeeze_all": lambda b, x: b.Squeeze(x),
    "sum": lambda b, x: b.ReduceSum(x, [0]),
    "flat": lambda b, x: b.Reshape(x, [1, -1]),
    "twice": lambda b, x: b.Tile(x, [2, 1]),
    "joined": lambda b, x: b.Concat(x, b.Neg(x), axis=0),
    "head": lambda b, x: b.Slice(x, [0], [10], [0]),
    "count": lambda b, x: b.Shape(x, end=1),
}
STEPS = INDEPENDENT | MIXING | ENDINGS


def saved(names, folder, seed=0):
    b = Builder(seed=seed)
    x = b.input(1, WIDTH)
    for name in names:
        x = STEPS[name](b, x)
    model = b.model(x)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "rows"
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


def feeds(seed=0):
    random = np.random.default_rng(seed)
    return [{"x0": random.standard_normal((rows, WIDTH), np.float32)} for rows in SIZES]


def check(names, folder, seed=0):
    path, package = saved(names, folder, seed), folder / "model.tgl"
    command("compile", path, "-o", package)
    oracle, source, free = onnx_runtime(path), *map(tegula.InferenceSession, (path, package))
    # Only a package for the host can be compiled for other sizes.
    command("compile", path, "-o", package, "--backends", "mcu,cpu")
    stored = tegula.InferenceSession(package)
    for feed in feeds(seed):
        expected = oracle.run(None, feed)
        assert_close(source.run(None, feed), expected, 1e-3)
        assert_close(free.run(None, feed), expected, 1e-3)
        if len(feed["x0"]) == 1 or set(names) <= INDEPENDENT.keys():
            assert_close(stored.run(None, feed), expected, 1e-3)
        else:
            with pytest.raises(tegula.ArgumentError, match="compile the source model again"):
                stored.run(None, feed)


@pytest.mark.parametrize("name", STEPS)
def test_each_step(name, tmp_path):
    check([name], tmp_path)


@pytest.mark.parametrize("seed", range(150))
def test_random_graphs(seed, tmp_path):
    random = np.random.default_rng(seed)
    names = list(random.choice(list(INDEPENDENT), random.integers(1, 5)))
    if seed % 3 == 1:
        names.insert(random.integers(len(names) + 1), random.choice(list(MIXING)))
    elif seed % 3 == 2:
        names.append(random.choice(list(ENDINGS)))
    check(names, tmp_path, seed)


@pytest.mark.parametrize("name", ["softmax_0", "over_count", "gram", "dense"])
def test_the_command_line_and_openvino_ir(name, tmp_path):
    path = saved([name], tmp_path)
    feed = feeds()[3]
    expected = onnx_runtime(path).run(None, feed)
    np.save(tmp_path / "x.npy", feed["x0"])
    # A shape for two rows does not divide five.
    for options in ((), ("--shape", f"2x{WIDTH}")):
        command("run", path, "-i", tmp_path / "x.npy", "-o", tmp_path / "out", *options)
        assert_close([np.load(tmp_path / "out" / "output_0.npy")], expected)
    openvino_ir(path, tmp_path / "model.xml")
    assert_close(tegula.InferenceSession(tmp_path / "model.xml").run(None, feed), expected)


def test_a_package_for_several_rows_repeats_only_where_that_is_right(tmp_path):
    feed = feeds()[5]
    for name in ("dense", "over_count"):
        path, package = saved([name], tmp_path), tmp_path / f"{name}.tgl"
        command("compile", path, "-o", package, "--shape", f"4x{WIDTH}")
        expected = onnx_runtime(path).run(None, feed)
        assert_close(tegula.InferenceSession(path, shapes=f"4x{WIDTH}").run(None, feed), expected)
        if name == "dense":
            assert_close(tegula.InferenceSession(package).run(None, feed), expected)
    with pytest.raises(tegula.ArgumentError, match="depends on the number of rows"):
        tegula.InferenceSession(package).run(None, feed)


def test_an_input_of_unknown_rank_has_a_free_first_axis(tmp_path):
    model = onnx.load(saved(["softmax_0"], tmp_path))
    model.graph.input[0].type.tensor_type.ClearField("shape")
    session = tegula.InferenceSession(model.SerializeToString(), shapes=f"1x{WIDTH}", max_batch=5)
    feed = feeds()[3]
    assert_close(session.run(None, feed), onnx_runtime(model).run(None, feed))
