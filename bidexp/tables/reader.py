"""Reads the user's tables, keyword lists and auction logs alike, as people really save them."""

import csv
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NoReturn

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from bidexp.interfaces import Array, InputError
from bidexp.tables.numbers import read_numbers

#: How far down the header may lie, below titles and empty rows.
_HEAD_BYTES, _HEAD_LINES = 1 << 18, 50
_SEPARATORS = ("\t", ";", ",", "|", " ")


@dataclass(frozen=True)
class Column:
    names: tuple[str, ...]  # its possible headings, in any letter case; the first is the usual one
    kind: Literal["text", "number", "whole"] = "number"
    required: bool = True


@dataclass(frozen=True)
class Layout:
    """What the user has said about a file."""

    columns: tuple[str, ...] | None = None  # the headings, for a file without any
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None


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


def read_table(path: Path, wanted: Mapping[str, Column], layout: Layout, most_rows: int) -> Table:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    try:
        read = _read_parquet if path.suffix.lower() in (".parquet", ".pq") else _read_text
        text, headings, separator = read(path, wanted, layout, most_rows)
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
    if text.empty:
        raise InputError(f"{path} has no rows")
    table = Table(path, text, headings, {})
    whole = {key: wanted[key].kind == "whole" for key in text if wanted[key].kind != "text"}
    table.numbers.update(read_numbers(text, whole, layout.decimal, separator, table.refuse))
    return table


def _read_parquet(
    path: Path, wanted: Mapping[str, Column], layout: Layout, most_rows: int
) -> tuple[pd.DataFrame, dict[str, str], str]:
    file = pq.ParquetFile(path)
    _refuse_long(path, file.metadata.num_rows, most_rows)
    names = file.schema_arrow.names
    headings = {key: names[at] for key, at in _locate(path, wanted, names).items()}
    columns = {key: file.read([name])[0] for key, name in headings.items()}
    frame = pd.DataFrame({key: column.to_pandas() for key, column in columns.items()})
    for key in frame:
        if wanted[key].kind == "text" or frame[key].dtype.kind not in "biuf":
            frame[key] = frame[key].astype("str").fillna("").str.strip()
    return frame.set_axis(frame.index + 1), headings, ","


def _read_text(
    path: Path, wanted: Mapping[str, Column], layout: Layout, most_rows: int
) -> tuple[pd.DataFrame, dict[str, str], str]:
    with pa.input_stream(path) as stream:
        head = stream.read(_HEAD_BYTES)
    encoding = layout.encoding or json.detect_encoding(head)
    # The head may end inside a character. The full read below is the strict one.
    lines = re.split("\r\n|\r|\n", head.decode(encoding, "replace"))[:_HEAD_LINES]
    skipped, separator, names = _find_header(path, lines, wanted, layout.columns)
    places = _locate(path, wanted, names)
    chunks = pd.read_csv(
        path,
        sep=r"\s+" if separator == " " else separator,
        encoding=encoding,
        skiprows=skipped,
        header=None,
        names=range(len(names) + 1),  # one spare, for a separator at the end of each row
        dtype="str",
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        chunksize=250_000,
    )
    kept = []
    with chunks:
        for chunk in chunks:
            if not isinstance(chunk.index, pd.RangeIndex):
                _refuse_wide(path, skipped + 1, len(names))
            cells = chunk.set_axis(chunk.index + skipped + 1).apply(lambda c: c.str.strip())
            if (wide := cells[len(names)] != "").any():
                _refuse_wide(path, wide.idxmax(), len(names))
            _refuse_long(path, cells.index.max() - _HEAD_LINES, most_rows)
            kept.append(cells[(cells != "").any(axis=1)][list(places.values())])
    text = pd.concat(kept).set_axis(list(places), axis=1) if kept else pd.DataFrame()
    return text, {key: names[at] for key, at in places.items()}, separator


def _find_header(
    path: Path, lines: Sequence[str], wanted: Mapping[str, Column], given: Sequence[str] | None
) -> tuple[int, str, Sequence[str]]:
    """The number of lines before the data, the separator, and the headings."""
    if given:
        for number, separator, cells in _splits(lines):
            trailing_separator = cells[-1:] == [""]
            if any(cells) and len(cells) - trailing_separator == len(given):
                repeated = list(map(_plain, cells)) == list(map(_plain, given))
                _refuse_data_above(path, lines[:number], len(given))
                return number + repeated, separator, given
        raise InputError(f"{path}: no row has the {len(given)} columns that env.columns names")
    known = {_plain(name) for column in wanted.values() for name in column.names}

    def matches(split: tuple[int, str, list[str]]) -> int:
        return len(known & set(map(_plain, split[2])))

    number, separator, cells = best = max(_splits(lines), key=matches, default=(0, "", []))
    if not matches(best):
        names = ", ".join(column.names[0] for column in wanted.values() if column.required)
        raise InputError(
            f"{path} has no header with {names}: map other headings with env.names, "
            "or give those of a file without any in env.columns"
        )
    return number + 1, separator, cells


def _splits(lines: Sequence[str]) -> Iterator[tuple[int, str, list[str]]]:
    for number, line in enumerate(lines):
        for separator in _SEPARATORS:
            text = line.strip() if separator == " " else line
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
            yield number, separator, [cell.strip() for cell in cells]


def _locate(path: Path, wanted: Mapping[str, Column], names: Sequence[str]) -> dict[str, int]:
    places = {}
    for key, column in wanted.items():
        # Earlier spellings win, so a file may have both `price` and a lesser namesake.
        options = ([i for i, n in enumerate(names) if _plain(n) == _plain(o)] for o in column.names)
        found = next(filter(None, options), [])
        if len(found) > 1:
            raise InputError(f"{path} has two columns named {names[found[0]]}")
        if found:
            places[key] = found[0]
        elif column.required:
            hint = f"; if one of them is it, set env.names.{key}" if key.isidentifier() else ""
            listed = ", ".join(filter(None, names[:40]))
            raise InputError(f"{path} has no column {column.names[0]}, only {listed}{hint}")
    return places


def _plain(heading: Any) -> str:
    """Without letter case, punctuation, or a unit in brackets."""
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", str(heading).casefold())


def _refuse_data_above(path: Path, lines: Sequence[str], columns: int) -> None:
    """Only titles may be skipped. A line of mere numbers is a row with cells missing."""
    for number, line in enumerate(lines, 1):
        if re.fullmatch(r"[\d\s.,;|eE+-]*\d[\s,;|]*", line):
            raise InputError(f"{path}, row {number}: it does not have {columns} cells")


def _refuse_wide(path: Path, row: int, columns: int) -> NoReturn:
    raise InputError(f"{path}, row {row}: it has more cells than the {columns} columns")


def _refuse_long(path: Path, rows: int, most_rows: int) -> None:
    if rows > most_rows:
        raise InputError(f"{path} has more than the limit of {most_rows:,} rows")
