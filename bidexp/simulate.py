"""Runs one job's config and returns its curves."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, repeat

import numpy as np
from threadpoolctl import threadpool_limits

from bidexp.config.build import assemble
from bidexp.config.job import JobConfig
from bidexp.config.jobs import AccountJob, AnyJob, ArmJob, AuctionJob
from bidexp.config.keys import Config
from bidexp.config.problem import Problem, state_problem
from bidexp.interfaces import Allowance, Array, ComponentError, Run
from bidexp.keywords import loop as keyword_loop
from bidexp.keywords import trial
from bidexp.keywords.arms import Posteriors
from bidexp.loop import Loop
from bidexp.metrics import INDEX, Metric
from bidexp.tally import Point
from bidexp.trace import Trace

#: Hears the share of the job that is done. It returns False to cut the job short.
Progress = Callable[[float], bool]

_ACCOUNTS_AT_ONCE = 500


@dataclass(frozen=True)
class Batch:
    """Repeats that run together."""

    repeats: range
    steps: int
    points: Iterator[list[Point]]  # [recorded step][learner], as they come


@dataclass
class Simulation:
    problem: Problem
    columns: dict[str, Array] = field(default_factory=dict)  # [repeat × learner × recorded step]
    metrics: dict[str, Metric] = field(default_factory=dict)
    facts: Config = field(default_factory=dict)  # what else the report should know

    @property
    def repeats(self) -> int:
        return int(self.columns["repeat"][-1]) + 1

    def add(self, curves: list[list[Point]], repeats: range) -> None:
        """A batch's points, [recorded step][learner]."""
        for point in curves[-1]:
            self.metrics = _agreed(self.metrics, point.metrics)
        for name, column in _columns(curves, repeats, list(self.metrics)).items():
            self.columns[name] = np.concatenate([self.columns.get(name, column[:0]), column])


def simulate(
    config: JobConfig,
    progress: Progress = lambda done: True,
    go_on: Callable[[Simulation], bool] | None = None,
    trace: Trace | None = None,
    done_before: Mapping[str, Array] | None = None,
    build: Callable[[JobConfig], AnyJob] = assemble,
) -> Simulation:
    """`go_on` is asked after each batch of repeats, and makes the first ones small.

    `done_before` has the columns of the job's first repeats, which are then not run again.
    """
    job = build(config)
    job.check_machine()
    simulation = Simulation(state_problem(config, job))
    if isinstance(job, ArmJob):
        # Its advice draws on every repeat's plays, which curves do not hold.
        batches = _arm_batches(job, simulation.facts)
    elif isinstance(job, AccountJob):
        simulation.facts = job.env.account_facts(job.policy, job.total)
        batches = _account_batches(job)
    else:
        simulation.facts = job.env.facts()
        simulation.columns = dict(done_before or {})
        remaining = range(simulation.repeats if done_before else 0, job.size.repeats)
        groups = _split(remaining, job.repeats_at_once, staged=go_on is not None)
        # Each batch gets components of its own.
        jobs = chain([job], map(build, repeat(config)))
        batches = map(partial(_auction_batch, trace=trace), groups, jobs)
    for batch in batches:
        curves = []
        going = True
        with one_thread():
            for points in batch.points:
                _check_figures(points, len(batch.repeats), type(job.env).__name__)
                curves.append(points)
                share = points[0].step / max(batch.steps, 1)
                done = batch.repeats.start + len(batch.repeats) * share
                if not (going := progress(done / job.size.repeats)):
                    break
        simulation.add(curves, batch.repeats)
        unfinished = batch.repeats.stop < job.size.repeats
        if not going or (unfinished and go_on and not go_on(simulation)):
            break
    if isinstance(job, AuctionJob) and job.on_log:
        simulation.facts["learns"] = job.learners[0].learns
        simulation.facts["notes"] = [*simulation.facts.get("notes", ()), *_cold_starts(job)]
    return simulation


def _cold_starts(job: AuctionJob) -> Iterator[str]:
    learner = job.learners[0]
    for group in ("allocator", "bidder") if "past" in job.env.offers() else ():
        part = learner.components[group]
        if part.next_update(0) and not part.warm_starts:
            name = type(part).__name__
            yield f"{name} was not shown the training log, since it does not set `warm_starts`."


