"""Files as editors save them, paths as people name them, and inputs that are out to do harm."""

import json
import os
import shutil
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import chain
import numpy as np
import pytest
from programs import BUILD, DATA, DEMO, ROOT, command, json_of, run, tegula

FORMS = {
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}
NAMES = ["a b", "é 模型", 'it\'s "$x" #1', os.fsdecode(b"caf\xe9")]


def output_of(*arguments):
    done = subprocess.run(command(*arguments), capture_output=True, timeout=500)
    assert done.returncode == 0, done.stderr
    return done.stdout


def python(code, *arguments):
    environment = os.environ | {"PYTHONPATH": str(BUILD / "python")}
    subprocess.run([sys.executable, "-c", code, *arguments], env=environment, check=True)


@pytest.mark.parametrize("reader", ["labels", "target", "profile"])
def test_a_text_file_reads_the_same_in_every_form(reader):
    text, arguments = {
        "labels": lambda: (
            (ROOT / "demo" / "labels.txt").read_text(),
            ["run", DEMO, "-i", "x.npy", "--labels", "file"],
        ),
        "target": lambda: (tegula("targets", "npu2", "--json").stdout, ["targets", "./file"]),
        "profile": lambda: (tegula("profile", DEMO, "--json").stdout, ["compare", "file", "file"]),
    }[reader]()
    Path("file").write_text(text)
    expected = json_of(*arguments)
    for name, form in FORMS.items():
        Path("file").write_bytes(form(text))
        assert json_of(*arguments) == expected, name


@pytest.mark.parametrize("name", ["indexed_out_of_order.txt", "indexed_gaps.txt"])
def test_labels_go_by_their_indices(name):
    case = Path(__file__).parent / "cases" / "labels_forms"
    arguments = [case / "model.tflite", "-i", case / "case0" / "input_0.npy", "--labels", "file"]
    for form in FORMS.values():
        Path("file").write_bytes(form((case / name).read_text()))
        assert json_of("run", *arguments)["outputs"][0]["top"][0]["label"] == "two"


def test_a_split_knows_its_manifest_after_an_editor_has_saved_it():
    tegula("split", DEMO, "--backends=mcu")
    for form in FORMS.values():
        Path("manifest.json").write_bytes(form(Path("manifest.json").read_text()))
        Path("plugins.xml").write_bytes(form("<ie>\n</ie>\n"))
        run("dla_aot_splitter", "-cm", DEMO, "-plugins", "plugins.xml")


def test_a_sweep_resumes_from_results_that_an_editor_has_saved():
    model = shutil.copy(DEMO, NAMES[-1])
    arguments = ["tegula-sweep", model, "--vary=columns=1", "--jobs=1", "--json", "--csv", "p.csv"]
    expected = output_of(*arguments)
    results = Path("tegula-sweep.jsonl")
    saved = ("\n" + results.read_text() + "\n").replace("\n", "\r\n\r\n").encode("utf-8-sig")
    results.write_bytes(saved)
    assert output_of(*arguments) == expected and results.read_bytes() == saved


@pytest.mark.parametrize("name", NAMES, ids=ascii)
def test_any_path_works(name):
    folder = Path(name)
    folder.mkdir()
    model, array, target, package, out = (folder / f"{name}{n}" for n in range(5))
    shutil.copy(DEMO, model)
    shutil.copy("x.npy", array)
    target.write_text('{"columns": 2}')
    for arguments in (
        ["compile", model, "--backends=npu,mcu", "--target", target, "-o", package],
        ["run", package, "-i", array, "-o", out, "--dump", out],
        ["verify", model, "--against", out],
        ["profile", package, "--html", out / name],
        ["split", package, "-i", array, "-o", folder / name],
    ):
        json.loads(output_of("tegula", *arguments, "--json").decode())
    python(
        "import sys, tegula; tegula.add_npu(sys.argv[2]);"
        "tegula.InferenceSession(sys.argv[1], 'npu,cpu', target=sys.argv[2])",
        model,
        target,
    )


