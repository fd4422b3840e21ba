"""Copies result folders to MLflow: a parent run for each, and a child for each job.

Run as a process by `tracking.Tracker`. It follows the last folder until standard input closes.
Runs are found again by their tags, so uploading twice changes nothing.
"""

import faulthandler
import re
import sys
import threading
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run
from mlflow.exceptions import MlflowException

from bidexp.analysis.intervals import half_width, over_learners
from bidexp.config.keys import flatten
from bidexp.store.folder import Folder, Job, Outcome, write_json
from bidexp.tracking.tracker import tracking_uri

EXPERIMENT = "bidexp"
#: Seconds that one step of an upload may take before the store is given up.
PATIENCE = 40
#: The totals whose curves are logged; other totals are logged at the end only.
_CURVES = ("regret", "spend", "profit")
_STATUS = {"finished": "FINISHED", "pruned": "FINISHED", "failed": "FAILED"}


def connect(store: Path) -> tuple[MlflowClient, str]:
    """The client and the experiment's id. Two processes must not create the database at once."""
    uri = tracking_uri(store)
    with FileLock(store / ".mlflow.lock"):
        client = MlflowClient(uri)
        if (experiment := client.get_experiment_by_name(EXPERIMENT)) is not None:
            return client, experiment.experiment_id
        artifacts = None if uri.startswith("http") else (store / "mlflow-artifacts").as_uri()
        try:
            return client, client.create_experiment(EXPERIMENT, artifacts)
        except MlflowException:
            # A command with another store may have got to a shared server first.
            if (experiment := client.get_experiment_by_name(EXPERIMENT)) is None:
                raise
            return client, experiment.experiment_id


class Mirror:
    def __init__(self, client: MlflowClient, experiment: str, folder: Folder) -> None:
        self._client, self._experiment, self._folder = client, experiment, folder
        manifest = folder.manifest
        self._id = manifest["id"]
        self._runs = {run.data.tags["bidexp.job"]: run for run in self._uploaded()}
        self._done: set[int] = set()
        tags = {"bidexp.command": manifest["command"], "bidexp.path": str(folder.path)}
        self._parent = self._run(self._id, folder.path.name, tags).info.run_id

    def reopen(self) -> None:
        self._client.update_run(self._parent, "RUNNING")

    def sync(self, last: bool) -> None:
        for job in self._folder.jobs():
            if job.number not in self._done:
                _be_patient()
                self._sync_job(job, last)
        if last:
            for name in ("report.html", "results.csv", "manifest.json"):
                if (self._folder.path / name).exists():
                    self._client.log_artifact(self._parent, str(self._folder.path / name))
            status = _STATUS.get(self._folder.manifest["status"], "KILLED")
            self._client.set_terminated(self._parent, status)

    def _uploaded(self) -> list[Run]:
        runs: list[Run] = []
        query, token = f"tags.`bidexp.folder` = '{self._id}'", None
        while True:
            page = self._client.search_runs([self._experiment], query, page_token=token)
            runs += page
            if not (token := page.token):
                return runs

    def _run(self, key: str, name: str, tags: dict[str, str]) -> Run:
        if key not in self._runs:
            tags = tags | {"bidexp.folder": self._id, "bidexp.job": key}
            self._runs[key] = self._client.create_run(self._experiment, None, tags, name[:250])
        return self._runs[key]

    def _sync_job(self, job: Job, last: bool) -> None:
        outcome, key = job.outcome, f"{self._id}/{job.number}"
        if outcome is None and (not job.progress.exists() or (key in self._runs and not last)):
            return
        run = self._run(key, job.name, {"mlflow.parentRunId": self._parent})
        run_id = run.info.run_id
        write_json(job.link, {"run_id": run_id, "experiment_id": self._experiment})
        if outcome is None:
            if last:
                self._client.set_terminated(run_id, "KILLED")
            return
        self._done.add(job.number)
        if run.info.status == _STATUS[outcome.status]:
            return
        params = flatten(job.config) | {"method": job.config["options"]["method"]}
        self._client.log_batch(
            run_id,
            metrics=_metrics(job, outcome),
            params=[Param(_legal(key), str(value)[:6000]) for key, value in params.items()],
        )
        self._client.set_tag(run_id, "bidexp.outcome", f"{outcome.status} {outcome.reason}".strip())
        self._client.log_artifact(run_id, str(job.path / "config.yaml"))
        self._client.set_terminated(run_id, _STATUS[outcome.status])


def _metrics(job: Job, outcome: Outcome) -> list[Metric]:
    """Means over repeats with their 95% intervals. Several learners are added up or averaged."""
    if outcome.status == "failed":
        return []
    table = pq.read_table(job.curves)
    steps, repeats = np.unique(table["step"]), len(np.unique(table["repeat"]))
    stamp = int(job.curves.stat().st_mtime * 1000)
    metrics = []
    for name in set(table.column_names) - {"repeat", "agent", "step"}:
        samples = table[name].to_numpy().reshape(repeats, -1, len(steps))
        values = over_learners(samples, average=name in outcome.means)
        mean, half = values.mean(axis=0), half_width(values)
        logged = np.arange(len(steps))[0 if name in (*_CURVES, *outcome.means) else -1 :]
        # Intervals at every fifth step draw the same band for less than half the cost.
        banded = logged[::-5]
        lines = {"": (mean, logged), "_low": (mean - half, banded), "_high": (mean + half, banded)}
        for suffix, (line, at) in lines.items():
            at = at[np.isfinite(line[at])]
            metrics += [Metric(name + suffix, float(line[i]), stamp, int(steps[i])) for i in at]
    return metrics


def _legal(key: str) -> str:
    return re.sub(r"[^\w./ -]", "_", key)


def _be_patient() -> None:
    """Exit unless called again soon. Database drivers can hang where no timeout reaches."""
    faulthandler.dump_traceback_later(PATIENCE, exit=True)


def follow(store: Path, *folders: Folder) -> None:
    closed = threading.Event()

    def await_close() -> None:
        sys.stdin.read()
        if folders[-1].manifest["status"] == "running":
            folders[-1].stop.touch()
        closed.set()

    threading.Thread(target=await_close, daemon=True).start()
    _be_patient()
    client, experiment = connect(store)
    for folder in folders:
        with FileLock(folder.path / ".upload.lock"):
            _be_patient()
            mirror = Mirror(client, experiment, folder)
            if folder is folders[-1]:
                mirror.reopen()
                while not closed.wait(1):
                    _be_patient()
                    mirror.sync(last=False)
            mirror.sync(last=True)


if __name__ == "__main__":
    try:
        follow(Path(sys.argv[1]), *map(Folder.open, sys.argv[2:]))
    except Exception as error:
        print(" ".join(str(error).split())[:300])
        sys.exit(1)
