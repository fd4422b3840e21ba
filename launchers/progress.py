"""One progress bar for a command. It watches the folder, so it works under every launcher."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from bidexp.store.folder import Folder

#: Jobs start in order, so only the front of the queue can have news.
_WATCHED = 1000
#: Seconds between looks, and the share of a core that looking may take.
_PAUSE, _MOST_LOAD = 0.3, 0.02


class _Counter:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._seen = 0
        self._waiting: list[int] = []

    def done(self) -> float:
        """Jobs that have ended, and the share that is done of those that run."""
        while len(self._waiting) < _WATCHED and self._folder.job(self._seen).planned:
            self._waiting.append(self._seen)
            self._seen += 1
        self._waiting = [number for number in self._waiting if not self._folder.job(number).ended]
        files = [self._folder.job(number).progress for number in self._waiting]
        running = sum(file.stat().st_size for file in files if file.exists()) / 100
        return self._seen - len(self._waiting) + running


@contextmanager
def progress(folder: Folder, total: int, quiet: bool, tick: Callable[[], None]) -> Iterator[None]:
    """Also calls `tick` at each look."""
    columns = "{task.description}", BarColumn(), TaskProgressColumn()
    clock = TimeRemainingColumn(elapsed_when_finished=True)
    console = Console(stderr=True)
    bar = Progress(*columns, clock, console=console, disable=quiet, auto_refresh=False)
    task = bar.add_task(f"{total} job{'s' * (total != 1)}", total=total)
    counters = [_Counter(folder), _Counter(folder.tuning)]
    finished = threading.Event()

    def watch() -> None:
        pause = _PAUSE
        while not finished.wait(pause):
            began = time.thread_time()
            bar.update(task, completed=sum(one.done() for one in counters), refresh=True)
            pause = max(_PAUSE, (time.thread_time() - began) / _MOST_LOAD)
            tick()

    watcher = threading.Thread(target=watch, daemon=True)
    with bar:
        watcher.start()
        try:
            yield
        finally:
            finished.set()
            watcher.join()
        bar.update(task, completed=total, refresh=True)
