"""The whole ablation and `method=released` against the thesis's code.

python benchmarks/ablation.py SECONDS

SECONDS is the CPU time of one 30,000-auction run of the thesis's code on this machine.
"""

import sys

from common import command, regrets

one_run = float(sys.argv[1])
command("steps=300")  # compiles, if this is a new installation
ours = command("+experiment=ablation", "-m")
best = min(cell.outcome.totals["regret"] for cell in ours.results.finished)
print(f"ablation: {ours.cpu:.1f} CPU s, {ours.wall:.0f} s, {ours.megabytes:.0f} MB a process")
print(f"{240 * one_run / ours.cpu:,.0f} times the thesis's code; best cell {best:.1f}")
released = command("method=released", "repeats=1")
print(f"released: {released.cpu:.1f} CPU s, {one_run / released.cpu:.1f} times the thesis's code")
print(f"its regret: {regrets(released)[0]:.0f}")
