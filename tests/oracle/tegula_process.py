"""Runs a model on tegula, in a process without TensorFlow where that is needed."""

import functools
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import tegula


def run_here(flatbuffer, backends, feeds):
    session = tegula.InferenceSession(flatbuffer, backends)
    return [session.run(None, dict(enumerate(feed))) for feed in feeds]


@functools.cache
def other_process():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def run_tegula(flatbuffer, backends, feeds):
    """PoCL crashes in a process that has loaded TensorFlow, since each brings its own LLVM."""
    if "opencl" in backends:
        return other_process().submit(run_here, flatbuffer, backends, feeds).result()
    return run_here(flatbuffer, backends, feeds)
