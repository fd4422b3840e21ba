"""Drives the market through Gymnasium: a random ad and a fixed bid, in eight worlds at once."""

import gymnasium
import numpy as np

envs = gymnasium.make_vec("bidexp.gym:bidexp/Auction-v0", 8, overrides=["steps=500"])
observation, _ = envs.reset(seed=2)
envs.action_space.seed(0)
ended = np.zeros(8, bool)
while not ended.all():
    action = {"ad": envs.action_space.sample()["ad"], "bid": np.full((8, 1), 0.7)}
    observation, reward, _, ended, info = envs.step(action)
print("regret", info["total_regret"].round(1))
