"""What a picture's pixels become, and who says so."""

import shutil
from pathlib import Path

import numpy as np
import picture_models
import pytest
from picture_models import metadata
from PIL import Image
from programs import FLOAT_DEMO, ROOT, json_of, run, tegula

CASES = Path(__file__).parent / "cases"
MODELS = Path(__file__).parent / "models"
PICTURES = ROOT / "tests" / "io" / "pictures"
FORGETFUL = CASES / "picture_package_forgets_std"
QUANTIZE = ["--quantize", "int8", "--calibration"]

PIXELS = np.linspace(0, 255, 48).round().reshape(1, 4, 4, 3)
IMAGENET = (PIXELS / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
UNKNOWN = None


@pytest.fixture(autouse=True)
def with_a_picture(in_a_folder_with_an_input):
    Image.fromarray(np.uint8(PIXELS[0])).save("p.png")


def fed(model, *options, picture="p.png"):
    tegula("run", model, "-i", picture, "--save-input", "fed.npy", *options)
    return np.load("fed.npy")


def assert_fed(expected, model, *options, tolerance=1e-4):
    if expected is UNKNOWN:
        assert "--pixels 0..1" in tegula("run", model, "-i", "p.png", *options, status=1).stderr
    else:
        np.testing.assert_allclose(fed(model, *options), expected, atol=tolerance)


@pytest.mark.parametrize(
    ("case", "options"),
    [
        ("picture_metadata_normalisation", []),
        ("picture_float_in_quantize_scale_1", []),
        ("picture_transparent", ["--std", "255"]),
    ],
)
def test_a_picture_gives_what_tensorflow_lite_does(case, options):
    folder = CASES / case
    tegula("compile", folder / "model.tflite", "-o", "first.tgl")
    tegula("compile", "first.tgl", "--backends", "reference", "-o", "again.tgl")
    for model in (folder / "model.tflite", "first.tgl", "again.tgl"):
        tegula("run", model, "-i", folder / "picture.png", "-o", "out", *options)
        expected = np.load(folder / "case0" / "output_0.npy")
        np.testing.assert_allclose(np.load("out/output_0.npy"), expected, atol=1e-5)


def test_a_package_remembers_how_its_calibration_was_read():
    source, picture = FORGETFUL / "model.tflite", FORGETFUL / "picture.png"
    tegula("compile", source, *QUANTIZE, FORGETFUL / "calibration", "--std", 1, "-o", "q.tgl")
    found = json_of("run", "q.tgl", "-i", picture, "--labels", FORGETFUL / "labels.txt")
    assert found["outputs"][0]["top"][0]["label"] == "bright"


@pytest.mark.parametrize("command", ["run", "profile", "bench", "verify", "split", "compile"])
def test_with_no_convention_every_command_stops_and_lists_the_usual_ones(command):
    np.save("pixels.npy", np.zeros((1, 8, 8, 3), np.uint8))
    flag = [*QUANTIZE] if command == "compile" else ["-i"]
    for given in (["p.png"], ["pixels.npy", "--input-as", "pixels"]):
        output = ["-o", "out"] if command in ("compile", "split") else []
        error = tegula(command, FORGETFUL / "model.tflite", *output, *flag, *given, status=1).stderr
        for name in ("0..1", "-1..1", "0..255", "imagenet", "caffe"):
            assert f"--pixels {name} " in error
        assert not Path("out").exists()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--pixels 0..1", PIXELS / 255),
        ("--pixels -1..1", PIXELS / 127.5 - 1),
        ("--pixels 0..255", PIXELS),
        ("--pixels imagenet", IMAGENET),
        ("--pixels imagenet --bgr", IMAGENET[..., ::-1]),
        ("--pixels caffe", PIXELS[..., ::-1] - [103.939, 116.779, 123.68]),
        ("--pixels caffe --rgb", PIXELS - [123.68, 116.779, 103.939]),
        ("--std 255", PIXELS / 255),
        ("--std 1", PIXELS),
        ("--mean 100", PIXELS - 100),
        ("--bgr", (PIXELS[..., ::-1] - 10) / 2),
        ("--resize crop", (PIXELS - 10) / 2),
    ],
)
def test_flags_come_before_metadata(options, expected):
    assert_fed(expected, picture_models.save(stated=metadata(([10], [2]))), *options.split())


