"""AuctionGym's market (Jeunen, Murphy and Allison, 2023): learners bid against each other."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from bidexp.interfaces import (
    Array,
    Auctions,
    Bids,
    Brief,
    Env,
    Feedback,
    InputError,
    Rule,
    Run,
    Score,
    Shape,
    Truth,
    highest,
    pick,
)
from bidexp.market.mechanism import Mechanism
from bidexp.metrics import AGAINST_TRUTH, WELFARE
from bidexp.settings import Count, Whole, settings


class Seat(Truth):
    """One advertiser's share of the block in hand."""

    auctions: Auctions
    true_rates: Array  # [repeat, auction, ad]
    uniforms: Array  # [repeat, auction]

    def rates(self, auctions: Auctions) -> Array:
        return self.true_rates.copy()

    def best_bid(self, auctions: Auctions, worth: Array) -> Array:
        return worth  # under second price, the only rule that offers one


@settings
class AuctionGym(Env):
    rule: Rule
    participants: Count
    advertisers: Count
    agents: Annotated[list[Any], Field(min_length=1)] | None  # each is composed on its own
    ads: Count
    context_dim: Count
    observed_dim: Whole

    metrics = (*AGAINST_TRUTH, WELFARE)

    def __post_init__(self) -> None:
        if self.participants > self.learners:
            raise InputError(f"env.participants: there are only {self.learners} advertisers")
        if self.observed_dim > self.context_dim:
            raise InputError("env.observed_dim: must be at most env.context_dim")

    @property
    def learners(self) -> int:
        return len(self.agents) if self.agents else self.advertisers

    def offers(self) -> frozenset[str]:
        known = {"best_bid"} if self.rule == "second_price" else set()
        return frozenset({"auctions", "worlds", "truth", self.rule, *known})

    def world(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """How many advertisers there are makes the world; which methods they use does not."""
        return dict(settings) | {"advertisers": self.learners, "agents": None}

    def baseline(self, budgeted: bool) -> str:
        return "the best response to the rivals' actual bids, in hindsight and with no budget"

    def shape(self, steps: int) -> Shape:
        return Shape(steps, self.observed_dim + 1, 1, self.ads, self.ads)

    def facts(self) -> dict[str, Any]:
        note = "That response sees the whole context. Under first price, no bidder could reach it."
        return {"notes": [note]}

    def start(self, run: Run) -> Sequence[Brief]:
        generator = np.random.default_rng(run.seed)
        size = (self.learners, self.ads)
        worlds = []
        for repeat in range(run.repeats.stop):
            slopes = generator.standard_normal((*size, self.context_dim))
            values = generator.lognormal(0.1, 0.2, size)
            intercepts = -3 - generator.random(size)
            if repeat in run.repeats:
                worlds.append((np.dstack([slopes, intercepts]), values))
        embeddings, values = (np.stack(part, axis=1) for part in zip(*worlds, strict=True))
        self._embeddings = embeddings.mT.astype(np.float32)  # [learner, repeat, context, ad]
        self._contexts = run.streams("context")
        self._uniforms = run.streams("conversions")
        # All repeats invite the same advertisers to auction t, so no learner's block is ragged.
        self._invitations = Run(0, run.seed, range(1)).streams("invitations")
        # A learner knows its ads by their names alone: one-hot features of unit mean square.
        one_hot = np.eye(self.ads) * np.sqrt(self.ads)
        features = np.tile(one_hot, (len(run.repeats), 1, 1, 1))
        self._briefs = []
        self._seats = []
        for learner, own in enumerate(values):
            seat = Seat()
            self._seats.append(seat)
            random = run.streams(f"learner {learner}")
            dim = self.observed_dim + 1
            self._briefs.append(
                Brief(
                    run.steps,
                    dim,
                    features,
                    own[:, None],
                    self.rule,
                    random,
                    run.device,
                    truth=seat,
                )
            )
        return self._briefs

    def offer(self, start: int, stop: int) -> Sequence[Auctions]:
        size = stop - start
        shape = (stop - start, self.context_dim)
        context = np.ones((self._briefs[0].repeats, size, self.context_dim + 1), np.float32)
        context[..., :-1] = self._contexts.draw(lambda rng: rng.standard_normal(shape, np.float32))
        uniforms = self._uniforms.uniform(size)
        draws = self._invitations.uniform(size, self.learners)[0]
        self._invited = np.ascontiguousarray(draws.argsort(axis=1)[:, : self.participants])
        observed = [*range(self.observed_dim), -1]
        for learner, (brief, seat) in enumerate(zip(self._briefs, self._seats, strict=True)):
            own = np.flatnonzero(self._invited.ravel() == learner) // self.participants
            whole = context.take(own, axis=1)
            seat.auctions = brief.auctions(start + own, stop, whole[..., observed])
            seat.true_rates = 1 / (1 + np.exp(whole @ -self._embeddings[learner]))
            seat.uniforms = uniforms.take(own, axis=1)
        return [seat.auctions for seat in self._seats]

    def settle(self, bids: Sequence[Bids]) -> Sequence[tuple[Feedback, Score]]:
        no_reserve = np.zeros((self._briefs[0].repeats, len(self._invited)))
        outcomes = Mechanism(self.rule).settle(bids, no_reserve, self._invited)
        results = []
        for seat, play, outcome in zip(self._seats, bids, outcomes, strict=True):
            rate = pick(seat.true_rates, play.choice.ad)
            worth = rate * pick(seat.auctions.values, play.choice.ad)
            best_ad, best = highest(seat.auctions.values, seat.true_rates)
            feedback, sampled = outcome.reveal(seat.auctions, play, seat.uniforms < rate)
            optimal = np.maximum(best - outcome.to_beat, 0)
            totals = {
                "regret": optimal - (worth * outcome.won - outcome.paid),
                "optimal_profit": optimal,
                **sampled.totals,
                "welfare": sampled.totals["profit"] + outcome.paid,
            }
            means = {"best_ad_rate": worth >= best, "rate_error": abs(play.estimate - rate)}
            hidden = {**sampled.hidden, "true_rate": rate, "best_ad": best_ad}
            results.append((feedback, Score(totals, {**means, **sampled.means}, hidden)))
        return results
