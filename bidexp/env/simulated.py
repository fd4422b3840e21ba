"""The first-price market of Park (2023), with exact expected regret."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit

from bidexp.env.worlds import Bilinear, Logits, TanhNetwork, draw_worlds
from bidexp.interfaces import (
    Allowance,
    Array,
    Auctions,
    Bids,
    Brief,
    Env,
    Feedback,
    Run,
    Score,
    Shape,
    Truth,
    highest,
    pick,
)
from bidexp.market.fluid import lagrange_multipliers
from bidexp.market.mechanism import settle
from bidexp.metrics import AGAINST_TRUTH, ALLOCATION_REGRET, BIDDING_REGRET
from bidexp.models.rivals import Rivals
from bidexp.settings import Count, NonNegative, Positive, Real, Share, settings
from bidexp.streams import Streams


@dataclass(frozen=True)
class Block:
    """A block of auctions with all that is hidden about it."""

    auctions: Auctions
    rates: Array  # [repeat, auction, ad]
    best_ad: Array  # [repeat, auction]
    best_worth: Array  # [repeat, auction] its value × rate
    rivals: Rivals
    price: Array  # [repeat, auction] the least bid that wins
    uniforms: Array  # [repeat, auction] an ad converts if its rate exceeds this


@settings
class SimulatedMarket(Env, Truth):
    context_dim: Count
    feature_dim: Count
    ads: Count
    agents: Count
    logit: Literal["bilinear", "bilinear_unit", "tanh_network"]
    logit_scale: Positive
    logit_offset: Real
    value: Positive
    value_spread: NonNegative
    rivals: Count
    shading: Positive
    noise: Positive
    heavy_tails: bool
    shift: Positive
    shift_at: Share
    reserve: NonNegative

    metrics = (*AGAINST_TRUTH, ALLOCATION_REGRET, BIDDING_REGRET)

    def offers(self) -> frozenset[str]:
        return frozenset(
            {"auctions", "worlds", "truth", "best_bid", "optimal_spend", "first_price"}
        )

    def baseline(self, budgeted: bool) -> str:
        return "the fluid bound under the budget" if budgeted else "the best ad at its best bid"

    def shape(self, steps: int) -> Shape:
        return Shape(steps, self.context_dim, self.agents, self.ads, self.feature_dim)

    def footprint(self, shape: Shape) -> float:
        """The ads, and a block's rates and features."""
        ads = (self.rivals + 1) * self.ads
        width = 40 if self.logit == "tanh_network" else 5
        block = min(shape.steps, 4096) * (
            ads * width + self.ads * self.feature_dim * (self.agents > 1)
        )
        inventories = (self.agents + self.rivals) * self.ads * self.feature_dim
        return 8.0 * (inventories + block + self.context_dim * self.feature_dim)

    def start(self, run: Run) -> Sequence[Brief]:
        dims = self.context_dim, self.feature_dim
        worlds = draw_worlds(run, self.rivals, self.agents, self.ads, *dims)
        if self.logit == "tanh_network":
            self._logits: Logits = TanhNetwork(run, *dims)
        else:
            self._logits = Bilinear(worlds.matrix, unit_context=self.logit == "bilinear_unit")
        self._run = run
        self._rival_features = worlds.rival_features.reshape(len(run.repeats), 1, -1, dims[1])
        self._rival_values = self._draw_values(run.streams("rival values"), self.rivals)
        values = self._draw_values(run.streams("values"), self.agents)
        random = run.streams("learner")
        self._brief = Brief(
            run.steps,
            self.context_dim,
            worlds.features,
            values,
            "first_price",
            random,
            run.device,
            truth=self,
        )
        self._random = self._open_streams()
        self._allowance: Allowance | None = None
        return [self._brief]

    def offer(self, start: int, stop: int) -> Sequence[Auctions]:
        self._block = self._draw(start, stop, self._random)
        return [self._block.auctions]

    def settle(self, bids: Sequence[Bids]) -> Sequence[tuple[Feedback, Score]]:
        block = self._block
        (play,) = bids
        (outcome,) = settle(bids, block.price, "first_price")
        rate = pick(block.rates, play.choice.ad)
        worth = rate * pick(block.auctions.values, play.choice.ad)
        feedback, sampled = outcome.reveal(block.auctions, play, block.uniforms < rate)

        expected = block.rivals.win_probability(outcome.placed) * (worth - outcome.placed)
        optimal, lost_by_ad = self._optimum(block, worth)
        totals = {
            "regret": optimal - expected,
            "allocation_regret": lost_by_ad,
            "bidding_regret": optimal - expected - lost_by_ad,
            "optimal_profit": optimal,
        }
        means = {"best_ad_rate": worth >= block.best_worth, "rate_error": abs(play.estimate - rate)}
        hidden = {**sampled.hidden, "true_rate": rate, "best_ad": block.best_ad}
        return [(feedback, Score({**totals, **sampled.totals}, {**means, **sampled.means}, hidden))]

    def rates(self, auctions: Auctions) -> Array:
        return self._block.rates.copy()

    def best_bid(self, auctions: Auctions, worth: Array) -> Array:
        return self._block.rivals.best_bid(worth)

    def optimal_spend(self) -> Array:
        spend = np.zeros(len(self._run.repeats))
        for block in self.preview():
            bid = block.rivals.best_bid(block.best_worth)
            spend += (bid * block.rivals.win_probability(bid)).sum(axis=1)
        return spend

    def limit(self, allowances: Sequence[Allowance | None]) -> None:
        (self._allowance,) = allowances
        if self._allowance is not None:
            blocks = [(block.best_worth, block.rivals) for block in self.preview()]
            self._multipliers = lagrange_multipliers(blocks, self._allowance)  # [repeat, episode]

    def preview(self, size: int = 2000) -> Iterator[Block]:
        """The whole run's auctions, without disturbing the run itself."""
        random = self._open_streams()
        for start in range(0, self._run.steps, size):
            yield self._draw(start, min(start + size, self._run.steps), random)

    def _optimum(self, block: Block, worth: Array) -> tuple[Array, Array]:
        """The best expected profit, and how much of it is out of reach of an ad of `worth`.

        Under a budget these are the auctions' terms of the fluid bound.
        """
        cost_factor = np.ones(1)
        budget_term = np.zeros(1)
        if self._allowance is not None:
            length = self._allowance.episode
            episode = block.auctions.step // length
            price = self._multipliers[:, episode]
            played = np.minimum(length, self._run.steps - episode * length)
            cost_factor = 1 + price
            budget_term = price * self._allowance.total[:, None] / played
        best = block.rivals.best_profit(block.best_worth / cost_factor)
        missed = worth < block.best_worth
        # A worth of zero is solved at once, which spares the auctions where the ad was right.
        within_reach = block.rivals.best_profit(worth * missed / cost_factor)
        return cost_factor * best + budget_term, cost_factor * (best - within_reach) * missed

    def _open_streams(self) -> dict[str, Streams]:
        return {name: self._run.streams(name) for name in ("context", "rivals", "conversions")}

    def _draw_values(self, random: Streams, owners: int) -> Array:
        return np.asarray(self.value * np.exp(self.value_spread * random.normal(owners, self.ads)))

    def _rates(self, context: Array, features: Array) -> Array:
        return np.asarray(
            expit(self.logit_scale * self._logits(context, features) + self.logit_offset)
        )

    def _draw(self, start: int, stop: int, random: dict[str, Streams]) -> Block:
        size = stop - start
        step = np.arange(start, stop)
        context = random["context"].normal(size, self.context_dim)
        auctions = self._brief.auctions(step, stop, context)
        rates = self._rates(context, auctions.features[:, : 1 if self.agents == 1 else None])
        rivals = self._rivals(step, context)
        if self.heavy_tails:
            noise = random["rivals"].draw(lambda rng: rng.logistic(size=(size, self.rivals)))
        else:
            noise = random["rivals"].normal(size, self.rivals)
        best_ad, best_worth = highest(auctions.values, rates)
        uniforms = random["conversions"].uniform(size)
        return Block(auctions, rates, best_ad, best_worth, rivals, rivals.price(noise), uniforms)

    def _rivals(self, step: Array, context: Array) -> Rivals:
        """Each rival knows its best ad, and bids value × (shading × rate + noise)."""
        rates = self._rates(context, self._rival_features)
        by_rival = rates.reshape(*context.shape[:2], self.rivals, -1)
        worths = by_rival * self._rival_values[:, None]
        best = worths.argmax(axis=-1, keepdims=True)
        shifted = step >= self.shift_at * self._run.steps
        level = np.where(shifted, self.shift, 1.0)[:, None]
        centre = level * self.shading * np.take_along_axis(worths, best, -1)[..., 0]
        if self.heavy_tails:
            spread = np.full_like(centre, self.noise)
        else:
            value = np.take_along_axis(self._rival_values[:, None], best, -1)[..., 0]
            spread = level * self.noise * value
        return Rivals(centre, spread, self.reserve, self.heavy_tails)
