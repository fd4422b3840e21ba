"""One world at a time."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium

from bidexp.gym.episode import Arrays
from bidexp.gym.setting import Setting, Worlds


class AuctionEnv(gymnasium.Env[Any, Any]):
    """`reset(seed=s)` gives the first world of `seed=s`, and each later reset the next."""

    def __init__(
        self,
        *words: str,
        overrides: Sequence[str] = (),
        config_dir: str | Path | None = None,
        flat: bool = False,
        render_mode: str | None = None,
    ) -> None:
        self._setting = Setting([*words, *overrides], config_dir, flat, render_mode)
        self._worlds: Worlds | None = None
        self.observation_space = self._setting.observation_space
        self.action_space = self._setting.action_space

    def reset(
        self, *, seed: int | None = None, options: Arrays | None = None
    ) -> tuple[Any, Arrays]:
        super().reset(seed=seed)
        if seed is not None:
            self._worlds = Worlds(seed)
        self._worlds = self._worlds or self._setting.unseeded(self.np_random)
        self._episode = self._setting.begin(self._worlds, 1)
        return _only(self._setting.observe(self._episode)), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Arrays]:
        if self._episode.over:
            return self.reset()[0], 0.0, False, False, {}
        reward, info = self._episode.step(*self._setting.decode(action, 1))
        observation = _only(self._setting.observe(self._episode))
        return observation, float(reward[0]), False, self._episode.over, _only(info)


def _only(batch: Any) -> Any:
    return {name: one[0] for name, one in batch.items()} if isinstance(batch, dict) else batch[0]
