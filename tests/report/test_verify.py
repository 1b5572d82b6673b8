"""`tegula run --dump` and `tegula verify`."""

import json
import shutil
from pathlib import Path

import chain
import numpy as np
import pytest
from programs import AWKWARD_NAMES, DATA, DEMO, FLOAT_DEMO, json_of, shared_model, tegula


def dumped(*arguments):
    tegula("run", *arguments, "--dump", "dump")
    listing = json.loads(Path("dump/layers.json").read_text())["layers"]
    return [(row["name"], Path("dump", row["file"])) for row in listing]


def check_dump(files, expected):
    assert [name for name, _ in files] == [name for name, _ in expected]
    for (name, path), (_, value) in zip(files, expected, strict=True):
        np.testing.assert_array_equal(np.load(path), value, name, strict=True)


def first_difference(model, *arguments):
    return json_of("verify", model, "--against", "dump", *arguments, status=1)["first_difference"]


def save_as_a_framework(made, save):
    Path("dump").mkdir()
    for number, (name, value) in enumerate(made.expected):
        save(number, name, value)


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
@pytest.mark.parametrize("backends", ["reference", "cpu", "npu,cpu"])
def test_a_dump_has_every_layer_as_the_source_has_it(backends, dtype):
    made = chain.mixed(dtype)
    check_dump(dumped(made.save("m.tflite"), "-i", "m.npy", "--backends", backends), made.expected)
    np.testing.assert_array_equal(np.load("dump/inputs/input_0.npy"), made.input)


def test_a_package_dumps_a_batch_and_names_what_it_lacks():
    made = chain.mixed()
    tegula("compile", made.save("m.tflite"), "--backends", "npu,cpu", "-o", "m.tgl")
    np.save("two.npy", np.concatenate([made.input] * 2))
    expected = [(name, np.concatenate([v] * 2)) for name, v in made.expected if name != "border"]
    check_dump(dumped("m.tgl", "-i", "two.npy"), expected)
    assert "'border'" in tegula("run", "m.tgl", "-i", "m.npy", "--dump", "other").stderr
    tegula("verify", "m.tgl", "--against", "dump")
    tegula("verify", "m.tgl", "-i", "two.npy")


def test_any_name_makes_a_file_of_its_own_inside_the_folder():
    names = [*AWKWARD_NAMES, "same", "same", "x" * 400 + "a", "x" * 400 + "b", "层"]
    made = chain.named(names)
    files = dumped(made.save("m.tflite"), "-i", "m.npy")
    check_dump(files, made.expected)
    assert sorted(Path("dump").glob("*.npy")) == [path for _, path in files]
    report = json_of("verify", "m.tflite", "--against", "dump")
    assert report["comparisons"][0]["layers_compared"] == len(names)


