"""Reads the user's tables, keyword lists and auction logs alike, as people really save them."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import pandas as pd
import pyarrow as pa

from bidexp.interfaces import Array, InputError
from bidexp.tables.columns import Column, Layout, locate
from bidexp.tables.delimited import DelimitedFile
from bidexp.tables.numbers import read_numbers
from bidexp.tables.parquet import ParquetFile


@dataclass(frozen=True)
class Table:
    path: Path
    text: pd.DataFrame  # the wanted columns, indexed by row as a spreadsheet would number it
    headings: Mapping[str, str]
    numbers: dict[str, Array]  # NaN where a cell is blank

    def require(self, key: str, good: Array, fault: str) -> None:
        """Name the first row that is not `good`."""
        if not good.all():
            self.refuse(key, int(good.argmin()), fault)

    def refuse(self, key: str, position: int, fault: str) -> NoReturn:
        row = self.text.index[position]
        cell = str(self.text[key].iloc[position])[:40]
        raise InputError(f"{self.path}, row {row}, column {self.headings[key]}: {cell!r} {fault}")


def read_headings(path: Path, wanted: Mapping[str, Column], layout: Layout) -> Sequence[str]:
    """All of a file's. `wanted` only helps to find them."""
    with _opened(path, wanted, layout) as file:
        return file.headings


def read_table(path: Path, wanted: Mapping[str, Column], layout: Layout, most_rows: int) -> Table:
    with _opened(path, wanted, layout) as file:
        text = file.read(wanted, most_rows)
    if text.empty:
        raise InputError(f"{path} has no rows")
    places = locate(path, wanted, file.headings)
    table = Table(path, text, {key: file.headings[place] for key, place in places.items()}, {})
    whole = {key: wanted[key].kind == "whole" for key in text if wanted[key].numeric}
    table.numbers.update(read_numbers(text, whole, layout.decimal, file.separator, table.refuse))
    return table


@contextmanager
def _opened(
    path: Path, wanted: Mapping[str, Column], layout: Layout
) -> Iterator[ParquetFile | DelimitedFile]:
    """Words whatever goes wrong while it is read."""
    if not path.exists():
        raise InputError(f"there is no file {path}")
    try:
        parquet = path.is_dir() or path.suffix.lower() in (".parquet", ".pq")
        yield ParquetFile(path) if parquet else DelimitedFile(path, wanted, layout)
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
        pa.ArrowException,
        pd.errors.ParserError,
    ) as error:
        raise InputError(f"{path} cannot be read: {' '.join(str(error).split())}") from error
