"""DM, IPS and DR (Jeunen, Murphy and Allison, 2023), as run by Park (2023, appendix A.1).

Each warms up by bidding about the ad's whole value, updates seldom, and then discards its data.
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from bidexp.bidder.win_rate import WinRateBidder
from bidexp.interfaces import (
    EVEN_ODDS,
    Array,
    Auctions,
    Bidder,
    Brief,
    Choice,
    Feedback,
    Quote,
    Shape,
)
from bidexp.models.schedule import Schedule
from bidexp.models.win_network import WinModel
from bidexp.settings import Count, Positive, Real, settings
from bidexp.streams import Streams

_WARM_UP_SPREAD = 0.02


def _draw(mean: Array, std: Array, random: Streams) -> Quote:
    noise = random.normal(mean.shape[1])
    density = -(noise**2) / 2 - np.log(std * np.sqrt(2 * np.pi))
    return Quote(mean + std * noise, log_density=density)


def _warm_up(choice: Choice, brief: Brief, random: Streams) -> Quote:
    """The ad's whole value at even odds. Where conversions are rarer, twice the worth at most."""
    scale = brief.rate_scale
    share = np.where(scale < 1, np.minimum(choice.rate / EVEN_ODDS, scale), 1)
    mean = np.maximum(choice.value * share, 1e-12 * brief.unit)
    return _draw(mean, _WARM_UP_SPREAD * mean, random)


@settings
class DirectBidder(WinRateBidder):
    """The direct method: Double-UCB's bidder under this protocol."""

    def start(self, brief: Brief) -> None:
        super().start(brief)
        self._noise = brief.random.child("noise")
        self._warm = False

    def bid(self, auctions: Auctions, choice: Choice) -> Quote:
        if not self._warm:
            return _warm_up(choice, self.brief, self._noise)
        return super().bid(auctions, choice)

    def update(self) -> None:
        self.model.fit_and_forget()
        self._warm = True


@settings
class WinNetwork:
    hidden: Count
    training: Schedule


@settings
class PolicyBidder(Bidder):
    """A Gaussian policy trained on the IPS estimate or, given a win network, the DR estimate."""

    hidden: Count
    spread: Annotated[float, Field(gt=0.01, lt=0.5)]
    interval: Count
    entropy: Real
    clip: Positive
    training: Schedule
    win_network: WinNetwork | None

    uses_device = True
    waits = True  # its reward is the conversion itself
    scaled = True
    warm_starts = True

    @property
    def period(self) -> int:
        return self.interval

    def footprint(self, shape: Shape) -> float:
        return 12.0 * shape.rows * (shape.context_dim + 5)

    def start(self, brief: Brief) -> None:
        from bidexp.models.policy import GaussianPolicy  # loads torch

        super().start(brief)
        self._noise = brief.random.child("noise")
        self._warm = False
        self.policy = GaussianPolicy(brief, self.hidden, self.spread, self.training)
        network = self.win_network
        self.model = network and WinModel(brief, network.hidden, True, network.training)

    def bid(self, auctions: Auctions, choice: Choice) -> Quote:
        if not self._warm:
            return _warm_up(choice, self.brief, self._noise)
        return _draw(*self.policy.distribution(auctions.context, choice), self._noise)

    def observe(self, feedback: Feedback) -> None:
        self.policy.observe(feedback)
        if self.model:
            self.model.observe(feedback)

    def update(self) -> None:
        if self.model:
            self.model.fit_and_forget()
        self.policy.fit(self.entropy, self.clip, self.model.curve if self.model else None)
        self._warm = True
