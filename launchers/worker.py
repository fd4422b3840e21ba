"""What a launcher runs: one planned job, from its folder to its outcome."""

import errno
import os
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from omegaconf import DictConfig

from bidexp.config.compose import importable
from bidexp.interfaces import InputError
from bidexp.simulate import simulate
from bidexp.store.folder import Folder, Job, Outcome, atomically, write_text
from bidexp.store.provenance import without_secrets
from bidexp.tally import Point

#: From a job's projections so far (percent of the run: objective), whether to give it up.
Hopeless = Callable[[dict[int, float]], bool]


class Stopped(Exception):
    """The command that wanted this job has gone."""


@dataclass(frozen=True)
class Worker:
    folder: Folder
    paths: Sequence[Path]  # where the user's classes are; the last is the working folder
    objective: str | None = None  # the total to project, in a search
    hopeless: Hopeless | None = None

    def __call__(self, launch: DictConfig) -> None:
        self.work(self.folder.job(launch.job))

    def work(self, job: Job) -> None:
        importable(self.paths)
        os.chdir(
            self.paths[-1]
        )  # a cluster's workers start elsewhere, and data paths may be relative
        began = time.process_time()
        watch = _Watch(self, job)
        try:
            watch.report(0.0)
            with warnings.catch_warnings():
                # Overflows on the way to a NaN add nothing to the error that follows them.
                warnings.simplefilter("ignore", RuntimeWarning)
                columns, means, facts = simulate(job.config, watch)
            with atomically(job.curves) as scratch:
                pq.write_table(pa.table(columns), scratch)
        except Stopped:
            return
        except Exception as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            write_text(job.path / "traceback.txt", without_secrets(traceback.format_exc()))
            reason = without_secrets(kind + " ".join(str(error).split()))[:500]
            job.end(Outcome("failed", time.process_time() - began, reason))
            return
        last = columns["step"] == columns["step"].max()
        repeats = len(np.unique(columns["repeat"]))
        totals = {
            name: float(np.nansum(column[last]) / repeats)
            for name, column in columns.items()
            if name not in ("repeat", "agent", "step", *means)
        }
        projections = {str(percent): value for percent, value in watch.projections.items()}
        seconds = time.process_time() - began
        if watch.pruned:
            job.end(Outcome("pruned", seconds, "", {}, means, projections))
        else:
            job.end(Outcome("finished", seconds, "", totals, means, projections, facts))


class _Watch:
    """Reports a job's progress, and asks at each tenth of the run whether to go on."""

    def __init__(self, worker: Worker, job: Job) -> None:
        self._worker, self._job = worker, job
        self._points, self._reported, self._percent = job.config["points"], -np.inf, 0
        self.projections: dict[int, float] = {}
        self.pruned = False

    def report(self, done: float) -> None:
        if time.monotonic() > self._reported + 0.25:
            if self._worker.folder.stop.exists():
                raise Stopped
            self._job.progress.write_bytes(b"." * int(100 * done))
            self._reported = time.monotonic()

    def __call__(self, done: float, curves: list[list[Point]]) -> bool:
        self.report(done)
        objective, hopeless = self._worker.objective, self._worker.hopeless
        percent = 10 * (10 * len(curves) // self._points)
        # Percentages only rise, so later batches of repeats are not judged again.
        if objective and self._percent < percent:
            self._percent = percent
            if percent < 100 and all(objective in point.totals for point in curves[-1]):
                totals = [sum(point.totals[objective].mean() for point in row) for row in curves]
                self.projections[percent] = project(totals, self._points)
                self.pruned = hopeless is not None and hopeless(self.projections)
        return not self.pruned


def project(totals: Sequence[float], points: int) -> float:
    """The final total if the pace of the latest quarter so far holds to the end.

    Good explorers start badly, so their totals so far would mislead; their pace does not.
    """
    curve, span = [0.0, *totals], max(1, len(totals) // 4)
    pace = (curve[-1] - curve[-1 - span]) / span
    return float(curve[-1] + pace * (points - len(totals)))


def die_with(parent: int) -> None:
    """Make this worker process exit when its parent has gone, even by kill -9."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
