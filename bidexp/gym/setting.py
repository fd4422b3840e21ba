"""A market as an agent meets it: its config, its spaces, and the worlds that it plays next."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from bidexp.config.build import assemble
from bidexp.config.jobs import AuctionJob
from bidexp.config.single import market_config, parse_values
from bidexp.gym.episode import Arrays, Episode
from bidexp.interfaces import Array, InputError, Run

#: Standard normals never get this far, and checkers want finite bounds.
_BOUND = 100.0


@dataclass(eq=False)
class Worlds:
    """The repeats of one seed, in turn."""

    seed: int
    used: int = 0

    def take(self, count: int) -> range:
        self.used += count
        return range(self.used - count, self.used)


class Setting:
    def __init__(
        self,
        overrides: Sequence[str],
        config_dir: str | Path | None,
        flat: bool,
        render_mode: str | None,
    ) -> None:
        if render_mode is not None:
            raise InputError(f"render_mode: there is nothing to render, so not {render_mode!r}")
        config = market_config(overrides, config_dir, also=["budget"])
        job = assemble(config)
        if not isinstance(job, AuctionJob) or job.on_log or not _auction_by_auction(job):
            raise InputError("env: Gymnasium needs a simulated market with one learner")
        if config.options.budget not in ("none", "hard"):
            raise InputError("budget: the agent does its own pacing, so use budget=hard")
        job.check_machine()
        self._market = job.env
        (self._budget,) = job.requests
        self._steps = job.size.horizon
        self._flat = flat
        typed = {key.lstrip("+") for key in parse_values(overrides)}
        self._seed = job.size.seed if "seed" in typed else None

        sample = Episode(self._market, None, Run(self._steps, 0, range(1)))
        self._ads = sample.brief.values.shape[-1]
        self._parts = _observed(sample.observation(), capped=self._budget is not None)

    @property
    def observation_space(self) -> spaces.Space[Any]:
        parts = self._parts.values()
        if not self._flat:
            return spaces.Dict(**self._parts)  # type: ignore[arg-type]
        return spaces.Box(-_BOUND, _BOUND, (sum(part.low.size for part in parts),))

    @property
    def action_space(self) -> spaces.Space[Any]:
        if self._flat:
            return spaces.Box(-1, 1, (self._ads + 1,))
        return spaces.Dict(ad=spaces.Discrete(self._ads), bid=spaces.Box(0, 1, (1,)))

    def unseeded(self, random: np.random.Generator) -> Worlds:
        """Those of the overrides' seed, if they have one."""
        return Worlds(int(random.integers(2**63)) if self._seed is None else self._seed)

    def begin(self, worlds: Worlds, count: int) -> Episode:
        return Episode(
            self._market, self._budget, Run(self._steps, worlds.seed, worlds.take(count))
        )

    def observe(self, episode: Episode) -> Any:
        """[repeat, ...] in the form of the observation space."""
        seen = episode.observation()
        if not self._flat:
            return seen
        # In a vector beside standard normals, money would be out of scale.
        seen["values"] = seen["values"] / seen["values"].mean(axis=1, keepdims=True)
        columns = [part.reshape(len(part), -1) for part in seen.values()]
        return np.hstack(columns).clip(-_BOUND, _BOUND)

    def decode(self, actions: Any, count: int) -> tuple[Array, Array]:
        """The ad and the bid's share of its value, each [repeat]."""
        if self._flat:
            actions = np.reshape(actions, (count, self._ads + 1))
            if not np.isfinite(actions).all():
                raise ValueError("an action needs a finite score for each ad, and a finite bid")
            return actions[:, :-1].argmax(axis=1), (actions[:, -1].astype(float) + 1) / 2
        ad = np.reshape(actions["ad"], count)
        share = np.reshape(actions["bid"], count)
        if not ((ad >= 0) & (ad < self._ads) & np.isfinite(share)).all():
            raise ValueError("an action needs one of the ads, and a finite bid")
        return ad, share


def _auction_by_auction(job: AuctionJob) -> bool:
    return len(job.learners) == 1 and job.env.block_ends(job.steps) is None


def _observed(sample: Arrays, capped: bool) -> dict[str, spaces.Box]:
    parts = {
        "context": spaces.Box(-_BOUND, _BOUND, sample["context"].shape[1:]),
        "features": spaces.Box(-_BOUND, _BOUND, sample["features"].shape[1:]),
        "values": spaces.Box(0, float(np.finfo(np.float32).max), sample["values"].shape[1:]),
    }
    return parts | ({"left": spaces.Box(0, 1, (2,))} if capped else {})
