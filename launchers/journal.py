"""A lock for Optuna's journal files that a killed process cannot leave behind."""

from pathlib import Path

from filelock import FileLock
from optuna.storages.journal._file import BaseJournalFileLock


class KernelLock(BaseJournalFileLock):
    """Optuna's own locks are files, which block the next command for 30 s after a kill -9."""

    def __init__(self, journal: Path) -> None:
        self._lock = FileLock(journal.with_name(f".{journal.name}.write"))

    def acquire(self) -> bool:
        self._lock.acquire()
        return True

    def release(self) -> None:
        self._lock.release()