@pytest.mark.parametrize(
    ("dtype", "steps", "mean", "deviation", "expected"),
    [
        ("float32", None, [1, 2, 3], [4, 5, 6], (PIXELS - [1, 2, 3]) / [4, 5, 6]),
        ("float32", (1, -128), [0], [2], PIXELS / 2),  # Before the QUANTIZE's range.
        ("float32", None, [0], [0], UNKNOWN),
        ("float32", None, [1, 2], [1], UNKNOWN),
        ("float32", None, [], [], UNKNOWN),
        ("int8", (1 / 128, 0), [0], [255], np.round(PIXELS / 255 * 128).clip(0, 127)),
        ("int16", (1 / 32767, 0), [127.5], [127.5], np.round((PIXELS / 127.5 - 1) * 32767)),
        ("uint8", (1 / 128, 128), [127.5], [127.5], PIXELS),
        # Left over from the float model.
        ("uint8", (1, 0), [0], [255], PIXELS),
        ("uint8", (1 / 255, 0), [0], [1], PIXELS),
        ("uint8", None, [127.5], [127.5], PIXELS),
        ("int32", None, [127.5], [127.5], PIXELS),
    ],
)
def test_metadata_is_used_where_it_suits_the_input(dtype, steps, mean, deviation, expected):
    assert_fed(expected, picture_models.save(dtype, steps, metadata((mean, deviation))))


def test_a_model_with_damaged_metadata_still_runs():
    model = picture_models.save(stated=metadata(([0], [255]))[:-12])
    assert_fed(UNKNOWN, model)
    assert_fed(PIXELS, model, "--std", 1)


def test_each_input_keeps_its_own_convention_when_another_is_cut_off():
    model = picture_models.save(stated=metadata(([0], [255]), ([5], [1])), inputs=2)
    assert_fed(PIXELS - 5, model, "--outputs", "y1")
    assert [row["std"] for row in json_of("inspect", model)["pixels"]] == [[255], [1]]
    assert "'x1': pixels 0 to 255 become -5 to 250" in tegula("inspect", model).stdout


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ((1 / 255, -128), PIXELS / 255),
        ((0.9 / 255, -128), PIXELS / 255),  # No sample was white.
        ((2 / 255, -1), PIXELS / 127.5 - 1),
        ((1 / 128, 0), PIXELS / 127.5 - 1),
        ((1, -128), PIXELS),
        ((255 / 127, 0), PIXELS),
        ((1, 0), PIXELS - 128),
        ((0.018658, -14), IMAGENET),
        ((1 / 127, 0), UNKNOWN),  # Symmetric, so 0 to 1 would look the same.
        ((1.0774, -13), UNKNOWN),  # Caffe's means, in either order of channels.
        ((0.0203, -8), UNKNOWN),  # CIFAR's mean and deviation.
        ((0.1, 20), UNKNOWN),
    ],
)
def test_a_leading_quantize_says_what_its_range_shows(steps, expected):
    model = picture_models.save(steps=steps)
    assert_fed(expected, model)
    if expected is not UNKNOWN:
        stored = np.clip(expected / steps[0] + steps[1], -128, 127)
        assert_fed(stored, model, "--io", "int8", tolerance=0.51)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("0_to_255", PIXELS), ("minus_1_to_1", PIXELS / 127.5 - 1), ("symmetric_1", UNKNOWN)],
)
def test_so_does_a_quantize_linear_behind_a_transposition(name, expected):
    planes = UNKNOWN if expected is UNKNOWN else expected.transpose(0, 3, 1, 2)
    assert_fed(planes, MODELS / f"linear_{name}.onnx")


@pytest.mark.parametrize(
    ("dtype", "steps", "expected"),
    [
        ("int8", (2 / 255, -1), PIXELS - 128),
        ("int8", (0.03, 7), PIXELS - 128),
        ("int8", None, PIXELS - 128),
        ("uint8", (0.03, 7), PIXELS),
        ("int8", (0.018658, -14), np.round(IMAGENET / 0.018658 - 14).clip(-128, 127)),
        ("int8", (1 / 127, 0), UNKNOWN),
        ("int16", (255 / 32767, 0), np.round(PIXELS * 32767 / 255)),
        ("int16", (1 / 32767, 0), UNKNOWN),
    ],
)
def test_an_integer_input_takes_pixels_by_its_range(dtype, steps, expected):
    assert_fed(expected, picture_models.save(dtype, steps))


