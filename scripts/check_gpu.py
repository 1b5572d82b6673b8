#!/usr/bin/env python3
"""Tests, tunes and times tegula on this machine's OpenCL device, and writes a short report.

It runs from the folder that `make check-gpu` builds, and needs only Python and the device's driver.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
TESTS = "*opencl*:OpenCl*"
# Each process opens the device for itself.
MOST_PROCESSES = 12


def tegula(*arguments: str) -> Any:
    """Bad news comes with its answer. A failure without one raises."""
    done = subprocess.run(
        [HERE / "bin/tegula", *arguments, "--json"], capture_output=True, text=True, check=False
    )
    if not done.stdout:
        raise RuntimeError(
            done.stderr.strip().splitlines()[-1] if done.stderr else f"status {done.returncode}"
        )
    return json.loads(done.stdout)


def conformance() -> tuple[list[str], bool]:
    shards = min(os.cpu_count() or 1, MOST_PROCESSES)

    def run_shard(index: int) -> subprocess.CompletedProcess[str]:
        shard = {"GTEST_TOTAL_SHARDS": str(shards), "GTEST_SHARD_INDEX": str(index)}
        command = [str(HERE / "bin/tegula_conformance_tests"), f"--gtest_filter={TESTS}"]
        return subprocess.run(
            command,
            env=os.environ | shard,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )

    with ThreadPoolExecutor(shards) as pool:
        runs = list(pool.map(run_shard, range(shards)))
    log = "".join(run.stdout for run in runs)
    (HERE / "conformance.log").write_text(log)
    passed, failed, skipped = (
        re.findall(rf"^\[ +{word} +\] ([^\s,]+).* ms\)$", log, re.M)
        for word in ("OK", "FAILED", "SKIPPED")
    )
    lines = [f"Conformance: {len(passed)} passed, {len(failed)} failed, {len(skipped)} skipped."]
    lines += [f"- {name} failed" for name in failed]
    lines += [
        f"- a test process ended with signal {-run.returncode}"
        for run in runs
        if run.returncode < 0
    ]
    return lines, bool(passed) and all(run.returncode == 0 for run in runs)


def layer_table(tuning: Any) -> list[str]:
    lines = [
        "| layer | op | alike | default ms | tuned ms | of peak | kernel |",
        "|---|---|--:|--:|--:|--:|---|",
    ]
    for layer in tuning["layers"]:
        if "kernel" not in layer:
            continue
        share = layer["macs"] / layer["milliseconds"] * 1e3 / layer["peak_macs_per_second"]
        default = layer["trials"][0].get("milliseconds", float("nan"))
        name = layer["name"][-24:].replace("|", " ")
        lines.append(
            f"| {name} | {layer['op']} | {layer['count']} | {default:.4f} "
            f"| {layer['milliseconds']:.4f} | {share:.0%} | {layer['kernel']} |"
        )
    return lines


def benchmark(model: list[str], seconds: float) -> tuple[list[str], bool]:
    on_device = [*model, "--backends=opencl,cpu"]
    default = tegula("bench", *on_device)
    tuning = tegula(
        "tune", *on_device, f"--seconds={seconds}", f"--threads={min(os.cpu_count() or 1, 256)}"
    )
    tuned = tegula("bench", *on_device)
    rows = tegula("profile", *on_device)["layers"]
    transfers = sum(row["milliseconds"] for row in rows if row["op"] == "TRANSFER")
    kernels = sum(row["milliseconds"] for row in rows) - transfers
    at_peak = sum(
        1e3 * one["count"] * one["macs"] / one["peak_macs_per_second"] for one in tuning["layers"]
    )
    rejected = sorted(
        {
            f"- {trial['kernel']}: {trial['outcome']}"
            for layer in tuning["layers"]
            for trial in layer["trials"]
            if trial["outcome"] != "right"
        }
    )
    lines = [
        f"Measured peak: {tuning['float32_macs_per_second'] / 1e9:,.0f} GMAC/s in float32, and "
        f"{tuning['int8_macs_per_second'] / 1e9:,.0f} in int8 with {tuning['multiplication']}.",
        f"The first load takes {default['load_ms'] / 1e3:.1f} s, "
        f"and a later one {tuned['load_ms'] / 1e3:.2f} s.",
        f"A run takes {default['median_ms']:.3f} ms with the default kernels, and "
        f"{tuned['median_ms']:.3f} ms tuned{'' if tuning['complete'] else ' in part'}: "
        f"{at_peak / tuned['median_ms']:.0%} of the peak.",
        f"In a profile, transfers take {transfers:.3f} ms, and layers {kernels:.3f} ms: "
        f"{at_peak / kernels:.0%} of the peak.",
        *rejected,
        "",
        *layer_table(tuning),
    ]
    return lines, not rejected


def report(models: list[list[str]], seconds: float) -> tuple[list[str], bool]:
    found = tegula("devices")["opencl"]
    if "reason" in found:
        raise RuntimeError(found["reason"])
    (device,) = (one for one in found["devices"] if one["chosen"])
    version = subprocess.check_output([HERE / "bin/tegula", "--version"], text=True).strip()
    kind = "a GPU" if device["gpu"] else "not a GPU"
    lines = [
        f"# {version} on {device['name']}",
        "",
        f"{device['platform']}, {device['driver']}; {kind}, with {device['units']} compute units.",
    ]
    sections = []
    is_good = True
    # The models come first, so that their first loads find no kernel built.
    for model in models:
        name = " ".join([Path(model[0]).name, *model[1:]])
        print(f"Tuning and timing {name}", file=sys.stderr)
        try:
            own, is_right = benchmark(model, seconds)
        except RuntimeError as error:
            own, is_right = [str(error)], False
        sections += ["", f"## {name}", "", *own]
        is_good &= is_right
    print("Running the conformance suite", file=sys.stderr)
    summary, passes = conformance()
    return [*lines, *summary, *sections], is_good and passes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models",
        nargs="*",
        help="in place of the built-in two; options may follow a file, in its quotes",
    )
    parser.add_argument("--seconds", type=float, default=120, help="for tuning each model")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TEGULA_CACHE_DIR"] = scratch
        os.environ["TEGULA_SOURCE_DIR"] = str(HERE)
        os.environ["LD_LIBRARY_PATH"] = ":".join(
            filter(None, [str(HERE / "lib"), os.environ.get("LD_LIBRARY_PATH")])
        )
        models = [
            [model] if Path(model).exists() else shlex.split(model) for model in options.models
        ]
        if not models:
            subprocess.run([HERE / "bin/tegula_gpu_models", scratch], check=True)
            models = [[str(path)] for path in sorted(Path(scratch).glob("*.tgl"))]
        try:
            lines, is_good = report(models, options.seconds)
        except RuntimeError as error:
            sys.exit(f"error: {error}")
    text = "\n".join(lines) + "\n"
    print(text)
    (HERE / "report.md").write_text(text)
    verdict = "Every result is right" if is_good else "Something failed"
    print(f"{verdict}. The report is in {HERE / 'report.md'}")
    return 0 if is_good else 1


if __name__ == "__main__":
    sys.exit(main())
