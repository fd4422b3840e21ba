"""Starts the process that mirrors result folders to MLflow.

A process of its own keeps MLflow's start-up, hangs and crashes away from the results, and
outlives a killed command just long enough to mark its runs as killed. Loading MLflow takes
seconds, so the process starts before it is needed, and then serves a Python session's next command.
"""

import atexit
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from bidexp.store.folder import Folder
from bidexp.store.provenance import without_secrets
from bidexp.tracking.addresses import ENVIRONMENT


class Follower:
    """The process. It reads a line of folders, and follows them until it reads another line."""

    def __init__(self) -> None:
        self._surroundings = _surroundings()
        self._database: tuple[Path, int] | None = None
        self.process = subprocess.Popen(
            [sys.executable, "-m", "bidexp.tracking.follower"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=ENVIRONMENT | dict(os.environ),
            text=True,
            start_new_session=True,  # out of reach of Ctrl-C
        )

    def can_serve(self, store: Path) -> bool:
        """MLflow keeps the first database that it opens."""
        same = self._surroundings == _surroundings() and self._database in (None, _database(store))
        return same and self.process.poll() is None

    def tell(self, line: str) -> None:
        assert self.process.stdin is not None
        with suppress(BrokenPipeError):
            print(line, file=self.process.stdin, flush=True)

    def finish(self, store: Path) -> str | None:
        """Wait for the last upload. Returns what went wrong, if anything did."""
        assert self.process.stdout is not None
        self.tell("")
        answer = self.process.stdout.readline()
        self._database = _database(store)
        return json.loads(answer) if answer else "the tracking store does not answer"

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()


_IDLE: list[Follower] = []


def stand_by(overrides: Sequence[str]) -> None:
    """Have MLflow loaded while a command is being checked, unless it plainly has no use for it."""
    untracked = {"tracking=false", "dry_run=true"} & {override.lower() for override in overrides}
    if not (_IDLE or untracked):
        _IDLE.append(Follower())


@atexit.register
def _stop_idle() -> None:
    while _IDLE:
        _IDLE.pop().stop()


class Tracker:
    """Follows `folder` until closed. `earlier` folders are brought up to date first."""

    def __init__(self, folder: Folder, earlier: Sequence[Folder] = ()) -> None:
        self._store = folder.store
        if not all(follower.can_serve(self._store) for follower in _IDLE):
            _stop_idle()
        self._follower = _IDLE.pop() if _IDLE else Follower()
        paths = self._store, *(one.path for one in (*earlier, folder))
        self._follower.tell(json.dumps(list(map(str, paths))))

    @property
    def running(self) -> bool:
        return self._follower.process.poll() is None

    def close(self) -> str | None:
        """Returns what went wrong, if anything did."""
        if (fault := self._follower.finish(self._store)) is None:
            _IDLE.append(self._follower)
            return None
        self._follower.stop()
        return without_secrets(fault)


def upload(folder: Folder) -> None:
    """Bring MLflow up to date with a folder that no command is working on."""
    with folder.claim():
        if (fault := Tracker(folder).close()) is not None:
            raise OSError(f"MLflow was not updated: {fault}")


def _surroundings() -> tuple[int, Path, dict[str, str]]:
    # Numerical libraries set KMP_ variables as they load.
    variables = {name: value for name, value in os.environ.items() if not name.startswith("KMP_")}
    return os.getpid(), Path.cwd(), variables


def _database(store: Path) -> tuple[Path, int]:
    """It tells a database from a new one in the same place."""
    file = store / "mlflow.db"
    return store, file.stat().st_ino if file.exists() else 0
