"""Gymnasium environments over the simulated markets. Needs the `gymnasium` extra.

An observation is the context, and the ads' features and values. An action is an ad and a bid,
the bid as a share of that ad's value. The reward is the profit, and `info` has the auction's
expected `regret` and the episode's `total_regret`.
"""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from bidexp.config.build import assemble
from bidexp.config.jobs import AuctionJob
from bidexp.config.single import market_config
from bidexp.interfaces import Array, Bids, InputError, Quote, Run, choose

Arrays = dict[str, Any]
#: Standard normals never get this far, and checkers want finite bounds.
_BOUND = 100.0


class VectorAuctionEnv(VectorEnv[Arrays, Arrays, Array]):
    """Each sub-environment is a repeat of the market that `overrides` describe.

    `reset(seed=s)` gives the worlds of `seed=s`. Without a seed, the first reset gives those of
    the config's seed, and each later one the next repeats.
    """

    metadata: dict[str, Any] = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self, num_envs: int, *overrides: str, config_dir: str | Path | None = None
    ) -> None:
        config = market_config(overrides, config_dir)
        job = assemble(config)
        if not isinstance(job, AuctionJob) or "optimal_spend" not in job.env.offers():
            raise InputError("env: Gymnasium needs a simulated market with one learner")
        job.check_machine()
        self.num_envs = num_envs
        self._market = job.env
        self._steps = job.size.horizon
        self._seed = job.size.seed
        self._first = 0
        (brief,) = job.env.start(Run(self._steps, self._seed, range(1)))
        ads = brief.features.shape[2:]
        self.single_observation_space = spaces.Dict(
            context=spaces.Box(-_BOUND, _BOUND, (brief.context_dim,)),
            features=spaces.Box(-_BOUND, _BOUND, ads),
            values=spaces.Box(0, float(np.finfo(np.float32).max), ads[:1]),
        )
        self.single_action_space = spaces.Dict(
            ad=spaces.Discrete(ads[0]), bid=spaces.Box(0, 1, (1,))
        )
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: Arrays | None = None
    ) -> tuple[Arrays, Arrays]:
        super().reset(seed=seed)
        if seed is not None:
            self._seed = seed
            self._first = 0
        repeats = range(self._first, self._first + self.num_envs)
        self._market.start(Run(self._steps, self._seed, repeats))
        self._first = repeats.stop
        self._clock = 0
        self._regret = np.zeros(self.num_envs)
        return self._observe(), {}

    def step(self, actions: Arrays) -> tuple[Arrays, Array, Array, Array, Arrays]:
        never = np.zeros(self.num_envs, bool)
        if self._clock == self._steps:
            return self.reset()[0], np.zeros(self.num_envs), never, never, {}
        ad, share = (np.reshape(actions[key], (self.num_envs, 1)) for key in ("ad", "bid"))
        unknown = np.zeros(self._auctions.values.shape)
        known = (ad >= 0) & (ad < np.size(unknown, 2))
        if not (known & np.isfinite(share)).all():
            raise ValueError("an action needs one of the ads, and a finite bid")
        choice = choose(self._auctions, ad, unknown)
        bid = share * choice.value
        ((feedback, score),) = self._market.settle([Bids(choice, choice.rate, Quote(bid), bid)])
        self._clock += 1
        self._regret = self._regret + score.totals["regret"][:, 0]
        info = {name: getattr(feedback, name)[:, 0] for name in ("won", "paid", "converted")}
        info |= {"regret": score.totals["regret"][:, 0], "total_regret": self._regret}
        info |= {f"_{name}": ~never for name in info}
        ended = never | (self._clock == self._steps)
        return self._observe(), score.totals["profit"][:, 0], never, ended, info

    def _observe(self) -> Arrays:
        (self._auctions,) = self._market.offer(self._clock, self._clock + 1)
        names = "context", "features", "values"
        return {name: getattr(self._auctions, name)[:, 0].astype(np.float32) for name in names}


class AuctionEnv(gymnasium.Env[Arrays, Arrays]):
    """One repeat at a time."""

    def __init__(self, *overrides: str, config_dir: str | Path | None = None) -> None:
        self._vector = VectorAuctionEnv(1, *overrides, config_dir=config_dir)
        self.observation_space = self._vector.single_observation_space
        self.action_space = self._vector.single_action_space

    def reset(
        self, *, seed: int | None = None, options: Arrays | None = None
    ) -> tuple[Arrays, Arrays]:
        super().reset(seed=seed)
        return _only(self._vector.reset(seed=seed)[0]), {}

    def step(self, action: Arrays) -> tuple[Arrays, float, bool, bool, Arrays]:
        observation, reward, _, ended, info = self._vector.step(action)
        return _only(observation), float(reward[0]), False, bool(ended[0]), _only(info)


def _only(batch: Arrays) -> Arrays:
    return {name: values[0] for name, values in batch.items() if not name.startswith("_")}


gymnasium.register(
    "bidexp/Auction-v0",
    entry_point=lambda overrides=(): AuctionEnv(*overrides),  # type: ignore[arg-type]
    vector_entry_point=lambda num_envs, overrides=(): VectorAuctionEnv(num_envs, *overrides),  # type: ignore[arg-type]
)
