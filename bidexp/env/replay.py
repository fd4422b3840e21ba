"""Replays the user's own auction log. There is no true rate, so there is no regret."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from bidexp.env.from_log import FromLog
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
    Run,
    Score,
    Shape,
)
from bidexp.market.mechanism import Mechanism
from bidexp.metrics import (
    CONVERSIONS_CEILING,
    LOGGED,
    PREDICTED_CONVERSIONS,
    PROFIT_CEILING,
    SURPLUS,
)
from bidexp.models.calibration import calibrated
from bidexp.models.guess import as_guess
from bidexp.settings import settings

if TYPE_CHECKING:
    from bidexp.tables.auction_log import Log


@settings
class Replay(FromLog):
    ties_win: bool
    train_path: Path | None
    train_share: Annotated[float, Field(ge=0, lt=1)]

    objective: ClassVar[str] = "profit"

    def __post_init__(self) -> None:
        if self.train_path and self.train_share:
            raise InputError("env.train_share: give either this or env.train_path")
        if self.train_path and self.path and self.train_path.resolve() == self.path.resolve():
            raise InputError("env.train_path: it is the log being scored; use env.train_share")
        super().__post_init__()
        self._refuse_censored()
        predicted = () if self.log.rate is None else (PREDICTED_CONVERSIONS, SURPLUS)
        logged = () if self.log.bid is None else LOGGED
        self.metrics = (*predicted, *logged, CONVERSIONS_CEILING, PROFIT_CEILING)

    @property
    def training_log(self) -> Path | None:
        return self.train_path

    def offers(self) -> frozenset[str]:
        extras = {
            "given_rate": self.log.rate is not None,
            "days": self.log.day is not None,
            "past": self._first > 0,
        }
        return frozenset({"auctions", "log", self.rule, *filter(extras.get, extras)})

    def lacks(self) -> Mapping[str, str]:
        fault = self.log.files[0].time_fault
        return {"days": fault} if fault else {}

    def world(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """What a learner is shown or trained on leaves the auctions as they are."""
        shown = ("features", "categories", "levels", "train_path")
        return {key: value for key, value in super().world(settings).items() if key not in shown}

    def files(self) -> Sequence[Path]:
        return [path for path in (self.path, self.train_path) if path]

    def shape(self, steps: int) -> Shape:
        steps = min(steps, len(self.log.price) - self._first)
        return Shape(steps, self.log.contexts.dim, agents=1, ads=1, feature_dim=1, past=self._first)

    def facts(self) -> dict[str, Any]:
        facts = super().facts()
        notes = [
            "The price is the least bid that would have won; what a first-price winner paid cannot "
            "serve. A log of wins says nothing of the auctions that its owner lost.",
            "The ceiling is what a bidder who knew every outcome and price could have had.",
        ]
        if self.rule == "first_price":
            notes.append("A first-price replay of second-price auctions is counterfactual.")
        if self._days is not None:
            facts["days"] = self._days[1:].tolist()
        return facts | {"notes": notes + facts["notes"]}

    def overlaps(self, steps: int, other: Env, other_steps: int) -> bool:
        from bidexp.tables.auction_log import share_rows

        if not isinstance(other, Replay):
            return False
        ours = self.log.signatures(self._first, self._first + steps)
        return share_rows(ours, other.log.signatures(other._first, other._first + other_steps))

    def start(self, run: Run) -> Sequence[Brief]:
        steps = self.shape(run.steps).steps
        brief = self.log.brief(run, steps, self.rule, self.usual_value)
        if self._days is not None:
            brief = replace(brief, days=np.unique(np.minimum(self._days, steps)))
        self._brief = brief
        if not self._first:
            return [brief]
        price = self.log.price[: self._first].copy()
        converted = self.log.converted[: self._first].copy()
        if brief.typical_rate is None:
            # One conversion, at the rate that prices imply, stands in where there are few.
            implied = as_guess(np.median(price) / self.usual_value)
            rate = (converted.sum() + 1) / (len(price) + 1 / implied)
            brief = replace(brief, typical_rate=as_guess(rate))
        return [replace(brief, past=Past(price, converted, self._past_auctions))]

    def limit(self, allowances: Sequence[Allowance | None]) -> None:
        """Finds what hindsight could have had."""
        (allowance,) = allowances
        scored = slice(self._first, self._first + self._brief.steps)
        steps = np.flatnonzero(self.log.converted[scored])
        price = self.log.price[scored][steps]
        gain = np.maximum(self._values(scored)[steps] - price, 0)
        bought = partial(_bought, price, steps, allowance)
        self._converting = steps
        self._ceilings = np.array([bought(np.ones(len(steps))), bought(gain) * gain])

    def offer(self, start: int, stop: int) -> Sequence[Auctions]:
        self._rows = slice(self._first + start, self._first + stop)
        self._auctions = self.log.auctions(self._brief, self._rows, np.arange(start, stop), stop)
        return [self._auctions]

    def settle(self, bids: Sequence[Bids]) -> Sequence[tuple[Feedback, Score]]:
        log = self.log
        rows = self._rows
        auctions = self._auctions
        repeats = self._brief.repeats
        price = np.broadcast_to(log.price[rows], (repeats, len(auctions.step)))
        (outcome,) = Mechanism(self.rule, self.ties_win).settle(bids, price)
        feedback, score = outcome.reveal(auctions, bids[0], log.converted[rows])
        totals = dict(score.totals)
        if log.value_leaks:
            totals["profit"] = self._values(rows) * feedback.converted - outcome.paid
        if auctions.given_rate is not None:
            totals["predicted_conversions"] = auctions.given_rate * outcome.won
            scored = slice(auctions.step[0], auctions.stop)
            totals["surplus"] = self._worths[scored] * outcome.won - outcome.paid
        low, high = np.searchsorted(self._converting, [auctions.step[0], auctions.stop])
        conversions, profit = self._ceilings[:, low:high].sum(axis=1)
        sums = {"conversions_ceiling": conversions, "profit_ceiling": profit} | self._logged(rows)
        totals |= {name: np.full((repeats, 1), total, float) for name, total in sums.items()}
        return [(feedback, replace(score, totals=totals))]

    def _logged(self, rows: slice) -> dict[str, float]:
        """What the owner's bids earned, under this rule."""
        log = self.log
        if log.bid is None or log.won is None:
            return {}
        won = log.won[rows]
        converted = log.converted[rows] & won
        spend = (log.bid if self.rule == "first_price" else log.price)[rows][won].sum()
        return {
            "logged_profit": self._values(rows)[converted].sum() - spend,
            "logged_spend": spend,
            "logged_wins": won.sum(),
            "logged_conversions": converted.sum(),
        }

    def _values(self, rows: slice) -> Array:
        """[row] what a conversion paid, or would have."""
        if self.log.value is None:
            return np.broadcast_to(self.usual_value, self.log.price.shape)[rows]
        return np.nan_to_num(self.log.value[rows])

    def _past_auctions(self, start: int, stop: int) -> Auctions:
        start, stop, _ = slice(start, stop).indices(self._first)
        step = np.arange(start, stop) - self._first
        return self.log.auctions(self._brief, slice(start, stop), step, stop - self._first)

    def _refuse_censored(self) -> None:
        log = self.log
        unknown = np.isnan(log.price) | ~log.shown
        if unknown.any():
            row = unknown.argmax()
            path = self.train_path if row < log.training else self.path
            raise InputError(
                f"{path}, row {log.lines[row]}: its price or outcome is unknown, as in "
                f"{unknown.sum():,} rows in all. A log of one's own bids cannot be replayed; "
                "fit a market to it with env=fitted"
            )
        if log.paid_own_bids:
            raise InputError(
                f"{self.path}: its prices are its owner's winning bids, not the least bids that "
                "would have won. Fit a market to it with env=fitted env.rule=first_price"
            )

    @cached_property
    def _worths(self) -> Array:
        """[scored row] what a win was worth, by the calibrated prediction."""
        log = self.log
        scored = slice(self._first, None)
        value = self._values(scored)
        if log.value_leaks:
            paid = value[log.converted[scored]]
            value = np.full(1, paid.mean() if len(paid) else 0)
        return np.asarray(value * _calibrated(log, self._first))

    @cached_property
    def _days(self) -> Array | None:
        """0, and the number of scored rows at the end of each day."""
        if self.log.day is None:
            return None
        day = np.maximum.accumulate(self.log.day[self._first :])  # clocks go back in autumn
        return np.array([0, *np.flatnonzero(np.diff(day)) + 1, len(day)])

    @property
    def _first(self) -> int:
        """The first row that is scored."""
        return self.log.training or int(self.train_share * len(self.log.price))


@lru_cache(maxsize=1)
def _calibrated(log: "Log", first: int) -> Array:
    assert log.rate is not None
    return calibrated(log.rate[first:], log.price[first:], log.converted[first:])


def _bought(price: Array, steps: Array, allowance: Allowance | None, gain: Array) -> Array:
    """The share of each conversion that hindsight buys: those of least price per gain first."""
    bought = np.ones(len(price))
    if allowance is None:
        return bought
    episodes = allowance.episode_of(steps)
    order = np.lexsort((price / np.maximum(gain, 1e-100), episodes))
    episode = episodes[order]
    price = price[order]
    before = price.cumsum() - price
    left = allowance.total[0] - (before - before[np.searchsorted(episode, episode)])
    bought[order] = np.divide(left, price, out=np.ones(len(price)), where=price > 0).clip(0, 1)
    return bought
