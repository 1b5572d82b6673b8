"""Inputs in each format, and many of them in one run. The models give back what they get."""

import wave
from pathlib import Path

import numpy as np
import pytest
import tiny_onnx
from PIL import Image
from programs import ROOT, json_of, tegula
from tiny_onnx import echo

CASES = Path(__file__).parent / "cases"
STREAM = CASES / "input_stream_of_frames"
ROWS = np.float32([[0.5, -1.25, 3], [4, 5.5, -6], [7, 0.125, 9], [1, 20, 2]])


def result(model, *arguments):
    tegula("run", model, "-o", "out", "-i", *arguments)
    return np.load("out/output_0.npy")


def refusal(model, *arguments):
    return tegula("run", model, "-i", *arguments, status=1).stderr


def save_wav(path, samples):
    samples = np.int16(samples)
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.size // len(samples), 2, 16000, 0, "NONE", ""))
        file.writeframes(samples.tobytes())


@pytest.mark.parametrize(
    ("case", "arguments"),
    [
        *[("input_wav_csv_npz", [f"input{end}"]) for end in (".wav", ".csv", ".npz", "_0.pb")],
        *[("picture_formats", [f"picture.{end}", "--std", 255]) for end in ("webp", "tiff")],
    ],
)
def test_each_format_gives_tensorflows_output(case, arguments):
    folder = CASES / case
    got = result(folder / "model.tflite", folder / arguments[0], *arguments[1:])
    np.testing.assert_allclose(got, np.load(folder / "case0/output_0.npy"), atol=1e-4)


@pytest.mark.parametrize(
    "name", ["input.wav", "input.npz", "input_0.pb", "picture.webp", "picture.tiff"]
)
def test_a_truncated_file_is_refused(name):
    (source,) = [*CASES.glob(f"input_wav_csv_npz/{name}"), *CASES.glob(f"picture_formats/{name}")]
    content = source.read_bytes()
    Path(name).write_bytes(content[: len(content) // 2])
    message = refusal(source.with_name("model.tflite"), name)
    assert name in message and ("truncated" in message or "damaged" in message)


@pytest.mark.parametrize("ending", ["webp", "tiff"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "P"])
@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_webp_and_tiff_read_as_png_does(ending, mode, orientation):
    pixels = np.random.default_rng(0).integers(1, 256, (5, 5, 4), np.uint8)
    picture = Image.fromarray(pixels).convert("RGBA" if mode == "RGBA" else "RGB").convert(mode)
    exif = Image.Exif()
    exif[0x112] = orientation
    model = echo([1, 5, 5, 3])
    for name in ("p.png", f"p.{ending}"):
        picture.save(name, exif=exif, lossless=True)
    expected = result(model, "p.png", "--std", 1)
    np.testing.assert_array_equal(result(model, f"p.{ending}", "--std", 1), expected)


def test_a_tiff_of_floats_is_refused():
    Image.fromarray(ROWS).save("p.tiff")
    assert "floats" in refusal(echo([1, 4, 3, 1]), "p.tiff", "--std", 1)


def test_a_recording_is_mixed_and_cut_into_windows():
    stereo = np.arange(20).reshape(10, 2) * 100
    save_wav("s.wav", stereo)
    expected = np.pad(stereo.mean(1) / 32768, (0, 2)).reshape(3, 4)
    np.testing.assert_array_equal(result(echo([1, 4]), "s.wav"), expected)
    np.testing.assert_array_equal(result(echo([1, 2, "time"]), "s.wav"), [stereo.T / 32768])
    assert "spectrogram" in refusal(echo([1, 49, 10, 1]), "s.wav")


PLAIN = "0.5,-1.25,3\n4,5.5,-6\n7,0.125,9\n1,20,2\n"
TABLES = {
    "plain": PLAIN.encode(),
    "header and mark": ("a,b,c\n" + PLAIN).encode("utf-8-sig"),
    "title": ("Sensor 3\n\na,b,c\n" + PLAIN + "\n,,\n").replace("\n", "\r\n").encode(),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ",").encode(),
    "tabs in utf-16": PLAIN.replace(",", "\t").encode("utf-16"),
    "numpy": PLAIN.replace(",", " ").encode(),
    "pandas": b",0,1,2\n0,0.5,-1.25,3\n1,4,5.5,-6\n2,7,0.125,9\n3,1,20,2\n",
    "time and label": b"time,a,b,c,label\n0,.5,-1.25,3,x\n1,4,5.5,-6,y\n2,7,.125,9,x\n3,1,20,2,y",
}


@pytest.mark.parametrize("form", TABLES)
def test_a_table_has_a_row_for_each_sample_or_is_one_sample(form):
    Path("t.csv").write_bytes(TABLES[form])
    np.testing.assert_array_equal(result(echo([1, 3]), "t.csv"), ROWS)
    np.testing.assert_array_equal(result(echo([1, 4, 3]), "t.csv"), [ROWS])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3\n4,5\n6,7,8\n", "line 2 has 2 cells"),
        ("1,2,3\n4,,6\n", "line 2, column 2 is empty"),
        ("1,2,3\n4,n/a,6\n", "'n/a', not a number"),
        ("1,2,3\n#DIV/0!,5,6\n", "'#DIV/0!', not a number"),
        ("1,500;2;3\n", "may be a decimal mark or group digits"),
        ("1,2,3,4\n5,6,7,8\n", "2 rows of 4 numbers, but the input is 1x3"),
        ("a,b,c\n", "no row of numbers"),
    ],
)
def test_a_doubtful_table_is_refused(text, message):
    Path("t.csv").write_text(text)
    assert message in refusal(echo([1, 3]), "t.csv")


