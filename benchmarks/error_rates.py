"""How often the true best cell is marked worse, and how often a log's intervals cover."""

from pathlib import Path

import numpy as np
import pandas as pd
from common import SCRATCH

from bidexp.analysis import sampling
from bidexp.analysis.intervals import Sample
from bidexp.analysis.screening import screen
from bidexp.config.single import job_config
from bidexp.simulate import simulate
from bidexp.store.cells import Cell
from bidexp.store.folder import Outcome

SIZES = (2, 5), (8, 5), (48, 5), (8, 20), (48, 20)
rng = np.random.default_rng(0)


def skewed(size, sigma):
    draws = rng.lognormal(0, sigma, size) - np.exp(sigma**2 / 2)
    return draws / np.sqrt(np.expm1(sigma**2) * np.exp(sigma**2))


def unequal(draws):
    return draws * np.exp(rng.uniform(np.log(1 / 3), np.log(3), draws.shape[1]))


def real_regrets():
    """[world, cell] of eight learners, less each one's mean, so that all are equally good."""
    lines = "bayes", "double_ucb", "greedy", "eps_greedy", "dm", "double_ucb exploration.c_alc=0"
    lines += "double_ucb exploration.c_over=0.5", "greedy exploration.c_over=2"
    worlds = "steps=5000 repeats=200 points=1 seed=5005"
    jobs = [job_config(f"method={line} {worlds}".split()) for line in lines]
    regrets = np.column_stack([simulate(job).columns["regret"] for job in jobs])
    return regrets - regrets.mean(axis=0)


def lost(draws):
    """The share of equal cells marked worse, each of which can stand for the true best."""
    ordered = draws[:, draws.mean(axis=0).argsort()]
    return np.mean(np.array(screen([Sample.of(cell) for cell in ordered.T], 1)) == "worse")


def resampled(size):
    repeats, cells = size
    return REAL[rng.integers(len(REAL), size=repeats)][:, rng.permutation(8)[:cells]]


REAL = real_regrets()
NOISES = {
    "Normal": lambda size: rng.normal(size=size),
    "Normal, unequal": lambda size: unequal(rng.normal(size=size)),
    "Skew 1.8": lambda size: skewed(size, 0.5),
    "Skew 1.8, unequal": lambda size: unequal(skewed(size, 0.5)),
    "Skew 6.2": lambda size: skewed(size, 1.0),
    "Skew 6.2, unequal": lambda size: unequal(skewed(size, 1.0)),
    "Real regrets": resampled,
}
print("| Noise |", " | ".join(f"{cells} × {repeats}" for cells, repeats in SIZES), "|")
for name, noise in NOISES.items():
    rates = []
    for cells, repeats in SIZES:
        tables = 0 if noise is resampled and cells > 8 else 6000 // cells
        shares = [lost(noise((repeats, cells))) for _ in range(tables)]
        rates.append(f"{np.mean(shares):.1%}" if shares else "")
    print(f"| {name} |", " | ".join(rates), "|", flush=True)


def replayed(config):
    simulation = simulate(config)
    curves = pd.DataFrame(simulation.columns)
    totals = dict(curves[curves.step == curves.step.max()].mean())
    metrics = list(simulation.metrics.values())
    cell = Cell(
        None, Outcome("finished", 0, "", totals, {}, simulation.facts, metrics, simulation.problem)
    )
    vars(cell)["curves"] = curves
    return cell


path = Path(SCRATCH.name, "log.parquet")
LOG = f"env=replay env.path={path} env.value=100 method=linear"
BIDDERS = {
    "A fixed bidder": "bidder.scale=100 repeats=1",
    "The same, in 20 episodes": "bidder.scale=100 repeats=1 budget=hard budget.total=100 "
    "budget.episode=500",
    "A learning bidder, first price": "bidder=bayes exploration=information repeats=2 "
    "env.rule=first_price",
}
print("| Bidder | Profit | Conversions | Wins |")
for name, line in BIDDERS.items():
    config = job_config(f"{LOG} {line}".split())
    cells = []
    for _ in range(300):
        rate = rng.uniform(0, 0.04, 10_000)
        price = rng.exponential(1, len(rate))
        pd.DataFrame(
            {"click": rng.random(len(rate)) < rate, "price": price, "pctr": rate}
        ).to_parquet(path)
        cells.append(replayed(config))
    covered = []
    for metric in ("profit", "conversions", "wins"):
        intervals = [sampling.interval(cell, metric) for cell in cells]
        truth = np.mean([one.mean for one in intervals])
        share = np.mean([one.low <= truth <= one.high for one in intervals])
        covered.append(f"{share:.0%}" if intervals[0].known else "None given")
    print(f"| {name} |", " | ".join(covered), "|", flush=True)
