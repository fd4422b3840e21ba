"""Checks your own components against the contract, then sweeps one against ours."""

from pathlib import Path

import bidexp

MINE = Path(__file__).parent / "mine"

for option in (
    "bidder=win_rate_target",
    "allocator=counting",
    "exploration=thompson",
    "budget=cautious",
    "env=posted_price",
):
    bidexp.check_contract("method=bayes", option, config_dir=MINE)

sweep = bidexp.run("method=bayes", "bidder=bayes,win_rate_target", config_dir=MINE, steps=3000)
print(sweep.results.groupby("bidder").regret.mean())
