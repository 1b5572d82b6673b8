import json
import logging
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tegula

PROGRAM = Path(tegula.__file__).parent / "tegula"


def pictures(demo, count=24):
    """The golden picture, shifted, from 0 to 1."""
    picture = (demo.input.astype(np.float32) + 128) / 255
    return [np.roll(picture, (i % 5 - 2, i // 5 - 2), (1, 2)) for i in range(count)]


def printed_by(*arguments):
    return json.loads(subprocess.check_output([PROGRAM, *arguments, "--json"]))


@pytest.fixture
def float_demo(demo):
    return demo.path.with_name("fashion_float.tflite")


def test_compile_gives_the_commands_package_and_report(demo, tmp_path):
    options = {"backends": ["npu", "cpu"], "target": "npu2", "place": {"SOFTMAX": "cpu"}}
    report = tegula.compile(demo.path, tmp_path / "a.tgl", **options)
    flags = ("--backends", "npu,cpu", "--target", "npu2", "--place", "SOFTMAX=cpu")
    assert report == printed_by("compile", demo.path, "-o", tmp_path / "b.tgl", *flags)
    assert (tmp_path / "a.tgl").read_bytes() == (tmp_path / "b.tgl").read_bytes()
    (output,) = tegula.InferenceSession(tmp_path / "a.tgl").run(None, {0: demo.input})
    np.testing.assert_array_equal(output, demo.output)


def test_every_form_of_samples_calibrates_alike(demo, float_demo, tmp_path):
    samples = pictures(demo)
    (folder := tmp_path / "samples").mkdir()
    for i, sample in enumerate(samples):
        np.save(folder / f"{i:02}.npy", sample)
    name = tegula.Model(float_demo).get_inputs()[0].name
    forms = [
        folder,
        samples,
        iter(samples),
        ({name: sample} for sample in samples),
        np.concatenate(samples),
        [sample[0].astype(np.float64) for sample in samples],
    ]
    packages = set()
    for form in forms:
        tegula.compile(
            float_demo.read_bytes(), tmp_path / "m.tgl", quantize="int8", calibration=form
        )
        packages.add((tmp_path / "m.tgl").read_bytes())
    assert len(packages) == 1
    (scores,) = tegula.InferenceSession(tmp_path / "m.tgl").run(None, {0: samples[12]})
    assert scores.argmax() == demo.output.argmax()


def test_verify_gives_what_the_command_prints(demo, tmp_path):
    np.save(tmp_path / "x.npy", demo.input)
    report = tegula.verify(demo.path, {0: demo.input}, backends=["npu", "cpu"])
    flags = ("--backends", "npu,cpu", "-i", tmp_path / "x.npy")
    assert report["matches"] and report == printed_by("verify", demo.path, *flags)


def test_split_writes_a_project_that_checks_the_golden(demo, tmp_path):
    manifest = tegula.split(demo.path, tmp_path, {0: demo.input}, name="fashion")
    assert manifest == json.loads((tmp_path / "manifest.json").read_text())
    assert (tmp_path / "expected_output.bin").read_bytes()[:10] == demo.output.tobytes()
    assert (tmp_path / "fashion.h").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"quantize": "int8"}, "`quantize` needs samples, in `calibration`"),
        ({"quantize": "int8", "calibration": iter(())}, "`quantize` needs samples"),
        ({"max_error": 5}, "`max_error` needs `quantize`"),
        ({"quantise": "int8"}, "`quantise`: there is no such setting"),
        ({"quantize": "int3"}, "`quantize`: 'int3' is not one of int8"),
        ({"backends": "npu"}, "add cpu to `backends`"),
        ({"backends": "npu"}, 'quantize="int8" converts it'),
        ({"quantize": "int8", "calibration": [np.ones((3, 3))]}, "3x3"),
        ({"quantize": "int8", "calibration": [{"other": np.ones(3)}]}, "no input named 'other'"),
    ],
)
def test_a_refusal_names_keywords_and_writes_nothing(float_demo, tmp_path, options, message):
    with pytest.raises(tegula.Error) as raised:
        tegula.compile(float_demo, tmp_path / "m.tgl", **options)
    assert message in str(raised.value) and "--" not in str(raised.value)
    assert not list(tmp_path.iterdir())


def test_notes_are_logged(demo, tmp_path, caplog):
    with caplog.at_level(logging.INFO, "tegula"):
        tegula.compile(demo.path, tmp_path / "m.tgl", target="npu2")
    assert (
        '`target` has no effect unless npu is among the backends; add backends="npu,cpu"'
        in caplog.text
    )
