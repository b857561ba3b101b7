"""What the benchmark finds. Every figure keeps one value for each repeat."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """A measurement of ours, and perhaps a baseline's from the same run."""

    what: str
    unit: str
    ours: Sequence[float]
    beside: str = ""
    theirs: Sequence[float] = ()
    saving: bool = True
    """The outcome is theirs over ours, and not ours over theirs."""

    @property
    def outcome(self) -> Sequence[float]:
        if not self.theirs:
            return self.ours
        pairs = zip(self.ours, self.theirs, strict=True)
        return [theirs / ours if self.saving else ours / theirs for ours, theirs in pairs]


@dataclass(frozen=True)
class Cost:
    """What a frame costs one task, by the way that it comes in."""

    way: str
    """`api`, `process` or `nodes`."""
    task: str
    input: str
    milliseconds: Sequence[float]
    """Of CPU, for each frame that was answered."""
    dropped: float = 0.0
    """The share of frames that were not."""
