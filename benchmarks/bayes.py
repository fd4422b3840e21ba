"""What the parts of `method=bayes` are worth, its calibration, and a long run."""

import numpy as np
from common import command

from bidexp.analysis.numbers import figure
from bidexp.analysis.sampling import interval
from bidexp.config.build import assemble
from bidexp.config.single import job_config
from bidexp.interfaces import Run
from bidexp.loop import Loop

FRESH = "method=bayes", "seed=3003", "repeats=16", "tracking=false"
CHANGES = (
    "steps=30000",
    "exploration.c_opt=0 exploration.c_info=0",
    "exploration.c_dither=0",
    "exploration.fade=0",
    "exploration.hunger=0",
    "allocator.random_features=0",
    "bidder.random_features=0",
    "allocator=oracle",
    "bidder=oracle",
    "allocator=ucb",
    "bidder=win_rate",
    "exploration=double_ucb",
)
for change in CHANGES:
    cell = command(*FRESH, *change.split()).results.finished[0]
    print(f"{change}: {figure(interval(cell, 'regret'))}", flush=True)


def coverage(market):
    """The share of all ads' true rates within the mean ± 1.645 standard deviations, by thirds."""
    job = assemble(job_config([*FRESH, f"env={market}"]))
    (learner,), covered = job.learners, []
    loop = Loop(job.env, job.learners, Run(30_000, 3003, range(16)))

    def check(number, feedback, score):
        if feedback.auctions.stop % 500 == 0:
            estimate, truth = learner.allocator.estimate(feedback.auctions), job.env.rates(None)
            covered.append((abs(estimate.mean - truth) < 1.645 * estimate.std).mean())

    list(loop.play(1, check))
    return [f"{third.mean():.0%}" for third in np.array_split(np.array(covered), 3)]


for market in ("thesis", "nonlinear"):
    print(f"coverage of 90% intervals, {market}: {coverage(market)}", flush=True)

for fade in (3, 0):
    long = "steps=300000", "repeats=5", "points=5", f"exploration.fade={fade}"
    regret = command(*FRESH, *long).results.finished[0].curve("regret")
    print(
        f"fade={fade}, regret in each fifth of 300,000:", np.diff(regret.mean(0), prepend=0).round()
    )
