"""The process that `Tracker` starts. It follows the last folder until standard input closes."""

import faulthandler
import sys
import threading
from pathlib import Path

from filelock import FileLock

from bidexp.store.files import read_json
from bidexp.store.folder import Folder
from bidexp.tracking.addresses import link_of
from bidexp.tracking.experiment import connect
from bidexp.tracking.mirror import Mirror

#: Seconds that one step of an upload may take before the store is given up.
_PATIENCE = 40


def heartbeat(seconds: float = _PATIENCE) -> None:
    """Exit unless called again soon. Database drivers can hang where no timeout reaches."""
    faulthandler.dump_traceback_later(seconds, exit=True)


def follow(store: Path, *folders: Folder) -> None:
    closed = threading.Event()

    def await_close() -> None:
        sys.stdin.read()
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
    try:
        follow(Path(sys.argv[1]), *map(Folder.open, sys.argv[2:]))
    except Exception as error:
        print(" ".join(str(error).split())[:300])
        sys.exit(1)
