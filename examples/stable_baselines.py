"""Stable-Baselines3's PPO beside the built-in methods, on the same worlds and auctions.

Everyone learns in the first half of a run. PPO is then frozen, and the second half is scored.
"""

import sys

import gymnasium
import pandas as pd
from stable_baselines3 import PPO

import bidexp

HALF = int(sys.argv[1]) if sys.argv[1:] else 15_000  # auctions, a multiple of 500
SEEDS = 1, 2, 3


def second_half_regret(seed):
    env = gymnasium.make("bidexp.gym:bidexp/AuctionBox-v0", overrides=[f"steps={2 * HALF}"])
    # An action changes no later auction, so there is no future to discount.
    agent = PPO("MlpPolicy", env, gamma=0.0, n_steps=500, batch_size=100, seed=seed)
    agent.learn(HALF)
    regret = 0.0
    action = env.action_space.low  # it sits out one auction, to get its next observation
    for _ in range(HALF):
        observation, _, _, _, info = env.step(action)
        regret += info["regret"]
        action, _ = agent.predict(observation, deterministic=True)
    return regret


rows = [("PPO", seed, second_half_regret(seed)) for seed in SEEDS]

# `reset(seed=s)` is the first world of `seed=s`.
seeds = f"seed={','.join(map(str, SEEDS))}"
ours = bidexp.run("method=bayes,double_ucb", seeds, steps=2 * HALF, repeats=1, points=2)
for (method, seed), curve in ours.curves.groupby(["method", "seed"]):
    rows.append((method, seed, curve.regret.diff().iloc[-1]))

print(bidexp.compare(pd.DataFrame(rows, columns=["method", "repeat", "regret"])).round(1))
