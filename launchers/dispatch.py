"""Hands jobs to a Hydra launcher, and shows one progress bar while they run."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from hydra.plugins.launcher import Launcher
from hydra.types import HydraContext
from omegaconf import DictConfig
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from bidexp.config.keys import Config, flatten
from bidexp.store.folder import Folder, Job
from bidexp.store.provenance import refuse_changes

from .worker import Worker, die_with


class Dispatcher:
    """Without a launcher, jobs run in this process."""

    def __init__(
        self, folder: Folder, launcher: Launcher | None, context: HydraContext, config: DictConfig
    ) -> None:
        self.folder = folder
        self._launcher, self._context, self._config = launcher, context, config
        self._waiting: list[Job] = []
        self._planned = 0
        config.hydra.sweep.dir = str(folder.path / "jobs")
        _adapt(launcher, folder)

    def plan(self, records: Sequence[Config]) -> list[Job]:
        """The folder's next jobs. One that is there already must have the same record."""
        jobs = [self.folder.job(self._planned + offset) for offset in range(len(records))]
        for job, record in zip(jobs, records, strict=True):
            if job.planned:
                refuse_changes(f"resume {self.folder.path}", flatten(job.record), flatten(record))
        for job, record in zip(jobs, records, strict=True):
            if not job.planned:
                job.plan(record)
        self._waiting = [*self._waiting, *jobs]
        self._planned += len(jobs)
        return jobs

    def run(self, jobs: Sequence[Job], worker: Worker) -> None:
        """Run those of the jobs that have not ended."""
        missing = [job for job in jobs if job.outcome is None]
        if self._launcher is None:
            for job in missing:
                worker.work(job)
        elif missing:
            context, config = self._context, self._config
            self._launcher.setup(hydra_context=context, task_function=worker, config=config)
            # The experiment is repeated because Hydra checks that a job agrees on the sweeper.
            shared = [*config.hydra.overrides.task, f"hydra.sweep.dir='{_escaped(config)}'"]
            launches = [[*shared, f"++job={job.number}"] for job in missing]
            try:
                returns = self._launcher.launch(launches, initial_job_idx=missing[0].number)
            except Exception as error:
                reason = " ".join(str(error).split())[:300]
                raise OSError(f"the launcher failed: {type(error).__name__}: {reason}") from error
            for result in returns:
                _ = result.return_value  # raises what a worker could not record
        if any(job.outcome is None for job in missing):
            raise OSError("a job left no result; is `store` on a disk that all machines share?")

    @contextmanager
    def progress(self, total: int, quiet: bool, tick: Callable[[], None]) -> Iterator[None]:
        """Watch the folder, which shows jobs' progress under every launcher."""
        columns = "{task.description}", BarColumn(), TaskProgressColumn()
        clock = TimeRemainingColumn(elapsed_when_finished=True)
        console, finished = Console(stderr=True), threading.Event()
        bar = Progress(*columns, clock, console=console, disable=quiet, auto_refresh=False)
        task = bar.add_task(f"{total} job{'s' * (total != 1)}", total=total)
        ended: set[int] = set()

        def refresh() -> None:
            running = 0.0
            # Jobs start in order, so only the front of the queue can have news.
            for job in [job for job in self._waiting if job.number not in ended][:1000]:
                if job.ended:
                    ended.add(job.number)
                elif job.progress.exists():
                    running += job.progress.stat().st_size / 100
            bar.update(task, completed=len(ended) + running, refresh=True)

        def watch() -> None:
            while not finished.wait(0.3):
                refresh()
                tick()

        watcher = threading.Thread(target=watch, daemon=True)
        with bar:
            watcher.start()
            try:
                yield
            finally:
                finished.set()
                watcher.join()
            bar.update(task, completed=total, refresh=True)


def _adapt(launcher: Any, folder: Folder) -> None:
    """What the official plugins' own settings cannot say."""
    if hasattr(launcher, "joblib"):
        launcher.joblib.update(initializer=die_with, initargs=(os.getpid(),))
    if "submitit_folder" in getattr(launcher, "params", ()):
        launcher.params["submitit_folder"] = str(folder.path / "jobs" / ".submitit" / "%j")
    if hasattr(launcher, "ray_cfg"):
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        if launcher.ray_cfg.init.address == "local":
            # Despite its name, this is the switch that keeps a private Ray on loopback.
            os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")


def _escaped(config: DictConfig) -> str:
    return str(config.hydra.sweep.dir).replace("'", "\\'")
