"""The records that components exchange, and what each kind of component must do.

Every array's first axis is the repeat unless it says otherwise. A learner's components
are handed `Brief`, `Auctions` and `Feedback` and nothing else; none of these holds the truth.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from bidexp.streams import Streams

Array = NDArray[Any]
Rule = Literal["first_price", "second_price"]


class InputError(Exception):
    """A mistake in the user's config or data, with a message that fits one line."""


@dataclass(frozen=True)
class Run:
    """The size and randomness of one batch of repeats."""

    steps: int
    seed: int
    repeats: range
    device: str = "cpu"

    def streams(self, name: str) -> Streams:
        return Streams(self.seed, self.repeats, name)


@dataclass(frozen=True)
class Auctions:
    """A block of auctions, as an advertiser sees it before bidding."""

    step: Array  # [auction] position in the run, the same in every repeat
    stop: int  # the market's auctions so far, once the block is over
    agent: Array  # [auction] whose inventory is on offer
    context: Array  # [repeat, auction, context]
    features: Array  # [repeat, auction, ad, feature]
    values: Array  # [repeat, auction, ad] what a conversion pays
    given_rate: Array | None = None  # [repeat, auction] a log's predicted rate
    floor: Array | float = 0.0  # [repeat, auction] the announced least bid


@dataclass(frozen=True)
class Estimate:
    """Conversion rates as the allocator believes them, each [repeat, auction, ad]."""

    mean: Array
    std: Array


@dataclass(frozen=True)
class Choice:
    """The ad to show and the rate to bid on, each [repeat, auction]."""

    ad: Array
    rate: Array  # optimistic, when exploring
    value: Array  # what a conversion of this ad pays
    appraisal: Array | float = 0.0  # the best ad's expected pay, without optimism or pacing

    @property
    def worth(self) -> Array:
        """What winning is expected to pay."""
        worth: Array = self.value * self.rate
        return worth


@dataclass(frozen=True)
class Quote:
    """A bidder's answer, before exploration and the budget have their say."""

    amount: Array  # [repeat, auction]
    doubt: Array | float = 0.0  # [repeat, auction] how far the best bid may lie from it
    log_density: Array | float = 0.0  # [repeat, auction] of `amount`, if it was drawn
    # [auction, whole units of money] what it is worth to have that much left afterwards.
    # Settlement lowers `amount`, then read as a worth, to the price that is worth paying.
    money_worth: Array | None = None


@dataclass(frozen=True)
class Cap:
    """Money that settlement must not let a learner exceed."""

    left: Array  # [repeat]
    tick: Array  # [repeat] charges round up to this power of two, so that sums are exact
    free: Array | float = 0.0  # [repeat, auction] the part of a price that is not charged


@dataclass(frozen=True)
class Bids:
    """A learner's play for a block."""

    choice: Choice
    estimate: Array  # [repeat, auction] the believed rate of the chosen ad
    quote: Quote
    amount: Array  # [repeat, auction] zero stays out of the auction
    cap: Cap | None = None


@dataclass(frozen=True)
class Feedback:
    """What an advertiser learns from a block. Arrays are [repeat, auction]."""

    auctions: Auctions
    bids: Bids
    placed: Array  # the bid after the cap
    won: Array
    paid: Array  # zero where lost
    converted: Array  # False where lost
    left: Array  # [repeat] what remains under the cap


@dataclass(frozen=True)
class Score:
    """Per-auction figures for the record, each [repeat, auction]. No learner sees an env's."""

    totals: Mapping[str, Array] = field(default_factory=dict)  # summed over the run
    means: Mapping[str, Array] = field(default_factory=dict)  # averaged between recorded steps


@dataclass(frozen=True)
class Allowance:
    """A limit on all spending."""

    total: Array  # [repeat or 1] renewed each episode
    episode: int


@dataclass(frozen=True)
class Past:
    """Logged auctions from before the run, each [row]."""

    price: Array
    converted: Array


@dataclass(frozen=True)
class Shape:
    """A market's sizes, which are known before anything is allocated."""

    steps: int
    context_dim: int
    agents: int
    ads: int
    feature_dim: int


class Truth(ABC):
    """What only an oracle may ask."""

    @abstractmethod
    def rates(self, auctions: Auctions) -> Array:
        """True conversion rates, [repeat, auction, ad]."""

    def best_bid(self, auctions: Auctions, worth: Array) -> Array:
        """The bid of highest expected profit, [repeat, auction]."""
        raise NotImplementedError