def test_a_package_keeps_every_part_through_whatever_is_done_to_it():
    source, wide = FORGETFUL / "model.tflite", PICTURES / "wide.png"
    how = ["--mean", "1,2,3", "--std", "2", "--bgr", "--resize", "crop"]
    shapes = ["--shape", "1x8x8x3", "--shape", "2x8x8x3"]
    tegula("compile", source, *QUANTIZE, wide, *how, *shapes, "-o", "q.tgl")
    tegula("compile", "q.tgl", "--backends", "npu,cpu", "--io", "int8", "-o", "int8.tgl")
    stored = [{"input": 0, "mean": [1, 2, 3], "std": [2], "bgr": True, "resize": "crop"}]
    for package in ("q.tgl", "int8.tgl"):
        assert json_of("inspect", package, "--shape", "2x8x8x3")["pixels"] == stored

    cropped = Image.open(wide).crop((4, 0, 16, 12)).resize((8, 8), Image.Resampling.BILINEAR)
    pixels = np.float32(cropped)[None]
    assert np.array_equal(fed("q.tgl", picture=wide), (pixels[..., ::-1] - [1, 2, 3]) / 2)
    assert np.array_equal(fed("q.tgl", "--rgb", picture=wide), (pixels - [1, 2, 3]) / 2)
    assert np.array_equal(fed("q.tgl", "--std", 1, picture=wide), pixels[..., ::-1])
    port = json_of("inspect", "int8.tgl")["inputs"][0]
    real = (np.float32(fed("int8.tgl", picture=wide)) - port["zero_point"]) * port["scale"]
    np.testing.assert_allclose(real, fed("q.tgl", picture=wide), atol=port["scale"])


def test_arrays_that_calibrate_take_the_convention_of_the_flags():
    arguments = ["compile", FORGETFUL / "model.tflite", *QUANTIZE, "samples.npy", "-o", "q.tgl"]
    samples = np.float32(np.random.default_rng(0).uniform(0, 255, (4, 8, 8, 3)))
    np.save("samples.npy", samples)
    assert "--input-as pixels" in tegula(*arguments, "--std", 255, status=1).stderr
    np.save("samples.npy", samples / 10)
    tegula(*arguments, "--std", 10)
    assert json_of("inspect", "q.tgl")["pixels"][0]["std"] == [10]


def test_the_demo_says_that_it_takes_0_to_1():
    Image.new("L", (28, 28), 51).save("p.png")
    assert_fed(0.2, FLOAT_DEMO)
    np.save("bytes.npy", np.full((28, 28), 51, np.uint8))
    assert "--input-as pixels" in tegula("run", FLOAT_DEMO, "-i", "bytes.npy", status=1).stderr
    assert np.allclose(fed(FLOAT_DEMO, "--input-as", "pixels", picture="bytes.npy"), 0.2)
    assert np.all(fed(FLOAT_DEMO, "--input-as", "raw", picture="bytes.npy") == 51)


def test_only_a_picture_with_alpha_fills_a_fourth_channel():
    model = picture_models.save(shape=(1, 5, 5, 4))
    assert "no alpha" in tegula("run", model, "-i", "p.png", "--std", 1, status=1).stderr
    pixels = np.arange(100, dtype=np.uint8).reshape(5, 5, 4)
    Image.fromarray(pixels).save("p.png")
    assert_fed(pixels[None][..., [2, 1, 0, 3]], model, "--std", 1, "--bgr")


def test_sixteen_bits_that_would_be_lost_are_refused():
    Image.fromarray(np.full((4, 4), 900, np.uint16)).save("p.png")
    error = tegula("run", picture_models.save(), "-i", "p.png", "--std", 1, status=1).stderr
    assert "reach only 900 of 65535" in error


def split_input(model, picture, *flags):
    shutil.rmtree("blobs", ignore_errors=True)
    Path("blobs").mkdir()
    arguments = ["-cm", Path(model).absolute(), "-i", Path(picture).absolute(), *flags]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir("blobs")
        run("dla_aot_splitter", *arguments)
    return np.fromfile("blobs/input.bin", np.float32)


@pytest.mark.parametrize(
    ("flags", "golden", "is_bgr"),
    [
        ([], "opencv_smaller", False),
        (["-bgr"], "opencv_smaller", True),
        (["-bgr", "-nobgr"], "opencv_smaller", False),
        (["--bgr=yes", "-nobin_data", "-resize_type=resize"], "opencv_larger", True),
        (["-resize_type", "pad_resize"], "opencv_square", False),
    ],
)
def test_the_splitter_feeds_the_pixels_that_opencv_gives(flags, golden, is_bgr):
    expected = np.load(PICTURES / f"{golden}.npy")
    got = split_input(picture_models.save(shape=expected.shape), PICTURES / "odd.png", *flags)
    assert np.array_equal(got, expected[..., :: -1 if is_bgr else 1].ravel())


def test_the_splitter_follows_a_model_that_says_how_it_scales():
    model = picture_models.save(stated=metadata(([0], [255])))
    assert np.allclose(split_input(model, "p.png"), PIXELS.ravel() / 255)


def test_a_sweep_passes_the_convention_on():
    arguments = [FORGETFUL / "model.tflite", "--vary=columns=1", "--jobs=1", *QUANTIZE, "p.png"]
    assert "--pixels 0..1" in run("tegula-sweep", *arguments, status=1).stderr
    run("tegula-sweep", *arguments, "--pixels", "-1..1", "--max-error", 50)
