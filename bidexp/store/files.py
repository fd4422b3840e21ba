"""Files that appear whole or not at all, and locks that die with their process."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from bidexp.interfaces import InputError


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
