"""What the benchmark finds. Every figure keeps one value for each repeat."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True, kw_only=True)
class Comparison:
    what: str
    unit: str
    ours: Sequence[float]
    beside: str = ""
    theirs: Sequence[float] = ()
    """Without a baseline, the target is for `ours` itself."""
    target: float
    saving: bool = True
    """Theirs over ours is to reach the target. Otherwise ours over theirs is not to pass it."""

    @property
    def outcome(self) -> Sequence[float]:
        if not self.theirs:
            return self.ours
        pairs = zip(self.ours, self.theirs, strict=True)
        return [theirs / ours if self.saving else ours / theirs for ours, theirs in pairs]

    @property
    def met(self) -> bool:
        usual = median(self.outcome)
        return usual >= self.target if self.saving else usual <= self.target


@dataclass(frozen=True)
class Cost:
    way: str
    """`api`, `process` or `nodes`."""
    task: str
    input: str
    milliseconds: Sequence[float]
    """Of CPU, for each frame that was answered."""
    dropped: float = 0.0
    """The share of frames that were not."""
