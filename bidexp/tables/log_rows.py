"""One log file's rows: read, checked, and put in the order of time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from bidexp.interfaces import Array, InputError
from bidexp.tables.columns import Column, Layout, plain
from bidexp.tables.log_columns import (
    COLUMNS,
    OUTCOMES,
    choose_columns,
    describe,
    in_plain_units,
    named_columns,
)
from bidexp.tables.reader import Table, read_table
from bidexp.tables.times import Times, read_times

MOST_ROWS = 50_000_000
#: What an advertiser learns only from the auction itself.
_HIDDEN = ("click", "price", "won")
#: Lost auctions in which this many conversions were due, and none came, had no outcome logged.
_MISSING_CONVERSIONS = 7


@dataclass(frozen=True)
class Request:
    """Which columns to read, and how. Hashable, so that a process reads a file once."""

    layout: Layout
    names: tuple[tuple[str, str | Literal[False]], ...] = ()
    features: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    levels: int = 32
    time_format: str | None = None
    timezone: str | None = None


@dataclass(frozen=True)
class Rows:
    #: `click`, `price` (NaN where unknown) and `shown` (whether the outcome is known); if the log
    #: has them, `pctr`, `floor`, `value`, `bid`, `won` and `day`; and the features and categories.
    columns: pd.DataFrame
    description: str
    time_fault: str | None  # why a column that looked like the time could not be read


def read_rows(path: Path, request: Request) -> Rows:
    names = dict(request.names)
    if "value" in map(plain, (*request.features, *request.categories)):
        names.setdefault("value", False)
    features = {f"feature {name}": Column((name,)) for name in request.features}
    levels = {f"category {name}": Column((name,), "text") for name in request.categories}

    def choose(headings: Sequence[str]) -> dict[str, Column]:
        return choose_columns(path, headings, names) | features | levels

    table = read_table(path, named_columns(names), choose, request.layout, MOST_ROWS)
    numbers, divisors = in_plain_units(table)
    _refuse_leaks(table)
    _check_ranges(table, numbers)
    numbers |= _own_bids(table, numbers)
    for key in numbers.keys() - {"price", "value"}:
        table.require(key, ~np.isnan(numbers[key]), "is blank")
    categories = {key: table.text[key].array for key in levels}
    columns = pd.DataFrame(numbers | categories, index=table.text.index, copy=False)

    times, time_fault = _times(table, request, asked=bool(names.get("time")))
    if time_fault:
        used = {key: name for key, name in table.headings.items() if key != "time"}
        table = replace(table, headings=used, unused=[*table.unused, table.headings["time"]])
    description = describe(table, divisors)
    if times is not None:
        columns["day"] = times.day
        if (times.instant[1:] < times.instant[:-1]).any():
            columns = columns.iloc[np.argsort(times.instant, kind="stable")]
            description += " The rows were sorted by time."
    return Rows(columns, description, time_fault)


def _refuse_leaks(table: Table) -> None:
    hidden = {table.headings[key] for key in _HIDDEN if key in table.headings}
    for key in table.headings.keys() - set(_HIDDEN):
        if table.headings[key] in hidden or plain(table.headings[key]) in OUTCOMES:
            table.refuse(key, 0, f"is hidden until an auction is won, so it cannot be the {key}")


def _check_ranges(table: Table, numbers: dict[str, Array]) -> None:
    for key in numbers.keys() & COLUMNS.keys():
        table.require(key, ~(numbers[key] < 0), "is negative")
        if key in ("click", "pctr", "won"):
            table.require(key, ~(numbers[key] > 1), "is above 1")


def _own_bids(table: Table, numbers: dict[str, Array]) -> dict[str, Array]:
    """What the owner's bids left unknown: the prices and outcomes of the auctions that it lost."""
    click = numbers["click"]
    price = numbers.get("price", np.full(len(click), np.nan))
    if "bid" not in numbers:
        if "won" in numbers:
            table.require("won", numbers["won"] == 1, "is a loss, so the log needs its bids")
        table.require("price", ~np.isnan(price), "is blank")
        return {"shown": np.ones(len(click), bool)}

    bid = np.nan_to_num(numbers["bid"])  # a blank one stayed out
    if "won" in numbers:
        table.require("won", ~np.isnan(numbers["won"]), "is blank")
        won = numbers["won"] > 0
        if "price" in numbers:
            table.require("price", ~(won & (price > bid * 1.001)), "is above the bid that won")
        # A lost auction costs nothing, and a bid may lose for reasons other than its size.
        price = np.where(~won & (price < bid), np.nan, price)
    else:
        won = (price <= bid) & (bid > 0) & (bid >= numbers.get("floor", 0))
    lost_clicks = click[~won]
    due = np.nanmean(click[won]) * len(lost_clicks) if won.any() else 0
    stated = "won" in numbers or np.isnan(price).any() or due >= _MISSING_CONVERSIONS
    censored = np.isnan(lost_clicks).any() or (stated and not lost_clicks.any())
    shown = won | (not censored)
    return {
        "click": np.where(shown, click, 0),
        "price": price,
        "bid": bid,
        "won": won,
        "shown": shown,
    }


def _times(table: Table, request: Request, asked: bool) -> tuple[Times | None, str | None]:
    """A column that is merely named like a time is no fault until days are needed."""
    if "time" not in table.headings:
        return None, None
    try:
        return read_times(table, request.time_format, request.timezone), None
    except InputError as error:
        if asked or request.time_format or request.timezone:
            raise
        return None, str(error)
