"""Campaign 1458: bidders tuned on the training file, and scored on the test file.

python benchmarks/ipinyou.py TRAIN.tsv.gz TEST.tsv.gz
"""

import sys

import pandas as pd
from common import command

from bidexp.analysis.numbers import figure
from bidexp.analysis.sampling import interval

train, test = sys.argv[1:]
log = pd.read_csv(train, sep="\t", names=["click", "price", "pctr", "hour"])
# A click is worth what the campaign paid for one, and the budget is an eighth of its spending.
value, total = round(log.price.sum() / log.click.sum()), round(1000 * log.price.mean() / 8)
print(f"value {value}, budget {total} for each 1,000 auctions")
REPLAY = "env=replay", "env.columns=[click,price,pctr,hour]", f"env.value={value}", "tracking=false"
BUDGET = "budget=hard", f"budget.total={total}", "budget.episode=1000"


def show(name, cell):
    figures = ("profit", "surplus", "conversions", "predicted_conversions", "spend")
    print(name, *(figure(interval(cell, metric)) for metric in figures), sep=" | ", flush=True)


def tuned(*words):
    study = "hydra.sweeper.n_trials=24", "hydra.sweeper.finalists=1"
    held_out = f"+hydra.sweeper.holdout.env.path={test}", "hydra.sweeper.holdout.repeats=1"
    line = *REPLAY, f"env.path={train}", "method=linear", "repeats=1", *study, *held_out, *words
    cells = command(*line, "-m").results.finished
    cell = next(cell for cell in cells if cell.values["stage"] == "holdout")
    values = {key: f"{x:.3g}" for key, x in cell.values.items() if key.startswith("bidder.")}
    show(f"{words[0]} {values}", cell)


def untuned(*words):
    show(words[0], command(*REPLAY, f"env.path={test}", *words).results.finished[0])


def span(key, low, high):
    return f"bidder.{key}=tag(log,interval({low},{high}))"


print("second price | profit | surplus | clicks | predicted clicks | spend")
tuned("bidder=constant", span("amount", 1, 300), *BUDGET)
tuned("bidder=linear", span("scale", 1e3, 3e5), *BUDGET)
tuned("bidder=ortb", span("c", 1, 300), span("lam", 1e-7, 1e-3), *BUDGET)
untuned("bidder=truthful", "method=linear", *BUDGET)
untuned("method=rlb", f"env.train_path={train}", *BUDGET)
print("first price, no budget")
first = "env.rule=first_price"
tuned(
    "bidder=truthful",
    span("shading", 0.003, 1),
    "hydra.sweeper.objectives=[surplus]",
    first,
)
for bidder in ("bayes", "win_rate"):
    exploration = "exploration=information" if bidder == "bayes" else "exploration=greedy"
    small = [] if bidder == "bayes" else ["exploration.c_over=0.001"]
    untuned(
        f"bidder={bidder}", "allocator=given", exploration, *small, "env.categories=[hour]", first
    )
