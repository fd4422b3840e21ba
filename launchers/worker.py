"""What a launcher runs: one planned job, from its folder to its outcome."""

import errno
import os
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from omegaconf import DictConfig

from bidexp.config.build import assemble
from bidexp.config.job import JobConfig
from bidexp.config.jobs import AnyJob
from bidexp.config.user_code import importable
from bidexp.garbage import collect_seldom
from bidexp.interfaces import Array, ComponentError, InputError
from bidexp.simulate import Simulation, simulate
from bidexp.store.curves import by_repeat
from bidexp.store.files import atomically, write_text
from bidexp.store.folder import Folder, Job, Outcome
from bidexp.store.provenance import changed_files, fingerprint, refuse, without_secrets
from bidexp.trace import Trace

#: From the objective's mean after each number of repeats so far, whether to give a job up.
ShouldPrune = Callable[[dict[int, float]], bool]


class Stopped(Exception):
    """The command that wanted this job has gone."""


@dataclass(frozen=True)
class Worker:
    folder: Folder
    stop: Path  # exists once the command has gone
    paths: Sequence[Path]  # where the user's classes are; the last is the working folder
    objectives: Sequence[str] = ()  # the metrics that the job must report, beside its env's
    trace: int = 0  # repeats
    should_prune: ShouldPrune | None = None

    def __call__(self, launch: DictConfig) -> None:
        self.work(self.folder.job(launch.job))

    def work(self, job: Job) -> None:
        importable(self.paths)
        # A cluster's workers start elsewhere, and data paths may be relative.
        os.chdir(self.paths[-1])
        began = time.process_time()
        try:
            with warnings.catch_warnings():
                # Overflows on the way to a NaN add nothing to the error that follows them.
                warnings.simplefilter("ignore", RuntimeWarning)
                outcome = self._run(job, began)
        except Stopped:
            return
        except Exception as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            if _from_scheduler(error):
                # Like a killed job, it has not failed, and is left for `resume`.
                job.stopped.touch()
                return
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            write_text(job.path / "traceback.txt", without_secrets(traceback.format_exc()))
            reason = without_secrets(kind + " ".join(str(error).split()))[:500]
            outcome = Outcome("failed", time.process_time() - began, reason)
        job.end(outcome)
        job.first_repeats.unlink(missing_ok=True)

    def _run(self, job: Job, began: float) -> Outcome:
        progress = _Progress(self.stop, job)
        progress(0.0)
        running_means: dict[int, float] = {}

        def go_on(so_far: Simulation) -> bool:
            assert self.should_prune is not None
            objective = next(iter(self.objectives), so_far.problem.objective)
            running_means[so_far.repeats] = _totals(so_far).get(objective, np.nan)
            return not self.should_prune(running_means)

        trace = Trace(self.trace) if self.trace else None
        simulation = simulate(
            job.record.config,
            progress,
            go_on if self.should_prune else None,
            trace,
            done_before=None if trace else _read_columns(job.first_repeats),
            build=partial(_build_as_planned, job.record.source),
        )
        problem = simulation.problem
        totals = _totals(simulation)
        for name in {problem.objective, *self.objectives} - totals.keys():
            raise ComponentError(f"no component reported the objective, {name}")
        with atomically(job.curves) as scratch:
            pq.write_table(pa.table(simulation.columns), scratch)
        if trace:
            with atomically(job.trace) as scratch:
                pq.write_table(pa.table(trace.columns()), scratch)
        finished = simulation.repeats == job.record.config.values["repeats"]
        return Outcome(
            status="finished" if finished else "pruned",
            seconds=time.process_time() - began,
            totals=totals if finished else {},
            running_means={str(repeats): mean for repeats, mean in running_means.items()},
            facts=simulation.facts,
            metrics=list(simulation.metrics.values()),
            problem=problem,
        )


def _from_scheduler(error: BaseException | None) -> bool:
    """submitit raises a timeout or preemption inside the job, where other errors may wrap it."""
    while error is not None and not type(error).__module__.startswith("submitit"):
        error = error.__cause__ or error.__context__
    return error is not None


def _read_columns(path: Path) -> dict[str, Array] | None:
    if not path.exists():
        return None
    table = pq.read_table(path)
    return {name: table[name].to_numpy() for name in table.column_names}


def _build_as_planned(source: dict[str, str], config: JobConfig) -> AnyJob:
    """Refuse to run other code or data than the job's record names."""
    built = assemble(config)
    refuse("run the job as planned", changed_files(source, fingerprint(built.parts)))
    return built


def _totals(simulation: Simulation) -> dict[str, float]:
    """Each final figure's mean over repeats."""
    metrics = [metric for metric in simulation.metrics.values() if metric.final]
    curves = {metric.name: by_repeat(simulation.columns, metric) for metric in metrics}
    return {name: float(curve[:, -1].mean()) for name, curve in curves.items()}


class _Progress:
    """Writes a job's progress to its folder, and looks for the order to stop."""

    def __init__(self, stop: Path, job: Job) -> None:
        self._stop = stop
        self._job = job
        self._reported = -np.inf

    def __call__(self, done: float) -> bool:
        if time.monotonic() > self._reported + 0.25:
            if self._stop.exists():
                raise Stopped
            self._job.progress.write_bytes(b"." * int(100 * done))
            self._reported = time.monotonic()
        return True


def start_process(parent: int) -> None:
    """Set up a local worker process. It exits when its parent has gone, even by kill -9."""
    collect_seldom()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
