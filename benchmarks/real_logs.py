"""Every learner at real conversion rates, and a fitted market beside the replay of its log.

python benchmarks/real_logs.py FOLDER [learners] [fit] [size]

FOLDER has ipinyou-1458-train.tsv.gz, ipinyou-1458-test.tsv.gz and ipinyou-2997-test.txt.gz.
"""

import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from common import SCRATCH, command

from bidexp.analysis.sampling import sample

folder = Path(sys.argv[1])
TRAIN = folder / "ipinyou-1458-train.tsv.gz"
HEADINGS = ["click", "price", "pctr", "hour"]
FIRST_PRICE = "env.columns=[click,price,pctr,hour]", "env.rule=first_price"
LOGS = {
    "1458 test": (94311, f"env.path={folder / 'ipinyou-1458-test.tsv.gz'}", *FIRST_PRICE),
    "1458 training": (94311, f"env.path={TRAIN}", *FIRST_PRICE),
    "2997": (
        14205,
        f"env.path={folder / 'ipinyou-2997-test.txt.gz'}",
        "env.columns=[click,price,pctr]",
    ),
}
FIXED = [
    ("bidder=constant", "bidder.amount=20"),
    ("bidder=constant", "bidder.amount=150"),
    ("bidder=truthful", "bidder.shading=0.3"),
    ("bidder=truthful", "bidder.shading=2"),
    ("bidder=ortb", "bidder.lam=2e-6"),
]


def cells(*words):
    return command(*words, "tracking=false", "-m").results.finished


def learners():
    print("log | value | ceiling | each learner's profit (surplus), in thousands")
    for name, (value, *words) in LOGS.items():
        for worth in (value // 4, value, value * 3):
            line = "env=replay", *words, f"env.value={worth}", "repeats=3"
            trusting = "bidder=bayes", "exploration=information"
            runs = cells(
                *line, "method=linear", *(trusting if "1458" in name else ["bidder=truthful"])
            )
            runs += cells(*line, "method=bayes,double_ucb,greedy,dm,ips,dr")
            totals = {run.job.record.config.options.method: run.outcome.totals for run in runs}
            shown = [
                f"{k} {t['profit'] / 1e3:.0f} ({t['surplus'] / 1e3:.0f})" for k, t in totals.items()
            ]
            print(name, worth, f"{totals['bayes']['profit_ceiling'] / 1e3:.0f}", *shown, sep=" | ")


def censored(rows, rule):
    """As if its owner had bid at random."""
    bid = np.random.default_rng(1).integers(1, 301, len(rows))
    won = bid >= rows.price
    paid = bid if rule == "first_price" else rows.price
    return rows.assign(bid=bid, won=won, click=rows.click * won, price=np.where(won, paid, np.nan))


def fit():
    """Fits four fifths of the rows, censored, and replays the other fifth."""
    rows = pd.read_csv(TRAIN, sep="\t", names=HEADINGS)
    held = np.random.default_rng(2).random(len(rows)) < 0.2
    own, held_back = Path(SCRATCH.name, "own.csv"), Path(SCRATCH.name, "held.csv")
    rows[held].to_csv(held_back, index=False)
    for rule in ("second_price", "first_price"):
        censored(rows[~held], rule).to_csv(own, index=False)
        shared = "method=linear", "env.value=94311", f"env.rule={rule}"
        market = "env=fitted", f"env.path={own}", f"steps={held.sum()}", "repeats=20", *shared
        bids = "bidder.amount=10,20,30,45,60,75,100,150,250"
        gaps = [
            abs(cell.outcome.totals["wins"] / held.sum() - (rows.price[held] <= amount).mean())
            for cell in cells(*market, "bidder=constant", bids)
            for amount in [cell.values["bidder.amount"]]
        ]
        print(f"{rule}: win rates within {max(gaps):.4f}")
        regrets = [cells(*market, *bidder)[0].outcome.totals["regret"] for bidder in FIXED]
        for name, log in (
            ("held-back rows", (f"env.path={held_back}",)),
            ("whole file", LOGS["1458 training"][1:3]),
        ):
            replay = "env=replay", *log, "repeats=1", *shared
            profits = [sample(cells(*replay, *bidder)[0], "profit") for bidder in FIXED]
            agreed = [
                (lead.mean > 0) == (regrets[a] < regrets[b])
                for a, b in combinations(range(len(FIXED)), 2)
                if (lead := (profits[a] - profits[b]).interval()).low * lead.high > 0
            ]
            print(
                f"  of {len(agreed)} pairs that the {name} tell apart, it ranks {sum(agreed)} alike"
            )


def size():
    full = Path(SCRATCH.name, "million.csv")
    rows = pd.read_csv(TRAIN, sep="\t", names=HEADINGS).sample(10**6, replace=True, random_state=0)
    rng = np.random.default_rng(0)
    rows = rows.assign(
        site=rng.zipf(1.3, len(rows)) % 5000,
        **{f"x{n}": rng.normal(size=len(rows)).round(3) for n in range(5)},
    )
    censored(rows, "second_price").to_csv(full, index=False)
    columns = "env.categories=[hour,site]", "env.features=[x0,x1,x2,x3,x4]"
    run = command("env=fitted", f"env.path={full}", *columns, "method=oracle", "env.value=94311")
    print(f"a million rows, whole command: {run.wall:.0f} s, {run.megabytes:.0f} MB")


for part in sys.argv[2:] or ("learners", "fit", "size"):
    {"learners": learners, "fit": fit, "size": size}[part]()
