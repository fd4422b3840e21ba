"""Opens the MLflow experiment that runs go to, whatever has become of it since the last time."""

import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Experiment
from mlflow.exceptions import MlflowException

from bidexp.tracking.addresses import ARTIFACTS, OWN_DATABASE, chosen_uri, server

_MOVE = (
    "UPDATE experiments SET artifact_location = :here WHERE artifact_location = :old",
    "UPDATE runs SET artifact_uri = :here || substr(artifact_uri, length(:old) + 1) "
    "WHERE substr(artifact_uri, 1, length(:old) + 1) = :old || '/'",
)


def connect(store: Path, earlier: str | None) -> tuple[MlflowClient, str]:
    """The client and the experiment's id. This may change the process's working folder.

    `earlier` names the experiment that the folder went to before, if it did.
    """
    uri = chosen_uri()
    if uri is None:
        os.chdir(store)
    # Two processes must not create the database at once.
    with FileLock(store / ".mlflow.lock"):
        client = MlflowClient(uri or OWN_DATABASE)
        if uri is None:
            _follow_move(store)
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME")
        if not name and (chosen := os.environ.get("MLFLOW_EXPERIMENT_ID")):
            return client, client.get_experiment(chosen).experiment_id
        return client, _find_or_create(client, name or earlier or "bidexp", store)


def _find_or_create(client: MlflowClient, name: str, store: Path) -> str:
    experiment = client.get_experiment_by_name(name)
    if experiment is not None and experiment.lifecycle_stage == "active":
        return str(experiment.experiment_id)
    if experiment is not None:
        _free_name(client, experiment)
    try:
        return client.create_experiment(name, None if server() else (store / ARTIFACTS).as_uri())
    except MlflowException:
        # A command with another store may have got to a shared server first.
        if (experiment := client.get_experiment_by_name(name)) is None:
            raise
        return str(experiment.experiment_id)


def _free_name(client: MlflowClient, deleted: Experiment) -> None:
    """A deleted experiment keeps its name and takes no runs. It stays deleted, under another."""
    client.restore_experiment(deleted.experiment_id)
    client.rename_experiment(deleted.experiment_id, f"{deleted.name} (deleted {time.time():.0f})")
    client.delete_experiment(deleted.experiment_id)


def _follow_move(store: Path) -> None:
    """MLflow stores artifacts' absolute addresses, and has no call that changes them."""
    here = (store / ARTIFACTS).as_uri()
    with closing(sqlite3.connect(store / "mlflow.db", timeout=30)) as database, database:
        places = database.execute("SELECT DISTINCT artifact_location FROM experiments").fetchall()
        for (old,) in places:
            if old != here and old.startswith("file:") and old.endswith(f"/{ARTIFACTS}"):
                for statement in _MOVE:
                    database.execute(statement, {"old": old, "here": here})
