"""Runs clang-format, clang-tidy, ruff and mypy. With --fix, applies the formatters instead."""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build" / "release"
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "tegula-clang-tidy"
INCLUDE_FOLDERS = [ROOT / name for name in ("", "src", "include", "tests", "bench")]
INCLUDE_FOLDERS.append(BUILD / "generated")


def sources(*patterns: str) -> list[str]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *patterns]
    names = subprocess.check_output(command, text=True).splitlines()
    return [name for name in names if Path(name).exists()]


def passes(*command: str) -> bool:
    return subprocess.run(command).returncode == 0


@cache
def content_hash(path: Path) -> str:
    """Of the file and, in turn, of each of the project's headers that it includes."""
    text = path.read_text()
    digest = hashlib.sha256(text.replace(str(ROOT), "").encode())
    for name in re.findall(r'^#include ["<](.+)[">]', text, re.MULTILINE):
        for folder in INCLUDE_FOLDERS:
            if (folder / name).is_file():
                digest.update(content_hash(folder / name).encode())
    return digest.hexdigest()


def is_tidy(entry: dict[str, str]) -> bool:
    path = Path(entry["file"])
    parts = [content_hash(path), content_hash(ROOT / ".clang-tidy"), entry["command"]]
    stamp = PASSED / hashlib.sha256("".join(parts).replace(str(ROOT), "").encode()).hexdigest()
    if stamp.exists():
        return True
    command = ["clang-tidy-14", "--quiet", "--extra-arg=-w", "-p", str(BUILD), str(path)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def parts_of(unit: str) -> list[str]:
    """The file, and those that it joins into one unit."""
    return [unit, *re.findall(r'^#include "(/.+)"', Path(unit).read_text(), re.MULTILINE)]


def all_are_tidy() -> bool:
    PASSED.mkdir(parents=True, exist_ok=True)
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    own = {str(ROOT / name) for name in sources("*.c", "*.cpp")}
    entries = [entry for entry in entries if own.intersection(parts_of(entry["file"]))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return all(list(pool.map(is_tidy, entries)))


def main() -> int:
    os.chdir(ROOT)
    c_files = sources("*.c", "*.cpp", "*.h", "*.hpp")
    ruff = (sys.executable, "-m", "ruff")
    if sys.argv[1:] == ["--fix"]:
        results = [
            passes("clang-format-14", "-i", *c_files),
            passes(*ruff, "format", "--quiet"),
            passes(*ruff, "check", "--fix", "--quiet"),
        ]
    else:
        results = [
            passes("clang-format-14", "--dry-run", "--Werror", *c_files),
            passes(*ruff, "format", "--check"),
            passes(*ruff, "check"),
            passes(sys.executable, "-m", "mypy", *sources("*.py", "*.pyi", ":!tests")),
            all_are_tidy(),
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
