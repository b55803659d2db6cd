"""Rows and named columns of a CSV or TSV file, however people saved it."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Final

from diglot.errors import FormatError
from diglot.formats.source import Source

Row = tuple[int, dict[str, str]]  # its line, and its cells by column
_Cells = tuple[int, list[str]]  # a row's line, and its cells in order

_HEADER_WITHIN_LINES = 50
_QUOTED_QUOTE = r'"(?:[^"\t\n]*"")+[^"\t\n]*"'  # a cell as spreadsheets quote it when it holds a quote mark
# Cells that a spreadsheet would run or unquote get its mark for text, an apostrophe. So do those that merely
# look marked, or reading them back would take an apostrophe that belongs to them.
_NEEDS_MARK = re.compile(rf"""'*(?:["\s]*[-=+@]|{_QUOTED_QUOTE}$)""")
_NUMBER = re.compile(r"[\d.,:]+")


@dataclass(frozen=True, slots=True)
class Header:
    """How to know the header of one kind of table."""

    column: Callable[[str], str | None]  # what a heading names; `_ms` after it marks a unit
    suffices: Callable[[Sequence[str]], bool]  # whether these columns make a header
    wanted: str  # the same in words


def as_text(cell: str) -> str:
    """The cell, made safe to open in a spreadsheet."""
    return f"'{cell}" if _NEEDS_MARK.match(cell) else cell


def _find_header(source: Source, lines: Sequence[str], header: Header) -> tuple[int, str, list[str | None]]:
    """The header's index, the separator, and the field of each column."""
    for index, line in enumerate(islice(lines, _HEADER_WITHIN_LINES)):
        for separator in "\t,;|":
            columns = [header.column(heading.strip().strip('"')) for heading in line.split(separator)]
            names = [column.removesuffix("_ms") for column in columns if column]
            if header.suffices(names):
                if twice := [name for name in names if names.count(name) > 1]:
                    raise source.error(index + 1, f"two columns give the {twice[0]}; rename or remove one")
                return index, separator, columns
    raise source.error(1, f"no header row with {header.wanted}")


def _split(
    source: Source, lines: Sequence[str], header: int, separator: str, *, quoted: bool
) -> list[_Cells]:
    """The line and the cells of each row below the header that holds anything."""
    quoting: Final = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(
        lines[header + 1 :], delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
    )
    rows, line = [], header + 2
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                rows.append((line, cells))
            line = header + 2 + reader.line_num
    except csv.Error as error:
        raise source.error(line, f"a cell is badly quoted or too long ({error})") from error
    return rows


def _split_at_tabs(source: Source, lines: Sequence[str], header: int) -> list[_Cells]:
    """Such files mostly have no quoting, so a quote mark is text, unless only quoting makes the rows even."""

    def are_even(rows: list[_Cells]) -> bool:
        return all(len(cells) == lines[header].count("\t") + 1 for _, cells in rows)

    bare = _split(source, lines, header, "\t", quoted=False)
    with suppress(FormatError):
        if not are_even(bare) and are_even(quoted := _split(source, lines, header, "\t", quoted=True)):
            return quoted
    return _without_spreadsheet_quotes(bare)


def _without_spreadsheet_quotes(rows: list[_Cells]) -> list[_Cells]:
    """Even between tabs, spreadsheets quote each cell with a quote mark, and Excel each with a comma."""
    with_commas = [cell for _, cells in rows for cell in cells if "," in cell and not _NUMBER.fullmatch(cell)]
    excel = len(with_commas) > 1 and all(cell[0] == cell[-1] == '"' for cell in with_commas)
    quoted = re.compile(_QUOTED_QUOTE + ('|"[^"]*,[^"]*"' if excel else ""))
    return [
        (line, [cell[1:-1].replace('""', '"') if quoted.fullmatch(cell) else cell for cell in cells])
        for line, cells in rows
    ]


def read_rows(source: Source, kind: Header) -> Iterator[Row]:
    """The rows that hold anything, with the cells that are not empty."""
    lines = [line.rstrip(" ") + "\n" for line in source.text().split("\n")]
    header, separator, columns = _find_header(source, lines, kind)
    if separator == "\t" and '"' not in lines[header]:
        rows = _split_at_tabs(source, lines, header)
    else:
        rows = _split(source, lines, header, separator, quoted=True)
    for line, cells in rows:
        comment = lines[line - 1].startswith("#") and not any(map(_NUMBER.fullmatch, cells))
        if comment or lines[line - 1] == lines[header]:
            continue
        if any(cells[len(columns) :]):
            raise source.error(line, f"more cells than the header has; quote text that holds {separator!r}")
        named = zip(columns, map(_unmarked, cells), strict=False)
        yield line, {name: cell for name, cell in named if name and cell}


def _unmarked(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NEEDS_MARK.match(cell) else cell
