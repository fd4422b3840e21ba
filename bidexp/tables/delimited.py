"""A text file of separated cells, as people really save one."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import pandas as pd
import pyarrow as pa

from bidexp.interfaces import InputError
from bidexp.tables.columns import (
    HEAD_LINES,
    Column,
    Layout,
    find_header,
    locate,
    plain,
    refuse_long,
)

_HEAD_BYTES = 1 << 18
_SEPARATORS = ("\t", ";", ",", "|", " ")


class _OpenQuote(Exception):
    """A quotation mark that opens a cell has swallowed the rows after it. Says where."""


class DelimitedFile:
    def __init__(self, path: Path, wanted: Mapping[str, Column], layout: Layout) -> None:
        self._path = path
        with pa.input_stream(path) as stream:
            head = stream.read(_HEAD_BYTES)
        self._encoding = layout.encoding or json.detect_encoding(head)
        # The head may end inside a character. The full read is the strict one.
        lines = re.split("\r\n|\r|\n", head.decode(self._encoding, "replace"))[:HEAD_LINES]
        self._skipped, self.separator, self.headings = _find_header(
            path, lines, wanted, layout.columns
        )

    def read(self, wanted: Mapping[str, Column], most_rows: int) -> pd.DataFrame:
        """The wanted columns as text, indexed by row as a spreadsheet would number it."""
        try:
            return self._read(wanted, most_rows, csv.QUOTE_MINIMAL)
        except _OpenQuote as error:
            if self.separator != "\t":
                raise InputError(f"{self._path}, {error}: a quotation mark is not closed") from None
        # Between tabs a quotation mark is mostly just text, and no cell holds a tab.
        text = self._read(wanted, most_rows, csv.QUOTE_NONE)
        return text.apply(_unquoted)

    def _read(self, wanted: Mapping[str, Column], most_rows: int, quoting: int) -> pd.DataFrame:
        places = locate(self._path, wanted, self.headings)
        width = len(self.headings)
        last = max(place for place, heading in enumerate(self.headings) if heading)
        kept = []
        unfinished: set[int] = set()  # rows whose last cell is blank, or missing
        for cells in self._chunks(quoting):
            if (wide := cells[width] != "").any():
                _refuse_wide(self._path, wide.idxmax(), width)
            refuse_long(self._path, cells.index.max() - HEAD_LINES, most_rows)
            cells = cells[(cells != "").any(axis=1)]
            text = cells[list(places.values())].set_axis(list(places), axis=1)
            open_ended = text[cells[last] == ""]
            unfinished.update(open_ended.index[~_nothing_to_shift(open_ended, wanted)])
            kept.append(text)
        if unfinished:
            self._refuse_short(unfinished, last + 1, quoting)
        return pd.concat(kept) if kept else pd.DataFrame()

    @contextmanager
    def _body(self) -> Iterator[io.TextIOWrapper]:
        """The lines below the header. pandas' own skipping loses one where lines end in CR."""
        with io.TextIOWrapper(pa.input_stream(self._path), self._encoding) as file:
            for _ in range(self._skipped):
                file.readline()
            yield file

    def _chunks(self, quoting: int) -> Iterator[pd.DataFrame]:
        width = len(self.headings)
        options = {
            "sep": r"\s+" if self.separator == " " else self.separator,
            "header": None,
            "names": range(width + 1),  # one spare, for a separator at the end of each row
            "dtype": "str",
            "na_filter": False,
            "skip_blank_lines": False,
            "skipinitialspace": True,
            "quoting": quoting,
            "chunksize": 250_000,
        }
        try:
            with self._body() as file, pd.read_csv(file, **options) as chunks:
                for chunk in chunks:
                    if not isinstance(chunk.index, pd.RangeIndex):
                        _refuse_wide(self._path, self._skipped + 1, width)
                    chunk.index += self._skipped + 1
                    self._check_quotes(chunk)
                    yield chunk.apply(lambda cells: cells.str.strip())
        except pd.errors.ParserError as error:
            if found := re.search(r"EOF inside string starting at row (\d+)", str(error)):
                raise _OpenQuote(f"row {self._skipped + int(found[1]) + 1}") from error
            if found := re.search(r"fields in line (\d+)", str(error)):
                _refuse_wide(self._path, self._skipped + int(found[1]), width)
            raise

    def _check_quotes(self, chunk: pd.DataFrame) -> None:
        """A cell may hold line breaks. With a whole row of separators too, it swallowed rows."""
        for _, cells in chunk.items():
            broken = cells[cells.str.contains("\n", regex=False)]
            swallowed = broken.str.count(re.escape(self.separator)) >= len(self.headings) - 1
            if swallowed.any():
                raise _OpenQuote(f"row {swallowed.idxmax()}")

    def _refuse_short(self, rows: set[int], width: int, quoting: int) -> None:
        """pandas pads a short row, whose later cells have then moved to the left."""
        if self.separator == " ":
            _refuse_narrow(self._path, min(rows), width)
        with self._body() as lines:
            reader = csv.reader(
                lines,
                delimiter=self.separator,
                skipinitialspace=True,
                quoting=quoting,  # type: ignore[arg-type]
            )
            for row, cells in enumerate(reader, self._skipped + 1):
                if len(cells) < width and row in rows:
                    _refuse_narrow(self._path, row, width)


