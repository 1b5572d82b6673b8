"""Tiny seeded decoders, in each of the forms that exporters write. As a program, it writes their
goldens: ONNX Runtime's logits for two rows of tokens, in one run."""

import shutil
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from decoder_arithmetic import exact_logits
from onnx import TensorProto, helper, numpy_helper

DATA = Path(__file__).parents[1] / "data" / "decoders"
WORDS, WIDTH, INNER, HEADS, KEY_HEADS, SIZE, LAYERS, POSITIONS = 45, 32, 80, 4, 2, 16, 2, 100
TOKENS = 70  # More than a page of the cache.
MICROSOFT = {"MatMulNBits", "GatherBlockQuantized", "GroupQueryAttention"}


class Decoder:
    """Any ONNX operator is a method. Layers share their weights, which keeps the files small."""

    opset = 18
    has_positions = True

    def __init__(self):
        self.random = np.random.default_rng(1)
        self.nodes, self.constants, self.known = [], [], {}

    def __getattr__(self, op):
        def add(*inputs, outputs=None, **attributes):
            names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
            results = outputs or [f"{op}_{len(self.nodes)}"]
            domain = "com.microsoft" if op in MICROSOFT else ""
            self.nodes.append(helper.make_node(op, names, results, domain=domain, **attributes))
            return results[0]

        return add

    def constant(self, value):
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        key = (array.dtype, array.shape, array.tobytes())
        if key not in self.known:
            self.known[key] = f"c{len(self.constants)}"
            self.constants.append(numpy_helper.from_array(array, self.known[key]))
        return self.known[key]

    def weights(self, name, *shape):
        if name not in self.known:
            self.known[name] = self.random.normal(size=shape).astype(np.float32)
        return self.known[name]

    def size(self, x, axis):
        return self.Gather(self.Shape(x), axis)

    def sizes(self, *sizes):
        parts = [self.Unsqueeze(x, [0]) if isinstance(x, str) else [x] for x in sizes]
        return self.Concat(*parts, axis=0)

    def embed(self):
        return self.Gather(self.weights("table", WORDS, WIDTH) / np.sqrt(WIDTH), "input_ids")

    def linear(self, x, name, rows, depth):
        return self.MatMul(x, (self.weights(name, rows, depth) / np.sqrt(depth)).T)

    def norm(self, x):
        power = self.ReduceMean(self.Pow(x, 2.0), [-1])
        scale = 1 + self.weights("norm", WIDTH) / 4
        return self.Mul(scale, self.Mul(x, self.Div(1.0, self.Sqrt(self.Add(power, 1e-5)))))

    def heads(self, x):
        for name, count in (("q", HEADS), ("k", KEY_HEADS), ("v", KEY_HEADS)):
            flat = self.linear(x, name, count * SIZE, WIDTH)
            yield self.Transpose(self.Reshape(flat, [0, 0, count, SIZE]), perm=[0, 2, 1, 3])

    def tables(self, pairs=SIZE // 2):
        angles = np.outer(np.arange(POSITIONS), 100.0 ** (-np.arange(pairs) / pairs))
        return np.cos(angles), np.sin(angles)

    def prepare(self):
        pass

    def build(self):
        self.prepare()
        x = self.embed()
        for layer in range(LAYERS):
            past, present = (
                [f"{side}.{layer}.{part}" for part in ("key", "value")]
                for side in ("past_key_values", "present")
            )
            attended = self.attend(self.norm(x), past, present)
            x = self.Add(x, self.linear(attended, "o", WIDTH, HEADS * SIZE))
            gate, up = (self.linear(self.norm(x), name, INNER, WIDTH) for name in ("gate", "up"))
            gated = self.Mul(self.Mul(gate, self.Sigmoid(gate)), up)
            x = self.Add(x, self.linear(gated, "down", WIDTH, INNER))
        self.Identity(self.linear(self.norm(x), "table", WORDS, WIDTH), outputs=["logits"])

        port = helper.make_tensor_value_info
        inputs = [port("input_ids", TensorProto.INT64, ["batch", "new"])]
        inputs.append(port("attention_mask", TensorProto.INT64, ["batch", "total"]))
        if self.has_positions:
            inputs.append(port("position_ids", TensorProto.INT64, ["batch", "new"]))
        outputs = [port("logits", TensorProto.FLOAT, ["batch", "new", WORDS])]
        for name in (f"{layer}.{part}" for layer in range(LAYERS) for part in ("key", "value")):
            inputs.append(
                port(
                    f"past_key_values.{name}", TensorProto.FLOAT, ["batch", KEY_HEADS, "past", SIZE]
                )
            )
            outputs.append(
                port(f"present.{name}", TensorProto.FLOAT, ["batch", KEY_HEADS, "total", SIZE])
            )
        graph = helper.make_graph(self.nodes, "decoder", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)


class Plain(Decoder):
    """As Optimum writes Llama: the mask is gathered from its flattened self."""

    def prepare(self):
        past, new = self.size("past_key_values.0.key", 2), self.size("input_ids", 1)
        total = self.Add(past, new)
        keys = self.Range(0, total, 1)
        is_before = self.LessOrEqual(keys, self.Unsqueeze(self.Range(past, total, 1), [1]))
        rows = self.Unsqueeze(self.Range(0, self.size("input_ids", 0), 1), [1, 2, 3])
        places = self.Add(keys, self.Mul(rows, self.size("attention_mask", 1)))
        flat = self.Flatten(self.Cast("attention_mask", to=TensorProto.BOOL), axis=2)
        kept = self.Reshape(self.Reshape(self.Gather(flat, places), [-1]), self.Shape(places))
        self.is_seen = self.And(is_before, kept)
        speeds = np.tile(100.0 ** (-np.arange(SIZE // 2) / (SIZE // 2)), 2)
        angles = self.Mul(
            self.Cast(self.Unsqueeze("position_ids", [1, 3]), to=TensorProto.FLOAT), speeds
        )
        self.angles = self.Cos(angles), self.Sin(angles)

    def rotated(self, x):
        first, second = (self.Slice(x, [at], [at + SIZE // 2], [3]) for at in (0, SIZE // 2))
        turned = self.Concat(self.Neg(second), first, axis=-1)
        return self.Add(self.Mul(x, self.angles[0]), self.Mul(turned, self.angles[1]))

    def extended(self, past, new, present):
        return self.Concat(past, new, axis=-2, outputs=[present])

    def repeated(self, x):
        batch, length = self.size(x, 0), self.size(x, 2)
        shape = self.sizes(batch, KEY_HEADS, HEADS // KEY_HEADS, length, SIZE)
        shape = self.Where(self.Equal(shape, [-1] * 5), [1] * 5, shape)
        return self.Reshape(
            self.Expand(self.Unsqueeze(x, [2]), shape), self.sizes(batch, HEADS, length, SIZE)
        )

    def weighed(self, scores, keys):
        is_seen = self.Slice(self.is_seen, [0], self.sizes(self.size(keys, 2)), [3])
        weights = self.Softmax(self.Add(scores, self.Where(is_seen, 0.0, -np.inf)), axis=-1)
        return self.Where(self.IsNaN(weights), 0.0, weights)

    def attend(self, x, past, present):
        queries, keys, values = self.heads(x)
        keys = self.repeated(self.extended(past[0], self.rotated(keys), present[0]))
        values = self.repeated(self.extended(past[1], values, present[1]))
        by_size = self.Transpose(keys, perm=[0, 1, 3, 2])
        scores = self.MatMul(self.Mul(self.rotated(queries), 0.5), self.Mul(by_size, 0.5))
        attended = self.MatMul(self.weighed(scores, keys), values)
        return self.Reshape(self.Transpose(attended, perm=[0, 2, 1, 3]), [0, 0, -1])


class Tables(Plain):
    """As older exports do it: slices of tables, a mask that is joined and scattered into, biases
    by distance, and positions from the past's length."""

    has_positions = False

    def prepare(self):
        past, new = self.size("past_key_values.0.key", 2), self.size("input_ids", 1)
        total = self.Add(past, new)
        bounds = self.sizes(past), self.sizes(total)
        self.angles = [self.Slice(np.tile(table, 2), *bounds, [0]) for table in self.tables()]
        triangle = self.Slice(
            np.tri(POSITIONS, dtype=bool), self.sizes(past, 0), self.sizes(total, total), [0, 1]
        )
        self.is_seen = self.Unsqueeze(triangle, [0, 1])
        keys = self.keys = self.Range(0, total, 1)
        distances = self.Sub(self.Unsqueeze(self.Range(past, total, 1), [1]), keys)
        learnt = self.Gather(
            self.weights("distances", 12, HEADS), self.Min(self.Abs(distances), 11)
        )
        self.learnt = self.Unsqueeze(self.Transpose(learnt, perm=[2, 0, 1]), [0])
        zeros = self.ConstantOfShape(self.sizes(new, past))
        ahead = self.Trilu(self.Sub(self.ConstantOfShape(self.sizes(new, new)), 1e31), 1)
        causal = self.Transpose(self.Concat(zeros, ahead, axis=1))
        self.causal = self.Transpose(
            self.ScatterND(self.Mul(causal, 0.0), self.Unsqueeze(keys, [1]), causal)
        )
        hidden = self.Sub(
            1.0, self.Cast(self.Unsqueeze("attention_mask", [1, 2]), to=TensorProto.FLOAT)
        )
        self.padding = self.Mul(hidden, -1e31)

    def weighed(self, scores, keys):
        batch, new = self.size(scores, 0), self.size(scores, 2)
        flat = self.Reshape(scores, self.sizes(self.Mul(batch, HEADS), new, -1))
        slopes = self.Tile(np.linspace(0, 0.02, HEADS)[:, None, None], self.sizes(batch, 1, 1))
        flat = self.Add(flat, self.Mul(slopes, self.Cast(self.keys, to=TensorProto.FLOAT)))
        scores = self.Where(self.is_seen, self.Reshape(flat, self.Shape(scores)), -3e38)
        bias = self.Add(self.Add(self.learnt, self.causal), self.padding)
        return self.Softmax(self.Add(scores, bias), axis=-1)


class Peeking(Plain):
    """Something besides attention reads its cache, so that cannot grow in place."""

    def extended(self, past, new, present):
        whole = super().extended(past, new, present)
        return self.Add(whole, self.Slice(whole, [0], [1], [2]))


class Standard(Decoder):
    """The operators of opset 23, on weights that are dequantized in blocks."""

    opset = 23

    def dequantized(self, name, rows, depth):
        if (name, "steps") not in self.known:
            steps = self.random.integers(-8, 8, (rows, depth))
            self.constants.append(
                helper.make_tensor(name, TensorProto.INT4, steps.T.shape, steps.T.ravel().tolist())
            )
            self.known[name, "steps"] = self.random.uniform(
                0.1, 0.3, (depth // 16, rows)
            ) / np.sqrt(depth)
        return self.DequantizeLinear(name, self.known[name, "steps"], axis=0, block_size=16)

    def embed(self):
        return self.Gather(self.Transpose(self.dequantized("table", WORDS, WIDTH)), "input_ids")

    def linear(self, x, name, rows, depth):
        return self.MatMul(x, self.dequantized(name, rows, depth))

    def norm(self, x):
        return self.RMSNormalization(x, 1 + self.weights("norm", WIDTH) / 4)

    def attend(self, x, past, present):
        queries, keys, values = self.heads(x)
        queries, keys = (
            self.RotaryEmbedding(x, *self.tables(), "position_ids") for x in (queries, keys)
        )
        attended = self.Attention(
            queries,
            keys,
            values,
            "",
            *past,
            is_causal=1,
            outputs=[present[0] + " attended", *present],
        )
        return self.Reshape(self.Transpose(attended, perm=[0, 2, 1, 3]), [0, 0, -1])


class Grouped(Decoder):
    """As ONNX Runtime GenAI writes float models, but with a window and an interleaved
    rotary embedding."""

    has_positions = False

    def prepare(self):
        lengths = self.Sub(self.ReduceSum("attention_mask", [1], keepdims=0), [1])
        self.lengths = [
            self.Cast(x, to=TensorProto.INT32) for x in (lengths, self.size("attention_mask", 1))
        ]

    def norm(self, x):
        return self.SimplifiedLayerNormalization(
            x, 1 + self.weights("norm", WIDTH) / 4, epsilon=1e-5
        )

    def grouped(self, parts, past, present, tables, **more):
        counts = {"num_heads": HEADS, "kv_num_heads": KEY_HEADS, "do_rotary": 1}
        outputs = [present[0] + " attended", *present]
        return self.GroupQueryAttention(
            *parts, *past, *self.lengths, *tables, outputs=outputs, **counts, **more
        )

    def attend(self, x, past, present):
        parts = [
            self.linear(x, name, count * SIZE, WIDTH)
            for name, count in (("q", HEADS), ("k", KEY_HEADS), ("v", KEY_HEADS))
        ]
        return self.grouped(
            parts, past, present, self.tables(), rotary_interleaved=1, local_window_size=5
        )


class Blocks(Grouped):
    """As it writes 4-bit ones, with tied embeddings. One matrix has 8 bits, and one zero points."""

    def __init__(self, accuracy_level=4):
        super().__init__()
        self.accuracy_level = accuracy_level

    def blocks(self, name, rows, depth):
        if name not in self.known:
            bits, blocks = 8 if name == "up" else 4, -(-depth // 32)
            steps = self.random.integers(0, 256, (rows, blocks, 4 * bits), np.uint8)
            scales = self.random.uniform(-3, 3, (rows, blocks)) / 2 ** (bits - 1) / np.sqrt(depth)
            zero_points = self.random.integers(
                6, 10, (rows, (blocks + 1) // 2), np.uint8
            ) * np.uint8(17)
            self.known[name] = bits, [steps, scales, zero_points][: 3 if name == "down" else 2]
        return self.known[name]

    def embed(self):
        _, (steps, scales) = self.blocks("table", WORDS, WIDTH)
        return self.GatherBlockQuantized(
            self.Reshape(steps, [WORDS, -1]), "input_ids", scales, block_size=32
        )

    def linear(self, x, name, rows, depth):
        bits, parts = self.blocks(name, rows, depth)
        return self.MatMulNBits(
            x, *parts, K=depth, N=rows, bits=bits, block_size=32, accuracy_level=self.accuracy_level
        )

    def attend(self, x, past, present):
        packed = self.linear(x, "qkv", (HEADS + 2 * KEY_HEADS) * SIZE, WIDTH)
        return self.grouped([packed, "", ""], past, present, self.tables())


FORMS = {
    form.__name__.lower(): form for form in (Plain, Tables, Peeking, Standard, Grouped, Blocks)
}


def oracle(model):
    """With no fusions, which would quantize what the model leaves in float."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def logits_of(session, tokens):
    feed = {
        "input_ids": tokens,
        "attention_mask": np.ones_like(tokens),
        "position_ids": np.indices(tokens.shape)[1],
    }
    empty = np.zeros((len(tokens), KEY_HEADS, 0, SIZE), np.float32)
    return session.run(["logits"], {x.name: feed.get(x.name, empty) for x in session.get_inputs()})[
        0
    ]


def main():
    shutil.rmtree(DATA, ignore_errors=True)
    DATA.mkdir()
    np.save(DATA / "tokens.npy", tokens := np.random.default_rng(0).integers(0, WORDS, (2, TOKENS)))
    for name, form in FORMS.items():
        onnx.save(form().build(), DATA / f"{name}.onnx")
        # The golden is of float arithmetic, which any way of quantizing the inputs is near.
        session = oracle((Blocks(0) if form is Blocks else form()).build())
        np.save(DATA / f"{name}.npy", logits_of(session, tokens))
    (blocks := Blocks()).build()
    np.save(DATA / "blocks_exact.npy", exact_logits(blocks, tokens[0], HEADS, KEY_HEADS, LAYERS))
    session, rows = oracle(Plain().build()), tokens[0, :69].reshape(-1, 3)
    for _ in range(6):
        rows = np.append(rows, logits_of(session, rows)[:, -1:].argmax(-1), axis=1)
    most_varied = max(rows.tolist(), key=lambda row: len(set(row[3:])))
    (DATA / "plain_greedy.txt").write_text(" ".join(map(str, most_varied)) + "\n")


if __name__ == "__main__":
    main()
