"""The errors that users see."""

from collections.abc import Iterator
from contextlib import contextmanager

from road_context_ros.core.addresses import without_password


class InputError(ValueError):
    """A file, message or option is unusable. The text is one line that names the cause."""

    def __init__(self, message: object = "") -> None:
        super().__init__(without_password(str(message)))


@contextmanager
def error_context(source: object, *causes: type[Exception]) -> Iterator[None]:
    """Turn low-level failures into one InputError that names `source`."""
    caught: tuple[type[Exception], ...] = (OSError, InputError, *causes)
    try:
        yield
    except caught as error:
        cause = " ".join(str(getattr(error, "strerror", None) or error).split())
        cause = cause or type(error).__name__
        named = cause.startswith(f"{source}")
        raise InputError(cause if named else f"{source}: {cause}") from error
