import json
import shlex

import pandas as pd
import psutil
import pytest
from bidexp.launchers.study import Studies
from optuna.trial import TrialState

from bidexp.cli import main

pytestmark = pytest.mark.usefixtures("undrawn")

SEARCH = "method=shading steps=300 repeats=2 points=10 bidder.factor=interval(0.3,1.2) -m"
SMALL = "hydra.sweeper.holdout.repeats=3 hydra.sweeper.study_name=mine"


@pytest.fixture
def search(shell):
    def run(line, status=0):
        here = [f"store={shell.store}", "tracking=false", "hydra/launcher=basic"]
        assert main([*f"{SMALL} {line}".split(), *here, *shell.mine]) == status
        return next(iter(Studies(shell.store, None).family("mine")), None)

    return run


def test_a_search_finds_the_best_shading_and_reports_it_on_fresh_worlds(shell, search, capsys):
    study = search(f"{SEARCH} hydra.sweeper.n_trials=20")
    assert len(study.trials) == 20 and 0.75 < study.best_params["bidder.factor"] < 0.92
    assert {trial.state for trial in study.trials} == {TrialState.COMPLETE}
    shown, (folder,) = capsys.readouterr().out, shell.folders()
    results = pd.read_csv(folder / "results.csv")
    held = results[results.stage == "holdout"]
    assert set(held.seed) == {1002} and len(held) == 3 * 3 and "held-out" in shown
    (record,) = json.loads((folder / "search.json").read_text())["searches"]
    assert record["importances"] == {"bidder.factor": 1}

    winner = shlex.split(shown.split("run the winner\n")[1].splitlines()[0])[3:]
    assert main([*winner, "seed=1002", "repeats=3", f"store={shell.home}/w", "tracking=false"]) == 0
    (rerun,) = (shell.home / "w").glob("*/results.csv")
    best = held.groupby("bidder.factor").regret.mean().min()
    assert pd.read_csv(rerun).regret.mean() == pytest.approx(best)


def test_options_are_searched_with_only_their_own_keys_and_no_point_twice(search):
    line = "method=shading steps=100 bidder=shading,oracle bidder.factor=0.5,0.7,0.9 -m"
    study = search(f"{line} hydra.sweeper.n_trials=9")
    assert sorted(tuple(trial.params.values()) for trial in study.trials) == [
        ("oracle",),
        *(("shading", factor) for factor in (0.5, 0.7, 0.9)),
    ]


def test_two_objectives_give_a_pareto_front(shell, search):
    study = search(f"{SEARCH} hydra.sweeper.n_trials=8 hydra.sweeper.objectives=[regret,spend]")
    table = (shell.folders()[0] / "pareto.tex").read_text()
    assert 1 < len(study.best_trials) == table.count("factor=") < 8


def test_a_search_starts_from_a_grid_unless_something_else_changed(shell, search, capsys):
    search(f"{SEARCH} bidder.factor=0.1,0.5,0.8,1.1 hydra.sweeper.study_name=grid")
    warm = f"{SEARCH} hydra.sweeper.n_trials=2 hydra.sweeper.warm_start=grid"
    search(f"{warm} env.noise=0.2", status=2)
    assert "cannot start from study grid: env.noise was 0.1, is 0.2" in capsys.readouterr().err
    assert len(search(warm).trials) == 2
    (history,) = shell.store.glob("*/search.json")
    states = [trial["state"] for trial in json.loads(history.read_text())["searches"][0]["trials"]]
    assert states[:3] == ["warm start"] * 3 and len(states) == 5
    search(f"{SEARCH} hydra.sweeper.n_trials=4 steps=400", status=2)
    assert "cannot continue study mine: steps was 300, is 400" in capsys.readouterr().err


def test_a_study_killed_at_six_of_ten_runs_four_more(shell):
    line = f"{SEARCH} {SMALL} hydra.sweeper.n_trials=10 hydra.sweeper.finalists=0"
    gate = {"GATE": "6", "GATE_STORE": str(shell.store)}
    process = shell.start(f"{line} hydra/launcher=basic", *shell.mine, env=gate)
    shell.wait_for(lambda: len(list(shell.store.glob("*/jobs/*/mlflow.json"))) == 7)
    everything = [psutil.Process(process.pid), *psutil.Process(process.pid).children(True)]
    for one in everything:
        one.kill()
    shell.wait_until_gone(everything)

    shell.run(line, *shell.mine)
    assert len(list(shell.folders()[1].glob("jobs/*/outcome.json"))) == 4
    trials = Studies(shell.store, None).family("mine")[0].trials
    assert len({trial.params["bidder.factor"] for trial in trials}) == len(trials) == 10
    assert all(trial.state.is_finished() for trial in trials)
    assert "RUNNING" not in {run.info.status for run in shell.mlflow_runs()[1]}


def test_a_resumed_search_repeats_an_unbroken_one(shell, search):
    line = f"{SEARCH} hydra.sweeper.n_trials=12"
    search(line)
    (folder,) = shell.folders()
    whole = (folder / "results.csv").read_bytes()
    for path in sorted(folder.glob("jobs/*/outcome.json"))[6:]:
        path.unlink()
    assert len(search(f"{line} resume={folder}").trials) == 12
    assert (folder / "results.csv").read_bytes() == whole


def test_a_dry_run_counts_jobs_and_writes_nothing(shell, capsys):
    assert (
        main(["+experiment=ablation", "-m", "steps=300", "--dry-run", f"store={shell.store}"]) == 0
    )
    shown = capsys.readouterr().out
    assert "Jobs:  48" in shown and "CPU seconds" in shown and "MB" in shown
    assert not shell.store.exists()