def test_a_split_builds_in_any_folder():
    folder = "".join(NAMES)
    output_of("tegula", "split", DEMO, "-o", folder)
    subprocess.run(["make", "-s", "run", "CFLAGS=-O0"], cwd=folder, check=True)


def test_a_name_cannot_drive_the_terminal():
    model = chain.named(["a\x1b[2J", "b\x9b2J\r"]).save("m.tflite")
    for arguments in (
        ["inspect", model, "--backends=npu", "--disassemble"],
        ["profile", model],
        ["run", model, "-i", "m.npy", "--dump", "dump"],
    ):
        assert not {"\x1b", "\x9b", "\r"} & set(output_of("tegula", *arguments).decode())
    assert "\x1b" not in tegula("inspect", "absent\x1b[2J", status=1).stderr


def test_python_takes_back_a_name_that_is_not_utf_8():
    model = chain.named(["cafe"]).save("m.tflite")
    model.write_bytes(model.read_bytes().replace(b"cafe", b"caf\xe9"))
    python(
        "import numpy, tegula; s = tegula.InferenceSession('m.tflite');"
        "s.run([s.get_outputs()[0].name], {'x': numpy.load('m.npy')})"
    )


def test_python_gives_advice_in_its_own_terms():
    python(
        "import sys, pytest, tegula\n"
        "with pytest.raises(tegula.ArgumentError, match=r'sizes with `shapes`$'):\n"
        "    tegula.memory_needed(sys.argv[1])",
        DATA / "awkward" / "free_size.tflite",
    )


def npy(kind="|i1", shape="1, 28, 28, 1", data=b"", version=2):
    header = f"{{'descr': '{kind}', 'fortran_order': True, 'shape': ({shape})}}".encode()
    return b"\x93NUMPY" + struct.pack("<HI", version, len(header)) + header + data


def png(width, height, rows=b""):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIB4x", width, height, 8)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        map(chunk, [header, b"IDAT" + zlib.compress(rows), b"IEND"])
    )


BAD_INPUTS = {
    "not plain numbers": npy("|b8", data=bytes(8 * 784)),
    "version 4": npy(version=4),
    "header is past the limit": npy(shape="1," * 40_000),
    "limit of 2147483647 elements": npy(shape="4294967296, 4294967296"),
    "malformed shape": npy(shape="1" * 30),
    "below 1": npy(shape="-1, -784"),
    "limit of 134217728 pixels": png(2**32 - 1, 2**32 - 1),
}


@pytest.mark.parametrize("cause", BAD_INPUTS)
def test_a_bad_input_is_refused_for_its_cause(cause):
    Path("input").write_bytes(BAD_INPUTS[cause])
    assert cause in tegula("run", DEMO, "-i", "input", status=1).stderr


def test_a_very_tall_picture_is_resized():
    Path("tall.png").write_bytes(png(1, 700_000, b"\0\xc8" * 700_000))
    tegula("run", DEMO, "-i", "tall.png", "--save-input", "in.npy")
    assert np.abs(np.load("in.npy") - (200 - 128)).max() <= 1


def test_a_deeply_nested_profile_is_refused():
    nested = "[" * 200_000 + "]" * 200_000
    Path("p.json").write_text(f'{{"total": {nested}, "a": 1, "layers": [{{"name": {nested}}}]}}')
    assert "not a profile" in tegula("compare", "p.json", "p.json", status=1).stderr


def test_random_indices_suit_an_axis_of_size_1(monkeypatch):
    monkeypatch.setitem(chain.CODES, "GATHER", 36)
    lookup = chain.Chain((16,), "int32")
    table = lookup._constant([[1, 2, 3]], "float32")
    lookup._layer("GATHER", [table, 0], [("rows", np.zeros((16, 3), "float32"))], "GatherOptions")
    del lookup._tensors[0]["quantization"]
    tegula("verify", lookup.save("m.tflite"))
