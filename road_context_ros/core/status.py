"""Why there is an answer, or none."""

from enum import IntEnum


class Status(IntEnum):
    """OK, or why a result has no answer."""

    OK = 0
    STALE = 1
    DARK = 2
    OVEREXPOSED = 3
    NOISY = 4
    SMEARED = 5
    FROZEN = 6
    UNFAMILIAR = 7
    UNCERTAIN = 8

    @property
    def reason(self) -> str:
        return _REASONS[self]


_REASONS = {
    Status.OK: "",
    Status.STALE: "the input has stopped",
    Status.DARK: "the picture is black",
    Status.OVEREXPOSED: "the picture is white",
    Status.NOISY: "the picture is noise",
    Status.SMEARED: "the picture is smeared or covered",
    Status.FROZEN: "the picture is frozen",
    Status.UNFAMILIAR: "the picture is unlike any that the model knows",
    Status.UNCERTAIN: "the model cannot tell",
}
