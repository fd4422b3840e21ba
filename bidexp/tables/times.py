"""Timestamps as logs and spreadsheets spell them."""

import re
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from bidexp.interfaces import Array
from bidexp.tables.columns import plain
from bidexp.tables.reader import Table

#: Times written as digits alone, by their number. iPinYou's have milliseconds.
_COMPACT = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S", 17: "%Y%m%d%H%M%S%f"}
#: Seconds since 1970 between which a number may be a time: from 1995 to 2065.
_EPOCH = 8e8, 3e9
_UNITS = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
#: Days since 1899-12-30, as a spreadsheet counts them, over the same years.
_SERIAL = 34_700, 60_300
_OFFSET = r"(:\d\d(?:\.\d+)?)\s*(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$"


@dataclass(frozen=True)
class Times:
    instant: Array  # [row] sorts the rows
    day: Array  # [row] a number for each calendar day


def read_times(table: Table, spelling: str | None, timezone: str | None) -> Times:
    """A day ends at midnight as written or, for times that fix an instant, in `timezone`."""
    cells = table.text["time"]
    if cells.dtype.kind == "M":
        return _from_stamps(table, cells, timezone)
    cells = cells.astype("str")
    table.require("time", (cells != "").to_numpy(bool), "is blank")
    if spelling is None and cells.str.fullmatch(r"\d+(\.\d*)?").all():
        if plain(table.headings["time"]) == "day" and cells.str.len().max() <= 4:
            days = cells.astype(float).to_numpy()
            return Times(days, np.floor(days))
        return _from_stamps(table, _from_numbers(table, cells), timezone)
    local = cells.str.replace(_OFFSET, r"\1", regex=True)
    if spelling is not None or (local == cells).all():
        return _from_stamps(table, _from_text(table, cells, spelling), timezone)
    cells = cells.str.replace(r"\s*UTC$", "Z", regex=True)
    instants = _from_stamps(table, _from_text(table, cells, None, utc=True), timezone)
    if timezone is not None:
        return instants
    return Times(instants.instant, _from_stamps(table, _from_text(table, local, None), None).day)


def _from_stamps(table: Table, stamps: pd.Series, timezone: str | None) -> Times:
    table.require("time", stamps.notna().to_numpy(bool), "is not a time; set env.time_format")
    instant = local = stamps
    if stamps.dt.tz is not None:
        instant = stamps.dt.tz_convert(None)
        local = stamps.dt.tz_convert(timezone or stamps.dt.tz).dt.tz_localize(None)
    return Times(instant.to_numpy(), local.to_numpy().astype("datetime64[D]").astype(np.int64))


def _from_numbers(table: Table, cells: pd.Series) -> pd.Series:
    spelling = _COMPACT.get(len(cells.iloc[0]))
    if spelling and cells.str.match("199|20[0-6]").all():
        stamps = pd.to_datetime(cells, format=spelling, errors="coerce")
        if stamps.notna().all():
            return stamps
    numbers = cells.astype(float)
    for unit, per_second in _UNITS.items():
        if (numbers / per_second).between(*_EPOCH).all():
            return pd.to_datetime(numbers, unit=unit, utc=True)
    if numbers.between(*_SERIAL).all():
        return pd.to_datetime(numbers, unit="D", origin="1899-12-30").dt.round("ms")
    table.refuse("time", 0, "is not a date, nor a count of seconds since 1970; set env.time_format")


def _from_text(table: Table, cells: pd.Series, given: str | None, utc: bool = False) -> pd.Series:
    """Day and month may come in either order, if only one fits every cell."""
    utc = utc or "%z" in (given or "")
    spellings = [given] if given else _spellings(cells)
    readings = [pd.to_datetime(cells, format=one, errors="coerce", utc=utc) for one in spellings]
    best, *others = sorted(readings, key=lambda stamps: stamps.isna().sum())
    for other in others:
        if other.notna().all() and (differs := (other != best).to_numpy(bool)).any():
            fixes = " or ".join(f"\"env.time_format='{one}'\"" for one in spellings)
            fault = f"may have its day or its month first; set {fixes}"
            table.refuse("time", int(differs.argmax()), fault)
    return best


def _spellings(cells: pd.Series) -> list[str]:
    if cells.str.match(r"\d{4}-\d\d-\d\d(?:$|[T ]\d\d:[^M]*$)").all():
        return ["ISO8601"]
    # One cell alone, such as 12:00 AM or 01/01, may not show its format.
    examples = cells.iloc[:: max(len(cells) // 8, 1)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # about a day that is first unasked
        guesses = {guess_datetime_format(one, first) for one in examples for first in (False, True)}
    usual = [one for one in guesses if one and not re.match("%Y.%d", one)]
    return sorted(usual) or ["ISO8601"]
