"""The command line."""

import argparse
import importlib.util
import json
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from .. import __version__
from .._errors import ArgumentError, Error
from . import pareto, tables
from .files import INTERRUPTS, write_together, writing
from .journal import Journal
from .points import make_points, package, parse_axes, targets_of
from .program import Refusal, WrongUsage, call

_FAILED, _WRONG_USAGE, _INTERRUPTED = 1, 2, 130
_EXTRA_MODULES = ("dask", "distributed", "matplotlib", "tqdm")
_PLOT_KINDS = ("svg", "png", "pdf")
# These mean what they do to `tegula compile`.
_QUANTIZING_OPTIONS = (
    "quantize",
    "calibration",
    "keep-float",
    "max-error",
    "pixels",
    "mean",
    "std",
)
_MODEL_OPTIONS = ("shape", "numerics", "signature", "state", "outputs", "io", *_QUANTIZING_OPTIONS)
# Models and weights. OpenVINO keeps its weights in a `.bin`.
_MODEL_SUFFIXES = (".tgl", ".onnx", ".tflite", ".circle", ".xml", ".bin", ".data", ".onnx_data")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ArgumentError(message)

    def _print_message(self, message: str, file: object = None) -> None:
        _print(message)  # argparse's own ignores a failed write.


def _parse() -> argparse.Namespace:
    parser = _Parser(prog="tegula-sweep", description="Profiles models on many NPU targets.")
    add = parser.add_argument
    add("models", metavar="MODEL", nargs="+", help="source models or packages")
    add(
        "--vary",
        metavar="KEY=V1,V2",
        action="append",
        required=True,
        help="a key of a target file, or base, and its values; each repeat multiplies the points",
    )
    add("--target", metavar="NAME|FILE.json", help="gives the other keys (default: npu1)")
    add("--backends", metavar="LIST", default="npu,cpu", help="default: %(default)s")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on that Dask cluster")
    where.add_argument("--jobs", metavar="N", type=int, help="points at once (default: all cores)")
    add(
        "--results",
        metavar="FILE",
        type=Path,
        default=Path("tegula-sweep.jsonl"),
        help="keeps each finished point, so that a sweep resumes (default: %(default)s)",
    )
    add("--json", action="store_true", help="print one JSON document")
    add("--csv", metavar="FILE", type=Path, help="write the points for a spreadsheet")
    add("--plot", metavar="FILE", type=Path, help="write the Pareto plot: .svg, .png or .pdf")
    add("--version", action="version", version=f"tegula-sweep {__version__}")
    group = parser.add_argument_group("as for `tegula compile`")
    for name in _MODEL_OPTIONS:
        group.add_argument(f"--{name}", action="append", default=[], dest=name)
    # argparse would take this value for an option.
    words = "\0".join(sys.argv[1:]).replace("--pixels\0-1..1", "--pixels=-1..1")
    return parser.parse_intermixed_args(words.split("\0") if words else [])


def _kind_of(plot: Path) -> str:
    return plot.suffix[1:].lower()


def _may_be_weights(path: Path) -> bool:
    """An ONNX model's can have any name."""
    if not path.is_file() or _kind_of(path) in ("csv", *_PLOT_KINDS):
        return False
    with path.open("rb") as file:
        return b"\0" in file.read(4096)


def _check(options: argparse.Namespace) -> None:
    """Whatever would otherwise fail only after the work."""
    if options.jobs is not None and options.jobs < 1:
        raise ArgumentError(f"--jobs must be at least 1, not {options.jobs}")
    if options.scheduler is not None and not options.scheduler.strip():
        # Given no address, Dask would start a cluster that anyone on this machine can use.
        raise ArgumentError("--scheduler needs an address; leave it out to run on this machine")
    if options.plot and _kind_of(options.plot) not in _PLOT_KINDS:
        raise ArgumentError(f"--plot {options.plot}: its name must end in .svg, .png or .pdf")
    if "npu" not in (name.strip() for name in options.backends.split(",")):
        raise ArgumentError("--backends must list npu, since only the NPU has a target")
    try:
        call("inspect", f"--backends={options.backends}", os.devnull)
    except WrongUsage:
        raise
    except Refusal:
        pass  # It took the backends, and stopped at the empty model.
    inputs = {Path(name).resolve() for name in (*options.models, options.results)}
    for path in filter(None, (options.csv, options.plot)):
        if not path.parent.is_dir():
            raise Error(f"cannot write {path}: there is no folder {path.parent}")
        if path.resolve() in inputs:
            raise Error(f"{path}: that would overwrite a model or the results; give another name")
        if path.resolve().suffix.lower() in _MODEL_SUFFIXES or _may_be_weights(path):
            raise Error(f"{path}: that is a name for a model or its weights; give another")


def _print(text: str) -> None:
    with writing("to standard output"):
        try:
            print(text, end="", flush=True)
        except OSError:
            # Python would try the rest again as it exits, and report that too.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise


def _report(rows: list[tables.Row], options: argparse.Namespace) -> None:
    pareto.mark(rows)
    contents = {}
    if options.csv:
        contents[options.csv] = tables.as_csv(rows).encode()
    if options.plot:
        from . import plot  # Slow to import.

        contents[options.plot] = plot.render(rows, _kind_of(options.plot))
    write_together(contents)
    _print(json.dumps({"points": rows}, indent=2) + "\n" if options.json else tables.as_table(rows))


def _sweep(options: argparse.Namespace) -> None:
    targets = targets_of(options.target, parse_axes(options.vary))
    passed_on = [f"--{name}={value}" for name in _MODEL_OPTIONS for value in vars(options)[name]]
    models = [package(name, passed_on) for name in dict.fromkeys(options.models)]
    if all(model.error for model in models):
        raise Error(models[0].error)
    points = make_points(models, targets, options.backends)
    journal = Journal(options.results)

    from . import schedule  # Slow to import.

    runnable = [point for point in points if not point.model.error]
    lost = schedule.run(runnable, options.backends, journal, options.scheduler, options.jobs)
    outcomes = journal.outcomes | lost
    rows = [
        {"model": point.model.name, "settings": point.settings}
        | ({"error": point.model.error} if point.model.error else outcomes[point.key])
        for point in points
    ]
    _report(rows, options)
    if lost:
        raise Error(f"{len(lost)} points did not finish; the same command tries them again")


def _fail(message: str, status: int) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(status)


def _check_extra() -> None:
    if missing := [name for name in _EXTRA_MODULES if importlib.util.find_spec(name) is None]:
        raise Error(f"a sweep needs {', '.join(missing)}; run: pip install 'tegula[sweep]'")


def main() -> None:
    # As exceptions, so that temporary folders are removed. One that is ignored stays so.
    for number in INTERRUPTS:
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        options = _parse()
        _check(options)
        _check_extra()
        _sweep(options)
    except (ArgumentError, WrongUsage) as error:
        _fail(f"{error}\nRun with --help for usage.", _WRONG_USAGE)
    except MemoryError:
        _fail("out of memory; the same command resumes the sweep", _FAILED)
    except (RuntimeError, OSError) as error:  # An Error, or a thread that cannot start.
        _fail(str(error), _FAILED)
    except KeyboardInterrupt:
        _fail("interrupted; the same command resumes the sweep", _INTERRUPTED)