def test_an_archive_gives_arrays_by_name_shape_or_key():
    np.savez_compressed("both.npz", x1=ROWS[1:2], x0=ROWS[:1])
    np.testing.assert_array_equal(result(echo([1, 3], [1, 3]), "both.npz"), ROWS[:1])
    np.testing.assert_array_equal(np.load("out/output_1.npy"), ROWS[1:2])
    model = echo([1, 3])
    np.savez("one.npz", weights=np.zeros((2, 2)), sample=ROWS[0])
    np.testing.assert_array_equal(result(model, "one.npz"), ROWS[:1])
    np.savez("two.npz", a=ROWS[0], b=ROWS[1])
    assert "more than one of its arrays" in refusal(model, "two.npz")
    np.testing.assert_array_equal(result(model, "two.npz:b"), ROWS[1:2])
    assert "no array 'c'" in refusal(model, "two.npz:c")


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, lambda frames: frames[:, None]])
def test_a_stack_of_frames_carries_state(form):
    np.save("frames.npy", form(np.load(STREAM / "frames.npy")))
    expected = form(np.concatenate([np.load(STREAM / f"case{i}/output_0.npy") for i in range(3)]))
    np.testing.assert_allclose(result(STREAM / "model.tflite", "frames.npy"), expected, atol=1e-5)
    rows = json_of("run", STREAM / "model.tflite", "-i", "frames.npy")["results"]
    assert [row["frame"] for row in rows] == [0, 1, 2]
    assert rows[2]["outputs"][0]["max"] == pytest.approx(expected[2].max(), abs=1e-5)


def test_state_starts_afresh_for_each_file():
    for name in "ab":
        np.save(name, np.load(STREAM / "case0/input_0.npy"))
    tegula("run", STREAM / "model.tflite", "-i", "a.npy", "b.npy", "-o", "out")
    expected = np.load(STREAM / "case0/output_0.npy")
    np.testing.assert_allclose(np.load("out/b/output_0.npy"), expected, atol=1e-5)


def test_a_folder_gives_a_row_and_a_folder_for_each_file():
    Path("in/deeper").mkdir(parents=True)
    np.save("in/2.npy", ROWS[0])
    Path("in/2.pb").write_bytes(tiny_onnx.tensor(ROWS[1:2]))
    np.savez("in/10.npz", ROWS[2])
    np.savetxt("in/deeper/=é.csv", ROWS[3:], delimiter=",")
    for other in ("notes.txt", ".DS_Store"):
        Path("in", other).write_text("?")
    Path("labels.txt").write_text("a\nb\nc\n")
    arguments = ["run", echo([1, 3]), "-i", "in", "--labels", "labels.txt"]
    rows = json_of(*arguments, "-o", "out")["results"]
    assert [row["file"] for row in rows] == ["in/2.npy", "in/2.pb", "in/10.npz", "in/deeper/=é.csv"]
    assert [row["outputs"][0]["top"][0]["label"] for row in rows] == ["c", "b", "c", "b"]
    for folder, row in zip(["2.npy", "2.pb", "10", "deeper/=é"], ROWS, strict=True):
        np.testing.assert_array_equal(np.load(f"out/{folder}/output_0.npy"), [row])
    done = tegula(*arguments)
    assert done.stdout.splitlines()[2].split() == ["in/2.pb", "1", "5.5000", "b"]
    assert "in/notes.txt: left out" in done.stderr


