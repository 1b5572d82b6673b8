"""`tegula compare`."""

import json
from pathlib import Path

import pytest
from programs import DEMO, json_of, tegula

TRAFFIC = ["macs", "dram_read_bytes", "dram_write_bytes", "sram_read_bytes", "sram_write_bytes"]


def save(path, *layers):
    """Each layer is a name and its cycles, or on the host its milliseconds as a float."""
    rows = [
        dict.fromkeys(TRAFFIC, 0)
        | {"name": name, "backend": "npu", "running_cycles": cost, "milliseconds": cost / 1e6}
        for name, cost in layers
    ]
    for row, (_, cost) in zip(rows, layers, strict=True):
        if isinstance(cost, float):
            row.update(backend="cpu", running_cycles=0, milliseconds=cost)
    keys = [*TRAFFIC, "running_cycles", "milliseconds"]
    total = {key: sum(row[key] for row in rows) for key in keys}
    Path(path).write_text(json.dumps({"total": total, "layers": rows}))
    return path


@pytest.mark.parametrize(
    ("cycles", "threshold", "status"),
    [(650, "5", 0), (651, "5", 1), (651, "5.2%", 0), (600, "0", 0), (601, "0", 1), (10, "0", 0)],
)
def test_the_threshold_sets_the_status(cycles, threshold, status):
    old, new = save("old", ("a", 400), ("b", 600)), save("new", ("a", 400), ("b", cycles))
    report = json_of("compare", old, new, "--threshold", threshold, status=status)
    assert report["passed"] == (status == 0)
    assert report["total"]["change_percent"] == pytest.approx((cycles - 600) / 10)
    assert [row["name"] for row in report["layers"]] == ["b"] * (cycles != 600)
    tegula("compare", old, new)


def test_layers_go_by_name_and_the_largest_change_comes_first():
    old = save("old", ("gone", 5), ("twice", 10), ("twice", 20))
    new = save("new", ("twice", 10), ("twice", 120), ("fresh", 50))
    rows = [(r["name"], r["old"], r["new"]) for r in json_of("compare", old, new)["layers"]]
    assert rows == [("twice", 20, 120), ("fresh", None, 50), ("gone", 5, None)]
    text = tegula("compare", old, new).stdout
    assert "+500.00%" in text and "added" in text and "removed" in text


def test_a_layer_that_leaves_the_npu_is_no_gain():
    old, new = save("old", ("a", 400), ("b", 600)), save("new", ("a", 400), ("b", 0.0001))
    failed = tegula("compare", old, new, "--threshold", "5", status=1)
    assert "layer 'b' moved from npu to cpu" in failed.stderr
    tegula("compare", old, new, "--threshold", "5", "--metric", "milliseconds")


def test_host_profiles_are_compared_by_time():
    old, new = save("old", ("a", 1.0)), save("new", ("a", 1.5))
    assert json_of("compare", old, new, "--threshold", "40", status=1)["metric"] == "milliseconds"


def test_it_reads_what_profile_prints():
    Path("slow.json").write_text('{"dram_bytes_per_cycle": 0.5}')
    Path("old").write_text(tegula("profile", DEMO, "--json").stdout)
    Path("same").write_text(tegula("profile", DEMO, "--json", "--by", "instruction").stdout)
    # As PowerShell saves it.
    slow = tegula("profile", DEMO, "--json", "--target", "slow.json").stdout
    Path("new").write_text(slow, encoding="utf-16")
    assert json_of("compare", "old", "same", "--threshold", "0")["layers"] == []
    assert (
        "running_cycles grew" in tegula("compare", "old", "new", "--threshold=9", status=1).stderr
    )


@pytest.mark.parametrize(
    "text",
    ["", "[]", "7", "{", '{"total": {}, "layers": []}', '{"layers": 3}', "[" * 100_000],
    ids=lambda text: text[:12],
)
def test_any_other_file_is_refused_by_name(text):
    Path("other").write_text(text)
    assert "other: it is not" in tegula("compare", save("old", ("a", 1)), "other", status=1).stderr


@pytest.mark.parametrize("option", ["--threshold=-1", "--threshold=nan", "--metric=speed"])
def test_a_bad_option_is_wrong_usage(option):
    tegula("compare", save("old", ("a", 1)), "old", option, status=2)
