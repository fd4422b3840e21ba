"""Runs one job's config and returns its curves."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from bidexp import loop
from bidexp.config.build import ArmJob, AuctionJob, assemble
from bidexp.config.keys import Config
from bidexp.interfaces import Array, Run
from bidexp.keywords import loop as arm_loop
from bidexp.keywords.arms import Posteriors
from bidexp.learner import ComponentError
from bidexp.tally import Point

#: Hears the share of the job that is done, and the curves of the batch of repeats in hand,
#: [recorded step][learner]. It returns False to cut the job short.
Watch = Callable[[float, list[list[Point]]], bool]
#: A batch of repeats, its last step, and its points as they come.
Batch = tuple[range, int, Iterator[list[Point]]]


class Simulation(NamedTuple):
    columns: dict[str, Array]  # a row per repeat, learner and recorded step
    means: list[str]  # the columns that are averages, not totals
    facts: Config  # what else the report should know


def simulate(config: Config, watch: Watch) -> Simulation:
    job, facts = assemble(config), Config()
    batches = (
        _arm_batches(job, facts)
        if isinstance(job, ArmJob)
        else _auction_batches(config, job, facts)
    )
    tables, going = [], True
    for repeats, steps, play in batches:
        curves = []
        with one_thread():
            for points in play:
                _check_totals(points, len(repeats), type(job.env).__name__)
                curves.append(points)
                done = repeats.start + len(repeats) * points[0].step / max(steps, 1)
                if not (going := watch(done / job.size.repeats, curves)):
                    break
        tables.append(_columns(curves, repeats))
        if not going:
            break
    columns = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    return Simulation(columns, sorted({name for one in curves[0] for name in one.means}), facts)


def _auction_batches(config: Config, job: AuctionJob, facts: Config) -> Iterator[Batch]:
    size = job.size
    facts |= job.env.facts()
    for batch in np.array_split(np.arange(size.repeats), -(-size.repeats // job.repeats_at_once)):
        repeats, fresh = range(batch[0], batch[-1] + 1), assemble(config)
        assert isinstance(fresh, AuctionJob)
        run = Run(size.horizon, size.seed, repeats, size.device)
        steps = loop.start(fresh.env, fresh.learners, run)
        yield repeats, steps, loop.play(fresh.env, fresh.learners, steps, size.points)


def _arm_batches(job: ArmJob, facts: Config) -> Iterator[Batch]:
    """Fills in `facts` after the last batch."""
    size, instance, policy = job.size, job.instance, job.policy
    posteriors, bound = Posteriors(instance.arms), job.env.bound(instance)
    policy.prepare(instance, posteriors)
    plays, batch = np.zeros(len(instance.arms)), arm_loop.batch_size(instance)
    for start in range(0, size.repeats, batch):
        run = Run(0, size.seed, range(start, min(start + batch, size.repeats)))
        beliefs = arm_loop.begin(instance, posteriors, run)
        points = arm_loop.play(beliefs, policy, run, size.points)
        known = {} if bound is None else {"lp_bound": np.full(len(run.repeats), bound)}
        marked = ([replace(point, totals=point.totals | known)] for (point,) in points)
        yield run.repeats, instance.longest, marked
        plays += beliefs.plays.sum(axis=0) / size.repeats
    ours, theirs = policy.facts(), job.env.facts(instance, lambda part: policy.allot(part, plays))
    notes = [*theirs.get("notes", ()), *ours.get("notes", ())]
    facts |= theirs | ours | {"notes": notes, "overspends": policy.overspends}


@contextmanager
def one_thread() -> Iterator[None]:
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


def _check_totals(points: list[Point], repeats: int, env: str) -> None:
    for point in points:
        for name, total in point.totals.items():
            if np.shape(total) != (repeats,):
                raise ComponentError(f"env {env}: its {name} is not shaped [repeat, auction]")
            if not np.isfinite(total).all():
                raise ComponentError(
                    f"env {env}: its {name} is NaN or infinite by step {point.step}"
                )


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
