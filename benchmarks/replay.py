"""The speed of a replay, and the memory of a log of ten million rows."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from common import SCRATCH, command, simulation_seconds
from pyarrow import csv

ROWS = 10_000_000
rng, path = np.random.default_rng(0), Path(SCRATCH.name, "log.csv")
with csv.CSVWriter(
    path, pa.schema({"click": pa.int8(), "price": pa.int64(), "pctr": pa.float32()})
) as file:
    for _ in range(100):
        rate = rng.beta(2, 500, ROWS // 100).astype(np.float32)
        click, price = (
            (rng.random(len(rate)) < rate).astype(np.int8),
            rng.integers(1, 300, len(rate)),
        )
        file.write(pa.table({"click": click, "price": price, "pctr": rate}))
job = f"env=replay env.path={path} method=linear bidder.scale=15000 budget=hard".split()
run = command(*job, "budget.total=1e8")
print(f"{ROWS:,} rows, five repeats: {run.wall:.0f} s and {run.megabytes:.0f} MB, reading included")
for budget in (["budget.total=1e8"], ["budget.total=1969", "budget.episode=1000"]):
    seconds = simulation_seconds(*job, *budget, "repeats=1")
    print(f"{' '.join(budget)}: {ROWS / seconds / 1e6:.1f} million auctions a second")
