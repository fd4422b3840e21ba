"""A day of AuctionNet's market, and budget=cpa against its online LP on fresh days.

python benchmarks/auctionnet.py SECONDS

SECONDS is the CPU time of a day in AuctionNet's own environment, on this machine.
"""

import sys

import numpy as np
from common import command, simulation_seconds

from bidexp.analysis.intervals import Sample

theirs = float(sys.argv[1])
DAY = "env=auctionnet", "method=truthful", "repeats=1"
for rivals in ("1.0", "mixed"):
    ours = simulation_seconds(*DAY, f"env.rivals={rivals}", tries=5)
    tenfold = simulation_seconds(*DAY, f"env.rivals={rivals}", "steps=5000000", tries=2)
    print(f"rivals={rivals}: {ours:.3f} s, {theirs / ours:.0f} times; 10×: {tenfold / ours:.1f}×")
print(f"the whole command takes {command(*DAY, 'tracking=false').megabytes:.0f} MB")

rows = command("+experiment=auctionnet", "seed=7007", "repeats=192", "tracking=false", "-m").results
scores = {
    key: cell.score.to_numpy()
    for key, cell in rows.results.fillna({"budget": "none"}).groupby(["method", "budget"])
}
for key, score in scores.items():
    print(*key, f"{score.mean():.1f} ± {Sample.of(score).half_width():.1f}")
planner, lp = scores["truthful", "cpa"], scores["online_lp", "none"]
ratio = planner.mean() / lp.mean()
half = Sample.of((planner - ratio * lp) / np.mean(lp)).half_width()  # the delta method
print(f"cpa ÷ online LP: {ratio:.2f} ± {half:.2f}, paired")
