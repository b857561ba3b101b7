"""A node reports a failure in one line, never as a traceback."""

from road_context_ros.core.errors import InputError


def describe(error: Exception) -> str:
    text = " ".join(str(error).split())
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"