def _nothing_to_shift(text: pd.DataFrame, wanted: Mapping[str, Column]) -> pd.Series:
    """Rows that are only a name, such as a keyword that has had no clicks, or a footer."""
    named = any(column.kind == "text" for key, column in wanted.items() if key.isidentifier())
    numbers = text[[key for key in text if wanted[key].numeric]]
    return numbers.isin(["", "0"]).all(axis=1) & named


def _unquoted(cells: pd.Series) -> pd.Series:
    quoted = cells.str.fullmatch('".*"')
    return cells.mask(quoted, cells.str[1:-1].str.replace('""', '"'))


def _find_header(
    path: Path, lines: Sequence[str], wanted: Mapping[str, Column], given: Sequence[str] | None
) -> tuple[int, str, Sequence[str]]:
    """The number of lines before the data, the separator, and the headings."""
    if given:
        for number, separator, cells in _splits(lines):
            trailing_separator = cells[-1:] == [""]
            if any(cells) and len(cells) - trailing_separator == len(given):
                repeated = list(map(plain, cells)) == list(map(plain, given))
                _refuse_data_above(path, lines[:number], len(given))
                return number + repeated, separator, given
        raise InputError(f"{path}: no row has the {len(given)} columns that env.columns names")
    # Beside another separator, spaces only part the words of a heading.
    splits = [
        one for one in _splits(lines) if one[1] != " " or not re.search("[\t;,|]", lines[one[0]])
    ]
    number, separator, cells = splits[find_header(path, [cells for *_, cells in splits], wanted)]
    return number + 1, separator, cells


def _splits(lines: Sequence[str]) -> Iterator[tuple[int, str, list[str]]]:
    for number, line in enumerate(lines):
        for separator in _SEPARATORS:
            text = line.strip() if separator == " " else line
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
            yield number, separator, [cell.strip() for cell in cells]


def _refuse_data_above(path: Path, lines: Sequence[str], columns: int) -> None:
    """Only titles may be skipped. A line of mere numbers is a row with cells missing."""
    for number, line in enumerate(lines, 1):
        if re.fullmatch(r"[\d\s.,;|eE+-]*\d[\s,;|]*", line):
            _refuse_narrow(path, number, columns)


def _refuse_wide(path: Path, row: int, columns: int) -> NoReturn:
    raise InputError(f"{path}, row {row}: it has more cells than the {columns} columns")


def _refuse_narrow(path: Path, row: int, columns: int) -> NoReturn:
    raise InputError(f"{path}, row {row}: it does not have {columns} cells")
