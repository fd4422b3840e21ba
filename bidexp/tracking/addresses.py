"""Where MLflow's runs are kept, and the addresses of their pages."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote, urlencode

from bidexp.store.files import read_json
from bidexp.store.folder import Folder
from bidexp.store.lines import command_line
from bidexp.store.provenance import without_secrets

#: Relative to the store, which is made the working folder. A path within a URI would have its
#: `%` and `?` read one way by MLflow and another by SQLAlchemy.
OWN_DATABASE = "sqlite:///mlflow.db"
ARTIFACTS = "mlflow-artifacts"
PORT = 5000
#: MLflow's settings for our processes, unless the user has set them.
ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # saves the UI 1.5 GB
}


def chosen_uri() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def server() -> str | None:
    """The address of the user's tracking server, without its credentials."""
    uri = chosen_uri() or ""
    scheme, _, rest = uri.partition("://")
    return (
        f"{scheme}://{rest.rpartition('@')[2].rstrip('/')}" if scheme.startswith("http") else None
    )


def run_page(experiment: str, run: str) -> str:
    address = server() or f"http://127.0.0.1:{PORT}"
    return f"{address}/#/experiments/{experiment}/runs/{run}?workflowType=machine_learning"


def ranking(folder_id: str, order: str, rising: bool) -> dict[str, str | bool]:
    """The UI's own settings for one folder's runs, ranked by a metric."""
    return {
        "searchFilter": f"tags.`bidexp.folder` = '{folder_id}'",
        "orderByKey": f"metrics.`{order}`",
        "orderByAsc": rising,
    }


def runs_page(experiment: str, settings: Mapping[str, str | bool]) -> str:
    """The path of the runs table. Without `workflowType` the UI opens on an empty GenAI page."""
    spelt = {k: json.dumps(v) if isinstance(v, bool) else v for k, v in settings.items()}
    query = urlencode({"workflowType": "machine_learning"} | spelt, quote_via=quote)
    return f"/#/experiments/{experiment}/runs?{query}"


def link_of(folder: Folder) -> Path:
    """Holds the folder's experiment and parent run, and the paths of its ranked runs."""
    return folder.path / "mlflow.json"


def ui_line(folder: Folder) -> str:
    """What opens this folder's runs: an address if there is a server, or else a command."""
    if (address := server()) and link_of(folder).exists():
        return without_secrets(address + read_json(link_of(folder))["page"])
    return command_line("ui", folder.path)
