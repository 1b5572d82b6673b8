"""A package or target file that a release stored opens, whole, in every later one.

store_files.py says what the archives hold.
"""

import json
import re
import struct
import tarfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import tegula
from checkout import DEMO, FORMATS, ROOT, output_of

HEADER_BYTES, WEIGHTS_START = 32, 64
TARGETS = sorted(FORMATS.glob("target_*.json"))


@dataclass
class Stored:
    path: Path
    golden: bytes
    content: dict  # As flatc reads it, by the schema of its release. Defaults are left out.


def version_of(content):
    return struct.unpack_from("<I", content, 8)[0]


def tables_of(content):
    if version_of(content) == 1:
        return content[HEADER_BYTES:]
    return content[WEIGHTS_START + struct.unpack_from("<Q", content, HEADER_BYTES)[0] :]


def reason_of(layer):
    """Format 1 has it as text. Options are marked in the later one, and shown as flags."""
    about_pins = {3: "it is pinned there", 4: "it has no work of its own to pin"}
    parts = [
        about_pins.get(reason.get("kind")) or f"{reason['backend']}: {reason['text']}"
        for reason in layer.get("reasons", [])
    ]
    return layer.get("reason", "; ".join(parts).replace("\ue000", "--").replace("\ue001", ""))


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    found = []
    for archive in sorted(FORMATS.glob("packages_*.tar.xz")):
        folder = tmp_path_factory.mktemp(archive.stem)
        with tarfile.open(archive) as members:
            for member in members:
                (folder / member.name).write_bytes(members.extractfile(member).read())
        paths = sorted(folder.glob("*.tgl"))
        payloads = [path.with_suffix(".payload") for path in paths]
        for path, payload in zip(paths, payloads, strict=True):
            payload.write_bytes(tables_of(path.read_bytes()))
        options = ("--json", "--strict-json", "--raw-binary", "-o", folder)
        output_of("flatc", *options, folder / "package.fbs", "--", *payloads)
        for path in paths:
            content = json.loads(path.with_suffix(".json").read_text())
            found.append(Stored(path, path.with_suffix(".bin").read_bytes(), content))
    return found


def steps_of(model, golden):
    at, step = 0, 0
    while at < len(golden):
        group, sides = step % model.shape_groups, ([], [])
        tensors = (model.get_inputs(group), model.get_outputs(group))
        for arrays, side in zip(sides, tensors, strict=True):
            for tensor in side:
                array = np.frombuffer(golden, tensor.dtype, int(np.prod(tensor.shape)), at)
                arrays.append(array.reshape(tensor.shape))
                at += array.nbytes
        yield dict(enumerate(sides[0])), sides[1]
        step += 1


def assert_same(actual, expected, name):
    if expected.dtype != np.float32:
        return np.testing.assert_array_equal(actual, expected, name)
    if not np.isfinite(expected).all():  # Edge values have no range to speak of.
        return np.testing.assert_allclose(actual, expected, 1e-3, 1e-6, err_msg=name)
    largest = np.abs(expected).max()
    tolerance = 1e-3 * (np.ptp(expected) or largest) + 1e-6 * (1 + largest)
    np.testing.assert_allclose(actual, expected, 0, tolerance, err_msg=name)


@pytest.mark.parametrize("backends", [None, "reference"], ids=["as_compiled", "compiled_again"])
def test_packages_give_their_goldens(packages, backends):
    for package in packages:
        session = tegula.InferenceSession(package.path, backends)
        for feed, outputs in steps_of(session.model, package.golden):
            for actual, expected in zip(session.run(None, feed), outputs, strict=True):
                assert_same(actual, expected, package.path.name)


def test_a_package_with_only_its_source_keeps_its_tied_state(packages):
    path = next(each.path for each in packages if each.path.stem == "onnx_tied_state")
    session = tegula.InferenceSession(path)
    for x, expected in (([5, 6], [5, 6]), ([7, 8], [8, 9])):  # It adds the count of earlier runs.
        assert session.run(None, {"x": np.float32([x])})[0].tolist() == [expected]


