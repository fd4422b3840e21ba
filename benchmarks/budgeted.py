"""Budgeted learning: the LP against HiGHS, many repeats, and a realistic account."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import SCRATCH, command
from scipy import sparse
from scipy.optimize import linprog

from bidexp.keywords.arms import Arm, Instance
from bidexp.keywords.lattice import lattice
from bidexp.keywords.relaxation import relax


def timed(work):
    began = time.process_time()
    return work(), time.process_time() - began


def explicit(instance):
    """The LP in z and x, for arms of two rewards and unit costs."""
    states = lattice(2, int(instance.budget))
    size, blocks, means = len(states.counts), [], []
    inner = np.flatnonzero(states.children[:, 0] < size)
    for arm in instance.arms:
        chances = states.counts + arm.prior
        chances /= chances.sum(axis=1, keepdims=True)
        into = states.children[inner].ravel(), inner.repeat(2)
        flow = sparse.coo_array((chances[inner].ravel(), into), (size, size))
        blocks.append((sparse.eye_array(size) - flow).tocsc()[:, inner])
        means.append(chances[:, 1])
    z, x = sparse.block_diag(blocks), sparse.eye_array(size * len(blocks))
    rows = sparse.block_array(
        [[z, x], [np.ones((1, z.shape[1])), None], [None, np.ones((1, x.shape[1]))]]
    )
    limits = np.append(np.tile(np.arange(size) == 0, len(blocks)), [instance.budget, 1])
    return np.append(np.zeros(z.shape[1]), -np.concatenate(means)), rows, limits


def distinct(arms):
    priors = np.random.default_rng(0).uniform(0.5, 3, (arms, 2)).tolist()
    return Instance([Arm((0.0, 1.0), tuple(prior), 1.0) for prior in priors], 50)


relax(distinct(2))
uniform = Instance([Arm((0.0, 1.0), (1.0, 1.0), 1.0)] * 20, 50)
for name, instance in (("20 uniform arms", uniform), ("20 distinct arms", distinct(20))):
    problem = explicit(instance)
    theirs, slow = timed(lambda: -linprog(*problem, method="highs").fun)  # noqa: B023
    ours, fast = timed(lambda: relax(instance).bound)  # noqa: B023
    print(
        f"{name}: {fast:.3f} s, {slow / fast:.0f} times HiGHS; bounds differ by {ours - theirs:.0e}"
    )
for arms in (100, 1000, 10_000):
    print(f"{arms:,} distinct arms: {timed(lambda: relax(distinct(arms)))[1]:.2f} s")  # noqa: B023

small = "env.arms=[{rewards:[0,1],prior:[1,1],copies:3}]", "budget.total=10", "repeats=100000"
for method in ("kg_star", "gittins", "greedy_order", "optimal"):
    run = command(f"method={method}", *small, "tracking=false")
    print(f"100,000 repeats of {method}: {run.wall:.1f} s for the whole command")

rng, path = np.random.default_rng(1), Path(SCRATCH.name, "account.csv")
clicks = rng.lognormal(3.5, 1.5, 1000).astype(int)
account = {
    "keyword": [f"keyword {number}" for number in range(1000)],
    "clicks": clicks,
    "conversions": rng.binomial(clicks, rng.beta(2, 98, 1000)),
    "cost per click": rng.lognormal(0, 0.4, 1000).round(2),
}
for name, more in (("rates", {}), ("profits", {"value": rng.lognormal(4, 0.4, 1000).round()})):
    pd.DataFrame(account | more).to_csv(path, index=False)
    run = command("method=kg_star", f"env.path={path}", "budget.total=10000")
    bought = pd.read_csv(run.folder / "advice.csv").next_clicks.sum()
    print(f"1,000 keywords by {name}: {run.wall:.1f} s, {run.megabytes:.0f} MB, {bought:,} clicks")
