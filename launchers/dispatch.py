"""Hands jobs to a Hydra launcher."""

import copy
import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hydra.plugins.launcher import Launcher
from hydra.types import HydraContext
from omegaconf import DictConfig, open_dict

from bidexp.store.folder import Folder, Job
from bidexp.store.provenance import JobRecord, refuse, refuse_edited_source

from .request import submits
from .worker import ShouldPrune, Worker, start_process

#: Slurm's default MaxArraySize is 1,001.
_LONGEST_ARRAY = 1000


class _JobNumbers:
    """Stands in for Hydra's config loader. A job's config is in its folder, already composed."""

    def load_sweep_config(self, command: DictConfig, overrides: Sequence[str]) -> DictConfig:
        config = copy.deepcopy(command)
        with open_dict(config):
            config.job = int(overrides[0].removeprefix("job="))
        return config


class Dispatcher:
    """Without a launcher, jobs run in this process."""

    def __init__(
        self, worker: Worker, launcher: Launcher | None, context: HydraContext, config: DictConfig
    ) -> None:
        self.folder = worker.folder
        self.planned = 0  # how many jobs it has been given
        self._worker = worker
        self._launcher = launcher
        self._context = context
        self._config = config
        config.hydra.sweep.dir = str(self.folder.path / "jobs")
        _adapt(launcher, self.folder)

    def within(self, folder: Folder) -> "Dispatcher":
        """One for jobs that are kept apart from the results, and have no trace."""
        other = copy.copy(self)
        other.folder = folder
        other.planned = 0
        other._worker = replace(self._worker, folder=folder, trace=0)
        return other

    def plan(self, records: Sequence[JobRecord]) -> list[Job]:
        """The folder's next jobs. One that is there already must have the same record."""
        jobs = [self.folder.job(self.planned + offset) for offset in range(len(records))]
        for job, record in zip(jobs, records, strict=True):
            if job.planned:
                refuse(f"resume {self.folder.path}", job.record.differences(record))
        for job, record in zip(jobs, records, strict=True):
            if not job.planned:
                job.plan(record)
        self.planned += len(jobs)
        return jobs

    def plan_once(self, record: JobRecord) -> Job:
        """A job after the trials. A retry can change the finalists, so their order is free."""
        number = self.planned
        while (job := self.folder.job(number)).planned:
            if job.record.cell == record.cell and not job.record.differences(record):
                return job
            number += 1
        job.plan(record)
        return job

    def run(self, jobs: Sequence[Job], should_prune: ShouldPrune | None = None) -> None:
        """Run those of the jobs that have not ended."""
        refuse_edited_source()
        missing = [job for job in jobs if not job.ended]
        worker = replace(self._worker, should_prune=should_prune)
        if self._launcher is None:
            for job in missing:
                worker.work(job)
        else:
            size = _LONGEST_ARRAY if submits(self._launcher) else len(missing) or 1
            for start in range(0, len(missing), size):
                self._launch(self._launcher, missing[start : start + size], worker)
        unfinished = [job for job in missing if not job.ended]
        if stopped := sum(job.stopped.exists() for job in unfinished):
            raise OSError(
                f"the scheduler stopped {stopped} of the jobs; "
                "if they ran out of time or memory, raise hydra.launcher.timeout_min or .mem_gb"
            )
        if unfinished:
            raise OSError("a job left no result; is `store` on a disk that all machines share?")

    def _launch(self, launcher: Launcher, jobs: Sequence[Job], worker: Worker) -> None:
        loader: Any = _JobNumbers()
        context = replace(self._context, config_loader=loader)
        launcher.setup(hydra_context=context, task_function=worker, config=self._config)
        launches = [[f"job={job.number}"] for job in jobs]
        try:
            returns = launcher.launch(launches, initial_job_idx=jobs[0].number)
        except Exception as error:
            if type(error).__name__ == "UncompletedJobError" and _on_slurm(launcher):
                _outlast_killed_job(launcher, jobs)
                return
            reason = " ".join(str(error).split())[:300]
            raise OSError(f"the launcher failed: {type(error).__name__}: {reason}") from error
        for result in returns:
            _ = result.return_value  # raises what a worker could not record


def _outlast_killed_job(launcher: Any, jobs: Sequence[Job]) -> None:
    """The plugin gives up at the first job that Slurm kills, while the others are still running."""
    import submitit

    folder = Path(launcher.params["submitit_folder"])
    for task in folder.parent.glob("*/*_submitted.pkl"):
        submitit.SlurmJob[Any](folder, task.parent.name).wait()
    for job in jobs:
        if not job.ended:
            job.stopped.touch()


def _on_slurm(launcher: Any) -> bool:
    return getattr(launcher, "_EXECUTOR", None) == "slurm"


def _adapt(launcher: Any, folder: Folder) -> None:
    """What the official plugins' own settings cannot say."""
    if hasattr(launcher, "joblib"):
        launcher.joblib.update(initializer=start_process, initargs=(os.getpid(),))
        # joblib replaces a worker that has grown, as by loading torch. No job is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
    if submits(launcher):
        launcher.params["submitit_folder"] = str(folder.path / "jobs" / ".submitit" / "%j")
    if hasattr(launcher, "ray_cfg"):
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        if launcher.ray_cfg.init.address == "local":
            # Despite its name, this is the switch that keeps a private Ray on loopback.
            os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
