import numpy as np
import pandas as pd
import pytest

from bidexp.analysis import sampling
from bidexp.analysis.analyse import analyse
from bidexp.simulate import simulate
from bidexp.store.cells import Cell
from bidexp.store.folder import Outcome

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.fixture
def log(tmp_path):
    def write(seed, rows=2000, rate=0.2):
        rng = np.random.default_rng(seed)
        pctr = rng.uniform(0, 2 * rate, rows)
        columns = {
            "click": rng.random(rows) < pctr,
            "price": rng.exponential(1, rows),
            "pctr": pctr,
        }
        pd.DataFrame(columns).to_parquet(tmp_path / "log.parquet")
        return f"env=replay env.path={tmp_path / 'log.parquet'} env.value=6 method=linear repeats=1"

    return write


def cell_of(config):
    simulation = simulate(config)
    curves = pd.DataFrame(simulation.columns)
    metrics = list(simulation.metrics.values())
    cell = Cell(
        None,
        Outcome(
            "finished",
            0,
            "",
            dict(curves.iloc[-1]),
            {},
            simulation.facts,
            metrics,
            simulation.problem,
        ),
    )
    vars(cell)["curves"] = curves
    return cell


@pytest.mark.parametrize("budget", ["", "budget=hard budget.total=15 budget.episode=130"])
def test_intervals_cover_the_mean_over_fresh_logs(log, config, budget):
    cells = [
        cell_of(config(f"{log(seed)} bidder.scale=6 points=20 {budget}")) for seed in range(150)
    ]
    for name in ("profit", "conversions", "wins"):
        intervals = [sampling.interval(cell, name) for cell in cells]
        truth = np.mean([one.mean for one in intervals])
        assert np.mean([one.low <= truth <= one.high for one in intervals]) > 0.9
        widths = np.mean([one.high - one.low for one in intervals])
        assert widths < 1.4 * 4 * np.std([one.mean for one in intervals])
    if budget:
        assert all(sampling.interval(cell, "spend").high <= 15 * 16 for cell in cells)


def test_one_budget_for_the_whole_log_gives_no_interval_and_says_why(log, run):
    results = run(f"{log(0)} bidder.scale=3,6 budget=hard budget.total=100")
    assert results.summary.low.isna().all() and (results.summary.verdict == "").all()
    findings = analyse(results)
    assert "set budget.episode" in findings.conclusions[0].text
    assert "±" not in str([table.rows for table in findings.tables])


def test_winning_every_auction_has_no_error_though_blocks_differ_in_length(log, config):
    wins = sampling.interval(cell_of(config(f"{log(0)} bidder=constant bidder.amount=99")), "wins")
    assert (wins.low, wins.mean, wins.high) == pytest.approx((2000, 2000, 2000))


def test_a_handful_of_conversions_gives_no_interval(log, config):
    cell = cell_of(config(f"{log(0, rate=0.002)} bidder=constant"))
    assert not sampling.interval(cell, "profit").known and sampling.interval(cell, "spend").known


def test_what_a_learner_steers_gets_no_interval(log, config):
    cell = cell_of(config(f"{log(0)} bidder=bayes exploration=information env.rule=first_price"))
    assert sampling.interval(cell, "profit").known and not sampling.interval(cell, "wins").known


def test_bands_stay_within_possible_values(run):
    (cell,) = run("method=oracle budget=hard budget.total=9 steps=120 repeats=2").finished
    for name, top in (("spend", 9), ("win_rate", 1), ("wins", cell.steps)):
        _, low, high = sampling.band(cell, name)
        assert (low >= 0).all() and (high <= top).all() and (high == top).any()
