"""A log of auctions: read, checked, and turned into contexts without looking ahead."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy.special import logit

from bidexp.interfaces import Array
from bidexp.source import data_files
from bidexp.tables.columns import Column, Layout, plain
from bidexp.tables.log_columns import (
    COLUMNS,
    OUTCOMES,
    choose_columns,
    describe,
    in_plain_units,
    named_columns,
)
from bidexp.tables.reader import read_headings, read_table

MOST_ROWS = 50_000_000
#: This many equal rows in a row are the same auctions.
_MATCHED_ROWS = 50
#: A median is taken over at most this many evenly spaced rows.
_QUANTILE_ROWS = 100_000
#: A normal's standard deviation, in median deviations.
_NORMAL_SPREAD = 1.4826


@dataclass(frozen=True)
class Request:
    """Which columns to read, and how. Hashable, so that a process reads a file once."""

    layout: Layout
    names: tuple[tuple[str, str], ...]
    features: tuple[str, ...]
    categories: tuple[str, ...]
    levels: int


@dataclass(frozen=True)
class Log:
    """Each array's first axis is the row."""

    converted: Array
    price: Array  # the least bid that wins, the floor included
    rate: Array | None
    floor: Array | None
    numbers: Array  # [row, feature] standardised
    codes: Array  # [row, category] the place of each category's 1 in the one-hot part
    width: int  # of the one-hot part
    description: str  # of what was read

    @property
    def context_dim(self) -> int:
        return int(self.numbers.shape[1]) + self.width + 1

    def context(self, start: int, stop: int) -> Array:
        """[row, context]: the one-hot part, the numbers, and a constant 1."""
        context = np.zeros((stop - start, self.context_dim))
        np.put_along_axis(context, self.codes[start:stop], 1.0, axis=1)
        context[:, self.width : -1] = self.numbers[start:stop]
        context[:, -1] = 1.0
        return context

    def signatures(self, start: int, stop: int) -> Array:
        """[row] a number that the same auction has in any file, however its digits are saved."""
        rate = 0.0 if self.rate is None else self.rate[start:stop]
        signed = (self.price[start:stop] + 1) * (1 + rate)
        return np.asarray(np.where(self.converted[start:stop], -signed, signed))


def share_rows(first: Array, second: Array) -> bool:
    """Whether one log's `signatures` begin with rows of the other: a copy, a part or a sequel."""
    if len(first) == len(second) and np.allclose(np.sort(first), np.sort(second), 1e-5, 0):
        return True
    return _starts_within(first, second) or _starts_within(second, first)


def _starts_within(part: Array, whole: Array) -> bool:
    head = part[:_MATCHED_ROWS]
    # Rows that are all much alike could match by chance.
    if len(np.unique(head)) < 4:
        return False
    starts = np.arange(len(whole) - len(head) + 1)
    for offset, signature in enumerate(head):
        starts = starts[np.isclose(whole[starts + offset], signature, 1e-5, 0)]
    return bool(len(starts))


def read_log(path: Path, request: Request) -> Log:
    files = [file.stat() for file in data_files(path) if file.exists()]
    version = tuple((file.st_mtime_ns, file.st_ctime_ns, file.st_size) for file in files)
    return _read_log(path.resolve(), request, version)


@lru_cache(maxsize=2)
def _read_log(path: Path, request: Request, version: object) -> Log:
    names = dict(request.names)
    headings = read_headings(path, named_columns(names), request.layout)
    wanted = choose_columns(path, headings, names)
    wanted |= {f"feature {name}": Column((name,)) for name in request.features}
    wanted |= {f"category {name}": Column((name,), "text") for name in request.categories}
    table = read_table(path, wanted, request.layout, MOST_ROWS)
    columns, divisors = in_plain_units(table)
    hidden = {table.headings["click"], table.headings["price"]}
    for key in table.headings.keys() - {"click", "price"}:
        if table.headings[key] in hidden or plain(table.headings[key]) in OUTCOMES:
            table.refuse(key, 0, f"is hidden until an auction is won, so it cannot be the {key}")
    for key, numbers in columns.items():
        table.require(key, ~np.isnan(numbers), "is blank")
        table.require(key, (numbers >= 0) | (key not in COLUMNS), "is negative")
        table.require(key, (numbers <= 1) | (key not in ("click", "pctr")), "is above 1")
    rate = columns.get("pctr")
    floor = columns.get("floor")
    features = [_robustly_scaled(columns[f"feature {name}"]) for name in request.features]
    features += [] if rate is None else [_standardised(logit(rate.clip(1e-7, 1 - 1e-7)))]
    features += [] if floor is None else [_standardised(np.log1p(floor))]
    numbers = np.empty((len(table.text), len(features)), np.float32)
    for index, feature in enumerate(features):
        numbers[:, index] = feature
    codes = np.empty((len(table.text), len(request.categories)), np.int32)
    width = 0
    for index, name in enumerate(request.categories):
        # Numbered as they first appear; later ones share the places of earlier ones.
        code, seen = table.text[f"category {name}"].factorize()
        codes[:, index] = width + code % request.levels
        width += min(len(seen), request.levels)
    price = columns["price"] if floor is None else np.maximum(columns["price"], floor)
    return Log(
        columns["click"] > 0, price, rate, floor, numbers, codes, width, describe(table, divisors)
    )


def _standardised(feature: Array) -> Array:
    """By the mean and spread of the rows so far, so that no row knows of later ones.

    It serves the columns whose logarithm has tamed them already.
    """
    centred = feature - feature[0]
    rows = np.arange(1, len(feature) + 1)
    mean = centred.cumsum() / rows
    variance = np.square(centred).cumsum() / rows - mean**2
    spread = np.sqrt(np.maximum(variance, 1e-300))
    return np.asarray(((centred - mean) / spread).clip(-5, 5))


def _robustly_scaled(feature: Array) -> Array:
    """By the median and median deviation of the rows so far, which a wild cell cannot move."""
    scaled = np.zeros(len(feature))
    start = 0
    while start < len(feature):
        stop = start + 1 + start // 4
        seen = feature[: start + 1 : 1 + start // _QUANTILE_ROWS]
        centre = np.median(seen)
        deviations = abs(seen - centre)
        # Without the zeros, a flag that is mostly off still has a scale.
        deviations = deviations[deviations > 0]
        spread = _NORMAL_SPREAD * np.median(deviations) if len(deviations) else 1.0
        scaled[start:stop] = (feature[start:stop] - centre) / spread
        start = stop
    return scaled.clip(-5, 5)
