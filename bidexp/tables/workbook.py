"""The one sheet of a workbook that holds the table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from bidexp.interfaces import InputError
from bidexp.tables.columns import HEAD_LINES, Column, Layout, find_header, locate, refuse_long

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_MOST_BYTES = 200_000_000


class Workbook:
    separator = ","

    def __init__(self, path: Path, wanted: Mapping[str, Column], layout: Layout) -> None:
        if path.stat().st_size > _MOST_BYTES:
            raise InputError(f"{path} is over the limit of 200 MB for a workbook; save it as CSV")
        self._path = path
        book = CalamineWorkbook.from_path(path)
        found = {}
        faults = []
        for sheet in book.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                rows = cells.to_python(skip_empty_area=False)
                try:
                    found[sheet.name] = rows, *_header(path, rows, wanted, layout)
                except InputError as fault:
                    faults.append(fault)
        if len(found) > 1:
            names = " and ".join(found)
            raise InputError(f"{path} has a table in each of the sheets {names}; keep one")
        if not found:
            raise faults[0] if faults else InputError(f"{path} has no sheet")
        ((self._rows, self._skipped, self.headings),) = found.values()

    def read(self, wanted: Mapping[str, Column], most_rows: int) -> pd.DataFrame:
        """The wanted columns, indexed by their rows in the sheet."""
        rows = self._rows[self._skipped :]
        refuse_long(self._path, len(rows), most_rows)
        numbered = {n: row for n, row in enumerate(rows, self._skipped + 1) if set(row) != {""}}
        columns = {}
        for key, place in locate(self._path, wanted, self.headings).items():
            cells = [row[place] for row in numbered.values()]
            # Numbers that stay numbers need no guess at their decimal mark.
            if wanted[key].numeric and {type(cell) for cell in cells if cell != ""} <= {int, float}:
                columns[key] = pd.array([None if cell == "" else cell for cell in cells], float)
            else:
                columns[key] = pd.array(list(map(_text, cells)), "str")
        return pd.DataFrame(columns, index=list(numbered))


def _header(
    path: Path, rows: list[list[Any]], wanted: Mapping[str, Column], layout: Layout
) -> tuple[int, list[str]]:
    """The number of rows before the data, and the headings."""
    head = [list(map(_text, row)) for row in rows[:HEAD_LINES]]
    if layout.columns:
        if not head or len(head[0]) != len(layout.columns):
            raise InputError(f"{path} does not have the columns that env.columns names")
        return 0, list(layout.columns)
    number = find_header(path, head, wanted)
    locate(path, wanted, head[number])
    return number + 1, head[number]


def _text(cell: Any) -> str:
    """A sheet holds every number as a float, a keyword such as 501 too."""
    whole = isinstance(cell, float) and cell.is_integer()
    return str(int(cell) if whole else cell).strip()
