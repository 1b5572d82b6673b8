"""`tegula eval`. The models give back what they get, so NumPy can work out every figure."""

import gzip
import json
import subprocess
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pytest
import tiny_onnx
from PIL import Image
from programs import DEMO, FLOAT_DEMO, ROOT, command, json_of, tegula
from test_data import STREAM, save_wav
from tiny_onnx import echo

NAMES = ["T-shirt/top", "ankle boot", "béret", "bag", "dress", "sandal", "shirt", "hat"]
RANDOM = np.random.default_rng(0)
TRUTH = np.repeat(np.arange(8), 6)
SCORES = np.float32(RANDOM.normal(size=(48, 8)) + np.eye(8)[TRUTH])
RANKS = (SCORES[np.arange(48), TRUTH][:, None] < SCORES).sum(1)
EXPECTED = {"samples": 48, "top1": np.mean(RANKS < 1), "top5": np.mean(RANKS < 5)}
FASHION = Path("/usr/share/datasets/fashion-mnist")


def figures(model, data, *options, keys=EXPECTED):
    report = json_of("eval", model, "--data", data, *options)
    return {key: report[key] for key in keys}


def refusal(model, data, *options):
    return tegula("eval", model, "--data", data, *options, status=1).stderr


def save_in_folders(names, root="d", scores=SCORES):
    for i, row in enumerate(scores):
        Path(root, str(names[TRUTH[i]])).mkdir(parents=True, exist_ok=True)
        np.save(f"{root}/{names[TRUTH[i]]}/{i}.npy", row)


@pytest.fixture
def model():
    Path("names.txt").write_text("\n".join(NAMES))
    return echo([1, 8])


@pytest.mark.parametrize(
    ("folders", "options"),
    [
        (range(8), []),
        ("abcdefgh", []),
        (NAMES, ["--labels", "names.txt"]),
        (
            [normalize("NFD", n.upper()).replace(" ", "_").replace("/", "_") for n in NAMES],
            ["--labels", "names.txt"],
        ),
    ],
)
def test_a_folder_for_each_class(model, folders, options):
    save_in_folders(folders)
    Path("d/labels.txt").write_text("\n".join(NAMES))
    assert 0 < EXPECTED["top1"] < EXPECTED["top5"] < 1
    assert figures(model, "d", *options) == EXPECTED
    classes = json_of("eval", model, "--data", "d", *options)["classes"]
    assert [c["top1"] for c in classes] == list((RANKS < 1).reshape(8, 6).mean(1))


def test_folders_that_are_not_the_models_classes_are_refused(model):
    save_in_folders(NAMES, scores=np.float32(np.eye(8)[TRUTH]))
    assert "not in the model's order" in refusal(model, "d")
    Path("d/hat").rename("d/cap")
    assert "such as 'cap'" in refusal(model, "d", "--labels", "names.txt")


def test_the_test_part_of_a_folder_is_taken(model):
    save_in_folders(range(8), "d/test")
    save_in_folders(range(8), "d/train", -SCORES)
    assert figures(model, "d") == EXPECTED


def test_arrays_and_tables_with_their_classes(model):
    np.savez("keras.npz", x_train=-SCORES, y_train=TRUTH[::-1], x_test=SCORES, y_test=TRUTH)
    np.savez("one_hot.npz", SCORES, np.eye(8)[TRUTH])
    Path("pair").mkdir()
    np.save("pair/images.npy", SCORES)
    np.save("pair/labels.npy", TRUTH)
    np.savetxt(
        "table.csv",
        np.c_[TRUTH, SCORES],
        delimiter=";",
        header="label;" + ";".join("abcdefgh"),
        comments="",
    )
    Path("truth.txt").write_text("\n".join(NAMES[i] for i in TRUTH))
    for arguments in (
        ["keras.npz"],
        ["one_hot.npz"],
        ["pair"],
        ["table.csv"],
        ["pair/images.npy", "--truth", "pair/labels.npy"],
        ["pair/images.npy", "--labels", "pair/labels.npy"],
        ["pair/images.npy", "--truth", "truth.txt", "--labels", "names.txt"],
    ):
        assert figures(model, *arguments) == EXPECTED, arguments
    assert figures(echo(["n", 8]), "pair") == EXPECTED


def test_data_may_come_through_a_pipe(model):
    np.savez("d.npz", SCORES, TRUTH)
    arguments = command("tegula", "eval", model, "--data", "/dev/stdin", "--json")
    report = json.loads(subprocess.check_output(arguments, input=Path("d.npz").read_bytes()))
    assert report["top1"] == EXPECTED["top1"]


def test_a_table_names_each_files_class(model):
    save_in_folders(["images"] * 8)
    rows = [f"images\\{i}.npy,{TRUTH[i]}\r\n" for i in RANDOM.permutation(48)]
    Path("d/labels.csv").write_text("file,label\r\n" + "".join(rows), "utf-8-sig")
    assert figures(model, "d") == EXPECTED
    Path("d/labels.csv").write_text("file,label\n" + "".join(r for r in rows if "\\47." not in r))
    assert "no class for d/images/47.npy" in refusal(model, "d")


def test_missing_or_wrong_classes_are_refused(model):
    np.save("s.npy", SCORES)
    assert "--against" in refusal(model, "s.npy")
    for truth, message in (
        (TRUTH[1:], "47 classes, but there are 48 samples"),
        (TRUTH + 1, "class 8, but the model has 8 classes"),
        (TRUTH + 0.5, "not the index of a class"),
    ):
        np.save("t.npy", truth)
        assert message in refusal(model, "s.npy", "--truth", "t.npy")
    assert "batch of 4" in refusal(echo([4, 8]), "s.npy")
    assert "no such file" in refusal(model, "absent")


