"""Cameras' addresses, whose passwords must reach no log or report."""

import re

# Path() leaves one slash of the two. A password may hold any mark, so it ends at the last @.
_LOGIN = re.compile(r"\b((?:rtsps?|rtmps?|https?):/+).*@", re.IGNORECASE)
# Some cameras take their login in the path or the query.
_ADDRESS = re.compile(r"\b((?:rtsps?|rtmps?|https?):/+[^/?\s]+)[/?]\S*=\S*", re.IGNORECASE)


def without_password(text: str) -> str:
    """`text`, less the login of any address in it."""
    return _ADDRESS.sub(r"\1/...", _LOGIN.sub(r"\1", text))


def is_live(source: str) -> bool:
    """Whether it names an RTSP camera or a V4L2 device. A file in /dev/shm is neither."""
    return bool(re.match(r"(?i:rtsps?://)|/dev/(v4l/.+|[^/]+)$", source))
