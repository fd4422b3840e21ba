"""A result folder on disk."""

import os
import re
import shutil
import uuid
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, Literal

import yaml

from bidexp.config.keys import Config
from bidexp.config.problem import Problem
from bidexp.interfaces import InputError
from bidexp.metrics import Metric
from bidexp.store import migration
from bidexp.store.files import exclusively, read_json, write_json, write_text
from bidexp.store.provenance import JobRecord

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Outcome:
    status: Literal["finished", "pruned", "failed"]
    seconds: float  # CPU time
    reason: str = ""
    totals: dict[str, float] = field(default_factory=dict)  # final figures, as means over repeats
    running_means: dict[str, float] = field(default_factory=dict)  # repeats so far: objective
    facts: Config = field(default_factory=dict)  # what else the components told the report
    metrics: list[Metric] = field(default_factory=list)
    problem: Problem | None = None  # a failed job states none

    @classmethod
    def from_stored(cls, stored: Config) -> "Outcome":
        metrics = [Metric(**metric) for metric in stored.get("metrics", ())]
        problem = stored.get("problem") and Problem(**stored["problem"])
        fields: Config = stored | {"metrics": metrics, "problem": problem}
        return cls(**fields)


@dataclass(frozen=True)
class Job:
    """One cell of a sweep with its repeats. It has ended once it has an outcome."""

    path: Path

    @property
    def number(self) -> int:
        return int(self.path.name)

    @cached_property
    def record(self) -> JobRecord:
        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        stored = yaml.load((self.path / "config.yaml").read_bytes(), loader)
        return JobRecord.from_stored(migration.record(stored))

    @property
    def planned(self) -> bool:
        return (self.path / "config.yaml").exists()

    @property
    def ended(self) -> bool:
        return (self.path / "outcome.json").exists()

    @property
    def outcome(self) -> Outcome | None:
        if not self.ended:
            return None
        stored = read_json(self.path / "outcome.json")
        if "metrics" not in stored:
            objective = read_json(self.path.parents[1] / "manifest.json")["objectives"][0]
            stored = migration.outcome(stored, self.record.stored(), self.curves, objective)
        return Outcome.from_stored(stored)

    @property
    def curves(self) -> Path:
        return self.path / "curves.parquet"

    @property
    def trace(self) -> Path:
        return self.path / "trace.parquet"

    @property
    def first_repeats(self) -> Path:
        """The curves of the repeats that a rerun takes over, until the job has ended."""
        return self.path / ".first_repeats.parquet"

    @property
    def stopped(self) -> Path:
        """Exists if a scheduler has stopped the job."""
        return self.path / ".stopped"

    @property
    def progress(self) -> Path:
        """Exists once the job has started. Its size in bytes is the percentage done."""
        return self.path / ".progress"

    @property
    def link(self) -> Path:
        """Holds the id of the job's MLflow run."""
        return self.path / "mlflow.json"

    def plan(self, record: JobRecord) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        write_text(self.path / "config.yaml", yaml.safe_dump(record.stored(), sort_keys=False))

    def copy_from(self, other: "Job", record: JobRecord) -> None:
        """Take over an ended job's results, in today's format and under a new cell."""
        assert other.outcome is not None
        self.plan(record)
        shutil.copyfile(other.curves, self.curves)
        if other.trace.exists():
            shutil.copyfile(other.trace, self.trace)
        self.end(other.outcome)

    def end(self, outcome: Outcome) -> None:
        write_json(self.path / "outcome.json", asdict(outcome))


