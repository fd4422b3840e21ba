"""AuctionGym's market (Jeunen, Murphy and Allison, 2023): learners bid against each other."""

from collections.abc import Sequence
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
from bidexp.market.mechanism import settle
from bidexp.settings import Count, Whole, settings


class Seat(Truth):
    """One advertiser's share of the block in hand."""

    auctions: Auctions
    true_rates: Array  # [repeat, auction, ad]
    luck: Array  # [repeat, auction]

    def rates(self, auctions: Auctions) -> Array:
        return self.true_rates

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

    def shape(self, steps: int) -> Shape:
        return Shape(steps, self.observed_dim + 1, 1, self.ads, self.ads)

    def facts(self) -> dict[str, Any]:
        note = (
            "Regret here is against the best response to the rivals' actual bids, chosen in "
            "hindsight, with the whole context and no budget. Under first price, "
            "no bidder could reach it."
        )
        return {"notes": [note]}

    def start(self, run: Run) -> Sequence[Brief]:
        generator, size = np.random.default_rng(run.seed), (self.learners, self.ads)
        worlds = []
        for repeat in range(run.repeats.stop):
            slopes = generator.standard_normal((*size, self.context_dim))
            values, intercepts = generator.lognormal(0.1, 0.2, size), -3 - generator.random(size)
            worlds += [(np.dstack([slopes, intercepts]), values)] * (repeat in run.repeats)
        embeddings, values = (np.stack(part, axis=1) for part in zip(*worlds, strict=True))
        self._embeddings = embeddings.mT.astype(np.float32)  # [learner, repeat, context, ad]
        self._contexts, self._luck = run.streams("context"), run.streams("conversions")
        # All repeats invite the same advertisers to auction t, so no learner's block is ragged.
        self._invitations = Run(0, run.seed, range(1)).streams("invitations")
        # A learner knows its ads by their names alone: one-hot features of unit mean square.
        features = np.tile(np.eye(self.ads) * np.sqrt(self.ads), (len(run.repeats), 1, 1, 1))
        self._briefs, self._seats = [], []
        for learner, own in enumerate(values):
            self._seats.append(seat := Seat())
            random, dim = run.streams(f"learner {learner}"), self.observed_dim + 1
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
        size, shape = stop - start, (stop - start, self.context_dim)
        context = np.ones((self._briefs[0].repeats, size, self.context_dim + 1), np.float32)
        context[..., :-1] = self._contexts.draw(lambda rng: rng.standard_normal(shape, np.float32))
        luck = self._luck.uniform(size)
        draws = self._invitations.uniform(size, self.learners)[0]
        self._invited = np.ascontiguousarray(draws.argsort(axis=1)[:, : self.participants])
        observed = [*range(self.observed_dim), -1]
        for learner, (brief, seat) in enumerate(zip(self._briefs, self._seats, strict=True)):
            own = np.flatnonzero(self._invited.ravel() == learner) // self.participants
            whole = context.take(own, axis=1)
            seat.auctions = brief.auctions(start + own, stop, whole[..., observed])
            seat.true_rates = 1 / (1 + np.exp(whole @ -self._embeddings[learner]))
            seat.luck = luck.take(own, axis=1)
        return [seat.auctions for seat in self._seats]

    def settle(self, bids: Sequence[Bids]) -> Sequence[tuple[Feedback, Score]]:
        no_reserve = np.zeros((self._briefs[0].repeats, len(self._invited)))
        outcomes = settle(bids, no_reserve, self.rule, seats=self._invited)
        results = []
        for seat, play, outcome in zip(self._seats, bids, outcomes, strict=True):
            rate = pick(seat.true_rates, play.choice.ad)
            worth = rate * pick(seat.auctions.values, play.choice.ad)
            _, best = highest(seat.auctions.values, seat.true_rates)
            feedback, sampled = outcome.reveal(seat.auctions, play, seat.luck < rate)
            optimal = np.maximum(best - outcome.to_beat, 0)
            totals = {
                "regret": optimal - (worth * outcome.won - outcome.paid),
                "optimal_profit": optimal,
                **sampled.totals,
                "welfare": sampled.totals["profit"] + outcome.paid,
            }
            means = {"best_ad_rate": worth >= best, "rate_error": abs(play.estimate - rate)}
            results.append((feedback, Score(totals, {**means, **sampled.means})))
        return results
