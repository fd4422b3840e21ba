"""What a job states about its figures. Only jobs of equal problems are ranked together."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from bidexp.config.job import JobConfig
from bidexp.config.keys import Config, identity
from bidexp.interfaces import BudgetRequest
from bidexp.source import digest, file_digest

if TYPE_CHECKING:
    from bidexp.config.jobs import AnyJob


@dataclass(frozen=True)
class Problem:
    worlds: Config  # the env's settings, with a hash for each file, and the run's size and seed
    budgets: list[Config | None]  # each learner's cap on spending
    objective: str  # the metric by which the env ranks methods
    baseline: str  # what regret is counted from
    #: What an interval resamples. A log has one world, so there it is blocks of time.
    sampling: Literal["repeats", "blocks"]

    @property
    def has_auctions(self) -> bool:
        """False for keywords, whose length is their budget's."""
        return "steps" in self.worlds

    @cached_property
    def key(self) -> str:
        """Equal for equal problems."""
        return digest(identity(asdict(self)).encode())


def state_problem(config: JobConfig, job: "AnyJob") -> Problem:
    from bidexp.config.jobs import AuctionJob  # loads numba, which readers of results do without

    size = job.size
    files = job.env.files()
    settings = job.env.world(config.values["env"])
    env = {key: _by_content(value, files) for key, value in settings.items()}
    worlds: Config = {"env": env, "seed": size.seed, "repeats": size.repeats}
    if not isinstance(job, AuctionJob):
        return Problem(worlds, [job.budget], job.objective, job.env.baseline(True), "repeats")

    budgets = [_cap(request, job.steps) for request in job.requests]
    baseline = job.env.baseline(any(budgets))
    if job.on_log:
        worlds = {"env": env, "steps": job.steps, "points": size.points}
        return Problem(worlds, budgets, job.env.objective, baseline, "blocks")
    return Problem(worlds | {"steps": job.steps}, budgets, job.env.objective, baseline, "repeats")


def _cap(request: BudgetRequest | None, steps: int) -> Config | None:
    """A cap on exploring alone is part of a method, and leaves the problem as it is."""
    if request is None or request.covers != "spend":
        return None
    episode = "day" if request.episode == "day" else min(request.episode or steps, steps)
    return {"total": request.total, "share": request.share, "episode": episode}


def _by_content(value: Any, files: Any) -> Any:
    if isinstance(value, str) and Path(value) in files:
        return file_digest(Path(value))
    return json.loads(json.dumps(value, default=str))
