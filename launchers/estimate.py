"""A dry run: how many jobs a sweep has, and roughly what they cost."""

import io
import os
import time
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from bidexp.config.keys import Config
from bidexp.simulate import simulate

#: Jobs that are sampled, and the seconds for which each runs.
_SAMPLES, _SECONDS = 8, 0.6
#: Measured overheads: seconds of a command and of a job; bytes of the report and MLflow's tables.
_COMMAND_SECONDS, _JOB_SECONDS, _COMMAND_BYTES, _JOB_BYTES = 10.0, 0.3, 3e6, 2e5


def estimate(configs: Sequence[Config], jobs: int) -> list[str]:
    """Times the start of a few of the `configs`, and scales that to `jobs` whole ones."""
    samples = [_sample(config) for config in configs[:: -(-len(configs) // _SAMPLES) | 1]]
    seconds, size = (sum(column) / len(samples) for column in zip(*samples, strict=True))
    cpu = jobs * (seconds + _JOB_SECONDS)
    cores = min(jobs, os.cpu_count() or 1)
    disk = _COMMAND_BYTES + jobs * (_JOB_BYTES + 2 * size)
    return [
        f"Jobs:  {jobs:,}",
        f"Time:  about {cpu + _COMMAND_SECONDS:,.0f} CPU seconds, "
        f"or {cpu / cores + _COMMAND_SECONDS:,.0f} s on {cores} of this machine's cores",
        f"Disk:  about {disk / 1e6:,.0f} MB",
    ]


def _sample(config: Config) -> tuple[float, float]:
    """One whole job's CPU seconds and bytes of curves."""
    marks: list[tuple[float, float]] = []
    began = time.process_time()

    def watch(done: float, curves: object) -> bool:
        marks.append((done, time.process_time()))
        return len(marks) < 3 or marks[-1][1] - marks[0][1] < _SECONDS

    columns = simulate(config, watch).columns
    # The first stretch includes imports and compilation, so it is left out where possible.
    (start, then), (done, now) = marks[0] if len(marks) > 1 else (0.0, began), marks[-1]
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return (now - then) / (done - start or 1), file.tell() / (done or 1)
