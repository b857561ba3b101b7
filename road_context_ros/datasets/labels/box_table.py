"""`boxes.csv`: a row for each box."""

from pathlib import Path

from road_context_ros.core.errors import error_context
from road_context_ros.core.types import Array
from road_context_ros.datasets.labels.boxes import BoxCollector
from road_context_ros.datasets.labels.files import named_file
from road_context_ros.io.tables import read_rows

CORNERS = ("x0", "y0", "x1", "y1")
COLUMNS = ("path", *CORNERS, "class")


def read_box_table(path: Path) -> dict[Path, Array]:
    """A row with only a path says that the image has nothing in it."""
    book = BoxCollector()
    for row in read_rows(path, set(COLUMNS).issubset, ", ".join(COLUMNS)):
        with error_context(f"{path}, line {row.line}"):
            image = named_file(row.cells["path"], [path.parent])
            book.open(image)
            if any(row.cells[column] for column in COLUMNS[1:]):
                score = row.number("score") if row.cells.get("score") else 1
                book.add(image, row.cells["class"], list(map(row.number, CORNERS)), score)
    return book.close(path)
