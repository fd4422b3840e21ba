"""What a command produced, as data frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from bidexp.analysis.comparisons import Comparison, comparisons
from bidexp.analysis.scores import Scores
from bidexp.analysis.summary import summarise
from bidexp.interfaces import InputError
from bidexp.store.cells import Cell, keys_of, stack
from bidexp.store.files import atomically
from bidexp.store.folder import Folder, Job
from bidexp.store.spreadsheet import write_csv
from bidexp.store.traces import gather_traces


@dataclass(frozen=True)
class Results:
    """`summary`, `results`, `curves` and `benchmark` are the folder's files of those names."""

    folder: Path
    cells: Sequence[Cell]

    @classmethod
    def load(cls, folder: Folder) -> "Results":
        return cls(folder.path, _ended(folder.jobs()))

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
        return keys_of(self.cells)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """They include a continued study's best trials, whichever command ran them."""
        borrowed = _ended(Folder(self.folder).borrowed())
        return comparisons(
            [*borrowed, *self.finished], next(iter(self.manifest["objectives"]), None)
        )

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row per cell, best first within each comparison, with its interval and verdict."""
        ranked = [cell for comparison in self.comparisons for cell in comparison.cells]
        return summarise(self.comparisons, keys_of([*self.cells, *ranked]))

    @cached_property
    def scores(self) -> Scores | None:
        return Scores.of(self.manifest, self.comparisons)

    @property
    def benchmark(self) -> pd.DataFrame:
        """A row per method and market, with its score and interval."""
        if self.scores is None:
            raise InputError(f"{self.folder} has no scores; run +experiment=benchmark")
        return self.scores.frame()

    @cached_property
    def results(self) -> pd.DataFrame:
        """A row per finished job and repeat."""
        return stack(self.finished, [cell.totals for cell in self.finished], self.keys)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The same per recorded step, with pruned jobs as far as they got."""
        ran = [cell for cell in self.cells if cell.outcome.status != "failed"]
        return stack(ran, [cell.curves for cell in ran], self.keys)

    def save(self) -> None:
        write_csv(self.summary, self.folder / "summary.csv")
        write_csv(self.results, self.folder / "results.csv")
        if self.scores:
            write_csv(self.benchmark, self.folder / "benchmark.csv")
        with atomically(self.folder / "curves.parquet") as scratch:
            self.curves.to_parquet(scratch, index=False)
        gather_traces(self.finished, self.keys, self.folder / "trace.parquet")


def _ended(jobs: Sequence[Job]) -> list[Cell]:
    outcomes = ((job, job.outcome) for job in jobs)
    return [Cell(job, outcome) for job, outcome in outcomes if outcome]
