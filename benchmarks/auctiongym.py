"""Markets of learners against AuctionGym.

python benchmarks/auctiongym.py AUCTIONS_A_SECOND SECONDS

These are AuctionGym's own figures on this machine: its speed with truthful oracles under second
price, and its CPU time for 30,000 first-price auctions among three doubly robust learners.
"""

import sys

from common import simulation_seconds

speed, seconds = map(float, sys.argv[1:])
fixed = "env=auctiongym", "env.rule=second_price", "method=oracle", "steps=1000000"
learning = "env=auctiongym", "env.agents=[dr,dr,dr]", "steps=30000"
for repeats in (1, 5):
    ours = 1e6 * repeats / simulation_seconds(*fixed, f"repeats={repeats}", tries=3)
    print(f"repeats={repeats}, fixed bidders: {ours:,.0f} a second, {ours / speed:.0f} times")
    ours = simulation_seconds(*learning, f"repeats={repeats}", tries=2) / repeats
    print(f"repeats={repeats}, three DR learners: {ours:.2f} s a run, {seconds / ours:.0f} times")
