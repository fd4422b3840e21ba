"""A log of auctions, after its training log if it has one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from bidexp.interfaces import Array, Auctions, Brief, InputError, Rule, Run
from bidexp.models.guess import as_guess
from bidexp.tables.contexts import Contexts, make_contexts
from bidexp.tables.log_rows import Request, Rows, read_rows
from bidexp.tables.reader import file_version

#: This many equal rows in a row are the same auctions.
_MATCHED_ROWS = 50
#: An advertiser is taken to know its usual prediction and value, which so many first rows show.
_USUAL_ROWS = 1000
#: Fewer wins than this may all tie by chance.
_LEAST_WINS = 5
#: A value that this share of the rows without a conversion have stands for none.
_PLACEHOLDER_SHARE = 0.9


@dataclass(frozen=True, eq=False)
class Log:
    """Each array's first axis is the row."""

    converted: Array
    shown: Array  # whether the outcome is known
    price: Array  # the least bid that wins, the floor included; NaN where it is unknown
    rate: Array | None
    floor: Array | None
    value: Array | None  # what a conversion pays
    value_leaks: bool  # whether it is filled in only after a conversion
    bid: Array | None  # its owner's
    won: Array | None  # by that bid
    day: Array | None
    contexts: Contexts
    lines: Array  # as a spreadsheet would number the rows
    training: int  # the first so many rows are the training log's
    files: Sequence[Rows]  # without their columns; the training log's comes last

    @cached_property
    def paid_own_bids(self) -> bool:
        """Whether the prices of won auctions are just the bids, as paid in first price."""
        if self.bid is None or self.won is None:
            return False
        known = self.won & ~np.isnan(self.price)
        equal = np.isclose(self.price[known], self.bid[known], rtol=1e-3, atol=0)
        return bool(len(equal) >= _LEAST_WINS and equal.mean() > 0.95)

    @property
    def usual_value(self) -> float:
        assert self.value is not None
        return float(np.median(self.value[self.value > 0][:_USUAL_ROWS]))

    def brief(self, run: Run, steps: int, rule: Rule, value: float) -> Brief:
        """Of an advertiser with one ad, and no training data."""
        ones = np.ones((len(run.repeats), 1, 1))
        typical = None if self.rate is None else as_guess(np.median(self.rate[:_USUAL_ROWS]))
        return Brief(
            steps,
            self.contexts.dim,
            ones[..., None],
            value * ones,
            rule,
            run.streams("learner"),
            run.device,
            typical_rate=typical,
            predicted=self.rate is not None,
            levels=self.contexts.levels,
        )

    def auctions(self, brief: Brief, rows: slice | Array, step: Array, stop: int) -> Auctions:
        """A block from `rows`: a slice for all repeats, or numbers [repeat, auction]."""

        def per_repeat(block: Array) -> Array:
            if not isinstance(rows, slice):
                return block
            # A copy, so that no learner holds the whole log.
            return np.broadcast_to(block.copy(), (brief.repeats, *block.shape))

        auctions = brief.auctions(step, stop, per_repeat(self.contexts.dense(rows)))
        categories = self.contexts.categories(rows)
        values = auctions.values
        if self.value is not None and not self.value_leaks:
            values = per_repeat(self.value[rows])[..., None]
        return replace(
            auctions,
            values=values,
            given_rate=None if self.rate is None else per_repeat(self.rate[rows]),
            floor=0.0 if self.floor is None else per_repeat(self.floor[rows]),
            categories=None if categories is None else per_repeat(categories),
        )

    def signatures(self, start: int, stop: int) -> Array:
        """[row] a number that the same auction has in any file, however its digits are saved."""
        rate = 0.0 if self.rate is None else self.rate[start:stop]
        signed = (np.nan_to_num(self.price[start:stop]) + 1) * (1 + rate)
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


def read_log(path: Path, request: Request, train_path: Path | None = None) -> Log:
    paths = tuple(one.resolve() for one in (path, train_path) if one)
    return _read_log(paths, request, file_version(*paths))


@lru_cache(maxsize=2)
def _read_log(paths: tuple[Path, ...], request: Request, version: object) -> Log:
    files = [read_rows(path, request) for path in paths]
    frame = files[0].columns
    value_leaks = _value_leaks(frame)
    if len(files) > 1:
        # Joined, the two logs share their scaling and their numbering of levels.
        frame = pd.concat([_like(files[1].columns, frame, paths[1]), frame])

    def column(key: str) -> Array | None:
        return frame[key].to_numpy() if key in frame else None

    rate = column("pctr")
    floor = column("floor")
    features = [frame[f"feature {name}"].to_numpy() for name in request.features]
    categories = [frame[f"category {name}"] for name in request.categories]
    price = frame["price"].to_numpy()
    return Log(
        converted=frame["click"].to_numpy() > 0,
        shown=frame["shown"].to_numpy(),
        price=price if floor is None else np.maximum(price, floor),
        rate=rate,
        floor=floor,
        value=column("value"),
        value_leaks=value_leaks,
        bid=column("bid"),
        won=column("won"),
        day=column("day"),
        contexts=make_contexts(len(frame), features, categories, rate, floor, request.levels),
        lines=frame.index.to_numpy(),
        training=len(frame) - len(files[0].columns),
        files=[replace(file, columns=pd.DataFrame()) for file in files],
    )


def _like(training: pd.DataFrame, scored: pd.DataFrame, path: Path) -> pd.DataFrame:
    """The training rows, with the scored log's columns."""
    if "pctr" in scored and "pctr" not in training:
        raise InputError(
            f"{path} has no predicted rate, which the scored log has; "
            "add it, or do without in both: env.names.pctr=false"
        )
    blanks = {"floor": 0.0, "bid": 0.0, "won": False, "day": 0}
    if "value" in scored:
        blanks["value"] = scored["value"].iloc[0]
    missing = {key: blanks[key] for key in scored if key not in training}
    return training.assign(**missing)[scored.columns]


def _value_leaks(frame: pd.DataFrame) -> bool:
    """Revenue is often logged only with its conversion, and would then give the outcome away."""
    if "value" not in frame:
        return False
    value = frame["value"].fillna(0)
    converted = frame["click"] > 0
    without = value[~converted]
    if without.empty:
        return False
    usual = without.median()
    if (without == usual).mean() < _PLACEHOLDER_SHARE:
        return False
    stands_out = len(without) >= _MATCHED_ROWS and (value[converted] != usual).mean() > 0.5
    return bool(usual == 0 or stands_out)
