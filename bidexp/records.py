"""The records that components exchange.

Every array's first axis is the repeat unless it says otherwise. A learner's components
are handed `Brief`, `Auctions` and `Feedback` and nothing else; none of these holds the truth.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from bidexp.streams import Streams

Array = NDArray[Any]
Rule = Literal["first_price", "second_price"]
#: What a bidder is told of the least winning bid.
Reveal = Literal["none", "price"]
#: What a budget caps: all that is paid, or what is paid above the bid without exploration.
Covers = Literal["spend", "exploration"]
#: The conversion rate that Park (2023) starts from.
EVEN_ODDS = 0.5


class InputError(Exception):
    """A mistake in the user's config or data, with a message that fits one line."""


class ComponentError(Exception):
    """A component returned something unusable."""


@dataclass(frozen=True)
class Run:
    """The size and randomness of one batch of repeats."""

    steps: int
    seed: int
    repeats: range
    device: str = "cpu"

    def streams(self, name: str) -> Streams:
        """Random numbers for one purpose, with a generator for each repeat."""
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
    given_std: Array | None = None  # [repeat, auction] the uncertainty of `given_rate`
    categories: Array | None = None  # [repeat, auction, column] levels, as in `Brief.levels`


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
    expected_value: Array | float = 0.0  # the best ad's expected pay, without optimism or pacing
    exploring: Array | bool = True  # False asks `overbid` to leave the quote alone

    @property
    def worth(self) -> Array:
        """What winning is expected to pay."""
        worth: Array = self.value * self.rate
        return worth


@dataclass(frozen=True)
class Quote:
    """A bidder's answer, before exploration and the budget have their say."""

    amount: Array  # [repeat, auction]
    std: Array | float = 0.0  # [repeat, auction] the uncertainty about the best bid
    log_density: Array | float = 0.0  # [repeat, auction] of `amount`, if it was drawn
    # [auction, whole units of money] what it is worth to have that much left afterwards.
    # Settlement lowers `amount`, then read as a worth, to the price that is worth paying.
    value_function: Array | None = None


@dataclass(frozen=True)
class Cap:
    """Money that settlement must not let a learner exceed in a block. The ledger sets it."""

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
    greedy_amount: Array | float = 0.0  # the bid without exploration, if exploring is capped


@dataclass(frozen=True)
class Late:
    """Conversions that have just arrived, of auctions in earlier blocks. Each is [conversion]."""

    repeat: Array
    step: Array


@dataclass(frozen=True)
class Feedback:
    """What an advertiser learns from a block. Arrays are [repeat, auction]."""

    auctions: Auctions
    bids: Bids
    placed: Array  # the bid after the cap
    won: Array
    paid: Array  # zero where lost
    converted: Array  # False where lost, or where the conversion has yet to arrive
    left: Array  # [repeat] the money for the next block, renewed if an episode has ended
    price: Array | None = None  # the least winning bid, won or lost, if the market reveals it
    late: Late | None = None  # in a market with delays


@dataclass(frozen=True)
class Score:
    """Per-auction figures for the record, each [repeat, auction]. No learner sees an env's."""

    # A declared `Metric` says how it is aggregated. Without one, the mapping it is in does.
    totals: Mapping[str, Array] = field(default_factory=dict)  # summed over the run
    means: Mapping[str, Array] = field(default_factory=dict)  # averaged between recorded steps
    hidden: Mapping[str, Array] = field(default_factory=dict)  # for the trace alone


@dataclass(frozen=True)
class BudgetRequest:
    """The limit that a budget asks the market to hold it to. It has a `total` or a `share`."""

    total: float | None = None  # money for each episode
    share: float | None = None  # of what the unconstrained optimum would spend
    episode: int | Literal["day"] | None = None  # auctions after which the money is renewed
    covers: Covers = "spend"


