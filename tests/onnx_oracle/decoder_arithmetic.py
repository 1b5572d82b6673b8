"""The decoder `Blocks` in NumPy, by the arithmetic that docs/language-models.md defines."""

import numpy as np

F = np.float32
LOG2_E = F(1.44269504)
POWERS = F([1, 0.693146978, 0.24022242, 0.0555073378, 0.00967152142, 0.00132647454])


def fused(a, b, c):
    """A long double holds the product, and rounding the sum twice almost never shows."""
    return (np.longdouble(a) * np.longdouble(b) + np.longdouble(c)).astype(F)


def folded(x, lanes):
    """Along the last axis: a running sum for each lane, and then halves added to each other."""
    x = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, -x.shape[-1] % lanes)])
    sums = np.cumsum(x.reshape(*x.shape[:-1], -1, lanes), axis=-2, dtype=F)[..., -1, :]
    while sums.shape[-1] > 1:
        sums = np.add(*np.split(sums, 2, axis=-1))
    return sums


def power_of_two(x):
    x = np.clip(x, -127, 128)
    whole = np.rint(x)
    series = POWERS[-1]
    for power in POWERS[-2::-1]:
        series = power + (x - whole) * series
    return np.where(whole == -127, 0, np.exp2(whole)) * series


def whole_weights(bits, parts):
    steps, scales, *zero_points = parts

    def halves(x):
        return np.stack([x & 15, x >> 4], axis=-1).reshape(*x.shape[:-1], -1).astype(int)

    zero = halves(zero_points[0])[:, : scales.shape[1], None] if zero_points else 2 ** (bits - 1)
    return (halves(steps) if bits == 4 else steps.astype(int)) - zero, F(scales)


def product(x, weights, scales):
    is_fine = x.shape[1] >= 2 * len(weights) or len(weights) >= 16 * x.shape[1]
    x = np.pad(x, [(0, 0), (0, -x.shape[1] % 32)]).reshape(len(x), -1, 32)
    result = 0
    for _ in range(1 + is_fine):
        size = abs(x).max(axis=-1, keepdims=True)
        steps, scale = np.rint(x * (127 / size)), size / 127
        total = 0
        for block in range(x.shape[1]):
            sums = steps[:, block].astype(int) @ weights[:, block].T
            total = fused(F(sums), scale[:, block] * scales[:, block], total)
        result, x = result + total, x - steps * scale
    return result


def attention(queries, keys, values):
    """Of one head."""
    keys, values = (F(np.float16(x)) for x in (keys, values))
    scores = sums = 0
    for d in range(queries.shape[1]):
        scores = fused(queries[:, d, None], keys[:, d], scores)
    scores = np.where(np.tri(len(keys)), scores * F(queries.shape[1] ** -0.5), -np.inf)
    weights = power_of_two((scores - scores.max(axis=1, keepdims=True)) * LOG2_E)
    for j, value in enumerate(values):
        sums = fused(weights[:, j, None], value, sums)
    return sums * (1 / folded(weights, 16))


def exact_logits(decoder, tokens, heads, key_heads, layers):
    """`decoder` has been built, and so has its weights."""

    def linear(x, name):
        return product(x, *whole_weights(*decoder.known[name]))

    def norm(x):
        inverse = 1 / np.sqrt(folded(x * x, 32) / x.shape[1] + F(1e-5))
        return x * inverse * (1 + decoder.known["norm"] / 4)

    cosines, sines = (np.tile(F(table), 2)[: len(tokens), None] for table in decoder.tables())
    steps, scales = whole_weights(*decoder.known["table"])
    x = (F(steps) * scales[..., None]).reshape(len(steps), -1)[tokens]
    for _ in range(layers):
        parts = linear(norm(x), "qkv").reshape(len(x), heads + 2 * key_heads, -1)
        first, second = np.split(parts, 2, axis=-1)
        turned = parts * cosines + np.concatenate([-second, first], axis=-1) * sines
        own = [heads + head * key_heads // heads for head in range(heads)]
        each = [
            attention(turned[:, h], turned[:, k], parts[:, k + key_heads])
            for h, k in enumerate(own)
        ]
        x = x + linear(np.concatenate(each, axis=1), "o")
        gate = linear(norm(x), "gate")
        x = x + linear(gate / (1 + power_of_two(gate * -LOG2_E)) * linear(norm(x), "up"), "down")
    return linear(norm(x), "table")