def _split(repeats: range, at_once: int, staged: bool) -> Iterator[range]:
    """Even batches or, if `staged`, two repeats and then as many again as there have been."""
    start = repeats.start
    while start < repeats.stop:
        left = repeats.stop - start
        size = -(-left // -(-left // at_once))
        if staged and left > max(start, 2) + 1:
            size = min(size, max(start, 2))
        yield range(start, start + size)
        start += size


def _auction_batch(repeats: range, job: AnyJob, trace: Trace | None) -> Batch:
    assert isinstance(job, AuctionJob)
    size = job.size
    loop = Loop(job.env, job.learners, Run(size.horizon, size.seed, repeats, size.device))
    marks = loop.marks(size.points)
    allowance = loop.seats[0].ledger.allowance
    if job.on_log and allowance is not None:
        marks = _at_episode_ends(marks, allowance)
    traced = trace is not None and repeats.start < trace.repeats
    callback = partial(trace.add, repeats) if trace and traced else None
    return Batch(repeats, loop.steps, loop.play(marks, callback))


def _at_episode_ends(marks: list[int], allowance: Allowance) -> list[int]:
    """A log's intervals need blocks of whole episodes, so each end takes the nearest mark."""
    *inner, steps = marks
    if allowance.edges is not None:
        return sorted({*inner, *allowance.edges[1:].tolist()})
    episode = allowance.episode
    moved = {round(mark / episode) * episode for mark in inner}
    spacing = steps / len(marks)
    if episode > spacing:
        ends = range(episode, steps, episode)
        kept = [mark for mark in inner if min(mark % episode, -mark % episode) >= spacing / 2]
        return sorted({*kept, *ends, steps})
    return sorted({end for end in moved if 0 < end < steps} | {steps})


def _arm_batches(job: ArmJob, facts: Config) -> Iterator[Batch]:
    """Fills in `facts` after the last batch."""
    size = job.size
    instance = job.instance
    policy = job.policy
    posteriors = Posteriors(instance.arms)
    bound = job.env.bound(instance)
    policy.prepare(instance, posteriors)
    plays = np.zeros(len(instance.arms))
    at_once = keyword_loop.batch_size(instance)
    for start in range(0, size.repeats, at_once):
        run = Run(0, size.seed, range(start, min(start + at_once, size.repeats)))
        beliefs = keyword_loop.begin(instance, posteriors, run)
        points = keyword_loop.play(beliefs, policy, run, size.points, bound)
        yield Batch(run.repeats, instance.longest, points)
        plays += beliefs.plays.sum(axis=0) / size.repeats
    of_policy = policy.facts()
    of_env = job.env.facts(instance, lambda part: policy.allot(part, plays))
    notes = [*of_env.get("notes", ()), *of_policy.get("notes", ())]
    facts |= of_env | of_policy | {"notes": notes, "overspends": policy.overspends}


def _account_batches(job: AccountJob) -> Iterator[Batch]:
    for repeats in _split(range(job.size.repeats), _ACCOUNTS_AT_ONCE, staged=False):
        run = Run(0, job.size.seed, repeats)
        yield Batch(repeats, 1, trial.play(job.env, job.policy, job.total, run))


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


def _check_figures(points: list[Point], repeats: int, env: str) -> None:
    for point in points:
        for name, figure in point.figures.items():
            if np.shape(figure) != (repeats,):
                raise ComponentError(f"env {env}: its {name} is not shaped [repeat, auction]")
            if point.metrics[name].aggregation == "sum" and not np.isfinite(figure).all():
                raise ComponentError(
                    f"env {env}: its {name} is NaN or infinite by step {point.step}"
                )


def _agreed(known: dict[str, Metric], learner: dict[str, Metric]) -> dict[str, Metric]:
    """One declaration for all learners. A bound that holds for only some is dropped."""
    merged = known | learner
    for name in known.keys() & learner.keys():
        if known[name].high != learner[name].high:
            merged[name] = replace(known[name], high=None)
    return merged


def _columns(curves: list[list[Point]], repeats: range, names: Sequence[str]) -> dict[str, Array]:
    steps = [points[0].step for points in curves]
    learners = range(len(curves[0]))
    columns = dict(zip(INDEX, np.meshgrid(repeats, learners, steps, indexing="ij"), strict=True))
    if len(learners) == 1:
        del columns["agent"]
    absent = np.full(len(repeats), np.nan)
    for name in names:
        figures = [[point.figures.get(name, absent) for point in points] for points in curves]
        columns[name] = np.array(figures).T
    return {name: column.ravel() for name, column in columns.items()}
