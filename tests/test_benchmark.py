"""The benchmark's scores, its tuning, and what it says."""

import numpy as np
import pandas as pd
import pytest

import bidexp
from bidexp.analysis.analyse import analyse
from bidexp.analysis.intervals import Sample
from bidexp.analysis.scores import aggregate, share_of_optimum
from bidexp.cli import main

pytestmark = pytest.mark.usefixtures("undrawn")

#: The optimal profit in each market of the suite's version 1, at the tests' size.
VERSION_1 = {
    "basic": 15.7125,
    "many_ads": 14.4242,
    "wide": 13.7456,
    "currency": 15712.5,
    "rare": 116.21,
    "display": 0.268222,
    "nonlinear": 20.104,
    "unequal": 50.3786,
    "crowded": 4.9085,
    "heavy_tailed": 11.1144,
    "shifting": 35.2993,
    "drift": 15.7122,
    "delay": 15.7125,
    "second_price": 29.8389,
    "budget": 8.10812,
}
SHADING = """
class Mine(bidexp.Bidder):
    def __init__(self, share):
        self.share = share

    def bid(self, auctions, choice):
        return bidexp.Quote(self.share * choice.worth)
"""
PRESET = """
defaults:
  - override /allocator: oracle
  - override /bidder: mine
  - override /exploration: none
"""


@pytest.fixture
def benchmark(run, own):
    """With a method `mine`, whose preset has no package line."""

    def benchmark(line, source=SHADING, search=""):
        folder = own("bidder", source, "share: 0.0")
        (folder / "method").mkdir(exist_ok=True)
        (folder / "method" / "mine.yaml").write_text(PRESET + search)
        words = f"+experiment=benchmark steps=200 repeats=3 points=2 {line}"
        return run(words, config_dir=folder)

    return benchmark


def words(results):
    return " ".join(conclusion.text for conclusion in analyse(results).conclusions)


def test_never_bidding_scores_0_and_the_optimum_1_in_every_market(benchmark):
    results = benchmark("method=mine,oracle")
    scores = pd.read_csv(results.folder / "benchmark.csv")
    assert list(scores) == ["method", "market", "score", "low", "high"]
    scores = scores.pivot(index="market", columns="method", values="score")
    assert len(scores) == 16 and scores.mine.to_numpy() == pytest.approx(0, abs=1e-9)
    assert scores.oracle.drop(["budget", "all"]).to_numpy() == pytest.approx(1)
    assert scores.oracle["all"] == pytest.approx(scores.oracle.drop("all").mean())
    assert "oracle leads the benchmark" in words(results)
    assert len(results.results) == 2 * 15 * 3 and results.curves.step.max() == 200

    optimum = results.results.groupby("market").optimal_profit.mean()
    assert results.manifest["suite"]["version"] == 1
    assert optimum.to_dict() == pytest.approx(VERSION_1, rel=1e-4)


def test_tuning_finds_a_better_setting_on_other_worlds(benchmark):
    search = "search:\n  bidder.share: interval(0.3, 1.5)\n"
    line = "method=mine,oracle market=basic,second_price hydra.sweeper.n_trials=6"
    results = benchmark(line, search=search)
    scores = results.benchmark.set_index(["method", "market"]).score
    assert set(scores.index.levels[0]) == {"mine", "mine (tuned)", "oracle"}
    assert set(scores.index.levels[1]) == {"basic", "second_price"}
    assert scores["mine (tuned)"].min() > 0.5 and "no aggregate" in words(results)

    tried = pd.read_csv(results.folder / "tuning.csv")
    assert tried.groupby(["market", "stage"]).size().tolist() == [4, 6, 4, 6]
    seeds = {
        path.read_text().split("seed: ")[1][:4]
        for path in results.folder.glob("tuning/jobs/*/config.yaml")
    }
    assert seeds == {"5006", "5007"}
    assert {cell.problem.worlds["seed"] for cell in results.finished} == {5005}
    for cell in (cell for cell in results.finished if "tuned" in cell.values):
        finalists = tried[(tried.market == cell.values["market"]) & (tried.stage == "finalist")]
        best = finalists["bidder.share"][finalists.regret.idxmin()]
        assert cell.job.record.config.values["bidder"]["share"] == pytest.approx(best)

    resumed = benchmark(f"{line} resume={results.folder}", search=search)
    assert resumed.benchmark.equals(results.benchmark)
    untuned = benchmark("method=mine market=basic hydra.sweeper.n_trials=0", search=search)
    assert untuned.benchmark.method.tolist() == ["mine"]