@dataclass(frozen=True)
class Allowance:
    """The money that the market has granted."""

    total: Array  # [repeat or 1] renewed each episode
    episode: int  # its auctions; if episodes differ, those of the longest
    covers: Covers = "spend"
    edges: Array | None = None  # if they differ, 0 and then the auction count at each one's end

    @property
    def tick(self) -> Array:
        """[repeat or 1] the power of two that charges round up to, so that sums are exact."""
        return np.asarray(2.0 ** (np.frexp(self.total)[1] - 40))

    @property
    def spendable(self) -> Array:
        """[repeat or 1] the total in whole ticks."""
        return np.asarray(np.floor(self.total / self.tick) * self.tick)

    def episode_of(self, step: Any) -> Any:
        """The number of the episode of each auction."""
        if self.edges is None:
            return step // self.episode
        return np.searchsorted(self.edges, step, side="right") - 1

    def episode_start(self, clock: int) -> int:
        """The first auction of the episode of auction `clock`."""
        number = self.episode_of(clock)
        return int(number * self.episode if self.edges is None else self.edges[number])

    def episode_end(self, clock: int) -> int:
        """The auction count at which that episode ends."""
        if self.edges is None or clock >= self.edges[-1]:
            return self.episode_start(clock) + self.episode
        return int(self.edges[self.episode_of(clock) + 1])

    def episode_length(self, clock: int, steps: int) -> int:
        """The length of that episode. The last one of a run of `steps` may be short."""
        return min(self.episode_end(clock), steps) - self.episode_start(clock)


@dataclass(frozen=True)
class Past:
    """Logged auctions from before the run, all with their prices and outcomes."""

    price: Array  # [row]
    converted: Array  # [row]
    #: Rows `start` to `stop`, as they were on offer.
    auctions: Callable[[int, int], Auctions]


@dataclass(frozen=True)
class EarlierDay:
    """A sample of the auctions of a day that is not scored. Its arrays are [row]."""

    tick: Array
    rate: Array  # as predicted
    price: Array  # the least winning bid
    weight: float  # how many auctions a row stands for


@dataclass(frozen=True)
class Campaign:
    """What a seat knows in a market whose day is a number of ticks, each of them one block."""

    ticks: int
    steady_ticks: int  # for which the level of rates stays put
    target: float  # cost per conversion
    penalty: float  # a day's conversions count for (target ÷ their cost) to this power, at most 1
    own_days: Callable[[], Sequence[EarlierDay]]  # this seat's, among the same rivals
    category_log: Callable[[], EarlierDay]  # its category's, from a day when every seat ran PID


@dataclass(frozen=True)
class Shape:
    """A market's sizes, which are known before anything is allocated."""

    steps: int
    context_dim: int
    agents: int
    ads: int
    feature_dim: int
    past: int = 0  # rows to learn from before the run

    @property
    def rows(self) -> int:
        """The most that a learner can have seen."""
        return self.steps + self.past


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
    #: A first guess of conversion rates, [repeat, 1]. None: it has to be found from prices.
    typical_rate: Array | float | None = EVEN_ODDS
    predicted: bool = False  # whether auctions have a `given_rate`
    levels: tuple[int, ...] = ()  # of each categorical column with too many for the context
    reveal: Reveal = "none"
    delay: float = 0.0  # the mean wait for a conversion, in auctions
    drifts: bool = False  # whether true rates move
    campaign: Campaign | None = None
    days: Array | None = None  # 0, and then the auction count at the end of each day

    @property
    def repeats(self) -> int:
        """The length of every array's first axis."""
        return len(self.values)

    @property
    def unit(self) -> Array:
        """The median ad value, [repeat, 1]. Money divided by it has no currency."""
        unit: Array = np.median(self.values, axis=(1, 2))[:, None]
        return unit

    @property
    def rate_scale(self) -> Array:
        """[repeat, 1] the typical rate, as a share of even odds."""
        assert self.typical_rate is not None
        return np.broadcast_to(self.typical_rate / EVEN_ODDS, (self.repeats, 1))

    @property
    def bid_unit(self) -> Array:
        """[repeat, 1] twice what a win is typically worth. At even odds, that is `unit`."""
        return np.asarray(self.unit * self.rate_scale)

    @property
    def rows(self) -> int:
        """The most auctions that there are to learn from."""
        return self.steps + (len(self.past.price) if self.past else 0)

    def auctions(self, step: Array, stop: int, context: Array) -> Auctions:
        """A block in which the agents take turns."""
        agent = step % self.values.shape[1]

        def inventory(table: Array) -> Array:
            if table.shape[1] > 1:
                return table[:, agent]
            return np.broadcast_to(table, (len(table), len(step), *table.shape[2:]))

        features = inventory(self.features)
        values = inventory(self.values)
        return Auctions(step, stop, agent, context, features, values)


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
    ad = worths.argmax(axis=-1) if worths.shape[-1] > 1 else np.zeros(worths.shape[:-1], np.intp)
    return ad, pick(worths, ad)  # along a short axis, this is faster than max


def choose(auctions: Auctions, ad: Array, rates: Array) -> Choice:
    """The choice of `ad` [repeat, auction], to be bid on at `rates` [repeat, auction, ad]."""
    return Choice(ad, pick(rates, ad), pick(auctions.values, ad))
