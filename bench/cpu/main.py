"""Times the cpu backend beside LiteRT, ONNX Runtime and OpenVINO, and prints Markdown tables."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import chart
from growth import growth_rows
from litert_models import TEGULA
from race import Entry, race
from runtimes import MOST_COUNTED_RATIO
from subjects import EIGHT_BIT, FLOAT, OTHER, Subject, default_suites, named, subject

THREADS = (1, 2)


@dataclass
class Result:
    subject: Subject
    entries: list[Entry]

    def of(self, runtime: str, threads: int = 1) -> Entry | None:
        return next((e for e in self.entries if (e.runtime, e.threads) == (runtime, threads)), None)

    def own(self, threads: int = 1) -> Entry:
        entry = self.of("tegula", threads)
        if entry is None:
            raise SystemExit(f"error: tegula could not run {self.subject.name}")
        return entry

    def fastest_peer(self, threads: int) -> Entry:
        peers = [e for e in self.entries if e.runtime != "tegula" and e.threads <= threads]
        if not peers:
            raise SystemExit(f"error: no peer could run {self.subject.name}")
        return max(peers, key=self.own(threads).times)

    def ratio(self, threads: int) -> float:
        return self.fastest_peer(threads).times(self.own(threads))


def measure(each: Subject, rounds: int) -> Result:
    print(f"timing {each.name}", file=sys.stderr)
    native = "ONNX Runtime" if each.model.suffix == ".onnx" else "LiteRT"
    models = {"tegula": each.model, native: each.for_peers, "OpenVINO": each.for_peers}
    entries = [
        Entry(name, model, n, each.inputs) for n in THREADS for name, model in models.items()
    ]
    return Result(each, race(entries, rounds))


def print_table(heads: list[str], rows: list[list[str]]) -> None:
    print()
    print("| " + " | ".join(heads) + " |\n|---|" + "--:|" * (len(heads) - 1))
    for row in rows:
        print("| " + " | ".join(row) + " |")


def print_speed(kind: str, results: list[Result], peak: float) -> None:
    rows = []
    for result in results:
        rows.append([result.subject.name])
        for threads in THREADS:
            peer = result.fastest_peer(threads)
            own_ms, ratio = 1000 * result.own(threads).seconds, result.ratio(threads)
            rows[-1] += [f"{own_ms:#.3g}", peer.runtime, f"{ratio:.2f}"]
        share = f"{result.subject.macs / result.own().seconds / peak:.0%}" if peak else ""
        rows[-1] += [f"{result.own(1).times(result.own(2)):.2f}", share]
    heads = [head for n in ("1 thread", "2 threads") for head in (f"ms, {n}", "peer", "ratio")]
    print_table([f"{kind} model", *heads, "2 over 1", "of peak"], rows)


def print_means(groups: dict[str, list[Result]]) -> None:
    rows = []
    for title, results in groups.items():
        rows.append([title, str(len(results))])
        for threads in THREADS:
            ratios = {result.subject.name: result.ratio(threads) for result in results}
            mean = statistics.geometric_mean(min(r, MOST_COUNTED_RATIO) for r in ratios.values())
            worst = min(ratios, key=ratios.__getitem__)
            rows[-1] += [f"**{mean:.2f}**", f"{ratios[worst]:.2f} ({worst})"]
    print_table(["models", "count", "mean, 1 thread", "lowest", "mean, 2 threads", "lowest"], rows)


def print_costs(results: list[Result]) -> None:
    rows = []
    for result in results:
        peer = result.of("LiteRT") or result.of("ONNX Runtime") or result.fastest_peer(1)
        pair = (result.own(), peer)
        loads = [f"{1000 * entry.load_seconds:.1f}" for entry in pair]
        peaks = [f"{entry.peak_bytes / 1e6:.1f}" for entry in pair]
        rows.append([result.subject.name, peer.runtime, *loads, *peaks])
    print_table(["model", "peer", "load ms", "peer's", "peak MB", "peer's"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="files, or folders of NAME/model.*")
    parser.add_argument("--zoo", type=Path, help="the zoo's folder, timed if no models are named")
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--chart", type=Path, required=True)
    arguments = parser.parse_args()

    isa, *rates = subprocess.check_output([TEGULA.with_name("tegula_mac_peak")], text=True).split()
    peaks = {EIGHT_BIT: float(rates[0]), FLOAT: float(rates[1]), OTHER: 0}
    print(f"{isa}: one core peaks at {peaks[EIGHT_BIT] / 1e9:.0f} GMAC/s in bytes", end=" ")
    print(f"and {peaks[FLOAT] / 1e9:.0f} in floats", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        given = {"given": named(arguments.models)}
        suites = {
            suite: [measure(subject(*model, scratch), arguments.rounds) for model in models.items()]
            for suite, models in (
                given if arguments.models else default_suites(arguments.zoo)
            ).items()
        }
        growth = growth_rows(scratch, arguments.rounds)

    results = [result for suite in suites.values() for result in suite]
    groups, charted = {}, {}
    for kind, peak in peaks.items():
        for suite, members in ({**suites, "all": results} if len(suites) > 1 else suites).items():
            if own := [result for result in members if result.subject.kind == kind]:
                groups[f"{kind}, {suite}"] = own
        if own:
            print_speed(kind, own, peak)
            if kind != OTHER:
                charted[kind] = {r.subject.name: [r.ratio(n) for n in THREADS] for r in own}
    print_means(groups)
    print_costs(results)
    print_table(["type", "10x batch: time", "memory", "10x pixels: time", "memory"], growth)
    if charted:
        caption = f"times as fast as the fastest of LiteRT, ONNX Runtime and OpenVINO ({isa})"
        chart.draw(charted, caption, arguments.chart)
        print(f"\nwrote {arguments.chart}")


if __name__ == "__main__":
    main()
