"""Tables follow what jobs declare: their problems, their metrics and what ran."""

import numpy as np
import pytest

import bidexp
from bidexp.analysis.analyse import analyse
from bidexp.cli import main

pytestmark = pytest.mark.usefixtures("undrawn")

SHADED = """
    class Mine(bidexp.Bidder):
        metrics = (
            bidexp.Metric("saved_spend", "Money saved", "money", "maximize"),
            bidexp.Metric("haircut", direction="minimize", aggregation="mean"),
        )
        def __init__(self, factor): self.factor = factor
        def bid(self, auctions, choice): return bidexp.Quote(self.factor * choice.worth)
        def score(self, feedback):
            haircut = np.full(feedback.won.shape, 1 - self.factor)
            return bidexp.Score({"saved_spend": haircut * 2}, {"haircut": haircut})
"""


def test_regrets_from_different_baselines_are_never_ranked_together(run):
    line = "method=oracle exploration=greedy budget=none,hard,exploration budget.total=20"
    results = run(line, steps=2000)
    summary = results.summary.set_index("budget")
    assert summary.comparison.to_dict() == {"none": 1, "exploration": 1, "hard": 2}
    assert summary.verdict.to_dict() == {"exploration": "best", "none": "worse", "hard": ""}
    (table,) = [table for table in analyse(results).tables if table.name == "bound"]
    used = [float(text) for row in table.rows for key, text in row.items() if "/ budget" in key]
    assert used == pytest.approx([1, 1], abs=0.03)


def test_a_log_beside_a_simulated_market_is_ranked_by_its_own_objective(run, tmp_path):
    assert main(["log", str(tmp_path / "market.csv"), "steps=400"]) == 0
    results = run(f"env=thesis,replay env.path={tmp_path / 'market.csv'} method=bayes steps=400")
    assert results.summary.set_index("env").metric.to_dict() == {
        "thesis": "regret",
        "replay": "profit",
    }
    assert "env=replay" in (results.folder / "cells.tex").read_text()


@pytest.mark.parametrize(
    ("line", "label"),
    [
        ("bidder=truthful", "oracle bidder=truthful"),
        ("bidder=oracle", "oracle has"),
        ("bidder._target_=bidexp.bidder.fixed.LinearBidder +bidder.scale=1", "bidder=LinearBidder"),
    ],
)
def test_a_label_says_what_ran(run, line, label):
    results = run(f"method=oracle {line}", steps=50)
    assert label in analyse(results).conclusions[0].headline
    assert ("bidder" in results.results) == ("bidder=" in label)


def test_a_components_own_metrics_reach_the_tables_a_study_and_mlflow(run, own, shell):
    folder = own("bidder", SHADED, "factor: 0.8")
    line = "method=oracle bidder=mine bidder.factor=0.5,0.7,0.9 hydra.sweeper.n_trials=3"
    objective = "hydra.sweeper.objectives=[saved_spend]"
    results = run(line, objective, steps=100, config_dir=folder, store=shell.store, tracking=True)
    rows = results.results
    assert rows.saved_spend.to_numpy() == pytest.approx(200 * (1 - rows["bidder.factor"]))
    assert rows.haircut.to_numpy() == pytest.approx(1 - rows["bidder.factor"])
    # Its name ends in "spend", and still more of it is better.
    assert set(results.summary.query("verdict == 'best'")["bidder.factor"]) == {0.5}
    assert "haircut" in (results.folder / "cells.tex").read_text()
    logged = {run.data.metrics.get("saved_spend") for run in shell.mlflow_runs()[1]} - {None}
    assert np.unique(np.round(list(logged))).tolist() == [20, 40, 60, 100]


def test_a_component_cannot_report_under_the_markets_names(run, own):
    folder = own("bidder", SHADED.replace('"saved_spend"', '"profit"'), "factor: 0.8")
    with pytest.raises(bidexp.InputError, match="the metric profit belongs to the env"):
        run("method=oracle bidder=mine", config_dir=folder)
    source = """
        class Mine(bidexp.Budget):
            def score(self, feedback): return bidexp.Score({"profit": feedback.paid})
    """
    with pytest.raises(bidexp.JobsFailed, match="its metric profit has a name that is taken"):
        run("method=oracle budget=mine steps=50", config_dir=own("budget", source))


def test_a_policy_that_overspends_is_not_ranked_with_those_that_do_not(run):
    arms = "env.arms=[{rewards:[0,1],prior:[1,1],copies:3}]"
    summary = run(f"method=kg_star,greedy_violate,round_robin {arms} budget.total=4").summary
    assert summary.set_index("method").comparison.to_dict() == {
        "kg_star": 1,
        "round_robin": 1,
        "greedy_violate": 2,
    }
