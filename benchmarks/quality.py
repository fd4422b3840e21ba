"""`method=bayes` against Double-UCB tuned for each market, on 50 worlds that neither has seen.

python benchmarks/quality.py [MARKET ...]
"""

import math
import sys

import yaml
from common import command

from bidexp.experiment.compose import flatten
from bidexp.experiment.stats import half_width

MARKETS = ("thesis", "nonlinear", "rare", "unequal", "crowded", "heavy_tailed", "shifting")
RANGES = {
    "exploration.c_alc": (1e-3, 4),
    "exploration.c_opt": (0.1, 4),
    "exploration.c_over": (1e-4, 4),
    "allocator.training.weight_decay": (2e-4, 0.04),
}
FRESH = "seed=3003", "repeats=50", "tracking=false"


def tune(market, ranges):
    """The winner's folder and values. A range whose best value is in its outer 5% is widened."""
    spans = [f"{key}=tag(log,interval({low},{high}))" for key, (low, high) in ranges.items()]
    study = "+experiment=tune", "hydra.sweeper.n_trials=48", "hydra.sweeper.holdout.repeats=12"
    folder = command(*study, f"env={market}", "seed=100", "tracking=false", *spans, "-m").folder
    winner = flatten(yaml.safe_load((folder / "winner.yaml").read_text()))
    wider = dict(ranges)
    for key, (low, high) in ranges.items():
        place = math.log(winner[key] / low) / math.log(high / low)
        wider[key] = low / (10 if place < 0.05 else 1), high * (4 if place > 0.95 else 1)
    if wider != ranges and ranges is RANGES:
        return tune(market, wider)
    return folder, {key.split(".")[-1]: float(f"{winner[key]:.2g}") for key in ranges}, wider != ranges


for market in sys.argv[1:] or MARKETS:
    folder, values, at_edge = tune(market, RANGES)
    tuned = command("--config-dir", str(folder), "--config-name", "winner", *FRESH)
    default, bayes = (command(f"env={market}", f"method={m}", *FRESH) for m in ("double_ucb", "bayes"))
    cells = [run.results.finished[0] for run in (tuned, default, bayes)]
    # Double-UCB keeps its default setting wherever that beats the search's winner.
    theirs = min((cell.total("regret") for cell in cells[:2]), key=lambda regret: regret.mean())
    ours = cells[2].total("regret")
    print(
        f"{market}: never bidding {cells[2].total('optimal_profit').mean():.0f}, "
        f"Double-UCB tuned {cells[0].total('regret').mean():.0f} at {values}{' (edge)' * at_edge}, "
        f"default {cells[1].total('regret').mean():.0f}; bayes {ours.mean():.0f}, "
        f"ratio {ours.mean() / theirs.mean():.2f}, "
        f"lower by {(theirs - ours).mean():.0f} ± {half_width(theirs - ours):.0f}",
        flush=True,
    )
