"""CSV files as people and spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from road_context_ros.core.errors import InputError, error_context

SUFFIXES = {".csv", ".tsv", ".txt", ".log"}
SEPARATORS = ",;\t|"
MAX_TITLE_ROWS = 50


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: dict[str, str]
    """Stripped text by column name. Names are in lower case, with `_` between words."""

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {cause}")

    def number(self, column: str) -> float:
        text = self.cells[column]
        if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
            raise self.error(f"{column} {text!r} is ambiguous; write decimals with a point")
        try:
            return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            raise self.error(f"{column} {text!r} is not a number") from None


def read_rows(path: Path, is_header: Callable[[list[str]], bool], expected: str) -> Iterator[Row]:
    """Stream the rows under the first line whose names satisfy `is_header`.

    `expected` describes such a line, for the error when there is none.
    """
    try:
        with error_context(path, csv.Error), path.open(encoding="utf-8-sig", newline="") as file:
            header_line, separator, columns = _find_header(file, is_header, expected)
            reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=False)
            for raw in reader:
                cells = [cell.strip() for cell in raw]
                if not any(cells) or (
                    _names(cells[:1]) == columns[:1] and _names(cells) == columns
                ):
                    continue
                padded = cells + [""] * (len(columns) - len(cells))
                row = Row(
                    path, header_line + reader.line_num, dict(zip(columns, padded, strict=False))
                )
                if any(cells[len(columns) :]):
                    raise row.error(f"{len(cells)} cells under {len(columns)} column names")
                yield row
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from None


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\W_]+", "_", cell.lower()).strip("_") for cell in cells]


def _find_header(
    lines: Iterator[str], is_header: Callable[[list[str]], bool], expected: str
) -> tuple[int, str, list[str]]:
    for number, line in enumerate(islice(lines, MAX_TITLE_ROWS), 1):
        separator = max(SEPARATORS, key=line.count)
        columns = _names(next(csv.reader([line], delimiter=separator, skipinitialspace=True), []))
        if is_header(columns):
            if twice := {name for name in columns if name and columns.count(name) > 1}:
                raise InputError(f"the column {min(twice)} appears twice")
            return number, separator, columns
    raise InputError(f"no header line with {expected}")
