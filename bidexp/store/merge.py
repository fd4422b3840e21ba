"""Joins finished result folders into a new one, with one report."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bidexp.config.keys import LEARNER_GROUPS, Config
from bidexp.interfaces import InputError
from bidexp.store.folder import Folder, Job


def merge(paths: Sequence[str | Path], store: Path | None = None) -> Folder:
    """The report ranks together only jobs of the same problem, as it does within one sweep."""
    folders = [Folder.open(path) for path in paths]
    jobs: list[Job] = []
    for folder in folders:
        if folder.manifest["status"] in ("running", "interrupted"):
            raise InputError(f"{folder.path} is not finished; resume it first")
        for job in folder.jobs():
            finished = job.outcome is not None and job.outcome.status == "finished"
            if finished and not any(_same(job, other) for other in jobs):
                jobs.append(job)
    searched = [folder.manifest["objectives"] for folder in folders]
    objectives = searched[0] if searched.count(searched[0]) == len(searched) else []
    benchmark = _shared_suite(folders)
    merged = Folder.create(
        store or folders[0].store,
        "merged",
        None,
        command=shlex.join(
            ["python", "-m", "bidexp", "merge", *(str(folder.path) for folder in folders)]
        ),
        status="finished",
        objectives=objectives,
        settings={"merged": True},
        study=None,
        config_dirs=list(dict.fromkeys(p for f in folders for p in f.manifest["config_dirs"])),
        working_dir=folders[0].manifest["working_dir"],
        **benchmark,
    )
    cells = [dict(job.record.cell) for job in jobs] if benchmark else _cells(jobs)
    _tell_apart(cells, jobs)
    for number, (job, cell) in enumerate(zip(jobs, cells, strict=True)):
        merged.job(number).copy_from(job, replace(job.record, cell=cell))
    return merged


def _same(job: Job, other: Job) -> bool:
    first = job.record
    second = other.record
    # A benchmark reports each of its methods, even where two come to the same config.
    apart = "market" in first.cell and first.name != second.name
    return first.source == second.source and first.config == second.config and not apart


def _cells(jobs: Sequence[Job]) -> list[Config]:
    """For each job, the keys that tell it from the others."""
    cells = [{k: v for k, v in job.record.cell.items() if k != "stage"} for job in jobs]
    flats = [replace(job.record.config, learners=()).flat() for job in jobs]
    for key in dict.fromkeys(key for flat in flats for key in flat):
        if any(key in cell for cell in cells) or _unexplained(key, flats):
            for cell, flat in zip(cells, flats, strict=True):
                if key in flat:
                    cell[key] = flat[key]
    return cells


def _tell_apart(cells: Sequence[Config], jobs: Sequence[Job]) -> None:
    """Jobs of one label, such as one config run by different code, are named by their folders."""
    labels = [job.record.config.method | cell for cell, job in zip(cells, jobs, strict=True)]
    if any(labels.count(one) > 1 for one in labels):
        for cell, job in zip(cells, jobs, strict=True):
            cell["folder"] = job.path.parents[1].name


def _shared_suite(folders: Sequence[Folder]) -> Config:
    """Benchmarks on one suite make one benchmark."""
    suites = [folder.manifest.get("suite") for folder in folders]
    if not suites[0] or suites.count(suites[0]) < len(suites):
        return {}
    misfits = [misfit for folder in folders for misfit in folder.manifest["misfits"]]
    return {"suite": suites[0], "misfits": misfits}


def _unexplained(key: str, flats: Sequence[Config]) -> bool:
    """Whether a key varies under one owner: an option owns its keys, and a method its options."""
    owner = "method" if key in LEARNER_GROUPS else key.rpartition(".")[0].split(".")[0]
    seen: dict[str, set[str]] = {}
    for flat in flats:
        values = seen.setdefault(str(flat.get(owner)), set())
        values.add(repr(flat.get(key)))
    return any(len(values) > 1 for values in seen.values())
