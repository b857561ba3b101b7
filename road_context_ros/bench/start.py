"""How soon a new process gives its first result."""

from collections.abc import Iterator

from road_context_ros.bench.figures import Comparison
from road_context_ros.bench.meters import cpu_seconds, in_turn, lines, python, running
from road_context_ros.bench.plan import Plan

USUAL = "road_context_ros.bench.usual"


def first_result(plan: Plan) -> Iterator[Comparison]:
    own, other = in_turn(
        plan.repeats,
        lambda: _until_first_line(python("road_context_ros", "process", plan.video, "--json")),
        lambda: _until_first_line(python(USUAL, "road_type")),
    )
    yield Comparison(
        what="Start to first result, for the four front tasks",
        unit="s",
        ours=own,
        beside="Importing PyTorch, and one MobileNetV3-L",
        theirs=other,
        target=2,
    )


def _until_first_line(command: list[object]) -> float:
    with running(command) as process:
        next(lines(process))
        return cpu_seconds(process)
