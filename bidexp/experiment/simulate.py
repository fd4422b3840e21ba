"""Runs one job's config and returns its curves."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from threadpoolctl import threadpool_limits

from bidexp import loop
from bidexp.experiment.build import assemble
from bidexp.experiment.compose import Config
from bidexp.interfaces import Array, Run
from bidexp.tally import Point

#: More repeats at once than this leave the processor's cache, and gain nothing.
_BATCH = 16

#: Hears the share of the job that is done, and the curves of the batch of repeats in hand,
#: [recorded step][learner]. It returns False to cut the job short.
Watch = Callable[[float, list[list[Point]]], bool]


def simulate(config: Config, watch: Watch) -> tuple[dict[str, Array], list[str]]:
    """Columns with a row per repeat, learner and step; and which of them are averages."""
    size = assemble(config).size
    batches = np.array_split(np.arange(size.repeats), -(-size.repeats // _BATCH))
    tables = []
    for batch in batches:
        repeats = range(batch[0], batch[-1] + 1)
        job = assemble(config)
        steps = loop.start(job.env, job.learners, Run(size.steps, size.seed, repeats, size.device))
        curves, going = [], True
        with _one_thread():
            for points in loop.play(job.env, job.learners, steps, size.points):
                _refuse_nan(points)
                curves.append(points)
                done = (repeats.start + len(repeats) * points[0].step / steps) / size.repeats
                if not (going := watch(done, curves)):
                    break
        tables.append(_columns(curves, repeats))
        if not going:
            break
    columns = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    return columns, sorted({name for point in curves[0] for name in point.means})


@contextmanager
def _one_thread() -> Iterator[None]:
    """The arrays are small, so threads only get in each other's way; jobs use the cores."""
    torch = sys.modules.get("torch")
    before = torch.get_num_threads() if torch else 1
    with threadpool_limits(1):
        try:
            if torch:
                torch.set_num_threads(1)
            yield
        finally:
            if torch:
                torch.set_num_threads(before)


def _refuse_nan(points: list[Point]) -> None:
    for point in points:
        for name, total in point.totals.items():
            if not np.isfinite(total).all():
                raise FloatingPointError(f"{name} is NaN or infinite by auction {point.step}")


def _columns(curves: list[list[Point]], repeats: range) -> dict[str, Array]:
    figures = [[point.totals | point.means for point in points] for points in curves]
    steps = [points[0].step for points in curves]
    index = np.meshgrid(repeats, range(len(curves[0])), steps, indexing="ij")
    columns = dict(zip(("repeat", "agent", "step"), index, strict=True))
    if len(curves[0]) == 1:
        del columns["agent"]
    absent = np.full(len(repeats), np.nan)
    for name in dict.fromkeys(name for learner in figures[0] for name in learner):
        columns[name] = np.array([[one.get(name, absent) for one in row] for row in figures]).T
    return {name: column.ravel() for name, column in columns.items()}
