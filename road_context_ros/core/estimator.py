"""The one object that live nodes, offline processing and evaluation all drive."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from road_context_ros.core.results import Result
from road_context_ros.core.samples import Sample
from road_context_ros.core.stamps import Stamp


class Estimator(ABC):
    """It has no clock. Within a stream, stamps never decrease until `reset`."""

    @abstractmethod
    def step(self, sample: Sample) -> Sequence[Result]:
        """Take a sample. An unusable one raises InputError and changes nothing."""

    @abstractmethod
    def advance(self, stamp: Stamp) -> Sequence[Result]:
        """Time has reached about `stamp` with no sample. The next one may be a little earlier."""

    @abstractmethod
    def reset(self) -> None:
        """Forget the past, because time has jumped back."""

    def take(self, upstream: Sequence[Result]) -> Sequence[Result]:
        """Take results of the tasks that it needs, before the sample or time that gave them."""
        return ()

    def finish(self) -> Sequence[Result]:
        """The input has ended: give what is still held back."""
        return ()

    def hand_over(self, successor: "Estimator") -> Sequence[Result]:
        """`successor` takes its place, with new parameters: give what is still held back."""
        return self.finish()

    def notices(self) -> Sequence[str]:
        """What an operator should hear about now, as warnings in /diagnostics."""
        return ()
