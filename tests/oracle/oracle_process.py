"""Answers pickled requests with one runtime's outputs. It runs in that runtime's environment."""

import os
import pickle
import sys
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path

REQUIREMENTS = Path(__file__).parents[2] / "requirements"


# By `has_reference_kernel`. None asks for what people run, which is XNNPACK where it can.
RESOLVERS = {True: "BUILTIN_REF", False: "BUILTIN_WITHOUT_DEFAULT_DELEGATES", None: "AUTO"}


def with_interpreter(interpreter_class, resolvers):
    def run(flatbuffer, feeds, has_reference_kernel):
        resolver = RESOLVERS[has_reference_kernel]
        interpreter = interpreter_class(
            model_content=flatbuffer, experimental_op_resolver_type=resolvers[resolver]
        )
        interpreter.allocate_tensors()
        for feed in feeds:
            for details, values in zip(interpreter.get_input_details(), feed, strict=True):
                interpreter.set_tensor(details["index"], values)
            interpreter.invoke()
            yield [interpreter.get_tensor(out["index"]) for out in interpreter.get_output_details()]

    return run


def tflite():
    import tensorflow as tf

    return with_interpreter(tf.lite.Interpreter, tf.lite.experimental.OpResolverType)


def litert():
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    return with_interpreter(Interpreter, OpResolverType)


def tflm():
    from tflite_micro.python.tflite_micro import runtime

    def run(flatbuffer, feeds, _):
        count = runtime.schema_fb.Model.GetRootAs(flatbuffer).Subgraphs(0).OutputsLength()
        interpreter = runtime.Interpreter.from_bytes(flatbuffer, arena_size=8 << 20)
        for feed in feeds:
            for index, values in enumerate(feed):
                interpreter.set_input(values, index)
            interpreter.invoke()
            yield [interpreter.get_output(index).copy() for index in range(count)]

    return run


RUNTIMES = {
    "tflite": (tflite, "tensorflow-cpu"),
    "litert": (litert, "ai-edge-litert"),
    "tflm": (tflm, "tflite-micro"),
}


def answer(run, request):
    """The outputs of each step, or why there are none. A kernel may abort, hence the fork."""
    with tempfile.TemporaryFile() as reply, tempfile.TemporaryFile() as log:
        child = os.fork()
        if child == 0:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
            try:
                pickle.dump(list(run(*request)), reply)
                reply.flush()
                os._exit(0)
            except Exception as error:
                print(error, file=sys.stderr, flush=True)
            finally:
                os._exit(1)
        status = os.waitpid(child, 0)[1]
        reply.seek(0)
        log.seek(0)
        if status == 0:
            return pickle.load(reply)
        return f"status {status}: {log.read().decode(errors='replace')[-600:]}"


def load_pinned(numerics, environment):
    load, package = RUNTIMES[numerics]
    pins = (REQUIREMENTS / f"{environment}.txt").read_text().split()
    assert f"{package}=={version(package)}" in pins, "other versions round differently"
    return load()


def main(numerics, environment):
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    run = load_pinned(numerics, environment)
    while sys.stdin.buffer.peek(1):
        pickle.dump(answer(run, pickle.load(sys.stdin.buffer)), replies)
        replies.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
