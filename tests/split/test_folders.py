"""Neither a split nor its Makefile loses a file of the user's."""

import json
from pathlib import Path

import pytest
from tools import (
    DATA,
    DEMO,
    PROGRAMS,
    contents,
    demo_golden,
    make_refusal,
    make_run,
    refusal,
    split,
    succeed,
)

TEGULA = PROGRAMS / "tegula"
OTHER = DATA / "operators" / "abs.tflite"


def assert_refused(folder: Path, model: Path, *names: str) -> None:
    before = contents(folder)
    for command in ([TEGULA, "split", model], [PROGRAMS / "dla_aot_splitter", "-cm", model]):
        advice, *named = refusal(*command, cwd=folder).rpartition("error: ")[2].splitlines()
        assert "move or delete them, or split into another folder" in advice
        assert sorted(line.split(":")[0].strip() for line in named) == [f"./{n}" for n in names]
        assert contents(folder) == before


def forget_hashes(folder: Path) -> None:
    manifest = json.loads((folder / "manifest.json").read_text())
    del manifest["hashes"]
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=2))


@pytest.mark.parametrize("name", ["input.bin", "filter.mem", "Makefile", "manifest.json"])
@pytest.mark.parametrize("content", ["mine", "", "[" * 100_000 + "]" * 100_000], ids=len)
def test_a_file_of_the_user_is_not_replaced(name: str, content: str, tmp_path: Path) -> None:
    (tmp_path / name).write_text(content)
    assert_refused(tmp_path, DEMO, name)


def test_every_edited_file_is_named(tmp_path: Path) -> None:
    split(DEMO, tmp_path)
    edited = ["Makefile", "example/main.c", "input.bin", "model.c"]
    for name in edited:
        content = (tmp_path / name).read_bytes()
        (tmp_path / name).write_bytes(bytes([content[0] ^ 1]) + content[1:])
    for model in (DEMO, OTHER):
        assert_refused(tmp_path, model, *edited)
    for name in edited:
        (tmp_path / name).unlink()
    split(OTHER, tmp_path)


def test_an_edited_manifest_or_a_file_that_would_be_removed_is_kept(tmp_path: Path) -> None:
    manifest = split(DEMO, tmp_path, "--name", "old")
    (tmp_path / "old.c").write_text("mine")
    (tmp_path / "manifest.json").write_text(json.dumps(manifest | {"note": "mine"}))
    assert_refused(tmp_path, DEMO, "manifest.json", "old.c")


def test_a_link_is_not_written_through(tmp_path: Path) -> None:
    folder = tmp_path / "out"
    split(DEMO, folder)
    (folder / "model.c").rename(tmp_path / "kept.c")
    (folder / "model.c").symlink_to(tmp_path / "kept.c")
    assert_refused(folder, OTHER, "model.c")


def test_an_input_bin_that_is_the_input_stays_the_users(tmp_path: Path) -> None:
    picture = demo_golden(tmp_path)[0].rename(tmp_path / "input.bin")
    for _ in range(2):
        split(DEMO, tmp_path, "-i", picture)
    assert_refused(tmp_path, DEMO, "input.bin")


def test_a_split_replaces_the_one_before_and_nothing_else(tmp_path: Path) -> None:
    folder = tmp_path / "out"
    manifest = split(DEMO, folder, "--name", "old")
    make_run(folder)
    (tmp_path / "outside.c").write_bytes((folder / "old.c").read_bytes())
    (entry,) = (entry for entry in manifest["hashes"] if entry["file"] == "old.c")
    manifest["hashes"] += [entry | {"file": n} for n in ("../outside.c", f"{tmp_path}/outside.c")]
    (folder / "manifest.json").write_text(json.dumps(manifest))
    (folder / "mine.c").write_text("mine")
    listed = split(OTHER, folder, "--backends", "mcu")["files"]
    make_run(folder)
    succeed("make", "clean", cwd=folder)
    assert set(contents(folder)) == {*listed, "mine.c"} and (tmp_path / "outside.c").exists()


def test_without_hashes_only_the_same_split_is_let_in(tmp_path: Path) -> None:
    split(DEMO, tmp_path)
    expected = contents(tmp_path)
    forget_hashes(tmp_path)
    (tmp_path / "model.c").write_text("mine")
    assert_refused(tmp_path, DEMO, "model.c")
    (tmp_path / "model.c").unlink()
    split(DEMO, tmp_path)
    assert contents(tmp_path) == expected


def test_make_clean_removes_what_make_made_and_no_more(tmp_path: Path) -> None:
    split(DEMO, tmp_path)
    fresh = set(tmp_path.rglob("*"))
    builds = [[], ["NPU=mapped"], [f"AOT_SPLITTER_EXAMPLE_MODEL={OTHER}"]]
    for variables in builds:
        make_run(tmp_path, "CFLAGS=-O0", *variables)
    succeed("make", "clean", cwd=tmp_path)
    assert set(tmp_path.rglob("*")) == fresh

    expected = contents(tmp_path)
    make_run(tmp_path, "CFLAGS=-O0", *builds[-1])
    for name in ("actual_output.mem", "build/notes", "build/host/example", "build/split/model.c"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine")
        expected[name] = b"mine"
    split(DEMO, tmp_path)
    succeed("make", "clean", cwd=tmp_path)
    assert contents(tmp_path) == expected


@pytest.mark.parametrize("name", ["actual_output.mem", "build/host/example"])
def test_make_run_replaces_no_file_of_the_user(name: str, tmp_path: Path) -> None:
    split(OTHER, tmp_path, "--backends", "mcu")
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    assert f"{name} is in the way" in make_refusal(tmp_path, "CFLAGS=-O0")
    assert (tmp_path / name).read_text() == "mine"
