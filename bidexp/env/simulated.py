"""The market of Park (2023), and its variants, with exact expected regret."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from scipy.special import expit

from bidexp.env.known import Block, KnownMarket, Reader
from bidexp.env.tape import Drawn, Tape, shared_tape
from bidexp.env.worlds import Bilinear, Drifting, Logits, TanhNetwork, draw_worlds
from bidexp.interfaces import EVEN_ODDS, Array, Brief, Reveal, Rule, Run, Shape, highest
from bidexp.market.prices import best_profit
from bidexp.models.rivals import Rivals
from bidexp.settings import Count, NonNegative, Positive, Real, Share, settings
from bidexp.streams import Streams

#: Below this offset of the logits, conversions are too rare to start from even odds.
_RARE_OFFSET = -2.0


@settings
class SimulatedMarket(KnownMarket):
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
    rule: Rule = "first_price"
    reveal: Reveal = "none"
    delay: NonNegative = 0.0
    drift: Annotated[NonNegative, Field(le=100)] = 0.0

    def offers(self) -> frozenset[str]:
        return super().offers() | {self.rule}

    def world(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Later keys are left out at their defaults, so that the thesis's worlds stay equal."""
        plain = {"rule": "first_price", "reveal": "none", "delay": 0, "drift": 0}
        return {key: one for key, one in settings.items() if (key, one) not in plain.items()}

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
        self._logits = Drifting(partial(self._truth, run, worlds.matrix), self.drift)
        self._rival_features = worlds.rival_features.reshape(len(run.repeats), 1, -1, dims[1])
        self._rival_values = self._draw_values(run.streams("rival values"), self.rivals)
        values = self._draw_values(run.streams("values"), self.agents)
        random = run.streams("learner")
        brief = Brief(
            run.steps,
            self.context_dim,
            worlds.features,
            values,
            self.rule,
            random,
            run.device,
            typical_rate=None if self.logit_offset < _RARE_OFFSET else EVEN_ODDS,
            reveal=self.reveal,
            delay=self.delay,
            drifts=self.drift > 0,
        )
        return [self._begin(run, brief)]

    def _draw_values(self, random: Streams, owners: int) -> Array:
        return np.asarray(self.value * np.exp(self.value_spread * random.normal(owners, self.ads)))

    def _truth(self, run: Run, first_matrix: Array, number: int) -> Logits:
        """The one that holds at first, or a later one that drift leads to."""
        dims = self.context_dim, self.feature_dim
        random = run.streams(f"drift {number}" if number else "network")
        if self.logit == "tanh_network":
            return TanhNetwork(random, *dims)
        matrix = random.normal(*dims) if number else first_matrix
        return Bilinear(matrix, unit_context=self.logit == "bilinear_unit")

    def _rates(self, step: Array, context: Array, features: Array) -> Array:
        logits = self._logits(step, context, features)
        return np.asarray(expit(self.logit_scale * logits + self.logit_offset))

    def _reader(self, random: dict[str, Streams]) -> Reader:
        run = self._run
        # On a copy, since the tape may outlast this run.
        new = partial(Tape, partial(copy.copy(self)._draw, random), run)
        if type(self) is not SimulatedMarket:
            return partial(self._block_of, new(False))  # it may have more state than its settings
        size = (
            8.0 * len(run.repeats) * run.steps * (self.context_dim + self.ads + 2 * self.rivals + 5)
        )
        worlds = astuple(self), run.seed, run.repeats, run.steps
        return partial(self._block_of, shared_tape(worlds, size, new))

    def _block_of(self, tape: Tape, start: int, stop: int) -> Block:
        drawn = tape.read(start, stop)
        return Block(
            self._brief.auctions(np.arange(start, stop), stop, drawn.context),
            drawn.rates,
            drawn.best_ad,
            drawn.best_worth,
            self._bidding(drawn.centre, drawn.spread),
            drawn.price,
            drawn.uniforms,
            drawn.best_profit,
        )

    def _draw(self, random: dict[str, Streams], start: int, stop: int) -> Drawn:
        size = stop - start
        step = np.arange(start, stop)
        context = random["context"].normal(size, self.context_dim)
        auctions = self._brief.auctions(step, stop, context)
        rates = self._rates(step, context, auctions.features[:, : 1 if self.agents == 1 else None])
        rivals = self._rivals(step, context)
        if self.heavy_tails:
            noise = random["rivals"].draw(lambda rng: rng.logistic(size=(size, self.rivals)))
        else:
            noise = random["rivals"].normal(size, self.rivals)
        best_ad, best_worth = highest(auctions.values, rates)
        return Drawn(
            context,
            rates,
            best_ad,
            best_worth,
            best_profit(rivals, best_worth),
            rivals.centre,
            rivals.spread,
            rivals.price(noise),
            random["conversions"].uniform(size),
        )

    def _rivals(self, step: Array, context: Array) -> Rivals:
        """Each rival knows its best ad, and bids value × (shading × rate + noise)."""
        rates = self._rates(step, context, self._rival_features)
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
        return self._bidding(centre, spread)

    def _bidding(self, centre: Array, spread: Array) -> Rivals:
        return Rivals(centre, spread, self.reserve, self.heavy_tails, self.rule == "first_price")
