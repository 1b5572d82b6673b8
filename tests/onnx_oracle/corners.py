"""Models whose result rests on a type, a scope or a rounding that is easy to lose."""

import numpy as np
from builder import Builder
from onnx import parser


def parsed(text, **inputs):
    header = '<ir_version: 10, opset_import: ["": 21, "own": 1, "com.microsoft": 1]>'
    function = '<domain: "own", opset_import: ["": 21, "own": 1]>'
    return parser.parse_model(header + text.replace("@ ", function)), inputs


def function_attributes():
    """Defaults, and an attribute that is handed on, or left out."""
    return parsed(
        """g (float[3] x) => (float[3] y, float[3] z, int64[1] n) {
             y = own.Outer(x)
             z = own.Outer<slope = 4.0>(x)
             n = own.Count<numbers = [1700000000123]>(x)
           }
           @ Outer <slope: float = 2.0> (a) => (b) {
             t = own.Inner<alpha: float = @slope>(a)
             b = own.Inner(t)
           }
           @ Inner <alpha> (a) => (b) { b = LeakyRelu<alpha: float = @alpha>(a) }
           @ Count <numbers> (a) => (b) { b = Constant<value_ints: ints = @numbers>() }""",
        x=np.float32([-100, 1, -3]),
    )


def function_names():
    """The function computes its own `scale`, after the operator that its quantizer follows."""
    return parsed(
        """g (float[4] x) => (float[4] y)
           <float scale = {1.0}, float fine = {0.01}, int8 zero = {0}> {
             q = QuantizeLinear(x, fine, zero)
             d = DequantizeLinear(q, fine, zero)
             t = own.Again(d, fine, zero)
             y = Mul(t, scale)
           }
           @ Again (a, step, z) => (b) {
             t = Tanh(a)
             scale = Add(step, step)
             q = QuantizeLinear(t, scale, z)
             b = DequantizeLinear(q, scale, z)
           }""",
        x=np.float32([0.1, -0.3, 0.7, 1.2]),
    )


def narrow_floats():
    """A type lasts through copies, branches and calls."""
    return parsed(
        """g (float[6] x, bool c) => (float[6] y, float[6] z, int32[2, 3] n)
           <int64[2] shape = {2, 3}, float16 one = {15360}, float limit = {4000.0}> {
             like = Identity(one)
             chosen = If(c) <then_branch = a () => (float16 t) { t = Neg(like) },
                             else_branch = b () => (float16 e) { e = Abs(like) }>
             h = own.As(x, chosen)
             y = Cast<to = 1>(h)
             brain = Cast<to = 16>(x)
             z = Cast<to = 1>(brain)
             small = Min(x, limit)
             half = Cast<to = 10>(small)
             moved = Reshape(half, shape)
             n = Cast<to = 6>(moved)
           }
           @ As (a, other) => (b) { b = CastLike(a, other) }""",
        x=np.float32([2049, 2051, 65520, 3e-8, 257, 2.9999]),
        c=np.array(True),
    )


def timestamps():
    """Milliseconds to whole days and to the seconds of the day, in float64."""
    return parsed(
        """g (int64[4] x) => (int64[4] days, float[4] seconds, bool[4] is_late, int64[1] last)
           <double day = {86400000.0}, double second = {1000.0}, double end = {1700000000122.5}> {
             t = Cast<to = 11>(x)
             q = Div(t, day)
             whole = Floor(q)
             days = Cast<to = 7>(whole)
             start = Mul(whole, day)
             rest = Sub(t, start)
             s = Div(rest, second)
             seconds = Cast<to = 1>(s)
             is_late = Greater(t, end)
             last = ArgMax(t)
           }""",
        x=np.int64([1700000000122, 1700000000123, 1699919999999, -1]),
    )


def points():
    return parsed(
        "g (float[3, 4] x, int64[1, 2] at) => (float[1] y) { y = GatherND(x, at) }",
        x=np.arange(12, dtype=np.float32).reshape(3, 4),
        at=np.int64([[1, -4]]),
    )


def quantized_ports():
    """`a` and `b` have one scale each, and `c` has two. The sum of two results has none."""
    return parsed(
        """g (uint8[2, 3] a, int8[6] b, int16[6] c)
           => (uint8[3, 2] y, int8[6] z, float[6] w, int8[6] twice)
           <float sa = {0.5}, float sb = {0.25}, float sy = {0.125},
            uint8 za = {3}, int8 zb = {-7}, uint8 zy = {200}> {
             same = Identity(a)
             turned = Transpose(same)
             real = DequantizeLinear(turned, sa, za)
             q = QuantizeLinear(real, sy, zy)
             y = Identity(q)
             z = com.microsoft.QLinearMul(b, sb, zb, b, sb, zb, sa, zb)
             first = DequantizeLinear(c, sa)
             second = DequantizeLinear(c, sb)
             w = Add(first, second)
             twice = Add(z, z)
           }""",
        a=np.uint8([[0, 3, 5], [7, 9, 255]]),
        b=np.int8([-128, -9, -5, -1, 3, 127]),
        c=np.int16([-300, -1, 0, 1, 2, 300]),
    )


def with_bias(input_step, weight_steps, bias):
    b = Builder()

    def rounded(x, scale):
        return b.DequantizeLinear(b.QuantizeLinear(x, scale, np.int8(1)), scale, np.int8(1))

    x = rounded(b.input(6, 4), input_step)
    weights = b.DequantizeLinear(b.random.integers(-3, 4, (4, 2), np.int8), weight_steps, axis=1)
    return b.model(rounded(b.Gemm(x, weights, bias), 0.11)), b.inputs


def faint_channel():
    """A transposed convolution whose second channel has almost no weights, and a bias."""
    b = Builder()
    x = b.DequantizeLinear(
        b.QuantizeLinear(b.input(1, 2, 3, 3), 0.03, np.uint8(99)), 0.03, np.uint8(99)
    )
    steps = b.random.integers(-127, 128, (2, 2, 3, 3), np.int8)
    y = b.ConvTranspose(x, b.DequantizeLinear(steps, [0.004, 1e-11]), [0.1, -1.3], strides=[2, 2])
    return b.model(b.QuantizeLinear(y, 0.03, np.int8(0))), b.inputs


def coarse_bias():
    """A step of the sums is nine of the result's."""
    return with_bias(1.0, [1.0, 1.0], [0.4, -0.3])


def bias_near_int32():
    """The bias fits, but not together with the products."""
    return with_bias(2.0**-5, [2.0**-24, 2.0**-24], [4 - 2.0**-22, -4.0])


ALL = [
    bias_near_int32,
    coarse_bias,
    faint_channel,
    function_attributes,
    function_names,
    narrow_floats,
    points,
    quantized_ports,
    timestamps,
]
