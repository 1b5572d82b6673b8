"""The names of classes: in files, in models, and on detectors."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from programs import DATA, json_of, tegula
from tiny_onnx import echo

CASES = Path(__file__).parent / "cases"
FORMS = CASES / "labels_forms"
NAMES = ["no", "a, b", "été"]


@pytest.fixture(autouse=True)
def with_falling_scores(in_a_folder_with_an_input):
    np.save("scores.npy", np.float32([3, 2, 1]))


def labels_of(model, *options):
    (output,) = json_of("run", model, "-i", "scores.npy", *options)["outputs"]
    return [item["label"] for item in output.get("top", [])]


@pytest.mark.parametrize(
    "name", ["list.json", "config.json", "data.yaml", "class_map.csv", "indexed_gaps.txt"]
)
def test_each_file_of_the_case_calls_the_top_class_two(name):
    arguments = ["-i", FORMS / "case0/input_0.npy", "--labels", FORMS / name]
    assert (
        json_of("run", FORMS / "model.tflite", *arguments)["outputs"][0]["top"][0]["label"] == "two"
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("l.json", json.dumps(NAMES)),
        ("l.txt", json.dumps(NAMES)),
        ("l.json", json.dumps({"été": 2, "no": 0, "a, b": 1})),
        ("l.json", json.dumps({str(i): [f"n0{i}", name] for i, name in enumerate(NAMES)})),
        (
            "l.json",
            json.dumps({"categories": [{"id": i + 1, "name": x} for i, x in enumerate(NAMES)]}),
        ),
        ("l.yaml", "nc: 3\r\nnames: [no, 'a, b', été]\r\n"),
        ("l.yml", "# classes\nnames:\n  2: été\n  0: no\n  1: a, b\n"),
        ("l.csv", 'name,colour,id\nété,red,2\nno,blue,0\n"a, b",grey,1\n'),
        (
            "l.csv",
            "Classes\r\n\r\nindex;mid;display_name\r\n0;x;no\r\n1;y;a, b\r\n2;z;été\r\n;;\r\n",
        ),
        ("l.csv", 'no,"a, b",été'),
    ],
)
def test_a_label_file_in_each_form(name, text, encoding):
    Path(name).write_bytes(text.encode(encoding))
    assert labels_of(echo([1, 3]), "--labels", name) == NAMES


def test_a_gap_leaves_a_class_unnamed():
    Path("l.json").write_text('{"id2label": {"2": "c", "0": "a"}}')
    assert labels_of(echo([1, 3]), "--labels", "l.json") == ["a", "", "c"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("l.json", '["a", "b"', "not valid JSON"),
        ("l.json", '["a", "b"]', "2 labels, but the output has 3"),
        ("l.json", '{"a": 0, "b": 0, "c": 2}', "both have index 0"),
        ("l.json", '{"size": "large"}', "no list of labels"),
        pytest.param("l.json", "[" * 100_000 + "]" * 100_000, "has no label", id="deep json"),
        ("l.yaml", "names: [a, b", "not valid YAML"),
        ("l.yaml", "names:\n  0: a\n  0: b\n", "line 3 repeats the key"),
        pytest.param("l.yaml", "[" * 100_000, "not valid YAML", id="deep yaml"),
        ("l.csv", "id,mid,name\n0,x,a\n1,y,b\n7,z,c\n", "index 7"),
    ],
)
def test_a_bad_label_file_is_refused(name, text, message):
    Path(name).write_text(text)
    assert (
        message
        in tegula("run", echo([1, 3]), "-i", "scores.npy", "--labels", name, status=1).stderr
    )


def test_labels_packed_in_a_tflite_model_are_used_and_kept():
    case = CASES / "picture_metadata_normalisation"
    with zipfile.ZipFile(case / "model.tflite") as archive:
        labels = archive.read(archive.namelist()[0]).decode().splitlines()
    expected = labels[np.load(case / "case0/output_0.npy").argmax()]
    tegula("compile", case / "model.tflite", "-o", "first.tgl")
    tegula("compile", "first.tgl", "-o", "second.tgl", "--backends", "reference")
    for model in (case / "model.tflite", "first.tgl", "second.tgl"):
        (output,) = json_of("run", model, "-i", case / "picture.png")["outputs"]
        assert output["top"][0]["label"] == expected


def test_labels_in_onnx_metadata_are_used_if_they_fit():
    metadata = {"names": str(dict(enumerate(NAMES)))}
    assert labels_of(echo([1, 3], metadata=metadata)) == NAMES
    Path("l.txt").write_text("x\ny\nz\n")
    assert labels_of("echo.onnx", "--labels", "l.txt") == ["x", "y", "z"]
    assert labels_of(echo([1, 3], metadata={"names": "['a', 'b']"})) == []


def test_a_batch_has_a_class_for_each_row():
    np.save("batch.npy", np.float32([[0, 1, 0], [0, 0, 2]]))
    (output,) = json_of("run", echo(["n", 3], metadata={"names": str(NAMES)}), "-i", "batch.npy")[
        "outputs"
    ]
    assert [row["label"] for row in output["rows"]] == NAMES[1:]


BOXES = np.float32([[1, 2, 3, 4], [5, 6, 7, 8], [0, 0, 0, 0], [9, 9, 9, 9]])
SCORES, CLASSES = np.float32([0.25, 0.75, 0, 0]), np.float32([0, 2, 0, 1])
CANDIDATES = np.zeros((300, 7), np.float32)
CANDIDATES[[17, 250]] = [[1, 2, 3, 4, 0.25, 0, 0], [5, 6, 7, 8, 0, 0, 0.75]]


@pytest.mark.parametrize(
    "outputs",
    [
        [BOXES[None], CLASSES[None], SCORES[None] + [0, 0, 0, 0.125], [2]],
        [SCORES[None], BOXES[None], [4], CLASSES[None]],
        [BOXES, CLASSES, SCORES],
        [np.c_[BOXES, SCORES, CLASSES][None]],
        [np.c_[np.zeros(4), CLASSES, SCORES, BOXES][None, None]],
        [CANDIDATES.T[None]],
        [np.insert(CANDIDATES * np.r_[1, 1, 1, 1, 1.25, 1.25, 1.25], 4, 0.8, 1)[None]],
    ],
    ids=["tflite", "tensorflow 2", "torchvision", "end to end", "openvino", "yolov8", "yolov5"],
)
def test_labels_name_a_detectors_classes(outputs):
    np.savez("in.npz", *map(np.float32, outputs))
    Path("l.json").write_text(json.dumps(NAMES))
    arguments = ["run", echo(*map(np.shape, outputs)), "-i", "in.npz", "--labels", "l.json"]
    found = json_of(*arguments)["detections"]
    assert [(x["index"], x["label"], x["box"]) for x in found] == [
        (2, "été", [5, 6, 7, 8]),
        (0, "no", [1, 2, 3, 4]),
    ]
    assert [x["score"] for x in found] == pytest.approx([0.75, 0.25])
    assert "0.7500  été    5 6 7 8" in tegula(*arguments).stdout


def test_tflites_detector_leaves_out_the_background():
    model = DATA / "operators" / "tflite_detection_postprocess.tflite"
    # TensorFlow Lite's golden. The model's second detector has these inputs and outputs.
    golden = np.fromfile(model.with_suffix(".bin"), np.float32)
    np.savez("in.npz", t7=golden[24:72].reshape(12, 4), t8=golden[72:96].reshape(12, 2))
    Path("l.txt").write_text("???\nperson\n")
    second = ["--outputs", "t10", "t11", "t12", "t13"]
    found = json_of("run", model, *second, "-i", "in.npz", "--labels", "l.txt")["detections"]
    assert [x["label"] for x in found] == ["person"] * int(golden[-1])
    assert [x["score"] for x in found] == pytest.approx(golden[-4:-2])
