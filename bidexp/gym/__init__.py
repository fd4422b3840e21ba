"""Gymnasium environments over the simulated markets. Needs the `gymnasium` extra.

In `Auction-v0`, an observation is the context, and the ads' features and values. An action is an
ad and a bid, the bid as a share of that ad's value. `AuctionBox-v0` has both as plain vectors. The
reward is the profit, and `info` has the auction's expected `regret` and the episode's
`total_regret`.
"""

import gymnasium

from bidexp.gym.single import AuctionEnv
from bidexp.gym.vector import VectorAuctionEnv

__all__ = ["AuctionEnv", "VectorAuctionEnv"]

for _name, _flat in (("Auction-v0", False), ("AuctionBox-v0", True)):
    gymnasium.register(
        f"bidexp/{_name}",
        entry_point="bidexp.gym.single:AuctionEnv",
        vector_entry_point="bidexp.gym.vector:VectorAuctionEnv",
        kwargs={"flat": _flat},
    )
