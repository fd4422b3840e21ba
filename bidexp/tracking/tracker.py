"""Starts the process that mirrors result folders to MLflow.

A process of its own keeps MLflow's start-up, hangs and crashes away from the results, and
outlives a killed command just long enough to mark its runs as killed.
"""

import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from bidexp.store.folder import Folder
from bidexp.store.provenance import without_secrets


def tracking_uri(store: Path) -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{store.resolve() / 'mlflow.db'}"


def beside_python(program: str) -> str:
    """A program of this environment, so that the command works without activating it."""
    return shlex.quote(str(Path(sys.executable).with_name(program)))


def ui_command(store: Path) -> str:
    uri = without_secrets(tracking_uri(store))
    if uri.startswith("http"):
        return uri
    telemetry = shlex.quote(os.environ.get("MLFLOW_DISABLE_TELEMETRY", "true"))
    command = f"{beside_python('mlflow')} ui --backend-store-uri {shlex.quote(uri)}"
    return f"MLFLOW_DISABLE_TELEMETRY={telemetry} {command}"


class Tracker:
    """Follows `folder` until closed. `earlier` folders are brought up to date first."""

    def __init__(self, store: Path, folder: Folder, earlier: Sequence[Folder] = ()) -> None:
        defaults = {
            "MLFLOW_DISABLE_TELEMETRY": "true",
            "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
            "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
            "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
        }
        paths = [str(one.path) for one in (*earlier, folder)]
        self._process = subprocess.Popen(
            [sys.executable, "-m", "bidexp.tracking.mirror", str(store.resolve()), *paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=defaults | dict(os.environ),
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
