"""Trains the demo model on Fashion-MNIST and writes it as float and int8 TFLite files.

Needs tensorflow-cpu 2.19.1 and Debian's dataset-fashion-mnist; `make demo-model` runs it.
"""

import gzip
from collections.abc import Iterator
from pathlib import Path

import keras
import numpy as np
import numpy.typing as npt
import tensorflow as tf
from keras import layers
from metadata import with_metadata

DATASET = Path("/usr/share/datasets/fashion-mnist")
HERE = Path(__file__).parent
EPOCHS = 8
BATCH = 128

Pixels = npt.NDArray[np.uint8]


def read_split(prefix: str) -> tuple[Pixels, Pixels]:
    images = gzip.decompress((DATASET / f"{prefix}-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((DATASET / f"{prefix}-labels-idx1-ubyte.gz").read_bytes())
    return (
        np.frombuffer(images, np.uint8, offset=16).reshape(-1, 28, 28, 1),
        np.frombuffer(labels, np.uint8, offset=8),
    )


def normalised(x: keras.KerasTensor, name: str, relu: bool = True) -> keras.KerasTensor:
    x = layers.BatchNormalization(momentum=0.9, name=f"{name}_norm")(x)
    return layers.ReLU(6.0, name=name)(x) if relu else x


def separable(x: keras.KerasTensor, channels: int, name: str, relu: bool) -> keras.KerasTensor:
    x = layers.DepthwiseConv2D(3, padding="same", use_bias=False)(x)
    x = normalised(x, f"{name}_depthwise")
    return normalised(layers.Conv2D(channels, 1, use_bias=False)(x), f"{name}_pointwise", relu)


def build(batch: int | None) -> keras.Model:
    picture = keras.Input((28, 28, 1), batch_size=batch, name="picture")
    x = normalised(layers.Conv2D(16, 3, padding="same", use_bias=False)(picture), "stem")
    x = normalised(layers.Conv2D(32, 3, 2, padding="same", use_bias=False)(x), "down")
    x = layers.Add(name="residual")([x, separable(x, 32, "block", relu=False)])
    x = layers.MaxPooling2D(name="pool")(x)
    x = normalised(layers.Conv2D(64, 3, padding="same", use_bias=False)(x), "wide")
    x = separable(x, 128, "head", relu=True)
    x = layers.GlobalAveragePooling2D(name="mean")(x)
    return keras.Model(picture, layers.Dense(10, activation="softmax", name="classes")(x))


def with_short_names(flatbuffer: bytes) -> bytes:
    """The converter names a fused tensor after all of its parts, which no table can show."""
    from tensorflow.lite.tools import flatbuffer_utils

    model = flatbuffer_utils.convert_bytearray_to_object(bytearray(flatbuffer))
    graph = model.subgraphs[0]
    names = [
        "stem",
        "down",
        "block_depthwise",
        "block_pointwise",
        "residual",
        "pool",
        "wide",
        "head_depthwise",
        "head_pointwise",
        "mean",
        "logits",
        "classes",
    ]
    for operator, name in zip(graph.operators, names, strict=True):
        graph.tensors[operator.outputs[0]].name = name.encode()
    graph.tensors[graph.inputs[0]].name = b"picture"
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def convert(model: keras.Model, calibration: Pixels | None) -> bytes:
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    if calibration is not None:

        def samples() -> Iterator[list[npt.NDArray[np.float32]]]:
            for image in calibration:
                yield [image[None].astype(np.float32) / 255]

        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = samples
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_input_type = converter.inference_output_type = tf.int8
    return with_short_names(converter.convert())


def int8_accuracy(flatbuffer: bytes, images: Pixels, labels: Pixels) -> float:
    interpreter = tf.lite.Interpreter(
        model_content=flatbuffer,
        experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF,
    )
    interpreter.allocate_tensors()
    source = interpreter.get_input_details()[0]["index"]
    result = interpreter.get_output_details()[0]["index"]
    correct = 0
    for image, label in zip(images, labels, strict=True):
        interpreter.set_tensor(source, (image[None].astype(np.int16) - 128).astype(np.int8))
        interpreter.invoke()
        correct += int(interpreter.get_tensor(result).argmax() == label)
    return correct / len(labels)


def main() -> None:
    keras.utils.set_random_seed(0)
    tf.config.experimental.enable_op_determinism()
    images, labels = read_split("train")
    test_images, test_labels = read_split("t10k")

    model = build(batch=None)
    schedule = keras.optimizers.schedules.CosineDecay(4e-3, EPOCHS * len(images) // BATCH)
    model.compile(keras.optimizers.Adam(schedule), "sparse_categorical_crossentropy", None, ["acc"])
    model.fit(images.astype(np.float32) / 255, labels, BATCH, EPOCHS, verbose=2)
    _, accuracy = model.evaluate(test_images.astype(np.float32) / 255, test_labels, verbose=0)

    single = build(batch=1)
    single.set_weights(model.get_weights())
    quantized = convert(single, images[:500])
    (HERE / "fashion_float.tflite").write_bytes(with_metadata(convert(single, None)))
    (HERE / "fashion_int8.tflite").write_bytes(quantized)
    print(f"float accuracy {accuracy:.4f}")
    print(f"int8 accuracy {int8_accuracy(quantized, test_images, test_labels):.4f}")


if __name__ == "__main__":
    main()
