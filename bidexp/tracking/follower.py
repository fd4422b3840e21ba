"""The process that `Tracker` starts. It answers each command with a line: null, or its fault."""

import faulthandler
import importlib
import json
import os
import sys
import threading
from pathlib import Path

from filelock import FileLock

from bidexp.garbage import collect_seldom
from bidexp.store.files import read_json
from bidexp.store.folder import Folder
from bidexp.tracking.addresses import link_of, server

#: Seconds that one step of an upload may take before the store is given up.
_PATIENCE = 40


def heartbeat(seconds: float = _PATIENCE) -> None:
    """Exit unless called again soon. Database drivers can hang where no timeout reaches."""
    faulthandler.dump_traceback_later(seconds, exit=True)


def serve() -> None:
    # Nothing that MLflow prints may pass for an answer.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    home = Path.cwd()
    try:
        _load_mlflow()
        while line := sys.stdin.readline():
            store, *folders = json.loads(line)
            follow(Path(store), *map(Folder.open, folders))
            faulthandler.cancel_dump_traceback_later()
            os.chdir(home)
            print("null", file=answers, flush=True)
    except Exception as error:
        print(json.dumps(" ".join(str(error).split())[:300]), file=answers, flush=True)


def _load_mlflow() -> None:
    collect_seldom()
    importlib.import_module("bidexp.tracking.mirror")
    if not server():
        importlib.import_module("mlflow.store.tracking.sqlalchemy_store")


def follow(store: Path, *folders: Folder) -> None:
    """The last folder is followed until the next line of input, or its end."""
    from bidexp.tracking.experiment import connect
    from bidexp.tracking.mirror import Mirror

    closed = threading.Event()

    def await_close() -> None:
        sys.stdin.readline()
        if folders[-1].manifest["status"] == "running":
            folders[-1].stop.touch()
        closed.set()

    threading.Thread(target=await_close, daemon=True).start()
    heartbeat()
    link = link_of(folders[-1])
    client, experiment = connect(store, read_json(link)["experiment"] if link.exists() else None)
    for folder in folders:
        with FileLock(folder.path / ".upload.lock"):
            # Reading a large folder takes time that is no sign of a hang.
            heartbeat(_PATIENCE + len(folder.jobs()) / 10)
            mirror = Mirror(client, experiment, folder, heartbeat)
            if folder is folders[-1]:
                mirror.reopen()
                while not closed.wait(1):
                    heartbeat()
                    mirror.sync(last=False)
            mirror.sync(last=True)
            heartbeat(_PATIENCE + len(folder.jobs()) / 10)
            mirror.conclude()


if __name__ == "__main__":
    serve()
