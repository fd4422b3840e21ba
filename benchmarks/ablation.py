"""The whole ablation against the thesis's code, and how time grows with the horizon.

python benchmarks/ablation.py SECONDS

SECONDS is the CPU time of one 30,000-auction run of the thesis's code on this machine.
"""

import sys

from common import command, simulation_seconds

theirs = 240 * float(sys.argv[1])
ours = command("+experiment=ablation", "-m")
best = min(cell.outcome.totals["regret"] for cell in ours.results.finished)
print(f"ablation: {ours.cpu:.0f} CPU s, {ours.wall:.0f} s, {ours.megabytes:.0f} MB a process")
print(f"{theirs / ours.cpu:,.0f} times the thesis's code; best cell {best:.1f}")
short, long = (simulation_seconds(f"steps={steps}", tries=2) for steps in (30_000, 300_000))
print(f"ten times the horizon: {long / short:.1f} times the time ({short:.2f} s a job)")
