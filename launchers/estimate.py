"""A dry run: how many jobs a sweep has, and roughly what they cost. It takes a few seconds."""

import multiprocessing
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from statistics import mean

from bidexp.config.build import assemble
from bidexp.config.job import JobConfig
from bidexp.config.jobs import AuctionJob
from bidexp.interfaces import InputError
from bidexp.simulate import simulate

from .plan import Planner
from .space import Point

#: Jobs that are sampled, the seconds for which each runs, and the seconds for all of them.
_SAMPLES, _SECONDS, _DEADLINE = 8, 0.4, 7.0
#: A sample is a job cut down to at most this size, whose cost is then scaled up.
_STEPS, _REPEATS, _KEYWORD_REPEATS = 12_000, 5, 500
#: Measured overheads: seconds of a command and of a job; bytes of the report and MLflow's tables.
_COMMAND_SECONDS, _JOB_SECONDS, _COMMAND_BYTES, _JOB_BYTES = 6.0, 0.2, 3e6, 2e5
#: Bytes of one metric at one recorded step, in the job's curves and again in the folder's.
_FIGURE_BYTES = 16


@dataclass(frozen=True)
class Cost:
    seconds: float
    bytes: float


def estimate(planner: Planner, points: Sequence[Point], jobs: int) -> list[str]:
    """Checks a few of the `points`, times their starts, and scales that to `jobs` whole ones."""
    every = -(-len(points) // _SAMPLES) | 1  # odd, so as not to keep step with a two-valued key
    configs = [planner.plan(point).record.config for point in points[::every]]
    costs = _sample_in_time(configs)
    cores = min(jobs, os.cpu_count() or 1)
    cpu = jobs * (mean([cost.seconds for cost in costs] or [_DEADLINE]) + _JOB_SECONDS)
    disk = _COMMAND_BYTES + jobs * (_JOB_BYTES + mean([cost.bytes for cost in costs] or [0]))
    about = "about" if len(costs) == len(configs) else "very roughly"
    lines = [
        f"Jobs:  {jobs:,}",
        f"Time:  {about} {cpu + _COMMAND_SECONDS:,.0f} CPU seconds, "
        f"or {cpu / cores + _COMMAND_SECONDS:,.0f} s on {cores} of this machine's cores",
        f"Disk:  about {disk / 1e6:,.0f} MB",
    ]
    if len(costs) < len(configs):
        lines.append(f"Only {len(costs)} of {len(configs)} sample jobs could be timed so quickly.")
    return lines


def _sample_in_time(configs: Sequence[JobConfig]) -> list[Cost]:
    """In a process of its own, which can be stopped in the middle of anything."""
    reader, writer = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.Process(target=_sample_all, args=(configs, writer), daemon=True)
    process.start()
    writer.close()
    deadline = time.monotonic() + _DEADLINE
    answers = []
    with suppress(EOFError):
        while reader.poll(max(deadline - time.monotonic(), 0)):
            answers.append(reader.recv())
    process.kill()
    process.join()
    for answer in answers:
        if isinstance(answer, str):
            raise InputError(f"a sample job failed: {answer}")
    return answers


def _sample_all(configs: Sequence[JobConfig], answers: Connection) -> None:
    try:
        for config in configs:
            answers.send(_sample(config))
    except Exception as error:
        answers.send(" ".join(str(error).split()) or type(error).__name__)


def _sample(config: JobConfig) -> Cost:
    """One whole job's cost, on a processor."""
    job = assemble(config)
    size = job.size
    if not isinstance(job, AuctionJob):
        repeats = min(size.repeats, _KEYWORD_REPEATS)
        small = config.with_values(repeats=repeats, points=60)
        scale = size.repeats / repeats
        figures = size.repeats * min(size.points, job.steps) * len(job.metrics)
    else:
        # A market with a fixed number of blocks is not linear in its steps.
        steps = job.steps if job.env.block_ends(job.steps) else min(job.steps, _STEPS)
        repeats = min(size.repeats, _REPEATS)
        small = config.with_values(steps=steps, repeats=repeats, points=-(-steps // 100))
        scale = job.steps / steps * size.repeats / repeats
        figures = size.repeats * len(job.learners) * min(size.points, steps) * len(job.metrics)
    small = small.with_values(device="cpu")
    # The first run pays for imports and compilation.
    simulate(small, lambda done: False)
    marks: list[tuple[float, float]] = []
    began = time.process_time()

    def progress(done: float) -> bool:
        marks.append((done, time.process_time()))
        return len(marks) < 3 or marks[-1][1] - began < _SECONDS

    simulate(small, progress)
    (first, started) = marks[0]
    (done, now) = marks[-1]
    pace = (now - started) / (done - first) if done > first else 0.0
    seconds = started - began + pace * (1 - first)
    return Cost(seconds * scale, figures * _FIGURE_BYTES)
