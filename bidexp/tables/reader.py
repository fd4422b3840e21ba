"""Reads the user's tables, keyword lists and auction logs alike, as people really save them."""

import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from bidexp.interfaces import Array, InputError
from bidexp.source import data_files
from bidexp.tables.columns import Column, Layout, locate
from bidexp.tables.delimited import DelimitedFile
from bidexp.tables.numbers import read_numbers
from bidexp.tables.parquet import ParquetFile
from bidexp.tables.workbook import SUFFIXES, Workbook


@dataclass(frozen=True)
class Table:
    path: Path
    text: pd.DataFrame  # the wanted columns, indexed by row as a spreadsheet would number it
    headings: Mapping[str, str]
    unused: Sequence[str]  # the file's other headings
    numbers: dict[str, Array]  # NaN where a cell is blank

    def require(self, key: str, good: Array, fault: str) -> None:
        """Name the first row that is not `good`."""
        if not good.all():
            self.refuse(key, int(good.argmin()), fault)

    def refuse(self, key: str, position: int, fault: str) -> NoReturn:
        row = self.text.index[position]
        cell = str(self.text[key].iloc[position])[:40]
        raise InputError(f"{self.path}, row {row}, column {self.headings[key]}: {cell!r} {fault}")


#: Chooses the columns to read, given all of a file's headings.
Choose = Callable[[Sequence[str]], Mapping[str, Column]]


def read_table(
    path: Path, known: Mapping[str, Column], choose: Choose, layout: Layout, most_rows: int
) -> Table:
    """The `known` columns only help to find the header."""
    with _opened(path, known, layout) as file:
        wanted = choose(file.headings)
        text = file.read(wanted, most_rows)
    if text.empty:
        raise InputError(f"{path} has no rows")
    places = locate(path, wanted, file.headings)
    headings = {key: file.headings[place] for key, place in places.items()}
    unused = [one for one in file.headings if one and one not in headings.values()]
    table = Table(path, text, headings, unused, {})
    whole = {key: wanted[key].kind == "whole" for key in text if wanted[key].numeric}
    table.numbers.update(read_numbers(text, whole, layout.decimal, file.separator, table.refuse))
    return table


@contextmanager
def _opened(
    path: Path, wanted: Mapping[str, Column], layout: Layout
) -> Iterator[ParquetFile | Workbook | DelimitedFile]:
    """Words whatever goes wrong while it is read."""
    if not path.exists():
        raise InputError(f"there is no file {path}")
    try:
        if path.is_dir() or path.suffix.lower() in (".parquet", ".pq"):
            yield ParquetFile(path)
        elif path.suffix.lower() in SUFFIXES:
            yield Workbook(path, wanted, layout)
        else:
            yield DelimitedFile(path, wanted, layout)
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {layout.encoding or 'UTF-8'} text: save it as CSV UTF-8, "
            "or name its encoding, as in env.encoding=cp1252"
        ) from error
    except (
        OSError,
        EOFError,
        LookupError,
        csv.Error,
        CalamineError,
        pa.ArrowException,
        pd.errors.ParserError,
    ) as error:
        raise InputError(f"{path} cannot be read: {' '.join(str(error).split())}") from error


def file_version(*paths: Path) -> object:
    """Changes when any of them does, so that a process need read them only once."""
    files = [file.stat() for path in paths for file in data_files(path) if file.exists()]
    return tuple((file.st_mtime_ns, file.st_ctime_ns, file.st_size) for file in files)
