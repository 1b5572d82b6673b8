"""A package keeps its pins when it is compiled again."""

import tegula
from packages import DATA, command, compiled


def backends_of(report, op):
    return {layer["backend"] for layer in report["layers"] if layer["op"] == op}


def test_another_target_or_list_of_backends_keeps_them(demo, tmp_path):
    pins = ("--place", "CONV_2D=cpu", "--place", "SOFTMAX=npu")
    package = compiled(demo.path, tmp_path, "--backends", "npu,cpu", *pins)
    for options in (("--target", "npu2"), ("--backends", "mcu"), ("--place", "MEAN=mcu")):
        report = command("inspect", compiled(package, tmp_path, *options))
        assert (backends_of(report, "CONV_2D"), backends_of(report, "SOFTMAX")) == (
            {"cpu"},
            {"npu"},
        )
    assert backends_of(tegula.InferenceSession(package, target="npu1").profile(), "CONV_2D") == {
        "cpu"
    }
    assert backends_of(command("inspect", package, "--place", "CONV_2D=npu"), "CONV_2D") == {"npu"}
    assert backends_of(command("inspect", package, "--backends", "reference"), "SOFTMAX") == {
        "reference"
    }


def test_a_split_gives_the_hosts_pins_to_the_microcontroller(demo, tmp_path):
    package = compiled(demo.path, tmp_path, "--backends", "npu,cpu", "--place", "CONV_2D=cpu")
    split = command("split", package, "-o", tmp_path / "split")
    pins = ("--place", "CONV_2D=mcu")
    assert split == command("split", demo.path, "-o", tmp_path / "same", *pins)


def test_a_package_with_no_list_of_pins_has_them_in_its_reasons():
    report = command("inspect", DATA / "formats" / "package_1_pinned.tgl", "--target", "npu2")
    assert backends_of(report, "FULLY_CONNECTED") == {"cpu"}
