"""The contract that every component keeps, as a check for users' own tests."""

from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from bidexp.config.build import assemble
from bidexp.config.job import JobConfig
from bidexp.config.jobs import AuctionJob
from bidexp.config.objects import Arguments
from bidexp.config.pickled import in_this_process
from bidexp.config.single import job_config
from bidexp.interfaces import (
    Allowance,
    Array,
    Auctions,
    Bids,
    Choice,
    Component,
    ComponentError,
    Decide,
    Estimate,
    Feedback,
    Quote,
    Run,
    Score,
    pick,
)
from bidexp.loop import Loop
from bidexp.simulate import one_thread
from bidexp.store.components import store_options

_STEPS = 330
#: A bid of this many times the highest value is taken for a mistake.
_HUGE = 10_000
_METHODS = {
    "allocator": ("estimate",),
    "bidder": ("bid",),
    "exploration": ("choose", "overbid"),
    "budget": ("pace",),
}


def check_contract(*overrides: Any, config_dir: str | Path | None = None, **keys: Any) -> None:
    """Run a short job, such as `"bidder=mine"`, and raise `AssertionError` at a broken promise.

    It takes classes and instances as `bidexp.run` does.

    Outputs have the right shape, and bids are finite, not negative and not huge. No component
    writes to what it is handed, or alters an ad's value or the cap. Nothing is seen or paid on a
    loss, no price exceeds its bid, and no cap is exceeded. The seed fixes every number, a repeat
    ignores the others, and neither where blocks are cut nor deciding twice makes a difference.
    """
    arguments = Arguments.read([f"steps={_STEPS}", *overrides], keys)
    with TemporaryDirectory() as scratch, in_this_process(arguments.originals):
        folders = [store_options(arguments, Path(scratch))] if arguments.options else []
        _check(job_config(arguments.overrides, config_dir, *folders))


def _check(config: JobConfig) -> None:
    among = _play(config)
    again = _play(config)
    _require((again == among).all(), "the same seed must give the same numbers: use brief.random")
    variations: dict[str, dict[str, Any]] = {
        "a repeat must not depend on the other repeats": {"repeats": 1},
        "behaviour must change only in update(), wherever blocks are cut": {"points": 47},
        "deciding a bid must have no side effects: change state in observe()": {"twice": True},
    }
    for promise, variation in variations.items():
        again = _play(config, **variation)
        _require(np.allclose(again, among[: len(again)], 1e-3, 1e-3), promise)


def _play(config: JobConfig, repeats: int = 3, points: int = 1, twice: bool = False) -> Array:
    """Each repeat's spend and wins, [repeat, figure], checking every call on the way."""
    job = assemble(config)
    assert isinstance(job, AuctionJob), "the contract is for auction markets"
    repeats = min(repeats, job.env.most_repeats or repeats)
    for learner in job.learners:
        for group, component in learner.components.items():
            # A log's conversions are worth 1 by default, whatever its prices are.
            _Inspector(group, component, bids_like_values=not job.on_log).attach()
        if twice:
            learner.budget.pace = partial(_pace_twice, learner.budget.pace)  # type: ignore[method-assign]
    try:
        loop = Loop(job.env, job.learners, Run(job.size.horizon, job.size.seed, range(repeats)))
        with one_thread():
            *_, last = loop.play(points, _check_feedback)
    except ComponentError as error:
        raise AssertionError(str(error)) from error
    return np.array([point.figures[name] for point in last for name in ("spend", "wins")]).T


def _pace_twice(pace: Callable[..., Bids], auctions: Auctions, decide: Decide) -> Bids:
    decide()
    return pace(auctions, decide)


class _Inspector:
    """Stands between the learner and one component, so that a mistake is put down to its owner."""

    def __init__(self, group: str, component: Component, bids_like_values: bool) -> None:
        self._group = group
        self._component = component
        self._bids_like_values = bids_like_values
        self._allowance: Allowance | None = None

    def attach(self) -> None:
        for name in ("start", "observe", "score", *_METHODS[self._group]):
            method = getattr(self._component, name, None)
            if callable(method) and (name != "score" or self._component.metrics):
                setattr(self._component, name, partial(self._call, name, method))

    def _call(self, name: str, method: Callable[..., Any], *arguments: Any) -> Any:
        if name == "start":
            self._allowance = arguments[0].allowance
        # The learner's own records may be reused in place; the market's may not.
        market = [one for one in arguments if not isinstance(one, Estimate | Choice | Quote)]
        before = {path: array.copy() for one in market for path, array in _arrays(one)}
        try:
            result = method(*arguments)
        except ValueError as error:
            self._require("read-only" not in str(error), f"{name}() must not write to its inputs")
            raise
        for path, array in (item for one in market for item in _arrays(one)):
            same = path in before and np.array_equal(array, before[path], equal_nan=True)
            self._require(same, f"{name}() must not write to {path}; copy it first")
        if arguments and isinstance(arguments[0], Auctions):
            self._check_result(result, *arguments)
        return result

    def _check_result(self, result: Any, auctions: Auctions, *given: Any) -> None:
        for choice in (result, getattr(result, "choice", None), *given):
            if isinstance(choice, Choice):
                self._check_value(choice, auctions)
        if isinstance(result, Bids) and result.cap is not None:
            granted = self._allowance
            within = granted is None or (result.cap.left <= granted.total).all()
            self._require(within and not np.any(result.cap.free), "it must not raise the cap")
        quotes = [result, getattr(result, "quote", None), *given]
        quote = next((one for one in quotes if isinstance(one, Quote)), None)
        if quote is not None:
            self._check_bids(getattr(result, "amount", result), quote, auctions)

    def _check_value(self, choice: Choice, auctions: Auctions) -> None:
        try:
            value = pick(auctions.values, choice.ad)
        except (IndexError, ValueError):
            return  # the learner names a bad ad
        promise = "choice.value must stay the ad's own value; to bid more, raise choice.rate"
        self._require(np.array_equal(choice.value, value), promise)

    def _check_bids(self, amount: Array, quote: Quote, auctions: Auctions) -> None:
        # A bid drawn from a Gaussian policy may fall below zero, and then stays out.
        drawn = np.ndim(quote.log_density) > 0
        self._require(drawn or not np.any(amount < 0), "a bid must not be negative; 0 stays out")
        huge = np.any(amount > _HUGE * auctions.values.max(initial=0))
        promise = f"its bid is huge, over {_HUGE:,} times the highest value"
        self._require(not (huge and self._bids_like_values), promise)

    def _require(self, kept: bool | np.bool_, promise: str) -> None:
        _require(kept, f"{self._group} {type(self._component).__name__}: {promise}")


def _arrays(record: Any, path: str = "") -> Iterator[tuple[str, Array]]:
    """Every array in a record, by its dotted name."""
    path = path or type(record).__name__.lower()
    if isinstance(record, np.ndarray):
        yield path, record
    elif is_dataclass(record):
        for name, value in vars(record).items():
            if name != "truth":
                yield from _arrays(value, f"{path}.{name}")


def _check_feedback(learner: int, feedback: Feedback, score: Score) -> None:
    lost = ~feedback.won
    _require(not feedback.converted[lost].any(), "a lost auction must show no conversion")
    _require(not feedback.paid[lost].any(), "a lost auction must cost nothing")
    _require((feedback.paid <= feedback.placed).all(), "a price must not exceed its bid")


def _require(kept: bool | np.bool_, promise: str) -> None:
    if not kept:
        raise AssertionError(promise)
