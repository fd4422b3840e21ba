"""A TPE study against the grid at equal CPU time, the pruner's safety, and the cost of tracking."""

import numpy as np
import optuna
from bidexp.launchers.search import Hopeless
from common import command

from bidexp.analysis.intervals import half_width

FRESH = "seed=3003", "repeats=20", "tracking=false"


def on_fresh_worlds(*words):
    return command(*words, *FRESH).results.finished[0].total("regret")


grid, study = command("+experiment=ablation", "-m"), command("+experiment=tune", "-m")
cells = grid.results.finished
winner = min(cells, key=lambda cell: cell.outcome.totals["regret"])
of_grid = on_fresh_worlds(*(f"{key}={value}" for key, value in winner.values.items()))
of_study = on_fresh_worlds("--config-dir", str(study.folder), "--config-name", "winner")
gain = of_grid - of_study
print(f"grid:  {grid.cpu:.0f} CPU s, {of_grid.mean():.1f} on fresh worlds")
print(f"study: {study.cpu:.0f} CPU s, {of_study.mean():.1f} on fresh worlds")
print(f"lower by {gain.mean():.1f} ± {half_width(gain):.1f}, {gain.mean() / of_grid.mean():.1%}")

# The grid's curves, met by the default pruner in random orders, four at a time.
pruner = {"_target_": "optuna.pruners.MedianPruner", "n_startup_trials": 4, "n_warmup_steps": 20}
rng, kept, saved = np.random.default_rng(0), [], []
for _ in range(20):
    complete, order = [], rng.permutation(len(cells))
    for batch in order.reshape(-1, 4):
        hopeless = Hopeless(pruner, "minimize", list(complete))
        for cell in (cells[index] for index in batch):
            curve = {int(step): value for step, value in cell.outcome.projections.items()}
            stop = next((p for p in curve if hopeless({q: curve[q] for q in curve if q <= p})), 100)
            saved.append(1 - stop / 100)
            if cell is winner:
                kept.append(stop == 100)
            if stop == 100:
                final = cell.outcome.totals["regret"]
                complete.append(optuna.trial.create_trial(value=final, intermediate_values=curve))
print(f"pruner: kept the winner in {sum(kept)} of 20 orders, and saved {np.mean(saved):.0%}")

few, many = (command("method=oracle", "steps=60", f"seed=range({n})", "-m") for n in (4, 54))
print(f"sweeping, tracking and reporting: {(many.cpu - few.cpu) / 50:.2f} CPU s a job")
