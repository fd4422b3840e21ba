"""Many worlds at once. Those that were reset together take each step in one call."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, create_empty_array

from bidexp.gym.episode import Arrays, Episode
from bidexp.gym.setting import Setting, Worlds
from bidexp.interfaces import Array

Seeds = int | Sequence[int | None] | None


@dataclass
class Batch:
    """Sub-environments that began together."""

    worlds: Worlds
    episode: Episode
    envs: Array  # [repeat] the sub-environment of each repeat
    current: Array  # [repeat] False once that sub-environment has been reset without the others


class VectorAuctionEnv(VectorEnv[Any, Any, Array]):
    """`reset(seed=s)` gives the worlds of `seed=s`, and each later reset the next ones.

    A list of seeds gives each sub-environment the first world of its own seed.
    """

    metadata: dict[str, Any] = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int,
        *words: str,
        overrides: Sequence[str] = (),
        config_dir: str | Path | None = None,
        flat: bool = False,
        render_mode: str | None = None,
    ) -> None:
        self._setting = Setting([*words, *overrides], config_dir, flat, render_mode)
        self._batches: list[Batch] = []
        self.num_envs = num_envs
        self.single_observation_space = self._setting.observation_space
        self.single_action_space = self._setting.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: Seeds = None, options: Arrays | None = None) -> tuple[Any, Arrays]:
        mask = self._mask(options or {})
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            self._replace(Worlds(int(seed)), np.arange(self.num_envs), mask)
            return self._observe(), {}
        seeds = [None] * self.num_envs if seed is None else list(seed)
        if len(seeds) != self.num_envs:
            raise ValueError(f"give one seed, or {self.num_envs}, not {len(seeds)}")
        unseeded = mask & np.array([one is None for one in seeds])
        self._move_on(unseeded)
        for env in np.flatnonzero(mask & ~unseeded):
            self._replace(Worlds(int(seeds[env] or 0)), np.array([env]), mask)
        return self._observe(), {}

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, Arrays]:
        ad, share = self._setting.decode(actions, self.num_envs)
        rewards = np.zeros(self.num_envs)
        ended, renewed, never = np.zeros((3, self.num_envs), bool)
        info: Arrays = {}
        for batch in self._batches:
            envs = batch.envs[batch.current]
            if batch.episode.over:
                renewed[envs] = True
                continue
            reward, figures = batch.episode.step(ad[batch.envs], share[batch.envs])
            rewards[envs] = reward[batch.current]
            ended[envs] = batch.episode.over
            for name, figure in figures.items():
                if name not in info:
                    info[name] = np.zeros(self.num_envs, figure.dtype)
                info[name][envs] = figure[batch.current]
        info |= {f"_{name}": ~renewed for name in info}
        self._move_on(renewed)
        return self._observe(), rewards, never, ended, info

    def _mask(self, options: Arrays) -> Array:
        mask = np.asarray(options.get("reset_mask", np.ones(self.num_envs, bool)))
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise ValueError(f"reset_mask must be {self.num_envs} booleans")
        if not (self._batches or mask.all()):
            raise ValueError("the first reset must reset every sub-environment")
        return mask

    def _move_on(self, mask: Array) -> None:
        """Give these sub-environments the next worlds of their seeds."""
        if not mask.any():
            return
        if not self._batches:
            self._replace(self._setting.unseeded(self.np_random), np.flatnonzero(mask), mask)
            return
        by_seed: dict[Worlds, list[int]] = {}
        for batch in self._batches:
            by_seed.setdefault(batch.worlds, []).extend(
                batch.envs[batch.current & mask[batch.envs]]
            )
        for worlds, envs in by_seed.items():
            if envs:
                self._replace(worlds, np.sort(envs), mask)

    def _replace(self, worlds: Worlds, envs: Array, mask: Array) -> None:
        """Begin a world for each of `envs`, which those in the `mask` then play."""
        current = mask[envs]
        for batch in self._batches:
            batch.current = batch.current & ~np.isin(batch.envs, envs[current])
        new = Batch(worlds, self._setting.begin(worlds, len(envs)), envs, current)
        self._batches = [batch for batch in (*self._batches, new) if batch.current.any()]

    def _observe(self) -> Any:
        if len(self._batches) == 1:
            return self._setting.observe(self._batches[0].episode)
        whole: Any = create_empty_array(self.single_observation_space, self.num_envs)
        for batch in self._batches:
            seen = self._setting.observe(batch.episode)
            _put(whole, seen, batch)
        return whole


def _put(whole: Any, seen: Any, batch: Batch) -> None:
    """A batch's observations into their sub-environments' places."""
    if isinstance(whole, dict):
        for name in whole:
            _put(whole[name], seen[name], batch)
    else:
        whole[batch.envs[batch.current]] = seen[batch.current]
