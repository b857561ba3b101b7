"""`boxes.csv`: a row for each box."""

from pathlib import Path

from road_context_ros.core.errors import blaming
from road_context_ros.core.types import Array
from road_context_ros.datasets.labels.boxes import BoxBook
from road_context_ros.datasets.labels.files import named_file
from road_context_ros.io.tables import read_rows

CORNERS = ("x0", "y0", "x1", "y1")
COLUMNS = ("path", *CORNERS, "class")


def read_box_table(path: Path) -> dict[Path, Array]:
    """A row with only a path says that the picture has nothing in it."""
    book = BoxBook()
    for row in read_rows(path, set(COLUMNS).issubset, ", ".join(COLUMNS)):
        with blaming(f"{path}, line {row.line}"):
            picture = named_file(row.cells["path"], [path.parent])
            book.open(picture)
            if any(row.cells[column] for column in COLUMNS[1:]):
                score = row.number("score") if row.cells.get("score") else 1
                book.add(picture, row.cells["class"], list(map(row.number, CORNERS)), score)
    return book.close(path)
