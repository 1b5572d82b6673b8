"""A command that cannot finish leaves every folder as it was, and says why."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from programs import DATA, DEMO, command, run, tegula

RUN = ["tegula", "run", DEMO, "-i", "x.npy"]
SWEEP = ["tegula-sweep", DATA / "operators" / "gather.tflite", "--vary=columns=1", "--jobs=1"]
WRITERS = {
    "compile": ["tegula", "compile", DEMO, "-o", "model.tgl"],
    "outputs": [*RUN, "-o", "new/out"],
    "dump": [*RUN, "-o", "out", "--dump", "new/dump"],
    "save-input": [*RUN, "--save-input", "new/in"],
    "profile": ["tegula", "profile", DEMO, "--trace=t.json", "--html=p.html", "--csv=p.csv"],
    "split": ["tegula", "split", DEMO, "-o", "new/split"],
    "splitter": ["dla_aot_splitter", "-cm", DEMO],
}
NEEDS_RIGHTS = pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")


def tree():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def limited(arguments, limits, **options):
    def apply():
        for kind, most in limits.items():
            resource.setrlimit(kind, (most, most))

    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.run(command(*arguments), preexec_fn=apply, timeout=500, **options)


def assert_fails(done, cause):
    last = done.stderr.splitlines()[-1]
    assert done.returncode == 1 and last.startswith("error: ") and cause in last, done.stderr


def make_stale(paths):
    """So that a file which is replaced shows. A split replaces only what a split wrote."""
    if manifests := [path for path in paths if path.name == "manifest.json"]:
        tegula("split", DATA / "operators" / "abs.tflite", "-o", manifests[0].parent)
        return
    for path in paths:
        with path.open("ab") as file:
            file.write(b"\n")


def written_by(arguments):
    before = tree()
    run(*arguments)
    return [path for path, content in tree().items() if content and path not in before]


# With few descriptors, drafts get names, as they do where a file system has no other kind.
@pytest.mark.parametrize("descriptors", [{}, {resource.RLIMIT_NOFILE: 8}], ids=["unnamed", "named"])
@pytest.mark.parametrize("writer", WRITERS)
def test_a_full_disk_changes_nothing(writer, descriptors):
    arguments, empty = WRITERS[writer], tree()
    assert limited(arguments, descriptors).returncode == 0
    written = [path for path, content in tree().items() if content and path not in empty]
    assert not list(Path().rglob(".*"))
    # All but the largest file fit.
    full = descriptors | {resource.RLIMIT_FSIZE: max(p.stat().st_size for p in written) * 9 // 10}
    make_stale(written)
    before = tree()
    assert_fails(limited(arguments, full), "File too large")
    assert tree() == before

    for path in sorted(before.keys() - empty.keys(), reverse=True):
        path.rmdir() if path.is_dir() else path.unlink()
    assert_fails(limited(arguments, full), "File too large")
    assert tree() == empty


def test_a_late_failure_takes_back_the_earlier_files():
    Path("p.html").write_text("earlier")
    before = tree()
    done = limited([*WRITERS["profile"][:-1], "--csv=/dev/full"], {})
    assert_fails(done, "/dev/full: No space left")
    assert tree() == before


def test_a_failure_while_publishing_takes_back_files_and_folders():
    # Until then, nothing shows that the dump's file is in the way of the outputs' folder.
    before = tree()
    assert_fails(limited([*RUN, "--dump", "a/b", "-o", "a/b/layers.json/"], {}), "Not a directory")
    assert tree() == before


@NEEDS_RIGHTS
@pytest.mark.parametrize("writer", WRITERS)
def test_an_unwritable_folder_is_named(writer):
    before = tree()
    Path().chmod(0o555)
    done = limited(WRITERS[writer], {})
    Path().chmod(0o755)
    assert_fails(done, "Permission denied")
    assert tree() == before


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
@pytest.mark.parametrize(("writer", "pattern"), [("split", "*put*.mem"), ("dump", "0*.npy")])
def test_an_interrupt_changes_nothing(writer, pattern, ending):
    try:
        os.close(os.open(".", os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        pytest.skip("drafts have names here, so signals wait for the files")
    arguments = [*WRITERS[writer], "--threads=2"]
    make_stale(written_by(arguments))
    # One pipe tells when the writing is under way, and the other keeps it from ending.
    pipes = sorted(Path("new").rglob(pattern))[-2:]
    for pipe in pipes:
        pipe.unlink()
        os.mkfifo(pipe)
    before = tree()

    def heed():
        if ending != signal.SIGKILL:
            signal.signal(ending, signal.SIG_DFL)

    with subprocess.Popen(command(*arguments), stderr=subprocess.PIPE, preexec_fn=heed) as process:
        pipes[0].read_bytes()
        process.send_signal(ending)
        message = process.stderr.read()
    assert process.returncode == -ending
    assert ending == signal.SIGKILL or message.endswith(b"error: interrupted\n")
    assert tree() == before


def test_a_replaced_file_keeps_its_permissions_and_links_and_may_have_a_long_name():
    path = Path("n" * 251 + ".tgl")
    Path("link").symlink_to(path)
    tegula("compile", DEMO, "-o", "link")
    package = path.read_bytes()
    for mode in (0o600, 0o666):
        path.write_text("earlier")
        path.chmod(mode)
        tegula("compile", DEMO, "-o", "link")
        assert (path.stat().st_mode & 0o777, path.read_bytes()) == (mode, package)
    assert sorted(os.listdir()) == ["link", path.name, "x.npy"] and Path("link").is_symlink()


@pytest.mark.parametrize(
    "arguments",
    [
        ["tegula", "inspect", DEMO],
        ["tegula", "targets", "--json"],
        ["tegula", "--help"],
        ["tegula", "--version"],
        ["dla_aot_splitter", "-h"],
        ["tegula-emulator", "--help"],
        ["tegula-sweep", "--help"],
    ],
)
def test_lost_output_is_a_failure(arguments):
    with open("/dev/full", "w") as full:
        assert_fails(limited(arguments, {}, stdout=full), "standard output: No space left")
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as closed:
        assert limited(arguments, {}, stdout=closed).returncode != 0


def test_a_lack_of_memory_is_an_error():
    limits = {resource.RLIMIT_AS: 400 << 20}
    if limited(["tegula", "--version"], limits).returncode != 0:
        pytest.skip("a sanitizer needs more addresses than that")
    model = [DATA / "awkward" / "free_size.tflite", "--shape=1x16000x16000x3"]
    before = tree()
    done = limited(["tegula", "profile", *model, "--backends=cpu", "--csv=p.csv"], limits)
    assert_fails(done, "free_size.tflite: out of memory")
    assert tree() == before


def test_a_sweep_writes_its_files_together():
    table = Path("n" * 251 + ".csv")
    table.touch(0o600)
    arguments = [*SWEEP, "--csv", table, "--plot=p.svg"]
    run(*arguments)
    assert table.stat().st_mode & 0o777 == 0o600
    make_stale([table, Path("p.svg")])
    before = tree()
    done = limited(arguments, {resource.RLIMIT_FSIZE: len(before[Path("p.svg")]) // 2})
    assert_fails(done, "p.svg: File too large")
    assert tree() == before
