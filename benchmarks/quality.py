"""`method=bayes` against a Double-UCB that is tuned harder than the benchmark tunes it.

python benchmarks/quality.py [MARKET ...]
"""

import math
import sys

import yaml
from common import command

from bidexp.analysis.intervals import Sample
from bidexp.config.keys import flatten

WIDE = {
    "exploration.c_alc": (1e-3, 4),
    "exploration.c_opt": (0.2, 3),
    "exploration.c_over": (1e-4, 4),
    "allocator.training.weight_decay": (5e-4, 0.03),
}
FRESH = "seed=3003", "repeats=50", "tracking=false"
#: Found by a longer search on the thesis's market, and offered on every market.
KNOWN_GOOD = {"exploration.c_alc": 0.2, "exploration.c_opt": 1.0, "exploration.c_over": 0.6}


def search(market, ranges, trials):
    spans = [f"{key}=tag(log,interval({low},{high}))" for key, (low, high) in ranges.items()]
    study = "+experiment=tune", f"hydra.sweeper.n_trials={trials}", "hydra.sweeper.finalists=3"
    worlds = f"env={market}", "seed=100", "hydra.sweeper.holdout.repeats=12", "tracking=false"
    winner = command(*study, *worlds, *spans, "-m").folder / "winner.yaml"
    values = flatten(yaml.safe_load(winner.read_text()))
    return {key: float(f"{values[key]:.2g}") for key in ranges}


def tune(market):
    """A wide search, then one around its winner, repeated while a best value is at an edge."""
    best = search(market, WIDE, 32)
    for _ in range(3):
        centre, best = best, search(market, {k: (v / 5, v * 5) for k, v in best.items()}, 28)
        if all(abs(math.log(best[key] / centre[key])) < 0.9 * math.log(5) for key in best):
            break
    return best


def fresh(market, settings):
    words = [f"{key}={value}" for key, value in settings.items()]
    return command(f"env={market}", *words, *FRESH).results.finished[0]


for market in sys.argv[1:] or ["nonlinear"]:
    # Double-UCB takes whichever setting does better on the fresh worlds, which favours it.
    rivals = [
        (fresh(market, values).curve("regret")[:, -1], values)
        for values in (tune(market), KNOWN_GOOD)
    ]
    theirs, values = min(rivals, key=lambda pair: pair[0].mean())
    bayes = fresh(market, {"method": "bayes"})
    ours = bayes.curve("regret")[:, -1]
    print(
        f"{market}: never bidding {bayes.outcome.totals['optimal_profit']:.0f}; "
        f"Double-UCB {theirs.mean():.0f} at {list(values.values())}; bayes {ours.mean():.0f}, "
        f"ratio {ours.mean() / theirs.mean():.2f}, "
        f"lower by {(theirs - ours).mean():.0f} ± {Sample.of(theirs - ours).half_width():.0f}",
        flush=True,
    )
