"""The operators of decoders with random settings, beside live ONNX Runtime."""

import decoders
import numpy as np
import pytest
import tegula
from onnx import TensorProto, helper

SEEDS = range(40)


def compare(b, feed, outputs, tolerance):
    ports = [
        helper.make_tensor_value_info(k, helper.np_dtype_to_tensor_dtype(v.dtype), v.shape)
        for k, v in feed.items()
    ]
    results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
    graph = helper.make_graph(b.nodes, "case", ports, results, b.constants)
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
    expected = decoders.oracle(model).run(None, feed)
    for backend in ("cpu", "reference"):
        got = tegula.InferenceSession(model.SerializeToString(), backend).run(None, feed)
        for own, theirs in zip(got, expected, strict=True):
            np.testing.assert_allclose(own, theirs, atol=tolerance * abs(theirs).max())


def start(seed):
    random = np.random.default_rng(seed)
    return decoders.Decoder(), random, lambda *shape: random.normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("seed", SEEDS)
def test_matmul_n_bits(seed):
    b, random, normal = start(seed)
    bits, block = int(random.choice([4, 8])), int(random.choice([16, 32, 64, 128]))
    rows, depth = (int(x) for x in random.integers(1, 300, 2))
    blocks = -(-depth // block)
    zero_points = ["", random.integers(0, 256, (rows, -(-blocks * bits // 8)), np.uint8)]
    zero_points += [8 + normal(rows, blocks)] * (bits == 4)
    inputs = [
        random.integers(0, 256, (rows, blocks, block * bits // 8), np.uint8),
        normal(rows, blocks),
    ]
    inputs += [zero_points[seed % len(zero_points)], "", normal(rows) if seed % 4 == 0 else ""]
    y = b.MatMulNBits("x", *inputs, K=depth, N=rows, bits=bits, block_size=block)
    compare(b, {"x": normal(2, int(random.integers(1, 9)), depth)}, [y], 5e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_gather_block_quantized(seed):
    b, random, normal = start(seed)
    block, rows, blocks = (
        int(random.choice([16, 32])),
        int(random.integers(1, 99)),
        2 * int(random.integers(1, 4)),
    )
    bits = 8 if seed % 4 == 3 else 4

    def steps(name, columns):
        if seed % 4 >= 2:
            return random.integers(0, 256, (rows, columns * bits // 8), np.uint8)
        kind, low = (TensorProto.INT4, -8) if seed % 4 else (TensorProto.UINT4, 0)
        values = random.integers(low, low + 16, rows * columns).tolist()
        b.constants.append(helper.make_tensor(name, kind, (rows, columns), values))
        return name

    more = [steps("zero", blocks)] if seed % 3 == 0 else []
    y = b.GatherBlockQuantized(
        steps("data", blocks * block), "x", normal(rows, blocks), *more, block_size=block, bits=bits
    )
    compare(b, {"x": random.integers(-rows, rows, (2, 3))}, [y], 0)


@pytest.mark.parametrize("seed", SEEDS)
def test_group_query_attention(seed):
    b, random, normal = start(seed)
    key_heads, group = (int(x) for x in random.integers(1, 5, 2))
    size, heads = int(random.choice([16, 32, 48, 80, 128])), key_heads * group
    past, count = int(random.choice([0, 5, 70])), int(random.choice([1, 3, 66]))
    batch = 1 if past and count > 1 else 2
    widths = [heads * size, key_heads * size, key_heads * size]
    widths = [sum(widths)] if seed % 2 else widths
    feed = {name: normal(batch, count, width) for name, width in zip("qkv", widths, strict=False)}
    parts = [*feed, "", ""][:3]
    feed |= {name: normal(batch, key_heads, past, size) for name in ("past_key", "past_value")}
    feed["lengths"] = np.full(batch, past + count - 1, np.int32)
    inputs = [*parts, "past_key", "past_value", "lengths", np.int32(past + count)]
    settings = {
        "num_heads": heads,
        "kv_num_heads": key_heads,
        "local_window_size": int(random.choice([-1, 4, 65])),
    }
    if seed % 3:
        angles = normal(200, size // 2 if seed % 5 else 8)
        inputs += [np.cos(angles), np.sin(angles)]
        settings |= {"do_rotary": 1, "rotary_interleaved": int(seed % 3 == 1)}
    outputs = ["y", "key", "value"]
    b.GroupQueryAttention(*inputs, outputs=outputs, scale=0.1 * (seed % 4 == 0), **settings)
    compare(b, feed, outputs, 2e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_contrib_rotary_embedding(seed):
    b, random, normal = start(seed)
    angles = normal(50, 8 if seed % 3 else 4)
    settings = {"interleaved": seed % 2} | (
        {} if seed % 3 else {"rotary_embedding_dim": 8, "num_heads": 3}
    )
    feed = {"x": normal(2, 3, 5, 16) if seed % 4 < 2 else normal(2, 5, 48)}
    feed["positions"] = random.integers(0, 40, (2, 5) if seed % 5 else (1,))
    y = b.RotaryEmbedding("x", "positions", np.cos(angles), np.sin(angles), **settings)
    b.nodes[-1].domain = "com.microsoft"
    compare(b, feed, [y], 1e-6)
