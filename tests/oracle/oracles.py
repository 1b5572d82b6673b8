"""Runs models on TensorFlow Lite here, and on TFLite Micro and LiteRT in processes of their own."""

import functools
import pickle
import subprocess
from pathlib import Path

from oracle_process import load_pinned

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
ENVIRONMENTS = {"tflite": "oracle", "tflm": "tflm", "litert": "bench"}


class Refused(Exception):
    pass


@functools.cache
def tensorflow_lite():
    return load_pinned("tflite", ENVIRONMENTS["tflite"])


@functools.cache
def process_of(numerics):
    """It ends when its input closes."""
    environment = ENVIRONMENTS[numerics]
    python = ROOT / "build" / "venv" / environment / "bin" / "python"
    assert python.exists(), f"run: scripts/setup.sh {environment}"
    command = [python, HERE / "oracle_process.py", numerics, environment]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def run_oracle(numerics, flatbuffer, feeds, has_reference_kernel=True):
    """A list of outputs for each list of inputs. State lasts from one to the next."""
    if numerics == "tflite":
        return list(tensorflow_lite()(flatbuffer, feeds, has_reference_kernel))
    return run_apart(numerics, flatbuffer, feeds, has_reference_kernel)


def run_apart(numerics, flatbuffer, feeds, has_reference_kernel=True):
    """The same in the runtime's own process, so that a kernel that aborts only refuses."""
    process = process_of(numerics)
    pickle.dump((flatbuffer, feeds, has_reference_kernel), process.stdin)
    process.stdin.flush()
    reply = pickle.load(process.stdout)
    if isinstance(reply, str):
        raise Refused(f"{numerics}: {reply}")
    return reply
