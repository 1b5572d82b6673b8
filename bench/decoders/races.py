"""Times prefill and decode beside llama.cpp and ONNX Runtime GenAI. Each has its own process."""

import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import exports
import numpy as np
from ggml_files import llama_file

Round = list[float]  # Seconds of the prefill, seconds of a token, and peak bytes.
CACHE_BYTES_PER_POSITION = 30 * 2 * 3 * 64 * 2


def bandwidth(threads: int, size: int) -> float:
    """Bytes per second of the best of several passes that only read so much memory."""
    parts = np.split(np.ones(size // (8 * threads) * threads, np.int64), threads)
    times = []
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(20):
            start = time.perf_counter()
            list(pool.map(np.bitwise_or.reduce, parts))
            times.append(time.perf_counter() - start)
    return size / min(times)


def race(
    models: dict[str, tuple[str, Path]], threads: int, length: int, rounds: int
) -> dict[str, list[Round]]:
    program = Path(__file__).with_name("players.py")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    workers = {
        title: subprocess.Popen(
            [sys.executable, program, name, model, str(threads), str(length)], text=True, **pipes
        )  # type: ignore[call-overload]
        for title, (name, model) in models.items()
    }
    results: dict[str, list[Round]] = {title: [] for title in models}
    for _ in range(1 + rounds):
        for title, worker in workers.items():
            print(file=worker.stdin, flush=True)
            results[title].append([float(word) for word in worker.stdout.readline().split()])
            if not results[title][-1]:
                raise SystemExit(f"error: {title} failed; run {program} to see why")
            time.sleep(0.2)  # Its threads may still be spinning.
    for worker in workers.values():
        worker.communicate()
    return {title: own[1:] for title, own in results.items()}


def print_races(rounds: int, lengths: list[int]) -> None:
    speeds = "prefill, tokens/s | ratio | decode, tokens/s | ratio | of the limit"
    print(f"| bits | cache | threads | model | {speeds} | peak MB |")
    print("|--:|--:|--:|---|" + "--:|" * 6)
    for bits in (4, 8):
        gguf = llama_file(f"Q{bits}_0")
        own = {f"tegula, w{bits}": ("tegula", exports.quantized(f"w{bits}"))}
        if bits == 4:
            own["tegula, GenAI's file"] = ("tegula", exports.genai("int4") / "model.onnx")
        peers = {
            "llama.cpp": ("llama.cpp", gguf),
            "llama.cpp, flash": ("llama.cpp, flash", gguf),
            "GenAI": ("GenAI", exports.genai(f"int{bits}", last_position=True)),
        }
        for length, threads in ((length, threads) for length in lengths for threads in (1, 2)):
            results = race(
                own | peers, threads, length, rounds if length < 1000 else (rounds + 1) // 2
            )
            for title, times in results.items():
                prefill, token, peak = np.median(times, axis=0)
                cells = [f"{length / prefill:.0f}", "", f"{1 / token:.0f}", "", ""]
                if title in own:
                    for phase in (0, 1):
                        ratios = (
                            statistics.median(
                                theirs[phase] / ours[phase]
                                for theirs, ours in zip(results[peer], times, strict=True)
                            )
                            for peer in peers
                        )
                        cells[2 * phase + 1] = f"{min(ratios):.2f}"
                    size = bytes_per_token(own[title][1]) + length * CACHE_BYTES_PER_POSITION
                    cells[4] = f"{size / token / bandwidth(threads, size):.0%}"
                row = (bits, length, threads, title, *cells, f"{peak / 1e6:.0f}")
                print("|", " | ".join(map(str, row)), "|", flush=True)


def bytes_per_token(model: Path) -> int:
    """The weights as tegula holds them: steps, and a bfloat16 scale for each block."""
    layers, table = 30 * (576 * (960 + 576) + 3 * 576 * 1536), 49152 * 576
    if model.suffix == ".onnx":
        return (layers + table) * 9 // 16
    return table + (layers * 9 // 16 if "w4" in model.name else layers)
