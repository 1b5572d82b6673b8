"""Operators that keep state in variable tensors."""

import numpy as np
from case import covers

NONE, RELU, RELU6, TANH = 0, 1, 3, 4
ABSENT = -1


def weights(c, shape):
    """They keep a product near the magnitude of its data. Gives the tensor and its scale."""
    reach = 1.5 / np.sqrt(shape[-1]) * c.power(-0.5, 0.5)
    if c.kind == "float32":
        return c.model.constant(c.rng.uniform(-reach, reach, shape).astype(np.float32)), 1
    scale = np.float32(reach / 127)
    return c.model.constant(c.integers(-127, 127, shape, np.int8), scale), scale


def bias(c, count, scale):
    reals = c.rng.uniform(-1, 1, count)
    if c.is_float:
        return c.model.constant(reals.astype(np.float32))
    return c.model.constant((reals / scale).astype(np.int32), scale)


def sequence(c, depth):
    """The batch, the input's shape and options."""
    batch = c.between(1, 3)
    fields = {"asymmetricQuantizeInputs": c.kind == "hybrid" and c.chance()}
    if not c.name.startswith("UNIDIRECTIONAL"):
        return batch, [batch, depth], fields
    steps, fields["timeMajor"] = c.between(1, 4), c.chance()
    return batch, [steps, batch, depth] if fields["timeMajor"] else [batch, steps, depth], fields


@covers("LSTM UNIDIRECTIONAL_SEQUENCE_LSTM", "float32 hybrid int8")
def lstm(c):
    model, is_plain = c.model, c.chance(0.4)
    coupled, peephole, projects, normalizes = (not is_plain and c.chance() for _ in range(4))
    normalizes &= c.is_float
    depth, cells = c.length(), c.length() + 2
    width = c.length() if projects else cells
    if peephole and c.is_quantized:
        width = cells  # TFLite walks integer peepholes by the output's width.
    batch, shape, fields = sequence(c, depth)
    own, result = c.around(2), c.around(1)
    hidden = c.around(1) if projects else result

    def gates(make, is_used=True, which="ifco"):
        return [make(g) if is_used and not (coupled and g == "i") else ABSENT for g in which]

    def diagonal(_):
        if c.is_float:
            return weights(c, [cells])[0]
        return model.constant(c.values([cells], np.int16), c.power(-17, -15))

    from_input = {gate: weights(c, [cells, depth]) for gate in "ifco"[coupled:]}
    inputs = [
        c.input(shape, own),
        *gates(lambda gate: from_input[gate][0]),
        *gates(lambda _: weights(c, [cells, width])[0]),
        *gates(diagonal, peephole, "ifo"),
        *gates(lambda gate: bias(c, cells, own and own[0] * from_input[gate][1])),
    ]
    projection, scale = weights(c, [width, cells]) if projects else (ABSENT, 0)
    has_bias = projects and c.chance()
    inputs += [projection, bias(c, width, hidden and hidden[0] * scale) if has_bias else ABSENT]
    cell = (np.float32,) if c.is_float else (np.int16, 2.0 ** c.between(-13, -10))
    inputs += [
        model.variable([batch, width], c.dtype, *result),
        model.variable([batch, cells], *cell),
    ]
    inputs += gates(lambda _: bias(c, cells, 1), normalizes)
    fields["fusedActivationFunction"] = c.pick(TANH, TANH, TANH, RELU6) if c.is_float else TANH
    c.tflm_misreads = fields["fusedActivationFunction"] != TANH
    fields["cellClip"] = c.pick(0.0, 10.0, 0.8)
    fields["projClip"] = c.pick(0.0, 0.4) if projects else 0.0
    options = "LSTMOptions" if c.name == "LSTM" else "UnidirectionalSequenceLSTMOptions"
    operator = c.emit(inputs, c.output(result), options, **fields)
    c.note += f"\n  {coupled=} {peephole=} {projects=} {normalizes=}"
    if c.is_quantized:
        operator.intermediates = [model.tensor([0], np.int16, 2.0**-12) for _ in range(4)]
        operator.intermediates.append(model.tensor([0], np.int8, *hidden))


@covers("RNN UNIDIRECTIONAL_SEQUENCE_RNN", "float32 hybrid")
def rnn(c):
    depth, units = c.length(), c.length()
    batch, shape, fields = sequence(c, depth)
    inputs = [c.input(shape), weights(c, [units, depth])[0], weights(c, [units, units])[0]]
    inputs += [bias(c, units, 1), c.model.variable([batch, units], np.float32)]
    fields["fusedActivationFunction"] = c.pick(NONE, RELU, RELU6, TANH, TANH)
    c.emit(inputs, c.output(), "RNNOptions" if c.name == "RNN" else "SequenceRNNOptions", **fields)


@covers("SVDF", "float32 hybrid int8")
def svdf(c):
    depth, units, rank, memory = c.length(), c.length(), c.between(1, 3), c.between(1, 4)
    batch, shape, fields = sequence(c, depth)
    filters = units * rank
    inputs = [c.input(shape, c.around(2)), weights(c, [filters, depth])[0]]
    if c.is_float:
        state, scale = (np.float32,), 1
        inputs.append(weights(c, [filters, memory])[0])
    else:
        state, time_scale = (np.int16, c.power(-12, -10)), c.power(-12, -11)
        scale = state[1] * time_scale
        inputs.append(
            c.model.constant(c.integers(-2000, 2000, [filters, memory], np.int16), time_scale)
        )
    inputs.append(bias(c, units, scale) if c.is_quantized or c.chance(0.7) else ABSENT)
    inputs.append(c.model.variable([batch, filters * memory], *state))
    c.model.steps = 5  # Longer than any memory.
    fields["fusedActivationFunction"] = c.pick(NONE, RELU, RELU6) if c.is_float else RELU
    c.emit(inputs, c.output(c.around(3)), "SVDFOptions", rank=rank, **fields)