def test_a_market_that_a_method_cannot_run_in_counts_as_never_bidding(benchmark):
    source = SHADING.replace("    def __init__", '    needs = {"first_price"}\n\n    def __init__')
    source = source.replace('{"first_price"}', 'frozenset({"first_price"})')
    results = benchmark("method=mine bidder.share=0.9", source)
    scores = results.benchmark.set_index("market").score
    assert scores["all"] == pytest.approx(scores.drop("all").sum() / 15)
    assert "cannot run in second_price" in words(results)


def test_a_failed_job_leaves_no_aggregate(benchmark):
    source = SHADING.replace("return", "assert auctions.values.max() < 100\n        return")
    with pytest.raises(bidexp.JobsFailed) as failure:
        benchmark("method=mine", source)
    assert "all" not in set(failure.value.results.benchmark.market)


def test_benchmarks_rerun_and_merge_as_benchmarks(benchmark, tmp_path):
    first = benchmark("method=mine bidder.share=0.9 market=basic,budget")
    second = benchmark("method=oracle market=basic,budget")
    both = bidexp.merge([first.folder, second.folder]).benchmark
    assert both.equals(pd.concat([second.benchmark, first.benchmark], ignore_index=True))
    for change, scored in (("repeats=4", True), ("env.ads=3", False)):
        folder = tmp_path / change[:3]
        again = "hydra/launcher=basic", "tracking=false", f"hydra.sweep.dir={folder}"
        assert main(["rerun", str(first.folder), change, *again]) == 0
        assert (folder / "benchmark.csv").exists() == scored


@pytest.mark.parametrize(
    ("line", "search", "message"),
    [
        ("env.ads=3", "", "markets are fixed"),
        ("market=moon", "", "no market moon; choose from basic"),
        ("seed=1,2", "", "a benchmark has one value"),
        ("budget=exploration", "", "changes the market budget"),
        ("method=kg_star", "", "env.path|budget"),
        ("method=truthful", "", "needs a log"),
        ("method=mine", "env: {ads: 3}", "changes the market basic"),
        ("method=mine", "search: {bidder.shar: 'interval(0,1)'}", "did you mean bidder.share"),
        ("method=mine", "search: {env.noise: 'interval(0.1,1)'}", "a key of a component"),
    ],
)
def test_what_cannot_be_scored_is_refused(benchmark, line, search, message):
    with pytest.raises(bidexp.InputError, match=message):
        benchmark(line, search=search)


def test_one_disaster_neither_vanishes_nor_swamps():
    good = [np.full(5, 0.8)] * 14
    noise = np.linspace(-1, 1, 5)
    assert aggregate([*good, -500 + 50 * noise]) == pytest.approx((14 * 0.8 - 1) / 15)
    assert aggregate([*good, -0.5 + noise]) == pytest.approx((14 * 0.8 - 0.5 + noise) / 15)


def test_the_intervals_cover_the_true_scores():
    rng = np.random.default_rng(0)
    covered = np.zeros(2)
    for _ in range(600):
        # Poor worlds lose a larger share, and two markets share their luck.
        optimum = rng.uniform(500, 1500, 10)
        luck = rng.normal(0, 50, 10)
        first = share_of_optimum(300 + luck, optimum)
        second = share_of_optimum(500 + luck + rng.normal(0, 20, 10), optimum)
        intervals = (Sample.of(draws).interval() for draws in (first, aggregate([first, second])))
        covered += [
            one.low < true < one.high for one, true in zip(intervals, (0.7, 0.6), strict=True)
        ]
    assert covered / 600 == pytest.approx(0.95, abs=0.025)
