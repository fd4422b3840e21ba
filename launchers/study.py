"""The Optuna studies that record a sweep: one for each of its problems.

Only ended jobs are written to them, and only by the command, so a crash leaves no trial running
and workers need no database. The result folders are the record; the studies follow them.
"""

import re
import shlex
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import optuna
from optuna.storages import BaseStorage
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState

from bidexp.interfaces import InputError
from bidexp.store.files import exclusively, read_json
from bidexp.store.folder import Folder, Job
from bidexp.store.lines import program
from bidexp.store.provenance import without_secrets
from bidexp.tracking.addresses import run_page

from .journal import KernelLock
from .notes import write_note
from .trials import TrialNote, as_trial


class Studies:
    """Where studies live: a journal file for each name under the store, or one database."""

    def __init__(self, store: Path, address: str | None) -> None:
        self._folder = store / "studies"
        self._address = address
        self._open: dict[str, BaseStorage] = {}
        optuna.logging.set_verbosity(optuna.logging.ERROR)

    def claim(self, name: str) -> AbstractContextManager[None]:
        self._folder.mkdir(parents=True, exist_ok=True)
        return exclusively(self._folder / f".{self._journal(name).name}.lock", f"study {name}")

    def check(self) -> None:
        """Refuse a database that cannot be reached, before any work."""
        if self._address:
            self._storage("")

    def family(self, name: str) -> list[optuna.Study]:
        """The studies of this name: itself, or one for each problem, such as `mine env=rare`."""
        if not self._address and not self._journal(name).exists():
            return []
        storage = self._storage(name)
        names = [one for one in optuna.get_all_study_names(storage) if one.split(" ")[0] == name]
        return [optuna.load_study(study_name=one, storage=storage) for one in names]

    def folders(self, name: str) -> list[Folder]:
        """Those of the commands that have worked on it, unless they have been moved."""
        paths = [path for one in self.family(name) for path in one.user_attrs.get("folders", [])]
        return [folder for path in dict.fromkeys(paths) if (folder := Folder.find(path))]

    def open(self, name: str, part: str, objectives: Mapping[str, str]) -> optuna.Study:
        """One problem's study, which is created if it is new."""
        full_name = f"{name} {part}".strip()[:500]
        storage = self._storage(name)
        try:
            return optuna.load_study(study_name=full_name, storage=storage)
        except KeyError:
            directions: Any = list(objectives.values())
        study = optuna.create_study(study_name=full_name, storage=storage, directions=directions)
        study.set_user_attr("objectives", list(objectives))
        storage.set_study_system_attr(study._study_id, "study:metric_names", list(objectives))
        return study

    def dashboard(self, name: str) -> str:
        address = without_secrets(self._address or str(self._journal(name)))
        return shlex.join([program("optuna-dashboard"), address])

    def _journal(self, name: str) -> Path:
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise InputError(f"hydra.sweeper.study_name: use letters, digits, . _ and -: {name}")
        return self._folder / f"{name}.log"

    def _storage(self, name: str) -> BaseStorage:
        key = self._address or name
        if key not in self._open:
            self._open[key] = self._connect(self._address) if self._address else self._file(name)
        return self._open[key]

    def _file(self, name: str) -> BaseStorage:
        path = self._journal(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        return JournalStorage(JournalFileBackend(str(path), lock_obj=KernelLock(path)))

    def _connect(self, address: str) -> BaseStorage:
        try:
            slow = {"connect_timeout": 10} if address.startswith("postgres") else {}
            return optuna.storages.RDBStorage(address, {"connect_args": slow})
        except Exception as error:
            reason = without_secrets(" ".join(str(error.__cause__ or error).split())[:300])
            raise InputError(f"hydra.sweeper.storage: cannot connect: {reason}") from None


class Recorder:
    """Adds a folder's ended trials to their studies, in order and once each."""

    def __init__(self, studies: Studies, name: str, folder: Folder) -> None:
        self._studies = studies
        self._name = name
        self._folder = folder
        self._id = folder.manifest["id"]
        self._lock = threading.Lock()
        self._next = 0
        self._parts: dict[str, optuna.Study] = {}
        trials = (t for study in studies.family(name) for t in study.get_trials(deepcopy=False))
        # A job that failed is recorded again if a retry succeeds.
        self._recorded = {(t.user_attrs.get("job"), t.state == TrialState.FAIL) for t in trials}
        if first := TrialNote.read(folder.job(0)):
            self._study(first)  # so that a later command finds this folder, even after a kill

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

    def family(self) -> list[optuna.Study]:
        return self._studies.family(self._name)

    def _study(self, note: TrialNote) -> optuna.Study:
        if note.part not in self._parts:
            study = self._studies.open(self._name, note.part, note.objectives)
            folders = [*study.user_attrs.get("folders", []), str(self._folder.path)]
            study.set_user_attr("folders", list(dict.fromkeys(folders)))
            self._parts[note.part] = study
        return self._parts[note.part]

    def _record(self, job: Job) -> None:
        key = f"{self._id}/{job.number}"
        if (key, False) in self._recorded or (note := TrialNote.read(job)) is None:
            return
        study = self._study(note)
        trial = as_trial(job, note, study.user_attrs["objectives"])
        if (entry := (key, trial.state == TrialState.FAIL)) in self._recorded:
            return
        trial.user_attrs |= {"job": key, "folder": str(self._folder.path)}
        if job.link.exists():
            link = read_json(job.link)
            trial.user_attrs["mlflow_run_id"] = link["run_id"]
            trial.user_attrs["mlflow_page"] = run_page(link["experiment_id"], link["run_id"])
        # `add_trial` does the same, but keeps the new trial's id to itself.
        trial_id = study._storage.create_new_trial(study._study_id, template_trial=trial)
        if page := trial.user_attrs.get("mlflow_page"):
            write_note(study, f"[Open this trial's MLflow run]({page})", trial_id)
        self._recorded.add(entry)
