"""The exploration terms of Algorithm 1 (Park, 2023): lines 6, 8, 11 and 12."""

import numba
import numpy as np

from bidexp.interfaces import (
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

    @property
    def period(self) -> int | None:
        return self.interval

    def footprint(self, shape: Shape) -> float:
        return 8.0 * shape.agents * shape.ads * shape.context_dim**2

    def start(self, brief: Brief) -> None:
        repeats, agents, ads = brief.values.shape
        dim = brief.context_dim

        def per_agent(name: str, pool: Pool) -> Array:
            return brief.random.child(name).draw(lambda rng: rng.choice(np.ravel(pool), agents))

        # Each [repeat, agent]. The bonus joins value × rate, so it too is money.
        self._c_alc = per_agent("c_alc", self.c_alc) * brief.unit
        self._c_opt = per_agent("c_opt", self.c_opt)
        self._c_over = per_agent("c_over", self.c_over)
        self._dice = brief.random.child("dice")
        self._g_alc = np.zeros((repeats, agents, dim, dim, ads))
        self._g_bid = np.tile(np.eye(dim), (repeats, 1, 1))
        self._next_g_bid = self._g_bid * self.keep_identity

    def choose(self, auctions: Auctions, estimate: Estimate) -> Choice:
        """Line 6: the ad of highest optimistic value plus count bonus."""
        agent, ads = auctions.agent, estimate.mean.shape[-1]
        optimistic = estimate.mean + self._c_opt[:, agent, None] * estimate.std
        coin, lot, plain = np.moveaxis(self._dice.uniform(len(agent), 3), -1, 0)
        forced = np.where(coin < self.epsilon, (lot * ads).astype(np.int64), -1)
        scores, direction = auctions.values * optimistic, _direction(auctions.context)
        ad = _choose_and_count(scores, forced, direction, agent, self._c_alc, self._g_alc)

        if self.c_opt_bid is not None:
            optimistic = estimate.mean + self.c_opt_bid * estimate.std
        self._plain = plain < self.plain_share
        return choose(auctions, ad, np.where(self._plain[..., None], estimate.mean, optimistic))

    def overbid(self, auctions: Auctions, choice: Choice, quote: Quote) -> Array:
        """Line 8: bid more where few auctions like this one have been won."""
        direction = _direction(auctions.context)
        count = np.einsum("rtc,rtc->rt", direction @ self._g_bid, direction)
        bonus = self._c_over[:, auctions.agent] * choice.value / np.sqrt(count + _COUNT_FLOOR)
        return np.asarray(np.minimum(quote.amount + bonus * ~self._plain, self.cap * choice.value))

    def observe(self, feedback: Feedback) -> None:
        """Line 12."""
        direction = _direction(feedback.auctions.context)
        self._next_g_bid += (direction * feedback.won[..., None]).mT @ direction

    def update(self) -> None:
        self._g_bid = self._next_g_bid.copy()


def _direction(context: Array) -> Array:
    length = np.sqrt(np.einsum("rtc,rtc->rt", context, context))
    return np.asarray(context / np.maximum(length, 1e-30)[..., None])


@numba.njit(cache=True, error_model="numpy")
def _choose_and_count(
    scores: Array, forced: Array, direction: Array, agents: Array, c_alc: Array, g_alc: Array
) -> Array:
    """Lines 6 and 11, one auction at a time, since each choice changes the next one's counts.

    `scores` is [repeat, auction, ad] and `g_alc` [repeat, agent, context, context, ad].
    """
    chosen = forced.copy()
    _, _, dim, _, ads = g_alc.shape
    counts = np.empty(ads)
    for r, t in np.ndindex(chosen.shape):
        u, agent = direction[r, t], agents[t]
        gram, weight = g_alc[r, agent], c_alc[r, agent]
        counted = dim if weight > 0 else 0
        counts[:] = _COUNT_FLOOR
        for i in range(counted):
            for j in range(dim):
                for ad in range(ads):
                    counts[ad] += u[i] * u[j] * gram[i, j, ad]
        if forced[r, t] < 0:
            best = -np.inf
            for ad in range(ads):
                score = scores[r, t, ad] + weight / np.sqrt(counts[ad])
                if score > best:
                    chosen[r, t], best = ad, score
        for i in range(counted):
            for j in range(dim):
                gram[i, j, chosen[r, t]] += u[i] * u[j]
    return chosen
