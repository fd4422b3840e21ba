"""Runs a stored folder's jobs again, with any overrides."""

import shutil
from dataclasses import replace

from bidexp.config.keys import Config
from bidexp.store.folder import Job

from .dispatch import Dispatcher
from .plan import Planner
from .space import Point
from .strategy import GridStrategy


class RerunStrategy(GridStrategy):
    def __init__(
        self, planner: Planner, points: list[Point], originals: list[Job], suite: Config
    ) -> None:
        super().__init__(planner, points)
        self._originals = originals
        self._suite = suite

    @property
    def manifest(self) -> Config:
        return self._suite

    def begin(self, dispatcher: Dispatcher) -> None:
        super().begin(dispatcher)
        for job, original in zip(self._jobs, self._originals, strict=True):
            if not job.ended and _extends(job, original):
                shutil.copyfile(original.curves, job.first_repeats)


def _extends(job: Job, original: Job) -> bool:
    """Whether only `repeats` has grown: repeat k's world does not depend on how many there are."""
    then = original.record
    now = job.record
    repeats = then.config.values["repeats"]
    if not (original.outcome and original.outcome.status == "finished"):
        return False
    shorter = replace(now, config=now.config.with_values(repeats=repeats))
    unchanged = not then.differences(shorter) and then.versions == now.versions
    return unchanged and now.config.values["repeats"] > repeats
