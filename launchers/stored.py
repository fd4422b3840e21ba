"""A stored folder's jobs as the cells of a new sweep."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from bidexp.config.compose import Composer
from bidexp.config.job import JobConfig
from bidexp.config.keys import identity
from bidexp.config.saved import Saved
from bidexp.interfaces import InputError
from bidexp.store.folder import Folder, Job
from bidexp.store.provenance import JobRecord

from .space import Point, Space


def stored_points(folder: Folder, space: Space, composer: Composer) -> list[tuple[Point, Job]]:
    """Each stored job under each typed cell, once. A job that was pruned stays so."""
    jobs = [job for job in folder.jobs() if not (job.outcome and job.outcome.status == "pruned")]
    if not jobs:
        raise InputError(f"{folder.path} has no jobs to run again")
    found: dict[str, tuple[Point, Job]] = {}
    missing = []
    for job in jobs:
        saved = Saved.of(_with_files_found(job.record, folder))
        own = replace(space, composer=composer.on(saved))
        missing.append(own.missing())
        for typed in own.points():
            config = own.composer.compose(typed.overrides)
            values = config.flat()
            before = saved.config.flat()
            # A stored label holds while its key does, and follows an override of that key.
            cell = {
                key: value if values.get(key) == before.get(key) else values[key]
                for key, value in job.record.cell.items()
                if key in values or key not in before
            }
            point = Point(typed.overrides, cell | typed.cell, saved)
            # A benchmark reports each of its methods, even where two come to the same config.
            apart = cell if "suite" in folder.manifest else cell.get("folder")
            found.setdefault(identity([values, apart]), (point, job))
    for key in set.intersection(*map(set, missing)):
        raise missing[0][key]
    return list(found.values())


def _with_files_found(record: JobRecord, folder: Folder) -> JobConfig:
    """A relative path to data is taken from where the folder's command ran."""
    home = Path(folder.manifest["working_dir"] or Path.cwd())
    if home == Path.cwd():
        return record.config

    def found(node: Any) -> Any:
        if isinstance(node, dict):
            return {key: found(value) for key, value in node.items()}
        is_data = isinstance(node, str) and f"data {Path(node)}" in record.source
        return str(home / node) if is_data and (home / node).exists() else node

    return replace(record.config, values=found(record.config.values))
