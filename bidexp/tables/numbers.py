"""Numbers as spreadsheets spell them: with either decimal mark, thousands, currency or percent."""

from collections.abc import Callable, Mapping
from typing import NoReturn

import numpy as np
import pandas as pd

from bidexp.interfaces import Array

_BLANK = r"|-+|–|—|n/?a|#n/a|nan|null|none"
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺]|USD|EUR|GBP|CHF|JPY|CNY|KRW|INR|CAD|AUD|BRL|SEK|PLN|kr|zł)"
_GAP = "[ \u00a0\u202f'’]"

#: Raises an error about a column's cell at a position.
Refuse = Callable[[str, int, str], NoReturn]


def read_numbers(
    text: pd.DataFrame,
    whole: Mapping[str, bool],
    decimal: str | None,
    separator: str,
    refuse: Refuse,
) -> dict[str, Array]:
    """The columns named in `whole`, which also says whether they hold whole numbers.

    A file has one decimal mark: the only one under which every cell is a number.
    """
    ready = {key: text[key].to_numpy(float) for key in whole if text[key].dtype.kind in "biuf"}
    spelt = [key for key in whole if key not in ready]
    readings = {}
    for mark in decimal or ".,":
        readings[mark] = {key: _parse(text[key], mark, whole[key]) for key in spelt}
        commas = any(text[key].str.contains(",", regex=False).any() for key in spelt)
        if _faults(readings[mark]) == 0 and not commas and separator != ";":
            break  # a plain file, in which 1.234 means what it means to a program
    best, *other = sorted(readings.values(), key=_faults)
    for key, numbers in (best | ready).items():
        if (bad := np.isinf(numbers)).any():
            refuse(key, int(bad.argmax()), f"is not a {'whole ' * whole[key]}number")
    for key in spelt if other and _faults(other[0]) == 0 else ():
        differs = (best[key] != other[0][key]) & ~np.isnan(best[key])
        if differs.any():
            fix = "set env.decimal=. or \"env.decimal=','\""
            refuse(key, int(differs.argmax()), f"may hold a decimal mark or thousands; {fix}")
    return best | ready


def _faults(reading: Mapping[str, Array]) -> int:
    return sum(int(np.isinf(numbers).sum()) for numbers in reading.values())


def _parse(cells: pd.Series, mark: str, whole: bool) -> Array:
    """NaN for a blank cell, and infinity for one that is no number under this decimal mark."""
    point, group = (r"\.", ",") if mark == "." else (",", r"\.")
    plain = rf"[+-]?(?:\d+(?:{point}\d*)?|{point}\d+)(?:[eE][+-]?\d+)?"
    numbers = np.full(len(cells), np.inf)
    simple = cells.str.fullmatch(plain).to_numpy(bool)
    numbers[simple] = _floats(cells[simple], mark)
    if not simple.all():
        rest = (
            cells[~simple]
            .str.replace("−", "-")
            .str.replace(f"{_GAP}*{_CURRENCY}{_GAP}*", "", regex=True)
        )
        rest = rest.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
        rest = rest.str.lower().replace({"true": "1", "false": "0", "yes": "1", "no": "0"})
        percent = rest.str.endswith("%").to_numpy(bool)
        rest = rest.str.replace(f"{_GAP}*%$", "", regex=True)
        gap = f"(?:{group}|{_GAP})"
        grouped = rf"[+-]?[1-9]\d{{0,2}}(?:{gap}\d{{2,3}})*{gap}\d{{3}}(?:{point}\d*)?"
        valid = rest.str.fullmatch(f"(?:{plain}|{grouped})").to_numpy(bool)
        values = np.where(rest.str.fullmatch(f"(?:{_BLANK})"), np.nan, np.inf)
        values[valid] = _floats(rest[valid].str.replace(gap, "", regex=True), mark)
        numbers[~simple] = values / np.where(percent, 100, 1)
    if whole:
        nearest = np.round(np.nan_to_num(numbers, posinf=0))
        numbers[np.abs(numbers - nearest) > 0] = np.inf
    return numbers


def _floats(cells: pd.Series, mark: str) -> Array:
    cells = cells if mark == "." else cells.str.replace(mark, ".")
    return np.asarray(cells.str.lstrip("+").astype("float64[pyarrow]"), float)
