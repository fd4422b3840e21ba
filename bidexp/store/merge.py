"""Joins finished result folders into a new one, with one report."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from bidexp.config.keys import LEARNER_GROUPS, Config, flatten
from bidexp.interfaces import InputError
from bidexp.store.folder import Folder, Job


def merge(paths: Sequence[str | Path], store: Path | None = None) -> Folder:
    """The report pairs only jobs that ran on the same worlds, as it does within one sweep."""
    folders = [Folder.open(path) for path in paths]
    objectives = {folder.manifest["objectives"][0] for folder in folders}
    if len(objectives) != 1:
        raise InputError(f"the folders must share one objective; they have {sorted(objectives)}")
    jobs: list[Job] = []
    for folder in folders:
        if folder.manifest["status"] in ("running", "interrupted"):
            raise InputError(f"{folder.path} is not finished; resume it first")
        for job in folder.jobs():
            finished = job.outcome is not None and job.outcome.status == "finished"
            if finished and not any(_same(job, other) for other in jobs):
                jobs.append(job)
    merged = Folder.create(
        store or folders[0].path.parent,
        "merged",
        command=" ".join(["python -m bidexp merge", *(str(folder.path) for folder in folders)]),
        status="finished",
        objectives=list(objectives),
        settings={"merged": True},
        study=None,
    )
    for number, (job, cell) in enumerate(zip(jobs, _cells(jobs), strict=True)):
        copy = merged.job(number)
        shutil.copytree(job.path, copy.path, ignore=shutil.ignore_patterns("mlflow.*", "trial.*"))
        copy.plan(job.record | {"cell": cell})
    return merged


def _same(job: Job, other: Job) -> bool:
    return job.record["source"] == other.record["source"] and job.config == other.config


def _cells(jobs: Sequence[Job]) -> list[Config]:
    """For each job, the keys that tell it from the others."""
    cells = [{k: v for k, v in job.record["cell"].items() if k != "stage"} for job in jobs]
    flats = [flatten(job.config) for job in jobs]
    for key in dict.fromkeys(key for flat in flats for key in flat):
        name = key.removeprefix("options.")
        # An option explains its own keys, and a method its choice of options.
        owner = "method" if name in LEARNER_GROUPS else key.split(".")[0]
        seen: dict[str, set[str]] = {}
        for flat in flats:
            seen.setdefault(str(flat.get(f"options.{owner}")), set()).add(repr(flat.get(key)))
        swept = any(name in cell for cell in cells)
        if key != "learners" and (swept or any(len(values) > 1 for values in seen.values())):
            for cell, flat in zip(cells, flats, strict=True):
                cell |= {name: flat[key]} if key in flat else {}
    if any(cells.count(cell) > 1 for cell in cells):
        # The same config, run by different code.
        for cell, job in zip(cells, jobs, strict=True):
            cell["folder"] = job.path.parents[1].name
    return cells
