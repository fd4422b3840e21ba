"""Times every method, env and budget, as a command and through the API, small and large.

python benchmarks/features.py [WORD ...]    only the rows that contain one of the words

Prints Markdown. The default size is timed as a whole command (wall seconds, tracking and report
included) and through `bidexp.run` in a warm process without tracking. Larger sizes are CPU
seconds of the simulation alone, since the rest does not grow.
"""

import sys
import time
from pathlib import Path

from common import SCRATCH, command, simulation_seconds

import bidexp
from bidexp.market_log import write_log

SEED = "seed=4004"
LARGER = {
    "steps": "steps=300000",
    "repeats": "repeats=50",
    "ads": "env.ads=100",
    "dimensions": "env.context_dim=50 env.feature_dim=50",
}
log = Path(SCRATCH.name, "log.parquet")
write_log(log, [SEED, "steps=300000"])
REPLAY = f"env=replay env.path={log} steps=30000"
ARMS = "env.arms=[{rewards:[0,1],prior:[1,1],copies:%d}]"
KEYWORDS = {"steps": "budget.total=80", "repeats": "repeats=50", "ads": ARMS % 40}
METHODS = "double_ucb greedy eps_greedy dm ips dr oracle bayes"
ENVS = "multi_bidding nonlinear rare unequal crowded heavy_tailed shifting"
POLICIES = "kg_star gittins ratio_greedy ratio_persistent greedy_order greedy_violate round_robin"
ROWS = {f"method={name}": ("", LARGER) for name in METHODS.split()}
ROWS |= {f"env={name}": ("method=oracle", LARGER) for name in ENVS.split()}
ROWS["env=auctiongym"] = (
    "method=oracle env.rule=second_price",
    LARGER | {"ads": "env.ads=120", "dimensions": "env.context_dim=50"},
)
ROWS["env=replay"] = (f"{REPLAY} method=linear", {k: LARGER[k] for k in ("steps", "repeats")})
for name in ("hard", "throttle", "pid", "dual", "exploration"):
    ROWS[f"budget={name}"] = ("method=oracle budget.share=0.25", LARGER)
for name in POLICIES.split():
    ROWS[f"method={name}"] = (f"{ARMS % 4} budget.total=8", KEYWORDS)
ROWS["method=optimal"] = (
    f"{ARMS % 4} budget.total=8",
    {k: KEYWORDS[k] for k in ("repeats", "ads")},
)

print("| | command | API | simulation | 10× steps | 10× repeats | 10× ads | 10× dimensions |")
print("|---" * 8 + "|")
for name, (company, larger) in ROWS.items():
    if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
        continue
    words = [name, SEED, *company.split()]
    whole, alone = command(*words, store=SCRATCH.name).wall, simulation_seconds(*words)
    began = time.perf_counter()
    bidexp.run(*words, store=SCRATCH.name, tracking=False, progress=False)
    api = time.perf_counter() - began
    times = [
        f"{simulation_seconds(*words, *larger[k].split()):.1f}" if k in larger else ""
        for k in LARGER
    ]
    print(f"| `{name}` | {whole:.1f} | {api:.1f} | {alone:.2f} | {' | '.join(times)} |", flush=True)
