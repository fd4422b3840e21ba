"""Studies: against the grid, with and without pruning, and their own cost as trials grow.

python benchmarks/study.py [grid] [pruning] [overhead]
"""

import sys

from common import command, regrets

from bidexp.analysis.intervals import Sample
from bidexp.analysis.numbers import figure

FRESH = "seed=3003", "repeats=20", "tracking=false"
SPACES = (
    "method=greedy exploration.c_over=tag(log,interval(0.001,4))",
    "method=oracle bidder=truthful bidder.shading=interval(0.3,1) budget=hard budget.share=0.25",
    "method=eps_greedy env=unequal exploration.epsilon=interval(0,0.5)",
    "method=bayes env=crowded exploration.c_opt=interval(0,3) exploration.fade=interval(0,6)",
    "env=heavy_tailed exploration.c_alc=tag(log,interval(0.01,4)) exploration.c_over=interval(0,3)",
    "method=oracle budget=dual budget.share=0.25 budget.gain=tag(log,interval(0.001,1))",
    "method=dm env=nonlinear bidder.interval=range(100,2600,100)",
    "method=greedy env=shifting bidder.training.lr=tag(log,interval(0.001,1))",
)
wanted = sys.argv[1:] or ["grid", "pruning", "overhead"]


def of_winner(study):
    return regrets(command("--config-dir", str(study.folder), "--config-name", "winner", *FRESH))


if "grid" in wanted:
    grid = command("+experiment=ablation", "-m")
    study = command("+experiment=tune", "-m")
    best = grid.results.comparisons[0].cells[0]
    of_grid = regrets(command(*(f"{key}={value}" for key, value in best.values.items()), *FRESH))
    of_study = of_winner(study)
    print(f"grid:  {grid.cpu:.0f} CPU s, {of_grid.mean():.1f} on fresh worlds")
    print(f"study: {study.cpu:.0f} CPU s, {of_study.mean():.1f} on fresh worlds")
    print(f"lower by {figure(Sample.of(of_grid - of_study).interval())}")

if "pruning" in wanted:
    for space in SPACES:
        words = *space.split(), "steps=5000", "hydra.sweeper.n_trials=24", "tracking=false", "-m"
        default = command(*words)
        pruned = command(*words, "hydra/sweeper/pruner=median")
        means = [of_winner(one).mean() for one in (default, pruned)]
        ratios = f"{means[1] / means[0]:.3f} the regret in {pruned.cpu / default.cpu:.2f} the time"
        print(f"{space}: {means[0]:.1f} unpruned, {means[1]:.1f} pruned: {ratios}", flush=True)

if "overhead" in wanted:
    space = "method=oracle", "bidder=truthful", "bidder.shading=interval(0,1)", "steps=2", "-m"
    runs = {n: command(*space, f"hydra.sweeper.n_trials={n}") for n in (20, 250, 1000)}
    for fewer, more in ((20, 250), (250, 1000)):
        each = (runs[more].cpu - runs[fewer].cpu) / (more - fewer)
        print(f"trials {fewer} to {more}: {each:.3f} CPU s each; {runs[more].wall:.0f} s in all")
