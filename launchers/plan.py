"""Turns cells into checked job records, before any work starts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pydantic

from bidexp.config.build import assemble
from bidexp.config.compose import Composer
from bidexp.config.instantiate import explain
from bidexp.config.job import JobConfig
from bidexp.config.jobs import AnyJob, AuctionJob
from bidexp.config.keys import label
from bidexp.config.problem import Problem, state_problem
from bidexp.interfaces import InputError
from bidexp.metrics import Metric
from bidexp.settings import Whole, settings
from bidexp.store.provenance import JobRecord, fingerprint, versions
from bidexp.trace import MOST_ROWS

from .axes import Grid
from .space import Point


@settings
class Controls:
    """The keys that steer a command rather than its jobs."""

    store: Path
    resume: Path | None
    dry_run: bool
    tracking: bool
    report: bool
    trace: Whole

    @classmethod
    def read(cls, composer: Composer, typed: Grid, first: Point) -> "Controls":
        for key, axis in typed.items():
            if axis.swept:
                raise InputError(f"{key}: one command has one value of this, so it cannot be swept")
        overrides = first.overrides | {key: axis.values[0] for key, axis in typed.items()}
        values = composer.on(first.saved).command_values(overrides)
        for key in ("store", "resume"):
            if isinstance(values[key], str | int):
                values[key] = Path(str(values[key])).expanduser().resolve()
        try:
            return cls(**values)
        except pydantic.ValidationError as error:
            raise explain(error, "", values) from error


@dataclass(frozen=True)
class Planned:
    """A job that is known to fit together."""

    point: Point
    record: JobRecord
    problem: Problem
    objectives: list[Metric]


@dataclass(frozen=True)
class Planner:
    composer: Composer
    objectives: Sequence[str]  # empty for each env's own
    trace: int
    runs_here: bool  # a cluster's machines check their own memory and devices
    #: Each method that has been planned with a GPU, and whether it would use it.
    gpu_use: dict[str, bool] = field(default_factory=dict)

    def config(self, point: Point) -> JobConfig:
        return self.composer.on(point.saved).compose(point.overrides)

    def plan(self, point: Point) -> Planned:
        """Raises `InputError` if the job cannot run."""
        config = self.config(point)
        job = assemble(config)
        if job.size.device != "cpu":
            self.gpu_use[label(config.method)] = job.uses_device
        if self.runs_here:
            job.check_machine()
        self._check_trace(job)
        record = JobRecord(config, point.cell, versions(), fingerprint(job.parts))
        names = self.objectives or [job.objective]
        objectives = [_objective(name, job, config) for name in names]
        return Planned(point, record, state_problem(config, job), objectives)

    def check_gpu_use(self) -> str:
        """Refuses a GPU that no job would use. If only some would not, returns words for that."""
        idle = ", ".join(method for method, uses in self.gpu_use.items() if not uses)
        words = (
            f"device: {idle} would not use the GPU, which runs only neural rate and policy models"
        )
        if idle and not any(self.gpu_use.values()):
            raise InputError(f"{words}; leave device=cpu")
        return f"{words}. Those jobs run on the processor." if idle else ""

    def _check_trace(self, job: AnyJob) -> None:
        if not self.trace:
            return
        if not isinstance(job, AuctionJob):
            raise InputError("trace: it has a row for each auction, and keyword jobs have none")
        if min(self.trace, job.size.repeats) * job.steps > MOST_ROWS:
            raise InputError(f"trace: a job may have {MOST_ROWS:,} rows; lower it, or steps")


def _objective(name: str, job: AnyJob, config: JobConfig) -> Metric:
    ranked = {m.name: m for m in job.metrics.values() if m.direction and m.final}
    if name not in ranked:
        who = label(config.method | {"env": config.options.env})
        raise InputError(
            f"hydra.sweeper.objectives: {who} declares no {name} to minimize or maximize; "
            f"choose from {', '.join(ranked)}"
        )
    return ranked[name]
