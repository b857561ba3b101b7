"""CSV files as people and spreadsheets save them."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from road_context_ros.core.errors import InputError, error_context

SUFFIXES = {".csv", ".tsv", ".txt", ".log"}
SEPARATORS = ",;\t|"
MAX_TITLE_ROWS = 50
UNIT = re.compile(
    r"[(\[].*[)\]]|[mµun]?s|secs?|(milli|micro|nano)?seconds?|min(utes)?|frames?|#|%|°|[ck]?m"
    r"|met(er|re)s|m/s|km/h|mph|deg(rees)?|rad(ians)?|db(sm)?|px|pixels|bool(ean)?|0/1|1/0|on/off"
    r"|(utc|gmt)([-+][\d:]+)?|local|(yyyy|dd|mm|h?h)[-ymdhsf0:/. T]+",
    re.IGNORECASE,
)
TOTAL = re.compile(r"((grand |sub-?)?totals?|sum)( [a-z]+)?:?( [\d,]+( [a-z]+)?)?", re.IGNORECASE)
GROUPED = re.compile(
    r"[-+]?\d{1,3}(?:([,.])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+|(?:([ '])\d{3})+(?:[.,]\d+)?)"
)
"""Thousands, where the separator cannot be the decimal mark."""
FOOTER = re.compile(r"-{3,}|```|\(\d+ rows?( affected)?\)")
"""What a database's client or Markdown puts under the header and the last row."""


@dataclass(frozen=True)
class Row:
    """A row of a table, which can name its place in an error."""

    path: Path
    line: int
    cells: dict[str, str]
    """Stripped text by column name. Names are in lower case, with `_` between words."""
    units: Mapping[str, str] = field(default_factory=dict)
    """As written in brackets in a column's heading, or in a row under the header."""

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {cause}")

    def number(self, column: str) -> float:
        text = self.cells[column]
        if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
            raise self.error(f"{column} {text!r} is ambiguous; write decimals with a point")
        plain = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
        if grouped := GROUPED.fullmatch(plain):
            plain = plain.replace(grouped[1] or grouped[2], "")
        try:
            return float(plain.replace(",", "."))
        except ValueError:
            raise self.error(f"{column} {text!r} is not a number") from None


def read_rows(path: Path, is_header: Callable[[list[str]], bool], expected: str) -> Iterator[Row]:
    """Stream the rows under the first line whose names satisfy `is_header`.

    `expected` describes such a line, for the error when there is none. Blank rows, a repeated
    header, a row of units and totals are not data.
    """
    try:
        with error_context(path, csv.Error), path.open(encoding="utf-8-sig", newline="") as file:
            header_line, separator, headings = _find_header(file, is_header, expected)
            columns = _names(headings)
            units = {
                name: found[1].strip()
                for name, heading in zip(columns, headings, strict=True)
                if (found := re.search(r"[(\[](.+)[)\]]", heading))
            }
            under_header = True
            for line, cells in _records(file, separator, header_line, len(columns)):
                first = next(filter(None, cells), "")
                if not first or FOOTER.fullmatch(first):
                    continue
                if _names(cells[:1]) == columns[:1] and _names(cells) == columns:
                    under_header = True
                    continue
                padded = cells + [""] * (len(columns) - len(cells))
                row = Row(path, line, dict(zip(columns, padded, strict=False)), units)
                if any(cells[len(columns) :]):
                    raise row.error(f"{len(cells)} cells under {len(columns)} column names")
                if under_header and _is_units(cells):
                    units = units | {
                        k: v.strip("()[] ") for k, v in row.cells.items() if v.strip("-")
                    }
                elif under_header or not _is_total(cells):
                    yield row
                under_header = False
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from None


def _records(
    file: Iterable[str], separator: str, line: int, width: int
) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line and cells. The csv module lets an open quote swallow rows."""
    spanned: list[str] = []

    def lines() -> Iterator[str]:
        for text in file:
            spanned.append(text)
            # A quoted cell may hold line breaks, but not a whole row of the table.
            if len(spanned) > 1 and _is_row(text, spanned[0], separator, width):
                break
            yield text
        if spanned:
            raise InputError(f"line {line + 1} opens a quote that it does not close")

    for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
        yield line + 1, [cell.strip() for cell in cells]
        line += len(spanned)
        spanned.clear()


def _is_row(text: str, opening: str, separator: str, width: int) -> bool:
    """Whether `text` has, before any quote, as many cells as the row whose quote is open."""
    before = opening.rpartition('"')[0].count(separator)
    return text.partition('"')[0].count(separator) >= max(before or width - 1, 1)


def _is_total(cells: list[str]) -> bool:
    first, *others = filter(None, cells)
    return bool(TOTAL.fullmatch(first)) and not any(cell[0].isalpha() for cell in others)


def _is_units(cells: list[str]) -> bool:
    """Dashes, or words of which one is a unit and none is a number or a file."""
    stated = [cell for cell in cells if cell.strip("-")]
    return (not stated or any(map(UNIT.fullmatch, stated))) and not any(
        re.fullmatch(r"[-+\d][\d\s.,:T+-]*|.*\d:\d.*|.*\w\.\w{2,4}", cell)
        for cell in stated
        if not UNIT.fullmatch(cell)
    )


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\W_]+", "_", cell.lower()).strip("_") for cell in cells]


def _find_header(
    lines: Iterator[str], is_header: Callable[[list[str]], bool], expected: str
) -> tuple[int, str, list[str]]:
    for number, line in enumerate(islice(lines, MAX_TITLE_ROWS), 1):
        separator = max(SEPARATORS, key=line.count)
        headings = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        columns = _names(headings)
        if is_header(columns):
            if twice := {name for name in columns if name and columns.count(name) > 1}:
                raise InputError(f"the column {min(twice)} appears twice")
            return number, separator, [heading.strip() for heading in headings]
    raise InputError(f"no header line with {expected}")