@dataclass(frozen=True)
class Brief:
    """What an advertiser knows before its first auction."""

    steps: int
    context_dim: int
    features: Array  # [repeat, agent, ad, feature]
    values: Array  # [repeat, agent, ad]
    rule: Rule
    random: Streams  # each component gets its own
    device: str = "cpu"
    allowance: Allowance | None = None
    past: Past | None = None
    truth: Truth | None = None  # given only to a component that `needs` it

    @property
    def repeats(self) -> int:
        return len(self.values)

    @property
    def unit(self) -> Array:
        """The median ad value, [repeat, 1]. Money divided by it has no currency."""
        unit: Array = np.median(self.values, axis=(1, 2))[:, None]
        return unit

    def auctions(self, step: Array, stop: int, context: Array) -> Auctions:
        """A block in which the agents take turns."""
        agent = step % self.values.shape[1]

        def inventory(table: Array) -> Array:
            if table.shape[1] > 1:
                return table[:, agent]
            return np.broadcast_to(table, (len(table), len(step), *table.shape[2:]))

        features, values = inventory(self.features), inventory(self.values)
        return Auctions(step, stop, agent, context, features, values)


class Part:
    """Anything that a config group builds. Constructors only take settings; `start` allocates."""

    #: What the job's other parts must offer for this one to make sense.
    needs: frozenset[str] = frozenset()

    def offers(self) -> frozenset[str]:
        return frozenset()

    def files(self) -> Sequence[Path]:
        """The files it reads. Work is resumed only while their contents stay the same."""
        return ()

    def footprint(self, shape: Shape) -> float:
        """Roughly the bytes that it needs for one repeat, if they are worth counting."""
        return 0


class Component(Part):
    """One part of a learner."""

    needs = frozenset({"auctions"})
    brief: Brief

    @property
    def period(self) -> int | None:
        """Auctions between calls of `update`. No block crosses a multiple of it."""
        return None

    def start(self, brief: Brief) -> None:
        self.brief = brief

    def observe(self, feedback: Feedback) -> None:
        """Take note of a block. Behaviour should change only in `update`."""

    def update(self) -> None:
        """Learn from what has been observed."""


class Allocator(Component, ABC):
    @abstractmethod
    def estimate(self, auctions: Auctions) -> Estimate: ...


class Bidder(Component, ABC):
    @abstractmethod
    def bid(self, auctions: Auctions, choice: Choice) -> Quote: ...


class Exploration(Component):
    """Without overrides, it takes the ad of highest expected value and bids as quoted."""

    def choose(self, auctions: Auctions, estimate: Estimate) -> Choice:
        return choose(auctions, highest(auctions.values, estimate.mean)[0], estimate.mean)

    def overbid(self, auctions: Auctions, choice: Choice, quote: Quote) -> Array:
        """The bid to place, [repeat, auction]."""
        return quote.amount


class Decide(Protocol):
    def __call__(self, discount: Array | float = 1.0, explore: bool = True) -> Bids:
        """The learner's bids if wins were worth `discount` [repeat, 1] times as much."""


class Budget(Component):
    """Without overrides, spending is unlimited."""

    def allowance(self, steps: int, optimal_spend: Callable[[], Array]) -> Allowance | None:
        return None

    def pace(self, auctions: Auctions, decide: Decide) -> Bids:
        return decide()

    def score(self, feedback: Feedback) -> Score:
        return Score()


class Env(Part, ABC):
    """A market. Its lists have one entry per learner."""

    #: The total by which methods are ranked here.
    objective: ClassVar[str] = "regret"

    @property
    def learners(self) -> int:
        return 1

    def shape(self, steps: int) -> Shape | None:
        """Lets a job that is too large be split or refused."""
        return None

    def facts(self) -> dict[str, Any]:
        """What the report should say about this market, as a list under "notes"."""
        return {}

    @abstractmethod
    def start(self, run: Run) -> Sequence[Brief]: ...

    def limit(self, allowances: Sequence[Allowance | None]) -> None:
        """Learn of the budgets, so that regret is counted against what they allow."""

    def optimal_spend(self) -> Array:
        """What the best unconstrained policy expects to spend in the run, [repeat]."""
        raise NotImplementedError

    @abstractmethod
    def offer(self, start: int, stop: int) -> Sequence[Auctions]:
        """The next block, which must be settled before another is offered."""

    @abstractmethod
    def settle(self, bids: Sequence[Bids]) -> Sequence[tuple[Feedback, Score]]: ...


def pick(table: Array, ad: Array) -> Array:
    """The chosen ads' entries: [repeat, auction, ad, ...] to [repeat, auction, ...]."""
    if table.shape[2] == 1:
        return table[:, :, 0]
    repeats, auctions = ad.shape
    picked: Array = table[np.arange(repeats)[:, None], np.arange(auctions), ad]
    return picked


def highest(values: Array, rates: Array) -> tuple[Array, Array]:
    """The ad of highest value × rate, and that worth, each [repeat, auction]."""
    worths = values * rates
    ad = worths.argmax(axis=-1)
    return ad, pick(worths, ad)  # along a short axis, this is faster than max


def choose(auctions: Auctions, ad: Array, rates: Array) -> Choice:
    """The choice of `ad` [repeat, auction], to be bid on at `rates` [repeat, auction, ad]."""
    return Choice(ad, pick(rates, ad), pick(auctions.values, ad))