@pytest.mark.parametrize("model", ["int8", "uint8", "float"])
def test_one_changed_value_names_its_layer(model):
    if model == "float":
        model = FLOAT_DEMO
        np.save("m.npy", np.random.default_rng(0).random((1, 28, 28, 1), np.float32))
    else:
        model = chain.mixed(model).save("m.tflite")
    files = dumped(model, "-i", "m.npy")
    assert json_of("verify", model, "--against", "dump")["matches"]
    for name, path in files:
        right = np.load(path)
        index = tuple(size * 2 // 3 for size in right.shape)
        wrong = right.copy()
        wrong[index] += 1
        np.save(path, wrong)
        found = first_difference(model)
        assert (found["name"], found["count"], tuple(found["index"])) == (name, 1, index)
        assert found["largest_difference"] == pytest.approx(1)
        assert (found["expected"], found["actual"]) == pytest.approx(
            (right[index], wrong[index]), abs=1e-4
        )
        np.save(path, right)


def test_a_layer_that_only_inherits_a_difference_is_told_apart():
    made = chain.named(["a", "b", "c", "d"])
    model = made.save("m.tflite")
    # Two of its layers compute something else, as a board's might.
    faulty = chain.named(["a"])
    faulty.convolve("b").value[0, 1, 2, :3] += 5
    faulty.convolve("c").convolve("d").value[0, 0, 0, 0] -= 9
    save_as_a_framework(faulty, lambda _, name, value: np.save(f"dump/{name}.npy", value))
    arguments = ["verify", model, "--against", "dump", "-i", "m.npy"]
    rows = json_of(*arguments, status=1)["comparisons"][0]["differences"]
    counts = [(row["name"], row["count"], row["count_alone"]) for row in rows]
    assert counts == [("b", 3, 3), ("c", 3, 0), ("d", 4, 1)]
    done = tegula(*arguments, status=1)
    assert (
        "first difference: layer 1 'b' (CONV_2D): 3 of 288 values differ, by up to 5" in done.stdout
    )
    assert "layer 'b'" in done.stderr


def save_under_folders(_, name, value):
    Path(f"dump/{name}").parent.mkdir(exist_ok=True)
    np.save(f"dump/{name}.npy", value)


def plain(name):
    return name.replace("/", "-")


SAVERS = {
    "paths": save_under_folders,
    "numbered": lambda i, name, v: np.save(f"dump/{i + 40}_{plain(name)}.npy", v),
    "raw": lambda _, name, v: v.tofile(f"dump/{plain(name)}.bin"),
    "flat": lambda _, name, v: np.save(f"dump/{plain(name)}.npy", v.ravel()),
    "no batch": lambda _, name, v: np.save(f"dump/{plain(name)}.npy", np.asfortranarray(v[0])),
    "channels first": lambda _, name, v: np.save(
        f"dump/{plain(name)}.npy", v.transpose(0, 3, 1, 2)
    ),
    "real values": lambda _, name, v: np.save(f"dump/{plain(name)}.npy", v.astype(">f8")),
}


@pytest.mark.parametrize("form", SAVERS)
def test_dumps_are_read_as_people_save_them(form):
    made = chain.mixed()
    model = made.save("m.tflite")
    save_as_a_framework(made, SAVERS[form])
    report = json_of("verify", model, "--against", "dump", "-i", "m.npy")
    assert report["comparisons"][0]["layers_compared"] == len(made.expected) - 1
    name, value = made.expected[-3]
    value[0, 4, 3, 2] -= 2
    SAVERS[form](len(made.expected) - 3, name, value)
    found = first_difference(model, "-i", "m.npy")
    assert (found["name"], found["index"]) == (name, [0, 4, 3, 2])


def test_real_values_saturate_as_quantizing_them_would():
    made = chain.Chain((1, 2, 2, 8))
    made.input[...] = 127
    made.convolve("a").save("m.tflite")
    assert (made.value == 127).any()
    Path("dump").mkdir()
    np.save("dump/a.npy", np.where(made.value == 127, 500.0, made.value + 0.25))
    tegula("verify", "m.tflite", "--against", "dump", "-i", "m.npy")


def test_a_bias_with_a_like_name_is_not_taken_for_the_layer():
    start = "model/" + "block;" * 30
    made = chain.named([f"a/{start}Relu", f"b/{start}Relu", "last"])
    model = made.save("m.tflite")
    Path("dump").mkdir()
    for number, (name, value) in enumerate(made.expected):
        np.save(f"dump/{number}_{plain(name)[:120]}.npy", np.zeros(8, np.int32))
        if number > 0:
            np.save(f"dump/{number + 5}_{plain(name)[:120]}.npy", value)
    report = json_of("verify", model, "--against", "dump", "-i", "m.npy")
    assert report["comparisons"][0]["layers_compared"] == 2


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda value: value[:, :3], "has shape 1x3x6x8, not 1x6x6x8"),
        (lambda value: value.view(np.uint8), "holds uint8, not int8"),
        (lambda value: value.astype(int) + 300, "outside the layer's int8"),
    ],
)
def test_another_kind_of_array_is_a_difference(spoil, problem):
    files = dumped(chain.named(["a", "b"]).save("m.tflite"), "-i", "m.npy")
    np.save(files[1][1], spoil(np.load(files[1][1])))
    found = first_difference("m.tflite")
    assert found["name"] == "b" and problem in found["problem"]