def test_packages_keep_their_names_placement_and_layer_maps(packages):
    for package in (each for each in packages if each.content["groups"]):
        first = package.content["groups"][0]
        shown = json.loads(output_of("tegula", "inspect", package.path, "--json"))
        assert shown["shape_groups"] == len(package.content["groups"])
        assert shown["numerics"] == first["numerics"]
        target = package.content["target"]
        name = target.split()[0] if target.startswith("ethos") else json.loads(target)["name"]
        assert shown["target"] == name
        for side in ("inputs", "outputs"):
            stored = [first["tensors"][i] for i in first[side]]
            assert [(t["name"], t["tensor"], t["shape"]) for t in shown[side]] == [
                (t.get("alias") or t["name"], t["name"], t["shape"]) for t in stored
            ]
        assert [(row["name"], row["op"], row.get("reason", "")) for row in shown["layers"]] == [
            (row["name"], row["op"], reason_of(row)) for row in first["layers"]
        ]
        backends = {partition["backend"] for partition in first["partitions"]}
        assert backends <= {row["backend"] for row in shown["layers"]}
        if "npu" in backends:
            assert tegula.InferenceSession(package.path).profile()["total"]["running_cycles"] > 0


def in_source(path, pattern):
    return re.search(pattern, (ROOT / "src" / path).read_text(), re.S)[1]


def test_every_package_format_is_stored(packages, tmp_path):
    output_of("tegula", "compile", DEMO, "-o", tmp_path / "new.tgl")
    newest = version_of((tmp_path / "new.tgl").read_bytes())
    assert {version_of(each.path.read_bytes()) for each in packages} == set(range(1, newest + 1))


def test_the_packages_hold_all_that_the_format_can(packages):
    seen = defaultdict(list)

    def walk(table):
        for key, value in table.items():
            seen[key].append(value)
            for item in value if isinstance(value, list) and key != "data" else [value]:
                if isinstance(item, dict):
                    walk(item)

    for package in packages:
        walk(package.content)
    fields = re.findall(
        r"^  (\w+):(?!.*deprecated)", in_source("package_file/package.fbs", "(.*)"), re.M
    )
    assert [field for field in fields if not any(seen[field])] == []

    # flatc leaves out a 0, which is a convolution and int8.
    primitives = in_source("graph/primitives.h", r"using Primitive =\s*std::variant<(.*?)>")
    assert set(seen["primitive"]) == set(range(1, len(primitives.split(","))))
    types = in_source("base/shape.h", r"enum class DType[^{]*\{(.*?)\}")
    assert set(seen["type"]) == set(range(1, len(re.findall(r"\w+", types))))
    assert set(seen["recipe"]) == {1, 2} and 1 in seen["op"]
    backends = in_source("backends/CMakeLists.txt", r"set\(TEGULA_BACKENDS (.*?) CACHE")
    # Every family of NPUs is stored as `npu`.
    assert set(seen["backend"]) == set(backends.split()) - {"ethos"}
    assert any(target.startswith("ethos") for target in seen["target"])
    assert set(seen["numerics"]) == {"tflite", "tflm", "litert"}
    assert max(map(len, seen["groups"])) > 1


def target_of(name):
    return json.loads(output_of("tegula", "targets", name, "--json"))


@pytest.mark.parametrize("path", TARGETS, ids=lambda path: path.name)
def test_a_target_file_keeps_every_value(path):
    stored, read = json.loads(path.read_text()), target_of(path)
    keys = stored.keys() - {"format", "base", "sources"}
    assert {key: read[key] for key in keys} == {key: stored[key] for key in keys}
    output_of("tegula", "profile", DEMO, "--backends", "npu", "--target", path)


def test_every_target_format_and_key_is_stored():
    newest, stored = target_of("npu1"), [json.loads(path.read_text()) for path in TARGETS]
    assert {target["format"] for target in stored} == set(range(1, newest["format"] + 1))
    assert newest.keys() <= {key for target in stored for key in target}
