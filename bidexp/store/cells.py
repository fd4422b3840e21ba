"""A job that has ended, read back as tables and arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bidexp.config.job import JobConfig
from bidexp.config.keys import spell
from bidexp.config.problem import Problem
from bidexp.interfaces import Array
from bidexp.metrics import INDEX, Metric
from bidexp.store.curves import by_repeat
from bidexp.store.folder import Job, Outcome


@dataclass(frozen=True, eq=False)
class Cell:
    job: Job
    outcome: Outcome

    @cached_property
    def values(self) -> dict[str, Any]:
        """The method, the groups that replace its own, and the swept keys. Lists become text."""
        record = self.job.record
        values = record.config.method | record.cell
        return {k: spell(v) if isinstance(v, list | dict) else v for k, v in values.items()}

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        return {metric.name: metric for metric in self.outcome.metrics}

    @property
    def problem(self) -> Problem:
        assert self.outcome.problem is not None, "a failed job states no problem"
        return self.outcome.problem

    @property
    def failure(self) -> str:
        """Why it failed, in a line."""
        return f"job {self.job.number} ({self.job.record.name}) failed: {self.outcome.reason}"

    @cached_property
    def curves(self) -> pd.DataFrame:
        return pd.read_parquet(self.job.curves)

    @cached_property
    def steps(self) -> Array:
        """The recorded steps."""
        return np.unique(self.curves["step"])

    @cached_property
    def totals(self) -> pd.DataFrame:
        """A row per repeat, and per agent where there are several learners."""
        last = self.curves[self.curves["step"] == self.steps[-1]]
        windows = [name for name, metric in self.metrics.items() if not metric.final]
        return last.drop(columns=["step", *windows])

    @property
    def learners(self) -> Sequence[JobConfig]:
        config = self.job.record.config
        return config.learners or [config] * len(self.problem.budgets)

    def curve(self, name: str) -> Array:
        """A metric of all learners together, [repeat, recorded step]."""
        return by_repeat(self.curves, self.metrics[name])


def keys_of(cells: Sequence[Cell]) -> list[str]:
    """`method`, and every other key that some cell is labelled by."""
    return list(dict.fromkeys(["method", *(key for cell in cells for key in cell.values)]))


def varying(cells: Sequence[Cell]) -> list[str]:
    return [key for key in keys_of(cells) if len({cell.values.get(key) for cell in cells}) > 1]


def key_frame(rows: Sequence[dict[str, Any]], keys: Sequence[str]) -> pd.DataFrame:
    """Labels as columns. One that mixes text and numbers becomes text, which Parquet can hold."""
    frame = pd.DataFrame(rows, columns=keys)
    for key in frame.columns[frame.dtypes == "object"]:
        frame[key] = frame[key].map(str, na_action="ignore")
    return frame


def stack(cells: Sequence[Cell], frames: Sequence[pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    """Each cell's rows of figures, behind its labels."""
    if not cells:
        return pd.DataFrame(columns=[*keys, "repeat"])
    labels: list[dict[str, Any]] = []
    label_of_row = []
    for cell, frame in zip(cells, frames, strict=True):
        agents = frame["agent"].to_numpy() if "agent" in frame else np.zeros(len(frame), int)
        label_of_row.append(len(labels) + agents)
        labels += [cell.values | learner.method for learner in cell.learners]
    keys = list(dict.fromkeys([*keys, *(key for row in labels for key in row)]))
    left = key_frame(labels, keys).iloc[np.concatenate(label_of_row)].reset_index(drop=True)
    figures = pd.concat(frames, ignore_index=True)
    # A swept `budget` group would collide with the total of the same name.
    figures = figures.rename(columns={key: f"{key}_total" for key in keys})
    order = dict.fromkeys([*(name for name in INDEX if name in figures), *figures.columns])
    return pd.concat([left, figures[list(order)]], axis=1)
