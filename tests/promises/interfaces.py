"""What the build makes public, one promise to a line. `released/` has the last release's lines.

As a script, it writes what has been added since to `unreleased/`. With --release, all that is
public becomes the released lines.
"""

import dataclasses
import inspect
import os
import re
import sys
import tempfile
from pathlib import Path

import tegula
from checkout import BUILD, DEMO, ROOT, output_of
from headers import c_promises, code_of, cpp_promises
from json_keys import json_keys

LISTS = Path(__file__).resolve().parent
# Those that firmware includes, directly or through a split model's header.
DRIVER_HEADERS = "mcu_model mcu_trace npu_card npu_driver npu_emulator npu_mapped npu_registers"


def symbols():
    for library in sorted((BUILD / "lib").glob("libtegula*.so")):
        for line in output_of("nm", "--dynamic", "--defined-only", library).splitlines():
            _, kind, name = line.split()
            if kind != "A":  # A version's own name.
                yield f"{library.name} {name}"


def c_headers():
    for header in sorted((ROOT / "include").rglob("*.h")):
        yield from c_promises(header.read_text())


def cpp_headers():
    for header in sorted((ROOT / "include").rglob("*.hpp")):
        yield from cpp_promises(code_of(header.read_text()))


def firmware():
    for name in DRIVER_HEADERS.split():
        yield from c_promises((ROOT / "embedded" / f"{name}.h").read_text())
    for backends in ("mcu", "npu"):
        output_of("tegula", "split", DEMO, "--backends", backends, "-o", backends)
        for line in c_promises(Path(backends, "model.h").read_text()):
            yield "model.h: " + re.sub(r"^(#define \w+) .*", r"\1", line)


def signature(name, function):
    """An optional parameter has a line of its own, since a release may add one."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    required = [p for p in parameters if p.default is p.empty and p.kind is not p.VAR_KEYWORD]
    yield f"{name}({', '.join(p.name for p in required)})"
    for place, p in enumerate(parameters):
        if p.kind is p.VAR_KEYWORD:
            yield f"{name}: **{p.name}"
        elif p not in required:
            kind = "keyword" if p.kind is p.KEYWORD_ONLY else f"argument {place}"
            yield f"{name}: {kind} {p.name}={p.default!r}"


def class_members(name, kind, instance):
    if issubclass(kind, Exception):
        yield from (f"{name} is a {base.__name__}" for base in kind.__bases__)
    elif dataclasses.is_dataclass(kind):
        yield from (f"{name}.{f.name}: field {i}" for i, f in enumerate(dataclasses.fields(kind)))
    else:
        yield from signature(name, kind)
    for member, value in (vars(kind) | getattr(instance, "__dict__", {})).items():
        if not member.startswith("_"):
            whole = f"{name}.{member}"
            yield from signature(whole, value) if inspect.isfunction(value) else [whole]


def python():
    session = tegula.InferenceSession(DEMO)
    objects = (session, session.model, tegula.Context(session.model), tegula.Buffer(0, 1))
    instances = {type(each): each for each in objects}
    yield "__version__"
    assert tegula.__version__
    for name in sorted({*tegula.__all__, *(n for n in vars(tegula) if not n.startswith("_"))}):
        value = getattr(tegula, name)
        if inspect.isclass(value):
            yield from class_members(name, value, instances.get(value))
        else:
            yield from signature(name, value) if callable(value) else [name]
    for module in sorted(Path(tegula.__file__).parent.glob("[!_]*.py")):
        yield f"module {module.stem}"


def flags_of(command):
    """Each flag of the help, whether it takes a value or is required, and each word it takes."""
    text = output_of(*command.split(), "--help")
    yield command
    for names, rest in re.findall(r"^  (-[\w-]+(?:, ?-[\w-]+)*)( \S.*?)?(?:  |$)", text, re.M):
        value = re.sub(r"(REQUIRED|Needs:|Excludes:).*", "", rest).strip()
        for name in re.split(", ?", names):
            flag = f"{command} {name}"
            yield flag + " VALUE" * bool(value) + " (required)" * ("REQUIRED" in rest)
        if words := re.search(r"\{([\w,]+)\}|^([a-z0-9]+(?:\|[a-z0-9]+)+)", value):
            yield from (f"{flag} {word}" for word in re.split("[,|]", words[1] or words[2]))
    for ignored in re.findall(r"Accepted and not needed:(.*)", text, re.S):
        for name, value in re.findall(r"(-\w+)( [A-Z]+)?", ignored):
            yield f"{command} {name}" + " VALUE" * bool(value)


def flags():
    listing = output_of("tegula", "--help").partition("Subcommands:")[2]
    commands = [f"tegula {name}" for name in re.findall(r"^  (\w+)", listing, re.M)]
    for command in ("tegula", *commands, "tegula-sweep", "tegula-emulator", "dla_aot_splitter"):
        yield from flags_of(command)


INTERFACES = {
    each.__name__: each
    for each in (symbols, c_headers, cpp_headers, firmware, python, flags, json_keys)
}


def listed(folder, name):
    path = LISTS / folder / f"{name}.txt"
    return path.read_text().splitlines() if path.exists() else []


def write_list(folder, name, lines):
    path = LISTS / folder / f"{name}.txt"
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))
    if not lines:
        path.unlink()


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, promises in INTERFACES.items():
            lines = list(dict.fromkeys(promises()))
            if "--release" in sys.argv:
                write_list("released", name, lines)
            released = set(listed("released", name))
            write_list("unreleased", name, [line for line in lines if line not in released])


if __name__ == "__main__":
    main()
