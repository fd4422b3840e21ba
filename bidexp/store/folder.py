"""A result folder on disk. Every file appears whole or not at all."""

import json
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, Literal

import yaml
from filelock import FileLock, Timeout

from bidexp.config.keys import Config, label
from bidexp.interfaces import InputError

FORMAT_VERSION = 1


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """A scratch path that replaces `path` once it is written and on disk."""
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def exclusively(lock: Path, what: str) -> Iterator[None]:
    """Hold a lock that the system releases if the process dies."""
    try:
        held = FileLock(lock).acquire(timeout=0)
    except Timeout:
        raise InputError(f"another command is working on {what}") from None
    with held:
        yield


def write_text(path: Path, text: str) -> None:
    with atomically(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1))


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


@dataclass(frozen=True)
class Outcome:
    status: Literal["finished", "pruned", "failed"]
    seconds: float  # CPU time
    reason: str = ""
    totals: dict[str, float] = field(default_factory=dict)  # means over repeats
    means: list[str] = field(default_factory=list)  # curves that are averages, not totals
    projections: dict[str, float] = field(default_factory=dict)  # percent of the run: objective
    facts: Config = field(default_factory=dict)  # what else the components told the report


@dataclass(frozen=True)
class Job:
    """One cell of a sweep with its repeats. It has ended once it has an outcome."""

    path: Path

    @property
    def number(self) -> int:
        return int(self.path.name)

    @cached_property
    def record(self) -> Config:
        """The resolved config, with `versions`, `source`, and `cell`: the swept keys' values."""
        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        return dict(yaml.load((self.path / "config.yaml").read_bytes(), loader))

    @property
    def config(self) -> Config:
        return {k: v for k, v in self.record.items() if k not in ("versions", "source", "cell")}

    @property
    def name(self) -> str:
        """The method and what varies."""
        return label({"method": self.record["options"]["method"]} | self.record["cell"])

    @property
    def planned(self) -> bool:
        return (self.path / "config.yaml").exists()

    @property
    def ended(self) -> bool:
        return (self.path / "outcome.json").exists()

    @property
    def outcome(self) -> Outcome | None:
        return Outcome(**read_json(self.path / "outcome.json")) if self.ended else None

    @property
    def curves(self) -> Path:
        return self.path / "curves.parquet"

    @property
    def progress(self) -> Path:
        """Exists once the job has started. Its size in bytes is the percentage done."""
        return self.path / ".progress"

    @property
    def link(self) -> Path:
        """Holds the id of the job's MLflow run."""
        return self.path / "mlflow.json"

    def plan(self, record: Config) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        write_text(self.path / "config.yaml", yaml.safe_dump(record, sort_keys=False))

    def end(self, outcome: Outcome) -> None:
        write_json(self.path / "outcome.json", asdict(outcome))


@dataclass(frozen=True)
class Folder:
    """All that one command produced."""

    path: Path

    @classmethod
    def create(cls, store: Path, name: str, **manifest: Any) -> "Folder":
        store.mkdir(parents=True, exist_ok=True)
        stem = f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{re.sub(r'[^A-Za-z0-9_-]', '_', name)}"
        for attempt in count(1):
            folder = cls(store.resolve() / (stem if attempt == 1 else f"{stem}_{attempt}"))
            try:
                folder.path.mkdir()
                break
            except FileExistsError:
                continue
        start = {"format_version": FORMAT_VERSION, "id": uuid.uuid4().hex, "name": name}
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
        return dict(read_json(self.path / "manifest.json"))

    @property
    def stop(self) -> Path:
        """Tells jobs on any machine that their command has gone."""
        return self.path / ".stop"

    def claim(self) -> AbstractContextManager[None]:
        return exclusively(self.path / ".lock", str(self.path))

    def restart(self) -> None:
        self.note(status="running")
        self.stop.unlink(missing_ok=True)

    def note(self, **entries: Any) -> None:
        write_json(self.path / "manifest.json", self.manifest | entries)

    def job(self, number: int) -> Job:
        return Job(self.path / "jobs" / f"{number:03}")

    def jobs(self) -> list[Job]:
        jobs = (Job(path.parent) for path in self.path.glob("jobs/*/config.yaml"))
        return sorted(jobs, key=lambda job: job.number)
