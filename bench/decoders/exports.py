"""Makes each runtime's files from the published models. What is already there is kept."""

import pydoc_data.topics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "build" / "decoders"
SMOL, WHISPER = "HuggingFaceTB/SmolLM2-135M-Instruct", "openai/whisper-tiny"
STATE = {"present.*": "past_key_values.*"}


def made(name: str, make: Callable[[Path], object]) -> Path:
    if not (place := FOLDER / name).exists():
        print(f"making {name}", file=sys.stderr)
        FOLDER.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
            make(Path(scratch) / name)
            (Path(scratch) / name).rename(place)
    return place


def quietly(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(done.stdout + done.stderr)


def published(repository: str) -> Path:
    return Path(
        snapshot_download(
            repository, allow_patterns=["*.json", "*.txt", "*.model", "model.safetensors"]
        )
    )


def plain(repository: str, task: str = "text-generation-with-past") -> Path:
    """Optimum's export, which needs an older Transformers than the other tools."""
    program = ROOT / "build" / "venv" / "optimum" / "bin" / "optimum-cli"
    return made(
        repository.split("/")[1],
        lambda to: quietly(
            program, "export", "onnx", "-m", published(repository), "--task", task, to
        ),
    )


def plain_whisper() -> Path:
    return plain(WHISPER, "automatic-speech-recognition-with-past")


def genai(precision: str, last_position: bool = False) -> Path:
    builder = (sys.executable, "-m", "onnxruntime_genai.models.builder", "-e", "cpu")
    extra = ("--extra_options", "prune_lm_head=true") if last_position else ()
    return made(
        f"genai_{precision}{'_last' * last_position}",
        lambda to: quietly(
            *builder, "-i", published(SMOL), "-o", to, "-c", to.parent, "-p", precision, *extra
        ),
    )


def windows_of(text: str, count: int, length: int = 512) -> NDArray[np.int64]:
    tokens = Tokenizer.from_file(str(published(SMOL) / "tokenizer.json")).encode(text).ids
    return np.array(tokens[: count * length], np.int64).reshape(count, length)


def quantized(scheme: str) -> Path:
    """Calibrated on Python's reference manual, which no test reads."""
    import tegula

    def make(to: Path) -> None:
        samples = windows_of("\n".join(pydoc_data.topics.topics.values()), 192)[::6]
        feeds = [{"input_ids": sample[None]} for sample in samples]
        tegula.compile(
            genai("fp32") / "model.onnx", to, quantize=scheme, calibration=feeds, threads=2
        )

    return made(f"smol_{scheme}.tgl", make)
