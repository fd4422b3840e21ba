"""The main command, on short runs."""

import json
import re

import optuna
import pandas as pd
import pytest
import yaml
from bidexp.launchers.study import Studies
from scipy import stats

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
    figure = re.search(r"c_alc, c_opt, c_over +([\d.]+) [±(]", shown.stdout)[1]
    assert float(figure) == pytest.approx(used.min(), abs=0.06)
    assert "each term lowers regret" in " ".join(shown.stdout.split()[:40])
    assert all(
        len(line) <= 80 for line in shown.stdout.splitlines() if str(folder.parent) not in line
    )
    for words in ("never bidding", "optimistic", str(folder), "-m bidexp ui"):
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
    assert "not marked worse" in page and not re.search('(src|href)="(?!data:)', page)
    for name in ("curves.png", "effects.pdf", "grid.svg", "ablation.tex", "cells.tex"):
        assert (folder / name).stat().st_size > 100
    record = yaml.safe_load((folder / "jobs" / "001" / "config.yaml").read_text())
    assert record["exploration"]["c_over"] == 0.5 and "torch" in record["versions"]
    assert "bidexp/learner.py" in record["source"]
    assert json.loads((folder / "manifest.json").read_text())["format_version"] == 2


def test_mlflow_mirrors_the_folder(ablation, module_shell):
    _, folder = ablation
    client, runs = module_shell.mlflow_runs()
    (parent,) = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    assert len(runs) == 25 and {run.info.status for run in runs} == {"FINISHED"}
    assert "report.html" in [file.path for file in client.list_artifacts(parent.info.run_id)]
    (run,) = [run for run in runs if run.info.run_name == "alc=2 opt=1 over=0.5"]
    assert run.data.params["exploration.c_over"] == "0.5"
    assert [file.path for file in client.list_artifacts(run.info.run_id)] == ["config.yaml"]
    curves = pd.read_parquet(folder / "curves.parquet")
    expected = curves[(curves[KEYS] == [2, 1, 0.5]).all(axis=1)].groupby("step").regret.mean()
    history = client.get_metric_history(run.info.run_id, "regret")
    assert {metric.step: metric.value for metric in history} == pytest.approx(expected.to_dict())
    assert run.data.metrics["regret_low"] < expected.iloc[-1] < run.data.metrics["regret_high"]


def test_the_grid_is_a_study_whose_trials_link_to_mlflow(ablation, module_shell):
    _, folder = ablation
    (study,) = Studies(module_shell.store, None).family(folder.name)
    means = pd.read_csv(folder / "results.csv").groupby(KEYS).regret.mean()
    assert {trial.state for trial in study.trials} == {optuna.trial.TrialState.COMPLETE}
    assert len(study.trials) == 24 and study.best_value == pytest.approx(means.min())
    linked = module_shell.mlflow_runs()[0].get_run(study.best_trial.user_attrs["mlflow_run_id"])
    assert linked.data.metrics["regret"] == pytest.approx(study.best_value)


def test_each_terms_effect_is_the_paired_gap_between_the_best_with_and_without_it(ablation):
    shown, folder = ablation
    regret = pd.read_csv(folder / "results.csv").pivot(
        index="repeat", columns=KEYS, values="regret"
    )
    for key in KEYS:
        on = regret.columns.get_level_values(key) > 0
        used, unused = (regret[regret.loc[:, mask].mean().idxmin()] for mask in (on, ~on))
        low, high = stats.ttest_rel(unused, used).confidence_interval()
        words = rf"{key.split('.')[1]} by (\S+) ± ([\d.]+)"
        mean, half = map(float, re.search(words, " ".join(shown.stdout.split())).groups())
        assert (mean - half, mean + half) == pytest.approx((low, high), abs=0.11)


def test_mlflow_opens_on_the_answer(ablation, module_shell):
    _, folder = ablation
    _, runs = module_shell.mlflow_runs()
    (parent,) = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    children = sorted(
        (run for run in runs if run is not parent), key=lambda r: r.data.metrics["rank"]
    )
    summary = pd.read_csv(folder / "summary.csv")
    assert len({run.info.run_name[:24] for run in children}) == 24
    assert [run.data.metrics["regret"] for run in children] == pytest.approx(
        summary["mean"].tolist()
    )
    assert [run.data.tags["verdict"] for run in children] == summary.verdict.tolist()
    assert parent.data.metrics["winner_regret"] == pytest.approx(summary["mean"][0])
    assert "each term lowers regret" in parent.data.tags["mlflow.note.content"]
    assert sum(name.endswith(("_low", "_high")) for name in children[0].data.metrics) == 2
