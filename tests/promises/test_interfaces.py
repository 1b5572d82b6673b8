"""A program that follows a release's manual keeps working, or the changelog says how to upgrade."""

import re

import pytest
from checkout import ROOT
from headers import c_promises, code_of, cpp_promises
from interfaces import INTERFACES, listed
from json_keys import OPENCL_KEYS

# A released line that no longer holds, and the bold start of the changelog's entry for it.
BREAKS: dict[str, str] = {}


def entries_of(changelog):
    """Of the newest release."""
    newest = re.split(r"^## .*", changelog, flags=re.M)[1]
    return [" ".join(entry.split()) for entry in re.findall(r"^- (.*\n(?:  .*\n)*)", newest, re.M)]


def unanswered(gone, breaks, changelog):
    steps = [entry for entry in entries_of(changelog) if "*Upgrade:*" in entry]
    return sorted(
        line
        for line in gone
        if line not in breaks or not any(entry.startswith(f"**{breaks[line]}") for entry in steps)
    )


@pytest.mark.parametrize("name", INTERFACES)
def test_what_was_released_holds_or_has_an_upgrade_step(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public, promised = set(INTERFACES[name]()), set(listed("released", name))
    if not any(line.startswith(OPENCL_KEYS) for line in public):
        promised = {line for line in promised if not line.startswith(OPENCL_KEYS)}
    if gone := unanswered(promised - public, BREAKS, (ROOT / "CHANGELOG.md").read_text()):
        pytest.fail("released, and now gone or changed with no upgrade step:\n" + "\n".join(gone))
    if new := sorted(public - promised - set(listed("unreleased", name))):
        pytest.fail(
            "public, but not listed. Make these private, or list them with "
            "tests/promises/interfaces.py:\n" + "\n".join(new)
        )


def test_a_break_needs_an_upgrade_step_in_the_newest_release():
    changelog = (
        "## 3\n- **A is gone.** So\n  *Upgrade:* use B.\n- **C is gone.**\n"
        "## 2\n- **D is gone.** *Upgrade:* use E.\n"
    )
    breaks = {"a": "A is gone", "c": "C is gone", "d": "D is gone"}
    assert unanswered("acdf", breaks, changelog) == ["c", "d", "f"]


def test_each_entry_of_the_changelog_has_its_upgrade_step():
    entries = entries_of((ROOT / "CHANGELOG.md").read_text())
    assert entries
    assert [entry for entry in entries if "*Upgrade:*" not in entry] == []


def test_every_exported_symbol_is_declared_in_a_listed_header():
    def lines(name):
        return listed("released", name) + listed("unreleased", name)

    declarations = "\n".join(lines("c_headers") + lines("firmware"))
    names = {line.split()[1].partition("@")[0] for line in lines("symbols")}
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
