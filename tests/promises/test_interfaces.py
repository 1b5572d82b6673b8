"""A program written against a release keeps working in every later one."""

import pytest
from headers import c_promises, code_of, cpp_promises
from interfaces import INTERFACES, released
from json_keys import OPENCL_KEYS


@pytest.mark.parametrize("name", INTERFACES)
def test_what_is_public_is_what_was_released(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public, promised = set(INTERFACES[name]()), set(released(name))
    if not any(line.startswith(OPENCL_KEYS) for line in public):
        promised = {line for line in promised if not line.startswith(OPENCL_KEYS)}
    if gone := sorted(promised - public):
        pytest.fail("released, and now gone or changed:\n" + "\n".join(gone))
    if new := sorted(public - promised):
        pytest.fail(
            "public, but not listed. Make these private, or promise them for good with "
            "tests/promises/interfaces.py:\n" + "\n".join(new)
        )


def test_every_exported_symbol_is_declared_in_a_listed_header():
    declarations = "\n".join(released("c_headers") + released("firmware"))
    names = {line.split()[1].partition("@")[0] for line in released("symbols")}
    assert [name for name in names if f" {name}(" not in declarations] == []


C = "enum { A, B = 4, C }; typedef struct { int x, y; } s; int f(int a); /* f */"
CPP = "namespace n { class K { public: void f(int a = {}) { g(); } private: int b_; }; }"


@pytest.mark.parametrize(
    ("header", "old", "new", "breaks"),
    [
        (C, "B = 4, C", "B = 4, D, C", True),
        (C, "C }", "C, D }", False),
        (C, "x, y", "y, x", True),
        (C, "x, y;", "x, y; int z;", False),
        (C, "int a", "long a", True),
        (C, "/* f */", "", False),
        (CPP, " = {}", "", True),
        (CPP, "public:", "protected:", True),
        (CPP, "g();", "h();", False),
        (CPP, "int b_", "long c_", False),
    ],
)
def test_a_breaking_change_to_a_header_loses_a_line(header, old, new, breaks):
    read = c_promises if header is C else lambda text: cpp_promises(code_of(text))
    assert bool(set(read(header)) - set(read(header.replace(old, new)))) == breaks
