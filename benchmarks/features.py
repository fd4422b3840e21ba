"""Times every feature through each interface, at its usual size and at ten times it.

python benchmarks/features.py [WORD ...]    only the rows that contain one of the words

Prints Markdown. "Command" is a whole command with tracking and the report, and "API" is
`bidexp.run` in a warm process with neither; both are wall seconds. Ten times the ads and the
dimensions are given as multiples of the simulation's own CPU time.
"""

import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
from common import SCRATCH, command, simulation_seconds

import bidexp
from bidexp.market_log import write_log

SEED = "seed=4004"
LOG = Path(SCRATCH.name, "log.parquet")
WIDE_LOG = Path(SCRATCH.name, "wide.parquet")
REPORT = Path(SCRATCH.name, "keywords_%d.csv")
ARMS = "env.arms=[{rewards:[0,1],prior:[1,1],copies:4}] repeats=2000"
LONGER = "steps=300000"
WIDER = "env.ads=100", "env.context_dim=50 env.feature_dim=50"
METHODS = "double_ucb greedy eps_greedy dm ips dr bayes vw oracle"
MARKETS = "multi_bidding nonlinear rare display unequal crowded heavy_tailed shifting"
VARIANTS = "env.rule=second_price env.reveal=price env.delay=300 env.drift=0.3"
POLICIES = "kg_star gittins ratio_greedy ratio_persistent greedy_order greedy_violate round_robin"


def features(count):
    return f"env.features=[{','.join(f'x{number}' for number in range(count))}]"


def rows():
    """Each feature, the overrides that go with it, and those that make it ten times as large."""
    for name in METHODS.split():
        yield f"method={name}", "repeats=1" * (name == "vw"), LONGER
    for name in (*(f"env={name}" for name in MARKETS.split()), *VARIANTS.split()):
        yield name, "method=oracle", LONGER
    for name in ("hard", "throttle", "pid", "dual", "exploration"):
        yield f"budget={name}", "method=oracle budget.share=0.25", LONGER
    yield "budget=cpa", "method=oracle budget.total=4000 budget.target=0.9", LONGER
    yield "env=auctiongym", "method=oracle env.rule=second_price", LONGER
    yield "env=auctionnet", "method=truthful budget=cpa repeats=1", "steps=5000000"
    yield "env=replay", f"env.path={LOG} steps=30000 method=linear", LONGER
    yield "env=fitted", f"env.path={LOG} {features(5)} method=oracle", LONGER
    wide = f"env=replay env.path={WIDE_LOG} env.rule=first_price repeats=1 {features(30)}"
    yield "method=bayes env=replay", wide, features(300)
    yield "trace=5", "method=oracle", LONGER
    report = f"env.path={str(REPORT) % 1000} env.value=50 budget.total=500"
    yield "method=keep_pause", report, f"env.path={str(REPORT) % 10000}"
    for name in POLICIES.split():
        yield f"method={name}", f"{ARMS} budget.total=8", "budget.total=80"
    yield "method=optimal", f"{ARMS} budget.total=8", "repeats=20000"


def write_inputs():
    write_log(LOG, [SEED, LONGER])
    write_log(WIDE_LOG, [SEED, "steps=100000", "env.context_dim=300"])
    rng = np.random.default_rng(0)
    for count in (1000, 10000):
        clicks = rng.geometric(0.02, count)
        table = {
            "keyword": [f"keyword {number}" for number in range(count)],
            "clicks": clicks,
            "conversions": rng.binomial(clicks, rng.beta(2, 40, count)),
            "cost": (2 * clicks * rng.lognormal(0, 0.3, count)).round(2),
        }
        pd.DataFrame(table).to_csv(str(REPORT) % count, index=False)


def api_seconds(words):
    began = time.perf_counter()
    bidexp.run(*words, store=SCRATCH.name, tracking=False, report=False, progress=False)
    return time.perf_counter() - began


def wanted(name):
    return not sys.argv[1:] or any(word in name for word in sys.argv[1:])


def time_commands():
    print("| | Command | 10× | API | 10× |\n|---|---|---|---|---|")
    command("method=oracle", "steps=100", store=SCRATCH.name)
    for name, company, larger in (row for row in rows() if wanted(row[0])):
        usual = [*name.split(), *company.split()]
        api_seconds([*usual, "seed=1"])  # loads what it needs, on other worlds
        sizes = [*usual, SEED], [*usual, SEED, larger]
        times = [command(*words, store=SCRATCH.name).wall for words in sizes]
        times += map(api_seconds, sizes)
        print(f"| `{name}` | {' | '.join(f'{seconds:.1f}' for seconds in times)} |", flush=True)


def time_growth():
    print("| | 10× ads | 10× dimensions |\n|---|---|---|")
    for method in ("double_ucb", "bayes", "oracle"):
        words = f"method={method}", SEED, "repeats=2"
        usual = simulation_seconds(*words)
        ratios = [simulation_seconds(*words, *more.split()) / usual for more in WIDER]
        print(f"| `{method}` | {' | '.join(f'{ratio:.1f}' for ratio in ratios)} |", flush=True)


def time_gymnasium():
    print("| Thousands of auctions a second | 1 world | 64 | 640 |\n|---|---|---|---|")
    for form, more in (
        ("Auction", ""),
        ("AuctionBox", ""),
        ("AuctionBox", "budget=hard budget.total=300"),
    ):
        name = f"bidexp.gym:bidexp/{form}-v0"
        overrides = ["steps=1000", *more.split()]
        speeds = []
        for count in (1, 64, 640):
            arguments = (name,) if count == 1 else (name, count)
            env = (gymnasium.make if count == 1 else gymnasium.make_vec)(
                *arguments, overrides=overrides
            )
            action = env.action_space.sample()
            env.reset(seed=1)
            env.step(action)
            began = time.perf_counter()
            env.reset()
            for _ in range(1000):
                env.step(action)
            speeds.append(count / (time.perf_counter() - began))
        label = f"`{form}-v0`" + ", with a budget" * bool(more)
        print(f"| {label} | {' | '.join(f'{speed:,.0f}' for speed in speeds)} |", flush=True)


write_inputs()
time_commands()
if wanted("growth"):
    time_growth()
if wanted("gymnasium"):
    time_gymnasium()
