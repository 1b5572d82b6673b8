class Error(RuntimeError):
    """Any failure of tegula. The message names the cause."""


class ArgumentError(Error, ValueError):
    """A wrong name, index, shape, type or count."""


class RequestTimeout(Error, TimeoutError):
    """A request did not finish within its timeout."""


class RequestStopped(Error):
    """A request was stopped."""


_BY_STATUS: dict[int, type[Error]] = {2: ArgumentError, 7: RequestTimeout, 8: RequestStopped}


def error_for(status: int, message: str) -> Error:
    """The native module raises this for a tg_status."""
    return _BY_STATUS.get(status, Error)(message)