def test_one_bad_file_of_many_is_named_and_nothing_is_written():
    np.save("a.npy", ROWS[0])
    np.save("b.npy", np.zeros(5))
    assert "b.npy" in refusal(echo([1, 3]), "a.npy", "b.npy", "-o", "out")
    assert not Path("out").exists()


def test_files_may_differ_in_their_free_sizes():
    for name, length in {"a": 2, "b": 3, "c": 2}.items():
        np.save(name, ROWS[:1, :length])
    rows = json_of("run", echo([1, "length"]), "-i", "a.npy", "b.npy", "c.npy")["results"]
    assert [(r["outputs"][0]["shape"], r["outputs"][0]["max"]) for r in rows] == [
        ([1, 2], 0.5),
        ([1, 3], 3),
        ([1, 2], 0.5),
    ]


def test_several_inputs_pair_their_files():
    for i, row in enumerate(ROWS):
        for path in (f"all/x0/{i}.npy", f"sets/{i}/input_0.npy"):
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            np.save(path, row)
        for path in (f"all/x1/{i}.npy", f"sets/{i}/input_1.npy"):
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            np.save(path, -row)
    model = echo([1, 3], [1, 3])

    def means(*inputs):
        rows = json_of("run", model, "-i", *inputs)["results"]
        return [[output["mean"] for output in row["outputs"]] for row in rows]

    for inputs in (["all"], ["sets"], ["x1=all/x1", "all/x0"]):
        np.testing.assert_allclose(means(*inputs), ROWS.mean(1)[:, None] * [1, -1], 1e-6)
    np.testing.assert_allclose(
        np.array(means("all/x0/1.npy", "all/x1"))[:, 0], ROWS[1].mean(), 1e-6
    )
    assert "has 2 inputs ('x0', 'x1'), but -i gives 1" in refusal(model, "all/x0/1.npy")
    Path("all/x1/0.npy").unlink()
    assert "input 'x1' has 3 files, but another has 4" in refusal(model, "all")


def test_a_note_is_not_repeated_for_each_picture():
    for size in (3, 4, 5):
        Image.new("RGB", (size, size)).save(f"{size}.png")
    done = tegula("run", ROOT / "demo/fashion_int8.tflite", "-i", "3.png", "4.png", "5.png")
    assert done.stderr.count("resized") == 1


def test_other_commands_take_one_sample():
    np.save("a.npy", ROWS[0])
    assert "takes one" in tegula("bench", echo([1, 3]), "-i", "a.npy", "a.npy", status=1).stderr
    Path("t.csv").write_text(PLAIN)
    assert "only the first of its 4" in tegula("verify", "echo.onnx", "-i", "t.csv").stderr


@pytest.mark.parametrize("name", ["s.csv", "s.npz", "s.pb", "s.wav", "folder"])
def test_calibration_takes_each_format(name):
    whole = np.random.default_rng(0).integers(-30000, 30000, (8, 3))
    samples = np.float32(whole / 32768)
    np.save("s.npy", samples)
    np.savetxt("s.csv", samples, delimiter=",")
    np.savez("s.npz", x_test=samples * 9, x_train=samples, y_train=np.arange(8))
    Path("s.pb").write_bytes(tiny_onnx.tensor(samples))
    save_wav("s.wav", whole.ravel())
    Path("folder").mkdir()
    for i, row in enumerate(whole):
        save_wav(f"folder/{i}.wav", row)
    Path("folder/list.csv").write_text("100,200,300\n")
    model = tiny_onnx.save(
        "m.onnx", {"x": [1, 3]}, [tiny_onnx.node("MatMul", ["x", "w"], "y")], ["y"], {"w": ROWS.T}
    )
    for source, package in (("s.npy", "a.tgl"), (name, "b.tgl")):
        tegula("compile", model, "--quantize", "int8", "--calibration", source, "-o", package)
    assert Path("a.tgl").read_bytes() == Path("b.tgl").read_bytes()
