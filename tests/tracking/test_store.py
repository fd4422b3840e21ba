"""MLflow's store, as users really treat it."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from mlflow import MlflowClient

from bidexp.cli import main
from bidexp.config.job import JobConfig, Options
from bidexp.store.provenance import JobRecord
from bidexp.tracking.names import grid_names

pytestmark = pytest.mark.usefixtures("undrawn")

LINE = "method=oracle steps=50 repeats=2"


def client_of(store, scratch):
    """On a copy, since a URI cannot name every path."""
    copy = shutil.copyfile(store / "mlflow.db", scratch / f"{len(list(scratch.iterdir()))}.db")
    return MlflowClient(f"sqlite:///{copy}")


def test_tracking_survives_a_deleted_experiment_a_move_and_an_awkward_path(
    run, tmp_path, monkeypatch
):
    first, moved = tmp_path / "first", tmp_path / "all" / "50%25 off? #1"
    run(LINE, store=first, tracking=True)
    moved.parent.mkdir()
    first.rename(moved)
    run(LINE, store=moved, tracking=True)
    client = client_of(moved, tmp_path)
    runs = client.search_runs([client.get_experiment_by_name("bidexp").experiment_id])
    assert len(runs) == 4 and all(client.list_artifacts(run.info.run_id) for run in runs)
    assert not first.exists() and list(moved.parent.iterdir()) == [moved]

    moved.rename(first)
    client = MlflowClient(f"sqlite:///{first / 'mlflow.db'}")
    client.delete_experiment(client.get_experiment_by_name("bidexp").experiment_id)
    run(LINE, store=first, tracking=True)
    assert len(client.search_runs([client.get_experiment_by_name("bidexp").experiment_id])) == 2


def test_pruned_trials_are_not_ranked_and_a_users_description_stays(run, shell, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "team a")
    line = "method=shading steps=200 bidder.factor=interval(0.3,1.2) hydra.sweeper.n_trials=12"
    results = run(f"{line} hydra/sweeper/pruner=median", store=shell.store, tracking=True)
    client = MlflowClient(f"sqlite:///{shell.store / 'mlflow.db'}")
    experiment = [client.get_experiment_by_name("team a").experiment_id]
    pruned = client.search_runs(experiment, "tags.`bidexp.outcome` = 'pruned'")
    assert pruned and all(run.info.status == "KILLED" and not run.data.metrics for run in pruned)
    top = client.search_runs(experiment, order_by=["metrics.rank"])[0]
    winner = results.summary.query("seed == 1002 and stage == 'holdout'").iloc[0]
    assert top.data.tags["verdict"] == "winner" and top.data.metrics["regret"] == pytest.approx(
        winner["mean"]
    )

    parent = top.data.tags["mlflow.parentRunId"]
    client.set_tag(parent, "mlflow.note.content", "mine")
    monkeypatch.delenv("MLFLOW_EXPERIMENT_NAME")
    assert main(["upload", str(results.folder)]) == 0
    assert client.get_run(parent).data.tags["mlflow.note.content"] == "mine"
    assert client.get_experiment_by_name("bidexp") is None


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        ([{"env.ads": ads, "seed": 1} for ads in (5, 10)], "ads=5"),
        (
            [{"a.weight_decay_of_the_network": x, "b.lr": y} for x in (1, 2) for y in (3, 4)],
            "1 3 (w",
        ),
        ([{"a.x": 0.500001}, {"a.x": 0.500002}], "0: x=0.5"),
    ],
)
def test_run_names_differ_where_the_ui_shows_them(cells, first):
    config = JobConfig({}, Options("bayes", "thesis", "bayes", "bayes", "information", "none"))
    names = grid_names([JobRecord(config, cell, {}, {}) for cell in cells])
    assert names[0].startswith(first) and len({name[:24] for name in names}) == len(cells)


def test_one_session_can_track_to_several_stores_and_to_a_deleted_one(run, tmp_path):
    def children(store):
        with closing(sqlite3.connect(store / "mlflow.db")) as database:
            query = "SELECT count(*) FROM tags WHERE key = 'mlflow.parentRunId'"
            return database.execute(query).fetchone()[0]

    first, second = tmp_path / "first", tmp_path / "second"
    for store, expected in ((first, 1), (first, 2), (second, 1), (second, 1)):
        shutil.rmtree(second, ignore_errors=True)
        results = run("method=oracle steps=50", store=store, tracking=True, report=False)
        assert children(store) == expected
    assert (results.folder / "summary.csv").exists() and not list(results.folder.glob("*.png"))
