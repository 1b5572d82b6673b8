"""Files that appear together and whole, or not at all."""

import os
import secrets
import signal
import stat
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from .._errors import Error

INTERRUPTS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


@contextmanager
def writing(what: Path | str) -> Iterator[None]:
    """A failed write does not say which file it was for."""
    try:
        yield
    except OSError as error:
        raise Error(f"cannot write {what}: {error.strerror}") from error


@contextmanager
def _interrupts_held() -> Iterator[None]:
    caught: list[int] = []
    earlier = {n: signal.signal(n, lambda number, _: caught.append(number)) for n in INTERRUPTS}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])


def _stage(draft: Path, destination: Path, content: bytes) -> None:
    """Where the system allows, the draft gets its name only once it is whole."""
    unnamed = None
    with suppress(OSError):
        if os.path.isdir("/proc/self/fd"):
            unnamed = os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
    with open(draft if unnamed is None else unnamed, "xb") as file:
        with suppress(OSError):  # There is no earlier file, or the file system has no permissions.
            os.fchmod(file.fileno(), stat.S_IMODE(destination.stat().st_mode))
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
        if unnamed is not None:
            # Only with a descriptor does Python follow the link.
            os.link(f"/proc/self/fd/{unnamed}", draft, src_dir_fd=unnamed)


def write_together(contents: Mapping[Path, bytes]) -> None:
    """From the main thread. A replaced file keeps its permissions."""
    # Renaming over a device or a pipe would replace it.
    devices = [path for path in contents if path.exists() and not path.is_file()]
    for path in devices:
        with writing(path):
            path.write_bytes(contents[path])
    destinations = {path: path.resolve() for path in contents if path not in devices}
    with _interrupts_held(), ExitStack() as cleanup:
        drafts = {}
        for path, destination in destinations.items():
            draft = drafts[path] = destination.with_name(f".tegula-{secrets.token_hex(8)}.part")
            cleanup.callback(draft.unlink, missing_ok=True)
            with writing(path):
                _stage(draft, destination, contents[path])
        for path, draft in drafts.items():
            with writing(path):
                draft.replace(destinations[path])