def test_it_says_when_the_inputs_already_differ():
    made = chain.named(["a"])
    dumped(made.save("m.tflite"), "-i", "m.npy")
    arguments = ["verify", "m.tflite", "--against", "dump", "-i"]
    assert tegula(*arguments, "m.npy").stderr == ""
    made.input[0, 0, 0, :2] += 1
    np.save("other.npy", made.input)
    assert (
        "input 0 differs from that of -i in 2" in tegula(*arguments, "other.npy", status=1).stderr
    )


def test_a_dump_that_cannot_be_compared_is_an_error():
    model = chain.named(["a"]).save("m.tflite")
    arguments = ["verify", model, "--against", "dump"]
    assert "cannot read the folder dump" in tegula(*arguments, status=1).stderr
    Path("dump").mkdir()
    np.save("dump/unknown.npy", [1])
    assert "no .npy, .bin or .raw file there is named" in tegula(*arguments, status=1).stderr
    Path("dump/a.npy").write_bytes(Path("m.npy").read_bytes()[:-1])
    assert "dump/a.npy: it has 287 bytes" in tegula(*arguments, status=1).stderr
    shutil.copy("m.npy", "dump/a.npy")
    assert "the inputs were random" in tegula(*arguments, status=1).stderr


@pytest.mark.parametrize(
    ("golden", "numerics"), [("fully_connected.litert", "litert"), ("logistic.tflm", "tflm")]
)
def test_it_says_whose_rounding_a_dump_has(golden, numerics):
    """The golden file is the inputs, and then the outputs that the other runtime gave."""
    model = DATA / "operators" / f"{golden}.tflite"
    content = model.with_suffix(".bin").read_bytes()
    facts = json_of("inspect", model)
    Path("dump").mkdir()
    for side in ("input", "output"):
        for i, tensor in enumerate(facts[side + "s"]):
            size = int(np.prod(tensor["shape"])) * np.dtype(tensor["dtype"]).itemsize
            Path(f"dump/{side}_{i}.bin").write_bytes(content[:size])
            content = content[size:]
    arguments = ["verify", model, "--against", "dump"]
    assert numerics in json_of(*arguments, status=1)["comparisons"][0]["matching_numerics"]
    assert f"--numerics {numerics}" in tegula(*arguments, status=1).stdout
    tegula(*arguments, "--numerics", numerics)

    spoiled = Path("dump/output_0.bin")
    spoiled.write_bytes(bytes(byte ^ 64 for byte in spoiled.read_bytes()))
    assert json_of(*arguments, status=1)["comparisons"][0]["matching_numerics"] == []


def test_each_backend_runs_beside_reference():
    def subjects(*arguments):
        return [row["subject"] for row in json_of("verify", *arguments)["comparisons"]]

    both = "--backends", "npu,cpu"
    assert subjects(DEMO) == ["cpu"]
    assert subjects(DEMO, *both) == ["npu", "cpu"]
    assert subjects(chain.mixed().save("m.tflite"), *both) == ["npu,cpu", "cpu"]
    assert subjects(FLOAT_DEMO, *both) == ["cpu"]
    assert subjects(DATA / "awkward" / "running_sum.tflite", "--backends", "cpu") == ["cpu"]
    assert json_of("verify", DATA / "awkward" / "running_sum.tflite")["steps"] == 8
    assert "list one" in tegula("verify", DEMO, "--backends", "reference", status=1).stderr


def test_floats_differ_only_past_the_tolerance():
    np.save("x.npy", np.random.default_rng(0).random((1, 28, 28, 1), np.float32))
    name, path = dumped(FLOAT_DEMO, "-i", "x.npy", "--backends", "reference")[2]
    value = np.load(path)
    value.flat[5] += 3e-5 * np.abs(value).max()
    np.save(path, value)
    tegula("verify", FLOAT_DEMO, "--against", "dump")
    assert first_difference(FLOAT_DEMO, "--tolerance", "1e-5")["name"] == name
    value.flat[5] = np.nan
    np.save(path, value)
    assert first_difference(FLOAT_DEMO)["name"] == name


@pytest.mark.parametrize(
    "name", ["mlperf_ic", "mobilenet_v1_uint8", "rnnoise", "mnist_lstm", "onnx_mnist"]
)
def test_real_models_match_their_goldens(name):
    folder = shared_model(name)
    (model,) = folder.glob("model.*")
    tegula("verify", model, "--against", folder / "case0")
    tegula("verify", model)
