"""The exploration terms of Algorithm 1 (Park, 2023): lines 6, 8, 11 and 12."""

from dataclasses import replace

import numpy as np

from bidexp.compiled import compiled
from bidexp.interfaces import (
    EVEN_ODDS,
    Array,
    Auctions,
    Brief,
    Choice,
    Estimate,
    Exploration,
    Feedback,
    Quote,
    Shape,
    choose,
)
from bidexp.settings import Count, NonNegative, Pool, Positive, Share, settings

#: Keeps a bonus finite while its count is zero.
_COUNT_FLOOR = 0.01


@settings
class DoubleUcb(Exploration):
    """Greedy is this without c_opt, and ε-Greedy is Greedy with an epsilon."""

    cap: Positive
    c_alc: Pool = 0.0
    c_opt: Pool = 0.0
    c_over: Pool = 0.0
    interval: Count | None = None
    epsilon: Share = 0.0
    # Where the thesis's released code differs from its text.
    c_opt_bid: NonNegative | None = None
    plain_share: Share = 0.0
    keep_identity: bool = True

    scaled = True
    warm_starts = True

    @property
    def period(self) -> int | None:
        return self.interval

    def footprint(self, shape: Shape) -> float:
        return 8.0 * shape.agents * shape.ads * shape.context_dim**2

    def start(self, brief: Brief) -> None:
        super().start(brief)
        repeats, agents, ads = brief.values.shape
        dim = brief.context_dim

        def per_agent(name: str, pool: Pool) -> Array:
            return brief.random.child(name).draw(lambda rng: rng.choice(np.ravel(pool), agents))

        # Each [repeat, agent]. The bonus joins value × rate, so it too is money.
        self._c_alc = per_agent("c_alc", self.c_alc) * brief.bid_unit * (ads > 1)
        self._c_opt = per_agent("c_opt", self.c_opt)
        self._c_over = per_agent("c_over", self.c_over)
        self._coins = brief.random.child("dice")
        self._g_alc = np.zeros((repeats, agents, dim, dim, ads))
        self._g_bid = np.tile(np.eye(dim), (repeats, 1, 1))
        self._next_g_bid = self._g_bid * self.keep_identity

    def choose(self, auctions: Auctions, estimate: Estimate) -> Choice:
        """Line 6: the ad of highest optimistic value plus count bonus."""
        agent = auctions.agent
        ads = estimate.mean.shape[-1]
        optimistic = estimate.mean + self._c_opt[:, agent, None] * estimate.std
        coin, lot, plain = np.moveaxis(self._coins.uniform(len(agent), 3), -1, 0)
        forced = np.where(coin < self.epsilon, (lot * ads).astype(np.int64), -1)
        scores = auctions.values * optimistic
        ad = _choose(scores, forced, _direction(auctions.context), agent, self._c_alc, self._g_alc)

        if self.c_opt_bid is not None:
            optimistic = estimate.mean + self.c_opt_bid * estimate.std
        exploring = plain >= self.plain_share
        rates = np.where(exploring[..., None], optimistic, estimate.mean)
        return replace(choose(auctions, ad, rates), exploring=exploring)

    def overbid(self, auctions: Auctions, choice: Choice, quote: Quote) -> Array:
        """Line 8: bid more where few auctions like this one have been won."""
        direction = _direction(auctions.context)
        count = np.einsum("rtc,rtc->rt", direction @ self._g_bid, direction)
        # The thesis counts bids in an ad's value, which is twice its worth at even odds.
        scale = self.brief.rate_scale
        unit = choice.value * scale
        bonus = self._c_over[:, auctions.agent] * unit / np.sqrt(count + _COUNT_FLOOR)
        bid = quote.amount + bonus * choice.exploring
        most = self.cap * choice.value * np.clip(choice.rate / EVEN_ODDS, scale, 1)
        return np.asarray(np.minimum(bid, most))

    def observe(self, feedback: Feedback) -> None:
        """Lines 11 and 12."""
        auctions = feedback.auctions
        direction = _direction(auctions.context)
        _count_ads(feedback.bids.choice.ad, direction, auctions.agent, self._c_alc, self._g_alc)
        self._next_g_bid += (direction * feedback.won[..., None]).mT @ direction

    def update(self) -> None:
        self._g_bid = self._next_g_bid.copy()


def _direction(context: Array) -> Array:
    length = np.sqrt(np.einsum("rtc,rtc->rt", context, context))
    return np.asarray(context / np.maximum(length, 1e-30)[..., None])


@compiled
def _choose(
    scores: Array, forced: Array, direction: Array, agents: Array, c_alc: Array, g_alc: Array
) -> Array:
    """Line 6, one auction at a time, since each choice changes the next one's counts.

    `scores` is [repeat, auction, ad] and `g_alc` [repeat, agent, context, context, ad].
    The block's choices are counted on a copy, until `observe` hears which ads were played.
    """
    chosen = forced.copy()
    repeats, _, dim, _, ads = g_alc.shape
    counts = np.empty(ads)
    by_agent = np.argsort(agents, kind="mergesort")
    gram = np.empty(g_alc.shape[2:])
    for r in range(repeats):
        previous = -1
        for t in by_agent:
            agent = agents[t]
            weight = c_alc[r, agent]
            if weight > 0 and agent != previous:
                gram[:] = g_alc[r, agent]
            previous = agent
            u = direction[r, t]
            counts[:] = _COUNT_FLOOR
            for i in range(dim if weight > 0 else 0):
                for j in range(dim):
                    for ad in range(ads):
                        counts[ad] += u[i] * u[j] * gram[i, j, ad]
            if forced[r, t] < 0:
                best = -np.inf
                for ad in range(ads):
                    score = scores[r, t, ad] + weight / np.sqrt(counts[ad])
                    if score > best:
                        chosen[r, t] = ad
                        best = score
            if weight > 0:
                _count(gram, u, chosen[r, t])
    return chosen


@compiled
def _count_ads(ad: Array, direction: Array, agents: Array, c_alc: Array, g_alc: Array) -> None:
    """Line 11, in place, for the ads [repeat, auction] that were played."""
    for r, t in np.ndindex(ad.shape):
        if c_alc[r, agents[t]] > 0:
            _count(g_alc[r, agents[t]], direction[r, t], int(ad[r, t]))


@compiled
def _count(gram: Array, u: Array, ad: int) -> None:
    for i in range(len(u)):
        for j in range(len(u)):
            gram[i, j, ad] += u[i] * u[j]
