"""The Python API: what the command line does, with data frames as the answer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from bidexp.analysis.results import Results
from bidexp.analysis.summary import compare_table
from bidexp.command import Command, execute
from bidexp.config.objects import Arguments
from bidexp.config.pickled import in_this_process
from bidexp.config.single import parse_values
from bidexp.interfaces import InputError
from bidexp.metrics import Direction
from bidexp.store import merge as merging
from bidexp.store.components import store_options
from bidexp.store.folder import Folder
from bidexp.tracking.tracker import stand_by


class JobsFailed(Exception):
    """Some jobs failed. `results` holds those that finished."""

    def __init__(self, results: Results) -> None:
        reasons = (f"{cell.job.record.name}: {cell.outcome.reason}" for cell in results.failed)
        super().__init__(f"{'; '.join(reasons)} (see {results.folder})")
        self.results = results


def run(
    *overrides: Any, config_dir: str | Path | None = None, progress: bool = True, **keys: Any
) -> Results:
    """Run a job or a sweep, given the overrides of the command line. No `-m` is needed.

    Keywords set top-level keys: `run("method=greedy,double_ucb", steps=5000)`. A group takes a
    component's class or instance too, and a list or a dict of them is a sweep:
    `run(method="bayes", bidder=[Mine(0.8), "bayes"])`.
    """
    arguments = Arguments.read(overrides, keys)
    stand_by(arguments.overrides)
    folders = [Path(config_dir).expanduser().resolve()] if config_dir else []
    if arguments.options:
        folders.append(store_options(arguments, _store(arguments.overrides)))
    with in_this_process(arguments.originals):
        results = execute(Command(arguments.overrides, None, folders, quiet=not progress)).results
    if results is None:
        raise InputError("dry_run: it has no results to return; use the command line")
    if results.failed:
        raise JobsFailed(results)
    return results


def compare(
    table: pd.DataFrame, metric: str = "regret", direction: Direction | None = None
) -> pd.DataFrame:
    """`Results.summary` for any table with `method`, `repeat` and this metric.

    A repeat must be the same world in every cell. Only a metric of your own needs a `direction`.
    """
    return compare_table(table, metric, direction)


def load(folder: str | Path) -> Results:
    """The results of an earlier command."""
    return Results.load(Folder.open(folder))


def merge(folders: Sequence[str | Path], store: str | Path | None = None) -> Results:
    """Join finished folders into a new one under `store`, by default beside the first."""
    from bidexp.report import publish

    results = publish(merging.merge(folders, Path(store) if store else None)).results
    assert results is not None
    return results


def _store(overrides: Sequence[str]) -> Path:
    typed = parse_values([one for one in overrides if one.lstrip("+").startswith("store=")])
    return Path(str([*typed.values()][-1]) if typed else "outputs").expanduser().resolve()
