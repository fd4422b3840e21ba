"""Starts MLflow's UI on loopback, and says where a folder's runs are."""

import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import psutil

from bidexp.interfaces import InputError
from bidexp.store.files import read_json
from bidexp.store.folder import Folder
from bidexp.store.lines import printable
from bidexp.store.provenance import without_secrets
from bidexp.tracking.addresses import ENVIRONMENT, OWN_DATABASE, PORT, chosen_uri, link_of, server
from bidexp.tracking.tracker import upload

_HOST = "127.0.0.1"


def latest_folder(store: Path) -> Folder | None:
    """The store's last one that was tracked, or else its last one."""
    folders = [Folder.open(path.parent) for path in store.glob("*/manifest.json")]
    ended = [folder for folder in folders if folder.manifest["status"] != "running"]
    if not (folders or (store / "mlflow.db").exists() or chosen_uri()):
        raise InputError(f"store: {store} has no results; run an experiment, or name another store")
    return max(ended or folders, key=_tracked_and_late, default=None)


def _tracked_and_late(folder: Folder) -> tuple[bool, str]:
    return folder.job(0).link.exists(), folder.path.name


def serve(store: Path, folder: Folder | None, port: int | None) -> None:
    """Runs until it is interrupted. The folder is brought up to date in MLflow first."""
    if folder and not folder.busy:
        upload(folder)
    if address := server():
        _print_pages(folder, address)
        return
    port = _free_port(port)
    uri = chosen_uri()
    command = [sys.executable, "-m", "mlflow", "server", "--host", _HOST, "--port", str(port)]
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            [*command, "--workers", "1"],
            # Not on the command line, where other users could read its password.
            env=ENVIRONMENT | dict(os.environ) | {"MLFLOW_BACKEND_STORE_URI": uri or OWN_DATABASE},
            cwd=None if uri else store,
            stdout=log,
            stderr=log,
        )
        try:
            while process.poll() is None and not _answers(port):
                time.sleep(0.2)
            if process.poll() is None:
                print("MLflow is running; Ctrl-C stops it.")
                _print_pages(folder, f"http://{_HOST}:{port}")
            process.wait()
            log.seek(0)
            last_words = " ".join(log.read().split())[-300:]
            raise OSError(f"MLflow stopped: {without_secrets(last_words)}")
        except KeyboardInterrupt:
            return
        finally:
            _stop(process)


def _print_pages(folder: Folder | None, address: str) -> None:
    if folder is None or not link_of(folder).exists():
        page = "/#/experiments?workflowType=machine_learning"
        print(f"No sweep here has ended yet. All experiments:\n  {address}{page}", flush=True)
        return
    link = read_json(link_of(folder))
    print(f"The runs of {printable(folder.path.name)}, ranked:\n  {address}{link['page']}")
    print(f"The same with your own columns:\n  {address}{link['plain_page']}", flush=True)


def _free_port(chosen: int | None) -> int:
    for port in (chosen,) if chosen else (PORT, 0):
        with suppress(OSError, OverflowError), socket.create_server((_HOST, port)) as probe:
            return int(probe.getsockname()[1])
    raise InputError(f"port: {chosen} cannot be used; choose another")


def _answers(port: int) -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with suppress(OSError), direct.open(f"http://{_HOST}:{port}/health", timeout=2):
        return True
    return False


def _stop(process: subprocess.Popen[bytes]) -> None:
    """MLflow's launcher does not pass a signal on to its server."""
    with suppress(psutil.NoSuchProcess):
        for one in (*psutil.Process(process.pid).children(recursive=True), process):
            with suppress(psutil.NoSuchProcess):
                one.terminate()
    process.wait()