@pytest.mark.parametrize("scores", [[0.1, 0.4, 0.6, 0.3], [-2, -0.1, 0.2, -1]])
def test_one_score_divides_two_classes(scores):
    np.savez("d.npz", x=np.float32(scores)[:, None], y=[0, 0, 1, 1])
    assert figures(echo([1, 1]), "d.npz")["top1"] == 0.75


def test_indices_may_leave_out_the_background():
    Path("names.txt").write_text("\n".join(["background", *NAMES]))
    np.savez("d.npz", x=np.c_[np.full(48, -9), SCORES], y=TRUTH)
    assert figures(echo([1, 9]), "d.npz", "--labels", "names.txt") == EXPECTED


def test_a_recording_is_one_sample():
    Path("d/1").mkdir(parents=True)
    save_wav("d/1/a.wav", [10, 0, 0, 0, 30, 0, 0, 0, 10])
    assert figures(echo([1, 3]), "d") == {"samples": 1, "top1": 1, "top5": 1}


def test_a_sequence_is_judged_by_its_last_frame():
    frames = np.load(STREAM / "frames.npy")
    last = np.load(STREAM / "case2/output_0.npy").argmax()
    np.savez("d.npz", x=[frames, frames], y=[last, (last + 1) % 4])
    assert figures(STREAM / "model.tflite", "d.npz") == {"samples": 2, "top1": 0.5, "top5": 1}


def test_two_models_need_no_classes(model):
    factor = np.float32(np.linspace(0.5, 1.5, 8))
    other = echo([1, 8], path="other.onnx", factor=factor)
    theirs = SCORES * factor
    norms = np.linalg.norm(SCORES, axis=1) * np.linalg.norm(theirs, axis=1)
    expected = {
        "agreement": np.mean(SCORES.argmax(1) == theirs.argmax(1)),
        "error": np.linalg.norm(SCORES - theirs) / np.linalg.norm(theirs),
        "cosine": np.mean((SCORES * theirs).sum(1) / norms),
    }
    np.save("s.npy", SCORES)
    report = json_of("eval", model, "--data", "s.npy", "--against", other)
    assert {key: report[key] for key in expected} == pytest.approx(expected, 1e-5)
    assert "top1" not in report
    save_in_folders(range(8))
    report = json_of("eval", model, "--data", "d", "--against", other)
    assert report["top1"] == EXPECTED["top1"]
    assert report["against"]["top1"] == np.mean(theirs.argmax(1) == TRUTH)
    wider = tiny_onnx.save(
        "w.onnx",
        {"x": [1, 8]},
        [tiny_onnx.node("Add", ["x", "c"], "y")],
        ["y"],
        {"c": np.ones((2, 8))},
    )
    assert "only outputs of one shape" in refusal(model, "s.npy", "--against", wider)


def test_models_may_differ_in_layout():
    np.save("s.npy", np.float32(RANDOM.normal(size=(2, 3, 4, 5))))
    models = echo([1, 3, 4, 5]), echo([1, 4, 5, 3], path="nhwc.onnx")
    report = json_of("eval", models[0], "--data", "s.npy", "--against", models[1])
    assert (report["samples"], report["agreement"], report["error"]) == (2, 1, 0)


def test_a_source_reads_pictures_as_its_package_does():
    Path("d").mkdir()
    Image.fromarray(RANDOM.integers(0, 256, (4, 9, 3), np.uint8)).save("d/p.png")
    nodes = [tiny_onnx.node("MatMul", ["x", "w"], "y")]
    source = tiny_onnx.save("m.onnx", {"x": [1, 4, 4, 3]}, nodes, ["y"], {"w": np.eye(3)})
    how = ["--pixels", "imagenet", "--bgr", "--resize", "crop"]
    tegula("compile", source, "--quantize", "int8", "--calibration", "d", *how, "-o", "m.tgl")
    for first, second in (("m.tgl", source), (source, "m.tgl")):
        assert 0 < json_of("eval", first, "--data", "d", "--against", second)["error"] < 0.02


@pytest.mark.skipif(not FASHION.exists(), reason="Fashion-MNIST is absent")
def test_the_demo_has_the_accuracy_that_tensorflow_measured():
    def load(name, header):
        return np.frombuffer(
            gzip.decompress((FASHION / f"t10k-{name}-ubyte.gz").read_bytes())[header:], np.uint8
        )

    pictures, truth = load("images-idx3", 16).reshape(-1, 28, 28), load("labels-idx1", 8)
    np.savez("fashion.npz", x_test=pictures, y_test=truth)
    report = json_of("eval", DEMO, "--data", "fashion.npz", "--against", FLOAT_DEMO)
    assert report["samples"] == 10_000
    assert round(report["top1"], 3) == 0.921
    assert report["against"]["top1"] == 0.9207

    labels = ROOT / "demo" / "labels.txt"
    for i in range(30):
        Path("d", labels.read_text().splitlines()[truth[i]]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pictures[i]).save(f"d/{labels.read_text().splitlines()[truth[i]]}/{i}.png")
    np.savez("few.npz", x=pictures[:30], y=truth[:30])
    assert figures(DEMO, "d", "--labels", labels, "--backends", "npu") == figures(DEMO, "few.npz")