@dataclass(frozen=True)
class Folder:
    """All that one command produced."""

    path: Path

    @classmethod
    def create(cls, store: Path, name: str, path: Path | None, **manifest: Any) -> "Folder":
        """At `path`, or else under a new name in the store."""
        if path is not None and path.exists() and (path.is_file() or any(path.iterdir())):
            raise InputError(f"{path} is not empty; choose another folder, or add resume=<folder>")
        store.mkdir(parents=True, exist_ok=True)
        folder = cls(path or _new_path(store.resolve(), name))
        folder.path.mkdir(parents=True, exist_ok=True)
        start = {"format_version": FORMAT_VERSION, "id": uuid.uuid4().hex, "name": name}
        if path is not None:
            start["store"] = os.path.relpath(store.resolve(), path)
        write_json(folder.path / "manifest.json", start | manifest)
        return folder

    @classmethod
    def open(cls, path: str | Path) -> "Folder":
        folder = cls(Path(path).expanduser().resolve())
        if not (folder.path / "manifest.json").is_file():
            raise InputError(f"{path} is not a result folder: it has no manifest.json")
        if (version := folder.manifest["format_version"]) > FORMAT_VERSION:
            raise InputError(f"{path} has format version {version}, which needs a newer bidexp")
        return folder

    @classmethod
    def find(cls, path: str) -> "Folder | None":
        """The folder, unless it has been moved or deleted."""
        return cls.open(path) if Path(path, "manifest.json").is_file() else None

    @property
    def manifest(self) -> Config:
        return migration.manifest(read_json(self.path / "manifest.json"))

    @property
    def store(self) -> Path:
        """Where its MLflow database and its studies are."""
        return (self.path / str(self.manifest.get("store", ".."))).resolve()

    @property
    def slug(self) -> str:
        """A name for it that no other folder of its store has."""
        name = re.sub(r"[^\w.-]", "_", self.path.name).lstrip(".-")
        return f"{name}_{self.manifest['id'][:6]}" if "store" in self.manifest else name

    @property
    def chosen_objectives(self) -> list[str]:
        """Those that the user named. Without any, each env ranks by its own."""
        return list(self.manifest["objectives"])

    @property
    def stop(self) -> Path:
        """Tells jobs on any machine that their command has gone."""
        return self.path / ".stop"

    @property
    def tuning(self) -> "Folder":
        """Holds a benchmark's trials, which are no part of its results."""
        return Folder(self.path / "tuning")

    def claim(self) -> AbstractContextManager[None]:
        return exclusively(self.path / ".lock", str(self.path))

    @property
    def busy(self) -> bool:
        """Whether a command is working on it now."""
        with suppress(InputError), self.claim():
            return False
        return True

    def restart(self) -> None:
        """Jobs that failed are to be run again."""
        self.note(status="running")
        self.stop.unlink(missing_ok=True)
        for job in self.jobs():
            job.stopped.unlink(missing_ok=True)
            if job.outcome is not None and job.outcome.status == "failed":
                for name in ("outcome.json", "traceback.txt", job.progress.name):
                    (job.path / name).unlink(missing_ok=True)

    def note(self, **entries: Any) -> None:
        write_json(self.path / "manifest.json", self.manifest | entries)

    def job(self, number: int) -> Job:
        return Job(self.path / "jobs" / f"{number:03}")

    def jobs(self) -> list[Job]:
        jobs = (Job(path.parent) for path in self.path.glob("jobs/*/config.yaml"))
        return sorted(jobs, key=lambda job: job.number)

    def borrowed(self) -> list[Job]:
        """Copies of a continued study's best trials, which earlier commands ran."""
        return [Job(path.parent) for path in sorted(self.path.glob("earlier/*/outcome.json"))]

    def borrow(self, job: Job, record: JobRecord) -> Job:
        for copy in self.borrowed():
            if copy.record == record:
                return copy
        copy = Job(self.path / "earlier" / f"{len(self.borrowed()):03}")
        copy.copy_from(job, record)
        return copy

    def name_of(self, job: Job) -> str:
        return job.path.relative_to(self.path).as_posix()


def _new_path(store: Path, name: str) -> Path:
    """Created here, so that two commands in the same second do not share it."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:80]
    stem = f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{plain}"
    for attempt in count(1):
        path = store / (stem if attempt == 1 else f"{stem}_{attempt}")
        with suppress(FileExistsError):
            path.mkdir()
            break
    return path
