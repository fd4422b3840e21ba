"""Starts the process that mirrors result folders to MLflow.

A process of its own keeps MLflow's start-up, hangs and crashes away from the results, and
outlives a killed command just long enough to mark its runs as killed.
"""

import os
import subprocess
import sys
from collections.abc import Sequence

from bidexp.store.folder import Folder
from bidexp.store.provenance import without_secrets
from bidexp.tracking.addresses import ENVIRONMENT


class Tracker:
    """Follows `folder` until closed. `earlier` folders are brought up to date first."""

    def __init__(self, folder: Folder, earlier: Sequence[Folder] = ()) -> None:
        paths = [str(one.path) for one in (*earlier, folder)]
        self._process = subprocess.Popen(
            [sys.executable, "-m", "bidexp.tracking.follower", str(folder.store), *paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=ENVIRONMENT | dict(os.environ),
            text=True,
            start_new_session=True,  # out of reach of Ctrl-C
        )

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def close(self) -> str | None:
        """Wait for the last upload. Returns what went wrong, if anything did."""
        output, _ = self._process.communicate()
        if self._process.returncode == 0:
            return None
        return without_secrets(output.strip()) or "the tracking store does not answer"


def upload(folder: Folder) -> None:
    """Bring MLflow up to date with a folder that no command is working on."""
    with folder.claim():
        if (fault := Tracker(folder).close()) is not None:
            raise OSError(f"MLflow was not updated: {fault}")
