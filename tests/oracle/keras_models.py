"""Whole models with seeded weights, as TensorFlow's converter writes them."""

import functools
import tempfile

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

SEED = 1
STEPS = 5


def conv(x, filters, kernel=3, strides=1, activation="relu"):
    bias = keras.initializers.RandomNormal(stddev=0.1)
    return layers.Conv2D(
        filters, kernel, strides, "same", activation=activation, bias_initializer=bias
    )(x)


def unet():
    x = image = keras.Input([24, 24, 3], 1)
    skips = []
    for filters in (8, 12):
        skips.append(conv(x, filters))
        x = layers.MaxPooling2D()(skips[-1])
    x = conv(x, 16)
    for filters, kernel in ((12, 2), (8, 3)):
        up = layers.Conv2DTranspose(
            filters, kernel, 2, "same", activation="relu", bias_initializer="random_normal"
        )
        x = conv(layers.Concatenate()([up(x), skips.pop()]), filters)
    return keras.Model(image, conv(x, 3, 1, activation="softmax"))


def yolo():
    def down(x, filters):
        x = layers.Conv2D(filters, 3, 2)(layers.ZeroPadding2D(((1, 0), (1, 0)))(x))
        return layers.LeakyReLU(0.1)(layers.BatchNormalization()(x))

    def head(x):
        grid = x.shape[1]
        cells = np.indices([grid, grid], np.float32).repeat(2, -1).reshape(2, -1).T[None]
        x = layers.Reshape([-1, 8])(conv(x, 16, 1, activation=None))
        centres = (keras.ops.sigmoid(x[..., :2]) + cells) * (1 / grid)
        sizes = keras.ops.exp(x[..., 2:4]) * np.float32([0.2, 0.3])
        return layers.Concatenate()([centres, sizes, keras.ops.sigmoid(x[..., 4:])])

    image = keras.Input([32, 32, 3], 1)
    left, right = keras.ops.split(down(down(image, 8), 16), 2, -1)
    fine = layers.Concatenate()([left, right + conv(right, 8, activation="silu")])
    coarse = down(fine, 16)
    coarse = layers.Concatenate()([coarse, layers.MaxPooling2D(3, 1, "same")(coarse)])
    fine = layers.Concatenate()([layers.UpSampling2D()(conv(coarse, 8, 1)), fine])
    return keras.Model(image, layers.Concatenate(1)([head(fine), head(coarse)]))


def squeeze_excite(blocks=(("hard_swish", "hard_sigmoid"), ("silu", "sigmoid"))):
    image = keras.Input([16, 16, 3], 1)
    x = conv(image, 8, activation=None)
    for activation, gate in blocks:
        wide = conv(x, 24, 1, activation=activation)
        wide = layers.DepthwiseConv2D(3, padding="same", activation="relu6")(wide)
        squeezed = layers.Dense(6, "relu")(layers.GlobalAveragePooling2D()(wide))
        gates = layers.Reshape([1, 1, 24])(layers.Dense(24, gate)(squeezed))
        x = x + conv(wide * gates, 8, 1, activation=None)
    return keras.Model(image, [layers.Dense(10)(layers.GlobalAveragePooling2D()(x)), x])


def attention():
    tokens = keras.Input([10, 32], 1)
    x = layers.LayerNormalization()(tokens)
    x = tokens + layers.MultiHeadAttention(4, 8)(x, x)
    hidden = layers.Dense(64, "gelu")(layers.LayerNormalization()(x))
    return keras.Model(tokens, x + layers.Dense(32)(hidden))


class Stream(keras.layers.Layer):
    """Puts the last frames of earlier calls before its input."""

    def __init__(self, frames, channels):
        super().__init__()
        self.state = tf.Variable(tf.zeros([1, frames, 1, channels]), trainable=False)

    def call(self, x):
        joined = tf.concat([self.state, x], 1)
        self.state.assign(joined[:, -self.state.shape[1] :])
        return joined


def streaming_audio():
    frames = keras.Input([2, 1, 20], 1)
    x = layers.Conv2D(12, (3, 1), activation="relu")(Stream(2, 20)(frames))
    x = conv(layers.DepthwiseConv2D((4, 1))(Stream(3, 12)(x)), 8, 1)
    x = layers.Flatten()(Stream(2, 8)(x))
    return keras.Model(frames, layers.Dense(6, "sigmoid")(x))


def recurrent(layer):
    sequence = keras.Input([6, 5], 1)
    x = layer(7)(layer(8, return_sequences=True)(sequence))
    return keras.Model(sequence, layers.Dense(4)(x))


MODELS = {
    "unet": (unet, "int8 int16 hybrid float16"),
    "yolo": (yolo, "int8 float32"),
    "squeeze_excite": (squeeze_excite, "int8"),
    # The converter has no 16x8 HARD_SWISH.
    "squeeze_excite_silu": (lambda: squeeze_excite([("silu", "sigmoid")] * 2), "int16"),
    "attention": (attention, "int8 hybrid float32"),
    "streaming_audio": (streaming_audio, "int8 float32"),
    "lstm": (lambda: recurrent(layers.LSTM), "float32"),
    "gru": (lambda: recurrent(layers.GRU), "float32"),
}
IN_TFLM = [
    ("unet", "int8"),
    ("unet", "int16"),
    ("squeeze_excite", "int8"),
    ("squeeze_excite_silu", "int16"),
    ("streaming_audio", "int8"),
    ("streaming_audio", "float32"),
]


def convert(converter, kind, samples):
    if kind != "float32":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if kind == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if kind in ("int8", "int16"):
        sets = tf.lite.OpsSet
        wide = sets.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
        converter.target_spec.supported_ops = [
            sets.TFLITE_BUILTINS_INT8 if kind == "int8" else wide
        ]
        converter.representative_dataset = lambda: ([sample] for sample in samples)
        converter.inference_input_type = converter.inference_output_type = tf.as_dtype(kind)
        converter._experimental_variable_quantization = True
    return converter.convert()


@functools.cache
def converted(name, kind):
    """The file, and the inputs of each step."""
    keras.utils.set_random_seed(SEED)
    model = MODELS[name][0]()
    shape = model.input.shape
    samples = np.random.default_rng(SEED).normal(0, 1, [2 * STEPS, *shape]).astype(np.float32)
    function = tf.function(lambda x: model(x)).get_concrete_function(tf.TensorSpec(shape))
    states = [layer.state for layer in model.layers if isinstance(layer, Stream)]
    if states:
        # Only a saved model keeps its variables.
        module = tf.Module()
        module.states, module.weights = states, [weight.value for weight in model.weights]
        with tempfile.TemporaryDirectory() as folder:
            tf.saved_model.save(module, folder, function)
            flatbuffer = convert(tf.lite.TFLiteConverter.from_saved_model(folder), kind, samples)
    else:
        frozen = convert_variables_to_constants_v2(function, lower_control_flow=False)
        converter = tf.lite.TFLiteConverter.from_concrete_functions([frozen], tf.Module())
        flatbuffer = convert(converter, kind, samples)
    samples = samples[-STEPS:] if states else samples[-2:]
    if kind in ("int8", "int16"):
        details = tf.lite.Interpreter(model_content=flatbuffer).get_input_details()[0]
        (scale, zero_point), info = details["quantization"], np.iinfo(kind)
        samples = np.clip(np.round(samples / scale) + zero_point, info.min, info.max).astype(kind)
    return flatbuffer, [[sample] for sample in samples]
