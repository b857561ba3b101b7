"""The figures as Markdown tables."""

from collections.abc import Iterator, Sequence
from statistics import median

import numpy as np

from road_context_ros.bench.figures import Comparison, Cost

WAYS = {"api": "Python API", "process": "`process`", "nodes": "Live nodes"}


def tables(comparisons: Sequence[Comparison], costs: Sequence[Cost]) -> Iterator[str]:
    """Each figure is the median of the repeats, with their range."""
    if comparisons:
        head = ["What", "Ours", "Beside", "Outcome"]
        yield _table(head, [_row(comparison) for comparison in comparisons])
    for way, title in WAYS.items():
        if cells := {(cost.task, cost.input): cost for cost in costs if cost.way == way}:
            tasks, inputs = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
            rows = [[name, *(_cell(cells.get((task, name))) for task in tasks)] for name in inputs]
            yield _table([f"{title}: ms of CPU a frame", *tasks], rows)


def _row(row: Comparison) -> list[str]:
    beside = f"{row.beside}: {_number(median(row.theirs))} {row.unit}" if row.theirs else ""
    unit = ("x less" if row.saving else "x") if row.theirs else f" {row.unit}"
    return [
        row.what,
        f"{_number(median(row.ours))} {row.unit}" if row.theirs else "",
        beside,
        _spread(row.outcome, unit),
    ]


def _cell(cost: Cost | None) -> str:
    if cost is None:
        return ""
    return _spread(cost.milliseconds) + (f", drops {cost.dropped:.0%}" if cost.dropped else "")


def _spread(values: Sequence[float], unit: str = "") -> str:
    return f"{_number(median(values))}{unit} ({_number(min(values))} to {_number(max(values))})"


def _number(value: float) -> str:
    return np.format_float_positional(value, 3, fractional=False, trim="-")


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    first, *rest = (f"| {' | '.join(cells)} |" for cells in (head, *rows))
    return "\n".join([first, "|---" * len(head) + "|", *rest])
