"""What a study names as its winner, and what winner.yaml then does."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from bidexp.launchers.study import Studies
from optuna.trial import TrialState
from optuna_dashboard import get_note

import bidexp
from bidexp.analysis.analyse import analyse
from bidexp.cli import main

pytestmark = pytest.mark.usefixtures("undrawn")

SEARCH = "method=shading steps=300 repeats=3 bidder.factor=interval(0.3,1.2)"
SEARCH += " hydra.sweeper.holdout.repeats=3"


def run_printed(step, *more):
    words = shlex.split(step.command)[3:]
    store = Path(words[1]).parent / "again"
    quiet = [f"store={store}", "tracking=false", "hydra/launcher=basic", "-m"]
    assert main([*words, *more, *quiet]) == 0
    return bidexp.load(max(store.glob("2*")))


@pytest.mark.parametrize(
    ("swept", "problems"),
    [
        ("env=thesis,crowded", 2),
        ("steps=200,300 env.ads=3,4", 4),
        ("budget=none,hard,dual budget.total=20", 2),
        ("budget=hard,dual budget.total=20", 1),
    ],
)
def test_each_problem_gets_a_search_and_a_winner_of_its_own(run, tmp_path, swept, problems):
    results = run(f"{SEARCH} {swept} hydra.sweeper.n_trials=3 hydra.sweeper.finalists=1")
    winners = analyse(results).winners
    assert len({one.winner.problem.key for one in winners}) == len(winners) == problems
    assert len(list(results.folder.glob("winner*.yaml"))) == problems
    family = Studies(tmp_path, None).family(results.manifest["study"])
    assert [len(study.trials) for study in family] == [3] * problems
    assert all("The winner is trial" in get_note(study) for study in family)


def test_the_winners_gain_over_the_default_is_paired_on_held_out_worlds(run):
    results = run(f"{SEARCH} hydra.sweeper.n_trials=8 hydra.sweeper.finalists=2")
    (conclusion,) = analyse(results).conclusions
    rows = results.results.query("seed == 1002").pivot(index="repeat", columns="bidder.factor")
    gain = rows.regret[0.8] - rows.regret[conclusion.winner.values["bidder.factor"]]
    stated = conclusion.text.split(") is ")[1].split(" ±")[0]
    assert float(stated) == pytest.approx(gain.mean(), abs=1e-3)


def test_winner_yaml_takes_overrides_and_runs_on_worlds_of_its_own(run):
    line = "method=greedy steps=200 repeats=2 env.ads=4 exploration.c_over=interval(2,3)"
    results = run(f"{line} hydra.sweeper.n_trials=2 hydra.sweeper.holdout.repeats=2")
    saved = yaml.safe_load((results.folder / "winner.yaml").read_text())
    assert saved["seed"] not in (2, 1002)
    (step,) = analyse(results).next_steps
    same = f"steps=200 repeats=2 seed={saved['seed']}"
    tuned = f"method=greedy exploration.c_over={saved['exploration']['c_over']}"

    def regrets(*lines):
        return [regret for line in lines for regret in run(f"{same} {line}").results.regret]

    markets = run_printed(step, "env=thesis,rare").results.regret.tolist()
    assert markets == regrets(f"{tuned} env.ads=4", f"{tuned} env=rare")
    methods = run_printed(step, "method=greedy,bayes").results.regret.tolist()
    assert methods == regrets(f"{tuned} env.ads=4", "method=bayes env.ads=4")
    keyed = run_printed(step, "exploration.c_alc=0", "bidder=truthful").results.regret.tolist()
    assert keyed == regrets(f"{tuned} env.ads=4 exploration.c_alc=0 bidder=truthful")


@pytest.fixture
def logs(tmp_path):
    rng = np.random.default_rng(0)
    rate = rng.uniform(0, 0.6, 1200)
    rows = pd.DataFrame({"click": rng.random(1200) < rate, "price": rng.random(1200), "pctr": rate})
    rows[:600].to_csv(tmp_path / "tune.csv", index=False)
    rows[600:].to_csv(tmp_path / "later.csv", index=False)
    rows[:600].to_parquet(tmp_path / "copy.parquet")
    rows[400:].to_csv(tmp_path / "overlap.csv", index=False, float_format="%.7g")
    rows.to_csv(tmp_path / "all.csv", index=False)
    line = f"env=replay env.path={tmp_path}/tune.csv env.value=2 method=linear repeats=1"
    return f"{line} bidder.scale=interval(0.1,9) hydra.sweeper.study_name=log"


def test_a_continued_study_on_a_log_still_shows_its_winner(run, logs):
    first = run(f"{logs} hydra.sweeper.n_trials=6")
    for trials, new in ((7, 1), (7, 0)):
        more = run(f"{logs} hydra.sweeper.n_trials={trials}")
        assert len(more.cells) == new and more.summary["mean"][0] == first.summary["mean"][0]
        assert analyse(more).winners[0].winner.outcome.totals["profit"] == first.summary["mean"][0]


@pytest.mark.parametrize("name", ["tune.csv", "copy.parquet", "overlap.csv", "all.csv"])
def test_auctions_that_were_tuned_on_cannot_be_held_out(run, logs, tmp_path, name):
    with pytest.raises(bidexp.InputError, match="so it is not held out"):
        run(f"{logs} hydra.sweeper.n_trials=2 +hydra.sweeper.holdout.env.path={tmp_path / name}")


def test_a_later_log_can_be(run, logs, tmp_path):
    results = run(
        f"{logs} hydra.sweeper.n_trials=2 +hydra.sweeper.holdout.env.path={tmp_path}/later.csv"
    )
    assert "never saw" in analyse(results).conclusions[0].text


def test_the_pruner_judges_only_whole_repeats_and_keeps_a_winner_that_starts_badly(run, tmp_path):
    """Heavy shading earns little at first, and most in the end, when the others have no money."""
    line = "method=oracle bidder=truthful bidder.shading=range(0.4,1,0.05) budget=hard"
    line += " budget.share=0.25 steps=1000 hydra.sweeper.n_trials=12 hydra.sweeper.finalists=0"
    plain = run(line)
    pruned = run(f"{line} hydra/sweeper/pruner=median hydra.sweeper.study_name=pruned")
    assert len(plain.finished) == 12 > len(pruned.finished)
    assert pruned.summary["mean"][0] == pytest.approx(plain.summary["mean"][0])
    assert set(pruned.curves.groupby("bidder.shading").step.max()) == {1000}
    (study,) = Studies(tmp_path, None).family("pruned")
    assert {
        step for t in study.get_trials(states=[TrialState.PRUNED]) for step in t.intermediate_values
    } == {2}
