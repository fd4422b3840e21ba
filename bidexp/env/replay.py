"""Replays the user's own auction log. There is no true rate, so there is no regret."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from bidexp.interfaces import (
    Allowance,
    Array,
    Auctions,
    Bids,
    Brief,
    Env,
    Feedback,
    InputError,
    Past,
    Rule,
    Run,
    Score,
    Shape,
)
from bidexp.market.mechanism import settle
from bidexp.metrics import (
    CONVERSIONS_CEILING,
    PREDICTED_CONVERSIONS,
    PROFIT_CEILING,
    SURPLUS,
)
from bidexp.settings import Count, Positive, settings
from bidexp.tables.source import TableSource

if TYPE_CHECKING:
    from bidexp.tables.auction_log import Log


@settings
class Replay(Env, TableSource):
    rule: Rule
    value: Positive
    ties_win: bool
    names: dict[Literal["click", "price", "pctr", "floor"], str | None]
    features: list[str]
    categories: list[str]
    levels: Count
    train_path: Path | None
    train_share: Annotated[float, Field(ge=0, lt=1)]

    objective: ClassVar[str] = "profit"

    def __post_init__(self) -> None:
        if self.path is None:
            raise InputError("env.path: give the auction log to replay")
        if self.train_path and self.train_share:
            raise InputError("env.train_share: give either this or env.train_path")
        if self.train_path and self.train_path.resolve() == self.path.resolve():
            raise InputError("env.train_path: it is the log being scored; use env.train_share")
        predicted = () if self._log.rate is None else (PREDICTED_CONVERSIONS, SURPLUS)
        self.metrics = (*predicted, CONVERSIONS_CEILING, PROFIT_CEILING)

    def offers(self) -> frozenset[str]:
        extras = {"given_rate": self._log.rate is not None, "past": self._past is not None}
        return frozenset({"auctions", "log", self.rule, *filter(extras.get, extras)})

    def world(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """What a learner is shown or trained on leaves the auctions as they are."""
        shown = ("features", "categories", "levels", "train_path")
        return {key: value for key, value in settings.items() if key not in shown}

    def files(self) -> Sequence[Path]:
        return [path for path in (self.path, self.train_path) if path]

    def shape(self, steps: int) -> Shape:
        scored = len(self._log.price) - self._first
        return Shape(min(steps, scored), self._log.context_dim, agents=1, ads=1, feature_dim=1)

    def facts(self) -> dict[str, Any]:
        notes = [
            "The price is the least bid that would have won; what a first-price winner paid cannot "
            "serve. A log of wins says nothing of the auctions that its owner lost.",
            "The ceiling is what a bidder who knew every outcome and price could have had.",
        ]
        if self.rule == "first_price":
            notes.append("A first-price replay of second-price auctions is counterfactual.")
        if self.value < np.median(self._log.price):
            notes.append(
                f"A conversion is worth {self.value:g}, less than most prices, so profit says "
                "little. Set env.value, or compare conversions."
            )
        logs = [self._log, *([self._read(self.train_path)] if self.train_path else [])]
        return {"notes": notes, "read": [log.description for log in logs]}

    def overlaps(self, steps: int, other: Env, other_steps: int) -> bool:
        from bidexp.tables.auction_log import share_rows

        if not isinstance(other, Replay):
            return False
        ours = self._log.signatures(self._first, self._first + steps)
        return share_rows(ours, other._log.signatures(other._first, other._first + other_steps))

    def start(self, run: Run) -> Sequence[Brief]:
        shape = self.shape(run.steps)
        ones = np.ones((len(run.repeats), 1, 1))
        features = ones[..., None]
        values = self.value * ones
        random = run.streams("learner")
        brief = Brief(
            shape.steps, shape.context_dim, features, values, self.rule, random, run.device
        )
        self._brief = replace(brief, past=self._past)
        return [self._brief]

    def limit(self, allowances: Sequence[Allowance | None]) -> None:
        """In hindsight the cheapest conversions are bought first, the last one in part."""
        (allowance,) = allowances
        steps = self._brief.steps
        log = self._log
        rows = np.flatnonzero(log.converted[self._first : self._first + steps])
        price = log.price[self._first + rows]
        bought = np.ones(len(rows))
        if allowance is not None:
            order = np.lexsort((price, rows // allowance.episode))
            episode = rows[order] // allowance.episode
            before = price[order].cumsum() - price[order]
            left = allowance.total[0] - (before - before[np.searchsorted(episode, episode)])
            share = np.divide(left, price[order], out=np.ones(len(rows)), where=price[order] > 0)
            bought[order] = share.clip(0, 1)
        self._converting = rows
        self._ceilings = np.array([bought, bought * np.maximum(self.value - price, 0)])

    def offer(self, start: int, stop: int) -> Sequence[Auctions]:
        log = self._log
        self._rows = slice(self._first + start, self._first + stop)
        context = log.context(self._rows.start, self._rows.stop)
        context = np.broadcast_to(context, (self._brief.repeats, *context.shape))
        self._auctions = replace(
            self._brief.auctions(np.arange(start, stop), stop, context),
            given_rate=None if log.rate is None else self._shared(log.rate),
            floor=0.0 if log.floor is None else self._shared(log.floor),
        )
        return [self._auctions]

    def settle(self, bids: Sequence[Bids]) -> Sequence[tuple[Feedback, Score]]:
        auctions = self._auctions
        (outcome,) = settle(bids, self._shared(self._log.price), self.rule, self.ties_win)
        feedback, score = outcome.reveal(auctions, bids[0], self._shared(self._log.converted))
        totals = dict(score.totals)
        if auctions.given_rate is not None:
            totals["predicted_conversions"] = predicted = auctions.given_rate * outcome.won
            totals["surplus"] = self.value * predicted - outcome.paid
        low, high = np.searchsorted(self._converting, [auctions.step[0], auctions.stop])
        sums = self._ceilings[:, low:high].sum(axis=1)
        for name, ceiling in zip(("conversions_ceiling", "profit_ceiling"), sums, strict=True):
            totals[name] = np.full((self._brief.repeats, 1), ceiling)
        return [(feedback, replace(score, totals=totals))]

    def _shared(self, column: Array) -> Array:
        """The block's rows for every repeat. A copy, so that no learner holds the whole log."""
        block = column[self._rows].copy()
        return np.broadcast_to(block, (self._brief.repeats, len(block)))

    @cached_property
    def _log(self) -> "Log":
        assert self.path is not None
        return self._read(self.path)

    @property
    def _first(self) -> int:
        """The first row that is scored."""
        return int(self.train_share * len(self._log.price))

    @cached_property
    def _past(self) -> Past | None:
        if self.train_path:
            log = self._read(self.train_path)
            return Past(log.price, log.converted)
        columns = self._log.price, self._log.converted
        return Past(*(column[: self._first].copy() for column in columns)) if self._first else None

    def _read(self, path: Path) -> "Log":
        from bidexp.tables.auction_log import Request, read_log  # loads pandas

        names = tuple((str(key), name) for key, name in self.names.items() if name)
        features = tuple(self.features)
        categories = tuple(self.categories)
        return read_log(path, Request(self.layout, names, features, categories, self.levels))
