"""Timing that the benchmarks share."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import bidexp
from bidexp.config.single import job_config
from bidexp.simulate import simulate

SCRATCH = tempfile.TemporaryDirectory(prefix="bidexp-")


@dataclass
class Timed:
    cpu: float  # seconds, of the command and all its processes
    wall: float
    megabytes: float  # the peak of its largest process
    folder: Path

    @property
    def results(self):
        return bidexp.load(self.folder)


def command(*words, store=None):
    """Runs `python -m bidexp`, by default on a fresh store."""
    store = Path(store or tempfile.mkdtemp(dir=SCRATCH.name))
    began = time.perf_counter()
    line = [sys.executable, "-m", "bidexp", *words, f"store={store}"]
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    error = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(words)} failed: {error}")
    folder = max(store.glob("*/manifest.json")).parent
    cpu = usage.ru_utime + usage.ru_stime
    return Timed(cpu, time.perf_counter() - began, usage.ru_maxrss / 1024, folder)


def regrets(run):
    """[repeat] of a command that ran one job."""
    return run.results.results.regret.to_numpy()


def simulation_seconds(*overrides, tries=1):
    """CPU seconds of the simulation alone, with imports, compilation and reading out of the way."""
    job = job_config(overrides)
    simulate(job.with_values(steps=300, repeats=1))
    times = []
    for attempt in range(tries):
        began = time.process_time()
        # A process keeps its latest worlds, so each try has new ones.
        simulate(job.with_values(seed=job.values["seed"] + attempt))
        times.append(time.process_time() - began)
    return min(times)
