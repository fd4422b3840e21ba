"""Advice for large accounts, from the file to advice.xlsx, beside a command that does nothing."""

from pathlib import Path

import numpy as np
import pandas as pd
from common import SCRATCH, command


def report(keywords):
    rng = np.random.default_rng(keywords)
    clicks = rng.poisson(rng.lognormal(3, 1.6, keywords))
    rows = {
        "Keyword": [f"keyword {number}" for number in range(keywords)],
        "Match type": "Broad match",
        "Campaign": rng.integers(50, size=keywords),
        "Clicks": clicks,
        "Cost": (clicks * rng.lognormal(0.3, 0.4, keywords)).round(2),
        "Conversions": rng.binomial(clicks, rng.beta(2.7, 60, keywords)),
    }
    path = Path(SCRATCH.name, f"{keywords}.csv")
    pd.DataFrame(rows).to_csv(path, sep="\t", index=False, encoding="utf-16")
    return path


def seconds(keywords):
    """The budget grows with the account."""
    words = f"env.path={report(keywords)}", "env.value=40", f"budget.total={2 * keywords}"
    store = Path(SCRATCH.name, "store")
    return min(command("method=keep_pause", *words, store=store).wall for _ in range(2))


start_up = seconds(10)
print(f"10 keywords: {start_up:.1f} s")
for size in (10_000, 100_000):
    print(f"{size:,} keywords: {seconds(size) - start_up:.1f} s more")
