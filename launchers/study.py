"""The Optuna study that records a sweep.

Only ended jobs are written to it, and only by the command, so a crash leaves no trial running
and workers need no database. The result folders are the record; the study follows them.
"""

import re
import shlex
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, distribution_to_json, json_to_distribution
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import FrozenTrial, TrialState

from bidexp.config.keys import Config, flatten
from bidexp.interfaces import InputError
from bidexp.store.folder import Folder, Job, exclusively, read_json, write_json
from bidexp.store.provenance import without_secrets
from bidexp.tracking.tracker import beside_python

from .journal import KernelLock

_STATES = {"finished": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}


def note_trial(job: Job, params: Config, distributions: Mapping[str, BaseDistribution]) -> None:
    """Mark a job as a trial, with the point that the sampler knows it by."""
    encoded = {name: distribution_to_json(one) for name, one in distributions.items()}
    write_json(job.path / "trial.json", {"params": params, "distributions": encoded})


def as_trial(job: Job, objectives: Sequence[str]) -> FrozenTrial:
    outcome, point = job.outcome, read_json(job.path / "trial.json")
    assert outcome is not None
    state = _STATES[outcome.status]
    values = [outcome.totals.get(name) for name in objectives]
    if state == TrialState.COMPLETE and None in values:
        state = TrialState.FAIL
    return optuna.trial.create_trial(
        state=state,
        values=values if state == TrialState.COMPLETE else None,  # type: ignore[arg-type]
        params=point["params"],
        distributions={k: json_to_distribution(v) for k, v in point["distributions"].items()},
        intermediate_values={int(step): value for step, value in outcome.projections.items()},
        user_attrs={"name": job.name, "outcome": f"{outcome.status} {outcome.reason}".strip()},
        system_attrs={"record": flatten(job.record), "totals": outcome.totals},
    )


class Studies:
    """Where studies live: a journal file each under the store, or one database."""

    def __init__(self, store: Path, address: str | None) -> None:
        self._folder, self._address = store / "studies", address
        optuna.logging.set_verbosity(optuna.logging.ERROR)

    def claim(self, name: str) -> AbstractContextManager[None]:
        self._folder.mkdir(parents=True, exist_ok=True)
        return exclusively(self._folder / f".{self._journal(name).name}.lock", f"study {name}")

    def check(self) -> None:
        """Refuse a database that cannot be reached, before any work."""
        if self._address:
            self._storage("")

    def find(self, name: str) -> optuna.Study | None:
        if not self._address and not self._journal(name).exists():
            return None
        try:
            return optuna.load_study(study_name=name, storage=self._storage(name))
        except KeyError:
            return None

    def create(self, name: str, objectives: Mapping[str, str]) -> optuna.Study:
        directions: Any = list(objectives.values())
        study = optuna.create_study(
            study_name=name, storage=self._storage(name), directions=directions
        )
        study.set_user_attr("objectives", list(objectives))
        return study

    def dashboard(self, name: str) -> str:
        address = without_secrets(self._address or str(self._journal(name)))
        return f"{beside_python('optuna-dashboard')} {shlex.quote(address)}"

    def _journal(self, name: str) -> Path:
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise InputError(f"hydra.sweeper.study_name: use letters, digits, . _ and -: {name}")
        return self._folder / f"{name}.log"

    def _storage(self, name: str) -> optuna.storages.BaseStorage:
        if not self._address:
            path = self._journal(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            return JournalStorage(JournalFileBackend(str(path), lock_obj=KernelLock(path)))
        try:
            slow = {"connect_timeout": 10} if self._address.startswith("postgres") else {}
            return optuna.storages.RDBStorage(self._address, {"connect_args": slow})
        except Exception as error:
            reason = without_secrets(" ".join(str(error.__cause__ or error).split())[:300])
            raise InputError(f"hydra.sweeper.storage: cannot connect: {reason}") from None


class Recorder:
    """Adds a folder's ended trials to a study, in order and once each."""

    def __init__(self, study: optuna.Study, folder: Folder) -> None:
        self._study, self._folder, self._id = study, folder, folder.manifest["id"]
        self._objectives = study.user_attrs["objectives"]
        self._recorded = {trial.user_attrs.get("job") for trial in study.get_trials(deepcopy=False)}
        self._lock = threading.Lock()
        self._next = 0

    def keep_up(self, linking: Callable[[], bool]) -> None:
        """Record what has ended. While `linking`, wait until a job has its MLflow run."""
        with self._lock:
            while (job := self._folder.job(self._next)).ended:
                if linking() and not job.link.exists():
                    return
                self._record(job)
                self._next += 1

    def catch_up(self) -> None:
        with self._lock:
            for job in self._folder.jobs():
                if job.ended:
                    self._record(job)

    def _record(self, job: Job) -> None:
        key = f"{self._id}/{job.number}"
        if key in self._recorded or not (job.path / "trial.json").exists():
            return
        trial = as_trial(job, self._objectives)
        trial.user_attrs |= {"job": key, "folder": str(self._folder.path)}
        if job.link.exists():
            link = read_json(job.link)
            trial.user_attrs["mlflow_run_id"] = link["run_id"]
            page = f"/#/experiments/{link['experiment_id']}/runs/{link['run_id']}"
            trial.user_attrs["mlflow_page"] = page
        self._study.add_trial(trial)
        self._recorded.add(key)
