"""Gathers the jobs of result folders into data frames."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bidexp.analysis.intervals import over_learners
from bidexp.config.keys import spell
from bidexp.interfaces import Array
from bidexp.store.folder import Folder, Job, Outcome, atomically

_INDEX = ["repeat", "agent", "step"]


@dataclass(frozen=True)
class Cell:
    """A job that has ended."""

    job: Job
    outcome: Outcome

    @cached_property
    def values(self) -> dict[str, Any]:
        """The method and the swept keys, with lists spelt as text."""
        values = {"method": self.job.record["options"]["method"], **self.job.record["cell"]}
        return {k: spell(v) if isinstance(v, list | dict) else v for k, v in values.items()}

    @cached_property
    def curves(self) -> pd.DataFrame:
        return pd.read_parquet(self.job.curves)

    @cached_property
    def totals(self) -> pd.DataFrame:
        """A row per repeat, and per agent where there are several learners."""
        last = self.curves[self.curves["step"] == self.curves["step"].max()]
        return last.drop(columns=["step", *self.outcome.means])

    def curve(self, name: str) -> tuple[Array, Array]:
        """The recorded steps, and a figure at each, [repeat, step]."""
        steps = np.unique(self.curves["step"])
        samples = (
            self.curves[name].to_numpy(float).reshape(self.job.record["repeats"], -1, len(steps))
        )
        return steps, over_learners(samples, average=name in self.outcome.means)

    def total(self, name: str) -> Array:
        """Samples whose mean is a figure at the end of the run: one for each repeat.

        Repeats of a log all face the same auctions, so there the samples are the jackknife's
        pseudo-values over blocks of time.
        """
        curve = self.curve(name)[1]
        if self.outcome.facts.get("log"):
            return np.asarray(np.diff(curve.mean(axis=0), prepend=0) * curve.shape[1])
        return curve[:, -1]

    @property
    def methods(self) -> list[str]:
        """Each learner's method."""
        record, agents = self.job.record, self.curves.get("agent", pd.Series([0])).nunique()
        return [node["options"]["method"] for node in record.get("learners") or [record] * agents]

    @cached_property
    def world(self) -> str:
        """Equal for cells whose repeats face the same auctions under the same limits."""
        record = self.job.record
        env = {key: value for key, value in record["env"].items() if not key.endswith("path")}
        if isinstance(env.get("agents"), list):
            env["advertisers"], env["agents"] = len(env["agents"]), None
        limits = {key: record["budget"].get(key) for key in ("total", "share", "episode")}
        data = sorted(value for key, value in record["source"].items() if key.startswith("data "))
        size = [record[key] for key in ("seed", "steps", "repeats")]
        size += [record["points"]] * bool(self.outcome.facts.get("log"))  # its blocks are paired
        return json.dumps([env, size, limits, data], sort_keys=True)


@dataclass(frozen=True)
class Results:
    """What a command produced. `results` and `curves` are its two files, as data frames."""

    folder: Path
    cells: Sequence[Cell]

    @classmethod
    def load(cls, folder: Folder) -> "Results":
        ended = ((job, job.outcome) for job in folder.jobs())
        return cls(folder.path, [Cell(job, outcome) for job, outcome in ended if outcome])

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return Folder(self.folder).manifest

    @cached_property
    def finished(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.outcome.status == "finished"]

    @property
    def failed(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.outcome.status == "failed"]

    @cached_property
    def keys(self) -> list[str]:
        """`method` and the swept keys."""
        return list(dict.fromkeys(["method", *(k for cell in self.cells for k in cell.values)]))

    @cached_property
    def results(self) -> pd.DataFrame:
        """A row per finished job and repeat."""
        return self._stack([(cell, cell.totals) for cell in self.finished])

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The same per recorded step, with pruned jobs as far as they got."""
        ran = [cell for cell in self.cells if cell.outcome.status != "failed"]
        return self._stack([(cell, cell.curves) for cell in ran])

    def save(self) -> None:
        write_csv(self.results, self.folder / "results.csv")
        with atomically(self.folder / "curves.parquet") as scratch:
            self.curves.to_parquet(scratch, index=False)

    def _stack(self, frames: Sequence[tuple[Cell, pd.DataFrame]]) -> pd.DataFrame:
        if not frames:
            return pd.DataFrame(columns=[*self.keys, "repeat"])
        figures = pd.concat([frame for _, frame in frames], ignore_index=True)
        keys = pd.DataFrame([cell.values for cell, _ in frames], columns=self.keys)
        for key in keys.columns[keys.dtypes == "object"]:
            keys[key] = keys[key].map(str, na_action="ignore")
        # A swept `budget` group would collide with the total of the same name.
        figures = figures.rename(columns={key: f"{key}_total" for key in self.keys})
        keys = keys.loc[keys.index.repeat([len(frame) for _, frame in frames])]
        keys = keys.reset_index(drop=True)
        if "agent" in figures:
            agents = ((c.methods, frame.get("agent", [0] * len(frame))) for c, frame in frames)
            keys["method"] = [methods[agent] for methods, column in agents for agent in column]
        order = [*(name for name in _INDEX if name in figures), *figures.columns]
        return pd.concat([keys, figures[list(dict.fromkeys(order))]], axis=1)


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    frame = frame.copy()
    for name in frame.select_dtypes(["object", "str"]):
        frame[name] = frame[name].replace(r"^([=+\-@\t\r])", r"'\1", regex=True)
    # Excel reads UTF-8 only behind a byte-order mark, which plain ASCII can do without.
    text = frame.to_csv(index=False, lineterminator="\n")
    with atomically(path) as scratch:
        scratch.write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig")
