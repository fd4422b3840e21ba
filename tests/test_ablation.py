"""The main command, on short runs."""

import json
import re

import optuna
import pandas as pd
import pytest
import yaml
from bidexp.launchers.study import Studies

KEYS = ["exploration.c_alc", "exploration.c_opt", "exploration.c_over"]


@pytest.fixture(scope="module")
def ablation(module_shell):
    line = "+experiment=ablation -m steps=450 repeats=2 points=5 ++exploration.c_opt=0,1"
    return module_shell.run(line), module_shell.folders()[0]


def test_the_terminal_shows_a_bar_then_table_2_and_nothing_else(ablation):
    shown, folder = ablation
    assert re.fullmatch(r"24 jobs \S+ 100% \S+\n", shown.stderr)
    results = pd.read_csv(folder / "results.csv")
    used = results[(results[KEYS] > 0).all(axis=1)].groupby(KEYS).regret.mean()
    figure = re.search(r"c_alc, c_opt, c_over +([\d.]+) ±", shown.stdout)[1]
    assert float(figure) == pytest.approx(used.min(), abs=0.06)
    for words in ("never bidding", "optimistic", str(folder), "mlflow ui --backend-store-uri"):
        assert words in shown.stdout


def test_the_folder_holds_the_record(ablation):
    _, folder = ablation
    results, curves = (
        pd.read_csv(folder / "results.csv"),
        pd.read_parquet(folder / "curves.parquet"),
    )
    assert list(results.columns[:6]) == ["method", *KEYS, "repeat", "regret"]
    assert len(results) == 24 * 2 and len(curves) == 24 * 2 * 5
    assert curves[curves.step == 450].regret.to_numpy() == pytest.approx(results.regret)
    assert {"best_ad_rate", "win_rate", "rate_error", "spend"} < set(curves.columns)
    page = (folder / "report.html").read_text()
    assert "cannot be told from the best" in page and not re.search('(src|href)="(?!data:)', page)
    for name in ("curves.png", "effects.pdf", "grid.png", "ablation.tex", "cells.tex"):
        assert (folder / name).stat().st_size > 100
    record = yaml.safe_load((folder / "jobs" / "001" / "config.yaml").read_text())
    assert record["exploration"]["c_over"] == 0.5 and "torch" in record["versions"]
    assert "bidexp/learner.py" in record["source"]
    assert json.loads((folder / "manifest.json").read_text())["format_version"] == 1


def test_mlflow_mirrors_the_folder(ablation, module_shell):
    _, folder = ablation
    client, runs = module_shell.mlflow_runs()
    (parent,) = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    assert len(runs) == 25 and {run.info.status for run in runs} == {"FINISHED"}
    assert "report.html" in [file.path for file in client.list_artifacts(parent.info.run_id)]
    (run,) = [run for run in runs if run.info.run_name == "double_ucb c_alc=2 c_opt=1 c_over=0.5"]
    assert run.data.params["exploration.c_over"] == "0.5"
    assert [file.path for file in client.list_artifacts(run.info.run_id)] == ["config.yaml"]
    curves = pd.read_parquet(folder / "curves.parquet")
    expected = curves[(curves[KEYS] == [2, 1, 0.5]).all(axis=1)].groupby("step").regret.mean()
    history = client.get_metric_history(run.info.run_id, "regret")
    assert {metric.step: metric.value for metric in history} == pytest.approx(expected.to_dict())
    assert run.data.metrics["regret_low"] < expected.iloc[-1] < run.data.metrics["regret_high"]


def test_the_grid_is_a_study_whose_trials_link_to_mlflow(ablation, module_shell):
    _, folder = ablation
    study = Studies(module_shell.store, None).find(folder.name)
    means = pd.read_csv(folder / "results.csv").groupby(KEYS).regret.mean()
    assert {trial.state for trial in study.trials} == {optuna.trial.TrialState.COMPLETE}
    assert len(study.trials) == 24 and study.best_value == pytest.approx(means.min())
    linked = module_shell.mlflow_runs()[0].get_run(study.best_trial.user_attrs["mlflow_run_id"])
    assert linked.data.metrics["regret"] == pytest.approx(study.best_value)
